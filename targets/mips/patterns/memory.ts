/**
 * Loads, stores and atomics. A word that is not aligned takes two instructions, which each move the bytes on one side of
 * a word boundary.
 *
 * @module
 */

import {
  accesses,
  type ActionEntry,
  actions,
  addressPatterns,
  alignment,
  asm,
  type AtomicAccess,
  constant,
  displaced,
  earlyDef,
  type Emit,
  type Features,
  form,
  fragment,
  having,
  i32,
  isFalse,
  less,
  load,
  named,
  type Node,
  ofType,
  Op,
  type Output,
  p,
  type Pattern,
  pattern,
  type PatternSet,
  type Piece,
  piece,
  self,
  store,
  synchronizes,
  type Term,
  tree,
  truncStore,
  typed,
  updatingAtomically,
  use,
  x,
  y,
} from "../../kit/mod.ts";
import { R } from "../forms.ts";
import { GENERAL } from "../registers.ts";
import { symbolAddress } from "./symbols.ts";

export const place: Term = fragment("address")(p);

/** Either end of a `wordAddress` is within reach. */
export function addressFragments(features: Features): PatternSet["fragments"] {
  return {
    address: [symbolAddress(features), ...addressPatterns({ least: -0x8000, most: 0x7fff })],
    wordAddress: addressPatterns({ least: -0x8000, most: 0x7fff - 3 }),
  };
}

export function loading(mnemonic: string, bytes: number, result: Piece, address: Output = p): Emit {
  return asm`${mnemonic} ${result}, ${R.at(address)}${having({ memory: { kind: "load", bytes } })}`;
}

export function storing(mnemonic: string, bytes: number, value: Piece, address: Output = p): Emit {
  return asm`${mnemonic} ${value}, ${R.at(address)}${having({ memory: { kind: "store", bytes } })}`;
}

const ZERO = piece`$zero`;

function aligned(): Pattern[] {
  return ([[1, "b"], [2, "h"], [4, "w"]] as const).flatMap(([bytes, size]) => {
    const zero = typed(i32, constant(0));
    return [
      ...accesses(i32, 8 * bytes, place, {
        load: loading(`l${size}${bytes < 4 ? "u" : ""}`, bytes, R.out),
        signedLoad: loading(`l${size}`, bytes, R.out),
        store: storing(`s${size}`, bytes, R(x)),
      }),
      pattern(bytes < 4 ? truncStore(8 * bytes, zero, place) : store(zero, place), storing(`s${size}`, bytes, ZERO)),
    ];
  });
}

function misaligned(): Pattern[] {
  const word = fragment("wordAddress")(p);
  const lastByte = displaced(p, 3);
  const options = { when: less(alignment(self), 4), priority: 1 };
  const stores = (value: Term, register: Piece): Pattern =>
    pattern(
      named(self, store(value, word)),
      [storing("swl", 4, register, lastByte), storing("swr", 4, register)],
      options,
    );
  return [
    pattern(
      named(self, typed(i32, load(word))),
      loading("lwr", 4, R.tied(loading("lwl", 4, R.out, lastByte))),
      options,
    ),
    stores(typed(i32, constant(0)), ZERO),
    stores(ofType(i32, x), R(x)),
  ];
}

/** It goes after the entry that splits misaligned accesses. */
export function misalignedWords(): ActionEntry {
  const when = ({ data }: Node): boolean =>
    (data as AtomicAccess).align < 4 && (data as AtomicAccess).ordering === "none";
  return actions("legal", [Op.load, Op.store], [i32], { when });
}

/** The loop is one form, so no spill can come between its load and its store. */
function exchanges(): Pattern[] {
  const match = named(self, typed(i32, tree(Op.cmpxchg, [p, x, y], 32)));
  const loop = piece`1:
    ll ${R.early}, 0(${R(p)})
    bne ${R.early}, ${R(x)}, 2f
    move $at, ${R(y)}
    sc $at, 0(${R(p)})
    beq $at, $zero, 1b
    nop
    2:`;
  return [
    pattern(match, asm`${loop}`, { when: isFalse(synchronizes(self)) }),
    pattern(match, asm`sync\n${loop}\nsync`),
  ];
}

/** Each gives the new value in `$at`, from the old one and the operand. */
const UPDATES: Readonly<Record<string, string>> = {
  xchg: "move $at, {2}",
  add: "addu $at, {0}, {2}",
  and: "and $at, {0}, {2}",
  or: "or $at, {0}, {2}",
  xor: "xor $at, {0}, {2}",
  nand: "and $at, {0}, {2}\nnot $at, $at",
};

/** Other updates, and those of a part of a word, are loops round an exchange. */
export function atomicUpdates(): ActionEntry[] {
  const entry = (fence: string): ActionEntry => {
    const forms = Object.entries(UPDATES).map(([operation, step]) => {
      const lines = [fence, "1:", "ll {0}, 0({1})", step, "sc $at, 0({1})", "beq $at, $zero, 1b", "nop", fence];
      return [operation, form(lines.join("\n").trim(), [earlyDef(GENERAL), use(GENERAL), use(GENERAL)])] as const;
    });
    return updatingAtomically(i32, new Map(forms));
  };
  return [entry("sync"), { ...entry(""), when: ({ data }) => (data as AtomicAccess).ordering === "monotonic" }];
}

export function memoryPatterns(): Pattern[] {
  return [...aligned(), ...misaligned(), ...exchanges(), pattern(tree(Op.fence, []), asm`sync`)];
}
