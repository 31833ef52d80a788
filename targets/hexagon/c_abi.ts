/**
 * C on Hexagon. An aggregate of up to 8 bytes goes in a register or a pair while they last. Any other is copied to the stack,
 * or returned through a pointer.
 *
 * @module
 */

import {
  alignUp,
  BY_ADDRESS,
  type CAbi,
  type Classifier,
  coerced,
  direct,
  double,
  integerType,
  isAggregate,
  nextPowerOfTwo,
  NO_POSITION,
  onStack,
  refuse,
  refuseVararg,
  type Shape,
  walking,
  type Way,
} from "../kit/c_abi.ts";

const ARGUMENT_REGISTERS = 6;

function asInteger({ size }: Shape): Way {
  return coerced(integerType(8 * nextPowerOfTwo(size)));
}

function classifier(): Classifier {
  let used = 0;

  /** Takes a register, or an even pair, if there is one. */
  function take({ size }: Shape): boolean {
    const count = size <= 4 ? 1 : 2;
    used = alignUp(used, count) + count;
    return used <= ARGUMENT_REGISTERS;
  }

  return {
    result(shape): Way {
      if (!isAggregate(shape)) return direct(shape, 32);
      return shape.size <= 8 ? asInteger(shape) : BY_ADDRESS;
    },
    argument(shape, isVararg): Way {
      const isInRegisters = shape.size <= 8 && take(shape);
      if (!isAggregate(shape)) return direct(shape, 32);
      // clang's `va_arg` steps by words, and its callers do not always.
      if (isVararg && (shape.size > 8 ? shape.size % 4 !== 0 : shape.size > shape.align)) {
        refuseVararg(`an aggregate of ${shape.size} bytes that is aligned to ${shape.align}`, "Hexagon");
      }
      return isInRegisters || shape.size <= Math.min(8, shape.align) ? asInteger(shape) : onStack(shape.align);
    },
  };
}

/** With musl, varargs go in registers too, and its `va_list` is more than a pointer. */
export function cAbi(isMusl: boolean): CAbi {
  return {
    intBits: 32,
    longBits: 32,
    isCharSigned: false,
    longDouble: double,
    classifier,
    findVararg: isMusl
      ? () => refuse("Cannot read an aggregate from musl's va_list on Hexagon: not supported", NO_POSITION)
      : walking(4, ({ align }) => align),
  };
}
