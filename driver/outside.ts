/**
 * Loads a target or a plugin that lives outside this repository. A target's functions cannot be sent to a worker, so each
 * thread imports the module for itself.
 *
 * @module
 */

import type { Plugin } from "../core/plugin.ts";
import { NO_POSITION, refuse } from "../core/refusal.ts";
import type { Target } from "../core/target.ts";
import { i16, i32, i64, i8 } from "../core/value_type.ts";

const PARTS = ["name", "dataLayout", "legality", "abi", "selection", "backEnds"] as const;

/** The module's default export is the plugin. */
export async function importPlugin(url: string): Promise<Plugin> {
  const cannot = (reason: string): never => refuse(`Cannot load a plugin from ${url}: ${reason}`, NO_POSITION);
  const { default: plugin } = await import(url).catch((error) => cannot(String(error)));
  return Array.isArray(plugin?.rules ?? plugin?.phases)
    ? plugin
    : cannot("its default export lists no rules or phases");
}

/** The module's default export is the record. */
export async function importTarget(url: string): Promise<Target> {
  const cannot = (reason: string): never => refuse(`Cannot load a target from ${url}: ${reason}`, NO_POSITION);
  const { default: target } = await import(url).catch((error) => cannot(String(error)));
  const lacking = PARTS.filter((part) => target?.[part] === undefined);
  if (lacking.length > 0) cannot(`its default export lacks ${lacking.join(", ")}`);
  // Types are compared by identity.
  const isOurs = [i8, i16, i32, i64].some((type) => target.legality.classes?.has(type));
  return isOurs ? target : cannot("it has no class for integers, or it imports another copy of seldag than this one");
}
