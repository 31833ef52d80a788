/**
 * The instructions that the frame, the allocator and the peephole need as well as the patterns.
 * Those that only one pattern emits are declared beside it.
 *
 * @module
 */

import {
  address,
  block,
  type Form,
  form,
  immediate,
  type MemoryAccess,
  type OperandSpec,
} from "../../core/machine/form.ts";
import type { Moves } from "../../core/machine/machine.ts";
import type { RegisterClass } from "../../core/machine/register.ts";
import { hole } from "../../core/machine/template.ts";
import { FLOAT, GENERAL } from "./registers.ts";
import { BYTES, D, pure, Q, type TypedView, type View, W, WRITES_FLAGS, X } from "./views.ts";

const MEMORY = address(GENERAL);

export function loadForm(mnemonic: string, r: View, bytes: number, pair?: Form): Form {
  return form(`${mnemonic} {0}, {1}`, [r.def, MEMORY], { memory: { kind: "load", bytes, pair } });
}

export function storeForm(mnemonic: string, r: View, bytes: number, pair?: Form): Form {
  return form(`${mnemonic} {0}, {1}`, [r.use, MEMORY], { memory: { kind: "store", bytes, pair } });
}

export function storeZeroForm(mnemonic: string, r: View, bytes: number, pair?: Form): Form {
  return form(`${mnemonic} ${r.modifier}zr, {0}`, [MEMORY], { memory: { kind: "store", bytes, pair } });
}

/** Two accesses side by side, of so many bytes each. */
export function pairForm(mnemonic: string, kind: MemoryAccess["kind"], r: View, bytes: number): Form {
  const value = kind === "load" ? r.def : r.use;
  return form(`${mnemonic} {0}, {1}, {2}`, [value, value, MEMORY], {
    memory: { kind, bytes: 2 * bytes, isPair: true },
  });
}

/** The access of a form that moves one register, or stores zero. */
export function singleAccessOf({ memory }: Form): MemoryAccess | undefined {
  return memory?.isPair ? undefined : memory;
}

/** Moves of a whole register to and from memory. */
export interface Transfers {
  readonly load: Form;
  readonly store: Form;
  readonly loadPair: Form;
  readonly storePair: Form;
}

const transfers = new Map<View, Transfers>();

export function transfersOf(r: TypedView): Transfers {
  let forms = transfers.get(r);
  if (!forms) {
    const loadPair = pairForm("ldp", "load", r, r.bits / 8);
    const storePair = pairForm("stp", "store", r, r.bits / 8);
    const load = loadForm("ldr", r, r.bits / 8, loadPair);
    const store = storeForm("str", r, r.bits / 8, storePair);
    forms = { load, store, loadPair, storePair };
    transfers.set(r, forms);
  }
  return forms;
}

export const COPY: Form = pure("mov {0}, {1}", [X.def, X.use], { isCopy: true });

const moves = (copy: Form, r: TypedView): Moves => ({ copy, ...transfersOf(r) });
const GENERAL_MOVES = moves(COPY, X);
const FLOAT_MOVES = moves(pure("fmov {0}, {1}", [D.def, D.use], { isCopy: true }), D);
const VECTOR_MOVES = moves(pure("mov {0}, {1}", [BYTES.def, BYTES.use], { isCopy: true }), Q);

export function movesFor(registers: RegisterClass): Moves {
  return registers.bank === GENERAL.bank ? GENERAL_MOVES : registers === FLOAT ? FLOAT_MOVES : VECTOR_MOVES;
}

/** The lines that put the immediate at index `operand` in `target`, with so many `movk`s. */
export function moveLines(target: string, bits: number, patches: number, operand = 1): string {
  const patch = (_: unknown, i: number): string => `\nmovk ${target}, #{${operand}:patch${bits}${i}}`;
  return `mov ${target}, #{${operand}:move${bits}}${Array.from({ length: patches }, patch).join("")}`;
}

export function moveImmediate(r: TypedView, patches: number): Form {
  return pure(moveLines("{0}", r.bits, patches), [r.def, immediate]);
}

/** One operation on two sources, for its result, for its flags, or for both. */
export interface Flagged {
  readonly plain: Form;
  readonly test: Form;
  readonly both: Form;
}

function family(
  [plain, test, both]: readonly [plain: string, test: string, both: string],
  r: View,
  second: OperandSpec,
  modifier = "",
): Flagged {
  const secondAt = (index: number): string => `${second === immediate ? "#" : ""}${hole(index, modifier)}`;
  const flagSetting = pure(`${both} {0}, {1}, ${secondAt(2)}`, [r.def, r.use, second], WRITES_FLAGS);
  return {
    plain: pure(`${plain} {0}, {1}, ${secondAt(2)}`, [r.def, r.use, second], { flagSetting }),
    test: pure(`${test} {0}, ${secondAt(1)}`, [r.use, second], { flagSetting, writesFlags: true }),
    both: flagSetting,
  };
}

type Families = Readonly<Record<`${"add" | "sub" | "and"}${"" | "Immediate"}`, Flagged>>;

/** Assemblers shift an immediate that is a multiple of 4096 by themselves. */
function familiesFor(r: View): Families {
  return {
    add: family(["add", "cmn", "adds"], r, r.use),
    sub: family(["sub", "cmp", "subs"], r, r.use),
    and: family(["and", "tst", "ands"], r, r.use),
    addImmediate: family(["add", "cmn", "adds"], r, immediate),
    subImmediate: family(["sub", "cmp", "subs"], r, immediate),
    andImmediate: family(["and", "tst", "ands"], r, immediate, "hex"),
  };
}

const WORD_FAMILIES = familiesFor(W);
const LONG_FAMILIES = familiesFor(X);

export function flaggedForms(r: View): Families {
  return r === W ? WORD_FAMILIES : LONG_FAMILIES;
}

export const ADD_IMMEDIATE: Form = LONG_FAMILIES.addImmediate.plain;
export const SUB_IMMEDIATE: Form = LONG_FAMILIES.subImmediate.plain;
export const JUMP: Form = form("b {0}", [block]);
