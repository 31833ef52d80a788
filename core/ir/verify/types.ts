/**
 * Where a type may stand.
 *
 * @module
 */

import { NO_POSITION, type Position, refuse } from "../../support/refusal.ts";
import { numberBits } from "../cast.ts";
import { LIMITS, within } from "../limits.ts";
import type { ParameterAttributes, Signature } from "../module.ts";
import { printType } from "../print/type.ts";
import { holdsScalable, leastType, scalarOf, type Type, VOID } from "../type.ts";

interface TypeExtent {
  /** Without padding. */
  readonly bytes: number;
  /** At every depth, the aggregates among them too. */
  readonly members: number;
}

const extents = new WeakMap<Type, TypeExtent>();

function isRegisterType(type: Type): boolean {
  const kind = type.kind;
  return kind === "integer" || kind === "pointer" || kind === "float" || kind === "vector" || kind === "scalable";
}

function extentOf(type: Type, position: Position): TypeExtent {
  let extent = extents.get(type);
  if (extent === undefined) {
    extent = measure(type, position);
    extents.set(type, extent);
  }
  within(LIMITS.objectBytes, extent.bytes, position);
  return extent;
}

function measure(type: Type, position: Position): TypeExtent {
  if (type.kind === "struct") {
    let bytes = 0;
    let members = type.fields.length;
    for (const field of type.fields) {
      const extent = extentOf(field, position);
      bytes += extent.bytes;
      members += extent.members;
    }
    return { bytes, members };
  }
  if (type.kind === "array") {
    const { bytes, members } = extentOf(type.element, position);
    return { bytes: bytes * type.length, members: type.length && (members + 1) * type.length };
  }
  if (type.kind === "scalable") return extentOf(leastType(type), position);
  if (!isRegisterType(type)) refuse(`The type ${printType(type)} has no size`, position);
  const bits = numberBits(scalarOf(type)) || 64;
  return { bytes: Math.ceil(bits * (type.kind === "vector" ? type.length : 1) / 8), members: 0 };
}

/** The type of something in memory. */
export function verifySized(type: Type, position: Position): void {
  if (!isRegisterType(type)) extentOf(type, position);
}

/** The type of a variable, or of an argument's copy. */
export function verifyFixedSize(type: Type, position: Position): void {
  verifySized(type, position);
  if (holdsScalable(type)) refuse(`The type ${printType(type)} has no fixed size`, position);
}

/** Requires: the type has been verified. */
export function memberCount(type: Type): number {
  return extentOf(type, NO_POSITION).members;
}

/** The type of a value that is handled member by member. */
export function verifyValueType(type: Type, position: Position): void {
  if (!isRegisterType(type)) within(LIMITS.valueMembers, extentOf(type, position).members, position);
}

/** Only an intrinsic deals in metadata and tokens. */
export function verifyPassed(type: Type, attributes: ParameterAttributes, isIntrinsic: boolean, at: Position): void {
  if (!isIntrinsic || type.kind !== "metadata" && type.kind !== "token") verifyValueType(type, at);
  if (attributes.extension !== "none" && scalarOf(leastType(type)).kind !== "integer") {
    refuse(`The attribute ${attributes.extension} needs an integer, not ${printType(type)}`, at);
  }
  if (attributes.byval !== undefined) verifyFixedSize(attributes.byval, at);
  if (
    attributes.affectsPlace && type.kind !== "pointer" &&
    (attributes.byval !== undefined || attributes.keywords.has("sret"))
  ) {
    refuse(`The attributes byval and sret need a pointer, not ${printType(type)}`, at);
  }
}

export function verifyResult({ type, result }: Signature, isIntrinsic: boolean, position: Position): void {
  if (result.byval !== undefined) refuse("A result cannot be byval", position);
  if (type.result !== VOID || result.extension !== "none") verifyPassed(type.result, result, isIntrinsic, position);
}

/** Refuses a type that nests too deep, or contains itself, which names allow where text does not. `depth` lies above it. */
export function measureHeight(type: Type, depth: number, heights: Map<Type, number>, position: Position): number {
  if (type.kind !== "struct" && type.kind !== "array") return 0;
  let height = heights.get(type);
  if (height === Infinity) refuse("A type cannot contain itself", position);
  within(LIMITS.nesting, depth + (height ?? 0), position);
  if (height !== undefined) return height;
  heights.set(type, Infinity);
  height = 1;
  for (const member of type.kind === "struct" ? type.fields : [type.element]) {
    height = Math.max(height, 1 + measureHeight(member, depth + 1, heights, position));
  }
  heights.set(type, height);
  return height;
}
