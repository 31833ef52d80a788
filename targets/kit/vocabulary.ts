/**
 * The variables and the kinds of pattern that every target needs.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import type { ValueType } from "../../core/dag/value_type.ts";
import type { OffsetRange } from "../../core/machine/form.ts";
import { all, bitAnd, equal, minus, uses, within } from "../../core/pattern/expressions.ts";
import { at, type Output, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  named,
  ofType,
  primitive,
  type Term,
  type Tree,
  tree,
  typed,
  type Variable,
  variables,
} from "../../core/pattern/term.ts";
import { add, load, sextLoad, shl, store, truncStore, zextLoad } from "../../core/pattern/trees.ts";

const VARIABLES = variables("x", "y", "z", "w", "c", "k", "n", "cc", "s", "p", "self");
/** The first operand. */
export const x: Variable = VARIABLES.x;
/** The second operand. */
export const y: Variable = VARIABLES.y;
/** The third operand. */
export const z: Variable = VARIABLES.z;
/** The fourth operand. */
export const w: Variable = VARIABLES.w;
/** A constant. */
export const c: Variable = VARIABLES.c;
/** A count. */
export const k: Variable = VARIABLES.k;
/** Another count. */
export const n: Variable = VARIABLES.n;
/** A condition. */
export const cc: Variable = VARIABLES.cc;
/** A symbol. As a number, it is the symbol's offset. */
export const s: Variable = VARIABLES.s;
/** An address. */
export const p: Variable = VARIABLES.p;
/** The matched node itself. */
export const self: Variable = VARIABLES.self;

/** Matches a symbol's address as `s`. */
export const symbolLeaf: Tree = named(s, tree(Op.symbol, []));
/** The symbol `s` without its offset. */
export const bareSymbol: Output = at({ symbol: s, offset: minus(0, s) });

/** Zero minus a value. */
export function negated(value: Expression): Expression {
  return minus(0, value);
}

/** A function from a matched condition, or any other small number, to the target's own number for it. */
export function lookUp(
  name: string,
  table: Readonly<Record<number, number | undefined>>,
): (key: Expression) => Expression {
  return primitive(name, (key) => BigInt(table[Number(key)]!));
}

/** Mnemonics, or other facts, by the names of operations. */
export type ByOperation<Fact = string> = Readonly<Partial<Record<keyof typeof Op, Fact>>>;

/** A pattern for each operation of the table, which gives a value of `type` from these operands. */
export function operations<Fact>(
  type: ValueType,
  operands: readonly Term[],
  table: ByOperation<Fact>,
  output: (fact: Fact, op: Op) => Output,
  options?: Parameters<typeof pattern>[2],
): Pattern[] {
  return Object.entries(table).map(([name, fact]) => {
    const op = Op[name as keyof typeof Op];
    return pattern(typed(type, tree(op, operands)), output(fact, op), options);
  });
}

/** What loads and stores a value. Each reads its address from `p`, and a store its value from `x`. */
export interface Accesses {
  /** Fills the rest of the register with zeros. */
  readonly load: Output;
  /** Fills it with the sign. */
  readonly signedLoad?: Output;
  /** Writes only the value's low bits. */
  readonly store: Output;
}

/** The patterns that move `bits` between a register of `type` and `place`, which must bind `p`. */
export function accesses(type: ValueType, bits: number, place: Term, forms: Accesses): Pattern[] {
  const value = ofType(type, x);
  const { signedLoad } = forms;
  if (bits === type.bits) {
    return [pattern(typed(type, load(place)), forms.load), pattern(store(value, place), forms.store)];
  }
  return [
    pattern(typed(type, zextLoad(bits, place)), forms.load),
    ...signedLoad ? [pattern(typed(type, sextLoad(bits, place)), signedLoad)] : [],
    pattern(truncStore(bits, value, place), forms.store),
  ];
}

/** A fragment for addresses: a register and an offset in the range, or two registers, one times any of `scales`. */
export function addressPatterns(
  { least, most, step = 1, withIndex }: OffsetRange,
  scales: readonly number[] = [],
): Pattern[] {
  const isOffset = all(within(c, least, most), equal(bitAnd(c, step - 1), 0));
  // A sum with more users than a load and a store is likely to be computed anyway.
  const sparing = { when: within(uses(self), 1, 2), recompute: true };
  const indexed = (scale: number): Pattern =>
    pattern(
      named(self, add(x, scale === 1 ? y : shl(y, constant(Math.log2(scale))))),
      at({ base: x, index: y, scale }),
      sparing,
    );
  return [
    ...withIndex
      ? [pattern(add(add(x, y), constant(c)), at({ base: x, index: y, offset: c }), { when: isOffset, priority: 2 })]
      : [],
    pattern(add(x, constant(c)), at({ base: x, offset: c }), { when: isOffset, recompute: true, priority: 1 }),
    ...scales.map(indexed),
    pattern(x, at({ base: x })),
  ];
}
