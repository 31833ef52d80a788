/**
 * Decides rules. Each becomes one claim for every choice of types, and is proved when all are.
 *
 * A claim is tried in up to three ways, and each round is one batch for Z3: whole; split into cases,
 * with one more for the rest; and with division as a function about which nothing is known.
 *
 * @module
 */

import { isFloatCondition } from "../../../../core/dag/condition.ts";
import { Family, Op, opsOf } from "../../../../core/dag/op.ts";
import type { Stage } from "../../../../core/pattern/rule.ts";
import type { Rule } from "../../../../core/support/exported.ts";
import type { Expression, Term, Variable } from "../../../../core/pattern/term.ts";
import { NotExpressible } from "../../../../core/meaning/bits.ts";
import { isDivision } from "../smt/operations.ts";
import { type Claim, claimFor } from "./query.ts";
import { anyOf, call, literal, negate, withFunctions } from "../smt/script.ts";
import { nameOf, type TypedTerm, typings } from "./typings.ts";
import { ask } from "../smt/z3.ts";
import { asIr, type Shown } from "../counterexample.ts";
import type { Finding, Verdict } from "../verdict.ts";

interface Attempt {
  /** All must be unsatisfiable. */
  readonly questions: readonly string[];
  /** A model of one is a counterexample. */
  readonly isExact: boolean;
}

interface Goal {
  readonly rule: Rule;
  readonly match: TypedTerm;
  readonly types: string;
  readonly claim: Claim;
  readonly attempts: readonly Attempt[];
}

export function isAboutFloats(term: Term): boolean {
  if (term.kind !== "tree") return false;
  const { op, attribute, operands, type } = term;
  const conversions = [Op.fpext, Op.fptrunc, Op.fptosi, Op.fptoui, Op.fptosiSat, Op.fptouiSat, Op.sitofp, Op.uitofp];
  return opsOf(Family.float).includes(op) || conversions.includes(op) || type?.kind === "float" ||
    op === Op.setcc && typeof attribute === "number" && isFloatCondition(attribute) || operands.some(isAboutFloats);
}

function attemptsAt({ text, cases, ops }: Claim): Attempt[] {
  const direct = withFunctions(text, (name) => `(bv${name} a b)`);
  const opaque = withFunctions(text, (name) => name === "shl" ? "(bvshl a b)" : undefined);
  // Once its count is known, a shift that is a product joins the polynomial around it.
  const algebraic = [...opsOf(Family.leaf), ...opsOf(Family.incoming), Op.add, Op.sub, Op.mul, Op.shl, Op.or];
  const isAlgebra = ops.has(Op.shl) && [...ops].every((op) => algebraic.includes(op));
  const each = isAlgebra ? withFunctions(text, (_, width) => `(bvmul a (bvshl ${literal(1, width)} b))`) : direct;
  const whole = { questions: [direct], isExact: true };
  const split = [...cases.map((one) => each + call("assert", one)), direct + call("assert", negate(anyOf(...cases)))];
  const byCases = cases.length ? [{ questions: split, isExact: true }] : [];
  if ([...ops].some(isDivision)) return cases.length ? byCases : [{ questions: [opaque], isExact: false }, whole];
  return ops.has(Op.mul) || ops.has(Op.mulhu) ? [...byCases, whole] : [whole, ...byCases];
}

function goalsOf(rule: Rule): Goal[] {
  if (isAboutFloats(rule.match)) throw new NotExpressible("floats");
  const typesIn = ({ type, operands }: TypedTerm): string[] => [type.name, ...operands.flatMap(typesIn)];
  // Vectors and stages often make no difference, and then give the same text.
  const goals = new Map<string, Goal>();
  for (const stage of rule.stage ? [rule.stage] : ["early", "late"] as Stage[]) {
    for (const match of typings(rule.match, stage)) {
      const claim = claimFor(rule, match, stage);
      if (claim === undefined || goals.has(claim.text)) continue;
      goals.set(claim.text, {
        rule,
        match,
        types: [...new Set(typesIn(match))].join(" "),
        claim,
        attempts: attemptsAt(claim),
      });
    }
  }
  if (goals.size === 0) throw new NotExpressible("it matches no integers of these widths");
  return [...goals.values()];
}

function shownTree(root: TypedTerm, values: ReadonlyMap<string, bigint>): Shown {
  const byName = new Map<Variable, Shown>();
  const valueOf = (given: Expression = 0): bigint =>
    typeof given === "object" ? values.get((given as Variable).name) ?? 0n : BigInt(given);
  function show({ term, type, operands }: TypedTerm): Shown {
    const name = nameOf(term);
    const lane = BigInt.asUintN(type.bits, valueOf(term.kind === "constant" ? term.value : name));
    const node = name && byName.get(name) || {
      op: term.kind === "tree" ? term.op : Op.constant,
      type,
      attribute: term.kind === "tree" ? Number(valueOf(term.attribute)) : 0,
      operands: operands.map(show),
      parameter: operands.length === 0 && term.kind !== "constant" ? name?.name : undefined,
      bits: Array<bigint>(type.lanes || 1).fill(lane).reduce((others) => others << BigInt(type.bits) | lane),
    };
    if (name) byName.set(name, node);
    return node;
  }
  return show(root);
}

async function counterexample({ match, types, claim }: Goal, text: string): Promise<Verdict> {
  const [{ values }] = await ask([{ text, shown: claim.shown }]);
  const model = Array.from(
    values.matchAll(/\(\|?([^()|]+?)\|? #([bx]\w+)\)/g),
    ([, name, value]) => [name, `0${value}`],
  );
  const facts = model.flatMap(([name, value]) =>
    !name.endsWith("is poison") ? [`${name} = ${value}`] : value === "0b1" ? [name] : []
  );
  const remarks = facts.filter((fact) => /^(before|after) = |is poison$/.test(fact));
  const tree = shownTree(match, new Map(model.map(([name, value]) => [name, BigInt(value)])));
  return { status: "wrong", detail: `at ${types}: ${facts.join(", ")}`, counterexample: asIr(tree, remarks) };
}

/** Proves that each rule about integers keeps its value, at every width. It needs `z3` on the path. */
export async function proveRules(rules: readonly Rule[]): Promise<Finding[]> {
  const verdicts = new Map<Rule, Verdict>();
  let open = rules.flatMap((rule) => {
    try {
      return goalsOf(rule);
    } catch (error) {
      if (!(error instanceof NotExpressible)) throw error;
      verdicts.set(rule, { status: "not expressible", detail: error.message });
      return [];
    }
  });
  for (let round = 0; open.length > 0; round++) {
    const answers = await ask(open.flatMap(({ attempts }) => attempts[round].questions.map((text) => ({ text }))));
    const left: Goal[] = [];
    for (const goal of open) {
      const { rule, attempts } = goal;
      const { questions, isExact } = attempts[round];
      const outcomes = answers.splice(0, questions.length).map(({ outcome }) => outcome);
      if (outcomes.every((outcome) => outcome === "unsat") || verdicts.get(rule)?.status === "wrong") continue;
      if (isExact && outcomes.includes("sat")) {
        verdicts.set(rule, await counterexample(goal, questions[outcomes.indexOf("sat")]));
      } else if (round + 1 < attempts.length) left.push(goal);
      else if (!verdicts.has(rule)) verdicts.set(rule, { status: "timed out", detail: `at ${goal.types}` });
    }
    open = left;
  }
  return rules.map((rule) => ({ name: rule.name, ...verdicts.get(rule) ?? { status: "proved" } }));
}
