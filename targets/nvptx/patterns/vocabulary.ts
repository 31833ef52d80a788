/**
 * The variables and phrases that NVPTX's patterns share.
 *
 * @module
 */

import type { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { type Expression, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { x, y, z } from "../../kit/vocabulary.ts";
import { operation } from "../instructions.ts";

export { c, cc, k, n, p, s, self, w, x, y, z } from "../../kit/vocabulary.ts";

export function giving(type: ValueType, match: Tree, output: Output, when?: Expression): Pattern {
  return pattern(typed(type, match), output, { when });
}

/** An operation that is one instruction, with `count` operands of its own type. */
export function direct(op: Op, name: string, type: ValueType, count: number): Pattern {
  const operands = [x, y, z].slice(0, count);
  return giving(type, tree(op, operands), emit(operation(name, type, ...operands.map(() => type)), ...operands));
}
