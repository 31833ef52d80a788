/**
 * What the optimizer's passes share. Each is a pure function from a body to one that means the same.
 *
 * @module
 */

import type { Call } from "../../core/ir/instruction.ts";
import type { Lowering } from "../../core/target/target.ts";
import type { Parsed } from "../inspectors.ts";
import type { CallEffects } from "./effects.ts";
import type { Nest } from "./loops/loop.ts";
import type { Objects } from "./memory/objects.ts";

/** In a `WeakMap` by body, each analysis would keep its body alive until a full collection. */
interface Analyses {
  loops?: { readonly given: Parsed; readonly nest: Nest };
  objects?: Objects;
}

export interface Context {
  readonly lowering: Lowering;
  /** What a call may do, by its attributes and by what has been inferred of its callee. */
  readonly effectsOf: (call: Call) => CallEffects;
  /** The last analysis of each kind, for the passes that follow one which changed nothing. */
  readonly latest: Analyses;
}

/**
 * Requires, and ensures: the body is valid, and all of its blocks are reachable.
 * A pass that changes nothing gives the very same `Parsed`.
 */
export type Pass = (parsed: Parsed, context: Context) => Parsed;

export function runPasses(passes: readonly Pass[], parsed: Parsed, context: Context): Parsed {
  return passes.reduce((before, pass) => {
    const after = pass(before, context);
    if (after !== before) context.lowering.tracer?.passed(pass.name, after.body);
    return after;
  }, parsed);
}
