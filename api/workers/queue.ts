/**
 * The functions that several threads compile between them. Each thread takes the next by an atomic counter.
 *
 * Only successes are kept. The main thread compiles a failed function again, so no error has to cross threads. It
 * also compiles those that missed a rare part, once it has loaded that.
 *
 * @module
 */

import type { GlobalFunction } from "../../core/ir/module.ts";
import { E } from "../../core/support/deps.ts";
import { unlessPartMissing } from "../../core/support/on_demand.ts";
import type { FunctionOutput, Unit } from "../../core/target/target.ts";
import { compileFunction } from "../../passes/pipeline.ts";

export interface Queue {
  /** Indices into the module's globals. */
  readonly order: Int32Array;
  /** In shared memory. */
  readonly counters: Int32Array;
}

/** The counter of the functions that have been taken. */
const TAKEN = 0;
/** The counter that holds the index of a function that failed. */
const FAILED = 1;

/** What one thread did with the functions that it took. */
export interface Share {
  readonly taken: number;
  /** By index. */
  readonly outputs: ReadonlyMap<number, FunctionOutput>;
}

export function queueOf(indices: readonly number[]): Queue {
  const counters = new Int32Array(new SharedArrayBuffer(8));
  counters[FAILED] = 2 ** 31 - 1;
  return { order: Int32Array.from(indices), counters };
}

/** Takes functions until none is left, or it `hasEnough`. `onTake` is told each one's place in the queue. */
export function drain(
  { order, counters }: Queue,
  unit: Unit,
  onTake?: (place: number) => void,
  hasEnough?: () => boolean,
): Share {
  const outputs = new Map<number, FunctionOutput>();
  for (let taken = 0;; taken++) {
    if (taken > 0 && hasEnough?.()) return { taken, outputs };
    const place = Atomics.add(counters, TAKEN, 1);
    const index = order[place];
    if (index === undefined) return { taken, outputs };
    // Nothing after a failure is needed. A race may keep the later of two failures, which only wastes work.
    if (index > Atomics.load(counters, FAILED)) continue;
    onTake?.(place);
    const owner = unit.module.globals[index] as GlobalFunction;
    const result = E.tryCatch(() => unlessPartMissing(() => compileFunction(unit, owner)), String);
    if (E.isLeft(result) || result.right?._tag === "Left") Atomics.store(counters, FAILED, index);
    else if (result.right) outputs.set(index, result.right.right);
  }
}
