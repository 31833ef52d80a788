/**
 * Little-endian MIPS32, release 2, with the o32 ABI on ELF.
 *
 * @module
 */

import {
  ASSEMBLY,
  builtFromFeatures,
  type Code,
  definedName,
  delaySlotFiller,
  ELF,
  type Encoding,
  type Features,
  type Instruction,
  type Lowering,
  type Machine,
  type NativeTarget,
  NO_POSITION,
  OBJECT,
  onDemand,
  type ProcessorState,
  refuse,
  type StandardFrame,
  type Triple,
  usedFeatures,
} from "../kit/mod.ts";
import { abiFor } from "./abi.ts";
import { PROCESSOR_NAMES, PROCESSORS, REFUSED_FEATURES, REFUSED_PROCESSORS } from "./features.ts";
import { ownTraitsOf } from "./forms.ts";
import { frameFor } from "./frame.ts";
import { DISTANCE_TO_GOT, provideGlobalPointer } from "./global_pointer.ts";
import { inlineAssemblyFor } from "./inline_assembly.ts";
import { branchingFor, shortenJumps } from "./jumps.ts";
import { legalityFor, selectionFor } from "./legality.ts";
import { dwarfNumber, type Floats, floatsFor, GENERAL, LINK, SCRATCH } from "./registers.ts";
import { moduleDirectives, syntaxFor } from "./syntax.ts";

export const C_ABI = onDemand(() => import("./c_abi.ts"), "rare");
export const ENCODER = onDemand(() => import("./encoding/encoding.ts"));
export const STATE = onDemand(() => import("./state.ts"), "rare");

function takeApart(instructions: Instruction[]): Instruction[] {
  return instructions.flatMap((instruction) => ownTraitsOf(instruction.form).apart?.(instruction) ?? instruction);
}

function afterPlacing(code: Code, { function: { prologue, position } }: Lowering): Code {
  if (prologue && code.blocks[0].instructions[0]?.form === DISTANCE_TO_GOT) {
    refuse("Cannot compile prologue data here: the function must start by finding the GOT", position);
  }
  return shortenJumps(code);
}

function machineFor({ file }: Floats, features: Features, frame: StandardFrame): Machine {
  let encoding: Encoding | undefined;
  return {
    registers: file,
    frame: frame.lowering,
    branching: branchingFor(features),
    peephole: takeApart,
    afterFrame: features.has("absolute") ? undefined : (code) => provideGlobalPointer(code, file.movesFor(GENERAL)),
    afterPlacing,
    fillDelaySlots: delaySlotFiller({ hidden: [SCRATCH, LINK] }),
    syntax: syntaxFor(features),
    dwarfNumber,
    encoding: () => encoding ??= ENCODER.get().encodingFor(features),
  };
}

/** Any symbol that other modules can name is reached through its own entry in the GOT, so none needs a private alias. */
const FORMAT: NativeTarget["format"] = {
  ...ELF,
  libraryName: undefined,
  // clang would take a stand-in for a local symbol, of which the GOT holds only the page.
  symbolName: definedName,
  threadOperand: { bytes: 4, origin: "thread", bias: 0x8000n },
  openModule(out, module, options = {}): void {
    const features = new Set(usedFeatures(base!.extensions!, { module, options }));
    if (features.has("noabicalls") && !features.has("absolute")) {
      refuse(
        'Cannot make position-independent code with the feature "+noabicalls": use -relocation-model=static',
        NO_POSITION,
      );
    }
    if (options.floatAbi === "softfp") refuse('Cannot compile for the float ABI "softfp": o32 has none', NO_POSITION);
    out.directive?.(moduleDirectives(features));
    ELF.openModule(out, module, options);
  },
};

const hardening: NativeTarget["hardening"] = ({ function: { position } }) => ({
  earlyProfiling: (name) =>
    name.endsWith("mcount") ? refuse(`Cannot instrument a function with "${name}" on mipsel`, position) : undefined,
});

function build(features: Features): NativeTarget {
  const floats = floatsFor(features);
  const frame = frameFor(floats, features);
  const selection = selectionFor(floats, features, frame);
  let state: ProcessorState | undefined;
  return {
    name: "mipsel",
    dataLayout: "e-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
    names: PROCESSOR_NAMES,
    abiNames: ["o32"],
    refusedProcessors: REFUSED_PROCESSORS,
    refusedFeatures: REFUSED_FEATURES,
    honours: ["use-soft-float"],
    selection,
    legality: legalityFor(floats, features, selection),
    abi: { ...abiFor(floats, features), c: () => C_ABI.get().O32 },
    machine: machineFor(floats, features, frame),
    hardening,
    inlineAssembly: inlineAssemblyFor(floats),
    state: () => state ??= STATE.get().stateFor(features.has("soft-float") ? undefined : floats),
    backEnds: { asm: ASSEMBLY, obj: OBJECT },
    format: FORMAT,
  };
}

let base: NativeTarget | undefined;

export function mipsel({ text, environment }: Triple): NativeTarget {
  if (/abi(n32|64)$/.test(environment)) {
    refuse(`Cannot compile for ${JSON.stringify(text)}: mipsel has only o32`, NO_POSITION);
  }
  return base ??= builtFromFeatures(PROCESSORS, build);
}
