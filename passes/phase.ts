/**
 * The driver that every phase runs under. It turns a refusal into an `Either`, and does the timing,
 * dumping, verifying and stopping, so the phases themselves stay plain functions.
 *
 * @module
 */

import { E } from "../core/deps.ts";
import { attempt } from "../core/refusal.ts";
import type { Halt, Lowering } from "../core/target.ts";

/** In order. `-print-after` and `-stop-after` take these. A function that skips a phase stops after its next. */
export const PHASE_NAMES = [
  "parse",
  "build",
  "promote",
  "infer-spaces",
  "reduce-strength",
  "combine-stores",
  "legalize-vectors",
  "legalize-types",
  "legalize-operations",
  "combine",
  "select",
  "schedule",
  "reuse",
  "fast-select",
  "allocate",
  "frame",
  "place",
  "emit",
] as const;

export type PhaseName = typeof PHASE_NAMES[number];

/** How to look at one kind of snapshot. */
export interface Inspector<Snapshot, Known extends Lowering = Lowering> {
  readonly dump: (snapshot: Snapshot, lowering: Known) => string;
  /** What is wrong with it, which would be our fault. */
  readonly faults?: (snapshot: Snapshot, lowering: Known) => readonly string[];
}

export type Phase<Before, After> = (before: E.Either<Halt, Before>) => E.Either<Halt, After>;

export function phasesOf<Known extends Lowering>(
  lowering: Known,
): <Before, After>(
  name: PhaseName,
  run: (before: Before, lowering: Known) => After,
  inspector: Inspector<After, Known>,
) => Phase<Before, After> {
  const { observe, verify, stopAfter } = lowering.options, functionName = lowering.function.name;
  return (phase, run, inspector) =>
    E.chain((before) => {
      const start = observe ? performance.now() : 0;
      const result = attempt(() => run(before, lowering));
      if (E.isLeft(result)) return result;
      const dump = (): string => inspector.dump(result.right, lowering);
      observe?.({ phase, functionName, milliseconds: performance.now() - start, dump });
      const faults = verify && inspector.faults?.(result.right, lowering);
      if (faults && faults.length) {
        throw new Error(`Phase "${phase}" broke "${functionName}": ${faults.slice(0, 3).join("; ")}`);
      }
      return stopAfter !== undefined && rankOf(phase) >= rankOf(stopAfter)
        ? E.left<Halt>(`; ${JSON.stringify(functionName)} after ${phase}\n${dump()}\n`)
        : result;
    });
}

function rankOf(phase: string): number {
  return PHASE_NAMES.indexOf(phase as PhaseName);
}

/** Answers a refusal by going another way, and tells the observer why. */
export function fallingBack<Snapshot>(
  lowering: Lowering,
  otherwise: () => E.Either<Halt, Snapshot>,
): Phase<Snapshot, Snapshot> {
  return E.orElse((halt) => {
    if (typeof halt === "string") return E.left(halt);
    const functionName = lowering.function.name;
    lowering.options.observe?.({ phase: "fall-back", functionName, milliseconds: 0, dump: () => halt.message });
    return otherwise();
  });
}
