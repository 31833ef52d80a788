/**
 * Tells the assembler which instructions a function may have, its inline assembly included.
 *
 * @module
 */

import type { Subtarget } from "./subtarget.ts";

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

/** What all code takes for granted, outside microcontrollers. The unit is only for the hard-float ABI. */
const LEAST_ARCHITECTURE = "armv7-a";
const LEAST_UNIT = "vfpv3-d16";

/** The architectures that bring instructions which we write, the latest first. */
const ARCHITECTURES = [["v8.3a", "armv8.3-a"], ["v8.2a", "armv8.2-a"], ["v8.1a", "armv8.1-a"], ["v8", "armv8-a"]];

/** The features that the directives depend on. */
export const NAMED_FEATURES: readonly string[] = [
  ...new Set(UNITS.flatMap((row) => row.slice(1))),
  ...ARCHITECTURES.map(([feature]) => feature),
  ..."crc fullfp16 mclass v8m.main dsp fp-armv8d16sp vfp4d16sp".split(" "),
];

/** The name that `.arch` takes. */
export function architectureOf({ isMicrocontroller, features }: Subtarget): string {
  if (!isMicrocontroller) return ARCHITECTURES.find(([feature]) => features.has(feature))?.[1] ?? LEAST_ARCHITECTURE;
  return features.has("v8m.main") ? "armv8-m.main" : features.has("dsp") ? "armv7e-m" : "armv7-m";
}

/** The name that `.fpu` takes, if the code may use a float unit. */
export function unitOf({ hasFloatUnit, hasDoubles, isMicrocontroller, features }: Subtarget): string | undefined {
  if (!hasFloatUnit) return undefined;
  if (!isMicrocontroller) {
    return UNITS.find((row) => row.slice(1).every((name) => features.has(name)))?.[0] ?? LEAST_UNIT;
  }
  if (features.has("fp-armv8d16sp")) return hasDoubles ? "fpv5-d16" : "fpv5-sp-d16";
  return hasDoubles ? "vfpv4-d16" : "fpv4-sp-d16";
}

/** The names for `.arch_extension`. */
export function extensionsOf(subtarget: Subtarget): string[] {
  const { features, hasFloatUnit, hasDivide, isMicrocontroller } = subtarget;
  const architecture = architectureOf(subtarget);
  return [
    ...architecture === LEAST_ARCHITECTURE && hasDivide ? ["idiv"] : [],
    ...architecture === "armv8-m.main" && features.has("dsp") ? ["dsp"] : [],
    ...!isMicrocontroller && features.has("v8") && features.has("crc") ? ["crc"] : [],
    ...hasFloatUnit && features.has("v8.2a") && features.has("fullfp16") ? ["fp16"] : [],
  ];
}

/** Puts an assembler in the subtarget's state. */
export function stateDirective({ isThumb }: Subtarget): string {
  return isThumb ? "\t.thumb\n" : "\t.arm\n";
}

function directives(architecture: string | undefined, unit: string | undefined, extensions: readonly string[]): string {
  // clang does not know the extension "dsp", so a processor that has it stands for both.
  const processor = extensions.includes("dsp") ? "\t.cpu\tcortex-m33\n" : `\t.arch\t${architecture}\n`;
  return [
    ...architecture ? [processor] : [],
    ...unit ? [`\t.fpu\t${unit}\n`] : [],
    ...extensions.filter((name) => name !== "dsp").map((name) => `\t.arch_extension\t${name}\n`),
  ].join("");
}

/** What opens a module. Under the soft-float ABI, an object needs a float unit only if a function names one. */
export function moduleDirectives(subtarget: Subtarget): string {
  const { isThumb, isMicrocontroller, isHardFloat } = subtarget;
  const processor = isMicrocontroller
    ? functionDirectives(subtarget)
    : directives(LEAST_ARCHITECTURE, isHardFloat ? LEAST_UNIT : undefined, []);
  // The state must suit the assembler's architecture at each step.
  return `\t.syntax\tunified\n${
    isThumb ? stateDirective(subtarget) + processor : processor + stateDirective(subtarget)
  }`;
}

/** What goes before a function, if it needs more than its module has said. */
export function functionDirectives(subtarget: Subtarget): string {
  const [architecture, unit] = [architectureOf(subtarget), unitOf(subtarget)];
  // Naming an architecture makes an assembler forget the unit and the extensions.
  if (architecture !== LEAST_ARCHITECTURE) return directives(architecture, unit, extensionsOf(subtarget));
  return directives(
    undefined,
    subtarget.isHardFloat && unit === LEAST_UNIT ? undefined : unit,
    extensionsOf(subtarget),
  );
}
