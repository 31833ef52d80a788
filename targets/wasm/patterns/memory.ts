/**
 * Addresses, loads and stores. An offset is never negative, and its sum with the base never wraps round.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32, none, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { all, knownZeros, less, plus, within } from "../../../core/pattern/expressions.ts";
import { at, emit, type Pattern, pattern, type PatternSet } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  fragment,
  named,
  ofType,
  type Term,
  type Tree,
  tree,
  typed,
} from "../../../core/pattern/term.ts";
import { add, load, sextLoad, store, truncStore, zextLoad } from "../../../core/pattern/trees.ts";
import { ADDRESS_OF, effect, FRAME, MEMORY, SLOT_ADDRESS } from "../instructions.ts";
import { UNWRAPPED_SUM, WHOLE } from "../offsets.ts";
import { classFor, INTEGERS, SCALARS } from "../types.ts";
import { apply, c, k, p, s, x, y } from "./vocabulary.ts";

const HIGHEST = 2 ** 31 - 1;

export const addressed = fragment("address")(p);
export const symbolLeaf = named(s, tree(Op.symbol, []));
const slotLeaf = named(s, tree(Op.slot, []));

/** The addresses within an access that was split, which starts at `x` plus `start`. */
function wholeAndParts(address: Term, start: Expression): Pattern[] {
  const whole = tree(WHOLE, [address]);
  const fitting = (offset: Expression): Expression => within(offset, 0, HIGHEST);
  return [
    pattern(whole, at({ base: x, offset: start }), { when: fitting(start), recompute: true }),
    pattern(add(whole, constant(c)), at({ base: x, offset: plus(start, c) }), {
      when: all(fitting(start), fitting(c), fitting(plus(start, c))),
      recompute: true,
    }),
  ];
}

export function addressFragment(): PatternSet["fragments"] {
  const isOffset = within(c, 0, HIGHEST);
  const recompute = true;
  return {
    address: [
      pattern(tree(UNWRAPPED_SUM, [x, constant(c)]), at({ base: x, offset: c }), { when: isOffset, recompute }),
      pattern(tree(UNWRAPPED_SUM, [x, symbolLeaf]), at({ base: x, symbol: s }), { recompute }),
      pattern(add(x, constant(c)), at({ base: x, offset: c }), {
        when: all(isOffset, less(HIGHEST, knownZeros(x))),
        recompute,
      }),
      ...wholeAndParts(x, 0),
      ...wholeAndParts(tree(UNWRAPPED_SUM, [x, constant(k)]), k),
      pattern(add(slotLeaf, constant(c)), at({ base: s, offset: c }), { when: within(c, 0, 2 ** 24), recompute }),
      pattern(symbolLeaf, at({ symbol: s }), { when: within(s, 0, HIGHEST) }),
      pattern(slotLeaf, at({ base: s })),
      pattern(x, at({ base: x })),
    ],
  };
}

function loading(match: Tree, mnemonic: string, type: ValueType, bits: number): Pattern {
  return pattern(
    typed(type, match),
    emit(effect(mnemonic, type, [MEMORY], { memory: { kind: "load", bytes: bits / 8 } }), p),
  );
}

function storing(match: Tree, mnemonic: string, type: ValueType, bits: number): Pattern {
  return pattern(
    match,
    emit(effect(mnemonic, none, [MEMORY, type], { memory: { kind: "store", bytes: bits / 8 } }), p, x),
  );
}

export function wholeAccesses(type: ValueType): Pattern[] {
  const { name } = classFor(type);
  const bits = totalBits(type);
  return [
    loading(load(addressed), `${name}.load`, type, bits),
    storing(store(ofType(type, x), addressed), `${name}.store`, type, bits),
  ];
}

function partAccesses(type: ValueType): Pattern[] {
  return [8, 16, 32].filter((bits) => bits < type.bits).flatMap((bits) => [
    loading(zextLoad(bits, addressed), `${type.name}.load${bits}_u`, type, bits),
    loading(sextLoad(bits, addressed), `${type.name}.load${bits}_s`, type, bits),
    storing(truncStore(bits, ofType(type, x), addressed), `${type.name}.store${bits}`, type, bits),
  ]);
}

export function memoryPatterns(): Pattern[] {
  return [
    ...SCALARS.flatMap(wholeAccesses),
    ...INTEGERS.flatMap(partAccesses),
    pattern(symbolLeaf, emit(ADDRESS_OF, s)),
    pattern(slotLeaf, emit(SLOT_ADDRESS, at({ base: s }))),
    pattern(add(slotLeaf, constant(c)), emit(SLOT_ADDRESS, at({ base: s, offset: c }))),
    pattern(tree(UNWRAPPED_SUM, [x, y]), apply("i32.add", i32, i32, x, y)),
    pattern(tree(WHOLE, [x]), x),
    pattern(tree(Op.frameAddress, []), emit(FRAME)),
  ];
}
