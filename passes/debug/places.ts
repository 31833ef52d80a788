/**
 * What the steps that follow variables hand to one another.
 *
 * No pass carries a variable's assignments along. Each machine instruction has the position of an instruction of the IR,
 * and the IR says which value each variable has there. So only values are followed: to virtual registers, and from
 * those to the machine's registers and the frame. A variable then always agrees with the line that is shown.
 *
 * @module
 */

import type { BodyDebugInfo, SourceLocation } from "../../core/ir/debug/info.ts";
import type { DebugNode } from "../../core/ir/debug/node.ts";
import type { Register } from "../../core/machine/register.ts";
import type { Position } from "../../core/support/refusal.ts";

/** What gives some bits of a value in scheduled code. */
export type Carrier =
  | { readonly kind: "register"; readonly register: Register }
  | { readonly kind: "constant"; readonly bits: bigint }
  | { readonly kind: "slotAddress"; readonly slot: number; readonly offset: number }
  | { readonly kind: "symbolAddress"; readonly symbol: string; readonly offset: bigint };

/** The low `width` bits of the carrier are the value's bits from `offset` on. Its other bits may be anything. */
export interface Part {
  readonly offset: number;
  readonly width: number;
  readonly carrier: Carrier;
}

/** Where a virtual register's value is in final code. Numbers are DWARF's. */
export type Place =
  | { readonly kind: "register"; readonly number: number }
  | FramePlace;

/** Some bytes at an offset from the canonical frame address, or from a register. */
export interface FramePlace {
  readonly kind: "frame";
  /** The register, if it is one. It then serves only between the prologue and the epilogue. */
  readonly base: number | undefined;
  /** If set, this offset is added first, and the sum is rounded down to a multiple of `align`. */
  readonly realigned: { readonly offset: number; readonly align: number } | undefined;
  readonly offset: number;
  readonly bytes: number;
  /** A narrower value is in the last of the bytes, and not the first. */
  readonly isAtEnd: boolean;
}

/** Counts final code's instructions through its blocks, in order. A point lies just before its instruction. */
export type Point = number;

/** From one point up to another. */
export interface Span {
  readonly from: Point;
  readonly to: Point;
}

/** Where a value is. An end of `n + 0.5` is the last byte of call `n`, by which a debugger looks up a caller's frame. */
export interface PlacedSpan extends Span {
  readonly place: Place;
}

/** What became of a function's scheduled code. */
export interface Whereabouts {
  /** The body's, with a location for each position in `merged`. */
  readonly debug: BodyDebugInfo;
  /** An instruction that stands for several has a new position. By that: the positions that it stands for. */
  readonly merged: ReadonlyMap<Position, readonly Position[]>;
  /** Gives `undefined` for a slot that was not needed. */
  readonly slotPlace: (slot: number) => FramePlace | undefined;
  /** For a virtual register that was asked for: where its latest value is, in order and apart. */
  readonly placesOf: (register: Register) => readonly PlacedSpan[];
}

/** A DWARF expression: bytes, and the addresses of symbols between them. */
export type LocationExpression = readonly (number | { readonly symbol: string; readonly offset: bigint })[];

/** One variable of the function, or of one call that was inlined into it. */
export interface LocatedVariable {
  readonly variable: DebugNode;
  readonly inlinedAt: SourceLocation | undefined;
  /** Set if one expression holds throughout the variable's scope. */
  readonly everywhere: LocationExpression | undefined;
  /** Otherwise these, in order and apart. */
  readonly spans: readonly (Span & { readonly expression: LocationExpression })[];
}
