/**
 * Constants, addresses, and the loads and stores that are not atomic.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i1, i16, i32, i64, integer, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { type Form, immediate, symbol } from "../../../core/machine/form.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import {
  addressSpace,
  alignment,
  all,
  fits,
  isAtomic,
  isFalse,
  isInvariant,
  isPlain,
  within,
} from "../../../core/pattern/expressions.ts";
import { at, emit, type Output, type Pattern, pattern, type PatternSet } from "../../../core/pattern/pattern.ts";
import {
  constant,
  fragment,
  named,
  ofType,
  primitive,
  type Term,
  type Tree,
  tree,
  typed,
} from "../../../core/pattern/term.ts";
import { add, load, sextLoad, store, truncStore, zextLoad } from "../../../core/pattern/trees.ts";
import { FROM_GENERIC, TO_GENERIC } from "../../../core/target/address_space.ts";
import { accessForm, NON_COHERENT, qualifiers, shapeOf, VOLATILE } from "../accesses.ts";
import { ADDRESS_SPACES, bitsSuffix, input, output, pure, type Source, Space, spaceSuffix } from "../instructions.ts";
import { CLASSES, INTEGERS } from "../registers.ts";
import { c, giving, p, s, self, x } from "./vocabulary.ts";

/** The address of an access, as `p`. */
export const addressed: Term = fragment("address")(p);

/** The address of a symbol, or of a frame slot in the given space. The `frame` phase puts the right instruction in its place. */
export const ADDRESS_OF: Form = pure("address-of {0}, {1}, {2};", [output(i64), symbol, immediate]);

/** The printer writes such a constant in place wherever it can. */
export const CONSTANTS: ReadonlyMap<RegisterClass, Form> = new Map(
  [i1, i16, i32, i64].map((
    type,
  ) => [CLASSES.get(type)!, pure(`mov${bitsSuffix(type)} {0}, {1};`, [output(type), immediate])]),
);

const symbolLeaf = named(s, tree(Op.symbol, []));
const slotLeaf = named(s, tree(Op.slot, []));
const localSlot = tree(FROM_GENERIC, [slotLeaf], Space.local);

const qualifiersFor = primitive(
  "qualifiersFor",
  (space, plain, invariant, align) => {
    const flags = !plain ? VOLATILE : invariant && Number(space) === Space.global ? NON_COHERENT : 0;
    return BigInt(qualifiers(Number(space), flags, Number(align)));
  },
);

export function addressFragment(): PatternSet["fragments"] {
  const offset = { when: fits(c, 31), recompute: true };
  return {
    address: [
      pattern(add(x, constant(c)), at({ base: x, offset: c }), offset),
      pattern(add(slotLeaf, constant(c)), at({ base: s, offset: c }), offset),
      pattern(add(localSlot, constant(c)), at({ base: s, offset: c }), offset),
      pattern(localSlot, at({ base: s }), { recompute: true }),
      pattern(symbolLeaf, at({ symbol: s })),
      pattern(slotLeaf, at({ base: s })),
      pattern(x, at({ base: x })),
    ],
  };
}

/** A misaligned access would trap, so it matches nothing. */
function access(match: Tree, made: Form, ...values: Output[]): Pattern {
  const how = qualifiersFor(addressSpace(self), isPlain(self), isInvariant(self), alignment(self));
  const isAligned = within(alignment(self), shapeOf(made)!.bytes, Number.MAX_SAFE_INTEGER);
  return pattern(named(self, match), emit(made, ...values, p, how), { when: all(isFalse(isAtomic(self)), isAligned) });
}

function storing(type: ValueType, bits: number): Form {
  const value: Source = { ...input(type), literal: integer(bits) };
  return accessForm("st", `b${bits}`, value);
}

function wholeAccesses(type: ValueType): Pattern[] {
  const bits = totalBits(type);
  return [
    access(typed(type, load(addressed)), accessForm("ld", `b${bits}`, output(type))),
    access(store(ofType(type, x), addressed), storing(type, bits), x),
  ];
}

function partAccesses(type: ValueType): Pattern[] {
  return [8, 16, 32].filter((bits) => bits < type.bits).flatMap((bits) => [
    access(typed(type, zextLoad(bits, addressed)), accessForm("ld", `u${bits}`, output(type))),
    access(typed(type, sextLoad(bits, addressed)), accessForm("ld", `s${bits}`, output(type))),
    access(truncStore(bits, ofType(type, x), addressed), storing(type, bits), x),
  ]);
}

function casts(space: Space): Pattern[] {
  return [[TO_GENERIC, "cvta"] as const, [FROM_GENERIC, "cvta.to"] as const].map(([op, name]) =>
    pattern(
      tree(op, [x], space),
      emit(pure(`${name}${spaceSuffix(space)}.u64 {0}, {1};`, [output(i64), input(i64)]), x),
    )
  );
}

const bothLanes = primitive("bothLanes", (lane) => BigInt.asIntN(32, BigInt.asUintN(16, lane) * 0x10001n));

export function memoryPatterns(): Pattern[] {
  const types = [...CLASSES.keys()];
  return [
    ...types.map((type) =>
      pattern(typed(type, constant(c)), emit(CONSTANTS.get(CLASSES.get(type)!)!, type.lanes ? bothLanes(c) : c))
    ),
    pattern(symbolLeaf, emit(ADDRESS_OF, s, 0)),
    pattern(slotLeaf, emit(ADDRESS_OF, at({ base: s }), Space.generic)),
    giving(i64, add(slotLeaf, constant(c)), emit(ADDRESS_OF, at({ base: s, offset: c }), Space.generic), fits(c, 31)),
    pattern(localSlot, emit(ADDRESS_OF, at({ base: s }), Space.local)),
    ...ADDRESS_SPACES.listed.flatMap(casts),
    ...types.filter((type) => type !== i1).flatMap(wholeAccesses),
    ...INTEGERS.flatMap(partAccesses),
  ];
}
