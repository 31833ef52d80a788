/**
 * Frames. The save area holds the return address, then rbp if it is the frame pointer, then the other saved registers.
 *
 * @module
 */

import { i64 } from "../../core/dag/value_type.ts";
import { type Instruction, make, type Operand } from "../../core/machine/code.ts";
import { def, form, immediate, use } from "../../core/machine/form.ts";
import type { Frame, RegisterFile } from "../../core/machine/machine.ts";
import type { Register } from "../../core/machine/register.ts";
import { refuse } from "../../core/support/refusal.ts";
import { type StandardFrame, standardFrame } from "../kit/frame.ts";
import type { FrameRecipe } from "../kit/frame_recipe.ts";
import { GPR_MOVES, XMM_MOVES } from "./instructions/control.ts";
import { CALLEE_SAVED, GPR, R11, RAX, RBP, RBX, registerName, RSP } from "./registers.ts";
import { PUSHED_RETURN_ADDRESS } from "./return_address.ts";

const PAGE = 4096;
const FLAGS = { writesFlags: true };

export const PUSH = form("pushq {0}", [use(GPR)]);
export const POP = form("popq {0}", [use(GPR)]);
const GROW = form("subq {0}, %rsp", [immediate], FLAGS);
export const SHRINK = form("addq {0}, %rsp", [immediate], FLAGS);
const ALIGN = form("andq {1}, {0}", [def(GPR), immediate], FLAGS);
const LEA = form("leaq {2:c}({1}), {0}", [def(GPR), use(GPR), immediate]);
const SUBTRACT = form("subq {1}, {0}", [def(GPR), use(GPR)], FLAGS);
/** Lowers the stack pointer to the operand, touching each page on the way. */
const DESCEND = form(
  `jmp 2f\n1:\ntestq %rsp, (%rsp)\n2:\nsubq $${PAGE}, %rsp\ncmpq {0}, %rsp\nja 1b\nmovq {0}, %rsp\ntestq %rsp, (%rsp)`,
  [use(GPR)],
  FLAGS,
);

function pushed({ saved, hasFramePointer }: Pick<Frame, "saved" | "hasFramePointer">): readonly Register[] {
  return hasFramePointer ? [RBP, ...saved] : saved;
}

/** A push is the shortest way to go down by eight bytes. */
function stackStep(added: number): { instructions: Instruction[]; added: number } {
  const move = added === -8 ? make(PUSH, RAX) : make(added < 0 ? GROW : SHRINK, BigInt(Math.abs(added)));
  return { instructions: [move], added };
}

function isTooFar(operand: Operand): boolean {
  return typeof operand === "object" && Math.abs(operand.offset) >= 2 ** 31 - 8;
}

/** Patterns leave half of an offset's range to the frame, and there is no scratch register to go further with. */
function refuseFarOffset({ operands, position }: Instruction, { localBytes }: Frame): undefined {
  if (localBytes >= 2 ** 29 && operands.some(isTooFar)) {
    refuse("Cannot reach 2 GiB or more into a stack frame", position);
  }
}

/** The registers of a processor without AVX. */
export const REGISTERS: RegisterFile = {
  movesFor: ({ bank }) => bank === GPR.bank ? GPR_MOVES : XMM_MOVES,
  calleeSaved: CALLEE_SAVED,
  stackPointer: RSP,
  framePointer: RBP,
  basePointer: RBX,
  nameOf: registerName,
};

export const RECIPE: FrameRecipe = {
  registers: REGISTERS,
  general: GPR,
  pointer: i64,
  stackAlign: 16,
  shortReach: 128,
  redZoneBytes: 128,
  saveAreaBytes: (frame) => 8 + 8 * pushed(frame).length,
  framePointerDepth: () => 16,
  returnAddressAt: () => 8,
  save: (frame) => ({ move: pushed(frame).map((register) => make(PUSH, register)) }),
  restore: (frame) => pushed(frame).toReversed().map((register) => make(POP, register)),
  returnAddress: PUSHED_RETURN_ADDRESS,
  addOffset: (target, base, offset) => [make(LEA, target, base, BigInt(offset))],
  addsZero: true,
  stackStep,
  subtract: (target, amount) => make(SUBTRACT, target, amount),
  alignDown: (target, align) => [make(ALIGN, target, BigInt(-align))],
  keptOffset: refuseFarOffset,
  // r11 carries no argument.
  probes: { descend: (bottom) => make(DESCEND, bottom), through: R11 },
  unwinding: { pushesEach: true, savedAt: (frame) => pushed(frame).map((register, i) => [register, -16 - 8 * i]) },
};

export const FRAME: StandardFrame = standardFrame(RECIPE);
