/**
 * The registers. r10 points to the top of the function's frame, and cannot be written.
 *
 * @module
 */

import {
  address,
  def,
  form,
  i32,
  i64,
  type Moves,
  type OffsetRange,
  type RegisterClass,
  type RegisterFile,
  type RegisterView,
  use,
  type ValueType,
  viewOf,
} from "../kit/mod.ts";
import type { Version } from "./features.ts";

export const FRAME_POINTER = 10;

/** An `i32` is spilled whole too, since a verifier then still knows its range. */
export const GENERAL: RegisterClass = { name: "general", bank: 0, registers: [1, 2, 3, 4, 5, 0, 6, 7, 8, 9], bytes: 8 };

export const OFFSETS: OffsetRange = { least: -0x8000, most: 0x7fff };

/** Whole registers, and their low halves. Writing a half clears the rest. */
export const R: RegisterView = viewOf(GENERAL);
export const W: RegisterView = R.as("w");

export type Width = readonly [type: ValueType, view: RegisterView];

export function widthsOf({ hasHalves }: Version): Width[] {
  return [[i64, R], ...hasHalves ? [[i32, W] as const] : []];
}

export const MOVES: Moves = {
  copy: form("{0} = {1}", [def(GENERAL), use(GENERAL)], { isCopy: true }),
  load: form("{0} = *(u64 *)({1})", [def(GENERAL), address(GENERAL)]),
  store: form("*(u64 *)({1}) = {0}", [use(GENERAL), address(GENERAL)]),
};

/** A call itself keeps r6 to r9 for its caller, so no function saves any. */
export const REGISTERS: RegisterFile = {
  movesFor: () => MOVES,
  calleeSaved: [],
  stackPointer: FRAME_POINTER,
  framePointer: FRAME_POINTER,
  basePointer: FRAME_POINTER,
  nameOf: (register) => `r${register}`,
};
