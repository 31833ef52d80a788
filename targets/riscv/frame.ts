/**
 * Frames. The save area starts with the return address and then the caller's frame pointer, just below our own.
 *
 * @module
 */

import {
  alignUp,
  bankOf,
  def,
  form,
  type Frame,
  type FrameRecipe,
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
import { FRAME_POINTER, LINK, SCRATCH, STACK_POINTER, type Word } from "./registers.ts";

/** Lowers the stack pointer to t6. */
export function descend({ size }: Word): Instruction {
  const touch = `l${size} zero, 0(sp)`;
  return make(form(`1:\n${touch}\naddi sp, sp, -2048\nbltu t6, sp, 1b\nmv sp, t6\n${touch}`, []));
}

function arithmeticFor({ general, isWide }: Word): Pick<FrameRecipe, "addOffset" | "alignDown" | "subtract"> {
  const [addi, addLow, andi, srli, slli] = ["addi", isWide ? "addiw" : "addi", "andi", "srli", "slli"].map((name) =>
    form(`${name} {0}, {1}, {2}`, [def(general), use(general), immediate])
  );
  const [add, sub] = ["add", "sub"].map((name) =>
    form(`${name} {0}, {1}, {2}`, [def(general), use(general), use(general)])
  );
  const lui = form("lui {0}, {1}", [def(general), immediate]);
  return {
    addOffset(target, base, offset): Instruction[] {
      const low = offset << 20 >> 20;
      if (low === offset) return [make(addi, target, base, BigInt(offset))];
      const rest = low === 0 ? [] : [make(addLow, SCRATCH, SCRATCH, BigInt(low))];
      return [make(lui, SCRATCH, BigInt(offset - low >>> 12)), ...rest, make(add, target, base, SCRATCH)];
    },
    alignDown: (target, align) =>
      align <= 2048
        ? [make(andi, target, target, BigInt(-align))]
        : [srli, slli].map((shift) => make(shift, target, target, BigInt(Math.log2(align)))),
    subtract: (target, amount) => make(sub, target, target, amount),
  };
}

type Saves = Pick<Frame, "saved" | "hasCalls" | "hasFramePointer" | "homeBytes">;

export function frameFor(word: Word, floats: RegisterClass): StandardFrame {
  const { general, registers } = word;
  const arithmetic = arithmeticFor(word);
  const descent = descend(word);
  const classOf = (register: Register): RegisterClass => bankOf(register) === 0 ? general : floats;
  function savedAt(frame: Saves): [Register, number][] {
    const record = frame.hasFramePointer ? [LINK, FRAME_POINTER] : frame.hasCalls ? [LINK] : [];
    let depth = frame.homeBytes;
    return [...record, ...frame.saved].map((register) => {
      const { bytes } = classOf(register);
      depth = alignUp(depth + bytes, bytes);
      return [register, -depth];
    });
  }
  const transfer = (frame: Frame, bytes: number, way: "load" | "store"): Instruction[] =>
    savedAt(frame).map(([register, offset]) =>
      make(
        registers.movesFor(classOf(register))[way],
        register,
        ...offsetFrom(STACK_POINTER, bytes + offset),
      )
    );
  const move = (bytes: number): readonly Instruction[] =>
    bytes === 0 ? [] : arithmetic.addOffset(STACK_POINTER, STACK_POINTER, bytes);
  return standardFrame({
    registers,
    general,
    pointer: word.type,
    stackAlign: 16,
    scratch: SCRATCH,
    saveAreaBytes: (frame) => alignUp(-(savedAt(frame).at(-1)?.[1] ?? -frame.homeBytes), 16),
    framePointerDepth: ({ homeBytes }) => homeBytes,
    returnAddressAt: () => -word.bytes,
    // As far as a compressed store reaches.
    oneStepBytes: 64 * word.bytes - 16,
    save: (frame, bytes) => ({ move: move(-bytes), stores: transfer(frame, bytes, "store") }),
    restore: (frame, bytes) => [...transfer(frame, bytes, "load"), ...move(bytes)],
    ...arithmetic,
    probes: { descend: () => descent, touch: form(`l${word.size} zero, 0(sp)`, []) },
    unwinding: { savedAt },
  });
}
