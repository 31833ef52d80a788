/**
 * The matcher that the combiner and the selector share.
 *
 * Each entry becomes one variant for each order of its commutative operands, and a variant is a list
 * of tests: the operation, type or attribute of the node at a path. The variants form a decision
 * tree. A state asks the first open test of its best variant, and the answer settles that test for all
 * of them, so shared prefixes are asked once. A variant with no tests left is tried (repeated
 * variables, flags, the guard), and on failure the tree goes on without it.
 *
 * States are built when first reached, so a program pays only for the shapes that it contains.
 *
 * @module
 */

import type { Node } from "../dag/dag.ts";
import { isLeaf, Op, OPS } from "../dag/op.ts";
import { type Bindings, compileExpression, nodeAt, type Path, type UseCounts } from "./evaluate.ts";
import { ANY_OP, type Expression, type Term, type Variable } from "./term.ts";

export interface Entry {
  readonly match: Term;
  readonly when?: Expression;
  /** The higher is tried first; then the tree with more operations; then the earlier entry. */
  readonly priority?: number;
}

/** An entry with one order chosen for its commutative operands. */
export interface Variant<E extends Entry> {
  readonly entry: E;
  readonly bindings: Bindings;
  /** The operations below the root that the tree covers, leaves aside. */
  readonly interior: readonly Path[];
  readonly fragments: readonly { readonly fragment: string; readonly name: Variable; readonly path: Path }[];
}

/** Gives the first result of `attempt` over the variants that match `root`, best first. */
export type Matcher<Prepared> = <Context extends UseCounts, Result>(
  root: Node,
  context: Context,
  attempt: (prepared: Prepared, root: Node, context: Context) => Result | undefined,
) => Result | undefined;

const OP = 0, TYPE = 1, ATTRIBUTE = 2;

interface Test {
  /** The path times four, plus what is asked. */
  readonly question: number;
  readonly answer: number;
}

type Check = (root: Node, counts: UseCounts) => boolean;

interface Row<Prepared> {
  readonly tests: readonly Test[];
  readonly rank: number;
  readonly candidate: () => Candidate<Prepared>;
}

interface Candidate<Prepared> {
  readonly checks: readonly Check[];
  readonly prepared: Prepared;
}

interface State<Prepared> {
  readonly rows: readonly Row<Prepared>[];
  readonly question: number;
  readonly candidate: Candidate<Prepared> | undefined;
  /** By answer, or at 0 after a failed try. `null` is the end. */
  readonly next: (State<Prepared> | null | undefined)[];
}

/** `prepare` turns a variant into whatever its user wants to run, once, when it is first tried. */
export function compileMatcher<E extends Entry, Prepared>(
  entries: readonly E[],
  prepare: (variant: Variant<E>) => Prepared,
): Matcher<Prepared> {
  const rootOp = ({ match }: E): Op =>
    match.kind === "tree" ? match.op : match.kind === "constant" ? Op.constant : ANY_OP;
  const starts: (State<Prepared> | null | undefined)[] = [];
  const startFor = (op: Op): State<Prepared> | null => {
    const rows = entries.filter((entry) => rootOp(entry) === op || rootOp(entry) === ANY_OP)
      .flatMap((entry) => orders(entry.match).map((term) => rowFor(entry, term, prepare)));
    return stateFor(settle(rows.sort((a, b) => b.rank - a.rank), OP, op));
  };
  return (root, context, attempt) => {
    let state = starts[root.op];
    if (state === undefined) state = starts[root.op] = startFor(root.op);
    while (state !== null) {
      const { candidate, question, rows }: State<Prepared> = state;
      let answer = 0;
      if (candidate === undefined) {
        const node = nodeAt(root, question >> 2), asked = question & 3;
        answer = asked === OP ? node.op : asked === TYPE ? node.type.id : node.attribute;
      } else if (passes(candidate.checks, root, context)) {
        const result = attempt(candidate.prepared, root, context);
        if (result !== undefined) return result;
      }
      let next: State<Prepared> | null | undefined = state.next[answer];
      if (next === undefined) {
        next = state.next[answer] = stateFor(candidate ? rows.slice(1) : settle(rows, question, answer));
      }
      state = next;
    }
    return undefined;
  };
}

function passes(checks: readonly Check[], root: Node, counts: UseCounts): boolean {
  for (let i = 0; i < checks.length; i++) if (!checks[i](root, counts)) return false;
  return true;
}

function stateFor<Prepared>(rows: readonly Row<Prepared>[]): State<Prepared> | null {
  if (rows.length === 0) return null;
  const [{ tests, candidate }] = rows;
  return { rows, question: tests[0]?.question ?? 0, candidate: tests.length ? undefined : candidate(), next: [] };
}

/** The rows that agree with an answer, without the test that it settles. */
function settle<Prepared>(rows: readonly Row<Prepared>[], question: number, answer: number): Row<Prepared>[] {
  const left: Row<Prepared>[] = [];
  for (const row of rows) {
    const test = row.tests.find((each) => each.question === question);
    if (!test) left.push(row);
    else if (test.answer === answer) {
      left.push({ tests: row.tests.filter((each) => each !== test), rank: row.rank, candidate: row.candidate });
    }
  }
  return left;
}

/** The term in every order of its commutative operands. Constants are always on the right already. */
function orders(term: Term): Term[] {
  if (term.kind !== "tree" || term.operands.length === 0) return [term];
  const lists = term.operands.reduce<Term[][]>(
    (prefixes, operand) => orders(operand).flatMap((order) => prefixes.map((prefix) => [...prefix, order])),
    [[]],
  );
  const swapped = OPS[term.op].commutative && term.operands[1].kind !== "constant" ? lists.map(([a, b]) => [b, a]) : [];
  return [...lists, ...swapped].map((operands) => ({ ...term, operands }));
}

function rowFor<E extends Entry, Prepared>(
  entry: E,
  match: Term,
  prepare: (variant: Variant<E>) => Prepared,
): Row<Prepared> {
  const tests: Test[] = [], checks: Check[] = [], interior: Path[] = [];
  const fragments: Variant<E>["fragments"][number][] = [];
  const bindings = new Map<Variable, Path>();
  const ask = (path: Path, asked: number, answer: number): void =>
    void tests.push({ question: path * 4 + asked, answer });
  const bind = (variable: Variable, path: Path, isSame: (a: Node, b: Node) => boolean): void => {
    const first = bindings.get(variable);
    if (first === undefined) bindings.set(variable, path);
    else checks.push((root) => isSame(nodeAt(root, first), nodeAt(root, path)));
  };

  function visit(term: Term, path: Path, depth: number): void {
    if (term.kind === "variable") return bind(term, path, Object.is);
    if (term.kind === "fragment") {
      if (!bindings.has(term.name)) fragments.push({ fragment: term.fragment, name: term.name, path });
      return bind(term.name, path, Object.is);
    }
    const op = term.kind === "constant" ? Op.constant : term.op;
    if (op !== ANY_OP) ask(path, OP, op);
    if (term.type && "id" in term.type) ask(path, TYPE, term.type.id);
    if (term.kind === "constant") {
      if (typeof term.value === "object") return bind(term.value as Variable, path, Object.is);
      const value = BigInt(term.value);
      return void checks.push((root) => {
        const { data, type } = nodeAt(root, path);
        return data === value || data === BigInt.asIntN(type.bits, value);
      });
    }
    const { attribute, flags, name } = term;
    if (name) bind(name, path, Object.is);
    if (typeof attribute === "object") bind(attribute as Variable, path, (a, b) => a.attribute === b.attribute);
    else if (attribute !== undefined) ask(path, ATTRIBUTE, Number(attribute));
    if (flags) checks.push((root) => (nodeAt(root, path).flags & flags) === flags);
    if (path !== 0 && op !== ANY_OP && !isLeaf(op)) interior.push(path);
    term.operands.forEach((operand, i) => visit(operand, path | i + 1 << depth * 3, depth + 1));
  }
  visit(match, 0, 0);

  let candidate: Candidate<Prepared> | undefined;
  const complete = (): Candidate<Prepared> => {
    if (entry.when !== undefined) {
      const guard = compileExpression(entry.when, bindings);
      checks.push((root, counts) => guard(root, counts) !== 0n);
    }
    return { checks, prepared: prepare({ entry, bindings, interior, fragments }) };
  };
  const operations = tests.filter((test) => (test.question & 3) === OP).length;
  return { tests, rank: (entry.priority ?? 0) * 100 + operations, candidate: () => candidate ??= complete() };
}
