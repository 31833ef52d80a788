/**
 * C on MSP430, as clang has it: an aggregate is copied to the stack, and returned through a pointer.
 *
 * @module
 */

import { BY_ADDRESS, type CAbi, type Classifier, direct, double, isAggregate, onStack, walking } from "../kit/c_abi.ts";

const CLASSIFIER: Classifier = {
  result: (shape) => isAggregate(shape) ? BY_ADDRESS : direct(shape, 16),
  argument: (shape) => isAggregate(shape) ? onStack(shape.align) : direct(shape, 16),
};

export const EABI: CAbi = {
  intBits: 16,
  longBits: 32,
  isCharSigned: true,
  longDouble: double,
  classifier: () => CLASSIFIER,
  findVararg: walking(2, ({ align }) => align),
};
