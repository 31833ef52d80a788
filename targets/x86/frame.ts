/**
 * Frames. The save area holds the return address, then rbp if it is the frame pointer, then the other saved registers.
 *
 * @module
 */

import { type Instruction, make, type Operand } from "../../core/machine/code.ts";
import { def, type Form, form, immediate, use } from "../../core/machine/form.ts";
import type { Frame, RegisterFile } from "../../core/machine/machine.ts";
import type { Register } from "../../core/machine/register.ts";
import { refuse } from "../../core/support/refusal.ts";
import { type StandardFrame, standardFrame } from "../kit/frame.ts";
import type { FrameRecipe } from "../kit/frame_recipe.ts";
import { GPR_MOVES, XMM_MOVES } from "./instructions/control.ts";
import { CALLEE_SAVED, GPR, LONG_MODE, type Mode, R11, RAX, RBP, RBX, registerName, RSP } from "./registers.ts";
import { pushedReturnAddress } from "./return_address.ts";

const PAGE = 4096;
const FLAGS = { writesFlags: true };

/** The instructions that a frame is made with. */
interface StackForms {
  readonly push: Form;
  readonly pop: Form;
  readonly grow: Form;
  readonly shrink: Form;
  readonly align: Form;
  readonly lea: Form;
  readonly subtract: Form;
  /** Lowers the stack pointer to the operand, touching each page on the way. */
  readonly descend: Form;
}

export function stackForms({ suffix: s, stack, general }: Mode): StackForms {
  const touch = `test${s} ${stack}, (${stack})`;
  // The first touch counts too: a dynamic allocation may start almost a page below the last access.
  const pages = `1:\n${touch}\nsub${s} $${PAGE}, ${stack}\ncmp${s} {0}, ${stack}\nja 1b`;
  return {
    push: form(`push${s} {0}`, [use(general)]),
    pop: form(`pop${s} {0}`, [use(general)]),
    grow: form(`sub${s} {0}, ${stack}`, [immediate], FLAGS),
    shrink: form(`add${s} {0}, ${stack}`, [immediate], FLAGS),
    align: form(`and${s} {1}, {0}`, [def(general), immediate], FLAGS),
    lea: form(`lea${s} {2:c}({1}), {0}`, [def(general), use(general), immediate]),
    subtract: form(`sub${s} {1}, {0}`, [def(general), use(general)], FLAGS),
    descend: form(`${pages}\nmov${s} {0}, ${stack}\n${touch}`, [use(general)], FLAGS),
  };
}

const FORMS = stackForms(LONG_MODE);
export const { push: PUSH, pop: POP, shrink: SHRINK } = FORMS;

function pushed({ saved, hasFramePointer }: Pick<Frame, "saved" | "hasFramePointer">): readonly Register[] {
  return hasFramePointer ? [RBP, ...saved] : saved;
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

/** `through` is a register that a prologue may destroy. */
export function recipeFor(mode: Mode, forms: StackForms, registers: RegisterFile, through: Register): FrameRecipe {
  const { bytes } = mode;
  return {
    registers,
    general: mode.general,
    pointer: mode.word,
    stackAlign: 16,
    shortReach: 128,
    saveAreaBytes: (frame) => bytes + bytes * pushed(frame).length,
    framePointerDepth: () => 2 * bytes,
    returnAddressAt: () => bytes,
    save: (frame) => ({ move: pushed(frame).map((register) => make(forms.push, register)) }),
    restore: (frame) => pushed(frame).toReversed().map((register) => make(forms.pop, register)),
    returnAddress: pushedReturnAddress(mode, registers.calleeSaved),
    addOffset: (target, base, offset) => [make(forms.lea, target, base, BigInt(offset))],
    addsZero: true,
    stackStep(added): ReturnType<NonNullable<FrameRecipe["stackStep"]>> {
      // A push is the shortest way to go down by a word.
      if (added === -bytes) return { instructions: [make(forms.push, RAX)], added };
      return { instructions: [make(added < 0 ? forms.grow : forms.shrink, BigInt(Math.abs(added)))], added };
    },
    subtract: (target, amount) => make(forms.subtract, target, amount),
    alignDown: (target, align) => [make(forms.align, target, BigInt(-align))],
    keptOffset: refuseFarOffset,
    probes: { descend: (bottom) => make(forms.descend, bottom), through },
    unwinding: {
      pushesEach: true,
      savedAt: (frame) => pushed(frame).map((register, i) => [register, -bytes * (2 + i)]),
    },
  };
}

/** r11 carries no argument. */
export const RECIPE: FrameRecipe = { ...recipeFor(LONG_MODE, FORMS, REGISTERS, R11), redZoneBytes: 128 };

export const FRAME: StandardFrame = standardFrame(RECIPE);
