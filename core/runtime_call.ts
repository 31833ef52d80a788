/**
 * Calls to the runtime library.
 *
 * @module
 */

import type { DagBuilder } from "./dag/builder.ts";
import type { Node } from "./dag/dag.ts";
import { Op } from "./dag/op.ts";
import { NO_ATTRIBUTES } from "./ir/module.ts";
import { refuse } from "./refusal.ts";
import { runtimeSymbol } from "./symbol.ts";
import type { Lowering, Passed } from "./target.ts";
import type { ValueType } from "./value_type.ts";

export function passed<Member>(members: readonly Member[]): Passed<Member> {
  return { members, type: undefined, isArray: false, attributes: NO_ATTRIBUTES };
}

/**
 * Calls a helper by the C convention. An argument that is a list of nodes is one wide integer, in
 * pieces from the least significant; so are `results`.
 */
export function callRuntime(
  b: DagBuilder,
  lowering: Lowering,
  name: string,
  operands: readonly (Node | readonly Node[])[],
  results: readonly ValueType[],
): readonly Node[] {
  const { target } = lowering;
  if (target.legality.lacksRuntime) {
    refuse(`Cannot compile this: it needs "${name}" from a runtime library, and ${target.name} has none`, b.position);
  }
  const inMemoryOrder = <T>(pieces: readonly T[]): readonly T[] =>
    lowering.layout.littleEndian ? pieces : pieces.toReversed();
  return inMemoryOrder(
    target.abi.lowerCall(b, {
      callee: b.leaf(Op.symbol, lowering.pointer, 0, runtimeSymbol(name)),
      arguments: operands.map((operand) => passed(inMemoryOrder([operand].flat()))),
      result: passed(inMemoryOrder(results)),
      convention: "ccc",
      namedCount: undefined,
      tail: false,
      unwind: undefined,
    }, lowering)!,
  );
}
