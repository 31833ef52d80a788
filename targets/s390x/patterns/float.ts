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
import { accesses, type ByOperation, c, operations, p, x, y, z } from "../../kit/vocabulary.ts";
import { F, R } from "../registers.ts";
import { byWidth, longer, memory, place, SETS, WIDTHS } from "./integer.ts";
import { shortMemory } from "./memory.ts";

export const FLOATS: readonly ValueType[] = [f32, f64];

/** The first operand of `fidbra`. */
export const ROUNDINGS: ByOperation<number> = {
  nearbyint: 0,
  rint: 0,
  round: 1,
  roundeven: 4,
  ftrunc: 5,
  ceil: 6,
  floor: 7,
};

const unary = (mnemonic: string): Emit => asm`${mnemonic} ${F.out}, ${F(x)}`;

function conversions(type: ValueType, whole: ValueType, isZ196: boolean): Pattern[] {
  const names = byWidth(
    type,
    byWidth(
      whole,
      { sitofp: "cefbr", uitofp: "celfbr", fptosi: "cfebr", fptoui: "clfebr" },
      { sitofp: "cegbr", uitofp: "celgbr", fptosi: "cgebr", fptoui: "clgebr" },
    ),
    byWidth(
      whole,
      { sitofp: "cdfbr", uitofp: "cdlfbr", fptosi: "cfdbr", fptoui: "clfdbr" },
      { sitofp: "cdgbr", uitofp: "cdlgbr", fptosi: "cgdbr", fptoui: "clgdbr" },
    ),
  );
  return [
    pattern(typed(type, tree(Op.sitofp, [ofType(whole, x)])), asm`${names.sitofp} ${F.out}, ${R(x)}`),
    pattern(typed(whole, tree(Op.fptosi, [ofType(type, x)])), asm`${names.fptosi} ${R.out}, 5, ${F(x)}${SETS}`),
    ...isZ196
      ? [
        pattern(typed(type, tree(Op.uitofp, [ofType(whole, x)])), asm`${names.uitofp} ${F.out}, 0, ${R(x)}, 0`),
        pattern(typed(whole, tree(Op.fptoui, [ofType(type, x)])), asm`${names.fptoui} ${R.out}, 5, ${F(x)}, 0${SETS}`),
      ]
      : [],
  ];
}

function arithmetic(type: ValueType, isZ196: boolean): Pattern[] {
  const ofRegisters = byWidth(
    type,
    { fadd: "aebr", fsub: "sebr", fmul: "meebr", fdiv: "debr" },
    { fadd: "adbr", fsub: "sdbr", fmul: "mdbr", fdiv: "ddbr" },
  );
  const fromMemory = byWidth(
    type,
    { fadd: "aeb", fsub: "seb", fmul: "meeb", fdiv: "deb" },
    { fadd: "adb", fsub: "sdb", fmul: "mdb", fdiv: "ddb" },
  );
  const named = (single: string, double: string): string => byWidth(type, single, double);
  const loading = asm`${named("le", "ld")}${longer} ${F.out}, ${memory}`;
  const storing = asm`${named("ste", "std")}${longer} ${F(x)}, ${memory}`;
  return [
    pattern(typed(type, constant(0)), asm`${named("lzer", "lzdr")} ${F.out}`),
    pattern(typed(type, constant(c)), asm`larl %r1, ${sym(c)}\n${named("le", "ld")} ${F.out}, 0(%r1)`),
    ...accesses(type, type.bits, place, { load: loading, store: storing }),
    ...operations(
      type,
      [x, y],
      ofRegisters,
      (name, op) => asm`${name} ${F.tied(x)}, ${F(y)}${SETS}${op === Op.fadd || op === Op.fmul ? commuting : ""}`,
    ),
    ...operations(
      type,
      [x, load(fragment("short")(p))],
      fromMemory,
      (name) => asm`${name} ${F.tied(x)}, ${shortMemory}${SETS}`,
    ),
    ...operations(type, [x], { fneg: "lcdfr", fabs: "lpdfr", sqrt: named("sqebr", "sqdbr") }, unary),
    ...operations(
      type,
      [x],
      isZ196 ? ROUNDINGS : {},
      (mode) => asm`${named("fiebra", "fidbra")} ${F.out}, ${mode}, ${F(x)}, 4`,
    ),
    pattern(typed(type, tree(Op.copysign, [x, y])), asm`cpsdr ${F.out}, ${F(y)}, ${F(x)}`),
    pattern(typed(type, tree(Op.fma, [x, y, z])), asm`${named("maebr", "madbr")} ${F.tied(z)}, ${F(x)}, ${F(y)}`),
    ...WIDTHS.flatMap((whole) => conversions(type, whole, isZ196)),
    pattern(typed(type, bitcast(load(place))), loading),
    pattern(store(bitcast(ofType(type, x)), place), storing),
  ];
}

export function floatPatterns(isZ196: boolean): Pattern[] {
  return [
    ...FLOATS.flatMap((type) => arithmetic(type, isZ196)),
    pattern(typed(f64, tree(Op.fpext, [ofType(f32, x)])), unary("ldebr")),
    pattern(typed(f32, tree(Op.fptrunc, [ofType(f64, x)])), unary("ledbr")),
    pattern(typed(f64, bitcast(ofType(i64, x))), asm`ldgr ${F.out}, ${R(x)}`),
    pattern(typed(i64, bitcast(ofType(f64, x))), asm`lgdr ${R.out}, ${F(x)}`),
    pattern(typed(f32, bitcast(ofType(i32, x))), asm`sllg %r0, ${R(x)}, 32\nldgr ${F.out}, %r0`),
    pattern(typed(i32, bitcast(ofType(f32, x))), asm`lgdr %r0, ${F(x)}\nsrlg ${R.out}, %r0, 32`),
  ];
}
