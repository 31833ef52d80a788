/**
 * Where a module comes from: text, bitcode or the builder. Nothing outside a source knows which.
 *
 * @module
 */

import { type CompileError, locate } from "../support/diagnostic.ts";
import type { Part } from "../support/on_demand.ts";
import { NO_POSITION, type Position, Refusal } from "../support/refusal.ts";
import type { CTarget } from "./builder/c/part.ts";
import type { Global, GlobalFunction, Module, Signature } from "./module.ts";
import type { TypeTags } from "./type_tag.ts";

/** What a source needs to know to give a module. */
export interface Reading {
  /**
   * Called once, with the module's triple and its position, or `undefined` and `NO_POSITION`. It gives the data layout
   * for a module that has none, and may refuse.
   */
  readonly layoutFor: (triple: string | undefined, position: Position) => string;
  /** Gives the data layout to use in place of the module's, or of the one from `layoutFor`. */
  readonly amendLayout?: (layout: string) => string;
  /** The target's rules for C. A source that needs them calls this after `layoutFor`. */
  readonly cTarget?: () => CTarget;
  /** Gives a global, or a changed copy to stand for it everywhere in the module. It sees all the others unchanged. */
  readonly amend?: (global: Global) => Global;
  /** If given, the module keeps what only the optimizer needs, such as `!tbaa` and `dereferenceable`. */
  readonly typeTags?: TypeTags;
}

/** A module as text, for people to read. */
export interface Listing {
  readonly text: string;
  /** Where a position lies in `text`, in UTF-16 code units. Requires: it is not `NO_POSITION`. */
  offsetOf(position: Position): number;
}

/** A source on its way to a worker, as plain data that is quick to copy. `receiveSource` reads it there. */
export interface SourceMessage {
  readonly kind: string;
}

/** Gives each description a number that no other description ever has. */
export type Interner = (description: string) => number;

/** One module in one format. It never changes, and it alone knows what its positions mean. */
export interface ModuleSource {
  /** About how much work the module is, as the characters that its text would take without debug information. */
  readonly size: number;
  /** The part that reads its debug information, if a glance finds some. Loading that first saves reading it twice. */
  readonly debugReader?: Part<unknown>;
  /** The triple that the module names, if it names one and can be read. */
  triple(): string | undefined;
  /** A new module, which is not verified yet, or a refusal. */
  read(reading: Reading): Module;
  /** The part of `size` that is one function's. `module` was read from this source. */
  sizeOf(owner: GlobalFunction, module: Module): number;
  /** For errors and traces. It may take time the first time. */
  listing(): Listing;
  /** For a source whose listing its users have never seen, so that its lines would tell them nothing. */
  locate?(refusal: Refusal, file: string): CompileError;
  /**
   * Describes each function of `module`, with all that it mentions, even remotely. Two with equal descriptions, in
   * modules with equal settings, compile to equal code. The function that this gives may refuse.
   */
  fingerprints(module: Module, intern: Interner): (owner: GlobalFunction) => string;
  /** A function's signature as it was written, if reading rewrites that by C's rules. */
  prototypeOf?(name: string): Signature | undefined;
  /** Whether it takes its final form only once the target is known, so that `toMessage` needs a module read from it. */
  readonly awaitsTarget?: boolean;
  /** What a worker needs to read the same module, with the same positions. */
  toMessage(module?: Module): SourceMessage;
}

/** A refusal as people read it, with its line in the source. */
export function locateIn(source: ModuleSource, refusal: Refusal, file = "<input>"): CompileError {
  if (source.locate) return source.locate(refusal, file);
  const { message, position, notes } = refusal;
  if (position === NO_POSITION) return locate(refusal, "", file);
  const listing = source.listing();
  return locate(new Refusal(message, listing.offsetOf(position), notes), listing.text, file);
}
