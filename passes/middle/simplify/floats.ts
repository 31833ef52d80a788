/**
 * Simplifications of floats that change no result. C widens `float` to `double` and rounds back again; often the work can
 * be done narrow. A square root sets `errno` only below zero.
 *
 * @module
 */

import { Flag } from "../../../core/dag/flags.ts";
import type { Call, Computation } from "../../../core/ir/instruction.ts";
import { FLOAT_TYPES, type FloatType, isDoubleDouble, scalarOf } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { convertFloat, floatFromInteger, signMask } from "../../../core/support/float.ts";
import { constantOf, numberOf } from "./constants.ts";
import { intrinsicOf } from "./intrinsics.ts";
import type { Simplifier } from "./simplifier.ts";

const { float: SINGLE, double: DOUBLE } = FLOAT_TYPES;
const SIGN_DEPTH = 6;
/** A `double` has over twice the digits of a `float`, so rounding twice gives the same as rounding once. */
const ROUND_ONCE: readonly string[] = ["fadd", "fsub", "fmul", "fdiv", "fneg"];

/** The `float` that a `double` holds exactly. */
function asSingle(value: Value, simplifier: Simplifier): Value | undefined {
  if (value.type !== DOUBLE) return undefined;
  if (value.kind === "scalar") {
    const bits = convertFloat(DOUBLE.format, SINGLE.format, value.value);
    const isExact = BigInt.asIntN(64, convertFloat(SINGLE.format, DOUBLE.format, bits)) === value.value;
    return isExact ? constantOf(SINGLE, bits) : undefined;
  }
  const widening = simplifier.definitionOf(value);
  return widening?.opcode === "fpext" && widening.operands[0].type === SINGLE ? widening.operands[0] : undefined;
}

function asSingles(values: readonly Value[], simplifier: Simplifier): Value[] | undefined {
  if (values[0].type !== DOUBLE) return undefined;
  const singles = values.map((value) => asSingle(value, simplifier));
  return singles.every((single) => single !== undefined) ? singles : undefined;
}

export function narrowComparison(
  { type, operands, flags, indices }: Computation,
  simplifier: Simplifier,
): Value | undefined {
  const singles = asSingles(operands, simplifier);
  return singles && simplifier.compute("fcmp", type, singles, flags, indices);
}

export function narrowRounding({ type, operands }: Computation, simplifier: Simplifier): Value | undefined {
  const wide = simplifier.definitionOf(operands[0]) as Computation | undefined;
  if (type !== SINGLE || wide === undefined || !ROUND_ONCE.includes(wide.opcode)) return undefined;
  const singles = simplifier.isUsedOnce(operands[0]) ? asSingles(wide.operands, simplifier) : undefined;
  // A result that is finite as a `double` may be infinite as a `float`.
  return singles && simplifier.compute(wide.opcode, type, singles, wide.flags & ~Flag.ninf);
}

/** Only `fabs`: another might become a call to the very function that is being compiled, such as `floorf`. */
export function narrowMagnitude({ type, operands }: Call, simplifier: Simplifier): Value | undefined {
  const single = asSingle(operands[1], simplifier);
  return single && simplifier.compute("fpext", type, [simplifier.intrinsic("fabs", [single])]);
}

/** A factor or a divisor of one, and an addend of zero where its sign does not matter. */
export function skipNeutral({ opcode, type, operands, flags }: Computation): Value | undefined {
  const bits = numberOf(operands[1]);
  if (bits === undefined || isDoubleDouble(type)) return undefined;
  const { format } = scalarOf(type) as FloatType;
  const isNeutral = opcode === "fadd" ? bits === 0n && flags & Flag.nsz : bits === floatFromInteger(format, 1n);
  return isNeutral ? operands[0] : undefined;
}

/** Whether a `float` or a `double` is never less than zero. It may be minus zero, or a NaN. */
export function isNeverBelowZero(value: Value, simplifier: Simplifier, depth = SIGN_DEPTH): boolean {
  if (isDoubleDouble(value.type)) return false;
  if (value.kind === "scalar") return value.type.kind === "float" && (value.value & signMask(value.type.format)) === 0n;
  const definition = depth > 0 ? simplifier.definitionOf(value) : undefined;
  if (definition === undefined) return false;
  const { operands } = definition;
  const holdsOf = (i: number): boolean => isNeverBelowZero(operands[i], simplifier, depth - 1);
  const holdsOfProduct = (i: number): boolean => operands[i] === operands[i + 1] || holdsOf(i) && holdsOf(i + 1);
  switch (definition.opcode === "call" ? intrinsicOf(definition)?.name : definition.opcode) {
    case "uitofp":
    case "fabs":
    case "sqrt":
      return true;
    case "fpext":
    case "fptrunc":
      return holdsOf(0);
    case "fadd":
      return holdsOf(0) && holdsOf(1);
    case "fmul":
      return holdsOfProduct(0);
    case "fma":
    case "fmuladd":
      return holdsOfProduct(1) && holdsOf(3);
    case "select":
      return holdsOf(1) && holdsOf(2);
    default:
      return false;
  }
}
