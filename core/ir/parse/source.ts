/**
 * IR in text form as a module's source. A position is an offset into the text.
 *
 * @module
 */

import type { ModuleSource, SourceMessage } from "../source.ts";
import { textFingerprints } from "./fingerprints.ts";
import { parseModule } from "./module.ts";

export interface TextMessage extends SourceMessage {
  readonly kind: "text";
  readonly text: string;
}

export function textSource(text: string): ModuleSource {
  return {
    size: text.length,
    read: ({ layoutFor, amend }) => parseModule(text, layoutFor, amend),
    // The distance to the next global is near enough.
    sizeOf: ({ index, position }, { globals }) => (globals[index + 1]?.position ?? text.length) - position,
    listing: () => ({ text, offsetOf: (position) => position }),
    fingerprints: (module, intern) => textFingerprints(text, module, intern),
    toMessage: (): TextMessage => ({ kind: "text", text }),
  };
}
