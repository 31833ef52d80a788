/**
 * Tells the assembler which instructions a function may have, its inline assembly included.
 *
 * @module
 */

import type { Features } from "../../core/target/features.ts";
import type { AbiVariant } from "./abi.ts";

/** Each unit's name and the features that it stands for, the richest first. */
const UNITS: readonly (readonly [name: string, ...features: string[]])[] = [
  ["crypto-neon-fp-armv8", "aes", "fp-armv8d16"],
  ["crypto-neon-fp-armv8", "sha2", "fp-armv8d16"],
  ["neon-fp-armv8", "neon", "fp-armv8d16"],
  ["neon-vfpv4", "neon", "vfp4d16"],
  ["neon-fp16", "neon", "fp16"],
  ["neon", "neon"],
  ["fp-armv8", "d32", "fp-armv8d16"],
  ["fpv5-d16", "fp-armv8d16"],
  ["vfpv4", "d32", "vfp4d16"],
  ["vfpv4-d16", "vfp4d16"],
  ["vfpv3-fp16", "d32", "fp16"],
  ["vfpv3-d16-fp16", "fp16"],
  ["vfpv3", "d32"],
];

/** What code may take for granted under the hard-float ABI. */
export const LEAST_UNIT = "\t.fpu\tvfpv3-d16\n";

/** The architectures that bring instructions which we write, the latest first. */
const ARCHITECTURES = [["v8.3a", "armv8.3-a"], ["v8.2a", "armv8.2-a"], ["v8.1a", "armv8.1-a"], ["v8", "armv8-a"]];

/** The features that the directives depend on. */
export const NAMED_FEATURES: readonly string[] = [
  ...new Set(UNITS.flatMap((row) => row.slice(1))),
  ...ARCHITECTURES.map(([feature]) => feature),
  "crc",
  "fullfp16",
];

/** What goes before a function. Under the soft-float ABI, an object needs a float unit only if a function names one. */
export function directivesFor(features: Features, { hasFloatUnit, isHardFloat }: AbiVariant): string {
  const architecture = ARCHITECTURES.find(([feature]) => features.has(feature))?.[1];
  const unit = UNITS.find((row) => row.slice(1).every((feature) => features.has(feature)))?.[0];
  const lines = architecture ? [`\t.arch\t${architecture}\n`] : [];
  // Naming an architecture makes an assembler forget the unit.
  if (hasFloatUnit && (unit ?? architecture ?? !isHardFloat)) lines.push(unit ? `\t.fpu\t${unit}\n` : LEAST_UNIT);
  if (architecture && features.has("crc")) lines.push("\t.arch_extension\tcrc\n");
  if (hasFloatUnit && features.has("v8.2a") && features.has("fullfp16")) lines.push("\t.arch_extension\tfp16\n");
  return lines.join("");
}
