/**
 * C on AVR, as avr-gcc has it. An aggregate goes as its bytes, all in registers or all on the stack, and comes back in
 * registers if it is small.
 *
 * @module
 */

import {
  arrayType,
  BY_ADDRESS,
  type CAbi,
  coerced,
  direct,
  float,
  integerType,
  isAggregate,
  type Shape,
  walking,
  type Way,
} from "../kit/c_abi.ts";

function argument(shape: Shape): Way {
  return isAggregate(shape) ? coerced(arrayType(shape.size, integerType(8))) : direct(shape, 0);
}

function result(shape: Shape): Way {
  return shape.size > 8 ? BY_ADDRESS : argument(shape);
}

export const AVR_GCC: CAbi = {
  intBits: 16,
  longBits: 32,
  isCharSigned: true,
  hasShortDouble: true,
  longDouble: float,
  classifier: () => ({ result, argument }),
  findVararg: walking(1),
};
