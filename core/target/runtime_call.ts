/**
 * Calls to the runtime library.
 *
 * @module
 */

import type { DagBuilder } from "../dag/builder.ts";
import type { Node } from "../dag/dag.ts";
import { Op } from "../dag/op.ts";
import { i32, type ValueType } from "../dag/value_type.ts";
import { NO_ATTRIBUTES } from "../ir/module.ts";
import { runtimeSymbol } from "../object/symbol.ts";
import { refuse } from "../support/refusal.ts";
import type { Lowering, Passed } from "./target.ts";

export function passed<Member>(members: readonly Member[]): Passed<Member> {
  return { members, type: undefined, attributes: NO_ATTRIBUTES };
}

/** C's `int`. */
export function intType({ pointer }: Lowering): ValueType {
  return pointer.bits < 32 ? pointer : i32;
}

/** Calls a function of the runtime library by the C convention. */
export function callNamed(
  b: DagBuilder,
  lowering: Lowering,
  name: string,
  operands: readonly Node[],
  results: readonly ValueType[],
): readonly Node[] {
  return lowering.target.abi.lowerCall(b, {
    callee: b.leaf(
      Op.symbol,
      lowering.pointer,
      0,
      runtimeSymbol(name, Boolean(lowering.module.flags.get("RtLibUseGOT"))),
    ),
    arguments: operands.map((operand) => passed([operand])),
    result: passed(results),
    convention: "ccc",
    namedCount: undefined,
    tail: false,
    unwind: undefined,
  }, lowering)!;
}

/** Calls a helper, or does what the target has in its place. */
export function callRuntime(
  b: DagBuilder,
  lowering: Lowering,
  name: string,
  operands: readonly Node[],
  results: readonly ValueType[],
): readonly Node[] {
  const { target } = lowering;
  const helper = target.abi.helpers?.[name] ?? name;
  if (target.legality.lacksRuntime) {
    refuse(`Cannot compile this: it needs "${name}" from a runtime library, and ${target.name} has none`, b.position);
  }
  return typeof helper === "string"
    ? callNamed(b, lowering, helper, operands, results)
    : helper(b, operands, results, lowering);
}
