/**
 * What a C compiler does before there is any IR: it sizes C's types, and rewrites each signature so that the back end
 * puts every byte where the system's ABI wants it. The builder follows this description.
 *
 * @module
 */

import type { CWriter } from "../ir/builder/c/writer.ts";
import type { FloatType, Type } from "../ir/type.ts";
import type { Value } from "../ir/value.ts";

/** A type as one target lays it out. */
export interface Shape {
  /** What it is. */
  readonly kind: "integer" | "float" | "pointer" | "vector" | "array" | "struct" | "union";
  /** The type of plain IR that holds it, padding included. */
  readonly type: Type;
  /** In bytes. */
  readonly size: number;
  /** In bytes. */
  readonly align: number;
  /** The alignment that it would have if it asked for none itself. */
  readonly naturalAlign: number;
  /** Whether it is an integer with a sign. */
  readonly isSigned: boolean;
  /** Whether its fields may lie at any offset. */
  readonly isPacked: boolean;
  /** The fields of a struct or a union, or an array's first element. */
  readonly members: readonly ShapeMember[];
  /** An array's. It is 1 for all else. */
  readonly length: number;
}

/** A field or an element, and where it lies. */
export interface ShapeMember {
  /** A field's name, if it has one. */
  readonly name?: string;
  /** In bytes, from the start of the whole. */
  readonly offset: number;
  /** What lies there. */
  readonly shape: Shape;
}

/** Some bytes of a value, read as a type. They may run past its end. Without an offset, it only skips a register. */
export interface Piece {
  readonly type: Type;
  readonly offset?: number;
  readonly inreg?: boolean;
  /** Its `alignstack`. */
  readonly stackAlign?: number;
}

/** How a value crosses a call. */
export type Way =
  /** As the scalar that it is. */
  | { readonly kind: "direct"; readonly extension: "none" | "signext" | "zeroext" }
  /** As an argument for each piece, or a result that is a struct of them. */
  | { readonly kind: "pieces"; readonly pieces: readonly Piece[] }
  /** As a copy among the stack arguments: `byval`. */
  | { readonly kind: "stack"; readonly align: number }
  /** As the address of a copy, or for a result, of the room for it: `sret`. */
  | { readonly kind: "address" };

/** Classifies the values of one call, in order: its result, if it has one, and then each argument. */
export interface Classifier {
  result(shape: Shape): Way;
  argument(shape: Shape, isVararg: boolean): Way;
}

/** The sizes and signs that C leaves to the target. Alignments are the data layout's. */
export interface CModel {
  readonly intBits: number;
  readonly longBits: number;
  /** That of `size_t`, if it is not a pointer's. */
  readonly sizeBits?: number;
  readonly isCharSigned: boolean;
  /** C's `double` is the same as its `float`. */
  readonly hasShortDouble?: boolean;
  readonly longDouble: FloatType;
  /** Packing a struct leaves its fields any alignment that their types asked for. */
  readonly keepsAskedAlign?: boolean;
}

/** One system's rules for C. */
export interface CAbi extends CModel {
  /** The module flag "target-abi" that these rules hold for, where functions' features could otherwise change it. */
  readonly abiName?: string;
  classifier(isVariadic: boolean): Classifier;
  /**
   * Steps a `va_list` over an aggregate that is not passed by address, and gives where its bytes lie. Without this,
   * `va_arg` reads each of its pieces.
   */
  readonly findVararg?: (out: CWriter, list: Value, shape: Shape) => Value;
}
