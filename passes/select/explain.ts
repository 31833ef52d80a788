/**
 * Says why no pattern covers a node: which came nearest, and where each went wrong.
 *
 * @module
 */

import type { Node } from "../../core/dag/dag.ts";
import { Op, OPS } from "../../core/dag/op.ts";
import { compileCheck, nodeAt, type UseCounts } from "../../core/pattern/evaluate.ts";
import type { Pattern, PatternSet } from "../../core/pattern/pattern.ts";
import { printAttribute, printExpression, printPattern } from "../../core/pattern/print.ts";
import { ANY_OP, type Expression, type Term } from "../../core/pattern/term.ts";
import { compileVariant, orders } from "../../core/pattern/variant.ts";

const MOST_SHOWN = 4;

interface Miss {
  /** How many ways it differs. A false guard counts for less than any of them. */
  readonly distance: number;
  readonly reason: string;
}

function differences(term: Term, node: Node, where: string): string[] {
  if (term.kind === "variable" || term.kind === "fragment") return [];
  const op = term.kind === "constant" ? Op.constant : term.op;
  const found: string[] = [];
  if (op !== ANY_OP && op !== node.op) return [`${where} is ${OPS[node.op].name}, not ${OPS[op].name}`];
  if (term.type && "id" in term.type && term.type !== node.type) {
    found.push(`${where} has type ${node.type.name}, not ${term.type.name}`);
  }
  if (term.kind === "constant") {
    const isOther = typeof term.value !== "object" && BigInt.asIntN(node.type.bits, BigInt(term.value)) !== node.data;
    return isOther ? [...found, `${where} is ${node.data}, not ${term.value}`] : found;
  }
  if (term.attribute !== undefined && typeof term.attribute !== "object" && Number(term.attribute) !== node.attribute) {
    found.push(
      `${where} has the attribute ${printAttribute(op, node.attribute)}, not ${printAttribute(op, term.attribute)}`,
    );
  }
  const inner = (i: number): string => `operand ${i + 1}${where === "the node" ? "" : ` of ${where}`}`;
  return [...found, ...term.operands.flatMap((operand, i) => differences(operand, node.operands[i], inner(i)))];
}

function conjuncts(guard: Expression): readonly Expression[] {
  return typeof guard === "object" && guard.kind === "apply" && guard.primitive.name === "all"
    ? guard.operands.flatMap(conjuncts)
    : [guard];
}

/** `undefined` if it matches, but for the uses of what it covers. */
function missOf(entry: Pattern, order: Term, node: Node, set: PatternSet, counts: UseCounts): Miss | undefined {
  const [first, ...others] = differences(order, node, "the node");
  if (first) return { distance: 1 + others.length, reason: first };
  const { bindings, fragments, check } = compileVariant({ match: order }, order);
  if (check && !check(node, counts)) {
    return { distance: 1, reason: "its repeated variables or its flags do not agree with the node" };
  }
  const failed = conjuncts(entry.when ?? 1).find((each) => !compileCheck(each, bindings)(node, counts));
  if (failed !== undefined) return { distance: 0.5, reason: `${printExpression(failed)} is false` };
  const lacking = fragments.find(({ fragment, path }) =>
    !set.fragments[fragment]?.some((each) => fits(each, nodeAt(node, path), set, counts))
  );
  return lacking &&
    { distance: lacking.path === 0 ? 3 : 1, reason: `no pattern of the fragment <${lacking.fragment}> matches` };
}

/** Whether the pattern would cover the node, if nothing else used its operands. */
export function fits(entry: Pattern, node: Node, set: PatternSet, counts: UseCounts): boolean {
  return isRootedAt(entry, node) && orders(entry.match).some((order) => !missOf(entry, order, node, set, counts));
}

function isRootedAt({ match }: Pattern, { op }: Node): boolean {
  return match.kind === "constant"
    ? op === Op.constant
    : match.kind !== "tree" || match.op === op || match.op === ANY_OP;
}

/** A line for each of the nearest patterns. */
export function explainMiss(node: Node, set: PatternSet, counts: UseCounts): string[] {
  const shared: Miss = { distance: 0, reason: "an operand that it would cover has other uses, or cannot move here" };
  const misses = set.patterns.filter((entry) => isRootedAt(entry, node)).map((entry) => {
    const all = orders(entry.match).map((order) => missOf(entry, order, node, set, counts) ?? shared);
    return { entry, ...all.reduce((best, each) => each.distance < best.distance ? each : best) };
  });
  if (misses.length === 0) return [`no pattern has ${OPS[node.op].name} at its root`];
  return misses.sort((a, b) => a.distance - b.distance).slice(0, MOST_SHOWN).map(({ entry, reason }) =>
    `${printPattern(entry)}: ${reason}`
  );
}
