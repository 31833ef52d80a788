/**
 * Describes optimized functions for the cache. A function's code follows from its own text and the inliner's decisions
 * in it, so editing a callee that stays a call leaves its callers alone, unless their facts about it change.
 *
 * @module
 */

import type { GlobalFunction, Module } from "../../../core/ir/module.ts";
import type { Interner } from "../../../core/ir/source.ts";
import { isEmitted } from "../../emit/globals.ts";
import { describeFacts } from "./facts.ts";
import type { Decision } from "./inline.ts";
import type { Optimized, Program } from "./program.ts";

type Fingerprints = (owner: GlobalFunction) => string;

/** `ofWritten` describes a function as its source has it. */
export function describeProgram(
  program: Program,
  module: Module,
  ofWritten: Fingerprints,
  intern: Interner,
): Fingerprints {
  const serials = new Map<number, number>();

  function describe(decision: Decision, caller: GlobalFunction): string {
    if (decision === undefined) return "-";
    if (!("owner" in decision)) return `${intern(describeFacts(decision))}`;
    const { index, position } = decision.owner;
    // Assembly keeps its distance from the function's start, for the assembler's messages.
    return `inline ${serials.get(index)} ${decision.hasAssembly ? position - caller.position : ""}`;
  }

  const functions = program.filter((each) => each !== undefined).sort((a, b) => a.turn - b.turn);
  let described = 0;

  /** Callees come first, so none is described twice. */
  function serialOf({ turn, owner }: Optimized): number {
    for (; functions[described]?.turn <= turn; described++) {
      const { lowering: { function: written }, decisions } = functions[described];
      const choices = decisions.map((decision) => describe(decision, written));
      serials.set(written.index, intern(`optimized ${choices} ${ofWritten(written)}`));
    }
    return serials.get(owner.index)!;
  }

  // Debug information may give the address of any global that is left.
  const left = module.debug &&
    intern(`left ${JSON.stringify(module.globals.filter(isEmitted).map(({ name }) => name))}`);
  return (owner) => {
    const optimized = program[owner.index];
    return `${left} ${optimized ? serialOf(optimized) : ofWritten(owner)}`;
  };
}
