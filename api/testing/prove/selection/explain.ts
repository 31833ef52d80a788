/**
 * Reads a counterexample to a pattern out of Z3's model.
 *
 * @module
 */

import { isLoad, Op } from "../../../../core/dag/op.ts";
import type { Bits } from "../../../../core/meaning/bits.ts";
import { packedBits } from "../../../../core/meaning/nodes.ts";
import { asIr, constantText, type Shown } from "../counterexample.ts";
import { withFunctions } from "../smt/script.ts";
import { type Solver, valuesIn } from "../smt/z3.ts";
import type { Verdict } from "../verdict.ts";
import type { Claim } from "./claim.ts";
import { type Matched, opIn } from "./matched.ts";

/** Requires: the claim's refutation has been assumed, and is satisfiable. */
export async function explain({ proof, matching, comparisons }: Claim, solver: Solver): Promise<Verdict> {
  const { formula, duties } = proof;
  const values = new Map(matching.nodes.map((node) => [node, packedBits(node.value)]));
  const terms = [
    ...values.values(),
    ...duties.map(({ claim }) => claim),
    ...comparisons.flatMap(({ wanted, given }) => [wanted, given]),
  ];
  const names = terms.map((term) => formula.script.define(formula.textOf(term), term.type.bits));
  const model = await valuesIn(withFunctions(formula.text, (name) => `(bv${name} a b)`), names, solver);
  const valueOf = (term: Bits): bigint => model[terms.indexOf(term)];
  const shown = new Map<Matched, Shown>();
  for (const [node, bits] of values) {
    const { typed, type, operands } = node;
    const op = opIn(typed);
    const isInput = operands.length === 0 && op !== Op.constant && op !== Op.vectorConstant;
    const name = [...matching.bindings].find(([, each]) => each === node)?.[0].name ?? `v${shown.size}`;
    shown.set(node, {
      op,
      type,
      attribute: typed.attribute ?? 0,
      operands: operands.map((each) => shown.get(each)!),
      parameter: isInput ? name : undefined,
      bits: operands.length === 0 || isLoad(op) ? valueOf(bits) : undefined,
    });
  }
  const { fault } = duties.find(({ claim }) => valueOf(claim) === 0n)!;
  const remarks = comparisons.filter(({ what }) => fault.startsWith(what)).map(({ type, wanted, given }) =>
    `It should be ${constantText(type, valueOf(wanted))}, but the instructions give ${
      constantText(type, valueOf(given))
    }.`
  );
  return {
    status: "wrong",
    detail: fault,
    counterexample: asIr(shown.get(matching.root)!, [`Here ${fault}.`, ...remarks]),
  };
}
