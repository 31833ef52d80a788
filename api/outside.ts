/**
 * Loads a target or a plugin that lives outside this repository. A target's functions cannot be sent to a worker, so each
 * thread imports the module for itself.
 *
 * @module
 */

import { i16, i32, i64, i8 } from "../core/dag/value_type.ts";
import { NO_POSITION, refuse } from "../core/support/refusal.ts";
import type { Plugin } from "../core/target/plugin.ts";
import type { Target } from "../core/target/target.ts";

const PARTS = ["name", "dataLayout", "legality", "abi", "selection", "backEnds"] as const;

/** Gives the module's default export, unless `faultOf` finds one. */
async function importDefault<T>(what: string, url: string, faultOf: (found: Partial<T>) => string | false): Promise<T> {
  const cannot = (reason: string): never => refuse(`Cannot load ${what} from ${url}: ${reason}`, NO_POSITION);
  // It expects the whole library, which `mod.ts` has not loaded if that is the command.
  await import("./preload.ts");
  const { default: found } = await import(url).catch((error) => cannot(String(error)));
  const fault = faultOf(found ?? {});
  return fault ? cannot(fault) : found;
}

export function importPlugin(url: string): Promise<Plugin> {
  return importDefault<Plugin>(
    "a plugin",
    url,
    ({ rules, phases }) => !Array.isArray(rules ?? phases) && "its default export lists no rules or phases",
  );
}

export function importTarget(url: string): Promise<Target> {
  return importDefault<Target>("a target", url, (target) => {
    const lacking = PARTS.filter((part) => target[part] === undefined);
    if (lacking.length > 0) return `its default export lacks ${lacking.join(", ")}`;
    // Types are compared by identity.
    const isOurs = [i8, i16, i32, i64].some((type) => target.legality!.classes?.has(type));
    return !isOurs && "it has no class for integers, or it imports another copy of seldag than this one";
  });
}
