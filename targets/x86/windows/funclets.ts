/**
 * Tells cheaply whether a function may need the code for funclets, which is loaded on demand.
 *
 * @module
 */

import { type Body, firstFunclet } from "../../../core/ir/instruction.ts";
import type { Module } from "../../../core/ir/module.ts";
import { onDemand } from "../../../core/support/on_demand.ts";
import type { Lowering } from "../../../core/target/target.ts";

export const FUNCLETS = onDemand(() => import("../funclets/funclets.ts"), "rare");

const PERSONALITIES = /^(__CxxFrameHandler3|__C_specific_handler)$/;
const ESCAPES = /^llvm\.(local(escape|address|recover)|eh\.recoverfp)$/;

const declaresEscapes = new WeakMap<Module, boolean>();

export function mayHaveFunclets(body: Body, { module, function: { personality } }: Lowering): boolean {
  if (personality?.kind === "global" && PERSONALITIES.test(personality.global.name)) return true;
  if (personality && firstFunclet(body)) return true;
  if (!declaresEscapes.has(module)) declaresEscapes.set(module, module.globals.some(({ name }) => ESCAPES.test(name)));
  return declaresEscapes.get(module)!;
}
