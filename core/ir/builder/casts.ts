/**
 * Questions about casts.
 *
 * @module
 */

import { formatOf } from "../../support/float.ts";
import { isValidCast, lanesOf } from "../cast.ts";
import { type FloatType, type IntegerType, leastType, scalarOf, type Type } from "../type.ts";
import type { CastOpcode } from "../value.ts";

/** How a cast reads the integers at its two ends. Both are unsigned by default. */
export interface Signedness {
  /** The operand is a signed integer. */
  readonly fromSigned?: boolean;
  /** The result is. */
  readonly toSigned?: boolean;
}

/**
 * The one cast that turns a value into the same value of another type, or `undefined` if there is none. Only between
 * equal types, and shapes with different lanes, is it a `bitcast`.
 */
export function castFor(from: Type, to: Type, { fromSigned, toSigned }: Signedness = {}): CastOpcode | undefined {
  const candidates: readonly CastOpcode[] = from === to || lanesOf(leastType(from)) !== lanesOf(leastType(to))
    ? ["bitcast"]
    : [
      "trunc",
      fromSigned ? "sext" : "zext",
      "fptrunc",
      "fpext",
      toSigned ? "fptosi" : "fptoui",
      fromSigned ? "sitofp" : "uitofp",
      "ptrtoint",
      "inttoptr",
      "addrspacecast",
    ];
  return candidates.find((opcode) => isValidCast(opcode, from, to));
}

/** Whether every value survives the cast, so that another could bring it back. Pointers have `pointerBits`. */
export function isLosslessCast(opcode: CastOpcode, from: Type, to: Type, pointerBits = 64): boolean {
  if (!isValidCast(opcode, from, to)) return false;
  const source = scalarOf(leastType(from)) as IntegerType;
  const result = scalarOf(leastType(to));
  switch (opcode) {
    case "uitofp":
    case "sitofp":
      return source.bits - (opcode === "sitofp" ? 1 : 0) <= formatOf((result as FloatType).format).fractionBits + 1;
    case "ptrtoint":
      return (result as IntegerType).bits >= pointerBits;
    case "inttoptr":
      return source.bits <= pointerBits;
    default:
      return opcode === "zext" || opcode === "sext" || opcode === "fpext" || opcode === "bitcast";
  }
}

/** Whether the cast changes no bit. Pointers have `pointerBits`. */
export function isNoopCast(opcode: CastOpcode, from: Type, to: Type, pointerBits = 64): boolean {
  if (!isValidCast(opcode, from, to)) return false;
  if (opcode !== "ptrtoint" && opcode !== "inttoptr") return opcode === "bitcast";
  return (scalarOf(leastType(opcode === "ptrtoint" ? to : from)) as IntegerType).bits === pointerBits;
}
