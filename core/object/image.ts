/**
 * An image is an executable or a shared library. The linker joins objects in terms that no format owns, and a format's
 * record then lays the result out and saves it.
 *
 * @module
 */

import type { Module } from "../ir/module.ts";
import { NO_POSITION, Refusal } from "../support/refusal.ts";
import type { Triple } from "../target/triple.ts";
import type { ObjectFile, ObjectSection, ObjectSymbol } from "./file.ts";
import type { FixupKind } from "./fixup.ts";

/** An executable, or a shared library. */
export type ImageKind = "exe" | "shared";

/** What is to be made. */
export interface ImageRequest {
  readonly kind: ImageKind;
  readonly triple: Triple;
  /** The usual name of the triple's architecture. */
  readonly architecture: string;
  /** The user's modules, in order. */
  readonly modules: readonly Module[];
  /** The shared libraries that the user named, as they were written. */
  readonly libraries: readonly string[];
  /** Where the loader should look for those first. */
  readonly runPaths: readonly string[];
}

/** A section that knows where it came from. */
export interface LinkedSection extends ObjectSection {
  /** The index of its object, of which the user's come first. One that the linker made has none. */
  readonly input?: number;
}

/** Objects joined into one. Each name has one symbol, none is common, and only what can be reached is left. */
export interface LinkedObject extends ObjectFile {
  readonly sections: readonly LinkedSection[];
}

/** Code that jumps to a function through a word that holds its address. */
export interface StubTemplate {
  readonly bytes: readonly number[];
  readonly align: number;
  /** Each refers to the function. One that goes via its `partner` refers to the stub's first byte. */
  readonly fixups: readonly { readonly offset: number; readonly kind: FixupKind; readonly addend: number }[];
}

/** How one file format takes part in one link. The linker calls these in the order in which they stand. */
export interface ImageFormat {
  /** Modules of IR that are always linked in, such as the code that calls `main`. */
  readonly startModules: readonly string[];
  /** Cuts an object's sections, or ties them to others, so that less is kept than they hold. */
  readonly prepare?: (object: ObjectFile) => ObjectFile;
  /** Whether a global definition is wanted even if nothing refers to it: the entry point, and what is exported. */
  readonly isRoot: (symbol: ObjectSymbol) => boolean;
  /** The same for a loaded section. Those that are `retained`, and lists of constructors and destructors, always are. */
  readonly keeps?: (section: ObjectSection) => boolean;
  /** The section for a common symbol. */
  readonly commonSection: string;
  /** A module of IR that defines a name which is used and still undefined, as a member of an archive would. */
  readonly moduleDefining: (name: string) => string | undefined;
  /** Whether the format itself, or a shared library, may define the symbol. If not, a strong use of it is an error. */
  readonly mayProvide: (symbol: ObjectSymbol) => boolean;
  /** Gives the file's bytes. */
  readonly write: (object: LinkedObject) => Uint8Array<ArrayBuffer>;
}

/** A link that failed because of one symbol in one object, so that the message can show its line. */
export class LinkRefusal extends Refusal {
  constructor(message: string, readonly input: number | undefined, readonly symbol: string, notes?: readonly string[]) {
    super(message, NO_POSITION, notes);
  }
}
