/**
 * C on RISC-V, by the psABI's integer and hardware floating-point conventions. A struct that flattens to one float, two
 * floats, or a float and an integer goes in those registers while they last. Any other aggregate of up to two words goes as
 * integers, and the rest by address.
 *
 * @module
 */

import {
  BY_ADDRESS,
  type CAbi,
  type Classifier,
  direct,
  flatten,
  fp128,
  inPieces,
  integerType,
  inWords,
  isAggregate,
  type Shape,
  type ShapeMember,
  walking,
  type Way,
} from "../kit/c_abi.ts";

const ARGUMENT_REGISTERS = 8;

/** By the last letter of an ABI's name. */
const FLOAT_BYTES: Readonly<Record<string, number | undefined>> = { f: 4, d: 8 };

function countScalars({ members, length }: Shape): number {
  return length * members.reduce((sum, { shape }) => sum + countScalars(shape), 0) || 1;
}

function classifierFor(wordBytes: number, floatBytes: number): Classifier {
  let integers = ARGUMENT_REGISTERS;
  let floats = ARGUMENT_REGISTERS;

  const isFloat = ({ shape }: ShapeMember): boolean => shape.kind === "float" && shape.size <= floatBytes;
  const isInteger = ({ shape }: ShapeMember): boolean => shape.kind === "integer" && shape.size <= wordBytes;

  /** The value's scalars, if the floating-point convention is for it. */
  function flattened(shape: Shape): ShapeMember[] | undefined {
    const scalars = countScalars(shape) <= 2 ? flatten(shape) : [];
    return scalars.some(isFloat) && scalars.every((each) => isFloat(each) || isInteger(each)) ? scalars : undefined;
  }

  function asScalars(shape: Shape, scalars: readonly ShapeMember[]): Way {
    if (!isAggregate(shape)) return direct(shape, 0);
    // A `bool` is read as the byte that it is.
    const typeOf = ({ kind, size, type }: Shape): Shape["type"] => kind === "float" ? type : integerType(8 * size);
    return inPieces(scalars.map(({ shape, offset }) => ({ type: typeOf(shape), offset })));
  }

  function asIntegers(shape: Shape): Way {
    if (shape.size > 2 * wordBytes) return BY_ADDRESS;
    if (isAggregate(shape)) return inWords(shape, Math.max(wordBytes, shape.align));
    // RV64 keeps every 32-bit integer sign-extended.
    return direct({ ...shape, isSigned: shape.isSigned || shape.size === 4 }, 8 * wordBytes);
  }

  return {
    result(shape): Way {
      const scalars = flattened(shape);
      const way = scalars ? asScalars(shape, scalars) : asIntegers(shape);
      if (way === BY_ADDRESS) integers--;
      return way;
    },
    argument(shape, isVararg): Way {
      const scalars = isVararg ? undefined : flattened(shape);
      const floatCount = scalars?.filter(isFloat).length ?? 0;
      if (scalars && floatCount <= floats && scalars.length - floatCount <= integers) {
        floats -= floatCount;
        integers -= scalars.length - floatCount;
        return asScalars(shape, scalars);
      }
      const way = asIntegers(shape);
      integers = Math.max(0, integers - (way === BY_ADDRESS ? 1 : Math.ceil(shape.size / wordBytes)));
      return way;
    },
  };
}

/** `abiName` is such as `lp64d` or `ilp32`. */
export function cAbi(wordBytes: number, abiName: string): CAbi {
  return {
    intBits: 32,
    longBits: 8 * wordBytes,
    isCharSigned: false,
    longDouble: fp128,
    abiName,
    classifier: () => classifierFor(wordBytes, FLOAT_BYTES[abiName.at(-1)!] ?? 0),
    findVararg: walking(wordBytes, ({ align }) => align),
  };
}
