/**
 * Which casts are valid.
 *
 * @module
 */

import { leastType, scalarOf, type Type } from "./type.ts";
import type { CastOpcode } from "./value.ts";

/** Zero for a scalar. */
export function lanesOf(type: Type): number {
  return type.kind === "vector" ? type.length : 0;
}

/** Zero for all but integers and floats. */
export function numberBits(type: Type): number {
  return type.kind === "integer" ? type.bits : type.kind === "float" ? type.format.bits : 0;
}

/** Whether it is one of the builder's C scalars, whose `bits` or `format` only stand in for the target's. */
export function isOfC(type: Type): boolean {
  return type.kind === "integer" ? type.name !== undefined : type.kind === "float" && type.name === "long double";
}

/** Whether one of two scalars is among the builder's C types, so that only the target can tell which is wider. */
export function isOpen(from: Type, to: Type): boolean {
  return from !== to && (isOfC(from) || isOfC(to));
}

/** Whether IR allows this cast between these types. */
export function isValidCast(opcode: CastOpcode, fromType: Type, toType: Type): boolean {
  if (fromType.kind === "scalable" && toType.kind === "scalable") {
    return isValidCast(opcode, leastType(fromType), leastType(toType));
  }
  const from = scalarOf(fromType);
  const to = scalarOf(toType);
  if (opcode === "bitcast") {
    const fromCount = lanesOf(fromType) || 1;
    const toCount = lanesOf(toType) || 1;
    if (from.kind === "pointer") return from === to && fromCount === toCount;
    return numberBits(from) > 0 && numberBits(from) * fromCount === numberBits(to) * toCount;
  }
  if (lanesOf(fromType) !== lanesOf(toType)) return false;
  switch (opcode) {
    case "trunc":
      return from.kind === "integer" && to.kind === "integer" && (from.bits > to.bits || isOpen(from, to));
    case "zext":
    case "sext":
      return from.kind === "integer" && to.kind === "integer" && (from.bits < to.bits || isOpen(from, to));
    case "fptrunc":
      return from.kind === "float" && to.kind === "float" && (from.format.bits > to.format.bits || isOpen(from, to));
    case "fpext":
      return from.kind === "float" && to.kind === "float" && (from.format.bits < to.format.bits || isOpen(from, to));
    case "fptoui":
    case "fptosi":
      return from.kind === "float" && to.kind === "integer";
    case "uitofp":
    case "sitofp":
      return from.kind === "integer" && to.kind === "float";
    case "ptrtoint":
      return from.kind === "pointer" && to.kind === "integer";
    case "inttoptr":
      return from.kind === "integer" && to.kind === "pointer";
    case "addrspacecast":
      return from.kind === "pointer" && to.kind === "pointer" && from !== to;
  }
}
