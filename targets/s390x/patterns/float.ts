/**
 * Binary floating point, in `float` and `double`.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { type Emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, fragment, ofType, tree, typed } from "../../../core/pattern/term.ts";
import { bitcast, load, store } from "../../../core/pattern/trees.ts";
import { asm, commuting, sym } from "../../kit/asm.ts";
import { accesses, c, operations, p, x, y, z } from "../../kit/vocabulary.ts";
import { F, R } from "../registers.ts";
import { longer, memory, place, SETS } from "./integer.ts";
import { shortMemory } from "./memory.ts";

/** A type, and the letter that its instructions have. */
export const FLOATS: readonly (readonly [ValueType, string])[] = [[f32, "e"], [f64, "d"]];

/** The first operand of `fidbra`. */
const ROUNDINGS = { nearbyint: 0, rint: 0, round: 1, roundeven: 4, ftrunc: 5, ceil: 6, floor: 7 };

const unary = (mnemonic: string): Emit => asm`${mnemonic} ${F.out}, ${F(x)}`;

function arithmetic([type, e]: typeof FLOATS[number]): Pattern[] {
  const stems = { fadd: `a${e}b`, fsub: `s${e}b`, fmul: type === f32 ? "meeb" : "mdb", fdiv: `d${e}b` };
  const loading = asm`l${e}${longer} ${F.out}, ${memory}`;
  const storing = asm`st${e}${longer} ${F(x)}, ${memory}`;
  return [
    pattern(typed(type, constant(0)), asm`lz${e}r ${F.out}`),
    pattern(typed(type, constant(c)), asm`larl %r1, ${sym(c)}\nl${e} ${F.out}, 0(%r1)`),
    ...accesses(type, type.bits, place, { load: loading, store: storing }),
    ...operations(
      type,
      [x, y],
      stems,
      (stem, op) => asm`${stem}r ${F.tied(x)}, ${F(y)}${SETS}${op === Op.fadd || op === Op.fmul ? commuting : ""}`,
    ),
    ...operations(
      type,
      [x, load(fragment("short")(p))],
      stems,
      (stem) => asm`${stem} ${F.tied(x)}, ${shortMemory}${SETS}`,
    ),
    ...operations(type, [x], { fneg: "lcdfr", fabs: "lpdfr", sqrt: `sq${e}br` }, unary),
    ...operations(type, [x], ROUNDINGS, (mode) => asm`fi${e}bra ${F.out}, ${mode}, ${F(x)}, 4`),
    pattern(typed(type, tree(Op.copysign, [x, y])), asm`cpsdr ${F.out}, ${F(y)}, ${F(x)}`),
    pattern(typed(type, tree(Op.fma, [x, y, z])), asm`ma${e}br ${F.tied(z)}, ${F(x)}, ${F(y)}`),
    ...([[i32, "f"], [i64, "g"]] as const).flatMap(([whole, g]) => [
      pattern(typed(type, tree(Op.sitofp, [ofType(whole, x)])), asm`c${e}${g}br ${F.out}, ${R(x)}`),
      pattern(typed(type, tree(Op.uitofp, [ofType(whole, x)])), asm`c${e}l${g}br ${F.out}, 0, ${R(x)}, 0`),
      pattern(typed(whole, tree(Op.fptosi, [ofType(type, x)])), asm`c${g}${e}br ${R.out}, 5, ${F(x)}${SETS}`),
      pattern(typed(whole, tree(Op.fptoui, [ofType(type, x)])), asm`cl${g}${e}br ${R.out}, 5, ${F(x)}, 0${SETS}`),
    ]),
    pattern(typed(type, bitcast(load(place))), loading),
    pattern(store(bitcast(ofType(type, x)), place), storing),
  ];
}

export function floatPatterns(): Pattern[] {
  return [
    ...FLOATS.flatMap(arithmetic),
    pattern(typed(f64, tree(Op.fpext, [ofType(f32, x)])), unary("ldebr")),
    pattern(typed(f32, tree(Op.fptrunc, [ofType(f64, x)])), unary("ledbr")),
    pattern(typed(f64, bitcast(ofType(i64, x))), asm`ldgr ${F.out}, ${R(x)}`),
    pattern(typed(i64, bitcast(ofType(f64, x))), asm`lgdr ${R.out}, ${F(x)}`),
    pattern(typed(f32, bitcast(ofType(i32, x))), asm`sllg %r0, ${R(x)}, 32\nldgr ${F.out}, %r0`),
    pattern(typed(i32, bitcast(ofType(f32, x))), asm`lgdr %r0, ${F(x)}\nsrlg ${R.out}, %r0, 32`),
  ];
}
