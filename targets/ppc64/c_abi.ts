/**
 * C on 64-bit PowerPC, by the ELFv2 ABI. Floats of one type that fill up to eight registers go in those. Any
 * other aggregate lies in the parameter area as in memory, and comes back in r3 and r4 if it fits.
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
  doubleDoubleType,
  homogeneous,
  inPieces,
  integerType,
  isAggregate,
  onStack,
  type Shape,
  walking,
  type Way,
} from "../kit/c_abi.ts";

/** A larger aggregate is copied from memory, which takes less code and puts it in the same place. */
const MOST_IN_WORDS = 64;

/** A `long double` takes two registers. */
function inFloats(shape: Shape): Way | undefined {
  const floats = homogeneous(shape);
  if (floats === undefined || floats.count * Math.ceil(floats.base.size / 8) > 8) return undefined;
  return coerced(arrayType(floats.count, floats.base.type));
}

function alignOf(shape: Shape): number {
  return shape.align >= 16 && !inFloats(shape) ? 16 : 8;
}

const CLASSIFIER: Classifier = {
  result(shape): Way {
    if (!isAggregate(shape)) return direct(shape, 64);
    const words = (shape.size <= 8 ? [0] : [0, 8]).map((offset) => ({ type: integerType(64), offset }));
    return inFloats(shape) ?? (shape.size <= 16 ? inPieces(words) : BY_ADDRESS);
  },
  argument(shape): Way {
    if (!isAggregate(shape)) return direct(shape, 64);
    const align = alignOf(shape);
    const words = arrayType(Math.ceil(shape.size / align), integerType(8 * align));
    return inFloats(shape) ?? (shape.size > MOST_IN_WORDS ? onStack(align) : coerced(words));
  },
};

/** glibc's `long double` is a pair of doubles, and that of musl and the BSDs is one. */
export function elfV2(hasGlibc: boolean): CAbi {
  return {
    intBits: 32,
    longBits: 64,
    isCharSigned: false,
    // The type is asked for only when it is used, since from then on every function is searched for it.
    get longDouble(): CAbi["longDouble"] {
      return hasGlibc ? doubleDoubleType() : double;
    },
    classifier: () => CLASSIFIER,
    findVararg: walking(8, alignOf),
  };
}
