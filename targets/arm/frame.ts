/**
 * Frames: `push`, then `vpush`, then the locals. EHABI's directives describe the whole prologue at once, so it always
 * runs at the entry.
 *
 * The frame pointer points at the caller's, with the return address above it. In Thumb state it is r7, so r8 to r11 then
 * take a push of their own.
 *
 * @module
 */

import { i32 } from "../../core/dag/value_type.ts";
import { make } from "../../core/machine/code.ts";
import type { Instruction } from "../../core/machine/code.ts";
import { def, type Form, form, immediate, use } from "../../core/machine/form.ts";
import type { Frame, RegisterFile, Saves as FrameSaves, StackStep } from "../../core/machine/machine.ts";
import { bankOf, indexOf, type Register, registerSet } from "../../core/machine/register.ts";
import { type StandardFrame, standardFrame } from "../kit/frame.ts";
import type { FrameRecipe } from "../kit/frame_recipe.ts";
import { c } from "../kit/vocabulary.ts";
import type { InstructionSet } from "./instruction_set.ts";
import { withLiteral } from "./patterns/operands.ts";
import { DOUBLE, GENERAL, LINK, SCRATCH, STACK_POINTER } from "./registers.ts";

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

/** For ARM state, and for Thumb state. */
const DESCENTS = ["", "it hi\n"].map((it) =>
  form(`1:\nsub sp, sp, #2048\ncmp sp, ip\n${it}strhi ip, [sp]\nbhi 1b\nmov sp, ip\nldr ip, [sp]`, [], {
    isDuplicable: true,
    writesFlags: true,
  })
);
/** A function's static chain comes in ip. */
const TAKE_CHAIN = form("mov lr, ip", []);
const TOUCH = form("ldr ip, [sp]", []);

interface Saves {
  /** The general registers of each push, from the lowest up. The pushes are in order. */
  readonly pushes: readonly (readonly Register[])[];
  /** How many double registers are saved, from d8 on. */
  readonly floats: number;
}

/** One more register keeps the stack aligned for nothing, unless it would make a short push long. */
function savesOf({ registers: { calleeSaved, framePointer }, saved, hasCalls, hasFramePointer }: FrameSaves): Saves {
  const core = new Set([...saved.filter((each) => bankOf(each) === 0), ...hasFramePointer ? [framePointer] : []]);
  const isAbove = (register: Register): boolean => register > framePointer && register !== LINK;
  const mostFiller = [...core.values()].some(isAbove) ? SCRATCH : framePointer;
  if (hasCalls || core.size > 0) core.add(LINK);
  const filler = calleeSaved.find((register) => register <= mostFiller && !core.has(register));
  if (hasCalls && core.size % 2 === 1 && filler) core.add(filler);
  const all = [...core].sort((a, b) => a - b);
  const pushes = hasFramePointer ? [all.filter((each) => !isAbove(each)), all.filter(isAbove)] : [all];
  const floats = Math.max(0, ...saved.filter(bankOf).map((register) => indexOf(register) - 7));
  return { pushes: pushes.filter(({ length }) => length > 0), floats };
}

function transfers(core: Form, float: Form, { pushes, floats }: Saves): Instruction[] {
  return [
    ...pushes.map((registers) => make(core, BigInt(registerSet(registers)[0]))),
    ...floats > 0 ? [make(float, BigInt(floats))] : [],
  ];
}

/** Within each push, the higher register lies higher. */
function savedAt(frame: Frame): [Register, number][] {
  const { pushes, floats } = savesOf(frame);
  const core = pushes.toReversed().flat();
  const doubles = DOUBLE.registers.slice(8, 8 + floats);
  const floatsEnd = -frame.homeBytes - 4 * core.length;
  return [
    ...core.map((register, i): [Register, number] => [register, floatsEnd + 4 * i]),
    ...doubles.map((register, i): [Register, number] => [register, floatsEnd - 8 * (floats - i)]),
  ];
}

export function stackStepOf({ form, operands: [operand] }: Instruction): StackStep | undefined {
  if (DESCENTS.includes(form)) return { kind: "set", target: STACK_POINTER, source: SCRATCH, offset: 0 };
  const kind = form === PUSH || form === PUSH_FLOATS ? "push" : "pop";
  if (form === PUSH_FLOATS || form === POP_FLOATS) {
    return { kind, registers: DOUBLE.registers.slice(8, 8 + Number(operand)), bytes: 8 };
  }
  if (form !== PUSH && form !== POP) return undefined;
  return { kind, registers: [...Array(LINK + 1).keys()].filter((each) => Number(operand) >> each & 1), bytes: 4 };
}

function addingOffsets(set: InstructionSet, copy: Form): FrameRecipe["addOffset"] {
  const [add, subtract] = ["add", "sub"].map((mnemonic) => withLiteral(set, mnemonic, c).form);
  return function addOffset(target, base, offset): Instruction[] {
    // Thumb computes the stack pointer only from itself.
    if (set.isThumb && target === STACK_POINTER && base !== target) {
      return [...addOffset(SCRATCH, base, offset), make(copy, target, SCRATCH)];
    }
    return set.addendsOf(Math.abs(offset)).map((piece, i) =>
      make(offset < 0 ? subtract : add, target, i === 0 ? base : target, BigInt(piece))
    );
  };
}

/** A probe goes past its goal for a moment, so a stack that interrupts use is probed only if it `hasGuardPage`. */
export function frameFor(set: InstructionSet, registers: RegisterFile, hasGuardPage: boolean): StandardFrame {
  const addOffset = addingOffsets(set, registers.movesFor(GENERAL).copy);
  const moveStack = (bytes: number): readonly Instruction[] =>
    bytes === 0 ? [] : addOffset(STACK_POINTER, STACK_POINTER, bytes);
  return standardFrame({
    registers,
    general: GENERAL,
    pointer: i32,
    stackAlign: 8,
    scratch: SCRATCH,
    saveAreaBytes(frame): number {
      const { pushes, floats } = savesOf(frame);
      return frame.homeBytes + 4 * pushes.flat().length + 8 * floats;
    },
    framePointerDepth: ({ homeBytes }) => homeBytes + 8,
    returnAddressAt: () => 4,
    save: (frame) => ({
      move: [...moveStack(-frame.homeBytes), ...transfers(PUSH, PUSH_FLOATS, savesOf(frame))],
      stores: frame.registers.prologueScratch === LINK ? [make(TAKE_CHAIN)] : [],
    }),
    restore: (frame) => [...transfers(POP, POP_FLOATS, savesOf(frame)).reverse(), ...moveStack(frame.homeBytes)],
    addOffset,
    subtract: (target, amount) => make(SUBTRACT, target, amount),
    alignDown: (target, align) => [make(CLEAR, target, BigInt(Math.log2(align)))],
    probes: hasGuardPage ? { descend: () => make(DESCENTS[Number(set.isThumb)]), touch: TOUCH } : undefined,
    unwinding: { savedAt, isSynchronous: true },
  });
}
