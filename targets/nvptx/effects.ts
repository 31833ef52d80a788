/**
 * Instructions that are effects, as inline assembly is. No pass moves, merges, copies or drops
 * one, which is what barriers, warp-wide operations and atomics need.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { none, type ValueType } from "../../core/dag/value_type.ts";
import { form } from "../../core/machine/form.ts";
import { output, source } from "./instructions.ts";

/** In `template`, the results are numbered first, and then the operands. */
export function perform(
  b: DagBuilder,
  template: string,
  results: readonly ValueType[],
  operands: readonly Node[],
): Node[] {
  const specs = [...results.map(output), ...operands.map(({ type }) => source(type))];
  const node = b.node(Op.assembly, none, operands, 0, { form: form(template, specs) });
  return results.map((type, i) => b.node(Op.result, type, [node], i));
}
