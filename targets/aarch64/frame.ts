/**
 * Frames. The save area is filled from its low end, where the frame record (x29, x30) lies if there is one.
 * Mach-O's compact unwinding needs the record at the high end instead, over whole pairs of registers.
 * The first store lowers the stack pointer over the whole area, and the last load raises it again.
 *
 * @module
 */

import { i64 } from "../../core/dag/value_type.ts";
import { type Displacement, displacement, type Instruction, make } from "../../core/machine/code.ts";
import { type Form, form, immediate } from "../../core/machine/form.ts";
import type { Frame, RegisterFile, Saves } from "../../core/machine/machine.ts";
import { bankOf, NO_REGISTER, type Register } from "../../core/machine/register.ts";
import { alignUp } from "../../core/support/bits.ts";
import { type StandardFrame, standardFrame } from "../kit/frame.ts";
import { isAccessOffset, planMove } from "./immediates.ts";
import { ADD_IMMEDIATE, moveImmediate, movesFor, singleAccessOf, SUB_IMMEDIATE, transfersOf } from "./instructions.ts";
import {
  BASE_POINTER,
  CALLEE_SAVED,
  FRAME_POINTER,
  GENERAL,
  GENERAL_BANK,
  LINK,
  SCRATCH,
  STACK_POINTER,
  vRegisters,
} from "./registers.ts";
import { registerName } from "./syntax.ts";
import { binary, D, pure, Q, type TypedView, X } from "./views.ts";

const ADD = binary("add", X);
const SUB = binary("sub", X);
const AND = pure("and {0}, {1}, #{2}", [X.def, X.use, immediate]);

const PAGE = 4096;
/** From here on, a distance does not fit in two additions. */
const FAR = 1 << 24;
export const TOUCH: Form = form("ldr xzr, [sp]", []);
/** Lowers the stack pointer to the scratch register, touching each page on the way. */
export const DESCEND: Form = form(
  `ldr xzr, [sp]\nsub sp, sp, #${PAGE}\ncmp sp, x16\nb.hi .-12\nmov sp, x16\nldr xzr, [sp]`,
  [],
  { writesFlags: true },
);

/** `target = base + offset`. The base is not the scratch register. */
export function addOffset(target: Register, base: Register, offset: number): Instruction[] {
  const distance = Math.abs(offset);
  if (distance >= FAR) {
    const value = BigInt(offset);
    return [
      make(moveImmediate(X, planMove(value, 64).patches.length), SCRATCH, value),
      make(ADD, target, base, SCRATCH),
    ];
  }
  return [distance & ~0xfff, distance & 0xfff].filter((part) => part !== 0).map((part, i) =>
    make(offset < 0 ? SUB_IMMEDIATE : ADD_IMMEDIATE, target, i === 0 ? base : target, BigInt(part))
  );
}

/** Whole pages go first, in an instruction of their own. */
function stackStep(bytes: number): { instructions: Instruction[]; added: number } {
  const distance = Math.abs(bytes);
  const added = distance > PAGE && distance < FAR ? bytes - bytes % PAGE : bytes;
  return { instructions: addOffset(STACK_POINTER, STACK_POINTER, added), added };
}

/** The largest save area that a single store and load can step over. */
const MOST_STEPPED = 240;

/** The save area from its low end, if `savedPairs` has all that must go there. */
function inWholePairs({ registers, saved, hasCalls, hasFramePointer }: Saves): readonly Register[] | undefined {
  if (!registers.savedPairs || registers.savesWholeVectors || hasCalls && !hasFramePointer) return undefined;
  const paired = registers.savedPairs.filter((pair) => pair.some((register) => saved.includes(register))).flat();
  const isWhole = saved.every((each) => paired.includes(each)) &&
    paired.every((each) => registers.calleeSaved.includes(each));
  return isWhole ? [...paired.reverse(), ...hasFramePointer ? [FRAME_POINTER, LINK] : []] : undefined;
}

function savedRegisters(frame: Saves): readonly Register[] {
  const { registers, saved, hasCalls, hasFramePointer } = frame;
  const paired = inWholePairs(frame);
  if (paired) return paired;
  const record = hasFramePointer ? [FRAME_POINTER, LINK] : hasCalls ? [LINK] : [];
  if (!registers.savesWholeVectors || !hasCalls) return [...record, ...saved];
  // A callee keeps only the low halves of these.
  const halfKept = vRegisters(8, 15).filter((register) => registers.calleeSaved.includes(register));
  return [...record, ...new Set([...saved, ...halfKept].sort((a, b) => a - b))];
}

function viewFor(register: Register, { registers }: Saves): TypedView {
  return bankOf(register) === GENERAL_BANK ? X : registers.savesWholeVectors ? Q : D;
}

/** Each saved register's offset from the low end of the save area, and then the offset of the area's end. */
function offsetsOf(registers: readonly Register[], frame: Saves): number[] {
  let end = 0;
  const offsets = registers.map((register) => {
    const bytes = viewFor(register, frame).bits / 8;
    end = alignUp(end, bytes) + bytes;
    return end - bytes;
  });
  return [...offsets, alignUp(end, 16)];
}

/** Moves the stack pointer over the save area, and stores or loads it, in pairs where it can, from the low end up. */
function transferSaved(frame: Frame, storing: boolean): Instruction[] {
  const registers = savedRegisters(frame);
  const offsets = offsetsOf(registers, frame);
  const step = storing ? -frame.saveBytes : frame.saveBytes;
  const transfers = frame.saveBytes > MOST_STEPPED ? addOffset(STACK_POINTER, STACK_POINTER, step) : [];
  for (let i = 0; i < registers.length;) {
    const view = viewFor(registers[i], frame);
    // These are saved here only for the unwinder. Loading one would clear the rest of its z register.
    if (view === D && !storing && frame.registers.scaledSaves) break;
    const forms = transfersOf(view);
    const paired = i + 1 < registers.length && viewFor(registers[i + 1], frame) === view;
    const place = transfers.length > 0 ? { offset: offsets[i] } : { offset: step, mode: storing ? "pre" : "post" };
    const form = paired ? (storing ? forms.storePair : forms.loadPair) : (storing ? forms.store : forms.load);
    const moved = registers.slice(i, paired ? i + 2 : i + 1);
    transfers.push(make(form, ...moved, STACK_POINTER, NO_REGISTER, displacement(place)));
    i += moved.length;
  }
  return transfers;
}

function savedAt(frame: Frame): [Register, number][] {
  const registers = savedRegisters(frame);
  const offsets = offsetsOf(registers, frame);
  return registers.map((register, i) => [register, offsets[i] - frame.saveBytes]);
}

/** An access holds a small offset of either sign, or a multiple of its size, but not beside an index. */
function keptOffset({ form, operands }: Instruction): number | undefined {
  const access = singleAccessOf(form);
  const { offset, symbol } = operands[form.firstDisplacement] as Displacement;
  if (!access || offset === 0 || symbol) return undefined;
  if (operands[form.firstDisplacement - 1] !== NO_REGISTER) return 0;
  if (isAccessOffset(offset, access.bytes)) return undefined;
  return isAccessOffset(offset & 0xfff, access.bytes) ? offset & 0xfff : 0;
}

export const REGISTERS: RegisterFile = {
  movesFor,
  calleeSaved: CALLEE_SAVED,
  stackPointer: STACK_POINTER,
  framePointer: FRAME_POINTER,
  basePointer: BASE_POINTER,
  nameOf: (register) => registerName(register),
};

export const FRAME: StandardFrame = standardFrame({
  registers: REGISTERS,
  general: GENERAL,
  pointer: i64,
  stackAlign: 16,
  scratch: SCRATCH,
  saveAreaBytes: (frame) => offsetsOf(savedRegisters(frame), frame).at(-1)!,
  framePointerDepth: (frame) => inWholePairs(frame) ? 16 : frame.saveBytes,
  returnAddressAt: () => 8,
  save(frame): { move: Instruction[]; stores: Instruction[] } {
    const transfers = transferSaved(frame, true);
    return { move: transfers.slice(0, 1), stores: transfers.slice(1) };
  },
  restore: (frame) => transferSaved(frame, false).reverse(),
  addOffset,
  stackStep,
  isThreeAddress: true,
  subtract: (target, amount, source) => make(SUB, target, source, amount),
  alignDown: (target, align, source) => [make(AND, target, source, BigInt(-align))],
  keptOffset,
  probes: { descend: () => make(DESCEND), touch: TOUCH },
  unwinding: { savedAt },
});
