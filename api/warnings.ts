/**
 * Finds what deserves a word but does not stop the compile. The main thread does that by itself, so that workers and
 * the cache change nothing.
 *
 * @module
 */

import type { GlobalFunction } from "../core/ir/module.ts";
import { locateIn, type ModuleSource } from "../core/ir/source.ts";
import { E } from "../core/support/deps.ts";
import { attempt, NO_POSITION, Refusal } from "../core/support/refusal.ts";
import type { CompileOptions } from "../core/target/options.ts";
import type { Unit } from "../core/target/target.ts";
import { emittedFunctions } from "../passes/emit/globals.ts";
import { calleeOf } from "../passes/lower/build/calls.ts";
import { objection } from "../passes/lower/build/demands.ts";
import { answerQueries } from "../passes/lower/queries/answer_queries.ts";
import { loweringFor, parse } from "../passes/pipeline.ts";
import { processorWarnings } from "./processor.ts";

/** Each warning costs a pass over the text, to find its line. */
const MOST_WARNINGS = 100;

function isDiscouraged({ signature }: GlobalFunction): boolean {
  return signature.attributes.has("dontcall-warn");
}

function discouragedCalls(unit: Unit, owner: GlobalFunction): Refusal[] {
  const parsed = attempt(() => answerQueries(parse(owner), loweringFor(unit, owner)));
  // Compiling the function will say what is wrong with it.
  if (E.isLeft(parsed)) return [];
  const { body, flow } = parsed.right;
  const reachable = Array.from(flow.order).flatMap((block) => body.blocks[block].instructions);
  return reachable.flatMap((instruction) => {
    const callee = (instruction.opcode === "call" || instruction.opcode === "invoke") && calleeOf(instruction);
    return callee && isDiscouraged(callee)
      ? [new Refusal(objection(callee, "dontcall-warn"), instruction.position)]
      : [];
  });
}

/** `undefined` if nobody listens. */
export function warnerFor({ onWarning, fileName }: CompileOptions, source: ModuleSource): Unit["warn"] {
  return onWarning && ((warnings) => {
    const shown = warnings.slice(0, MOST_WARNINGS);
    const hidden = warnings.length - shown.length;
    if (hidden > 0) shown.push(new Refusal(`${hidden} more warnings are not shown`, NO_POSITION));
    for (const warning of shown) onWarning({ ...locateIn(source, warning, fileName), isWarning: true });
  });
}

export function reportWarnings(unit: Unit): void {
  const { module, target, options, warn } = unit;
  if (!warn) return;
  const hasDiscouraged = module.globals.some((global) => global.kind === "function" && isDiscouraged(global));
  warn([
    ...processorWarnings(options, target).map((message) => new Refusal(message, NO_POSITION)),
    ...hasDiscouraged ? emittedFunctions(module).flatMap((owner) => discouragedCalls(unit, owner)) : [],
  ]);
}
