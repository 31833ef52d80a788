/**
 * The matcher that the combiner and the selector share.
 *
 * Each entry becomes one variant for each order of its commutative operands, and a variant is a list
 * of tests: the operation, type or attribute of the node at a path. The variants form a decision
 * tree. A state asks the first open test of its best variant, and the answer settles that test for all
 * of them, so shared prefixes are asked once. A variant with no tests left is tried (repeated
 * variables, flags, the guard), and on failure the tree goes on without it.
 *
 * States are built when first reached, a variant is compiled when first tried, and it is prepared when it first
 * matches. So a program pays only for the shapes that it contains.
 *
 * @module
 */

import type { Node } from "../dag/dag.ts";
import { Op, OPS } from "../dag/op.ts";
import { listOf, pushAt } from "../support/tables.ts";
import type { Check, Path, UseCounts } from "./evaluate.ts";
import { ANY_OP, type Term } from "./term.ts";
import { compileVariant, type Entry, operandPath, orders, type Variant } from "./variant.ts";

export type { Entry, Variant };

/** Gives the first result of `attempt` over the variants that match `root`, best first. */
export type Matcher<Prepared> = <Context extends UseCounts, Result>(
  root: Node,
  context: Context,
  attempt: (prepared: Prepared, root: Node, context: Context) => Result | undefined,
) => Result | undefined;

/** What a question asks about a node. A question is a path times four, plus one of these. */
enum Asked {
  op,
  type,
  attribute,
}

/** In place of a question: the state tries its first row. */
const TRY = -1;

interface Row<E extends Entry, Prepared> {
  readonly entry: E;
  readonly index: number;
  readonly match: Term;
  /** Its tests: a node's come before its operands'. */
  readonly questions: readonly number[];
  readonly answers: readonly number[];
  readonly rank: number;
  variant: Variant<E> | undefined;
  prepared: Prepared | undefined;
}

interface State<E extends Entry, Prepared> {
  readonly question: number;
  /** The answers that some row wants, each once. */
  readonly answers: readonly number[];
  /** For each of those answers. */
  readonly next: Link<E, Prepared>[];
  /** After a failed try, or an answer that no row wants. */
  otherwise: Link<E, Prepared>;
  /** For a try: what is left to check of the first row. */
  readonly check: Check | undefined;
  /** The rows that agree with every answer so far, best first. */
  readonly rows: readonly Row<E, Prepared>[];
  readonly settled: readonly number[];
}

/** `null` is the end, and `undefined` has not been built yet. */
type Link<E extends Entry, Prepared> = State<E, Prepared> | null | undefined;

const NO_ANSWERS: readonly number[] = [];
const NO_LINKS: never[] = [];
const ROOT_OP: readonly number[] = [Asked.op];

/** `prepare` turns a variant into whatever its user wants to run, once, when it first matches. */
export function compileMatcher<E extends Entry, Prepared>(
  entries: readonly E[],
  prepare: (variant: Variant<E>) => Prepared,
): Matcher<Prepared> {
  const starts = listOf<Link<E, Prepared>>(OPS.length);
  let indices: readonly (readonly number[] | undefined)[] | undefined;

  function start(op: Op): State<E, Prepared> | null {
    const rows: Row<E, Prepared>[] = [];
    indices ??= indicesByOp(entries);
    for (const index of (indices[op - ANY_OP] ?? []).concat(indices[0] ?? [])) {
      for (const order of orders(entries[index].match)) rows.push(rowFor(entries[index], index, order));
    }
    return stateFor(rows.sort((a, b) => b.rank - a.rank || a.index - b.index), ROOT_OP);
  }

  return (root, context, attempt) => {
    let state = starts[root.op];
    if (state === undefined) {
      state = start(root.op);
      starts[root.op] = state;
    }
    while (state !== null) {
      const { question, check }: State<E, Prepared> = state;
      if (question !== TRY) {
        let node = root;
        for (let path = question >> 2; path !== 0; path >>= 3) node = node.operands[(path & 7) - 1];
        const asked = question & 3;
        const answer = asked === Asked.op ? node.op : asked === Asked.type ? node.type.id : node.attribute;
        const answers: readonly number[] = state.answers;
        let choice = answers.length - 1;
        while (choice >= 0 && answers[choice] !== answer) choice--;
        if (choice >= 0) {
          state = state.next[choice] ?? follow(state, choice);
          continue;
        }
      } else if (check === undefined || check(root, context)) {
        const row = state.rows[0];
        row.prepared ??= prepare(row.variant!);
        const result = attempt(row.prepared, root, context);
        if (result !== undefined) return result;
      }
      state = state.otherwise === undefined ? followOtherwise(state) : state.otherwise;
    }
    return undefined;
  };
}

function stateFor<E extends Entry, Prepared>(
  rows: readonly Row<E, Prepared>[],
  settled: readonly number[],
): State<E, Prepared> | null {
  if (rows.length === 0) return null;
  const best = rows[0];
  const question = openQuestion(best.questions, settled);
  if (question === TRY) {
    best.variant ??= compileVariant(best.entry, best.match);
    const { check } = best.variant;
    return { question, answers: NO_ANSWERS, next: NO_LINKS, otherwise: undefined, check, rows, settled };
  }
  const answers = wantedAnswers(rows, question);
  return { question, answers, next: listOf(answers.length), otherwise: undefined, check: undefined, rows, settled };
}

function openQuestion(questions: readonly number[], settled: readonly number[]): number {
  for (let i = 0; i < questions.length; i++) if (!settled.includes(questions[i])) return questions[i];
  return TRY;
}

function wantedAnswers(rows: readonly Row<Entry, unknown>[], question: number): readonly number[] {
  const wanted: number[] = [];
  for (let i = 0; i < rows.length; i++) {
    const { questions, answers } = rows[i];
    const test = questions.indexOf(question);
    if (test >= 0 && !wanted.includes(answers[test])) wanted.push(answers[test]);
  }
  return wanted;
}

/** Builds the state that follows the answer with that index. */
function follow<E extends Entry, Prepared>(state: State<E, Prepared>, choice: number): State<E, Prepared> | null {
  const next = after(state, state.answers[choice]);
  state.next[choice] = next;
  return next;
}

function followOtherwise<E extends Entry, Prepared>(state: State<E, Prepared>): State<E, Prepared> | null {
  state.otherwise = state.question === TRY ? stateFor(state.rows.slice(1), state.settled) : after(state, undefined);
  return state.otherwise;
}

/** With `undefined` for an answer, only the rows that do not ask the question are left. */
function after<E extends Entry, Prepared>(
  { rows, question, settled }: State<E, Prepared>,
  answer: number | undefined,
): State<E, Prepared> | null {
  const left: Row<E, Prepared>[] = [];
  for (let i = 0; i < rows.length; i++) {
    const test = rows[i].questions.indexOf(question);
    if (test < 0 || rows[i].answers[test] === answer) left.push(rows[i]);
  }
  return left.length === 0 ? null : stateFor(left, [...settled, question]);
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
  return { entry, index, match, questions, answers, rank, variant: undefined, prepared: undefined };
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
    questions.push(path * 4 + Asked.op);
    answers.push(op);
  }
  if (term.type !== undefined && "id" in term.type) {
    questions.push(path * 4 + Asked.type);
    answers.push(term.type.id);
  }
  if (term.kind === "constant") return operations;
  if (term.attribute !== undefined && typeof term.attribute !== "object") {
    questions.push(path * 4 + Asked.attribute);
    answers.push(Number(term.attribute));
  }
  for (let i = 0; i < term.operands.length; i++) {
    operations += listTests(term.operands[i], operandPath(path, i), questions, answers);
  }
  return operations;
}
