/**
 * The driver that every phase runs under. It turns a refusal into an `Either`, and does the timing,
 * dumping, verifying and stopping, so the phases themselves stay plain functions.
 *
 * @module
 */

import type { Dag } from "../core/dag/dag.ts";
import { E, flow } from "../core/support/deps.ts";
import { attempt } from "../core/support/refusal.ts";
import type { CompileOptions } from "../core/target/options.ts";
import { DAG_PHASES, type DagPhaseName } from "../core/target/plugin.ts";
import type { Halt, Lowering } from "../core/target/target.ts";
import type { Snapshot } from "../core/target/tracer.ts";

/** The optimizer's, which only `-O3` has. */
const MIDDLE_PHASES = [
  "prepare",
  "inline",
  "scalarize",
  "propagate",
  "number-values",
  "simplify-loops",
  "simplify",
  "vectorize",
  "unroll",
  "polish",
] as const;

export type MiddlePhaseName = typeof MIDDLE_PHASES[number];

/** Those that follow, in order. `-print-after` and `-stop-after` take these. A function that skips a phase stops after its next. */
const PHASE_NAMES = [
  ...DAG_PHASES,
  "select",
  "schedule",
  "reuse",
  "fast-select",
  "allocate",
  "frame",
  "place",
  "emit",
] as const;

/** With a plugin's in their places. */
export function phaseNames({ plugin, optLevel }: CompileOptions): string[] {
  const following = (stock: string): string[] =>
    (plugin?.phases ?? []).filter(({ after }) => after === stock).map(({ name }) => name);
  return [
    "parse",
    ...optLevel === 3 ? MIDDLE_PHASES : [],
    ...PHASE_NAMES.flatMap((stock) => [stock, ...following(stock)]),
  ];
}

/** How to look at one kind of snapshot. */
export interface Inspector<Result, Known extends Lowering = Lowering> {
  readonly dump: (result: Result, lowering: Known) => string;
  /** What a tracer sees. Without this, it sees the dump as assembly. */
  readonly open?: (result: Result) => Snapshot;
  /** What is wrong with a snapshot, which would be our fault. */
  readonly faults?: (result: Result, lowering: Known) => readonly string[];
  /** Makes a later write into a snapshot throw. Only `verify` asks for that. */
  readonly freeze?: (result: Result) => void;
}

export type Phase<Before, After> = (before: E.Either<Halt, Before>) => E.Either<Halt, After>;

/** Runs `work`, and halts the pipeline if it refuses. */
export function orHalt<Result>(work: () => Result): E.Either<Halt, Result> {
  const result = attempt(work);
  return result._tag === "Left" ? E.left({ kind: "refused", refusal: result.left }) : result;
}

/** `E.chain`, which copies its arguments twice over to learn how it was called: too much to pay for every function. */
export function andThen<Before, After>(next: (before: Before) => E.Either<Halt, After>): Phase<Before, After> {
  return (before) => before._tag === "Left" ? before : next(before.right);
}

export function phasesOf<Known extends Lowering>(
  lowering: Known,
): <Before, After>(
  name: string,
  run: (before: Before, lowering: Known) => After,
  inspector: Inspector<After, Known>,
) => Phase<Before, After> {
  const { observe, verify, stopAfter } = lowering.options;
  return observe || verify || stopAfter !== undefined || lowering.tracer
    ? (name, run, inspector) => andThen((before) => runWatched(name, () => run(before, lowering), inspector, lowering))
    : (_, run) => (before) => before._tag === "Left" ? before : orHalt(() => run(before.right, lowering));
}

function runWatched<Result, Known extends Lowering>(
  phase: string,
  work: () => Result,
  inspector: Inspector<Result, Known>,
  lowering: Known,
): E.Either<Halt, Result> {
  const { observe, verify, stopAfter } = lowering.options;
  const functionName = lowering.function.name;
  const rankOf = (phase: string): number => phaseNames(lowering.options).indexOf(phase);
  const start = observe ? performance.now() : 0;
  const result = orHalt(work);
  if (E.isLeft(result)) return result;
  const dump = (): string => inspector.dump(result.right, lowering);
  observe?.({ phase, functionName, milliseconds: performance.now() - start, dump });
  lowering.tracer?.finished(phase, inspector.open?.(result.right) ?? { kind: "assembly", text: dump() });
  if (verify) inspector.freeze?.(result.right);
  const faults = verify && inspector.faults?.(result.right, lowering);
  if (faults && faults.length) {
    throw new Error(`Phase "${phase}" broke "${functionName}": ${faults.slice(0, 3).join("; ")}`);
  }
  return stopAfter !== undefined && rankOf(phase) >= rankOf(stopAfter)
    ? E.left<Halt>({ kind: "stopped", dump: `; ${JSON.stringify(functionName)} after ${phase}\n${dump()}\n` })
    : result;
}

/** `phasesOf` for the phases that give a DAG. A plugin's phases follow each, and are checked as it is. */
export function dagPhasesOf(lowering: Lowering): <Before>(
  name: DagPhaseName,
  run: (before: Before, lowering: Lowering) => Dag,
  inspector: Inspector<Dag>,
) => Phase<Before, Dag> {
  const phase = phasesOf(lowering);
  const added = lowering.options.plugin?.phases;
  if (added === undefined) return phase;
  return (name, run, inspector) =>
    added.filter(({ after }) => after === name)
      .reduce((earlier, own) => flow(earlier, phase(own.name, own.run, inspector)), phase(name, run, inspector));
}

/** Answers a refusal by going another way, and tells the observer why. */
export function fallingBack<Result>(
  lowering: Lowering,
  otherwise: () => E.Either<Halt, Result>,
): Phase<Result, Result> {
  return E.orElse((halt) => {
    if (halt.kind === "stopped") return E.left(halt);
    const functionName = lowering.function.name;
    lowering.options.observe?.({ phase: "fall-back", functionName, milliseconds: 0, dump: () => halt.refusal.message });
    return otherwise();
  });
}
