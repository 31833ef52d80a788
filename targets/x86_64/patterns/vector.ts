/**
 * SSE2's vectors.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { def, form } from "../../../core/machine/form.ts";
import { at, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, named, ofType, tree, typed } from "../../../core/pattern/term.ts";
import { bitcast, load, store } from "../../../core/pattern/trees.ts";
import { XMM_MOVES } from "../instructions/control.ts";
import { XMM } from "../registers.ts";
import { VECTORS } from "../vector_types.ts";
import { ZERO } from "./float.ts";
import { a, address, c, x } from "./operands.ts";

export function vectorPatterns(): Pattern[] {
  const ones = emit(form("pcmpeqd {0}, {0}", [def(XMM)])), pooled = emit(XMM_MOVES.load, at({ symbol: c }));
  return [
    ...VECTORS.flatMap((type) => [
      pattern(typed(type, constant(0)), ZERO),
      pattern(typed(type, constant(-1)), ones),
      pattern(typed(type, constant(c)), pooled),
      pattern(typed(type, load(address(a))), emit(XMM_MOVES.load, a)),
      pattern(store(ofType(type, x), address(a)), emit(XMM_MOVES.store, x, a)),
    ]),
    pattern(named(c, tree(Op.vectorConstant, [])), pooled),
    pattern(bitcast(x), x, { priority: -1 }),
  ];
}
