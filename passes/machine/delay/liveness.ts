/**
 * Which physical registers are live as each block of final code starts: the usual backward dataflow, with a worklist.
 * It errs towards live, since an instruction that is not understood is taken to read everything.
 *
 * @module
 */

import { type Code, type MachineBlock, throwingCallOf, unwindEdgeOf } from "../../../core/machine/code.ts";
import {
  addAll,
  addRegister,
  ANY_REGISTER,
  emptySet,
  type RegisterSet,
  removeRegister,
} from "../../../core/machine/register.ts";
import { defsOf, isUnderstood, usesOf } from "./hazards.ts";

/** What a stretch of code does to liveness: `live before = live after & ~killed | read`. */
interface Summary {
  readonly killed: RegisterSet;
  readonly read: RegisterSet;
}

function summarize({ instructions }: MachineBlock, end: number, kept: RegisterSet): Summary {
  const killed = emptySet();
  const read = emptySet();
  for (let at = end - 1; at >= 0; at--) {
    const instruction = instructions[at];
    const { control, clobbers = [], isInlineAssembly, unwind } = instruction.form;
    if (unwind !== undefined) continue;
    if (isInlineAssembly || control === undefined && !isUnderstood(instruction)) {
      read.fill(ANY_REGISTER as number);
      continue;
    }
    if (control === "return") addAll(read, kept);
    else addAll(killed, clobbers);
    if (control === "call") clobbers.forEach((mask, bank) => read[bank] &= ~mask);
    for (const register of defsOf(instruction)) {
      addRegister(killed, register);
      removeRegister(read, register);
    }
    for (const register of usesOf(instruction)) addRegister(read, register);
  }
  return { killed, read };
}

/** By block. `kept` are the registers that the function's caller may read. */
export function liveRegisters({ blocks }: Code, kept: RegisterSet): readonly RegisterSet[] {
  const wholes = blocks.map((block) => summarize(block, block.instructions.length, kept));
  const untilThrow = blocks.map((block) => unwindEdgeOf(block) && summarize(block, throwingCallOf(block) + 1, kept));
  const predecessors = blocks.map((): number[] => []);
  blocks.forEach(({ edges }, index) => edges.forEach(({ target }) => predecessors[target].push(index)));

  const live = wholes.map(({ read }) => read.slice());
  const pending = blocks.map((_, index) => index);
  const isPending = blocks.map(() => true);
  for (let index = pending.pop(); index !== undefined; index = pending.pop()) {
    isPending[index] = false;
    const before = live[index].slice();
    for (const { kind, target } of blocks[index].edges) {
      const { killed } = kind === "unwind" ? untilThrow[index]! : wholes[index];
      addAll(live[index], live[target].map((mask, bank) => mask & ~killed[bank]));
    }
    if (before.every((mask, bank) => mask === live[index][bank])) continue;
    for (const predecessor of predecessors[index]) {
      if (!isPending[predecessor]) pending.push(predecessor);
      isPending[predecessor] = true;
    }
  }
  return live;
}
