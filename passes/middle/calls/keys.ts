/**
 * Describes optimized functions for the cache. A function's code follows from its own text, the constants that it is
 * given and the inliner's decisions in it. So editing a callee that stays a call leaves its callers alone, unless their facts about it change.
 *
 * @module
 */

import type { GlobalFunction, Module } from "../../../core/ir/module.ts";
import type { Interner } from "../../../core/ir/source.ts";
import { isEmitted } from "../../emit/globals.ts";
import type { FixedArgument } from "./constants.ts";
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

  const writtenSerials = new Map<GlobalFunction, number>();

  function writtenSerialOf(owner: GlobalFunction): number {
    if (!writtenSerials.has(owner)) writtenSerials.set(owner, intern(ofWritten(owner)));
    return writtenSerials.get(owner)!;
  }

  function describeArgument(fixed: FixedArgument | undefined): string {
    if (fixed?.value.kind === "global") return `@${fixed.value.global.name} ${writtenSerialOf(fixed.witness)}`;
    return fixed?.value.kind === "scalar" ? `${fixed.value.value}` : fixed?.value.kind ?? "";
  }

  function describe(decision: Decision, caller: GlobalFunction): string {
    if (decision === undefined) return "-";
    if (!("owner" in decision)) return `${intern(describeFacts(decision))}`;
    const { index, position } = decision.owner;
    // Assembly keeps its distance from the function's start, for the assembler's messages.
    return `inline ${serials.get(index)} ${decision.traits.hasAssembly ? position - caller.position : ""}`;
  }

  const functions = program.filter((each) => each !== undefined).sort((a, b) => a.turn - b.turn);
  let described = 0;

  /** Callees come first, so none is described twice. */
  function serialOf({ turn, owner }: Optimized): number {
    for (; functions[described]?.turn <= turn; described++) {
      const { lowering: { function: written }, decisions, fixedArguments, constants, isDeferred } =
        functions[described];
      const choices = decisions.map((decision) => describe(decision, written));
      const given = JSON.stringify([fixedArguments.map(describeArgument), constants.map(({ name }) => name)]);
      serials.set(written.index, intern(`optimized ${isDeferred} ${choices} ${given} ${writtenSerialOf(written)}`));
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
