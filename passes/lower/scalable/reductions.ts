/**
 * Operations that fold the lanes of whole vectors.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import type { Flags } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1 } from "../../../core/dag/value_type.ts";
import type { Parts } from "../../../core/target/scalable.ts";
import { compare, select } from "../build/operations.ts";
import type { Builder } from "./builder.ts";
import { AS_LOGIC } from "./simplify.ts";

/** Folds the lanes in any order. */
export function reduce(s: Builder, op: Op, parts: Parts, flags: Flags = 0): Node {
  const { type } = parts[0];
  const own = type.element === i1 ? AS_LOGIC.get(op) ?? op : op;
  const one = parts.reduce((total, part) => s.make(own, type, [total, part], 0, flags));
  return s.make(Op.reduce, type.element, [one], own, flags);
}

/** Adds each lane in turn to `start`. */
export function orderedSum(s: Builder, start: Node, parts: Parts): Node {
  return parts.reduce((sum, part) => s.make("orderedSum", sum.type, [sum, part]), start);
}

/** How many lanes come before the first true one. */
export function leadingFalse(s: Builder, mask: Parts): Node {
  const { b } = s;
  return mask.map((part) => s.make("leadingFalse", s.lowering.pointer, [part])).reduceRight((later, own) => {
    const isAllFalse = compare(b, Condition.eq, own, s.scaled(mask[0].type.leastLanes));
    return select(b, isAllFalse, b.binary(Op.add, own, later), own);
  });
}

/** Adds each lane of `input` to some lane of `sum`. */
export function partialSum(s: Builder, op: Op, sum: Parts, input: Parts, flags: Flags): Parts {
  const { type } = sum[0];
  const pieces = s.recut(input, type.leastLanes);
  // The sum comes last, since in a loop it is what each round waits for.
  return sum.map((part, i) =>
    [...pieces.filter((_, k) => k % sum.length === i), part].reduce((total, piece) =>
      s.make(op, type, [total, piece], 0, flags)
    )
  );
}

/** `partialSum` of the products of two vectors' extended lanes, if the target has a way. `signs` is as for the verb. */
export function dotProduct(s: Builder, sum: Parts, left: Parts, right: Parts, signs: number): Parts | undefined {
  if (left[0].type !== right[0].type) return undefined;
  const sums = [...sum];
  for (let i = 0; i < left.length; i++) {
    const next = s.attempt("dotProduct", sum[0].type, [sums[i % sums.length], left[i], right[i]], signs);
    if (!next) return undefined;
    sums[i % sums.length] = next;
  }
  return sums;
}
