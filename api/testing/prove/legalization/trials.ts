/**
 * Runs terms on known values: to check a solver's model, to look for an easy counterexample, and to settle a claim
 * about a few bits by trying every value.
 *
 * @module
 */

import { evaluateScalar } from "../../../../core/dag/evaluate.ts";
import { Op } from "../../../../core/dag/op.ts";
import { type Bits, type BitsTree, JOIN, SLICE, widthOf } from "../../../../core/meaning/bits.ts";
import { ANY_OP } from "../../../../core/pattern/term.ts";
import { Dice } from "../../dice.ts";
import { isA, termsUnder } from "./terms.ts";

const TRIALS = 32;

/** `values` are those of the claim's unknowns, in the order of `unknownsIn`. */
export type Outcome =
  | { readonly kind: "impossible" | "unknown" }
  | { readonly kind: "possible"; readonly values: readonly bigint[] };

export function unknownsIn(claim: Bits): Bits[] {
  return termsUnder(claim).filter((term) => isA(ANY_OP, term));
}

/** All values are signed. A quotient that has no value is zero. */
function apply({ op, type, operands, attribute }: BitsTree, values: readonly bigint[]): bigint {
  const [a, b] = values;
  const lower = widthOf(operands[operands.length - 1]);
  if (op === JOIN) return a << BigInt(lower) | BigInt.asUintN(lower, b);
  if (op === SLICE) return BigInt.asIntN(type.bits, a >> BigInt(attribute));
  return evaluateScalar(op, type, operands[0].type, attribute, values) ?? (op === Op.ashr && a < 0n ? -1n : 0n);
}

/** The term as a function from the values of its unknowns, in the order of `unknownsIn`, to its unsigned value. */
export function functionOf(root: Bits): (given: readonly bigint[]) => bigint {
  const terms = termsUnder(root);
  const places = new Map(terms.map((term, i) => [term, i]));
  const operands = terms.map((term) => term.kind === "tree" ? term.operands.map((each) => places.get(each)!) : []);
  return (given) => {
    const values: bigint[] = [];
    let taken = 0;
    for (const [i, term] of terms.entries()) {
      if (term.kind === "constant") values.push(term.value);
      else if (term.op === ANY_OP) values.push(BigInt.asIntN(widthOf(term), given[taken++]));
      else values.push(apply(term, operands[i].map((place) => values[place])));
    }
    return BigInt.asUintN(widthOf(root), values[values.length - 1]);
  };
}

/** Evaluates terms. Any other unknown is zero. */
export function evaluatorFor(unknowns: readonly Bits[], values: readonly bigint[]): (bits: Bits) => bigint {
  return (bits) => functionOf(bits)(unknownsIn(bits).map((unknown) => values[unknowns.indexOf(unknown)] ?? 0n));
}

export function byExhaustion(claim: Bits): Outcome {
  const widths = unknownsIn(claim).map(widthOf);
  const starts = widths.map((_, i) => widths.slice(0, i).reduce((sum, width) => sum + width, 0));
  const holds = functionOf(claim);
  for (let code = 2 ** widths.reduce((sum, width) => sum + width, 0) - 1; code >= 0; code--) {
    const values = widths.map((width, i) => BigInt((code >> starts[i]) % 2 ** width));
    if (holds(values) === 1n) return { kind: "possible", values };
  }
  return { kind: "impossible" };
}

/** Most faults in a product show for most operands, which a solver may still fail to find. */
export function byTrial(claim: Bits): Outcome {
  const dice = new Dice(1);
  const unknowns = unknownsIn(claim);
  const holds = functionOf(claim);
  for (let trial = 0; trial < TRIALS; trial++) {
    const values = unknowns.map(({ type }) =>
      BigInt.asUintN(type.bits, trial % 2 ? dice.value(type) : dice.bits(type.bits))
    );
    if (holds(values) === 1n) return { kind: "possible", values };
  }
  return { kind: "unknown" };
}
