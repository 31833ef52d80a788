/**
 * Parameters, calls and results.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import { refuse } from "../../core/refusal.ts";
import type { Abi } from "../../core/target.ts";

const lacking = (what: string) => (b: DagBuilder): never => refuse(`Cannot compile ${what} for nvptx64`, b.position);

export const ABI: Abi = {
  lowerEntry: lacking("a function"),
  lowerCall: lacking("a call"),
  lowerLandingPad: lacking("a landing pad"),
  lowerThreadLocal: lacking("a thread-local variable"),
  lowerVaArg: lacking("va_arg"),
  vaListBytes: 8,
  stackAlign: 8,
};
