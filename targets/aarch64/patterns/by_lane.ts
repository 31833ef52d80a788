/**
 * Products that read one factor from a lane, in place of its splat or its copy.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { immediate } from "../../../core/machine/form.ts";
import { type Emit, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { add, mul, sub } from "../../../core/pattern/trees.ts";
import { DUPLICATE } from "../lanes.ts";
import { LOW_VECTOR, VECTOR } from "../registers.ts";
import { FLOAT_VECTORS, FLOATS, INTEGER_VECTORS, laneLetter, pure, type TypedView, view } from "../views.ts";
import { held, n, sized, x, y, z } from "./vocabulary.ts";

const REPEATED: Tree = tree(DUPLICATE, [y], n);

/** The product of `x` and lane `n` of `y`, perhaps joined with `z`. */
function byLane(mnemonic: string, r: TypedView, accumulates: boolean): Emit {
  const factor = view(r.bits === 16 ? LOW_VECTOR : VECTOR, "v").use;
  const at = accumulates ? 2 : 1;
  const template = `${mnemonic} {0}, {${at}}, {${at + 1}}.${laneLetter(r)}[{${at + 2}}]`;
  const form = pure(template, [r.def, accumulates ? [r.tied] : [], r.use, factor, immediate]);
  return emit(form, ...accumulates ? [z] : [], x, y, n);
}

/** `lane` matches lane `n` of `y`, as a value of the view's type. */
export function floatProductsByLane(r: TypedView, lane: Term): Pattern[] {
  const fused = (mnemonic: string, other: Term): Pattern[] =>
    [[other, lane], [lane, other]].map((factors) => sized(r)(tree(Op.fma, [...factors, z]), byLane(mnemonic, r, true)));
  return [
    sized(r)(tree(Op.fmul, [x, lane]), byLane("fmul", r, false)),
    ...fused("fmla", x),
    ...fused("fmls", tree(Op.fneg, [x])),
  ];
}

function integerProductsByLane(r: TypedView): Pattern[] {
  const rule = sized(r);
  return [
    rule(mul(x, REPEATED), byLane("mul", r, false)),
    rule(add(mul(x, REPEATED), z), byLane("mla", r, true)),
    rule(sub(z, mul(x, REPEATED)), byLane("mls", r, true)),
  ];
}

export function byLanePatterns(): Pattern[] {
  const ofScalars = FLOATS.map((r, i) => {
    const lane = tree(Op.extractElement, [held(FLOAT_VECTORS[i], y), constant(n)]);
    return pattern(typed(r.type, tree(Op.fmul, [x, lane])), byLane("fmul", r, false));
  });
  return [
    ...FLOAT_VECTORS.flatMap((r) => floatProductsByLane(r, REPEATED)),
    ...INTEGER_VECTORS.slice(1, 3).flatMap(integerProductsByLane),
    ...ofScalars,
  ];
}
