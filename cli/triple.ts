/**
 * The triple that an input is compiled for.
 *
 * @module
 */

import { host } from "../api/host.ts";
import type { ModuleSource } from "../core/ir/source.ts";
import { architectureOf } from "../targets/registry.ts";
import { parseTriple, withArchitecture } from "../targets/triple.ts";

/** What macOS and Windows run on. */
const DESKTOP_ARCHITECTURES: readonly (string | undefined)[] = ["x86_64", "aarch64"];

/** The host's triple with that architecture, or Linux's if the host's system has no such machines. */
export function hostTripleFor(architecture: string): string {
  const { os, target } = host.build;
  const triple = withArchitecture(target, architecture);
  const isKnown = os !== "darwin" && os !== "windows" ||
    DESKTOP_ARCHITECTURES.includes(architectureOf(parseTriple(triple)));
  return isKnown ? triple : withArchitecture("x86_64-unknown-linux-gnu", architecture);
}

/** From `-mtriple` and `-march`, which keeps the system of the triple that would otherwise be used. */
export function chooseTriple(
  triple: string | undefined,
  architecture: string | undefined,
  source: ModuleSource,
): string | undefined {
  if (architecture === undefined) return triple;
  const own = source.triple() ?? "unknown";
  const given = triple ?? (parseTriple(own).architecture ? own : undefined);
  return given === undefined ? hostTripleFor(architecture) : withArchitecture(given, architecture);
}
