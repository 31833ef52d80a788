/**
 * What modules say of their globals and objects do not, by the names that objects use.
 *
 * @module
 */

import type { Global, Module } from "../../core/ir/module.ts";
import { bytesOf, prefixedName } from "../emit/text.ts";

/** The names of the globals that pass a test, and that other modules can see. `prefix` is the format's own. */
export function namesOf(modules: readonly Module[], test: (global: Global) => boolean, prefix = ""): Set<string> {
  const decoder = new TextDecoder();
  const chosen = modules.flatMap(({ globals }) =>
    globals.filter((global) => global.linkage !== "private" && global.linkage !== "internal" && test(global))
  );
  return new Set(chosen.map((global) => decoder.decode(bytesOf(prefixedName(global, prefix)))));
}
