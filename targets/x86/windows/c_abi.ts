/**
 * C on Windows for x86-64. A value of 1, 2, 4 or 8 bytes fills one slot, and any other goes by address.
 *
 * @module
 */

import { vectorType } from "../../../core/ir/type.ts";
import {
  BY_ADDRESS,
  type CAbi,
  type Classifier,
  coerced,
  direct,
  double,
  hasIntegerSize,
  integerType,
  isAggregate,
  type Shape,
  type Way,
  x86_fp80,
} from "../../kit/c_abi.ts";

function argument(shape: Shape): Way {
  if (!hasIntegerSize(shape)) return BY_ADDRESS;
  return isAggregate(shape) ? coerced(integerType(8 * shape.size)) : direct(shape, 0);
}

const CLASSIFIER: Classifier = {
  // An `__int128` comes back in xmm0.
  result: (shape) => shape.type === integerType(128) ? coerced(vectorType(2, integerType(64))) : argument(shape),
  argument,
};

export const MINGW: CAbi = {
  intBits: 32,
  longBits: 32,
  isCharSigned: true,
  longDouble: x86_fp80,
  classifier: () => CLASSIFIER,
};

export const MSVC: CAbi = { ...MINGW, longDouble: double, keepsAskedAlign: true };
