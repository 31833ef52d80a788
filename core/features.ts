/**
 * The processor and features that a function is compiled for.
 *
 * @module
 */

import type { Lowering } from "./target.ts";

/** Each starts with `+` or `-`, and a later one overrides an earlier. */
export function featuresOf({ options, function: owner }: Lowering): readonly string[] {
  const own = owner.signature.attributes.get("target-features");
  return [...options.features ?? [], ...own ? own.split(",") : []];
}

export function cpuOf({ options, function: owner }: Lowering): string {
  return owner.signature.attributes.get("target-cpu") || options.cpu || "generic";
}
