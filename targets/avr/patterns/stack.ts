/**
 * What reads or moves the stack pointer.
 *
 * @module
 */

import {
  def,
  earlyDef,
  emit,
  i16,
  immediate,
  n,
  Op,
  type Pattern,
  pattern,
  tree,
  typed,
  use,
  x,
} from "../../kit/mod.ts";
import { type Expansion, pseudo, registersOf, split } from "../bytes/writer.ts";
import { readStackPointer, writeStackPointer } from "../frame.ts";
import { AND, SBC, SUB } from "../instructions.ts";
import { bytesOf, PAIR, Y } from "../registers.ts";
import { addConstant, chain } from "./arithmetic.ts";

/** The new space lies above the outgoing arguments, which move down with the stack pointer. */
const allocate: Expansion = (w, [target, size, align]) => {
  const space = registersOf(target);
  const below = BigInt(w.frame.layout.outgoingBytes);
  const isAligned = align as bigint > 1n;
  readStackPointer(w, space);
  chain(w, [SUB, SBC], space, registersOf(size));
  if (isAligned) {
    addConstant(w, space, below);
    chain(w, [AND, AND], space, split(-(align as bigint), 2));
    addConstant(w, space, -below);
  }
  writeStackPointer(w, space);
  addConstant(w, space, below);
};

export function stackPatterns(): Pattern[] {
  const framed = { needsFramePointer: true, writesFlags: true };
  const allocation = pseudo("allocate", [earlyDef(PAIR), use(PAIR), immediate], allocate, {
    ...framed,
    allocatesStack: true,
  });
  const save = pseudo("save-stack", [def(PAIR)], (w, [target]) => readStackPointer(w, registersOf(target)), framed);
  const restore = pseudo(
    "restore-stack",
    [use(PAIR)],
    (w, [saved]) => writeStackPointer(w, registersOf(saved)),
    framed,
  );
  const frame = pseudo("frame-address", [def(PAIR)], (w, [target]) => w.move(registersOf(target), bytesOf(Y)), framed);
  return [
    pattern(typed(i16, tree(Op.dynamicAlloca, [x], n)), emit(allocation, x, n)),
    pattern(typed(i16, tree(Op.stackSave, [])), emit(save)),
    pattern(tree(Op.stackRestore, [x]), emit(restore, x)),
    pattern(typed(i16, tree(Op.frameAddress, [])), emit(frame)),
  ];
}
