/**
 * 32-bit ARM: ARMv7-A in ARM state, with VFPv3-D16 and the hard-float ABI, on ELF.
 *
 * @module
 */

import { block, form } from "../../core/machine/form.ts";
import type { NativeTarget } from "../../core/target/target.ts";
import type { Triple } from "../../core/target/triple.ts";
import { ASSEMBLY } from "../../passes/native.ts";
import { flipping } from "../kit/syntax.ts";
import { abi } from "./abi.ts";
import { REFUSED_FEATURES, REFUSED_PROCESSORS } from "./features.ts";
import { FORMAT } from "./format.ts";
import { FRAME } from "./frame.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { legality } from "./legality.ts";
import { REACH } from "./patterns/control.ts";
import { peephole } from "./peephole.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { REGISTERS } from "./registers.ts";
import { selection } from "./selection.ts";
import { SYNTAX } from "./syntax.ts";

function build(isBareEabi: boolean): NativeTarget {
  const patterns = selection();
  return {
    name: "arm",
    dataLayout: "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
    names: PROCESSOR_NAMES,
    refusedProcessors: REFUSED_PROCESSORS,
    refusedFeatures: REFUSED_FEATURES,
    legality: legality(patterns),
    abi: abi(isBareEabi),
    selection: patterns,
    inlineAssembly: inlineAssembly(),
    backEnds: { asm: ASSEMBLY },
    machine: {
      registers: REGISTERS,
      frame: FRAME.lowering,
      branching: { jump: form("b {0}", [block], { reach: REACH }), invert: flipping(1), instructionBytes: 4 },
      peephole,
      syntax: SYNTAX,
    },
    format: FORMAT,
  };
}

const built = new Map<boolean, NativeTarget>();

export function arm({ environment }: Triple): NativeTarget {
  const isBareEabi = environment === "eabihf";
  if (!built.has(isBareEabi)) built.set(isBareEabi, build(isBareEabi));
  return built.get(isBareEabi)!;
}
