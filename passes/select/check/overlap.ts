/**
 * Finds patterns that can never be chosen, because another always matches first.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { rankOf } from "../../../core/pattern/matcher.ts";
import type { Pattern } from "../../../core/pattern/pattern.ts";
import { printExpression, printTerm } from "../../../core/pattern/print.ts";
import { ownType } from "../../../core/pattern/term.ts";
import { ANY_OP, type Term, type Variable } from "../../../core/pattern/term.ts";
import { orders } from "../../../core/pattern/variant.ts";
import { groupBy } from "../../../core/support/collections.ts";

export interface Overlap {
  readonly loser: Pattern;
  readonly winner: Pattern;
  /** The two ask exactly the same, so only their order in the list decides. */
  readonly isTie: boolean;
}

/** Whether `general` matches all that `specific` does. A repeated variable is taken to rule that out. */
export function subsumes(general: Term, specific: Term, seen: Set<Variable>): boolean {
  const isFresh = (value: unknown): boolean =>
    typeof value === "object" && seen.size < seen.add(value as Variable).size;
  if (general.kind === "variable") return isFresh(general);
  if (general.kind === "fragment") return specific.kind === "fragment" && specific.fragment === general.fragment;
  if (ownType(general) && ownType(general) !== ownType(specific)) return false;
  if (general.kind === "constant") {
    return specific.kind === "constant" && (isFresh(general.value) || general.value === specific.value);
  }
  if (general.op === ANY_OP) return isFresh(general.name);
  return specific.kind === "tree" && specific.op === general.op && !general.flags &&
    (general.attribute === undefined || isFresh(general.attribute) || general.attribute === specific.attribute) &&
    general.operands.every((operand, i) => specific.operands[i] && subsumes(operand, specific.operands[i], seen));
}

function questionOf({ match, when, recompute, priority = 0 }: Pattern): string {
  return `${printTerm(match)} ${printExpression(when ?? 1)} ${priority} ${recompute}`;
}

/** The operation at a pattern's root, or `ANY_OP`. */
export function rootOf({ match }: Pattern): Op {
  return match.kind === "tree" ? match.op : match.kind === "constant" ? Op.constant : ANY_OP;
}

export function overlapsIn(patterns: readonly Pattern[]): Overlap[] {
  return [...groupBy(patterns, rootOf).values()].flatMap((group) => {
    const ranked = group.toSorted((a, b) => rankOf(b) - rankOf(a));
    const questions = ranked.map(questionOf);
    return ranked.flatMap((loser, place): Overlap[] => {
      const first = questions.indexOf(questions[place]);
      if (first < place) return [{ loser, winner: ranked[first], isTie: true }];
      const winner = ranked.slice(0, place).find(({ match, when, recompute }) =>
        when === undefined && (recompute || !loser.recompute) &&
        orders(match).some((order) => subsumes(order, loser.match, new Set()))
      );
      return winner ? [{ loser, winner, isTie: false }] : [];
    });
  });
}
