/**
 * C on i386, by the System V psABI: an aggregate is copied to the stack, and returned through a pointer.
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
  isAggregate,
  onStack,
  walking,
  type Way,
  x86_fp80,
} from "../../kit/c_abi.ts";

const CLASSIFIER: Classifier = {
  result: (shape) => isAggregate(shape) ? BY_ADDRESS : direct(shape, 32),
  argument(shape, isVararg): Way {
    // As a piece it is read by `findVararg`: `va_arg` does not take it.
    if (isVararg && shape.type === x86_fp80) return coerced(x86_fp80);
    return isAggregate(shape) ? onStack(4) : direct(shape, 32);
  },
};

export const SYSTEM_V: CAbi = {
  intBits: 32,
  longBits: 32,
  isCharSigned: true,
  longDouble: x86_fp80,
  classifier: () => CLASSIFIER,
  findVararg: walking(4),
};

export const ANDROID: CAbi = { ...SYSTEM_V, longDouble: double };
