/**
 * The matcher that the combiner and the selector share.
 *
 * Each entry becomes one variant for each order of its commutative operands, and a variant is a list
 * of tests: the operation, type or attribute of the node at a path. The variants form a decision
 * tree. A state asks the first open test of its best variant, and the answer settles that test for all
 * of them, so shared prefixes are asked once. A variant with no tests left is tried (repeated
 * variables, flags, the guard), and on failure the tree goes on without it.
 *
 * States are built when first reached, and a variant is compiled when first tried, so a program pays
 * only for the shapes that it contains.
 *
 * @module
 */

import type { Node } from "../dag/dag.ts";
import { Op, OPS } from "../dag/op.ts";
import { listOf, pushAt } from "../support/tables.ts";
import { type Check, nodeAt, type Path, type UseCounts } from "./evaluate.ts";
import { ANY_OP, type Term } from "./term.ts";
import { compileVariant, type Entry, operandPath, orders, type Variant } from "./variant.ts";

export type { Entry, Variant };

/** Gives the first result of `attempt` over the variants that match `root`, best first. */
export type Matcher<Prepared> = <Context extends UseCounts, Result>(
  root: Node,
  context: Context,
  attempt: (prepared: Prepared, root: Node, context: Context) => Result | undefined,
) => Result | undefined;

/** A question is a path times four, plus one of these. */
const OP = 0, TYPE = 1, ATTRIBUTE = 2;

interface Row<E, Prepared> {
  readonly entry: E;
  readonly index: number;
  readonly match: Term;
  /** Its tests: a node's come before its operands'. */
  readonly questions: readonly number[];
  readonly answers: readonly number[];
  readonly rank: number;
  candidate: Candidate<Prepared> | undefined;
}

interface Candidate<Prepared> {
  readonly check: Check | undefined;
  readonly prepared: Prepared;
}

interface State<E, Prepared> {
  /** The rows that agree with every answer so far, best first. */
  readonly rows: readonly Row<E, Prepared>[];
  readonly settled: readonly number[];
  readonly question: number;
  /** Set if it tries its first row and asks nothing. */
  readonly candidate: Candidate<Prepared> | undefined;
  /** By answer. */
  readonly next: Link<E, Prepared>[];
  /** After a failed try, or an answer that no row wants. */
  otherwise: Link<E, Prepared>;
}

/** `null` is the end, and `undefined` has not been built yet. */
type Link<E, Prepared> = State<E, Prepared> | null | undefined;

/** `prepare` turns a variant into whatever its user wants to run, once, when it is first tried. */
export function compileMatcher<E extends Entry, Prepared>(
  entries: readonly E[],
  prepare: (variant: Variant<E>) => Prepared,
): Matcher<Prepared> {
  const starts: Link<E, Prepared>[] = [];
  let indices: readonly (readonly number[] | undefined)[] | undefined;

  function start(op: Op): State<E, Prepared> | null {
    const rows: Row<E, Prepared>[] = [];
    indices ??= indicesByOp(entries);
    for (const index of (indices[op - ANY_OP] ?? []).concat(indices[0] ?? [])) {
      for (const order of orders(entries[index].match)) rows.push(rowFor(entries[index], index, order));
    }
    return stateFor(rows.sort((a, b) => b.rank - a.rank || a.index - b.index), [OP]);
  }

  function stateFor(rows: readonly Row<E, Prepared>[], settled: readonly number[]): State<E, Prepared> | null {
    if (rows.length === 0) return null;
    const best = rows[0];
    const question = best.questions.find((each) => !settled.includes(each));
    if (question === undefined) best.candidate ??= candidateFor(best);
    const candidate = question === undefined ? best.candidate : undefined;
    return { rows, settled, question: question ?? 0, candidate, next: [], otherwise: undefined };
  }

  function candidateFor({ entry, match }: Row<E, Prepared>): Candidate<Prepared> {
    const variant = compileVariant(entry, match);
    return { check: variant.check, prepared: prepare(variant) };
  }

  function after(state: State<E, Prepared>, answer: number): State<E, Prepared> | null {
    const { rows, question, settled } = state;
    const left: Row<E, Prepared>[] = [];
    let isWanted = false;
    for (let i = 0; i < rows.length; i++) {
      const test = rows[i].questions.indexOf(question);
      if (test >= 0 && rows[i].answers[test] !== answer) continue;
      isWanted ||= test >= 0;
      left.push(rows[i]);
    }
    if (!isWanted && state.otherwise !== undefined) return state.otherwise;
    const next = stateFor(left, settled.concat(question));
    if (!isWanted) state.otherwise = next;
    return next;
  }

  return (root, context, attempt) => {
    let state = starts[root.op];
    if (state === undefined) {
      state = start(root.op);
      starts[root.op] = state;
    }
    while (state !== null) {
      const candidate: Candidate<Prepared> | undefined = state.candidate;
      let next: Link<E, Prepared>;
      if (candidate === undefined) {
        const answer = answerTo(state.question, root);
        next = state.next[answer];
        if (next === undefined) {
          next = after(state, answer);
          state.next[answer] = next;
        }
      } else {
        if (candidate.check === undefined || candidate.check(root, context)) {
          const result = attempt(candidate.prepared, root, context);
          if (result !== undefined) return result;
        }
        next = state.otherwise;
        if (next === undefined) {
          next = stateFor(state.rows.slice(1), state.settled);
          state.otherwise = next;
        }
      }
      state = next;
    }
    return undefined;
  };
}

function answerTo(question: number, root: Node): number {
  const node = nodeAt(root, question >> 2);
  const asked = question & 3;
  return asked === OP ? node.op : asked === TYPE ? node.type.id : node.attribute;
}

function opOf(term: Term): Op {
  return term.kind === "tree" ? term.op : term.kind === "constant" ? Op.constant : ANY_OP;
}

/** By the root's operation, counted from `ANY_OP`. */
function indicesByOp(entries: readonly Entry[]): (number[] | undefined)[] {
  const indices = listOf<number[] | undefined>(OPS.length - ANY_OP);
  for (let i = 0; i < entries.length; i++) pushAt(indices, opOf(entries[i].match) - ANY_OP, i);
  return indices;
}

function rowFor<E extends Entry, Prepared>(entry: E, index: number, match: Term): Row<E, Prepared> {
  const questions: number[] = [];
  const answers: number[] = [];
  const rank = (entry.priority ?? 0) * 100 + listTests(match, 0, questions, answers);
  return { entry, index, match, questions, answers, rank, candidate: undefined };
}

/** Of two entries that match, the higher is tried first. */
export function rankOf(entry: Entry): number {
  return rowFor(entry, 0, entry.match).rank;
}

/** Gives how many of them ask for an operation. */
function listTests(term: Term, path: Path, questions: number[], answers: number[]): number {
  if (term.kind === "variable" || term.kind === "fragment") return 0;
  const op = opOf(term);
  let operations = op === ANY_OP ? 0 : 1;
  if (op !== ANY_OP) {
    questions.push(path * 4 + OP);
    answers.push(op);
  }
  if (term.type !== undefined && "id" in term.type) {
    questions.push(path * 4 + TYPE);
    answers.push(term.type.id);
  }
  if (term.kind === "constant") return operations;
  if (term.attribute !== undefined && typeof term.attribute !== "object") {
    questions.push(path * 4 + ATTRIBUTE);
    answers.push(Number(term.attribute));
  }
  for (let i = 0; i < term.operands.length; i++) {
    operations += listTests(term.operands[i], operandPath(path, i), questions, answers);
  }
  return operations;
}
