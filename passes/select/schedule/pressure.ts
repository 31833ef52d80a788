/**
 * Estimates how many register units each loop leaves unused. A loop keeps a register busy for each of its
 * parameters and for each value from outside that it reads, and those of its busiest inner loop. If it
 * often calls, it has only the callee-saved ones.
 *
 * @module
 */

import type { Dag, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { BANK_COUNT, bankOf, widthOf, widthOfClass } from "../../../core/machine/register.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";
import type { Target } from "../../../core/target/target.ts";
import type { Steps } from "./steps.ts";

/** For the values that live and die within one trip. */
const TEMPORARIES = 3;
/** A call on fewer of a loop's trips than this can afford to save what it destroys. */
const RARE_CALL = 1 / 8;

/** By header times `BANK_COUNT`, plus bank. Negative where the loop will spill. */
export function spareRegisters(dag: Dag, steps: Steps, frequencies: Float64Array, target: Target): Int32Array {
  const { order, loop, outerLoop, loopDepth } = dag.flow;
  const { classes } = target.legality;
  const count = dag.blocks.length;
  const busy = intTable(count * BANK_COUNT);
  const inner = intTable(busy.length);
  const calls = intTable(count);
  const countedIn = intTable(dag.idCount, NO_BLOCK);
  const hold = (value: Node, header: number): void => {
    const own = classes.get(value.type)!;
    if (countedIn[value.id] !== header) busy[header * BANK_COUNT + own.bank] += widthOfClass(own);
    countedIn[value.id] = header;
  };
  for (let rank = 0; rank < order.length; rank++) {
    const block = order[rank];
    const header = loop[block];
    const list = steps.lists[block];
    if (header === NO_BLOCK) continue;
    if (header === block) { for (const parameter of dag.blocks[block].parameters) hold(parameter, header); }
    for (let k = 0; k < list.length; k++) {
      const { id, op } = list[k];
      if (op === Op.call && frequencies[block] > frequencies[header] * RARE_CALL) calls[header] = 1;
      for (let i = steps.from[id]; i < steps.to[id]; i++) {
        if (loopDepth[steps.inputs[i].block] < loopDepth[block]) hold(steps.inputs[i], header);
      }
    }
  }

  const all = intTable(BANK_COUNT);
  const saved = intTable(BANK_COUNT);
  const spare = intTable(busy.length);
  for (const each of classes.values()) {
    all[each.bank] = Math.max(all[each.bank], (each.registers.length - TEMPORARIES) * widthOfClass(each));
  }
  for (const register of target.machine?.registers.calleeSaved ?? []) saved[bankOf(register)] += widthOf(register);
  for (let rank = order.length - 1; rank >= 0; rank--) {
    const header = order[rank];
    const outer = outerLoop[header];
    if (loop[header] !== header) continue;
    if (outer !== NO_BLOCK) calls[outer] |= calls[header];
    for (let bank = 0; bank < BANK_COUNT; bank++) {
      const at = header * BANK_COUNT + bank;
      const needed = busy[at] + inner[at];
      spare[at] = (calls[header] ? saved : all)[bank] - needed;
      if (outer !== NO_BLOCK) inner[outer * BANK_COUNT + bank] = Math.max(inner[outer * BANK_COUNT + bank], needed);
    }
  }
  return spare;
}
