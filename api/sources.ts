/**
 * The formats that a module can come in. A new one is added here, and nowhere else in `api/`.
 *
 * @module
 */

import type { BuiltMessage } from "../core/ir/builder/source.ts";
import { type TextMessage, textSource } from "../core/ir/parse/source.ts";
import type { ModuleSource, SourceMessage } from "../core/ir/source.ts";
import type { Source } from "../core/support/exported.ts";

/** The source for what a user passed. A builder that is incomplete throws its `BuilderError`. */
export function openSource(input: Source): ModuleSource {
  return typeof input === "object" && "toSource" in input ? input.toSource() : textSource(String(input));
}

/** On a worker, the source whose `toMessage` gave this. */
export async function receiveSource(message: SourceMessage): Promise<Pick<ModuleSource, "read">> {
  if (message.kind !== "built") return textSource((message as TextMessage).text);
  const { receiveBuilt } = await import("../core/ir/builder/source.ts");
  return receiveBuilt(message as BuiltMessage);
}
