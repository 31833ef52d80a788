/**
 * How a function's share of the debug information travels with its output, through workers and the cache to the join.
 *
 * @module
 */

import type { FunctionOutput } from "../../core/target/target.ts";
import type { FunctionShare } from "./dwarf/function.ts";

interface WithShares<Output> extends FunctionOutput {
  readonly output: Output;
  readonly shares: readonly FunctionShare[];
}

/** A function without debug information is just its output. */
export type Described<Output> = Output | WithShares<Output>;

export function described<Output extends FunctionOutput>(
  output: Output,
  shares: readonly FunctionShare[],
): Described<Output> {
  if (shares.length === 0) return output;
  return {
    output,
    shares,
    length: shares.reduce(
      (sum, { fragment, rows }) => sum + 8 * fragment.steps.length + (rows?.fields.byteLength ?? 0),
      output.length,
    ),
  };
}

function hasShares<Output>(each: Described<Output>): each is WithShares<Output> {
  return typeof each === "object" && each !== null && "shares" in each;
}

export function outputOf<Output>(each: Described<Output>): Output {
  return hasShares(each) ? each.output : each;
}

export function sharesOf<Output>(each: Described<Output>): readonly FunctionShare[] {
  return hasShares(each) ? each.shares : [];
}
