/**
 * The triple that an input is compiled for.
 *
 * @module
 */

import type { ModuleSource } from "../core/ir/source.ts";
import { parseTriple, withArchitecture } from "../targets/triple.ts";

/** From `-mtriple` and `-march`, which keeps the system of the triple that would otherwise be used. */
export function chooseTriple(
  triple: string | undefined,
  architecture: string | undefined,
  source: ModuleSource,
): string | undefined {
  if (architecture === undefined) return triple;
  const own = source.triple() ?? "unknown";
  return withArchitecture(triple ?? (parseTriple(own).architecture ? own : Deno.build.target), architecture);
}
