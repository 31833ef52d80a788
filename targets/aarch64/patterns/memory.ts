/**
 * Loads, stores and their addresses. What an address can hold depends on the size of the access, so
 * each size has a fragment.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { type Form, symbol } from "../../../core/machine/form.ts";
import {
  alignment,
  all,
  bitAnd,
  equal,
  isFalse,
  less,
  oneOf,
  opOf,
  uses,
  within,
} from "../../../core/pattern/expressions.ts";
import { at, emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, named, primitive, type Term, typed } from "../../../core/pattern/term.ts";
import { add, load, sextLoad, shl, store, truncStore, zextLoad } from "../../../core/pattern/trees.ts";
import { isAccessOffset } from "../immediates.ts";
import { loadForm, pairForm, storeForm, storeZeroForm, transfersOf } from "../instructions.ts";
import { FLOATS, INTEGERS, pure, Q, type TypedView, VECTORS, W, X } from "../views.ts";
import { isNear } from "./leaves.ts";
import { addressFor, c, held, p, plain, s, self, symbolLeaf, WORD_EXTENSIONS, x, y } from "./vocabulary.ts";

const isOffset = primitive("isAccessOffset", (offset, bytes) => isAccessOffset(Number(offset), Number(bytes)));

function addressPatterns(bytes: number, page: Form): Pattern[] {
  // A sum with more users than a load and a store is likely to be computed anyway.
  const isSparing = all(within(uses(self), 1, bytes === 16 ? 1 : 2), isFalse(oneOf(Op.mul, opOf(x), opOf(y))));
  const sum = (index: Term, output: Output): Pattern =>
    pattern(named(self, add(x, index)), output, { when: isSparing, recompute: true });
  const indexed = ([mode, index]: readonly [string, Term]): Pattern[] => [
    sum(index, at({ base: x, index: y, mode })),
    sum(shl(index, constant(Math.log2(bytes))), at({ base: x, index: y, scale: bytes, mode })),
  ];
  const isAligned = all(less(bytes - 1, alignment(s)), equal(bitAnd(s, bytes - 1), 0));
  return [
    pattern(add(x, constant(c)), at({ base: x, offset: c }), {
      when: isOffset(c, bytes),
      recompute: true,
      priority: 1,
    }),
    ...WORD_EXTENSIONS.flatMap(indexed),
    ...indexed(["", y]),
    pattern(symbolLeaf, at({ base: emit(page, s), symbol: s }), { when: all(isNear, isAligned) }),
    pattern(x, at({ base: x })),
  ];
}

export function addressFragments(): Record<string, Pattern[]> {
  const page = pure("adrp {0}, {1:page}", [X.def, symbol]);
  return Object.fromEntries([1, 2, 4, 8, 16].map((bytes) => [`address${bytes}`, addressPatterns(bytes, page)]));
}

const NARROW = [[8, "b"], [16, "h"], [32, ""]] as const;

/** A volatile or atomic access has a form of its own, which the peephole never pairs. */
function wholeAccesses(r: TypedView, values: readonly TypedView[]): Pattern[] {
  const bytes = r.bits / 8;
  const place = addressFor(bytes);
  const forms = transfersOf(r);
  const loadAlone = loadForm("ldr", r, bytes);
  const storeAlone = storeForm("str", r, bytes);
  return values.flatMap((value) => [
    plain(typed(value.type, load(place)), emit(forms.load, p)),
    plain(store(held(value, x), place), emit(forms.store, x, p)),
    pattern(typed(value.type, load(place)), emit(loadAlone, p)),
    pattern(store(held(value, x), place), emit(storeAlone, x, p)),
  ]);
}

function zeroStores(r: TypedView): Pattern[] {
  const bytes = r.bits / 8;
  const form = storeZeroForm("str", r, bytes, transfersOf(r).storePair);
  return [r, ...FLOATS.filter(({ bits }) => bits === r.bits)]
    .map(({ type }) => plain(store(typed(type, constant(0)), addressFor(bytes)), emit(form, p)));
}

function narrowAccesses([bits, suffix]: typeof NARROW[number]): Pattern[] {
  const bytes = bits / 8;
  const place = addressFor(bytes);
  return [
    pattern(zextLoad(bits, place), emit(loadForm(`ldr${suffix}`, W, bytes), p)),
    ...INTEGERS.filter((r) => r.bits > bits).map((r) =>
      pattern(typed(r.type, sextLoad(bits, place)), emit(loadForm(`ldrs${suffix || "w"}`, r, bytes), p))
    ),
    pattern(truncStore(bits, x, place), emit(storeForm(`str${suffix}`, W, bytes), x, p)),
    pattern(truncStore(bits, constant(0), place), emit(storeZeroForm(`str${suffix}`, W, bytes), p)),
  ];
}

/** These pair, unlike the other narrow accesses. */
function wordAccesses(): Pattern[] {
  const place = addressFor(4);
  const words = transfersOf(W);
  return [
    plain(zextLoad(32, place), emit(words.load, p)),
    plain(sextLoad(32, place), emit(loadForm("ldrsw", X, 4, pairForm("ldpsw", "load", X, 4)), p)),
    plain(truncStore(32, x, place), emit(words.store, x, p)),
  ];
}

export function memoryPatterns(): Pattern[] {
  return [
    ...[...INTEGERS, ...FLOATS].flatMap((r) => wholeAccesses(r, [r])),
    ...wholeAccesses(Q, [Q, ...VECTORS]),
    ...INTEGERS.flatMap(zeroStores),
    ...wordAccesses(),
    ...NARROW.flatMap(narrowAccesses),
  ];
}
