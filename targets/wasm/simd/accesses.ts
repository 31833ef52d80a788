/**
 * The loads and stores that take less than a whole vector: one lane, one value for every lane, or lanes of half the width.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { none, type ValueType } from "../../../core/dag/value_type.ts";
import { type Form, immediate } from "../../../core/machine/form.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, ofType, type Term, tree, typed } from "../../../core/pattern/term.ts";
import { bitcast, load, sextLoad, store, truncStore, zextLoad } from "../../../core/pattern/trees.ts";
import { effect, MEMORY } from "../instructions.ts";
import { addressed, wholeAccesses } from "../patterns/memory.ts";
import { c, p, x } from "../patterns/vocabulary.ts";
import { followedBy } from "../traits.ts";
import { INTEGER_VECTORS, prefixOf, VECTORS } from "../types.ts";
import { EXTEND, SIGNED } from "./ops.ts";

function loader(mnemonic: string, type: ValueType, bits: number): Form {
  return effect(mnemonic, type, [MEMORY], { memory: { kind: "load", bytes: bits / 8 } });
}

function laneAccess(kind: "load" | "store", type: ValueType): Form {
  return effect(`v128.${kind}${type.bits}_lane`, kind === "load" ? type : none, [MEMORY, type, immediate], {
    ...followedBy("lane"),
    memory: { kind, bytes: type.bits / 8 },
  });
}

function laneAccesses(type: ValueType): Pattern[] {
  const { bits, element } = type;
  const loads = bits < 32 ? [zextLoad(bits, addressed), sextLoad(bits, addressed)] : [typed(element, load(addressed))];
  const inserted = (vector: Term, lane: Term, index: Term): Term =>
    typed(type, tree(Op.insertElement, [vector, lane, index]));
  const extracted = tree(Op.extractElement, [ofType(type, x), constant(c)]);
  return [
    ...loads.flatMap((lane) => [
      pattern(typed(type, tree(Op.splat, [lane])), emit(loader(`v128.load${bits}_splat`, type, bits), p)),
      pattern(inserted(x, lane, constant(c)), emit(laneAccess("load", type), p, x, c)),
      ...bits < 32
        ? []
        : [pattern(inserted(constant(0), lane, constant(0)), emit(loader(`v128.load${bits}_zero`, type, bits), p))],
    ]),
    pattern(
      bits < 32 ? truncStore(bits, extracted, addressed) : store(extracted, addressed),
      emit(laneAccess("store", type), p, x, c),
    ),
  ];
}

/** Half of a vector is loaded as one scalar, and then splatted. */
function extendingLoads(type: ValueType): Pattern[] {
  const halves = VECTORS.filter(({ bits }) => bits === 64).map((each) =>
    typed(each, tree(Op.splat, [load(addressed)]))
  );
  return [0, SIGNED].flatMap((how) => {
    const form = loader(`${prefixOf(type)}.load${type.bits / 2}x${type.lanes}_${how ? "s" : "u"}`, type, 64);
    return halves.map((half) => pattern(typed(type, tree(EXTEND, [bitcast(half)], how)), emit(form, p)));
  });
}

export function accessPatterns(): Pattern[] {
  return [
    ...VECTORS.flatMap(wholeAccesses),
    ...VECTORS.flatMap(laneAccesses),
    ...INTEGER_VECTORS.slice(1).flatMap(extendingLoads),
  ];
}
