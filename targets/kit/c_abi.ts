/**
 * What the machines' C ABIs share. Only their `c_abi.ts` files import this, so it is loaded on demand with them.
 *
 * @module
 */

import type { CWriter } from "../../core/ir/builder/c/writer.ts";
import { arrayType, FLOAT_TYPES, integerType, pointerType, type Type } from "../../core/ir/type.ts";
import type { Value } from "../../core/ir/value.ts";
import { alignUp } from "../../core/support/bits.ts";
import { NO_POSITION, refuse } from "../../core/support/refusal.ts";
import type { CAbi, Piece, Shape, ShapeMember, Way } from "../../core/target/c_abi.ts";

export { doubleDoubleType } from "../../core/ir/type.ts";
export { alignUp, nextPowerOfTwo } from "../../core/support/bits.ts";
export { NO_POSITION, refuse } from "../../core/support/refusal.ts";
export type { CAbi, Classifier, Piece, Shape, ShapeMember, Way } from "../../core/target/c_abi.ts";
export { arrayType, integerType };

export const { float, double, x86_fp80, fp128 } = FLOAT_TYPES;

export const BY_ADDRESS: Way = { kind: "address" };

export function onStack(align: number): Way {
  return { kind: "stack", align };
}

export function inPieces(pieces: readonly Piece[]): Way {
  return { kind: "pieces", pieces };
}

/** All of the value's bytes, as one type. */
export function coerced(type: Type, stackAlign?: number): Way {
  return inPieces([{ type, offset: 0, stackAlign }]);
}

/** As many integers of so many bytes as cover the value: an array, which back ends keep together, or just one. */
export function inWords({ size }: Shape, bytes: number): Way {
  const word = integerType(8 * bytes);
  return coerced(size <= bytes ? word : arrayType(Math.ceil(size / bytes), word));
}

/** A scalar as it is. An integer of fewer than `bits` is extended by its sign, and a `bool` always is. */
export function direct({ kind, type, size, isSigned }: Shape, bits: number): Way {
  const isExtended = kind === "integer" && 8 * size < bits || type === integerType(1);
  return { kind: "direct", extension: !isExtended ? "none" : isSigned ? "signext" : "zeroext" };
}

/** For a vararg that the system's compiler passes in one way, and reads in another. */
export function refuseVararg(what: string, system: string): never {
  refuse(`Cannot pass ${what} as a vararg on ${system}, whose C compiler has no one way: pass a pointer`, NO_POSITION);
}

export function isAggregate({ members }: Shape): boolean {
  return members.length > 0;
}

/** Whether the value is as large as a `char`, a `short`, an `int32_t` or an `int64_t`. */
export function hasIntegerSize({ size }: Shape): boolean {
  return size === 1 || size === 2 || size === 4 || size === 8;
}

/** The fields or all the elements. */
export function membersOf({ kind, members, length }: Shape): readonly ShapeMember[] {
  if (kind !== "array") return members;
  const [{ shape }] = members;
  return Array.from({ length }, (_, i) => ({ offset: i * shape.size, shape }));
}

/** The scalars and unions within a value, at any depth. */
export function flatten(shape: Shape, start = 0): ShapeMember[] {
  if (shape.kind !== "struct" && shape.kind !== "array") return [{ offset: start, shape }];
  return membersOf(shape).flatMap((member) => flatten(member.shape, start + member.offset));
}

/** Floats of one type that fill a value. */
export interface Homogeneous {
  readonly base: Shape;
  readonly count: number;
}

/** Finds a homogeneous floating-point aggregate, or HFA. A union counts as its largest member, and padding rules one out. */
export function homogeneous(shape: Shape): Homogeneous | undefined {
  if (!isAggregate(shape)) return shape.kind === "float" ? { base: shape, count: 1 } : undefined;
  const parts = shape.members.map((member) => homogeneous(member.shape));
  const base = parts[0]?.base;
  if (base === undefined || parts.some((part) => part?.base.type !== base.type)) return undefined;
  const counts = parts.map((part) => part!.count);
  const count = shape.kind === "union" ? Math.max(...counts) : shape.length * counts.reduce((a, b) => a + b);
  return count * base.size === shape.size ? { base, count } : undefined;
}

/** Gives the pointer at `cursor`, rounded up to `align`, and moves it on by so many bytes from there. */
export function advance(out: CWriter, cursor: Value, bytes: number, align: number): Value {
  const start = roundedUp(out, out.load(pointerType(), cursor), align);
  out.store(out.offset(start, bytes), cursor);
  return start;
}

export function roundedUp(out: CWriter, address: Value, align: number): Value {
  if (align === 1) return address;
  return out.offset(address, out.and(out.neg(out.pointerCast(address, out.word)), align - 1));
}

/** For a `va_list` that is a pointer, which walks up slots of so many bytes. */
export function walking(slotBytes: number, alignOf: (shape: Shape) => number = () => 1): CAbi["findVararg"] {
  return (out, list, shape) => {
    const align = alignOf(shape);
    return advance(out, list, alignUp(shape.size, slotBytes), align > slotBytes ? align : 1);
  };
}
