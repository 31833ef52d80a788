/**
 * Asks Z3 whether a claim about bits can hold: in arithmetic if it multiplies or divides, and then as a circuit.
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import * as v from "../../../../core/meaning/bits.ts";
import type { Bits } from "../../../../core/meaning/bits.ts";
import { ANY_OP } from "../../../../core/pattern/term.ts";
import { Formula } from "../smt/formula.ts";
import { withFunctions } from "../smt/script.ts";
import { type Solver, valuesIn } from "../smt/z3.ts";
import { byCounts, bySigns, type Case } from "./cases.ts";
import { IntBlaster } from "./int_blasting.ts";
import { isA, NormalForms, termsUnder } from "./normal_form.ts";

// deno-fmt-ignore
const ARITHMETIC: ReadonlySet<Op> = new Set([
  Op.mul, Op.mulhs, Op.mulhu, Op.smulOverflow, Op.umulOverflow, Op.sdiv, Op.udiv, Op.srem, Op.urem,
]);

/** Z3's older simplex solver counts its steps evenly, where the newer may run for minutes within any limit. */
const ARITHMETIC_TACTIC = "(then simplify (using-params smt :arith.solver 2))";
/** With so few unknown bits, a circuit is quicker whatever it computes. */
const FEW_BITS = 10;
/** Z3 spends seconds on building a wider multiplier, before it counts any steps. */
const WIDEST_CIRCUIT = 32;
const TRIALS = 16;
const ARITHMETIC_STEPS = 1_000_000;

/** `values` are those of the claim's unknowns, in the order of `unknownsIn`. */
export type Outcome =
  | { readonly kind: "impossible" | "unknown" }
  | { readonly kind: "possible"; readonly values: readonly bigint[] };

export function unknownsIn(claim: Bits): Bits[] {
  return termsUnder(claim).filter((term) => isA(ANY_OP, term));
}

export function suitsArithmetic({ op, attribute }: Node): boolean {
  return op === Op.ctpop || ARITHMETIC.has(op === Op.reduce ? attribute : op);
}

/** The widest product or quotient of two unknown values. */
function widestProduct(claim: Bits): number {
  const isProduct = (term: Bits): boolean =>
    term.kind === "tree" && ARITHMETIC.has(term.op) && term.operands.every(({ kind }) => kind === "tree");
  return Math.max(0, ...termsUnder(claim).filter(isProduct).map((term) => v.widthOf((term as v.BitsTree).operands[0])));
}

/** Evaluates terms. Any unknown that has no value is zero. */
export function evaluatorFor(unknowns: readonly Bits[], values: readonly bigint[]): (bits: Bits) => bigint | undefined {
  const byUnknown = new Map(unknowns.map((unknown, i) => [unknown, values[i]]));
  const terms = new NormalForms((term) =>
    isA(ANY_OP, term) ? v.literal(byUnknown.get(term) ?? 0n, v.widthOf(term)) : undefined
  );
  return (bits) => v.unsignedValue(terms.ofDeep(bits));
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

async function inArithmetic({ claim, terms }: Case, solver: Solver): Promise<Outcome> {
  const blaster = new IntBlaster(claim, terms);
  const { system } = blaster;
  system.assume(system.compare("=", blaster.unsigned(claim), 1n));
  const unknowns = unknownsIn(claim);
  const shown = unknowns.map((unknown) => system.textOf(blaster.unsigned(unknown)));
  const question = { text: system.text, tactic: ARITHMETIC_TACTIC, steps: ARITHMETIC_STEPS };
  const { outcome } = await solver(question);
  if (outcome !== "sat") return { kind: outcome === "unsat" ? "impossible" : "unknown" };
  const model = await solver({ ...question, shown });
  const values = Array.from(model.values.matchAll(/ (\d+)\)/g), ([, digits]) => BigInt(digits));
  return evaluatorFor(unknowns, values)(claim) === 1n ? { kind: "possible", values } : { kind: "unknown" };
}

async function asCircuit({ claim }: Case, solver: Solver): Promise<Outcome> {
  const formula = new Formula();
  formula.assume(claim);
  const text = withFunctions(formula.text, (name) => `(bv${name} a b)`);
  const { outcome } = await solver({ text });
  if (outcome !== "sat") return { kind: outcome === "unsat" ? "impossible" : "unknown" };
  return {
    kind: "possible",
    values: await valuesIn(text, unknownsIn(claim).map((each) => formula.textOf(each)), solver),
  };
}

/** Most faults in a product show for most operands, which a solver may still fail to find. */
function byTrial(claim: Bits): Outcome {
  const unknowns = unknownsIn(claim);
  let state = 1n;
  const next = (): bigint => state = BigInt.asUintN(256, state * 3n ** 161n + 1n);
  for (let trial = 0; trial < TRIALS; trial++) {
    const values = unknowns.map((each) => BigInt.asUintN(v.widthOf(each), trial === 0 ? -1n : next() >> 128n));
    if (evaluatorFor(unknowns, values)(claim) === 1n) return { kind: "possible", values };
  }
  return { kind: "unknown" };
}

type Method = (question: Case, solver: Solver) => Promise<Outcome>;

const IMPOSSIBLE: Outcome = { kind: "impossible" };

/** Asks each question once. */
export class Refuter {
  readonly #outcomes = new Map<Method, Map<string, Promise<Outcome>>>([[inArithmetic, new Map()], [
    asCircuit,
    new Map(),
  ]]);
  readonly #wholes = new Map<string, Promise<Outcome>>();

  /** `isArithmetic` says that the claim is about a product, a quotient or a long sum. */
  refute(question: Case, isArithmetic: boolean, solver: Solver): Promise<Outcome> {
    return remembered(this.#wholes, question.claim, () => this.#refute(question, isArithmetic, solver));
  }

  async #refute(question: Case, isArithmetic: boolean, solver: Solver): Promise<Outcome> {
    const { claim } = question;
    if (unknownsIn(claim).reduce((bits, each) => bits + v.widthOf(each), 0) <= FEW_BITS) {
      return asCircuit(question, solver);
    }
    if (await this.#refutesAll(byCounts(question), asCircuit, solver) === "impossible") return IMPOSSIBLE;
    if (!isArithmetic) return asCircuit(question, solver);
    const kind = await this.#refutesAll(bySigns(question), inArithmetic, solver);
    if (kind === "impossible") return IMPOSSIBLE;
    // A case that holds says nothing of the claim's own unknowns.
    const whole = kind === "possible" ? await inArithmetic(question, solver) : undefined;
    if (whole?.kind === "possible") return whole;
    const tried = byTrial(claim);
    return tried.kind === "possible" || widestProduct(claim) > WIDEST_CIRCUIT ? tried : asCircuit(question, solver);
  }

  /** Without any cases, nothing is known. */
  async #refutesAll(cases: Iterable<Case>, method: Method, solver: Solver): Promise<Outcome["kind"]> {
    let kind: Outcome["kind"] = "unknown";
    for (const each of cases) {
      ({ kind } = await remembered(this.#outcomes.get(method)!, each.claim, () => method(each, solver)));
      if (kind !== "impossible") break;
    }
    return kind;
  }
}

function remembered(
  outcomes: Map<string, Promise<Outcome>>,
  claim: Bits,
  ask: () => Promise<Outcome>,
): Promise<Outcome> {
  if (claim.kind === "constant") {
    return Promise.resolve(claim.value === 0n ? IMPOSSIBLE : { kind: "possible", values: [] });
  }
  const key = keyOf(claim);
  if (!outcomes.has(key)) outcomes.set(key, ask());
  return outcomes.get(key)!;
}
