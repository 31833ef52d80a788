/**
 * A `nomerge` call must keep an address of its own, so that a crash report can tell it from its twins. A
 * `convergent` one must too, or threads that came by different ways would meet in it.
 * Machine code no longer says which call is which, so one such call stops all merging in its function.
 *
 * @module
 */

import type { Body } from "../../../core/ir/instruction.ts";
import { hasAttribute } from "../../lower/build/calls.ts";

export function mayMergeTails({ blocks }: Body): boolean {
  for (let block = 0; block < blocks.length; block++) {
    const { instructions } = blocks[block];
    for (let i = 0; i < instructions.length; i++) {
      const each = instructions[i];
      if (each.opcode !== "call" && each.opcode !== "invoke") continue;
      if (hasAttribute(each, "nomerge") || hasAttribute(each, "convergent")) return false;
    }
  }
  return true;
}
