/**
 * Machine code and data as bytes: first in pieces, one for each writer, and then gathered into an object that the ELF
 * writer saves or the JIT loads.
 *
 * @module
 */

import type { Encoding } from "../../../core/machine/encoding.ts";
import type { Address, Section, SymbolType } from "../../../core/object/writer.ts";

export interface Reference {
  readonly offset: number;
  /** ELF's number for the relocation. Data has none until we know where its labels lie. */
  readonly type: number | undefined;
  /** Of data. */
  readonly bytes: number;
  readonly plus: string;
  readonly minus: string | undefined;
  readonly addend: bigint | number;
}

/** What one writer put in one section. */
export interface Part {
  readonly section: Section;
  readonly align: number;
  readonly size: number;
  /** Empty for `nobits`. */
  readonly bytes: Uint8Array;
  readonly references: readonly Reference[];
}

/** What one writer said of a name. */
export interface NameFacts {
  /** An index into the piece's parts. */
  part?: number;
  offset?: number;
  size?: number;
  binding?: "globl" | "weak";
  visibility?: "hidden" | "protected";
  type?: SymbolType;
  commonAlign?: number;
  alias?: Address;
  standsFor?: string;
}

/** All that one writer wrote, as plain data. */
export interface Piece {
  /** About how much memory it takes. */
  readonly length: number;
  readonly parts: readonly Part[];
  readonly names: ReadonlyMap<string, Readonly<NameFacts>>;
  /** The shared parts of call frame information that it needs: "", or a personality's word. */
  readonly personalities: readonly string[];
  readonly sourceFiles: readonly string[];
}

export interface Relocation {
  readonly offset: number;
  readonly type: number;
  readonly symbol: ObjectSymbol;
  readonly addend: bigint | number;
}

export interface ObjectSection extends Omit<Section, "group" | "linkedTo"> {
  /** An index into the object's sections. */
  readonly linkedTo: number | undefined;
  readonly group: { readonly signature: ObjectSymbol; readonly isComdat: boolean } | undefined;
  readonly align: number;
  readonly size: number;
  /** Empty for `nobits`. */
  readonly bytes: Uint8Array;
  readonly relocations: readonly Relocation[];
}

export interface ObjectSymbol {
  readonly name: string;
  readonly type: SymbolType | "none" | "thread" | "section";
  readonly binding: "local" | "globl" | "weak";
  readonly visibility: "default" | "hidden" | "protected";
  /** An index into the object's sections, if it lies in one. */
  readonly section: number | "undefined" | "common";
  /** Its offset there. For a common symbol, its alignment. */
  readonly value: number;
  readonly size: number;
}

/** Here names are no longer spelled for an assembler. */
export interface ObjectFile {
  readonly encoding: Encoding;
  readonly sections: readonly ObjectSection[];
  readonly symbols: readonly ObjectSymbol[];
}
