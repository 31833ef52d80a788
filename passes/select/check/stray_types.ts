/**
 * Finds patterns that match a type which their instructions do not handle, because their trees leave it open.
 *
 * Each pattern is given every typing that legalization allows. One that a better pattern always takes is passed over.
 * The rest must read and leave each value in the registers of its type, and an operation that is more than a move of
 * bits must not serve scalars and vectors, or two formats, at once. A fragment is tried at the types that reach it.
 *
 * @module
 */

import { Op, OPS } from "../../../core/dag/op.ts";
import { none, type ValueType } from "../../../core/dag/value_type.ts";
import { rankOf } from "../../../core/pattern/matcher.ts";
import type { Pattern, PatternSet } from "../../../core/pattern/pattern.ts";
import { printTerm } from "../../../core/pattern/print.ts";
import { ANY_OP, type FragmentTerm, ownType, type Term } from "../../../core/pattern/term.ts";
import { orders } from "../../../core/pattern/variant.ts";
import { groupBy } from "../../../core/support/collections.ts";
import type { Legality } from "../../../core/target/legality.ts";
import { rootOf, subsumes } from "./overlap.ts";
import { placeFaults } from "./pattern_types.ts";
import { possibleSamples } from "./samples.ts";
import { decide, type Typing, Typings } from "./typings.ts";

export interface Stray {
  readonly pattern: Pattern;
  readonly fault: string;
}

/** The operations that treat their values as so many bits, whatever the lanes are. */
const ON_BITS = [Op.and, Op.or, Op.xor, Op.select, Op.bitcast, Op.load, Op.store, Op.vectorConstant];
/** The operations that move lanes, whatever their bits mean. */
const ON_LANES = [Op.splat, Op.extractElement, Op.insertElement];

function nodesOf(term: Term): Term[] {
  return term.kind === "tree" ? [term, ...term.operands.flatMap(nodesOf)] : [term];
}

/** Integers of several widths often share an instruction, which only its author can judge. */
function areAlike(op: Op, a: ValueType, b: ValueType): boolean {
  if (ON_LANES.includes(op) && a.bits === b.bits && a.lanes === b.lanes) return true;
  return a === b || [a, b].every(({ kind, lanes }) => kind === "integer" && lanes === 0);
}

/** An operation that has unlike types in two typings of one tree. */
function mixture([first, ...others]: readonly Typing[]): string | undefined {
  const nodes = nodesOf(first.match);
  for (const { match } of others) {
    for (const [i, node] of nodesOf(match).entries()) {
      if (node.kind !== "tree" || node.op === ANY_OP || ON_BITS.includes(node.op)) continue;
      const twin = nodes[i] as typeof node;
      for (const [k, part] of [node, ...node.operands].entries()) {
        const [usual, other] = [[twin, ...twin.operands][k], part].map(ownType);
        if (usual && other && !areAlike(node.op, usual, other)) {
          return `its ${OPS[node.op].name} matches both ${usual.name} and ${other.name}`;
        }
      }
    }
  }
  return undefined;
}

class Search {
  readonly #typings: Typings;
  /** For each pattern, the typings in which it may be chosen. */
  readonly chosen = new Map<Pattern, Typing[]>();
  /** By fragment and type: whether any of its patterns can match. */
  readonly #matches = new Map<string, boolean>();
  readonly #reached = new Set<string>();

  constructor(readonly set: PatternSet, legality: Legality, pointer: ValueType) {
    this.#typings = new Typings(possibleSamples(legality, pointer));
    const everyType = [none, ...legality.classes.keys()];
    for (const [op, group] of groupBy(set.patterns, rootOf)) {
      const types = op === ANY_OP ? everyType : this.#typings.resultsOf(op);
      for (const type of types.length > 0 ? types : [undefined]) this.#choose(group, type);
    }
  }

  #choose(patterns: readonly Pattern[], type: ValueType | undefined): void {
    const ranked = patterns.filter(({ match }) => !type || (ownType(match) ?? type) === type)
      .map((entry) => ({ entry, rank: rankOf(entry) }))
      .sort((a, b) => b.rank - a.rank);
    const sure: Pattern[] = [];
    for (const { entry } of ranked) {
      const typings = this.#possible(entry, type);
      const open = typings.filter((typing) => !sure.some((winner) => takes(winner, entry, typing)));
      if (open.length > 0) this.chosen.set(entry, [...this.chosen.get(entry) ?? [], ...open]);
      for (const { types } of open) for (const part of fragmentsOf(entry)) this.#reach(part, types.get(part.name));
      for (const typing of typings) if (this.#isSure(entry, typing)) sure.push({ ...entry, match: typing.match });
    }
  }

  #possible(entry: Pattern, type: ValueType | undefined): Typing[] {
    return this.#typings.of(entry, type).filter((typing) =>
      fragmentsOf(entry).every((part) => this.#canMatch(part, typing.types.get(part.name)))
    );
  }

  /** Whether the pattern asks nothing beyond its tree, given these types. */
  #isSure(entry: Pattern, { types }: Typing): boolean {
    const takesAll = ({ fragment, name }: FragmentTerm): boolean =>
      this.set.fragments[fragment].some((each) =>
        each.match.kind !== "fragment" && rootOf(each) === ANY_OP &&
        this.#typings.of(each, types.get(name)).some((typing) => this.#isSure(each, typing))
      );
    return Boolean(decide(entry.when ?? 1, types)) && fragmentsOf(entry).every(takesAll);
  }

  #canMatch({ fragment }: FragmentTerm, type: ValueType | undefined): boolean {
    const key = `${fragment} ${type?.name}`;
    if (!this.#matches.has(key)) {
      // A fragment may mention itself.
      this.#matches.set(key, true);
      this.#matches.set(key, this.set.fragments[fragment].some((entry) => this.#possible(entry, type).length > 0));
    }
    return this.#matches.get(key)!;
  }

  #reach({ fragment }: FragmentTerm, type: ValueType | undefined): void {
    const key = `${fragment} ${type?.name}`;
    if (this.#reached.has(key)) return;
    this.#reached.add(key);
    this.#choose(this.set.fragments[fragment], type);
  }
}

function fragmentsOf({ match }: Pattern): FragmentTerm[] {
  return nodesOf(match).filter((term) => term.kind === "fragment");
}

/** Whether `winner` matches wherever `loser` does with these types. */
function takes(winner: Pattern, loser: Pattern, { match }: Typing): boolean {
  const isShallow = winner.match.kind !== "tree" ||
    winner.match.operands.every((operand) => operand.kind !== "tree" || operand.op === ANY_OP);
  return (winner.recompute || !loser.recompute || isShallow) &&
    orders(winner.match).some((order) => subsumes(order, match, new Set()));
}

/** Requires: each pattern is well typed by itself. */
export function strayTypes(set: PatternSet, legality: Legality, pointer: ValueType): Stray[] {
  const roots = new Set(set.patterns);
  return [...new Search(set, legality, pointer).chosen].flatMap(([pattern, typings]) => {
    const misplaced = typings.flatMap((typing) =>
      placeFaults(pattern, typing, roots.has(pattern), legality)
        .map((fault) => `it matches ${printTerm(typing.match)}, where ${fault}`)
    );
    const fault = misplaced[0] ?? mixture(typings);
    return fault === undefined ? [] : [{ pattern, fault }];
  });
}
