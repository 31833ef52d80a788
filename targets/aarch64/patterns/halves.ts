/**
 * Conversions of `half`. One travels as an integer, so each way into and out of a float register has a pattern that
 * saves the detour through a general one.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { type Emit, emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { and, bitcast, truncStore, zextLoad } from "../../../core/pattern/trees.ts";
import { FROM_HALF, TO_HALF } from "../../kit/halves.ts";
import { loadForm, storeForm } from "../instructions.ts";
import { FLOAT } from "../registers.ts";
import { D, FLOATS, S, unary, view, W } from "../views.ts";
import { addressFor, held, p, sized, x } from "./vocabulary.ts";

const H = view(FLOAT, "h");

export function halfPatterns(): Pattern[] {
  const narrowed = FLOATS.map((r): [Tree, Emit] => [
    typed(W.type, tree(TO_HALF, [held(r, x)])),
    emit(unary("fcvt", H, r), x),
  ]);
  const sources: (readonly [Term, Output])[] = [
    [x, emit(unary("fmov", S, W), x)],
    [and(x, constant(0xffff)), emit(unary("fmov", S, W), x)],
    [bitcast(held(S, x)), x],
    [zextLoad(16, addressFor(2)), emit(loadForm("ldr", H, 2), p)],
    ...narrowed,
  ];
  return [
    ...sources.flatMap(([bits, half]) => [
      sized(S)(tree(FROM_HALF, [bits]), emit(unary("fcvt", S, H), half)),
      sized(D)(tree(Op.fpext, [typed(S.type, tree(FROM_HALF, [bits]))]), emit(unary("fcvt", D, H), half)),
    ]),
    ...narrowed.flatMap(([bits, half]) => [
      pattern(bits, emit(unary("fmov", W, S), half)),
      sized(S)(bitcast(bits), half),
      pattern(truncStore(16, bits, addressFor(2)), emit(storeForm("str", H, 2), half, p)),
    ]),
  ];
}
