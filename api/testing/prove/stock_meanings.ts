/**
 * The meanings of the stock machines' instructions, for proving a variant of one.
 *
 * @module
 */

import type { Meanings, Target } from "../../../core/support/exported.ts";
import { AARCH64_MEANINGS } from "../../../targets/aarch64/meanings/meanings.ts";
import { RISCV64_MEANINGS } from "../../../targets/riscv/meanings/meanings.ts";
import { X86_64_MEANINGS } from "../../../targets/x86/meanings/meanings.ts";

const BY_NAME: ReadonlyMap<string, Meanings> = new Map([
  ["aarch64", AARCH64_MEANINGS],
  ["riscv64", RISCV64_MEANINGS],
  ["x86_64", X86_64_MEANINGS],
]);

/** Our meanings for x86-64, AArch64 or RV64, or for a target that keeps the name of one. For any other it throws. */
export function meaningsOf({ name }: Target): Meanings {
  const meanings = BY_NAME.get(name);
  if (meanings) return meanings;
  throw new Error(`Cannot find meanings for "${name}": only ${[...BY_NAME.keys()].join(", ")} have them`);
}
