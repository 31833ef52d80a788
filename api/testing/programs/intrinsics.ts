/**
 * Random calls to the rarer intrinsics: constrained floats, which here run in the default rounding mode, and
 * fixed-point products.
 *
 * @module
 */

import { i1, i32, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import { operand, variable } from "./operands.ts";
import { literal, randomInteger, reshaped, spell, type Value } from "./values.ts";
import type { ProgramWriter } from "./writer.ts";

const DYNAMIC = 'metadata !"round.dynamic"';

function constrained(w: ProgramWriter, type: ValueType, name: string, operands: readonly (Value | string)[]): Value {
  const exceptions = `metadata !"fpexcept.${w.dice.pick(["ignore", "strict"])}"`;
  return w.let(type, w.intrinsicCall(spell(type), `experimental.constrained.${name}`, [...operands, exceptions]));
}

function constrainedFloat(w: ProgramWriter, type: ValueType): Value {
  const { dice } = w;
  if (dice.oneIn(3)) {
    const from = reshaped(type, randomInteger(dice));
    const name = `${dice.pick(["sitofp", "uitofp"])}.${type.name}.${from.name}`;
    return constrained(w, type, name, [variable(w, from), DYNAMIC]);
  }
  const [left, right] = [variable(w, type), operand(w, type)];
  if (!dice.oneIn(3)) {
    return constrained(w, type, `${dice.pick(["fadd", "fsub", "fmul", "fdiv"])}.${type.name}`, [left, right, DYNAMIC]);
  }
  const predicate = `metadata !"${dice.pick(["oeq", "olt", "one", "ueq", "uge", "uno"])}"`;
  const name = `${dice.pick(["fcmp", "fcmps"])}.${type.name}`;
  return w.select(constrained(w, withElement(type, i1), name, [left, right, predicate]), left, right);
}

/** Only those that saturate, since overflow is otherwise undefined. */
function fixedPointProduct(w: ProgramWriter, type: ValueType): Value {
  const scale = literal(i32, w.dice.below(type.bits));
  return w.intrinsic(w.dice.pick(["smul.fix.sat", "umul.fix.sat"]), variable(w, type), operand(w, type), scale);
}

/** Now and then, if the program may use them. */
export function rareExpression(w: ProgramWriter, type: ValueType): Value | undefined {
  if (!w.features.rareIntrinsics || !w.features.library || !w.dice.oneIn(type.kind === "float" ? 8 : 40)) {
    return undefined;
  }
  return type.kind === "float" ? constrainedFloat(w, type) : fixedPointProduct(w, type);
}
