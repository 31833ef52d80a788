/**
 * Products and sums of extended lanes, which NEON does on the narrow ones.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { i8, type ValueType } from "../../core/dag/value_type.ts";
import { form } from "../../core/machine/form.ts";
import { allUnextended, averaged } from "../kit/idioms.ts";
import { compute } from "../kit/instruction.ts";
import { hasPieces, listOf, picking, piecewise, window } from "../kit/pieces.ts";
import { extensionFor } from "./extensions.ts";
import { binary, BYTES, INTEGER_VECTORS } from "./views.ts";

export { narrowProduct } from "../kit/products.ts";

const WORDS = INTEGER_VECTORS[2];

const AVERAGES = new Map(
  INTEGER_VECTORS.slice(0, 3).flatMap((r) =>
    ["uhadd", "urhadd", "shadd", "srhadd"].map((mnemonic) => [mnemonic + r.bits, binary(mnemonic, r)])
  ),
);

export function average(truncation: Node, b: DagBuilder): Node | undefined {
  const { type } = truncation;
  const piece = INTEGER_VECTORS.slice(0, 3).find(({ bits }) => bits === type.bits)?.type;
  for (const isRounded of piece ? [true, false] : []) {
    for (const isSigned of [false, true]) {
      const terms = averaged(b, truncation, isSigned, isRounded);
      const chosen = AVERAGES.get(`${isSigned ? "s" : "u"}${isRounded ? "r" : ""}hadd${type.bits}`)!;
      if (!terms) continue;
      return piecewise(
        b,
        type.lanes,
        piece!.lanes,
        (start) => compute(b, chosen, piece!, ...terms.map((term) => window(b, term, start, piece!.lanes))),
      );
    }
  }
  return undefined;
}

const DOTS = ["udot", "sdot"].map((mnemonic) =>
  form(`${mnemonic} {0}, {2}, {3}`, [WORDS.def, WORDS.tied, BYTES.use, BYTES.use], {
    isPure: true,
    extension: extensionFor("dotprod"),
  })
);

/** Adds to four words so that their sum grows by that of `value`, if its lanes are bytes or products of bytes. */
function accumulate(b: DagBuilder, sums: Node, value: Node): Node | undefined {
  const { lanes } = value.type;
  if (value.type.bits !== 32 || lanes % 8 !== 0 || !hasPieces(value.type)) return undefined;
  const factors = value.op === Op.mul ? value.operands : [value, b.constant(value.type, 1)];
  const bytes = [false, true].map((isSigned) => allUnextended(b, factors, i8, isSigned));
  const which = bytes.findIndex(Boolean);
  if (which < 0) return undefined;
  const padded = (source: Node, start: number): Node =>
    picking(b, source, b.constant(source.type, 0), listOf(16, (i) => Math.min(start + i, lanes)));
  return listOf(Math.ceil(lanes / 16), (i) => 16 * i).reduce(
    (total, start) =>
      compute(b, DOTS[which], WORDS.type, total, ...bytes[which]!.map((factor) => padded(factor, start))),
    sums,
  );
}

export function reduceByDots({ op, type, operands: [value], attribute }: Node, b: DagBuilder): Node | undefined {
  const sums = attribute === Op.add ? accumulate(b, b.constant(WORDS.type, 0), value) : undefined;
  return sums && b.node(op, type, [sums], attribute);
}

const MOST_ADDENDS = 17;

/** The vector that these, in any order, are all the slices of. */
function wholeOf(slices: readonly Node[], { lanes }: ValueType): Node | undefined {
  const whole = slices[0].op === Op.shuffle ? slices[0].operands[0] : undefined;
  if (whole?.type.lanes !== slices.length * lanes) return undefined;
  const taken = slices.flatMap(({ op, operands, data }) =>
    op === Op.shuffle && operands[0] === whole ? data as readonly number[] : []
  );
  return new Set(taken.filter((lane) => lane >= 0 && lane < whole.type.lanes)).size === whole.type.lanes
    ? whole
    : undefined;
}

/** A sum of which only the total matters: an accumulator plus a vector, or plus all the slices of a partial reduction. */
export function addByDots({ type, operands }: Node, b: DagBuilder): Node | undefined {
  for (const [sums, addend] of [operands, operands.toReversed()]) {
    if (type === WORDS.type) {
      const slices = [addend];
      for (let i = 0; i < slices.length && slices.length < MOST_ADDENDS;) {
        if (slices[i].op === Op.add) slices.splice(i, 1, ...slices[i].operands);
        else i++;
      }
      const whole = wholeOf(slices, type);
      const total = whole && accumulate(b, sums, whole);
      if (total) return total;
    } else if (type.lanes > WORDS.type.lanes) {
      const front = accumulate(b, window(b, sums, 0, WORDS.type.lanes), addend);
      if (front) {
        return picking(
          b,
          window(b, front, 0, type.lanes),
          sums,
          listOf(type.lanes, (i) => i < 4 ? i : type.lanes + i),
        );
      }
    }
  }
  return undefined;
}
