/**
 * Random arithmetic on floats and on vectors of them. The sign and payload of a NaN are not defined, so they never reach an
 * integer or shared memory.
 *
 * @module
 */

import { f80, type ValueType } from "../../../core/dag/value_type.ts";
import { choice, compare } from "./integers.ts";
import { follow, operand, type Recipe, variable } from "./operands.ts";
import { literal, randomInteger, reshaped, spell, type Value } from "./values.ts";
import type { ProgramWriter } from "./writer.ts";

const PREDICATES = "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split(" ");

export function compareFloats(w: ProgramWriter, type: ValueType): Value {
  return compare(w, w.dice.pick(PREDICATES), variable(w, type), operand(w, type));
}

export function withoutNaN(w: ProgramWriter, value: Value): Value {
  return w.select(compare(w, "uno", value, value), literal(value.type, 7), value);
}

function needsNoRuntime(w: ProgramWriter, integers: ValueType): boolean {
  return integers.bits <= (w.features.library ? 128 : 64);
}

export function fromFloat(w: ProgramWriter, from: ValueType, type: ValueType): Value | undefined {
  if (!needsNoRuntime(w, type)) return undefined;
  const opcode = w.dice.pick(["fptosi", "fptoui"]);
  const value = variable(w, from);
  if (w.dice.oneIn(2)) {
    return w.let(type, w.intrinsicCall(spell(type), `${opcode}.sat.${type.name}.${from.name}`, [value]));
  }
  const size = w.intrinsic("fabs", value);
  const fits = compare(w, "olt", size, literal(from, 2 ** (opcode === "fptosi" ? type.bits - 1 : type.bits)));
  return w.cast(opcode, w.select(fits, opcode === "fptosi" ? value : size, literal(from, 0)), type);
}

function plain(w: ProgramWriter, type: ValueType): Value {
  return w.binary(w.draft.choose(["fadd", "fsub", "fmul", "fdiv"]), variable(w, type), operand(w, type));
}

function fromInteger(w: ProgramWriter, type: ValueType): Value | undefined {
  const from = reshaped(type, randomInteger(w.dice));
  return needsNoRuntime(w, from) ? w.cast(w.dice.pick(["sitofp", "uitofp"]), variable(w, from), type) : undefined;
}

function resized(w: ProgramWriter, type: ValueType): Value | undefined {
  const from = reshaped(type, w.dice.pick(w.draft.floats));
  if (from.kind !== "float" || from.bits === type.bits || from.lanes && from.element === f80) return undefined;
  return w.cast(from.bits < type.bits ? "fpext" : "fptrunc", variable(w, from), type);
}

function signed(w: ProgramWriter, type: ValueType): Value {
  const value = variable(w, type);
  if (w.dice.oneIn(3)) return w.intrinsic("copysign", value, withoutNaN(w, operand(w, type)));
  return w.dice.oneIn(2) ? w.intrinsic("fabs", value) : w.let(type, `fneg ${value}`);
}

/** A choice between the things that it compares, which is a minimum or a maximum only for some predicates. */
function extreme(w: ProgramWriter, type: ValueType): Value {
  const left = variable(w, type);
  const right = operand(w, type);
  return w.select(compare(w, w.dice.pick(PREDICATES), left, right), left, right);
}

/** Only functions whose result is exact. */
function library(w: ProgramWriter, type: ValueType): Value | undefined {
  if (!w.features.library) return undefined;
  const { dice } = w;
  const value = variable(w, type);
  // Not every C library has `roundevenl`.
  const roundings = ["floor", "ceil", "trunc", "round", "rint", type.bits > 64 ? "rint" : "roundeven"];
  // `minnum` may give either zero, and treats a signalling NaN in more than one way. A sum with 0 is neither.
  const ordinary = (value: Value): Value => w.binary("fadd", value, literal(type, 0));
  return dice.pick([
    (): Value => w.intrinsic(dice.pick(roundings), value),
    (): Value => w.intrinsic("sqrt", value),
    (): Value => w.intrinsic("fma", value, operand(w, type), operand(w, type)),
    (): Value => w.intrinsic(dice.pick(["minimum", "maximum"]), value, operand(w, type)),
    (): Value => w.intrinsic(dice.pick(["minnum", "maxnum"]), ordinary(value), ordinary(operand(w, type))),
    (): Value => w.binary("frem", value, operand(w, type)),
  ])();
}

export function floatExpression(w: ProgramWriter, type: ValueType): Value {
  const recipes: readonly Recipe[] = [
    plain,
    plain,
    plain,
    fromInteger,
    fromInteger,
    resized,
    signed,
    choice,
    extreme,
    library,
  ];
  return follow(w, type, recipes);
}
