/**
 * C on WebAssembly, by the tool conventions' basic C ABI. An aggregate that is just one scalar goes as that, and any other
 * by address.
 *
 * @module
 */

import {
  BY_ADDRESS,
  type CAbi,
  type Classifier,
  coerced,
  direct,
  fp128,
  integerType,
  isAggregate,
  refuseVararg,
  type Shape,
  type Way,
} from "../kit/c_abi.ts";

function onlyScalar(shape: Shape): Shape | undefined {
  if (!isAggregate(shape)) return shape;
  const [{ shape: first }, second] = shape.members;
  return second === undefined && first.size === shape.size ? onlyScalar(first) : undefined;
}

function classify(shape: Shape, isVararg = false): Way {
  if (!isAggregate(shape)) return direct(shape, 32);
  const scalar = onlyScalar(shape);
  if (scalar === undefined) return BY_ADDRESS;
  // clang's callers align it as the scalar, and its `va_arg` as the aggregate.
  if (isVararg && scalar.align > Math.max(4, shape.align)) refuseVararg("a packed struct of one scalar", "WebAssembly");
  return coerced(scalar.kind === "integer" ? integerType(8 * scalar.size) : scalar.type);
}

const CLASSIFIER: Classifier = { result: classify, argument: classify };

export const BASIC: CAbi = {
  intBits: 32,
  longBits: 32,
  isCharSigned: true,
  longDouble: fp128,
  classifier: () => CLASSIFIER,
};
