/**
 * Checks that parsed IR is well formed, so that no later phase has to. It refuses at the first fault.
 * What each intrinsic takes is left to the phase that knows the intrinsic.
 *
 * @module
 */

import { analyzeControlFlow, type ControlFlow } from "../support/control_flow.ts";
import { listOf } from "../support/tables.ts";
import { type Body, firstFunclet, terminatorOf } from "./instruction.ts";
import type { GlobalFunction, Module } from "./module.ts";
import { verifyBlocks } from "./verify/blocks.ts";
import { verifyDominance } from "./verify/dominance.ts";
import { verifyFunclets } from "./verify/funclets.ts";
import { type AliasDepths, verifyGlobal } from "./verify/globals.ts";
import { verifyInstruction } from "./verify/instructions.ts";

/** Checks all but the bodies. */
export function verifyModule(module: Module): void {
  const aliases: AliasDepths = new Map();
  for (const global of module.globals) verifyGlobal(global, aliases);
}

/** Gives the body's control flow, which it had to work out anyway. */
export function verifyBody(fn: GlobalFunction, body: Body): ControlFlow {
  const { blocks } = body;
  const successors = listOf<readonly number[]>(blocks.length);
  for (let block = 0; block < blocks.length; block++) {
    const { instructions } = blocks[block];
    for (let i = 0; i < instructions.length; i++) verifyInstruction(instructions[i], fn);
    successors[block] = terminatorOf(blocks[block]).targets;
  }
  const flow = analyzeControlFlow(successors);
  verifyBlocks(body.blocks, flow);
  verifyDominance(body, flow);
  if (fn.personality && firstFunclet(body)) verifyFunclets(body);
  return flow;
}
