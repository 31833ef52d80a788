/**
 * IR in text form as a module's source. A position is an offset into the text.
 *
 * @module
 */

import { E } from "../../support/deps.ts";
import { NO_POSITION, refuse } from "../../support/refusal.ts";
import { describeForeignInput, endsInDebugInfo, TAIL_LENGTH } from "../foreign.ts";
import type { GlobalFunction } from "../module.ts";
import type { ModuleSource, SourceMessage } from "../source.ts";
import { textFingerprints } from "./fingerprints.ts";
import { DEBUG_TEXT_READER, parseModule } from "./module.ts";

export interface TextMessage extends SourceMessage {
  readonly kind: "text";
  readonly text: string;
}

/** Reading and describing a character of debug information takes about this part of the time that one of code takes. */
const DEBUG_WEIGHT = 0.15;
const MOST_SAMPLES = 256;
const CHARACTERS_PER_SAMPLE = 1024;
const DEBUG_LINE = /!| *#dbg_|[ \w]*@llvm\.dbg\./y;

/** Weighs a stretch of text by the lines that some evenly spaced characters lie in. */
function workIn(text: string, start: number, end: number): number {
  const samples = Math.min(MOST_SAMPLES, Math.ceil((end - start) / CHARACTERS_PER_SAMPLE));
  const step = (end - start) / samples;
  let work = 0;
  for (let i = 0; i < samples; i++) {
    const from = Math.floor(start + i * step);
    DEBUG_LINE.lastIndex = from + text.slice(from, from + step / 2).lastIndexOf("\n") + 1;
    work += DEBUG_LINE.test(text) ? step * DEBUG_WEIGHT : step;
  }
  return Math.ceil(work);
}

export function textSource(text: string): ModuleSource {
  const isDescribed = endsInDebugInfo(text.slice(-TAIL_LENGTH));
  return {
    size: isDescribed ? workIn(text, 0, text.length) : text.length,
    debugReader: isDescribed ? DEBUG_TEXT_READER : undefined,
    triple: () => /^[ \t]*target\s+triple\s*=\s*"([^"]+)"/m.exec(text)?.[1],
    read: ({ layoutFor, amend, amendLayout, typeTags }) => parseModule(text, layoutFor, amend, amendLayout, typeTags),
    sizeOf({ index, position }, { globals }): number {
      // The distance to the next global is near enough, but metadata follows the last.
      const end = globals[index + 1]?.position ?? Math.max(position, text.indexOf("\n}", position)) + 1;
      return isDescribed ? workIn(text, position, end) : end - position;
    },
    listing: () => ({ text, offsetOf: (position) => position }),
    fingerprints(module, intern): (owner: GlobalFunction) => string {
      const ofCode = textFingerprints(text, module, intern);
      return module.debug ? DEBUG_TEXT_READER.get().withDebugFingerprints(ofCode, intern) : ofCode;
    },
    toMessage: (): TextMessage => ({ kind: "text", text }),
  };
}

/** Bytes that are not UTF-8 give a source that refuses to be read. */
export function decodedSource(bytes: Uint8Array): ModuleSource {
  // A strict decoder takes several times as long, and only this character can stand for a fault.
  const text = new TextDecoder().decode(bytes);
  const source = textSource(text);
  return text.includes("\ufffd") && !isUtf8(bytes) ? { ...source, read: () => refuseEncoding(text) } : source;
}

function isUtf8(bytes: Uint8Array): boolean {
  return E.isRight(E.tryCatch(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes), String));
}

function refuseEncoding(text: string): never {
  const foreign = describeForeignInput(text);
  if (foreign) refuse(foreign, NO_POSITION);
  const cure = "save it as UTF-8, or write such a byte as \\XX in a string";
  refuse(`Cannot read the input, which is not UTF-8: ${cure}`, text.indexOf("\ufffd"));
}
