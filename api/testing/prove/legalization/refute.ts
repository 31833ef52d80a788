/**
 * Asks Z3 whether a claim about bits can hold, in the way that suits the operation: case by case for a long shift, in
 * arithmetic for a product, a quotient, a count of ones or a reduction, and otherwise as a circuit.
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import { Op, OPS } from "../../../../core/dag/op.ts";
import { type Bits, widthOf } from "../../../../core/meaning/bits.ts";
import { Formula } from "../smt/formula.ts";
import { withFunctions, withLets } from "../smt/script.ts";
import { type Solver, valuesIn } from "../smt/z3.ts";
import { byCounts, bySigns, type Case } from "./cases.ts";
import { IntBlaster } from "./int_blasting.ts";
import { termsUnder } from "./terms.ts";
import { byExhaustion, byTrial, functionOf, type Outcome, unknownsIn } from "./trials.ts";

// deno-fmt-ignore
const PRODUCTS: ReadonlySet<Op> = new Set([
  Op.mul, Op.mulhs, Op.mulhu, Op.smulOverflow, Op.umulOverflow, Op.sdiv, Op.udiv, Op.srem, Op.urem,
]);

const LOGIC: readonly Op[] = [Op.and, Op.or, Op.xor];

/** Z3's older simplex solver counts its steps evenly, where the newer may run for minutes within any limit. */
export const ARITHMETIC = { tactic: "(then simplify (using-params smt :arith.solver 2))", steps: 1_000_000 } as const;
/** With so few unknown bits, trying every value is quicker than asking. */
const FEW_BITS = 8;
/** Z3 spends seconds on building a wider multiplier, before it counts any steps. */
const WIDEST_CIRCUIT = 16;
/** Z3 manages shifts of fewer bits by itself. */
const LONG_SHIFT = 24;

const IMPOSSIBLE: Outcome = { kind: "impossible" };

export type Approach = "cases" | "arithmetic" | "circuit";

export function approachTo(nodes: readonly Node[]): Approach {
  const isArithmetic = ({ op, attribute }: Node): boolean =>
    op === Op.reduce ? !LOGIC.includes(attribute) : op === Op.ctpop || PRODUCTS.has(op);
  const isLongShift = ({ op, type, operands }: Node): boolean =>
    (OPS[op].shifts && !type.lanes || [Op.rotl, Op.rotr, Op.fshl, Op.fshr].includes(op)) && type.bits >= LONG_SHIFT &&
    operands[operands.length - 1].op !== Op.constant;
  return nodes.some(isArithmetic) ? "arithmetic" : nodes.some(isLongShift) ? "cases" : "circuit";
}

function hasWideProduct(claim: Bits): boolean {
  return termsUnder(claim).some((term) =>
    term.kind === "tree" && PRODUCTS.has(term.op) && widthOf(term.operands[0]) > WIDEST_CIRCUIT &&
    (OPS[term.op].divides || term.operands.every(({ kind }) => kind === "tree"))
  );
}

/** Equal for claims that differ only in the names of their unknowns, as those of a vector's lanes do. */
function keyOf(claim: Bits): string {
  const numbers = new Map<Bits, number>();
  return termsUnder(claim).map((term, i) => {
    numbers.set(term, i);
    if (term.kind === "constant") return `${term.type.bits}:${term.value}`;
    return `${term.op} ${term.type.bits} ${term.attribute} ${term.operands.map((each) => numbers.get(each))}`;
  }).join(";");
}

type Method = (question: Case, solver: Solver) => Promise<Outcome>;

const inArithmetic: Method = async ({ claim, terms }, solver) => {
  const blaster = new IntBlaster(claim, terms);
  const { system } = blaster;
  system.assume(system.compare("=", blaster.unsigned(claim), 1n));
  const shown = unknownsIn(claim).map((unknown) => system.nameOf(blaster.unsigned(unknown)));
  const question = { text: system.text, ...ARITHMETIC };
  const { outcome } = await solver(question);
  if (outcome !== "sat") return { kind: outcome === "unsat" ? "impossible" : "unknown" };
  const model = await solver({ ...question, shown });
  const values = Array.from(model.values.matchAll(/ (\d+)\)/g), ([, digits]) => BigInt(digits));
  return model.outcome === "sat" && functionOf(claim)(values) === 1n
    ? { kind: "possible", values }
    : { kind: "unknown" };
};

const asCircuit: Method = async ({ claim }, solver) => {
  const unknowns = unknownsIn(claim);
  const formula = new Formula();
  formula.assume(claim);
  const text = withLets(withFunctions(formula.text, (name) => `(bv${name} a b)`));
  const { outcome } = await solver({ text });
  if (outcome !== "sat") return { kind: outcome === "unsat" ? "impossible" : "unknown" };
  return { kind: "possible", values: await valuesIn(text, unknowns.map((each) => formula.textOf(each)), solver) };
};

/** Asks each question once. */
export class Refuter {
  readonly #outcomes = new Map<string, Promise<Outcome>>();

  refute(question: Case, approach: Approach, solver: Solver): Promise<Outcome> {
    return this.#once("whole", question, () => this.#refute(question, approach, solver));
  }

  #once(how: string, { claim }: Case, ask: () => Promise<Outcome>): Promise<Outcome> {
    if (claim.kind === "constant") return Promise.resolve(byExhaustion(claim));
    const key = `${how} ${keyOf(claim)}`;
    if (!this.#outcomes.has(key)) this.#outcomes.set(key, ask());
    return this.#outcomes.get(key)!;
  }

  async #refute(question: Case, approach: Approach, solver: Solver): Promise<Outcome> {
    const { claim } = question;
    if (unknownsIn(claim).reduce((bits, each) => bits + widthOf(each), 0) <= FEW_BITS) return byExhaustion(claim);
    if (approach === "cases" && await this.#refutesAll(byCounts(question), asCircuit, solver) === "impossible") {
      return IMPOSSIBLE;
    }
    if (approach !== "arithmetic") return asCircuit(question, solver);
    const kind = await this.#refutesAll(bySigns(question), inArithmetic, solver);
    if (kind === "impossible") return IMPOSSIBLE;
    // A case that holds says nothing of the claim's own unknowns.
    const whole = kind === "possible" ? await inArithmetic(question, solver) : undefined;
    if (whole?.kind === "possible") return whole;
    const tried = byTrial(claim);
    return tried.kind === "possible" || hasWideProduct(claim) ? tried : asCircuit(question, solver);
  }

  /** Without any cases, nothing is known. */
  async #refutesAll(cases: Iterable<Case>, method: Method, solver: Solver): Promise<Outcome["kind"]> {
    let kind: Outcome["kind"] = "unknown";
    for (const each of cases) {
      ({ kind } = await this.#once(method.name, each, () => method(each, solver)));
      if (kind !== "impossible") break;
    }
    return kind;
  }
}
