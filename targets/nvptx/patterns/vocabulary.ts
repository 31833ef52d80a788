/**
 * The variables and phrases that NVPTX's patterns share.
 *
 * @module
 */

import type { Op } from "../../../core/dag/op.ts";
import { emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { type Expression, type Tree, tree, typed, variables } from "../../../core/pattern/term.ts";
import type { ValueType } from "../../../core/value_type.ts";
import { operation } from "../instructions.ts";

/** By habit `c` is a constant, `k` and `n` are counts, `cc` a condition, `s` a symbol or a slot and `p` an address. */
export const { x, y, z, w, c, k, n, cc, s, p, self } = variables(
  "x",
  "y",
  "z",
  "w",
  "c",
  "k",
  "n",
  "cc",
  "s",
  "p",
  "self",
);

export function giving(type: ValueType, match: Tree, output: Output, when?: Expression): Pattern {
  return pattern(typed(type, match), output, { when });
}

/** An operation that is one instruction, with `count` operands of its own type. */
export function direct(op: Op, name: string, type: ValueType, count: number): Pattern {
  const operands = [x, y, z].slice(0, count);
  return giving(type, tree(op, operands), emit(operation(name, type, ...operands.map(() => type)), ...operands));
}
