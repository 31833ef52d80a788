/**
 * Frames: `push`, then `vpush`, then the locals. EHABI's directives describe the whole prologue at once, so it always
 * runs at the entry.
 *
 * @module
 */

import { i32 } from "../../core/dag/value_type.ts";
import { make } from "../../core/machine/code.ts";
import type { Instruction } from "../../core/machine/code.ts";
import { def, type Form, form, immediate, use } from "../../core/machine/form.ts";
import type { Frame, Saves as FrameSaves, StackStep } from "../../core/machine/machine.ts";
import { bankOf, indexOf, type Register, registerSet } from "../../core/machine/register.ts";
import { type StandardFrame, standardFrame } from "../kit/frame.ts";
import { piecesOf } from "./immediates.ts";
import { DOUBLE, FRAME_POINTER, GENERAL, LINK, REGISTERS, SCRATCH, STACK_POINTER } from "./registers.ts";

const ADD = form("add {0}, {1}, #{2}", [def(GENERAL), use(GENERAL), immediate], { addsImmediate: 1 });
const SUB = form("sub {0}, {1}, #{2}", [def(GENERAL), use(GENERAL), immediate], { addsImmediate: -1 });
const CLEAR = form("bfc {0}, #0, #{1}", [def(GENERAL), immediate]);
const SUBTRACT = form("sub {0}, {0}, {1}", [def(GENERAL), use(GENERAL)]);

/** The operand is a mask of registers, or for floats a count from d8. */
export const [PUSH, POP, PUSH_FLOATS, POP_FLOATS]: Form[] = [
  "push {0:list}",
  "pop {0:list}",
  "vpush {0:floats}",
  "vpop {0:floats}",
]
  .map((text) => form(text, [immediate]));

const DESCEND = form("1:\nsub sp, sp, #2048\ncmp sp, ip\nstrhi ip, [sp]\nbhi 1b\nmov sp, ip\nldr ip, [sp]", [], {
  isDuplicable: true,
  writesFlags: true,
});
/** A function's static chain comes in ip. */
const TAKE_CHAIN = form("mov lr, ip", []);
const TOUCH = form("ldr ip, [sp]", []);

function addOffset(target: Register, base: Register, offset: number): Instruction[] {
  return piecesOf(Math.abs(offset)).map((piece, i) =>
    make(offset < 0 ? SUB : ADD, target, i === 0 ? base : target, BigInt(piece))
  );
}

interface Saves {
  /** The general registers, from the lowest up. */
  readonly core: readonly Register[];
  /** The general registers, as a bit for each. */
  readonly mask: number;
  /** How many double registers are saved, from d8 on. */
  readonly floats: number;
}

/** One more register keeps the stack aligned for nothing. */
function savesOf({ registers, saved, hasCalls, hasFramePointer }: FrameSaves): Saves {
  const core = new Set([...saved.filter((each) => bankOf(each) === 0), ...hasFramePointer ? [FRAME_POINTER] : []]);
  if (hasCalls || core.size > 0) core.add(LINK);
  const filler = registers.calleeSaved.find((register) => register <= FRAME_POINTER && !core.has(register));
  if (hasCalls && core.size % 2 === 1 && filler) core.add(filler);
  const floats = Math.max(0, ...saved.filter(bankOf).map((register) => indexOf(register) - 7));
  return { core: [...core].sort((a, b) => a - b), mask: registerSet([...core])[0], floats };
}

/** The instruction, unless its operand is zero. */
function unlessZero(form: Form, value: number): Instruction[] {
  return value === 0 ? [] : [make(form, BigInt(value))];
}

function moveStack(bytes: number): Instruction[] {
  return bytes === 0 ? [] : addOffset(STACK_POINTER, STACK_POINTER, bytes);
}

/** Within each of the two pushes, the higher register lies higher. */
function savedAt(frame: Frame): [Register, number][] {
  const { core, floats } = savesOf(frame);
  const doubles = DOUBLE.registers.slice(8, 8 + floats);
  const floatsEnd = -frame.homeBytes - 4 * core.length;
  return [
    ...core.map((register, i): [Register, number] => [register, floatsEnd + 4 * i]),
    ...doubles.map((register, i): [Register, number] => [register, floatsEnd - 8 * (floats - i)]),
  ];
}

export function stackStepOf({ form, operands: [operand] }: Instruction): StackStep | undefined {
  if (form === DESCEND) return { kind: "set", target: STACK_POINTER, source: SCRATCH, offset: 0 };
  const kind = form === PUSH || form === PUSH_FLOATS ? "push" : "pop";
  if (form === PUSH_FLOATS || form === POP_FLOATS) {
    return { kind, registers: DOUBLE.registers.slice(8, 8 + Number(operand)), bytes: 8 };
  }
  if (form !== PUSH && form !== POP) return undefined;
  return { kind, registers: [...Array(LINK + 1).keys()].filter((each) => Number(operand) >> each & 1), bytes: 4 };
}

export const FRAME: StandardFrame = standardFrame({
  registers: REGISTERS,
  general: GENERAL,
  pointer: i32,
  stackAlign: 8,
  scratch: SCRATCH,
  saveAreaBytes(frame): number {
    const { core, floats } = savesOf(frame);
    return frame.homeBytes + 4 * core.length + 8 * floats;
  },
  // It points at the caller's, with the return address above.
  framePointerDepth: ({ homeBytes }) => homeBytes + 8,
  returnAddressAt: () => 4,
  save(frame): { move: Instruction[]; stores: Instruction[] } {
    const { mask, floats } = savesOf(frame);
    return {
      move: [...moveStack(-frame.homeBytes), ...unlessZero(PUSH, mask), ...unlessZero(PUSH_FLOATS, floats)],
      stores: frame.registers.prologueScratch === LINK ? [make(TAKE_CHAIN)] : [],
    };
  },
  restore(frame): Instruction[] {
    const { mask, floats } = savesOf(frame);
    return [...unlessZero(POP_FLOATS, floats), ...unlessZero(POP, mask), ...moveStack(frame.homeBytes)];
  },
  addOffset,
  subtract: (target, amount) => make(SUBTRACT, target, amount),
  alignDown: (target, align) => [make(CLEAR, target, BigInt(Math.log2(align)))],
  probes: { descend: () => make(DESCEND), touch: TOUCH },
  unwinding: { savedAt, isSynchronous: true },
});
