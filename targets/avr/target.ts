/**
 * Microchip's 8-bit AVR, as avr-gcc and avr-libc use it. It is written with the kit alone.
 *
 * Patterns work on whole integers in runs of registers. After allocation, `bytes/` takes those apart.
 *
 * @module
 */

import {
  ASSEMBLY,
  builtFromFeatures,
  type Encoding,
  type Features,
  flipping,
  type Machine,
  type NativeTarget,
  OBJECT,
  onDemand,
  type PatternSet,
} from "../kit/mod.ts";
import { abi } from "./abi.ts";
import { expandFunction } from "./bytes/expand.ts";
import { processorNames, processors, REFUSED_FEATURES, REFUSED_PROCESSORS } from "./features.ts";
import { format } from "./format.ts";
import { frameLowering } from "./frame.ts";
import { inlineAssembly } from "./inline_assembly.ts";
import { RJMP } from "./instructions.ts";
import { legality } from "./legality.ts";
import { arithmeticPatterns } from "./patterns/arithmetic.ts";
import { controlPatterns } from "./patterns/control.ts";
import { memoryPatterns, movesFor } from "./patterns/memory.ts";
import { movePatterns } from "./patterns/moves.ts";
import { productPatterns } from "./patterns/products.ts";
import { shiftPatterns } from "./patterns/shifts.ts";
import { stackPatterns } from "./patterns/stack.ts";
import { sharePointers, stepPointers } from "./pointers.ts";
import { programMemory } from "./program_memory.ts";
import { BASE_POINTER, CALLEE_SAVED, FRAME_POINTER, nameOf, numberOf, STACK_POINTER, Y } from "./registers.ts";
import { relax } from "./relax.ts";
import { SYNTAX } from "./syntax.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding/encoding.ts"), "rare");

function selectionFor(features: Features): PatternSet {
  const { patterns, fragments } = controlPatterns(features);
  const groups = [movePatterns, arithmeticPatterns, shiftPatterns, productPatterns, memoryPatterns, stackPatterns];
  return { patterns: [...groups.flatMap((group) => group(features)), ...patterns], fragments };
}

function machineFor(features: Features): Machine {
  let encoding: Encoding | undefined;
  return {
    registers: {
      movesFor,
      calleeSaved: CALLEE_SAVED,
      stackPointer: STACK_POINTER,
      framePointer: FRAME_POINTER,
      basePointer: BASE_POINTER,
      nameOf,
    },
    frame: frameLowering(features),
    // No form has a reach, which leaves relaxing to `relax`.
    branching: { jump: RJMP, invert: flipping(1), instructionBytes: 4 },
    afterReuse: sharePointers,
    peephole: stepPointers,
    afterFrame: (code, scheduled, lowering) => expandFunction(code, scheduled, lowering, features),
    afterPlacing: (code, lowering) => relax(code, features, lowering),
    hidesValues: true,
    // A debugger asks only for the base of slots.
    dwarfNumber: () => numberOf(Y),
    syntax: SYNTAX,
    encoding: () => encoding ??= ENCODER.get().encodingFor(features),
  };
}

function build(features: Features): NativeTarget {
  const selection = selectionFor(features);
  return {
    name: "avr",
    // Without `P1`, so that IR which names no layout may take a function's address as a plain `ptr`.
    dataLayout: "e-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
    names: processorNames(),
    refusedProcessors: REFUSED_PROCESSORS,
    refusedFeatures: REFUSED_FEATURES,
    honours: ["interrupt", "signal"],
    legality: legality(selection, features),
    separateSpace: programMemory(features),
    abi: { ...abi(features), c: () => C_ABI.get().AVR_GCC },
    selection,
    inlineAssembly: inlineAssembly(features),
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    machine: machineFor(features),
    format: format(),
  };
}

let built: NativeTarget | undefined;

export function avr(): NativeTarget {
  return built ??= builtFromFeatures(processors(), build);
}
