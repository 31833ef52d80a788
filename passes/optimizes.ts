import type { Lowering } from "../core/target.ts";

/** Whether passes that only improve the code should run on this function. */
export function optimizes({ options, function: owner }: Lowering): boolean {
  return options.optLevel !== 0 && !owner.signature.attributes.has("optnone");
}
