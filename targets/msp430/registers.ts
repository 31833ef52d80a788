/**
 * The registers, and how values move between them and memory.
 *
 * @module
 */

import { address, def, form, type RegisterClass, type RegisterFile, use } from "../kit/mod.ts";

export const STACK_POINTER = 1;
export const FRAME_POINTER = 4;

/** Each holds a word or a byte. Writing a byte clears the upper half. */
export const GENERAL: RegisterClass = {
  name: "general",
  bank: 0,
  registers: [12, 13, 14, 15, 11, 10, 9, 8, 7, 6, 5, 4],
  bytes: 2,
};

export const MOVES = {
  copy: form("mov {1}, {0}", [def(GENERAL), use(GENERAL)], { isCopy: true }),
  load: form("mov {1:from}, {0}", [def(GENERAL), address(GENERAL)], { memory: { kind: "load", bytes: 2 } }),
  store: form("mov {0}, {1}", [use(GENERAL), address(GENERAL)]),
};

export const REGISTERS: RegisterFile = {
  movesFor: () => MOVES,
  calleeSaved: [4, 5, 6, 7, 8, 9, 10],
  stackPointer: STACK_POINTER,
  framePointer: FRAME_POINTER,
  basePointer: 5,
  nameOf: (register) => `r${register}`,
};
