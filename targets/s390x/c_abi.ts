/**
 * C on s390x, by the ELF ABI supplement. An aggregate of 1, 2, 4 or 8 bytes goes as an integer, or as a float
 * if it is just a float in structs. Any other goes by address, and all are returned through a pointer.
 *
 * @module
 */

import {
  BY_ADDRESS,
  type CAbi,
  type Classifier,
  coerced,
  direct,
  double,
  float,
  fp128,
  hasIntegerSize,
  integerType,
  isAggregate,
  type Shape,
  type Way,
} from "../kit/c_abi.ts";

function wrapsFloat({ kind, members }: Shape): boolean {
  return kind === "float" || kind === "struct" && members.length === 1 && wrapsFloat(members[0].shape);
}

const CLASSIFIER: Classifier = {
  result: (shape) => isAggregate(shape) || shape.size > 8 ? BY_ADDRESS : direct(shape, 64),
  argument(shape): Way {
    if (!hasIntegerSize(shape)) return BY_ADDRESS;
    if (!isAggregate(shape)) return direct(shape, 64);
    return coerced(!wrapsFloat(shape) ? integerType(8 * shape.size) : shape.size === 4 ? float : double);
  },
};

export const ELF_ABI: CAbi = {
  intBits: 32,
  longBits: 64,
  isCharSigned: false,
  longDouble: fp128,
  classifier: () => CLASSIFIER,
};
