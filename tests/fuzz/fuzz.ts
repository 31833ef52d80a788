/** Tries a batch of random programs. If it fails, finds the first program that fails alone, and reduces that. */

import { Dice } from "../../api/testing/dice.ts";
import { type RandomProgram, writeProgram } from "../../api/testing/programs.ts";
import { checkFollowing } from "../support/following.ts";
import { printFinding } from "./findings.ts";
import type { Setup } from "./machines.ts";
import { reduce } from "./reduce.ts";
import { attempt, type Failure, isOptAtFault, symptomOf, trialOf } from "./trial.ts";

export interface Finding {
  failure: Failure;
  /** The text of a `.ll` file. */
  reduce(): Promise<string>;
}

export interface Outcome {
  finding?: Finding;
  /** How many programs gave the right result. It leaves out those that could not be judged, and all from the finding on. */
  passed: number;
}

/** The DAG's interpreter takes only these machines' calls, and only programs that use no further features. */
const INTERPRETED = ["x86_64", "aarch64", "riscv64", "s390x"];

/** In a batch with debug information, a value that is followed to something that does not hold it. */
function misfollowed(setup: Setup, seeds: number[], folder: string): Finding | undefined {
  const { machine, options, debugSeed, uses: { floats } } = setup;
  if (debugSeed === undefined || options.optLevel === 0 || !INTERPRETED.includes(machine)) return undefined;
  const faultOf = (program: RandomProgram) => checkFollowing(program, { ...options, optLevel: 2 }).fault;
  for (const seed of seeds) {
    const write = (omitted?: Set<number>) => writeProgram(new Dice(seed), { floats }, omitted);
    const message = faultOf(write());
    if (message === undefined) continue;
    const reduced = async () => {
      const small = await reduce(write, (program) => Promise.resolve(faultOf(program) !== undefined));
      const trial = await trialOf([small], { ...setup, passes: undefined }, folder);
      return printFinding(trial, { stage: "debug", message: faultOf(small) });
    };
    return { failure: { stage: "debug", message }, reduce: reduced };
  }
}

export async function fuzzBatch(setup: Setup, seeds: number[], folder: string): Promise<Outcome> {
  const write = (index: number, omitted?: Set<number>) => writeProgram(new Dice(seeds[index]), setup.uses, omitted);
  const programs = seeds.map((_, index) => write(index));
  let passed = 0;

  async function failureOf(some: RandomProgram[]) {
    const trial = await trialOf(some, setup, folder);
    const failure = await attempt(trial, folder);
    const isExcused = some.length === 1 && failure?.stage === "result" && isOptAtFault(some[0], trial, setup);
    return { trial, failure, isExcused: isExcused || failure?.stage === "size" };
  }

  async function reduced(index: number, symptom: string) {
    const small = await reduce((omitted) => write(index, omitted), async (program) => {
      const { failure, isExcused } = await failureOf([program]);
      return failure !== undefined && !isExcused && symptomOf(failure) === symptom;
    });
    const { trial, failure } = await failureOf([small]);
    return printFinding(trial, failure ?? { stage: "run", message: "It fails only now and then" });
  }

  async function search(from: number, to: number): Promise<Finding | undefined> {
    const { trial, failure, isExcused } = await failureOf(programs.slice(from, to));
    if (failure === undefined) return void (passed += to - from);
    if (to - from === 1) {
      return isExcused ? undefined : { failure, reduce: () => reduced(from, symptomOf(failure)) };
    }
    const before = passed;
    const first = from + (failure.index ?? 0);
    const middle = failure.index === undefined ? from + to >> 1 : first + 1;
    passed += first - from;
    const finding = await search(first, middle) ?? (middle < to ? await search(middle, to) : undefined);
    if (finding !== undefined || isExcused || passed - before < to - from) return finding;
    // Each piece works, so the fault needs the whole module.
    return { failure, reduce: () => Promise.resolve(printFinding(trial, failure)) };
  }

  const finding = await search(0, programs.length) ?? misfollowed(setup, seeds, folder);
  return { finding, passed };
}
