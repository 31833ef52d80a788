/**
 * Frames. The lowest 128 bytes of each are where its window is spilled, and the next 48 are the slots of a callee's first
 * six arguments.
 *
 * @module
 */

import {
  type Form,
  form,
  i64,
  immediate,
  type Instruction,
  make,
  type Register,
  type StandardFrame,
  standardFrame,
} from "../kit/mod.ts";
import { setGlobalBase } from "./addresses.ts";
import { closingWindow } from "./exits.ts";
import {
  GENERAL,
  GLOBAL_BASE,
  GLOBALS,
  group,
  inWindow,
  LINK,
  REGISTERS,
  SCRATCH,
  STACK_BIAS,
  STACK_POINTER,
} from "./registers.ts";
import { addOffset, fitsImmediate, ownTraits, SLLX, SRLX, SUB, withImmediate } from "./sequences.ts";

export const WINDOW_BYTES = 128;
export const HOME_BYTES = 48;

/** It leaves out the window that is open, so the function must have one of its own. */
export const FLUSH_WINDOWS: Form = form("flushw", [], { needsFramePointer: true });

const SAVE = form("save %sp, {0}, %sp", [immediate]);
const AND = withImmediate("and");
const READ_TOP = `ldx [%sp+${STACK_BIAS}], %g0`;
const TOUCH = form(READ_TOP, []);
/** Lowers the stack pointer to g1. */
const DESCEND = form(
  `1:\n${READ_TOP}\nadd %sp, -2048, %sp\ncmp %g1, %sp\nbcs %xcc, 1b\nnop\nmov %g1, %sp\n${READ_TOP}`,
  [],
  { writesFlags: true },
);

function moveStack(bytes: number): Instruction[] {
  return bytes === 0 ? [] : addOffset(STACK_POINTER, STACK_POINTER, bytes);
}

function alignDown(target: Register, align: number, source: Register): Instruction[] {
  if (fitsImmediate(-align)) return [make(AND, target, source, BigInt(-align))];
  const zeros = BigInt(Math.log2(align));
  return [make(SRLX, target, source, zeros), make(SLLX, target, target, zeros)];
}

export function windowedFrame(): StandardFrame {
  const frame = standardFrame({
    registers: REGISTERS,
    general: GENERAL,
    pointer: i64,
    stackAlign: 16,
    stackBias: STACK_BIAS,
    scratch: SCRATCH,
    isThreeAddress: true,
    window: {
      shared: new Map(group("o").map((register) => [inWindow(register), register])),
      own: [...group("o", "0123457"), ...group("l", "01234567")],
      global: GLOBALS,
      globalBase: { register: GLOBAL_BASE, isReadBy: (each: Form) => ownTraits(each)?.readsGlobalBase === true },
      flush: FLUSH_WINDOWS,
      link: [LINK, inWindow(LINK)],
      closing: closingWindow,
      setGlobalBase,
    },
    calleeBytes: WINDOW_BYTES + HOME_BYTES,
    saveAreaBytes: () => 0,
    framePointerDepth: () => 0,
    // The bias leaves the frame pointer more of an immediate's range than the stack pointer.
    shortReach: 4096 + STACK_BIAS,
    oneStepBytes: 1024,
    save: ({ hasFramePointer }, bytes) => ({
      move: hasFramePointer ? [make(SAVE, BigInt(-bytes))] : moveStack(-bytes),
    }),
    restore: (_, bytes) => moveStack(bytes),
    addOffset,
    alignDown,
    subtract: (target, amount, source) => make(SUB, target, source, amount),
    probes: { descend: () => make(DESCEND), touch: TOUCH },
    unwinding: { savedAt: () => [] },
  });
  const { lowering } = frame;
  return {
    ...frame,
    lowering: {
      ...lowering,
      finish: (instruction, shape) =>
        ownTraits(instruction.form)?.expand?.(instruction.operands, shape) ?? lowering.finish(instruction, shape),
    },
  };
}
