/**
 * Holds the pipeline, with a plugin in it, against the interpreter.
 *
 * @module
 */

import type { Dag } from "../../core/dag/dag.ts";
import { textSource } from "../../core/ir/parse/source.ts";
import { E } from "../../core/support/deps.ts";
import type { Plugin } from "../../core/target/plugin.ts";
import { watchingPhases } from "../../core/target/tracer.ts";
import { emittedFunctions } from "../../passes/emit/globals.ts";
import { compileFunction, loweringFor } from "../../passes/pipeline.ts";
import { readUnit } from "../unit.ts";
import { fc } from "./deps.ts";
import { meaningOfDag, meaningOfIr } from "./meaning.ts";
import { type Programs, programs, type RandomProgram, sourceOf } from "./programs.ts";

/** The options of `checkPlugin`. */
export interface PluginCheckOptions {
  /** By default `programs`. Your own must have the same shape. */
  readonly programs?: Programs;
  /** How many to try; 100 by default. */
  readonly runs?: number;
  /** 1 by default. */
  readonly seed?: number;
}

function checkProgram(program: RandomProgram, plugin: Plugin): void {
  const source = sourceOf(program);
  const unit = readUnit(textSource(source), { plugin, verify: true });
  const [owner] = emittedFunctions(unit.module);
  const expected = meaningOfIr(program, loweringFor(unit, owner));
  let checked: Dag | undefined;
  const tracer = watchingPhases((phase, snapshot) => {
    if (snapshot.kind !== "dag" || snapshot.dag === checked) return;
    checked = snapshot.dag;
    if (meaningOfDag(program, checked) !== expected) {
      throw new Error(`The phase "${phase}" changed what this program does:\n${source}`);
    }
  });
  const result = compileFunction({ ...unit, tracer }, owner);
  if (E.isLeft(result)) throw result.left;
}

/**
 * Compiles random programs for x86-64 with a plugin, and interprets every DAG on the way. It throws if one is malformed or
 * has another meaning, and then names the phase and shows the smallest program that it found.
 *
 * @example Checking a phase that does nothing
 * ```ts
 * import { checkPlugin } from "../../testing.ts";
 *
 * checkPlugin({ phases: [{ name: "idle", after: "promote", run: (dag) => dag }] }, { runs: 5 });
 * ```
 */
export function checkPlugin(plugin: Plugin, { runs = 100, seed = 1, ...options }: PluginCheckOptions = {}): void {
  const property = fc.property(options.programs ?? programs, (program) => checkProgram(program, plugin));
  const { failed, errorInstance } = fc.check(property, { numRuns: runs, seed });
  if (failed) throw errorInstance;
}

/**
 * What the interpreter makes of a program: its buffer afterwards in hexadecimal, and a digest of its calls to `@mix`.
 *
 * @example Running a program of your own
 * ```ts
 * import assert from "node:assert/strict";
 * import { interpret } from "../../testing.ts";
 *
 * const definition = "define void @f(ptr %p) { store i8 255, ptr %p  ret void }";
 * assert.equal(interpret({ definition, declarations: [], buffer: [1, 2] }), "ff02 0");
 * ```
 */
export function interpret(program: RandomProgram): string {
  const unit = readUnit(textSource(sourceOf(program)), {});
  return meaningOfIr(program, loweringFor(unit, emittedFunctions(unit.module)[0]));
}
