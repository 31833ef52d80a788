/**
 * Reads `-mcpu` and `-mattr`: finds what `native` means on this machine, and spots names that mean nothing.
 *
 * @module
 */

import { E } from "../core/support/deps.ts";
import type { CompileOptions } from "../core/target/options.ts";
import type { Target } from "../core/target/target.ts";
import { host } from "./host.ts";

export interface HostOptions extends CompileOptions {
  /** The text of /proc/cpuinfo, for a process that may not read it. */
  readonly cpuInfo?: string;
}

/** The options with `native` replaced by the host's features. They stay as they are if those cannot be told. */
export function withHostProcessor({ cpuInfo, ...options }: HostOptions, { name, names }: Target): CompileOptions {
  if (options.cpu !== "native" || !names?.detected || name !== host?.build.arch) return options;
  const description = E.tryCatch(() => cpuInfo ?? host.readTextFileSync("/proc/cpuinfo"), String);
  if (E.isLeft(description)) return options;
  const present = new Set(/^(?:flags|Features)\s*:(.*)/m.exec(description.right)?.[1].split(" "));
  const found = Object.entries(names.detected).map(([feature, flag]) => `${present.has(flag) ? "+" : "-"}${feature}`);
  // Turning a feature off also turns off those that need it, so the absent ones come last.
  return { ...options, cpu: undefined, features: [...found.sort(), ...options.features ?? []] };
}

/** Levenshtein's distance, by Wagner and Fischer's table, one row at a time. */
function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let line = 0; line < from.length; line++) {
    const row = [line + 1];
    for (let column = 0; column < to.length; column++) {
      const replaced = above[column] + Number(from[line] !== to[column]);
      row.push(Math.min(replaced, above[column + 1] + 1, row[column] + 1));
    }
    above = row;
  }
  return above[to.length];
}

/** No known name is longer. */
const LONGEST_NAME = 64;

function warningsAbout(kind: string, given: readonly string[], list: string, target: string): string[] {
  if (given.length === 0) return [];
  const known = list.split(/\s+/);
  return given.filter((name) => !known.includes(name)).map((name) => {
    const distances = known.map((other) => editDistance(name.slice(0, LONGEST_NAME).toLowerCase(), other));
    const nearest = known[distances.indexOf(Math.min(...distances))];
    return `Ignoring ${JSON.stringify(name)}, which is no ${kind} of ${target}: the nearest is "${nearest}"`;
  });
}

/** Requires: `withHostProcessor` has seen the options. */
export function processorWarnings({ cpu, features = [] }: CompileOptions, { name, names }: Target): string[] {
  if (!names || names.isChecked) return [];
  const aboutProcessor = cpu === "native"
    ? [`Ignoring "native": it needs Linux on ${name}, and permission to read /proc/cpuinfo`]
    : warningsAbout("processor", cpu ? [cpu] : [], names.processors, name);
  const unsigned = features.map((feature) => feature.replace(/^[-+]/, ""));
  return [...aboutProcessor, ...warningsAbout("feature", unsigned, names.features, name)];
}
