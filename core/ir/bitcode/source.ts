/**
 * Bitcode as a module's source. Positions count through the globals in order, each followed by room for its
 * instructions. There are no lines, so an error names its global, and shows its instruction as text.
 *
 * @module
 */

import { E } from "../../support/deps.ts";
import { type CompileError, locate } from "../../support/diagnostic.ts";
import { attempt, NO_POSITION, type Position, Refusal } from "../../support/refusal.ts";
import type { Global, GlobalFunction } from "../module.ts";
import { positionOffsets, printFunction, printWithoutBody } from "../print.ts";
import { printedFingerprints } from "../print/fingerprints.ts";
import type { Listing, ModuleSource, SourceMessage } from "../source.ts";
import { DEBUG_BITCODE_READER, readModule } from "./module.ts";
import { BlockId, type Entity, type Outline, readOutline } from "./outline.ts";

export interface BitcodeMessage extends SourceMessage {
  readonly kind: "bitcode";
  readonly bytes: Uint8Array;
}

/** About how much longer text is. */
const CHARACTERS_PER_BYTE = 5;
/** Debug information makes bitcode grow faster than the work does. */
const CHARACTERS_PER_DESCRIBED_BYTE = 3;

/** The strings of the module's metadata come first in their block. */
function namesDebugVersion({ stream, blocksOf }: Outline): boolean {
  return blocksOf(BlockId.metadata).some((block) => {
    const first = stream.open(block).next();
    return first?.kind === "record" && new TextDecoder("latin1").decode(first.blob).includes("Debug Info Version");
  });
}

function unlessRefused<T>(work: () => T): T | undefined {
  return E.toUnion(E.mapLeft(() => undefined)(attempt(work)));
}

/** A function whose body cannot be read is shown by its header. */
function textOf(global: Global): string {
  const whole = global.kind === "function" && global.readBody
    ? unlessRefused(() => printFunction(global, global.readBody!()))
    : undefined;
  return whole ?? `${printWithoutBody(global)}\n`;
}

/** The index of the global that a position lies in. */
function ownerOf(globals: readonly Entity[], position: Position): number {
  let low = 0;
  let high = globals.length;
  while (high - low > 1) {
    const middle = low + high >> 1;
    if (globals[middle].position <= position) low = middle;
    else high = middle;
  }
  return low;
}

export function bitcodeSource(bytes: Uint8Array): ModuleSource {
  let knownOutline: Outline | undefined;
  let knownGlobals: readonly Global[] | undefined;
  let knownListing: Listing | undefined;

  function outline(): Outline {
    knownOutline ??= readOutline(bytes);
    return knownOutline;
  }

  /** None if the module cannot be read. */
  function globalsToShow(): readonly Global[] {
    knownGlobals ??= unlessRefused(() => readModule(outline(), { layoutFor: () => "" }).globals) ?? [];
    return knownGlobals;
  }

  function list(): Listing {
    const texts = globalsToShow().map(textOf);
    const starts = [0];
    for (const text of texts) starts.push(starts.at(-1)! + text.length);
    const offsets = texts.map(positionOffsets);
    return {
      text: texts.join(""),
      offsetOf(position): number {
        const index = ownerOf(outline().globals, position);
        return starts[index] + (offsets[index][position - outline().globals[index].position] ?? 0);
      },
    };
  }

  function locateRefusal(refusal: Refusal, file: string): CompileError {
    const { message, position, notes = [] } = refusal;
    if (position === NO_POSITION) return locate(refusal, "", file);
    const index = ownerOf(outline().globals, position);
    const { kind, name, position: start } = outline().globals[index];
    const text = position > start && globalsToShow().length > 0 ? textOf(globalsToShow()[index]) : "";
    const offset = positionOffsets(text)[position - start];
    const shown = offset === undefined ? [] : [`at ${text.slice(offset, text.indexOf("\n", offset))}`];
    return locate(new Refusal(`In the ${kind} "@${name}": ${message}`, NO_POSITION, [...shown, ...notes]), "", file);
  }

  const isDescribed = unlessRefused(() => namesDebugVersion(outline())) ?? false;
  const charactersPerByte = isDescribed ? CHARACTERS_PER_DESCRIBED_BYTE : CHARACTERS_PER_BYTE;
  return {
    size: bytes.length * charactersPerByte,
    debugReader: isDescribed ? DEBUG_BITCODE_READER : undefined,
    triple: () => unlessRefused(() => outline().triple),
    read: (reading) => readModule(outline(), reading),
    sizeOf({ index }): number {
      const { start, end } = outline().globals[index].body!;
      return (end - start) / 8 * charactersPerByte;
    },
    listing: () => knownListing ??= list(),
    locate: locateRefusal,
    fingerprints(module, intern): (owner: GlobalFunction) => string {
      const ofCode = printedFingerprints(module, intern);
      return module.debug ? DEBUG_BITCODE_READER.get().withDebugFingerprints(ofCode, intern) : ofCode;
    },
    toMessage: (): BitcodeMessage => ({ kind: "bitcode", bytes }),
  };
}
