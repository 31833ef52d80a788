/**
 * Operations on vectors whose operands a lowering may look into: splats, extensions, products and shifts.
 *
 * @module
 */

import { INTEGER_CONDITIONS } from "../../../../core/dag/condition.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i1, integer, totalBits, type ValueType, withElement } from "../../../../core/dag/value_type.ts";
import type { Instance, Subject } from "./catalog.ts";
import type { Harness } from "./harness.ts";

// deno-fmt-ignore
const WITH_SCALARS: readonly Op[] = [
  Op.add, Op.sub, Op.mul, Op.and, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr, Op.smin, Op.smax, Op.umin, Op.umax,
  Op.saddSat, Op.uaddSat, Op.ssubSat, Op.usubSat,
];
/** On both sides of the ends of a short immediate's range. */
const CONSTANTS = [-17, -16, 0, 15, 16];

/** One length of vector stands for the others. */
export function* idioms(type: ValueType): Generator<Subject> {
  if (totalBits(type) !== 128) return;
  const whole: Instance = (h) => h.input(type);
  const splat: Instance = (h) => h.b.node(Op.splat, type, [h.input(type.element)]);
  const uniform = [splat, ...CONSTANTS.map((value): Instance => (h) => h.b.constant(type, value))];
  const onEitherSide = (make: (h: Harness, left: Node, right: Node) => Node, others: readonly Instance[]): Instance[] =>
    others.flatMap((other) => [(h: Harness) => make(h, whole(h), other(h)), (h) => make(h, other(h), whole(h))]);
  const binary = (op: Op) => (h: Harness, left: Node, right: Node): Node => h.b.binary(op, left, right);
  const limit = "for any scalar, and sampled constants";
  for (const op of WITH_SCALARS) {
    yield {
      name: `${Op[op]} ${type.name} with a splat`,
      types: [type],
      instances: onEitherSide(binary(op), uniform),
      limit,
    };
  }
  const comparisons = INTEGER_CONDITIONS.flatMap((condition) =>
    onEitherSide((h, left, right) => {
      return h.b.node(Op.sext, type, [h.b.node(Op.setcc, withElement(type, i1), [left, right], condition)]);
    }, uniform)
  );
  yield { name: `setcc ${type.name} with a splat`, types: [type], instances: comparisons, limit };
  const product: Instance = (h) => h.b.binary(Op.mul, whole(h), whole(h));
  yield { name: `add ${type.name} of a product`, types: [type], instances: onEitherSide(binary(Op.add), [product]) };
  if (type.bits === 8) return;
  const half = withElement(type, integer(type.bits / 2));
  const extended = [Op.zext, Op.sext].map((op): Instance => (h) => h.b.node(op, type, [h.input(half)]));
  for (const op of [Op.add, Op.sub, Op.mul]) {
    const both = extended.flatMap((left) => extended.map((right): Instance => (h) => binary(op)(h, left(h), right(h))));
    const instances = [...both, ...onEitherSide(binary(op), extended)];
    yield { name: `${Op[op]} ${type.name} of extensions`, types: [type, half], instances };
  }
  const narrowed = [Op.lshr, Op.ashr].flatMap((op) =>
    [1, half.bits, type.bits - 1].map((count): Instance => (h) =>
      h.b.node(Op.trunc, half, [h.b.binary(op, whole(h), count)])
    )
  );
  yield {
    name: `trunc ${type.name} of a shift`,
    types: [type, half],
    instances: narrowed,
    limit: "for sampled constants",
  };
}
