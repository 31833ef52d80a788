/**
 * Frames. Each call is given one of its own below r10, so there is no prologue.
 *
 * @module
 */

import type { FrameLowering } from "../../core/machine/machine.ts";
import {
  add,
  address,
  at,
  c,
  constant,
  def,
  type Displacement,
  emit,
  fits,
  form,
  immediate,
  type Instruction,
  isSigned,
  makeAt,
  named,
  Op,
  type Pattern,
  pattern,
  refuse,
  s,
  tree,
} from "../kit/mod.ts";
import { GENERAL, MOVES } from "./registers.ts";

/** What Linux gives. */
const USUAL_BYTES = 512;
/** As far as an offset reaches. */
const MOST_BYTES = 0x8000;

const ADDRESS_OF = form("address {0}, {1}", [def(GENERAL), address(GENERAL)], { takesAddress: true });
const ADD = form("{0} += {1}", [def(GENERAL), immediate]);

export function slotPatterns(): Pattern[] {
  const slot = named(s, tree(Op.slot, []));
  return [
    pattern(slot, emit(ADDRESS_OF, at({ base: s }))),
    pattern(add(slot, constant(c)), emit(ADDRESS_OF, at({ base: s, offset: c })), { when: fits(c, 31), priority: 2 }),
  ];
}

function finish({ form, operands, position }: Instruction): Instruction[] | undefined {
  if (form.firstDisplacement < 0) return undefined;
  const { offset } = operands[form.firstDisplacement] as Displacement;
  if (form !== ADDRESS_OF) {
    return isSigned(offset, 16) ? undefined : refuse(`Cannot reach ${offset} bytes from the frame's top`, position);
  }
  const [target, base] = operands;
  return [makeAt(position, MOVES.copy, target, base), makeAt(position, ADD, target, BigInt(offset))];
}

export const FRAME: FrameLowering = {
  saveAreaBytes: () => 0,
  framePointerDepth: () => 0,
  prologue: () => [],
  epilogue: () => [],
  givenBytes: ({ options }) => Math.min(options.bpfStackSize ?? USUAL_BYTES, MOST_BYTES),
  finish,
};
