/**
 * Branch target identification (BTI), signed return addresses (PAC), patchable entries, and the clearing of registers.
 *
 * BTI's and PAC's instructions are spelled as the hints that they are, which older processors and assemblers take too. A
 * guarded control stack needs no code.
 *
 * @module
 */

import { type Instruction, make, makeAt } from "../../core/machine/code.ts";
import { def, form } from "../../core/machine/form.ts";
import type { Frame, FrameLowering } from "../../core/machine/machine.ts";
import { unwindInstruction } from "../../core/machine/unwind.ts";
import { refuse } from "../../core/support/refusal.ts";
import { type Features, isOn } from "../../core/target/features.ts";
import type { BranchTracking, Clearable, ClearableUnit, Hardening } from "../../core/target/hardening.ts";
import type { Lowering } from "../../core/target/target.ts";
import { addOffset } from "./frame.ts";
import { movesFor } from "./instructions.ts";
import { FLOAT, GENERAL, LINK, SCRATCH, SCRATCHES, STACK_POINTER, VECTOR, xRegisters } from "./registers.ts";

const hint = (number: number): Instruction => make(form(`hint #${number}`, []));

const BTI_C = hint(34);
const BTI_J = hint(36);

/** Signs x30 with the stack pointer, and checks it again. */
interface Key {
  readonly sign: readonly Instruction[];
  readonly authenticate: Instruction;
  /** Checks x17 with x16. */
  readonly authenticateScratch: Instruction;
}

const PACIASP = hint(25);
const PACIBSP = hint(27);
const TOGGLE = unwindInstruction({ kind: "toggleSigned" });

const KEYS: ReadonlyMap<string, Key> = new Map([
  ["a_key", { sign: [PACIASP, TOGGLE], authenticate: hint(29), authenticateScratch: hint(12) }],
  ["b_key", {
    sign: [unwindInstruction({ kind: "secondKey" }), PACIBSP, TOGGLE],
    authenticate: hint(31),
    authenticateScratch: hint(14),
  }],
]);

const TRACKING: BranchTracking = {
  forCalls: BTI_C,
  forJumps: BTI_J,
  markerBytes: 4,
  acceptsCalls: (form) => form === PACIASP.form || form === PACIBSP.form,
};

/** Older IR gives the defaults for all functions, as flags of 1. Newer IR has 2 there, and says it on each function. */
function isDefault(flag: string, { module }: Lowering): boolean {
  return module.flags.get(flag) === 1;
}

function isTracked(lowering: Lowering): boolean {
  const asked = lowering.function.signature.attributes.get("branch-target-enforcement");
  return asked === undefined ? isDefault("branch-target-enforcement", lowering) : asked !== "false";
}

/** Only a jump through x16 or x17 may arrive at the marker for calls. */
function throughScratch({ form, operands, position }: Instruction): readonly Instruction[] | undefined {
  if (!form.isTailCall || form.operands[0].kind !== "use") return undefined;
  return [
    makeAt(position, movesFor(GENERAL).copy, SCRATCH, operands[0]),
    makeAt(position, form, ...operands.with(0, SCRATCH)),
  ];
}

/** An epilogue leaves the stack pointer where the address was signed, but for the frame's spare bytes. */
function authentication({ authenticate, authenticateScratch }: Key, { spareBytes }: Frame): Instruction[] {
  if (spareBytes === 0) return [authenticate];
  const { copy } = movesFor(GENERAL);
  return [
    ...addOffset(SCRATCH, STACK_POINTER, spareBytes),
    make(copy, SCRATCHES[1], LINK),
    authenticateScratch,
    make(copy, LINK, SCRATCHES[1]),
  ];
}

/** The address is signed and checked outside all the frame's code. */
function signing(plain: FrameLowering, key: Key, signsLeaves: boolean): FrameLowering {
  const signs = (frame: Frame): boolean => signsLeaves || frame.hasCalls || frame.hasFramePointer;
  return {
    ...plain,
    prologue: (frame) => signs(frame) ? [...key.sign, ...plain.prologue(frame)] : plain.prologue(frame),
    epilogue(frame): readonly Instruction[] {
      const code = plain.epilogue(frame);
      if (!signs(frame)) return code;
      return [
        ...code.length > 0 ? code : [unwindInstruction({ kind: "beginEpilogue" })],
        ...authentication(key, frame),
        TOGGLE,
      ];
    },
    resetUnwinding(frame): readonly Instruction[] | undefined {
      // An early exit would return unchecked.
      if (signsLeaves) return undefined;
      const ops = plain.resetUnwinding?.(frame);
      return ops && signs(frame) ? [...ops, TOGGLE] : ops;
    },
  };
}

function frameFor(lowering: Lowering): FrameLowering | undefined {
  const { signature: { attributes }, position } = lowering.function;
  const usualScope = isDefault("sign-return-address-all", lowering) ? "all" : "non-leaf";
  const scope = attributes.get("sign-return-address") ??
    (isDefault("sign-return-address", lowering) ? usualScope : "none");
  if (scope === "none") return undefined;
  const name = attributes.get("sign-return-address-key") ??
    (isDefault("sign-return-address-with-bkey", lowering) ? "b_key" : "a_key");
  const key = KEYS.get(name);
  if (key === undefined || scope !== "all" && scope !== "non-leaf") {
    refuse(`Cannot compile "sign-return-address"="${scope}" with the key "${name}": no such choice`, position);
  }
  return signing(lowering.target.machine!.frame, key, scope === "all");
}

const NOP = make(form("nop", []));

const CLEAR_GENERAL = form("mov {0:x}, #0", [def(GENERAL)]);
/** It clears the rest of the register too. */
const CLEAR_VECTOR = form("fmov {0:d}, xzr", [def(VECTOR)]);

/** x8 carries the address of a result. */
function clearable(features: Features): Clearable[] {
  return [
    ...xRegisters(0, 28).map((register, i) => ({
      register,
      isGeneral: true,
      carriesArguments: i <= 8,
      isScratch: SCRATCHES.includes(register),
      clear: make(CLEAR_GENERAL, register),
    })),
    ...(features.has("-fp-armv8") ? [] : FLOAT.registers).map((register, i) => ({
      register,
      isGeneral: false,
      carriesArguments: i < 8,
      clear: make(CLEAR_VECTOR, register),
    })),
  ];
}

/** The processors that have SVE. clang names the feature itself. */
const WITH_SVE = /^(a64fx|neoverse-(v\d|n[23]|512tvb)|cortex-(a[57][1-9]\d|x[2-9]))/;

/** `pfalse` on each of SVE's predicates, as words since an assembler may lack SVE. */
const PREDICATES: ClearableUnit = {
  isUsedBy: (form) => form.isInlineAssembly === true,
  clear: Array.from({ length: 16 }, (_, i) => make(form(`.inst 0x${(0x2518e400 + i).toString(16)}`, []))),
};

export function hardeningFor(lowering: Lowering, features: Features): Hardening {
  return {
    frame: frameFor(lowering),
    ...isTracked(lowering) && { tracking: TRACKING, replace: throughScratch },
    nop: { instruction: NOP, bytes: 4 },
    mcountTakesCaller: true,
    clearable: lowering.function.signature.attributes.has("zero-call-used-regs") ? clearable(features) : undefined,
    clearableUnits: !features.has("-fp-armv8") && isOn("sve", WITH_SVE, lowering) ? [PREDICATES] : [],
  };
}
