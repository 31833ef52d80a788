/**
 * C on MSP430, as clang has it: an aggregate is copied to the stack, and returned through a pointer.
 *
 * @module
 */

import {
  BY_ADDRESS,
  type CAbi,
  type Classifier,
  direct,
  double,
  isAggregate,
  onStack,
  refuseVararg,
  type Way,
} from "../kit/c_abi.ts";

const CLASSIFIER: Classifier = {
  result: (shape) => isAggregate(shape) ? BY_ADDRESS : direct(shape, 16),
  argument(shape, isVararg): Way {
    if (!isAggregate(shape)) return direct(shape, 16);
    // clang's callers pass a copy, and its `va_arg` expects an address.
    if (isVararg) refuseVararg("an aggregate", "MSP430");
    return onStack(shape.align);
  },
};

export const EABI: CAbi = {
  intBits: 16,
  longBits: 32,
  isCharSigned: false,
  longDouble: double,
  classifier: () => CLASSIFIER,
};
