/**
 * Prologues and epilogues, with their call frame information.
 *
 * The save area holds the return address, then rbp if it is the frame pointer, then the other saved
 * registers. The stack grows a page at a time, so that no frame can step over a guard page.
 *
 * @module
 */

import { type Displacement, type Instruction, make, type Operand } from "../../core/machine/code.ts";
import { form, immediate, use } from "../../core/machine/form.ts";
import type { Frame, FrameLowering } from "../../core/machine/machine.ts";
import { fitsSigned } from "../../core/support/bits.ts";
import { NO_POSITION, refuse } from "../../core/support/refusal.ts";
import { ALLOCATE, GPR_MOVES } from "./instructions/control.ts";
import { GPR, R11, RAX, RBP, RBX, RSP } from "./registers.ts";

const PAGE = 4096;
const FLAGS = { writesFlags: true };

const PUSH = form("pushq {0}", [use(GPR)]);
const POP = form("popq {0}", [use(GPR)]);
const GROW = form("subq {0}, %rsp", [immediate], FLAGS);
const SHRINK = form("addq {0}, %rsp", [immediate], FLAGS);
const ALIGN = form("andq {0}, {1}", [immediate, use(GPR)], FLAGS);
const LEA = form("leaq {0:c}({1}), {2}", [immediate, use(GPR), use(GPR)]);
const SUBTRACT = form("subq {0}, {1}", [use(GPR), use(GPR)], FLAGS);
/** Lowers the stack pointer to the operand, touching each page on the way. */
const PROBE_TO = form(
  `jmp 2f\n1:\ntestq %rsp, (%rsp)\n2:\nsubq $${PAGE}, %rsp\ncmpq {0}, %rsp\nja 1b\nmovq {0}, %rsp\ntestq %rsp, (%rsp)`,
  [use(GPR)],
  FLAGS,
);

const CFA_OFFSET = form(".cfi_def_cfa_offset {0:c}", [immediate]);
const CFA = form(".cfi_def_cfa {0}, {1:c}", [use(GPR), immediate]);
const SAVED_AT = form(".cfi_offset {0}, {1:c}", [use(GPR), immediate]);
const RESTORED = form(".cfi_restore {0}", [use(GPR)]);
const REMEMBER = form(".cfi_remember_state", []);

export const FRAME: FrameLowering = {
  saveAreaBytes: ({ saved, hasFramePointer }) => (saved.length + (hasFramePointer ? 2 : 1)) * 8,
  framePointerDepth: () => 16,
  prologue,
  epilogue,
  forget,
  shortReach: 128,
  redZoneBytes: 128,
  finish,
};

function prologue(frame: Frame): Instruction[] {
  const code: Instruction[] = [];
  let depth = 8n;
  for (const register of frame.hasFramePointer ? [RBP, ...frame.saved] : frame.saved) {
    depth += 8n;
    code.push(make(PUSH, register));
    if (!frame.hasFramePointer || register === RBP) code.push(make(CFA_OFFSET, depth));
    code.push(make(SAVED_AT, register, -depth));
    if (frame.hasFramePointer && register === RBP) code.push(make(GPR_MOVES.copy, RBP, RSP), make(CFA, RBP, depth));
  }
  const bytes = BigInt(frame.localBytes);
  const realign = BigInt(frame.realign);
  if (!fitsSigned(depth + bytes + realign, 32)) refuse("Cannot lay out a stack frame of 2 GiB or more", NO_POSITION);
  if (bytes + realign >= PAGE) {
    // r11 carries no argument.
    code.push(make(LEA, -bytes, RSP, R11));
    if (realign) code.push(make(ALIGN, -realign, R11));
    if (frame.hasFramePointer) code.push(make(PROBE_TO, R11));
    else code.push(make(CFA, R11, depth + bytes), make(PROBE_TO, R11), make(CFA, RSP, depth + bytes));
  } else {
    if (bytes) code.push(bytes === 8n ? make(PUSH, RAX) : make(GROW, bytes));
    if (bytes && !frame.hasFramePointer) code.push(make(CFA_OFFSET, depth + bytes));
    if (realign) code.push(make(ALIGN, -realign, RSP));
  }
  if (realign && frame.isDynamic) code.push(make(GPR_MOVES.copy, RBX, RSP));
  return code;
}

function epilogue({ saved, saveBytes, localBytes, hasFramePointer, isDynamic, realign }: Frame): Instruction[] {
  if (saveBytes === 8 && localBytes === 0) return [];
  const code = [make(REMEMBER)];
  let depth = BigInt(saveBytes);
  if (isDynamic || realign) code.push(make(LEA, 16n - depth, RBP, RSP));
  else if (localBytes) code.push(make(SHRINK, BigInt(localBytes)));
  if (localBytes && !hasFramePointer) code.push(make(CFA_OFFSET, depth));
  for (const register of saved.toReversed()) {
    code.push(make(POP, register));
    if (!hasFramePointer) code.push(make(CFA_OFFSET, depth -= 8n));
  }
  if (hasFramePointer) code.push(make(POP, RBP), make(CFA, RSP, 8n));
  return code;
}

function forget({ saved, hasFramePointer, localBytes, realign }: Frame): Instruction[] | undefined {
  // Probing takes r11.
  if (localBytes + realign >= PAGE) return undefined;
  return [make(CFA, RSP, 8n), ...(hasFramePointer ? [RBP, ...saved] : saved).map((each) => make(RESTORED, each))];
}

function finish({ form, operands, position }: Instruction, frame: Frame): Instruction[] | undefined {
  if (form === ALLOCATE) return allocate(operands, BigInt(frame.outgoingBytes));
  // Patterns leave half of the offset's range to the frame.
  if (frame.localBytes < 2 ** 29) return undefined;
  return operands.some(isTooFar) ? refuse("Cannot reach 2 GiB or more into a stack frame", position) : undefined;
}

function isTooFar(operand: Operand): boolean {
  return typeof operand === "object" && Math.abs((operand as Displacement).offset) >= 2 ** 31 - 8;
}

/** The outgoing arguments stay at the bottom of the stack, below the new space. */
function allocate([space, size, align]: readonly Operand[], outgoing: bigint): Instruction[] {
  return [
    make(LEA, outgoing, RSP, space),
    make(SUBTRACT, size, space),
    ...(align as bigint) > 16n ? [make(ALIGN, -(align as bigint), space)] : [],
    make(LEA, -outgoing, space, space),
    make(PROBE_TO, space),
    make(LEA, outgoing, RSP, space),
  ];
}
