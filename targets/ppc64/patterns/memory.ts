/**
 * Loads and stores of scalars. An address is a base and a 16-bit offset (the D form), the same with a multiple of four
 * (the DS form), or a base and an index (the X form, whose mnemonics end in `x`).
 *
 * @module
 */

import {
  add,
  addressPatterns,
  alignment,
  all,
  asm,
  at,
  bindsLocally,
  bitAnd,
  c,
  constant,
  type Emit,
  equal,
  type Expression,
  f32,
  f64,
  fits,
  fragment,
  i32,
  i64,
  isFalse,
  load,
  named,
  type OffsetRange,
  ofType,
  oneOf,
  Op,
  opOf,
  p,
  type Pattern,
  pattern,
  type PatternSet,
  type Piece,
  type RegisterView,
  s,
  self,
  sextLoad,
  store,
  symbolLeaf,
  type Term,
  type Tree,
  tree,
  truncStore,
  typed,
  uses,
  type ValueType,
  within,
  x,
  y,
  zextLoad,
} from "../../kit/mod.ts";
import { slotLeaf } from "../frame.ts";
import { ANY_OFFSET, NO_OFFSET, WORD_OFFSET } from "../registers.ts";
import { D, S } from "./float.ts";
import { fromToc, highPart, lowPart, R, WIDTHS, withConstant } from "./integer.ts";

/** Any address, for an instruction that has only the X form. */
export const indexed: Term = fragment("indexed")(p);
export const indexedMemory: Piece = R.at(p, NO_OFFSET, "x");

function withOffset(offsets: OffsetRange): Pattern[] {
  const { step = 1 } = offsets;
  const isAligned = (offset: Expression): Expression => equal(bitAnd(offset, step - 1), 0);
  return [
    pattern(symbolLeaf, at({ base: asm`${fromToc(R.out, s)}`, symbol: s, mode: "toc@l" }), {
      when: all(bindsLocally(s), fits(s, 24), isAligned(s), isAligned(alignment(s))),
    }),
    pattern(add(slotLeaf, constant(c)), at({ base: s, offset: c }), {
      when: fits(c, 31),
      recompute: true,
      priority: 2,
    }),
    pattern(add(x, constant(c)), at({ base: withConstant("addis", highPart(c)), offset: lowPart(c) }), {
      when: all(isFalse(fits(c, 16)), fits(highPart(c), 16), isAligned(c)),
    }),
    ...addressPatterns(offsets),
  ];
}

/** A sum with more users than a load and a store is likely to be computed anyway. */
function sums(when: Expression): Pattern {
  return pattern(named(self, add(x, y)), at({ base: x, index: y }), {
    when: all(when, within(uses(self), 1, 2)),
    recompute: true,
  });
}

/** A way to access memory: the address that it matches, and an instruction's text from its stem on. */
interface Way {
  readonly place: Term;
  readonly text: (stem: string, register: Piece) => Emit;
}

function waysFor(offsets: OffsetRange): Way[] {
  return [
    { place: fragment("sum")(p), text: (stem, register) => asm`${stem}x ${register}, ${indexedMemory}` },
    {
      place: fragment(offsets === WORD_OFFSET ? "wordOffset" : "offset")(p),
      text: (stem, register) => asm`${stem} ${register}, ${R.at(p, offsets)}`,
    },
  ];
}

function loads(match: (place: Term) => Tree, view: RegisterView, stem: string): Pattern[] {
  return waysFor(stem === "ld" || stem === "lwa" ? WORD_OFFSET : ANY_OFFSET)
    .map(({ place, text }, i) => pattern(match(place), text(stem, view.out), { priority: 1 - i }));
}

function stores(match: (place: Term) => Tree, view: RegisterView, stem: string): Pattern[] {
  return waysFor(stem === "std" ? WORD_OFFSET : ANY_OFFSET)
    .map(({ place, text }, i) => pattern(match(place), text(stem, view(x)), { priority: 1 - i }));
}

function whole(type: ValueType, view: RegisterView, loading: string, storing: string): Pattern[] {
  return [
    ...loads((place) => typed(type, load(place)), view, loading),
    ...stores((place) => store(ofType(type, x), place), view, storing),
  ];
}

/** No instruction loads a byte with its sign. */
function narrow(type: ValueType, bits: number, letter: string): Pattern[] {
  return [
    ...loads((place) => typed(type, zextLoad(bits, place)), R, `l${letter}z`),
    ...bits > 8 ? loads((place) => typed(type, sextLoad(bits, place)), R, `l${letter}a`) : [],
    ...stores((place) => truncStore(bits, ofType(type, x), place), R, `st${letter}`),
  ];
}

function byteReversed(type: ValueType, letter: string): Pattern[] {
  return [
    pattern(typed(type, tree(Op.bswap, [load(indexed)])), asm`l${letter}brx ${R.out}, ${indexedMemory}`),
    pattern(store(typed(type, tree(Op.bswap, [x])), indexed), asm`st${letter}brx ${R(x)}, ${indexedMemory}`, {
      priority: 2,
    }),
  ];
}

export function memorySelection(): PatternSet {
  return {
    patterns: [
      ...whole(i32, R, "lwz", "stw"),
      ...whole(i64, R, "ld", "std"),
      ...whole(f32, S, "lfs", "stfs"),
      ...whole(f64, D, "lfd", "stfd"),
      ...loads((place) => typed(f64, tree(Op.fpext, [load(place)])), D, "lfs"),
      ...WIDTHS.flatMap((
        [type, letter],
      ) => [...narrow(type, 8, "b"), ...narrow(type, 16, "h"), ...byteReversed(type, letter)]),
      ...narrow(i64, 32, "w"),
    ],
    fragments: {
      offset: withOffset(ANY_OFFSET),
      wordOffset: withOffset(WORD_OFFSET),
      sum: [sums(isFalse(oneOf(Op.constant, opOf(x), opOf(y))))],
      indexed: [
        pattern(add(slotLeaf, constant(c)), at({ base: s, offset: c }), { when: fits(c, 31), recompute: true }),
        sums(1),
        pattern(x, at({ base: x })),
      ],
    },
  };
}
