/**
 * The versions of the instruction set. Each has all of the one before it.
 *
 * @module
 */

import { byName, type Extensions, type Features, type ProcessorNames } from "../kit/mod.ts";

/** What a function may use. */
export interface Version {
  /** From v2 on: jumps for "less than". */
  readonly hasLessThan: boolean;
  /** From v3 on, or by the feature `alu32`: arithmetic on the low halves of registers. */
  readonly hasHalves: boolean;
  /** From v3 on: jumps that compare those halves, and atomic updates that give the old value. */
  readonly hasV3: boolean;
  /** Signed division, loads and moves, byte swaps, stores of constants, and long jumps. */
  readonly hasV4: boolean;
  readonly allowsMisaligned: boolean;
  readonly littleEndian: boolean;
}

export const PROCESSOR_NAMES: ProcessorNames = {
  processors: "generic probe v1 v2 v3 v4",
  features: "allows-misaligned-mem-access alu32 dummy dwarfris",
};

/** As for llc 22, the generic processor is v3. */
export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: byName([["v4", "v3"], ["v3", "v2"]]),
  ofCpu: (cpu) => cpu === "v1" ? [] : [/^v[24]$/.test(cpu) ? cpu : "v3"],
  used: ["-v2", "-v3", "v4", "alu32", "allows-misaligned-mem-access"],
};

export function versionOf(features: Features, littleEndian: boolean): Version {
  return {
    hasLessThan: !features.has("-v2"),
    hasHalves: !features.has("-v3") || features.has("alu32"),
    hasV3: !features.has("-v3"),
    hasV4: features.has("v4"),
    allowsMisaligned: features.has("allows-misaligned-mem-access"),
    littleEndian,
  };
}
