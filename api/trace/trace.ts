/**
 * Compiles functions while keeping every snapshot, and gives them as plain data.
 *
 * @module
 */

import type { Global, GlobalFunction } from "../../core/ir/module.ts";
import { locateIn } from "../../core/ir/source.ts";
import { E, pipe } from "../../core/support/deps.ts";
import type { CompileError, Result } from "../../core/support/diagnostic.ts";
import type { Source } from "../../core/support/exported.ts";
import { attempt, NO_POSITION, type Refusal, refuse } from "../../core/support/refusal.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import type { Unit } from "../../core/target/target.ts";
import { emittedFunctions } from "../../passes/emit/globals.ts";
import { compileFunction, optimizedUnit } from "../../passes/pipeline.ts";
import { openSource } from "../sources.ts";
import { readUnit } from "../unit.ts";
import { SourceLines } from "./lines.ts";
import { readable } from "./names.ts";
import { Recorder } from "./recorder.ts";
import type { FunctionTrace } from "./steps.ts";

/** The options of `trace`. */
export interface TraceOptions extends Omit<CompileOptions, "fileType"> {
  /** The names of the functions to trace, without their `@`. By default, all. */
  readonly functions?: readonly string[];
}

/** Each takes a few kilobytes of the trace. */
const MOST_INSTRUCTIONS = 20_000;

function sizeOf(owner: GlobalFunction): number {
  const body = attempt(owner.readBody!);
  return E.isLeft(body) ? 0 : body.right.blocks.reduce((sum, { instructions }) => sum + instructions.length, 0);
}

function chooseFunctions({ module }: Unit, names: readonly string[] | undefined): GlobalFunction[] {
  const defined = emittedFunctions(module);
  const chosen = defined.filter(({ name }) => names?.includes(readable(name)) ?? true);
  const missing = names?.find((wanted) => !chosen.some(({ name }) => readable(name) === wanted));
  if (missing !== undefined) {
    const similar = defined.map(({ name }) => readable(name)).filter((name) =>
      name.includes(missing.replace(/^@/, ""))
    );
    const notes = similar.slice(0, 5).map((name) => `there is one named ${JSON.stringify(name)}`);
    refuse(`Cannot trace ${JSON.stringify(missing)}: no function of that name is defined`, NO_POSITION, notes);
  }
  let count = 0;
  for (const owner of chosen) {
    count += sizeOf(owner);
    if (count > MOST_INSTRUCTIONS) {
      refuse(`Cannot trace more than ${MOST_INSTRUCTIONS} instructions at once: choose functions by name`, NO_POSITION);
    }
  }
  return chosen;
}

/**
 * Says what each phase made of each function: what the explorer shows. A function that is refused keeps its steps so far.
 *
 * @example Finding the rule that made a shift
 * ```ts
 * import assert from "node:assert/strict";
 * import { trace, unwrap } from "../../mod.ts";
 *
 * const [{ steps }] = unwrap(trace("define i32 @f(i32 %x) { %y = mul i32 %x, 8  ret i32 %y }"));
 * const nodes = steps.find(({ phase }) => phase === "build")!.blocks[0].items;
 * assert.equal(nodes.find(({ text }) => text.includes("shl"))?.cause, "mul-by-power-of-two");
 * ```
 */
export function trace(
  module: Source,
  { functions, ...options }: TraceOptions = {},
): Result<FunctionTrace[]> {
  const source = openSource(module);
  const located = (refusal: Refusal): CompileError => locateIn(source, refusal, options.fileName);
  const isNamed = ({ name }: Global): boolean => functions?.includes(readable(name)) ?? false;

  function follow(unit: Unit, owner: GlobalFunction, lines: SourceLines): FunctionTrace {
    const recorder = new Recorder(unit, owner, lines);
    const result = E.flatten(attempt(() => compileFunction({ ...unit, tracer: recorder }, owner)));
    return recorder.finish(E.isLeft(result) ? located(result.left) : undefined);
  }

  return pipe(
    attempt(() => {
      const lines = new SourceLines(source.listing());
      const unit = optimizedUnit(readUnit(source, { ...options, fileType: "asm" }), isNamed);
      const chosen = new Set(chooseFunctions(unit, functions));
      return emittedFunctions(unit.module).flatMap((owner) => {
        if (chosen.has(owner)) return [follow(unit, owner, lines)];
        // Its rewrites count towards the limit.
        if (options.rewriteLimit !== undefined) compileFunction(unit, owner);
        return [];
      });
    }),
    E.mapLeft(located),
  );
}
