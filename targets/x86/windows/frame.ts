/**
 * Frames that Windows can unwind at any instruction.
 *
 * Its tables describe only a prologue, which must be at the entry. The unwinder knows an epilogue by reading the code,
 * so that has one shape, with nothing in between:
 *
 *   pushq %rbp                        movups 32(%rsp), %xmm6
 *   pushq %rsi                        addq $56, %rsp              or leaq 56(%rbp), %rsp
 *   subq $56, %rsp                    popq %rsi
 *   movq %rsp, %rbp                   popq %rbp
 *   movups %xmm6, 32(%rsp)            ret                         or a jump to another function
 *
 * A frame pointer is where the prologue left the stack pointer. That is the _establisher frame_, by which handlers and
 * `longjmp` know a frame. The save area holds the return address, the pushed registers, and then the vector registers.
 *
 * @module
 */

import { type Instruction, make } from "../../../core/machine/code.ts";
import { type Form, form, immediate, use } from "../../../core/machine/form.ts";
import type { Frame, FrameLowering, Saves } from "../../../core/machine/machine.ts";
import { bankOf, type Register } from "../../../core/machine/register.ts";
import { unwindInstruction } from "../../../core/machine/unwind.ts";
import { PrologueStep } from "../../../core/object/unwind.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { type StandardFrame, standardFrame } from "../../kit/frame.ts";
import { POP, PUSH, RECIPE } from "../frame.ts";
import { asVex } from "../instructions/vex.ts";
import { GPR, R11, RBP, RSP, XMM } from "../registers.ts";

const PAGE = 4096;
/** A loop is shorter than more probes than this. */
const MOST_UNROLLED = 3;
const FLAGS = { writesFlags: true };

// No other pass knows these forms, so none respells them.
const GROW = form("subq {0}, %rsp", [immediate], FLAGS);
const SHRINK = form("addq {0}, %rsp", [immediate], FLAGS);
const COPY_STACK = form("movq %rsp, {0}", [use(GPR)]);
const RESET_STACK = form("leaq {0:c}(%rbp), %rsp", [immediate]);
const SAVE_VECTOR = form("movups {0}, {1:c}({2})", [use(XMM), immediate, use(GPR)]);
const LOAD_VECTOR = form("movups {1:c}({2}), {0}", [use(XMM), immediate, use(GPR)]);
const TOUCH = form("testl %esp, {0:c}(%rsp)", [immediate], FLAGS);
/** Touches each page down to an offset from the stack pointer, which stays where the unwinder expects it. */
const TOUCH_ALL = form(
  `xorl {0:k}, {0:k}\n1:\nsubq $${PAGE}, {0}\ntestl %esp, (%rsp,{0})\ncmpq {1}, {0}\njg 1b`,
  [use(GPR), immediate],
  FLAGS,
);

function isVector(register: Register): boolean {
  return bankOf(register) === XMM.bank;
}

function pushed({ saved, hasFramePointer }: Saves): readonly Register[] {
  return [...hasFramePointer ? [RBP] : [], ...saved.filter((register) => !isVector(register))];
}

/** From the stack pointer before the call, down to the last push. */
function pushedBytes(frame: Saves): number {
  return 8 + 8 * pushed(frame).length;
}

function saveAreaBytes(frame: Saves): number {
  const vectors = frame.saved.filter(isVector).length;
  return vectors === 0 ? pushedBytes(frame) : alignUp(pushedBytes(frame), 16) + 16 * vectors;
}

function depthOf({ saveBytes, localBytes }: Frame): number {
  return saveBytes + localBytes;
}

/** Each saved vector register, with its offset from the establisher frame. */
function vectorPlaces({ saved, localBytes }: Frame): (readonly [Register, number])[] {
  return saved.filter(isVector).map((register, i) => [register, localBytes + 16 * i]);
}

/** The unwind operation for one of a prologue's steps. */
export function told(step: PrologueStep, register: Register = 0, offset = 0): Instruction {
  return unwindInstruction({ kind: "prologueStep", step, register, offset });
}

/** Windows commits a stack one page at a time, as each is first touched. */
function probes(bytes: number, { registers }: Frame): Instruction[] {
  const pages = Math.floor(bytes / PAGE);
  if (pages > MOST_UNROLLED) return [make(TOUCH_ALL, registers.prologueScratch ?? R11, BigInt(-pages * PAGE))];
  return Array.from({ length: pages }, (_, i) => make(TOUCH, BigInt(-(i + 1) * PAGE)));
}

function prologue(frame: Frame, saveVector: Form): Instruction[] {
  const { hasFramePointer, realign, isDynamic, registers } = frame;
  const allocated = depthOf(frame) - pushedBytes(frame);
  const code = pushed(frame).flatMap((register) => [make(PUSH, register), told(PrologueStep.push, register)]);
  code.push(...probes(allocated + realign, frame));
  if (allocated > 0) code.push(make(GROW, BigInt(allocated)), told(PrologueStep.allocate, 0, allocated));
  if (hasFramePointer) code.push(make(COPY_STACK, RBP), told(PrologueStep.setFrame, RBP));
  for (const [register, offset] of vectorPlaces(frame)) {
    code.push(make(saveVector, register, BigInt(offset), RSP), told(PrologueStep.saveVector, register, offset));
  }
  code.push(told(PrologueStep.end));
  if (realign) code.push(...RECIPE.alignDown(RSP, realign, RSP));
  if (realign && isDynamic) code.push(make(COPY_STACK, registers.basePointer));
  return code;
}

function epilogue(frame: Frame, loadVector: Form): Instruction[] {
  const hasMoved = frame.isDynamic || frame.realign > 0;
  const allocated = depthOf(frame) - pushedBytes(frame);
  const release = hasMoved || allocated > 0 ? [make(hasMoved ? RESET_STACK : SHRINK, BigInt(allocated))] : [];
  const pops = pushed(frame).toReversed().map((register) => make(POP, register));
  if (release.length + pops.length === 0) return [];
  return [
    unwindInstruction({ kind: "beginEpilogue" }),
    ...vectorPlaces(frame).map(([register, offset]) =>
      make(loadVector, register, BigInt(offset), hasMoved ? RBP : RSP)
    ),
    ...release,
    ...pops,
  ];
}

/** Gives all but the two ends of a frame. Nothing below the stack pointer is safe, so there is no red zone. */
export const WINDOWS_FRAME: StandardFrame = standardFrame({
  ...RECIPE,
  shortReach: undefined,
  redZoneBytes: undefined,
  saveAreaBytes,
  framePointerDepth: depthOf,
  returnAddressAt: (frame) => depthOf(frame) - 8,
});

export function frameLowering(hasAvx: boolean): FrameLowering {
  const [save, load] = [SAVE_VECTOR, LOAD_VECTOR].map((legacy) => hasAvx ? asVex(legacy) : legacy);
  return {
    ...WINDOWS_FRAME.lowering,
    prologue: (frame) => prologue(frame, save),
    epilogue: (frame) => epilogue(frame, load),
    resetUnwinding: undefined,
    cfaBias: undefined,
  };
}
