/**
 * Frames. The frame pointer is the stack pointer as it was before the call. Below that lie the saved doubles, the return
 * address, the other saved registers, and a word in which `$gp` outlasts calls.
 *
 * @module
 */

import {
  alignUp,
  bankOf,
  type Displacement,
  type Features,
  form,
  type Frame,
  i32,
  immediate,
  type Instruction,
  make,
  offsetFrom,
  physical,
  type Register,
  type StandardFrame,
  standardFrame,
  use,
} from "../kit/mod.ts";
import { ADDU, computing, LUI, ORI } from "./forms.ts";
import { dwarfNumber, type Floats, FRAME_POINTER, GENERAL, LINK, SCRATCH, STACK_POINTER } from "./registers.ts";

const ADDIU = computing("addiu {0}, {1}, {2}", [use(GENERAL), immediate]);
const SUBU = computing("subu {0}, {1}, {2}", [use(GENERAL), use(GENERAL)]);
const CLEAR_LOW_BITS = computing("ins {0}, $zero, 0, {2}", [use(GENERAL), immediate]);

const TOUCH = form("lw $zero, 0($sp)", []);
/** Lowers the stack pointer to `$at`. No other register is free, so `$t9` waits in LO. */
const DESCEND = form(
  [
    "mtlo $t9",
    "1:",
    "lw $zero, 0($sp)",
    "addiu $sp, $sp, -2048",
    "sltu $t9, $at, $sp",
    "bne $t9, $zero, 1b",
    "mflo $t9",
    "move $sp, $at",
    "lw $zero, 0($sp)",
  ].join("\n"),
  [],
);

/** Ends a prologue, and says where `$gp` may be kept: a base register and an offset. */
export const GLOBAL_POINTER_HOME = form("# $gp may be kept at {1}({0})", [use(GENERAL), immediate]);

/** The part of an offset that an instruction can hold, if the rest is a multiple of 65536. */
export function lowPartOf(offset: number): number {
  return offset << 16 >> 16;
}

export function addOffset(target: Register, base: Register, offset: number): Instruction[] {
  if (lowPartOf(offset) === offset) return [make(ADDIU, target, base, BigInt(offset))];
  const low = offset & 0xffff;
  return [
    make(LUI, SCRATCH, BigInt(offset >>> 16)),
    ...low === 0 ? [] : [make(ORI, SCRATCH, SCRATCH, BigInt(low))],
    make(ADDU, target, base, SCRATCH),
  ];
}

/** A symbol's offset is the linker's to add. */
function keptOffset({ form, operands }: Instruction): number | undefined {
  const { offset, mode } = operands[form.firstDisplacement] as Displacement;
  return mode !== "" || lowPartOf(offset) === offset ? undefined : lowPartOf(offset);
}

type Saves = Pick<Frame, "saved" | "hasCalls" | "hasFramePointer">;

const isFloat = (register: Register): boolean => bankOf(register) === 1;

/** Each register that is saved, with its offset from the stack pointer before the call. */
function placesOf({ saved, hasCalls, hasFramePointer }: Saves): [Register, number][] {
  const record = hasFramePointer ? [LINK, FRAME_POINTER] : hasCalls ? [LINK] : [];
  let offset = 0;
  return [...saved.filter(isFloat), ...record, ...saved.filter((register) => !isFloat(register))].map((
    register,
  ) => [register, offset -= isFloat(register) ? 8 : 4]);
}

/** The unwinder knows a double as two registers of four bytes. */
function savedAt(frame: Frame): [Register, number][] {
  return placesOf(frame).flatMap(([register, offset]): [Register, number][] => {
    if (!isFloat(register)) return [[register, offset]];
    const number = dwarfNumber(register) - 32;
    return [[physical(1, number), offset], [physical(1, number + 1), offset + 4]];
  });
}

export function frameFor({ double, file }: Floats, features: Features): StandardFrame {
  const keepsGlobalPointer = ({ hasCalls }: Saves): boolean => hasCalls && !features.has("absolute");
  const transfer = (frame: Frame, bytes: number, way: "load" | "store"): Instruction[] =>
    placesOf(frame).map(([register, offset]) =>
      make(
        file.movesFor(isFloat(register) ? double : GENERAL)[way],
        register,
        ...offsetFrom(STACK_POINTER, bytes + offset),
      )
    );
  const move = (bytes: number): Instruction[] => bytes === 0 ? [] : addOffset(STACK_POINTER, STACK_POINTER, bytes);
  const standard = standardFrame({
    registers: file,
    general: GENERAL,
    pointer: i32,
    stackAlign: 8,
    scratch: SCRATCH,
    saveAreaBytes: (frame) => alignUp((keepsGlobalPointer(frame) ? 4 : 0) - (placesOf(frame).at(-1)?.[1] ?? 0), 8),
    framePointerDepth: () => 0,
    returnAddressAt: (frame) => placesOf(frame).find(([register]) => register === LINK)![1],
    // As far as a frame may go without touching the stack.
    oneStepBytes: 1024,
    save: (frame, bytes) => ({ move: move(-bytes), stores: transfer(frame, bytes, "store") }),
    restore: (frame, bytes) => [...transfer(frame, bytes, "load"), ...move(bytes)],
    addOffset,
    keptOffset,
    alignDown: (target, align) => [make(CLEAR_LOW_BITS, target, target, BigInt(Math.log2(align)))],
    subtract: (target, amount) => make(SUBU, target, target, amount),
    probes: { descend: () => make(DESCEND), touch: TOUCH },
    unwinding: { savedAt },
  });

  function prologue(frame: Frame): readonly Instruction[] {
    const usual = standard.lowering.prologue(frame);
    if (!keepsGlobalPointer(frame)) return usual;
    const [base, offset] = frame.hasFramePointer
      ? [FRAME_POINTER, -frame.saveBytes]
      : [STACK_POINTER, frame.localBytes];
    return [...usual, make(GLOBAL_POINTER_HOME, base, BigInt(offset))];
  }
  return { ...standard, lowering: { ...standard.lowering, prologue } };
}
