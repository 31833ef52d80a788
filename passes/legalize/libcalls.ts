/**
 * The names of the helpers in libgcc, compiler-rt and the C math library.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { f128, f32, f64, ppcf128, type ValueType } from "../../core/dag/value_type.ts";
import type { Lowering } from "../../core/target/target.ts";

type Stems = Readonly<Partial<Record<Op, string>>>;

/** GCC's machine modes, which the helpers' names end in. */
// deno-fmt-ignore
const MODES: Readonly<Record<string, string | undefined>> = {
  i16: "hi", i32: "si", i64: "di", i128: "ti", f16: "hf", bf16: "bf", f32: "sf", f64: "df", f80: "xf", f128: "tf",
  ppcf128: "tf",
};

// deno-fmt-ignore
const ARITHMETIC: Stems = {
  [Op.mul]: "mul", [Op.sdiv]: "div", [Op.udiv]: "udiv", [Op.srem]: "mod", [Op.urem]: "umod",
  [Op.shl]: "ashl", [Op.lshr]: "lshr", [Op.ashr]: "ashr",
  [Op.fadd]: "add", [Op.fsub]: "sub", [Op.fmul]: "mul", [Op.fdiv]: "div",
};

// deno-fmt-ignore
const CONVERSIONS: Stems = {
  [Op.fpext]: "extend", [Op.fptrunc]: "trunc",
  [Op.fptosi]: "fix", [Op.fptoui]: "fixuns", [Op.sitofp]: "float", [Op.uitofp]: "floatun",
};

// deno-fmt-ignore
const MATH: Stems = {
  [Op.frem]: "fmod", [Op.fma]: "fma", [Op.sqrt]: "sqrt", [Op.floor]: "floor", [Op.ceil]: "ceil", [Op.ftrunc]: "trunc",
  [Op.rint]: "rint", [Op.nearbyint]: "nearbyint", [Op.round]: "round", [Op.roundeven]: "roundeven",
  [Op.minnum]: "fmin", [Op.maxnum]: "fmax",
};

/** The type's name in a helper's. Where `long double` is a double-double, that has quadruple precision's usual name. */
export function modeOf(type: ValueType, { target: { legality } }: Lowering): string | undefined {
  if (type === f128 && legality.longDouble === ppcf128) return "kf";
  return type.kind === "integer" && type.bits > legality.runtimeIntegerBits ? undefined : MODES[type.name];
}

/** The helper that computes `op`, if there is one. Those that shift take the count as a C `int`. */
export function libcallName(op: Op, type: ValueType, operandType: ValueType, lowering: Lowering): string | undefined {
  if (MATH[op]) return mathName(MATH[op], type, lowering);
  const to = modeOf(type, lowering);
  const from = modeOf(operandType, lowering);
  if (!to || !from) return undefined;
  if (ARITHMETIC[op]) return type.bits > 16 || type.kind === "integer" ? `__${ARITHMETIC[op]}${to}3` : undefined;
  return CONVERSIONS[op] && `__${CONVERSIONS[op]}${from}${to}${type.kind === operandType.kind ? "2" : ""}`;
}

function mathName(stem: string, type: ValueType, lowering: Lowering): string | undefined {
  if (type === f32) return `${stem}f`;
  if (type === f64) return stem;
  if (type === lowering.target.legality.longDouble) return `${stem}l`;
  return type === f128 ? `${stem}f128` : undefined;
}

export type ComparisonStem = "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "unord";

/** The helper whose `int` result stands to zero as its two floats stand to each other. */
export function comparisonName(stem: ComparisonStem, type: ValueType, lowering: Lowering): string | undefined {
  const mode = modeOf(type, lowering);
  return type.bits > 16 && mode ? `__${stem}${mode}2` : undefined;
}
