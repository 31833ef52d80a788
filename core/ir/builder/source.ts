/**
 * What a `ModuleBuilder` held at one moment, as a module's source. It is compiled without being printed: text is made
 * only to show a line, to describe a function to the cache, and to cross to a worker, where objects would cost more.
 *
 * Positions count through the globals in order, each followed by its instructions.
 *
 * @module
 */

import type { Position } from "../../support/refusal.ts";
import type { Module } from "../module.ts";
import { parseModule } from "../parse/module.ts";
import { textSource } from "../parse/source.ts";
import { positionOffsets, printModule } from "../print.ts";
import { printedFingerprints } from "../print/fingerprints.ts";
import type { Listing, ModuleSource, SourceMessage } from "../source.ts";
import { instantiate } from "./instantiate.ts";

export interface BuiltMessage extends SourceMessage {
  readonly kind: "built";
  readonly text: string;
  /** The position of each global. */
  readonly starts: readonly Position[];
}

/** About what an instruction or a global takes in text. */
const CHARACTERS_PER_POSITION = 40;

/** Requires: nothing in `draft` changes any more, and its `readBody` functions cost nothing. */
export function builtSource(draft: Module): ModuleSource {
  const starts = [0];
  for (const global of draft.globals) {
    const blocks = global.kind === "function" ? global.readBody?.().blocks ?? [] : [];
    starts.push(blocks.reduce((end, { instructions }) => end + instructions.length, starts.at(-1)! + 1));
  }
  let known: Listing | undefined;

  function listing(): Listing {
    known ??= listingOf(printModule(draft));
    return known;
  }

  return {
    size: starts.at(-1)! * CHARACTERS_PER_POSITION,
    triple: () => draft.triple,
    read: (reading) => instantiate(draft, starts, reading),
    sizeOf: ({ index }) => (starts[index + 1] - starts[index]) * CHARACTERS_PER_POSITION,
    listing,
    fingerprints: (_, intern) => printedFingerprints(draft, intern),
    toMessage: (): BuiltMessage => ({ kind: "built", text: listing().text, starts }),
  };
}

/** Reads what `toMessage` gave, on another thread. */
export function receiveBuilt({ text, starts }: BuiltMessage): Pick<ModuleSource, "read" | "triple"> {
  return {
    triple: textSource(text).triple,
    read({ layoutFor, amend }): Module {
      const parsed = parseModule(text, layoutFor);
      return instantiate(parsed, starts, { layoutFor: () => parsed.layout.text, amend });
    },
  };
}

function listingOf(text: string): Listing {
  let offsets: number[] | undefined;
  return {
    text,
    offsetOf(position): number {
      offsets ??= positionOffsets(text);
      return offsets[position];
    },
  };
}
