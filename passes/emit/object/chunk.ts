/**
 * A chunk is the bytes, fixups and symbols that one writer wrote: a function, or the module's header or trailer. It is
 * plain data, so workers can send it and the cache can keep it. `gather` joins chunks into an object.
 *
 * @module
 */

import type { CodeRun } from "../../../core/object/file.ts";
import type { FixupKind } from "../../../core/object/fixup.ts";
import type { Section } from "../../../core/object/section.ts";
import type { Address, SymbolType } from "../../../core/object/writer.ts";
import type { NumberedFile } from "./line_table.ts";
import type { Tape } from "./tape.ts";

/** A field that depends on `plus - minus + addend`. Only data has a `minus`. */
export interface Fixup {
  readonly offset: number;
  /** For a difference, the kind that `plus` alone would need. It becomes a number or a relative kind once placed. */
  readonly kind: FixupKind;
  readonly plus: string;
  readonly minus: string | undefined;
  readonly addend: bigint | number;
}

/** What one writer put in one section. */
export interface Contribution {
  readonly section: Section;
  readonly align: number;
  readonly size: number;
  /** Empty for a section of zeros. */
  readonly bytes: Uint8Array;
  readonly fixups: readonly Fixup[];
  readonly runs?: readonly CodeRun[];
}

/** What one writer said of a name. */
export interface NameFacts {
  /** The index of the chunk's contribution that the name lies in. */
  contribution?: number;
  offset?: number;
  size?: number;
  binding?: "global" | "weak";
  visibility?: "hidden" | "protected";
  isVariant?: boolean;
  hasTwoEntries?: boolean;
  type?: SymbolType;
  commonAlign?: number;
  alias?: Address;
  /** The number that the name stands for. */
  absolute?: bigint;
  /** The name that this one is only another spelling of. */
  standsFor?: string;
  /** The linker must not cut the section here. */
  isInterior?: boolean;
  /** That of the instruction set where it is defined. It counts only for a function. */
  tag?: number;
}

/** All that one writer wrote. */
export interface Chunk {
  /** About how much memory the chunk takes. */
  readonly length: number;
  readonly contributions: readonly Contribution[];
  readonly names: ReadonlyMap<string, Readonly<NameFacts>>;
  /** The personality of each function in the chunk, or "" for one that has none. */
  readonly personalities: readonly string[];
  readonly sourceFiles: readonly NumberedFile[];
  /** The only names whose addresses matter, if the writer listed them. */
  readonly significantNames: readonly string[] | undefined;
  readonly linkerOptions: readonly (readonly string[])[];
  /** The writer let the linker cut the module's sections at their symbols. */
  readonly isDividedAtSymbols: boolean;
  /** Set if the writer met assembly. All else is then empty, until the assembler has played this. */
  readonly tape?: Tape;
}

/** A file of the line table. */
export interface SourceFile {
  readonly file: string;
  readonly directory: string;
}
