/**
 * Splits a hard claim into easy ones, by fixing a few bits of its unknowns in every way.
 *
 * Ensures: if no case can hold, neither can the claim.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, type BitsTree, SLICE, widthOf } from "../../../../core/meaning/bits.ts";
import { ANY_OP } from "../../../../core/pattern/term.ts";
import { bitLength } from "../../../../core/support/bits.ts";
import { NormalForms } from "./normal_form.ts";
import { fieldsOf, isA, termsUnder } from "./terms.ts";

const MOST_SIGNS = 2;
const SIGNED: readonly Op[] = [Op.sext, Op.sdiv, Op.srem, Op.mulhs, Op.smulOverflow];

/** A claim, with the terms in which it is normal. */
export interface Case {
  readonly claim: Bits;
  readonly terms: NormalForms;
}

function replaced(claim: Bits, replacements: ReadonlyMap<Bits, Bits>): Case {
  const terms = new NormalForms((term) => replacements.get(term));
  return { claim: terms.ofDeep(claim), terms };
}

function treesUnder(claim: Bits): BitsTree[] {
  return termsUnder(claim).filter((term) => term.kind === "tree");
}

/** The unknown with some of its bits known. The others are new unknowns. */
function fixed(unknown: Bits, start: number, known: Bits): Bits {
  const rest = (side: string, width: number): Bits[] =>
    width === 0 ? [] : [v.unknown(`${(unknown as BitsTree).name!.name} ${side}`, width)];
  return v.packed([...rest("low", start), known, ...rest("high", widthOf(unknown) - start - widthOf(known))]);
}

/** Once signs are known, signed arithmetic is unsigned arithmetic with constants. */
export function bySigns(whole: Case): Case[] {
  const signs = treesUnder(whole.claim).filter(({ op }) => SIGNED.includes(op))
    .flatMap(({ operands }) => operands.map((operand) => whole.terms.of(v.sign(operand))));
  const places = new Map(
    signs.flatMap((sign) =>
      isA(SLICE, sign) && isA(ANY_OP, sign.operands[0]) ? [[sign.operands[0], sign.attribute]] : []
    ),
  );
  if (places.size === 0 || places.size > MOST_SIGNS) return [whole];
  return Array.from({ length: 2 ** places.size }, (_, code) =>
    replaced(
      whole.claim,
      new Map(Array.from(places, ([unknown, place], i) => [unknown, fixed(unknown, place, v.literal(code >> i, 1))])),
    ));
}

/** Once its count is known, a shift only moves fields. A count modulo an odd width takes each value below that. */
export function* byCounts({ claim }: Case): Generator<Case> {
  const shifts = treesUnder(claim).filter(({ op }) => op === Op.shl || op === Op.lshr || op === Op.ashr);
  for (const shift of shifts.sort((a, b) => widthOf(b) - widthOf(a))) {
    const [field] = fieldsOf(shift.operands[shift.operands.length - 1]);
    const count = isA(SLICE, field) && field.attribute === 0 ? field.operands[0] : field;
    const isRemainder = isA(Op.urem, count) && v.unsignedValue(count.operands[1]) === BigInt(widthOf(shift));
    if (!isRemainder && !isA(ANY_OP, count)) continue;
    const bits = Math.min(widthOf(count), bitLength(BigInt(widthOf(shift) - 1)));
    for (let value = 0; value < (isRemainder ? widthOf(shift) : 2 ** bits); value++) {
      const known = isRemainder ? v.literal(value, widthOf(count)) : fixed(count, 0, v.literal(value, bits));
      yield replaced(claim, new Map([[count, known]]));
    }
    return;
  }
}
