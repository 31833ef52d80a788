/**
 * Questions about casts.
 *
 * @module
 */

import { formatOf } from "../../support/float.ts";
import { isOpen, isValidCast, lanesOf } from "../cast.ts";
import { type FloatType, type IntegerType, leastType, scalarOf, type Type } from "../type.ts";
import type { CastOpcode } from "../value.ts";
import { formOf, holdsC } from "./c/forms.ts";

/** How a cast reads the integers at its two ends. By default those of C have their own signs, and others none. */
export interface Signedness {
  /** The operand is a signed integer. */
  readonly fromSigned?: boolean;
  /** The result is. */
  readonly toSigned?: boolean;
}

/** For one of C's integers. `char` counts as signed until the target is known. */
function hasSign(type: Type): boolean | undefined {
  const form = formOf(type);
  return form?.kind === "integer" ? form.isSigned ?? true : undefined;
}

/** The `char` whose sign a cast must follow, if it has one and was told no sign. */
export function signSource(opcode: CastOpcode, from: Type, to: Type, signedness: Signedness = {}): Type | undefined {
  const readsSign = opcode === "sext" || opcode === "sitofp";
  const isUntold = readsSign
    ? signedness.fromSigned === undefined
    : opcode === "fptosi" && signedness.toSigned === undefined;
  const type = scalarOf(leastType(readsSign ? from : to));
  const form = formOf(type);
  return isUntold && form?.kind === "integer" && form.isSigned === undefined ? type : undefined;
}

/**
 * The one cast that turns a value into the same value of another type, or `undefined` if there is none. Only between
 * equal types, and shapes with different lanes, is it a `bitcast`.
 */
export function castFor(from: Type, to: Type, signedness: Signedness = {}): CastOpcode | undefined {
  const [source, result] = [from, to].map((type) => scalarOf(leastType(type)));
  const { fromSigned = hasSign(source) ?? hasSign(result), toSigned = hasSign(result) } = signedness;
  // An extension stands for whichever cast the target's widths call for.
  const narrowing: CastOpcode[] = isOpen(source, result) ? [] : ["trunc", "fptrunc"];
  const candidates: readonly CastOpcode[] = from === to || lanesOf(leastType(from)) !== lanesOf(leastType(to))
    ? ["bitcast"]
    : [
      ...narrowing,
      fromSigned ? "sext" : "zext",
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
  if (holdsC(from) || holdsC(to)) return opcode === "bitcast";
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
