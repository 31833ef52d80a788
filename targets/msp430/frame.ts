/**
 * Prologues and epilogues.
 *
 * @module
 */

import {
  def,
  form,
  type Frame,
  i16,
  immediate,
  type Machine,
  make,
  type Register,
  type StandardFrame,
  standardFrame,
  use,
} from "../kit/mod.ts";
import { FRAME_POINTER, GENERAL, MOVES, REGISTERS } from "./registers.ts";

const ADD = form("add #{1}, {0}", [def(GENERAL), immediate], { addsImmediate: 1 });
const AND = form("and #{1}, {0}", [def(GENERAL), immediate]);
const SUBTRACT = form("sub {1}, {0}", [def(GENERAL), use(GENERAL)]);
const PUSH = form("push {0}", [use(GENERAL)]);
const POP = form("pop {0}", [def(GENERAL)]);

function pushed({ saved, hasFramePointer }: Pick<Frame, "saved" | "hasFramePointer">): readonly Register[] {
  return hasFramePointer ? [FRAME_POINTER, ...saved] : saved;
}

export const stackStepOf: Machine["stackStepOf"] = ({ form, operands }) =>
  form === PUSH || form === POP
    ? { kind: form === PUSH ? "push" : "pop", registers: operands as Register[], bytes: 2 }
    : undefined;

/** `add` changes the flags, but no instruction of ours leaves any for the next. */
export const FRAME: StandardFrame = standardFrame({
  registers: REGISTERS,
  general: GENERAL,
  pointer: i16,
  stackAlign: 2,
  saveAreaBytes: (frame) => 2 + 2 * pushed(frame).length,
  framePointerDepth: ({ saveBytes }) => saveBytes,
  returnAddressAt: ({ saveBytes }) => saveBytes - 2,
  save: (frame) => ({ move: pushed(frame).map((register) => make(PUSH, register)) }),
  restore: (frame) => pushed(frame).toReversed().map((register) => make(POP, register)),
  addOffset: (
    target,
    base,
    offset,
  ) => [...target === base ? [] : [make(MOVES.copy, target, base)], make(ADD, target, BigInt(offset))],
  subtract: (target, amount) => make(SUBTRACT, target, amount),
  alignDown: (target, align) => [make(AND, target, BigInt(-align))],
});
