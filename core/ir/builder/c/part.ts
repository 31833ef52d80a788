/**
 * What C's types need once the target is known. `mod.ts` and `light.ts` supply both.
 *
 * @module
 */

import { onDemand } from "../../../support/on_demand.ts";
import type { CAbi } from "../../../target/c_abi.ts";
import type { CompileOptions } from "../../../target/options.ts";

export const C_LOWERING = onDemand(() => import("./source.ts"), "rare");

/** Names a target as the options of `compile` do. */
export type TargetChoice = Pick<CompileOptions, "triple" | "target" | "cpu" | "features" | "floatAbi" | "targetAbi">;

/** What the builder needs of a target. */
export interface CTarget {
  readonly name: string;
  readonly dataLayout: string;
  readonly abi: CAbi | undefined;
  /** Its C passes structs by rules that we lack. */
  readonly lacksRules?: boolean;
}

/** `core/` knows no targets, so the entry points say how to find one. `written` is the module's triple. */
export const TARGETS: { find?: (written: string | undefined, choice: TargetChoice) => CTarget } = {};
