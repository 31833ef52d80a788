/**
 * Frames. The save area starts with the return address and then the caller's frame pointer, just below our own.
 *
 * @module
 */

import {
  alignUp,
  bankOf,
  def,
  type Form,
  form,
  type Frame,
  i64,
  immediate,
  type Instruction,
  make,
  offsetFrom,
  type Register,
  type RegisterClass,
  type StandardFrame,
  standardFrame,
  use,
} from "../kit/mod.ts";
import { FRAME_POINTER, GENERAL, LINK, REGISTERS, SCRATCH, STACK_POINTER } from "./registers.ts";

const withImmediate = (mnemonic: string): Form =>
  form(`${mnemonic} {0}, {1}, {2}`, [def(GENERAL), use(GENERAL), immediate]);
const [ADDI, ADDIW, ANDI, SRLI, SLLI] = ["addi", "addiw", "andi", "srli", "slli"].map(withImmediate);
const [ADD, SUB] = ["add", "sub"].map((name) =>
  form(`${name} {0}, {1}, {2}`, [def(GENERAL), use(GENERAL), use(GENERAL)])
);
const LUI = form("lui {0}, {1}", [def(GENERAL), immediate]);

/** Lowers the stack pointer to t6. */
export const DESCEND: Form = form(
  "1:\nld zero, 0(sp)\naddi sp, sp, -2048\nbltu t6, sp, 1b\nmv sp, t6\nld zero, 0(sp)",
  [],
);
const TOUCH = form("ld zero, 0(sp)", []);

function addOffset(target: Register, base: Register, offset: number): Instruction[] {
  const low = offset << 20 >> 20;
  if (low === offset) return [make(ADDI, target, base, BigInt(offset))];
  const rest = low === 0 ? [] : [make(ADDIW, SCRATCH, SCRATCH, BigInt(low))];
  return [make(LUI, SCRATCH, BigInt(offset - low >>> 12)), ...rest, make(ADD, target, base, SCRATCH)];
}

function alignDown(target: Register, align: number): Instruction[] {
  if (align <= 2048) return [make(ANDI, target, target, BigInt(-align))];
  return [SRLI, SLLI].map((shift) => make(shift, target, target, BigInt(Math.log2(align))));
}

function savedAt(frame: Pick<Frame, "saved" | "hasCalls" | "hasFramePointer" | "homeBytes">): [Register, number][] {
  const record = frame.hasFramePointer ? [LINK, FRAME_POINTER] : frame.hasCalls ? [LINK] : [];
  return [...record, ...frame.saved].map((register, i) => [register, -frame.homeBytes - 8 * (i + 1)]);
}

export function frameFor(floats: RegisterClass): StandardFrame {
  const transfer = (frame: Frame, bytes: number, way: "load" | "store"): Instruction[] =>
    savedAt(frame).map(([register, offset]) =>
      make(
        REGISTERS.movesFor(bankOf(register) === 0 ? GENERAL : floats)[way],
        register,
        ...offsetFrom(STACK_POINTER, bytes + offset),
      )
    );
  const move = (bytes: number): Instruction[] => bytes === 0 ? [] : addOffset(STACK_POINTER, STACK_POINTER, bytes);
  return standardFrame({
    registers: REGISTERS,
    general: GENERAL,
    pointer: i64,
    stackAlign: 16,
    scratch: SCRATCH,
    saveAreaBytes: (frame) => frame.homeBytes + alignUp(8 * savedAt(frame).length, 16),
    framePointerDepth: ({ homeBytes }) => homeBytes,
    returnAddressAt: () => -8,
    // As far as a compressed store reaches.
    oneStepBytes: 496,
    save: (frame, bytes) => ({ move: move(-bytes), stores: transfer(frame, bytes, "store") }),
    restore: (frame, bytes) => [...transfer(frame, bytes, "load"), ...move(bytes)],
    addOffset,
    alignDown,
    subtract: (target, amount) => make(SUB, target, target, amount),
    probes: { descend: () => make(DESCEND), touch: TOUCH },
    unwinding: { savedAt },
  });
}
