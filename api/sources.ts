/**
 * The formats that a module can come in. A new one is added here, and nowhere else in `api/`.
 *
 * @module
 */

import { ModuleBuilder } from "../core/ir/builder/module.ts";
import { type BuiltMessage, receiveBuilt } from "../core/ir/builder/source.ts";
import { type TextMessage, textSource } from "../core/ir/parse/source.ts";
import type { ModuleSource, SourceMessage } from "../core/ir/source.ts";
import type { Source } from "../core/support/exported.ts";

/** The source for what a user passed. A builder that is incomplete throws its `BuilderError`. */
export function openSource(input: Source): ModuleSource {
  return input instanceof ModuleBuilder ? input.toSource() : textSource(String(input));
}

/** On a worker, the source whose `toMessage` gave this. */
export function receiveSource(message: SourceMessage): Pick<ModuleSource, "read"> {
  return message.kind === "built" ? receiveBuilt(message as BuiltMessage) : textSource((message as TextMessage).text);
}
