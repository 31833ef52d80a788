/**
 * Proves selection patterns, by symbolic execution of their instructions and case splitting.
 *
 * Each instance of a pattern is first asked whole. If Z3 gives up, or some meaning needs to know a constant, one
 * constant is given each of its likely values in turn, and one more question covers all its other values:
 *
 *     mul(x, constant(c)) when isPowerOfTwo(c + 1)      c = 0, 1, 3, 7, ...; and then any other c, which the guard rules out
 *
 * So a proof by cases is as complete as any other.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { NotExpressible } from "../../../../core/meaning/bits.ts";
import type { Variable } from "../../../../core/pattern/term.ts";
import type { Meanings, Target } from "../../../../core/support/exported.ts";
import { decide } from "../../../../passes/select/check/typings.ts";
import { literal, withFunctions, withLets, withOpenDivisions } from "../smt/script.ts";
import { type Answer, solveEach, type Solver } from "../smt/z3.ts";
import type { Finding, Verdict } from "../verdict.ts";
import { type Claim, claimFor, type Restriction } from "./claim.ts";
import { explain } from "./explain.ts";
import { type Instance, nodesOf } from "./instances.ts";
import { type Obligation, obligationsOf } from "./obligations.ts";

/** What `provePatterns` may be told. */
export interface PatternProofOptions {
  /** Picks patterns by their names, each of which is a pattern as text. `index` counts them all. */
  readonly only?: (name: string, index: number) => boolean;
}

const PROVED: Verdict = { status: "proved" };
/** A constant that can have more of its likely values than this is not split. */
const MOST_CASES = 2500;
const FEW_CASES = 300;

/** Small numbers and powers of two with their neighbours; and then, sums and differences of two such powers. */
function likelyValues(width: number): bigint[][] {
  const powers = Array.from({ length: width + 1 }, (_, count) => 1n << BigInt(count));
  const small = Array.from({ length: 129 }, (_, i) => BigInt(i));
  const simple = [...small, ...powers.flatMap((power) => [power, power - 1n, power + 1n])];
  const paired = powers.flatMap((one) => powers.flatMap((other) => [one + other, one - other]));
  const wrapped = (values: readonly bigint[]): bigint[] => [
    ...new Set(values.flatMap((value) => [value, -value, ~value]).map((value) => BigInt.asIntN(width, value))),
  ];
  return [wrapped(simple), wrapped([...simple, ...paired])];
}

class PatternProver {
  /** Many instances come to the same question. */
  readonly #settled = new Set<string>();

  constructor(
    private readonly obligation: Obligation,
    private readonly meanings: Meanings,
    private readonly solver: Solver,
  ) {}

  /** The gravest verdict, since a hard instance must not hide a wrong one. */
  async run(): Promise<Verdict> {
    let verdict = PROVED;
    for (const instance of this.obligation.instances) {
      const found = await this.#decide(instance, () => v.TRUE, [], verdict === PROVED);
      if (found.status === "wrong") return found;
      if (verdict === PROVED) verdict = found;
    }
    return verdict;
  }

  /** `spent` are the constants that have been split already. */
  async #decide(
    instance: Instance,
    restriction: Restriction,
    spent: readonly Variable[],
    maySplit = true,
  ): Promise<Verdict> {
    const split = maySplit ? this.#casesOf(instance, spent) : undefined;
    const isProduct = nodesOf(instance.root).some(({ term }) => term.kind === "tree" && term.op === Op.mul);
    // A product by one of a few constants is never easier whole.
    const whole = isProduct && split?.isNarrowed ? undefined : await this.#whole(instance, restriction);
    if (whole && (whole.status === "proved" || whole.status === "wrong" || !split)) return whole;
    const { constant, values } = split!;
    const isOther: Restriction = (matching) =>
      v.all(restriction(matching), ...values.map((value) => v.ne(matching.bindings.get(constant)!.number, value)));
    const areAll = split!.isNarrowed &&
      await this.#isRuledOut(() => claimFor(this.obligation, instance, this.meanings, isOther, true));
    const rest = areAll ? PROVED : await this.#decide(instance, isOther, [...spent, constant]);
    if (rest !== PROVED) return rest;
    for (const value of values) {
      const known = new Map(instance.known).set(constant, value);
      const found = await this.#decide({ ...instance, known }, restriction, spent);
      if (found !== PROVED) return found;
    }
    return PROVED;
  }

  /** The constant that the guard leaves the fewest likely values. */
  #casesOf({ root, types, known }: Instance, spent: readonly Variable[]): Split | undefined {
    const guard = this.obligation.pattern.when ?? 1;
    const splits = nodesOf(root).flatMap(({ term, type }): Split[] => {
      const constant = term.kind === "constant" && typeof term.value === "object" ? term.value as Variable : undefined;
      if (!constant || !type || known.has(constant) || spent.includes(constant)) return [];
      const [simple, all] = likely(type.bits);
      const allowed = (values: readonly bigint[]): bigint[] =>
        values.filter((value) => decide(guard, types, new Map(known).set(constant, value)) !== 0n);
      const few = allowed(simple);
      const more = few.length <= FEW_CASES ? allowed(all) : few;
      return [{ constant, values: more.length <= MOST_CASES ? more : few, isNarrowed: few.length <= FEW_CASES }];
    });
    return splits.sort((one, other) => one.values.length - other.values.length)[0];
  }

  async #whole(instance: Instance, restriction: Restriction): Promise<Verdict> {
    const claim = (onlyGuard: boolean): Claim =>
      claimFor(this.obligation, instance, this.meanings, restriction, onlyGuard);
    try {
      return await this.#ask(claim(false), instance);
    } catch (error) {
      if (!(error instanceof NotExpressible)) throw error;
      const isNeverUsed = await this.#isRuledOut(() => claim(true));
      return isNeverUsed ? PROVED : { status: "not expressible", detail: error.message };
    }
  }

  async #isRuledOut(claim: () => Claim): Promise<boolean> {
    try {
      return await this.#outcomeOf(claim()) === "unsat";
    } catch (error) {
      if (!(error instanceof NotExpressible)) throw error;
      return false;
    }
  }

  async #ask(claim: Claim, { root }: Instance): Promise<Verdict> {
    const outcome = await this.#outcomeOf(claim);
    const { vagueness } = claim.proof;
    if (outcome === "unsat") return PROVED;
    if (outcome === "sat") {
      return vagueness ? { status: "not expressible", detail: vagueness } : explain(claim, this.solver);
    }
    const types = new Set(nodesOf(root).flatMap(({ type }) => type?.bits ? [type.name] : []));
    return { status: "timed out", detail: `at ${[...types].join(" ")}` };
  }

  async #outcomeOf({ proof: { formula }, refutation }: Claim): Promise<"sat" | "unsat" | "unknown"> {
    if (v.unsignedValue(refutation) === 0n) return "unsat";
    formula.assume(refutation);
    if (this.#settled.has(formula.text)) return "unsat";
    const direct = withFunctions(formula.text, (name) => `(bv${name} a b)`);
    // A shift that is a product joins the polynomial around it, and equal quotients need no divider.
    const asProduct = (width: number): string => `(bvmul a (bvshl ${literal(1, width)} b))`;
    const easier = formula.ops.has(Op.mul) && formula.ops.has(Op.shl)
      ? withFunctions(formula.text, (name, width) => name === "shl" ? asProduct(width) : `(bv${name} a b)`)
      : withOpenDivisions(formula.text);
    const { withOpenProducts } = formula;
    const open = withOpenProducts && withOpenDivisions(withOpenProducts);
    const ask = async (text: string): Promise<Answer["outcome"]> =>
      (await this.solver({ text: withLets(text) })).outcome;
    const isEasy = open !== undefined && await ask(open) === "unsat" ||
      easier !== direct && await ask(easier) === "unsat";
    const outcome = isEasy ? "unsat" : await ask(direct);
    if (outcome === "unsat") this.#settled.add(formula.text);
    return outcome;
  }
}

interface Split {
  readonly constant: Variable;
  readonly values: readonly bigint[];
  /** The guard allows few values. */
  readonly isNarrowed: boolean;
}

const likelyByWidth = new Map<number, bigint[][]>();

function likely(width: number): bigint[][] {
  if (!likelyByWidth.has(width)) likelyByWidth.set(width, likelyValues(width));
  return likelyByWidth.get(width)!;
}

/**
 * Proves that each pattern about integers, and each such pattern of a fragment, computes its tree. It needs `z3` on the
 * path. Several targets must be processors of one machine: what they share is then proved once.
 */
export function provePatterns(
  targets: Target | readonly Target[],
  meanings: Meanings,
  { only = () => true }: PatternProofOptions = {},
): Promise<Finding[]> {
  const wanted = [...obligationsOf([targets].flat(), meanings)].filter(([name], index) => only(name, index));
  return solveEach(wanted, async ([name, obligations], solver): Promise<Finding> => {
    const verdicts: Verdict[] = [];
    for (const obligation of obligations) verdicts.push(await new PatternProver(obligation, meanings, solver).run());
    const unproved = verdicts.find(({ status }) => status === "wrong") ?? verdicts.find((each) => each !== PROVED);
    if (obligations.length === 0) return { name, status: "not expressible", detail: "it matches no legal types" };
    return { name, ...unproved ?? PROVED };
  });
}
