/**
 * The formats that a module can come in. A new one is added here, and nowhere else in `api/`.
 *
 * @module
 */

import type { BitcodeMessage } from "../core/ir/bitcode/source.ts";
import type { BuiltMessage } from "../core/ir/builder/source.ts";
import { isBitcode } from "../core/ir/foreign.ts";
import { decodedSource, type TextMessage, textSource } from "../core/ir/parse/source.ts";
import type { ModuleSource, SourceMessage } from "../core/ir/source.ts";
import type { Source } from "../core/support/exported.ts";
import { whenLoaded } from "../core/support/on_demand.ts";
import { BITCODE_READER, DEBUG_PARTS } from "../passes/parts.ts";

/** The source for what a user passed. A builder that is incomplete throws its `BuilderError`. */
export function openSource(input: Source): ModuleSource {
  if (input instanceof Uint8Array) {
    return isBitcode(input) ? BITCODE_READER.get().bitcodeSource(input) : decodedSource(input);
  }
  return typeof input === "object" && "toSource" in input ? input.toSource() : textSource(String(input));
}

/** `openSource`, where the format's reader may be missing. */
export async function loadSource(input: Source): Promise<ModuleSource> {
  const source = await whenLoaded(() => openSource(input));
  if (source.debugReader) await Promise.all([source.debugReader, ...DEBUG_PARTS].map((part) => part.load()));
  return source;
}

/** On a worker, the source whose `toMessage` gave this. */
export async function receiveSource(message: SourceMessage): Promise<Pick<ModuleSource, "read" | "triple">> {
  if (message.kind === "text") return await loadSource((message as TextMessage).text);
  if (message.kind === "bitcode") return await loadSource((message as BitcodeMessage).bytes);
  const { receiveBuilt } = await import("../core/ir/builder/source.ts");
  return receiveBuilt(message as BuiltMessage);
}
