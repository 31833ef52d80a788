/**
 * The MSP430's registers, frames and assembly language.
 *
 * @module
 */

import {
  address,
  block,
  def,
  type Displacement,
  flipping,
  foldSteps,
  form,
  type Frame,
  i16,
  immediate,
  type Machine,
  make,
  NO_REGISTER,
  plainSyntax,
  type Register,
  type RegisterClass,
  type RegisterFile,
  type StandardFrame,
  standardFrame,
  type Stepping,
  symbolText,
  type Syntax,
  use,
} from "../kit/mod.ts";

const STACK_POINTER = 1;
const FRAME_POINTER = 4;

/** Each holds a word or a byte. Writing a byte clears the upper half. */
export const GENERAL: RegisterClass = {
  name: "general",
  bank: 0,
  registers: [12, 13, 14, 15, 11, 10, 9, 8, 7, 6, 5, 4],
  bytes: 2,
};

const MOVES = {
  copy: form("mov {1}, {0}", [def(GENERAL), use(GENERAL)], { isCopy: true }),
  load: form("mov {1:from}, {0}", [def(GENERAL), address(GENERAL)]),
  store: form("mov {0}, {1}", [use(GENERAL), address(GENERAL)]),
};

const REGISTERS: RegisterFile = {
  movesFor: () => MOVES,
  calleeSaved: [4, 5, 6, 7, 8, 9, 10],
  stackPointer: STACK_POINTER,
  framePointer: FRAME_POINTER,
  basePointer: 5,
  nameOf: (register) => `r${register}`,
};

const [ADD, AND] = ["add", "and"].map((name) => form(`${name} #{1}, {0}`, [def(GENERAL), immediate]));
const SUBTRACT = form("sub {1}, {0}", [def(GENERAL), use(GENERAL)]);
const PUSH = form("push {0}", [use(GENERAL)]);
const POP = form("pop {0}", [def(GENERAL)]);

function pushed({ saved, hasFramePointer }: Pick<Frame, "saved" | "hasFramePointer">): readonly Register[] {
  return hasFramePointer ? [FRAME_POINTER, ...saved] : saved;
}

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

/** Flipping the lowest bit gives the opposite. */
// deno-fmt-ignore
export enum Jump { eq, ne, hs, lo, ge, l }

/** Only a source, which has the modifier `from`, can be a bare register or step it. */
const SYNTAX: Syntax = plainSyntax({
  comment: ";",
  functionAlign: 1,
  hasAbsoluteTables: true,
  directives: { openFrame: () => "", closeFrame: () => "" },
  register: REGISTERS.nameOf,
  condition: (code) => Jump[code],
  address(operands, index, modifier, names): string {
    const base = operands[index] as Register;
    const place = operands[index + 2] as Displacement;
    const offset = place.symbol ? symbolText(place, names) : place.offset;
    if (base === NO_REGISTER) return `&${offset}`;
    if (place.mode === "post") return `@r${base}+`;
    return modifier === "from" && offset === 0 ? `@r${base}` : `${offset}(r${base})`;
  },
});

/** The stack pointer always steps by a word, and must stay below all that is live. */
const STEPPING: Stepping = {
  stepOf: ({ form, operands }) =>
    form.syntax === ADD.syntax && operands[0] !== STACK_POINTER ? Number(operands[1]) : undefined,
  allows: ({ form: { syntax } }, step) => syntax.includes(":from") && step === (syntax.includes(".b") ? 1 : 2),
};

/** Jumps count words in ten bits. */
export const REACH = 1022;

export const MACHINE: Machine = {
  registers: REGISTERS,
  frame: FRAME.lowering,
  branching: {
    jump: form("jmp {0}", [block], { reach: REACH }),
    longJump: form("br #{0}", [block]),
    invert: flipping(1),
    instructionBytes: 6,
  },
  peephole: (instructions) => foldSteps(instructions, STEPPING),
  syntax: SYNTAX,
};
