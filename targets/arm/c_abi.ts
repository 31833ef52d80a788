/**
 * C on ARM, by AAPCS32. An aggregate goes as words, which may be split between registers and the stack. With
 * hard floats, up to four floats of one type go in VFP registers, unless the function is variadic.
 *
 * @module
 */

import {
  arrayType,
  BY_ADDRESS,
  type CAbi,
  type Classifier,
  coerced,
  direct,
  double,
  homogeneous,
  integerType,
  inWords,
  isAggregate,
  onStack,
  type Shape,
  walking,
  type Way,
} from "../kit/c_abi.ts";

/** A larger aggregate is copied from memory, which takes less code and puts it in the same place. */
const MOST_IN_WORDS = 64;

function alignOf({ naturalAlign }: Shape): number {
  return naturalAlign >= 8 ? 8 : 4;
}

function classifierFor(usesVfp: boolean): Classifier {
  function inVfp(shape: Shape, stackAlign?: number): Way | undefined {
    const floats = usesVfp ? homogeneous(shape) : undefined;
    if (floats === undefined || floats.count > 4) return undefined;
    return coerced(arrayType(floats.count, floats.base.type), stackAlign === floats.base.size ? undefined : stackAlign);
  }
  return {
    result(shape): Way {
      if (!isAggregate(shape)) return direct(shape, 32);
      return inVfp(shape) ?? (shape.size <= 4 ? inWords(shape, 4) : BY_ADDRESS);
    },
    argument(shape): Way {
      if (!isAggregate(shape)) return direct(shape, 32);
      const align = alignOf(shape);
      const words = arrayType(Math.ceil(shape.size / align), integerType(8 * align));
      return inVfp(shape, align) ?? (shape.size > MOST_IN_WORDS ? onStack(align) : coerced(words));
    },
  };
}

export function aapcs(isHardFloat: boolean): CAbi {
  return {
    intBits: 32,
    longBits: 32,
    isCharSigned: false,
    longDouble: double,
    classifier: (isVariadic) => classifierFor(isHardFloat && !isVariadic),
    findVararg: walking(4, alignOf),
  };
}
