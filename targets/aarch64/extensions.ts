/**
 * How to ask an assembler for the instructions of a feature, in the words that GNU `as` and clang share.
 *
 * @module
 */

import type { Extension } from "../../core/machine/form.ts";

/** Assemblers' names, where they differ from the features'. */
const NAMES: Readonly<Record<string, string | undefined>> = { complxnum: "compnum", fullfp16: "fp16", rdm: "rdma" };

/** GNU `as` has no name for these, or takes their instructions only with a later architecture too. */
const LATE = ["jsconv", "fptoint", "dotprod", "fp16fml", "sha3", "sm4", "i8mm", "bf16", "mte", "rand", "ls64"];

/** It replaces the assembler's own options, so it is generous to any inline assembly that follows. */
const LATE_ARCHITECTURE: Extension = {
  directive: ".arch\tarmv9.3-a+aes+sha2+sha3+sm4+fp16fml+memtag+rng+ls64",
  isExclusive: true,
};

/** `undefined` for the baseline's features. */
export function extensionFor(feature: string): Extension | undefined {
  if (feature === "" || feature === "neon" || feature === "fp-armv8") return undefined;
  return LATE.includes(feature) ? LATE_ARCHITECTURE : { directive: `.arch_extension\t${NAMES[feature] ?? feature}` };
}
