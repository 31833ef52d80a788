/**
 * IR in text form as a module's source. A position is an offset into the text.
 *
 * @module
 */

import { E } from "../../support/deps.ts";
import { NO_POSITION, refuse } from "../../support/refusal.ts";
import { describeForeignInput } from "../foreign.ts";
import type { GlobalFunction } from "../module.ts";
import type { ModuleSource, SourceMessage } from "../source.ts";
import { textFingerprints } from "./fingerprints.ts";
import { DEBUG_TEXT_READER, parseModule } from "./module.ts";

export interface TextMessage extends SourceMessage {
  readonly kind: "text";
  readonly text: string;
}

export function textSource(text: string): ModuleSource {
  return {
    size: text.length,
    triple: () => /^[ \t]*target\s+triple\s*=\s*"([^"]+)"/m.exec(text)?.[1],
    read: ({ layoutFor, amend, amendLayout }) => parseModule(text, layoutFor, amend, amendLayout),
    // The distance to the next global is near enough.
    sizeOf: ({ index, position }, { globals }) => (globals[index + 1]?.position ?? text.length) - position,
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
