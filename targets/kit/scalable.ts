/**
 * What a target takes from the lowering of scalable vectors, which is loaded on demand.
 *
 * @module
 */

import type { Abi } from "../../core/target/target.ts";
import type { AddressRule } from "../../passes/lower/scalable/calls.ts";
import { SCALABLE } from "../../passes/parts.ts";

/** The ABI's entry and calls, with the scalable arguments that the rule picks passed as the addresses of copies. */
export function passingByAddress(abi: Abi, rule: AddressRule): Pick<Abi, "lowerEntry" | "lowerCall"> {
  return SCALABLE.get().passingByAddress(abi, rule);
}
