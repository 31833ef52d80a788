/**
 * BPF, the machine in Linux's kernel, in either byte order. A verifier reads each program before it runs, so the code
 * stays close to what the source says.
 *
 * @module
 */

import type { ObjectFormat } from "../../core/object/format.ts";
import { writeNamedMetadata } from "../../passes/emit/elf_notes.ts";
import {
  addressPatterns,
  ASSEMBLY,
  builtFromFeatures,
  ELF,
  type Encoding,
  type NativeTarget,
  OBJECT,
  onDemand,
  type PatternSet,
  type Triple,
} from "../kit/mod.ts";
import { abiFor } from "./abi.ts";
import { PROCESSOR_NAMES, PROCESSORS, type Version, versionOf } from "./features.ts";
import { beforeAllocation } from "./finishing.ts";
import { FRAME, slotPatterns } from "./frame.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { intrinsics, trapPatterns } from "./intrinsics.ts";
import { legalityFor } from "./legality.ts";
import { branchingFor, controlPatterns } from "./patterns/control.ts";
import { addressFragment, integerPatterns } from "./patterns/integer.ts";
import { OFFSETS, REGISTERS } from "./registers.ts";
import { relocatableOf, relocatedPatterns } from "./relocatable.ts";
import { SYNTAX } from "./syntax.ts";

export const BTF = onDemand(() => import("./btf/btf.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding/encoding.ts"), "rare");

/** A loader takes every section that it knows by name for a map, and finds maps by their own symbols. */
const FORMAT: ObjectFormat = {
  ...ELF,
  honours: ELF.honours!.filter((name) => name !== "prefix" && name !== "func_sanitize"),
  libraryName: undefined,
  openModule: (out, module) =>
    ELF.openModule(out, { ...module, globals: module.globals.filter((global) => !relocatableOf(global)) }),
  closeModule: writeNamedMetadata,
  ownDebugInfo: () => BTF.get().BTF_INFO,
};

function selectionFor(version: Version): PatternSet {
  return {
    patterns: [
      ...integerPatterns(version),
      ...controlPatterns(version),
      ...slotPatterns(),
      ...relocatedPatterns(),
      ...trapPatterns(),
    ],
    fragments: { address: addressFragment(), plainAddress: addressPatterns(OFFSETS) },
  };
}

function build(version: Version): NativeTarget {
  const { littleEndian } = version;
  const selection = selectionFor(version);
  let encoding: Encoding | undefined;
  return {
    name: littleEndian ? "bpfel" : "bpfeb",
    dataLayout: `${littleEndian ? "e" : "E"}-m:e-p:64:64-i64:64-i128:128-n32:64-S128`,
    names: PROCESSOR_NAMES,
    // It stands for whatever the running kernel has.
    refusedProcessors: /^probe$/,
    legality: legalityFor(version, selection),
    abi: { ...abiFor(version), c: () => undefined },
    selection,
    inlineAssembly: inlineAssembly(),
    intrinsics: intrinsics(),
    machine: {
      registers: REGISTERS,
      frame: FRAME,
      branching: branchingFor(version),
      beforeAllocation: (code, { function: owner }) => beforeAllocation(code, owner.position),
      stackStepOf: () => undefined,
      syntax: SYNTAX,
      encoding: () => encoding ??= ENCODER.get().encodingFor(littleEndian),
    },
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    format: FORMAT,
  };
}

const built = new Map<boolean, NativeTarget>();

export function bpf({ architecture }: Triple): NativeTarget {
  const littleEndian = architecture !== "bpfeb";
  if (!built.has(littleEndian)) {
    built.set(littleEndian, builtFromFeatures(PROCESSORS, (features) => build(versionOf(features, littleEndian))));
  }
  return built.get(littleEndian)!;
}
