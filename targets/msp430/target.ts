/**
 * Texas Instruments' MSP430: 16 bits, no multiplier, and no system. It is written with the kit alone, as a target from
 * outside this repository would be.
 *
 * @module
 */

import { ASSEMBLY, block, ELF, flipping, form, type Machine, OBJECT, onDemand, type Target } from "../kit/mod.ts";
import { abi } from "./abi.ts";
import { FRAME, stackStepOf } from "./frame.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { legality } from "./legality.ts";
import { peephole } from "./peephole.ts";
import { PROCESSOR_NAMES } from "./processor_names.ts";
import { REGISTERS } from "./registers.ts";
import { selection } from "./selection.ts";
import { REACH, SYNTAX } from "./syntax.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding.ts"), "rare");

const MACHINE: Machine = {
  registers: REGISTERS,
  frame: FRAME.lowering,
  branching: {
    jump: form("jmp {0}", [block], { reach: REACH }),
    longJump: form("br #{0}", [block]),
    invert: flipping(1),
    instructionBytes: 6,
  },
  stackStepOf,
  peephole,
  syntax: SYNTAX,
  encoding: () => ENCODER.get().ENCODING,
};

function build(): Target {
  const patterns = selection();
  return {
    name: "msp430",
    dataLayout: "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
    names: PROCESSOR_NAMES,
    legality: legality(patterns),
    abi: { ...abi(), c: () => C_ABI.get().EABI },
    selection: patterns,
    inlineAssembly: inlineAssembly(),
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    machine: MACHINE,
    format: ELF,
  };
}

let built: Target | undefined;

export function msp430(): Target {
  return built ??= build();
}
