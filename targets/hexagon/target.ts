/**
 * Qualcomm's Hexagon, from V60 on: the scalar core, on bare ELF and on Linux with musl.
 *
 * @module
 */

import {
  ASSEMBLY,
  block,
  builtFromFeatures,
  contractProducts,
  ELF,
  type Encoding,
  type Features,
  form,
  i32,
  i64,
  type NativeTarget,
  OBJECT,
  onDemand,
  type ProcessorState,
  readingState,
  type Triple,
} from "../kit/mod.ts";
import { abi } from "./abi.ts";
import { PROCESSOR_NAMES, PROCESSORS, REFUSED_FEATURES, REFUSED_PROCESSORS } from "./features.ts";
import { frames } from "./frame.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { packetizerFor } from "./packets.ts";
import { invert, withHints } from "./patterns/control.ts";
import { peephole } from "./peephole.ts";
import { dwarfNumber, GENERAL, PAIR, REGISTERS } from "./registers.ts";
import { legalityFor, selectionFor } from "./selection.ts";
import { syntaxFor } from "./syntax.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding/encoding.ts"));

function state(): ProcessorState {
  return {
    obstacleToFloats: "Hexagon's floating-point environment is not supported",
    cycleCounter: readingState("{0} = c15:14", PAIR, i64),
    steadyCounter: readingState("{0} = c31:30", PAIR, i64),
    threadPointer: readingState("{0} = ugp", GENERAL, i32),
  };
}

function build(features: Features, isMusl: boolean): NativeTarget {
  const frame = frames();
  const selection = selectionFor(features, frame);
  let encoding: Encoding | undefined;
  return {
    name: "hexagon",
    dataLayout:
      "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048",
    names: PROCESSOR_NAMES,
    refusedFeatures: REFUSED_FEATURES,
    refusedProcessors: REFUSED_PROCESSORS,
    selection,
    legality: legalityFor(features, selection),
    abi: { ...abi(features, isMusl), c: () => C_ABI.get().cAbi(isMusl) },
    machine: {
      registers: REGISTERS,
      frame: frame.lowering,
      // An assembler extends a jump that falls short, and it then reaches anywhere.
      branching: { jump: form("jump {0}", [block]), invert, instructionBytes: undefined },
      peephole,
      afterPlacing: withHints,
      packetize: packetizerFor(features),
      syntax: syntaxFor(features.has("static")),
      dwarfNumber,
      encoding: () => encoding ??= ENCODER.get().encodingFor(features),
    },
    beforeLegalizing: contractProducts,
    inlineAssembly: inlineAssembly(),
    state,
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    format: ELF,
  };
}

const built = new Map<boolean, NativeTarget>();

export function hexagon({ environment }: Triple): NativeTarget {
  const isMusl = environment.startsWith("musl");
  if (!built.has(isMusl)) built.set(isMusl, builtFromFeatures(PROCESSORS, (features) => build(features, isMusl)));
  return built.get(isMusl)!;
}
