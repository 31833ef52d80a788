/**
 * The instructions that the frame, the allocator and the peephole need as well as the patterns.
 * Those that only one pattern emits are declared beside it.
 *
 * @module
 */

import { address, block, type Form, form, immediate } from "../../core/machine/form.ts";
import type { Moves } from "../../core/machine/machine.ts";
import type { RegisterClass } from "../../core/machine/register.ts";
import { FLOAT, GENERAL } from "./registers.ts";
import { BYTES, D, instruction, type Part, Q, type TypedView, type View, W, WRITES_FLAGS, X } from "./views.ts";

const MEMORY = address(GENERAL);

/** What is known of a form that ends in an address. */
export interface MemoryAccess {
  readonly bytes: number;
  readonly isLoad: boolean;
  /** The form that does two such accesses, side by side. */
  readonly pair: Form | undefined;
}

const accesses = new Map<Form, MemoryAccess>();

export function memoryAccessOf(form: Form): MemoryAccess | undefined {
  return accesses.get(form);
}

function access(form: Form, bytes: number, pair?: Form): Form {
  accesses.set(form, { bytes, isLoad: form.operands[0].kind === "def", pair });
  return form;
}

export function loadForm(mnemonic: string, r: View, bytes: number, pair?: Form): Form {
  return access(instruction(`${mnemonic} {0}, {1}`, [r.def, MEMORY]), bytes, pair);
}

export function storeForm(mnemonic: string, r: View, bytes: number, pair?: Form): Form {
  return access(instruction(`${mnemonic} {0}, {1}`, [r, MEMORY]), bytes, pair);
}

export function storeZeroForm(mnemonic: string, r: View, bytes: number, pair?: Form): Form {
  return access(instruction(`${mnemonic} ${r.modifier}zr, {0}`, [MEMORY]), bytes, pair);
}

/** Moves of a whole register to and from memory. */
export interface Transfers {
  readonly load: Form;
  readonly store: Form;
  readonly loadPair: Form;
  readonly storePair: Form;
}

const pairs = new Map<Form, MemoryAccess>();

/** Of a form that does two accesses, seen as one of twice the size. */
export function pairedAccessOf(form: Form): MemoryAccess | undefined {
  return pairs.get(form);
}

export function pairForm(mnemonic: string, r: Part, bytes: number): Form {
  const form = instruction(`${mnemonic} {0}, {1}, {2}`, [r, r, MEMORY]);
  pairs.set(form, { bytes: 2 * bytes, isLoad: form.operands[0].kind === "def", pair: undefined });
  return form;
}

const transfers = new Map<View, Transfers>();

export function transfersOf(r: TypedView): Transfers {
  let forms = transfers.get(r);
  if (!forms) {
    const loadPair = pairForm("ldp", r.def, r.bits / 8);
    const storePair = pairForm("stp", r, r.bits / 8);
    const load = loadForm("ldr", r, r.bits / 8, loadPair);
    const store = storeForm("str", r, r.bits / 8, storePair);
    transfers.set(r, forms = { load, store, loadPair, storePair });
  }
  return forms;
}

export const COPY: Form = instruction("mov", [X.def, X], { isCopy: true });

const moves = (copy: Form, r: TypedView): Moves => ({ copy, ...transfersOf(r) });
const GENERAL_MOVES = moves(COPY, X);
const FLOAT_MOVES = moves(instruction("fmov", [D.def, D], { isCopy: true }), D);
const VECTOR_MOVES = moves(instruction("mov", [BYTES.def, BYTES], { isCopy: true }), Q);

export function movesFor(registers: RegisterClass): Moves {
  return registers.bank === GENERAL.bank ? GENERAL_MOVES : registers === FLOAT ? FLOAT_MOVES : VECTOR_MOVES;
}

/** The lines that put the immediate at index `operand` in `target`, with so many `movk`s. */
export function moveLines(target: string, bits: number, patches: number, operand = 1): string {
  const patch = (_: unknown, i: number): string => `\nmovk ${target}, #{${operand}:patch${bits}${i}}`;
  return `mov ${target}, #{${operand}:move${bits}}${Array.from({ length: patches }, patch).join("")}`;
}

export function moveImmediate(r: TypedView, patches: number): Form {
  return instruction(moveLines("{0}", r.bits, patches), [r.def, immediate]);
}

/** One operation on two sources, for its result, for its flags, or for both. */
export interface Flagged {
  readonly plain: Form;
  readonly test: Form;
  readonly both: Form;
}

const families = new Map<Form, Flagged>();

/** The family of a `plain` or a `test` form. */
export function familyOf(form: Form): Flagged | undefined {
  return families.get(form);
}

function family(mnemonic: string, testMnemonic: string, r: View, second: Part, hole: (at: number) => string): Flagged {
  const forms = {
    plain: instruction(`${mnemonic} {0}, {1}, ${hole(2)}`, [r.def, r, second]),
    test: instruction(`${testMnemonic} {0}, ${hole(1)}`, [r, second], WRITES_FLAGS),
    both: instruction(`${mnemonic}s {0}, {1}, ${hole(2)}`, [r.def, r, second], WRITES_FLAGS),
  };
  families.set(forms.plain, forms).set(forms.test, forms);
  return forms;
}

type Families = Readonly<Record<`${"add" | "sub" | "and"}${"" | "Immediate"}`, Flagged>>;

/** Assemblers shift an immediate that is a multiple of 4096 by themselves. */
function familiesFor(r: View): Families {
  return {
    add: family("add", "cmn", r, r, (at) => `{${at}}`),
    sub: family("sub", "cmp", r, r, (at) => `{${at}}`),
    and: family("and", "tst", r, r, (at) => `{${at}}`),
    addImmediate: family("add", "cmn", r, immediate, (at) => `#{${at}}`),
    subImmediate: family("sub", "cmp", r, immediate, (at) => `#{${at}}`),
    andImmediate: family("and", "tst", r, immediate, (at) => `#{${at}:hex}`),
  };
}

const WORD_FAMILIES = familiesFor(W);
const LONG_FAMILIES = familiesFor(X);

export function flaggedForms(r: View): Families {
  return r === W ? WORD_FAMILIES : LONG_FAMILIES;
}

export const ADD_IMMEDIATE: Form = LONG_FAMILIES.addImmediate.plain;
export const SUB_IMMEDIATE: Form = LONG_FAMILIES.subImmediate.plain;
export const ADDRESS_OF: Form = instruction("add {0}, {1:sum}", [X.def, MEMORY], { takesAddress: true });
export const JUMP: Form = form("b {0}", [block]);

/** Stands for the real sequence until the frame is known. Operands: the space, its size, its alignment. */
export const ALLOCATE_STACK: Form = instruction("// allocate {0}, {1}, {2}", [X.def, X, immediate], {
  needsFramePointer: true,
  writesFlags: true,
});
