/**
 * Jumps, the other readers of the flags, and copies.
 *
 * @module
 */

import { type Instruction, makeAt } from "../../../core/machine/code.ts";
import { address, block, condition, def, earlyDef, form, table, type Traits, use } from "../../../core/machine/form.ts";
import type { Branching, Moves } from "../../../core/machine/machine.ts";
import { invertCc } from "../conditions.ts";
import { GPR, XMM } from "../registers.ts";

const BRANCH: Traits = { control: "branch", readsFlags: true };

export const JCC = form("j{0} {1}", [condition, block], BRANCH);
/** After a float comparison, where equality takes two flags. */
export const JUMP_IF_EQUAL = form("jp 1f\nje {0}\n1:", [block], BRANCH);
export const JUMP_UNLESS_EQUAL = form("jne {0}\njp {0}", [block], BRANCH);
export const JUMP_INDIRECT = form("jmp *{0}", [use(GPR)], { control: "indirect", isDuplicable: true });
export const TABLE_ENTRY = form(
  "leaq {3}(%rip), {1}\nmovslq ({1},{2},4), {0}\naddq {1}, {0}",
  [def(GPR), earlyDef(GPR), use(GPR), table],
  { writesFlags: true },
);

export const SETCC = form("set{1} {0:b}\nmovzbl {0:b}, {0:k}", [def(GPR), condition], { readsFlags: true });
/** Leaves all but the low byte as it was. */
export const SETCC_BYTE = form("set{1} {0:b}", [def(GPR), condition], { readsFlags: true });
export const SETCC_MEMORY = form("set{3} {0}", [address(GPR), condition], { readsFlags: true });

export const GPR_MOVES: Moves = {
  copy: form("movq {1}, {0}", [def(GPR), use(GPR)], { isCopy: true }),
  load: form("movq {1}, {0}", [def(GPR), address(GPR)]),
  store: form("movq {0}, {1}", [use(GPR), address(GPR)]),
};

export const XMM_MOVES: Moves = {
  copy: form("movaps {1}, {0}", [def(XMM), use(XMM)], { isCopy: true }),
  load: form("movups {1}, {0}", [def(XMM), address(GPR)]),
  store: form("movups {0}, {1}", [use(XMM), address(GPR)]),
};

export const BRANCHING: Branching = {
  jump: form("jmp {0}", [block]),
  invert: ({ form, operands, position }): Instruction =>
    form === JCC
      ? makeAt(position, form, invertCc(operands[0] as number), operands[1])
      : { form: form === JUMP_IF_EQUAL ? JUMP_UNLESS_EQUAL : JUMP_IF_EQUAL, operands, position },
  instructionBytes: undefined,
};
