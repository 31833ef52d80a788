/**
 * The cheapest way to reach a thread-local variable that is right wherever the code is linked.
 *
 * @module
 */

import { bindsLocally, type LinkSymbol, type ThreadLocalModel } from "../object/symbol.ts";
import { isForExecutable } from "./options.ts";
import type { Lowering } from "./target.ts";

export function threadLocalModel(
  variable: LinkSymbol,
  { options, module }: Lowering,
): Exclude<ThreadLocalModel, "localdynamic"> {
  const inExecutable = isForExecutable(module, options);
  if (variable.threadLocal === "localexec" || inExecutable && bindsLocally(variable)) return "localexec";
  return variable.threadLocal === "initialexec" || inExecutable ? "initialexec" : "generaldynamic";
}
