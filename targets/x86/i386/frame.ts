/**
 * Frames in 32-bit mode. They are laid out as in 64-bit mode, without a red zone. Two things move the stack pointer after
 * the prologue, each for one instruction: a callee that pops arguments, and the call by which code finds its own address.
 *
 * @module
 */

import { type Instruction, make, makeAt } from "../../../core/machine/code.ts";
import { address, def, type Form, form, type OperandSpec, use } from "../../../core/machine/form.ts";
import type { Frame, FrameLowering, Moves, RegisterFile } from "../../../core/machine/machine.ts";
import type { UnwindOp } from "../../../core/object/unwind.ts";
import { offsetFrom, type StandardFrame, standardFrame } from "../../kit/frame.ts";
import { GOT_NAME } from "../encoding/fixups.ts";
import type { Has } from "../features.ts";
import { recipeFor, stackForms } from "../frame.ts";
import { XMM_MOVES } from "../instructions/control.ts";
import { YMM_MOVES } from "../instructions/sse.ts";
import { vexMoves } from "../instructions/vex.ts";
import { hasUpperHalves } from "../registers.ts";
import { narrowAll } from "./narrow.ts";
import { CALLEE_SAVED, EAX, EBP, ESI, ESP, GENERAL, MODE, registerName } from "./registers.ts";

const PAGE = 4096;

export const GENERAL_MOVES: Moves = {
  copy: form("movl {1}, {0}", [def(GENERAL), use(GENERAL)], { isCopy: true }),
  load: form("movl {1}, {0}", [def(GENERAL), address(GENERAL)]),
  store: form("movl {0}, {1}", [use(GENERAL), address(GENERAL)]),
};

/** Gives the GOT's address. It names a slot only so that it runs within the frame, whose depth the unwinder must hear. */
export const FIND_GOT = form("find-got {0}, {1}", [def(GENERAL), address(GENERAL)], { writesFlags: true });

/** The base pointer is esi, since ebx has other jobs. */
export function registersFor(has: Has): RegisterFile {
  const [narrow, wide] = [XMM_MOVES, YMM_MOVES].map((moves) => narrowAll(has("avx") ? vexMoves(moves) : moves));
  return {
    movesFor: (registers) =>
      registers.bank === GENERAL.bank ? GENERAL_MOVES : hasUpperHalves(registers) ? wide : narrow,
    calleeSaved: CALLEE_SAVED,
    stackPointer: ESP,
    framePointer: EBP,
    basePointer: ESI,
    nameOf: registerName,
  };
}

export const STACK_FORMS = stackForms(MODE);
const STANDARD: StandardFrame = standardFrame(recipeFor(MODE, STACK_FORMS, registersFor(() => false), EAX));
export const STACK_PATTERNS = STANDARD.stackPatterns;

/** By their lines and what they tell the unwinder. */
const described = new Map<string, Form>();

/** One instruction made of lines, between which a number says how far the stack pointer now is below its usual place. */
export function describing(steps: readonly (string | number)[], operands: readonly OperandSpec[], frame: Frame): Form {
  const depth = frame.spareBytes + frame.saveBytes + frame.localBytes;
  const parts = steps.flatMap((step): (string | UnwindOp)[] =>
    typeof step === "string" ? [step] : frame.hasFramePointer ? [] : [{ kind: "cfaOffset", offset: depth + step }]
  );
  const key = JSON.stringify(parts);
  if (!described.has(key)) {
    const writtenAs = parts.map((part) => typeof part === "string" ? form(part, operands) : part);
    const text = parts.filter((part) => typeof part === "string").join("\n");
    described.set(key, form(text, operands, { writesFlags: true, usesStack: true, writtenAs }));
  }
  return described.get(key)!;
}

const FINDING_GOT = ["call 1f", 4, "1:\npopl {0}", 0, `addl $${GOT_NAME}+1, {0}`];

function finish(instruction: Instruction, frame: Frame): readonly Instruction[] | undefined {
  const { form, operands, position } = instruction;
  if (form === FIND_GOT) return [makeAt(position, describing(FINDING_GOT, [def(GENERAL)], frame), operands[0])];
  const bytes = form.popsBytes;
  if (!bytes || form.needsFramePointer) return STANDARD.lowering.finish(instruction, frame);
  // The outgoing area lasts from one call to the next, so what a callee pops is taken back.
  const lower = bytes === MODE.bytes ? "pushl %eax" : `subl $${bytes}, %esp`;
  return [instruction, makeAt(position, describing([-bytes, lower, 0], [], frame))];
}

/** Any register that probing could use may hold an argument. So a large frame starts with eax, which is then read back. */
function prologue(frame: Frame): readonly Instruction[] {
  const { saved, saveBytes, localBytes, realign, hasFramePointer } = frame;
  if (localBytes + realign < PAGE) return STANDARD.lowering.prologue(frame);
  const word = MODE.bytes;
  const withEax = { ...frame, saved: [...saved, EAX], saveBytes: saveBytes + word, localBytes: localBytes - word };
  const place = hasFramePointer ? offsetFrom(EBP, word - saveBytes) : offsetFrom(ESP, withEax.localBytes);
  return [...STANDARD.lowering.prologue(withEax), make(GENERAL_MOVES.load, EAX, ...place)];
}

export const FRAME: FrameLowering = { ...STANDARD.lowering, prologue, finish };
