/**
 * Loads and stores of vectors and of their lanes. `vld1` and `vst1` take any alignment, but no offset: the frame adds
 * one in the scratch register. An address says if it is aligned to 8 bytes, which is quicker. It never claims
 * more, since a false claim traps and the stack keeps no more, whatever a `byval` asks for.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { f64, storeBytes, type ValueType } from "../../../core/dag/value_type.ts";
import type { MemoryAccess } from "../../../core/machine/form.ts";
import { alignment, either, isPlain, less, minus, within } from "../../../core/pattern/expressions.ts";
import { at, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, fragment, named, ofType, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { add, load, store, truncStore, zextLoad } from "../../../core/pattern/trees.ts";
import { asm, having, imm, type Piece, piece } from "../../kit/asm.ts";
import { c, k, negated, p, self, x } from "../../kit/vocabulary.ts";
import { ARM } from "../instruction_set.ts";
import { ALIGNED, D, R } from "../registers.ts";
import { D_VECTORS, VECTORS } from "../vector_types.ts";
import { HALVES, isQuad, listOf, NARROW_LANES, WIDENABLE } from "./views.ts";

/** Only a guess at what one instruction can add, since the frame adds any offset. */
const { isSmall } = ARM;

export const ADDRESS_FRAGMENTS: Readonly<Record<string, Pattern[]>> = {
  bare: [
    pattern(add(x, constant(c)), at({ base: x, offset: c }), { when: either(isSmall(c), isSmall(negated(c))) }),
    pattern(x, at({ base: x })),
  ],
};

const place = fragment("bare")(p);

/** The address of an access that can step it by its own size. */
function address(kind: MemoryAccess["kind"], bytes: number, align = 1): Piece {
  return piece`${R.at(p, { least: 0, most: 0 }, align > 1 ? String(8 * align) : "bare")}${
    having({ memory: { kind, bytes } })
  }`;
}

function wholeAccesses(type: ValueType): Pattern[] {
  const bytes = storeBytes(type);
  const loading = (from: Term): Tree => named(self, typed(type, load(from)));
  const storing = (to: Term): Tree => named(self, store(ofType(type, x), to));
  const listed = (isQuad(type) ? [8, 1] : [1]).flatMap((align) => {
    const size = align > 1 ? 64 : 8;
    const when = isQuad(type) ? less(align - 1, alignment(self)) : less(alignment(self), 4);
    const options = { when: isQuad(type) && align === 1 ? undefined : when, priority: 1 };
    return [
      pattern(loading(place), asm`vld1.${size} ${listOf(type)}, ${address("load", bytes, align)}`, options),
      pattern(storing(place), asm`vst1.${size} ${listOf(type, x)}, ${address("store", bytes, align)}`, options),
    ];
  });
  if (!D_VECTORS.includes(type)) return listed;
  return [
    ...listed,
    pattern(loading(fragment("aligned")(p)), asm`vldr ${D.out}, ${R.at(p, ALIGNED)}`),
    pattern(storing(fragment("aligned")(p)), asm`vstr ${D(x)}, ${R.at(p, ALIGNED)}`),
  ];
}

function loadedLane({ bits, element }: ValueType): Tree {
  return bits < 32 ? zextLoad(bits, place) : typed(element, load(place));
}

function laneLoads(type: ValueType): Pattern[] {
  const { bits } = type;
  const perDouble = 64 / bits;
  const inserted = typed(type, tree(Op.insertElement, [x, loadedLane(type), constant(k)]));
  return (isQuad(type) ? HALVES : [D]).map((V, half) => {
    const first = half * perDouble;
    const output = asm`vld1.${bits} {{${V.tied(x)}[${imm(minus(k, first))}]}, ${address("load", bits / 8)}`;
    return pattern(inserted, output, { when: within(k, first, first + perDouble - 1) });
  });
}

function laneStore(type: ValueType): Pattern {
  const { bits } = type;
  const lane = tree(Op.extractElement, [ofType(type, x), constant(k)]);
  const match = bits < 32 ? truncStore(bits, lane, place) : store(lane, place);
  return pattern(named(self, match), asm`vst1.${bits} {{${D(x)}[${imm(k)}]}, ${address("store", bits / 8)}`, {
    when: isPlain(self),
  });
}

export function memoryPatterns(): Pattern[] {
  return [
    ...[...VECTORS, f64].flatMap(wholeAccesses),
    ...NARROW_LANES.flatMap(laneLoads),
    ...WIDENABLE.map(laneStore),
    ...VECTORS.filter(({ bits }) => bits < 64).map((type) =>
      pattern(
        typed(type, tree(Op.splat, [loadedLane(type)])),
        asm`vld1.${type.bits} ${listOf(type, undefined, "[]")}, ${address("load", type.bits / 8)}`,
      )
    ),
  ];
}
