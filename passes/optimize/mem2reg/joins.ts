/**
 * Decides which blocks need a parameter for which variables: those in the iterated dominance frontier
 * of the variable's stores, where it is also live.
 *
 * Frontiers and live ranges can both be quadratic in size, so the work has a budget.
 *
 * @module
 */

import type { Dag } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { storeBytes } from "../../../core/dag/value_type.ts";
import type { ControlFlow } from "../../../core/support/control_flow.ts";
import { intTable, pushAt } from "../../../core/support/tables.ts";
import type { Variables } from "./partition.ts";
import { accessedType, type Survey } from "./survey.ts";

const STEPS_PER_NODE = 256;

/** A list of numbers for each index, where most have none. */
export type Lists = (number[] | undefined)[];

/** By block, the variables that it takes as parameters; `undefined` if the budget runs out. */
export function findJoins(dag: Dag, survey: Survey, variables: Variables): Lists | undefined {
  const { flow } = dag;
  const count = dag.blocks.length;
  const { writers, readers } = blocksTouching(survey, variables);
  const joins: Lists = new Array(count);
  const frontiers: Lists = new Array(count);
  let budget = fillFrontiers(frontiers, flow, dag.idCount * STEPS_PER_NODE);
  // By block: the last variable of which this was true.
  const writes = intTable(count, -1);
  const isLive = intTable(count, -1);
  const isJoined = intTable(count, -1);

  for (let variable = 0; variable < writers.length && budget >= 0; variable++) {
    const defining = writers[variable];
    const reading = readers[variable];
    if (!defining || !reading || !defining.some((block) => frontiers[block])) continue;
    for (const block of defining) writes[block] = variable;
    for (const block of reading) isLive[block] = variable;
    while (reading.length) {
      const sources = flow.predecessors[reading.pop()!];
      for (let i = 0; i < sources.length; i++) {
        const from = sources[i];
        budget--;
        if (isLive[from] === variable || writes[from] === variable) continue;
        isLive[from] = variable;
        reading.push(from);
      }
    }
    while (defining.length) {
      for (const block of frontiers[defining.pop()!] ?? []) {
        budget--;
        if (isJoined[block] === variable || isLive[block] !== variable) continue;
        isJoined[block] = variable;
        pushAt(joins, block, variable);
        if (writes[block] !== variable) defining.push(block);
      }
    }
  }
  return budget >= 0 ? joins : undefined;
}

/** By variable: the blocks that store it, and those that load it before any store of their own. */
function blocksTouching({ accesses, places }: Survey, { at, types }: Variables): { writers: Lists; readers: Lists } {
  const writers: Lists = new Array(types.length);
  const readers: Lists = new Array(types.length);
  for (const access of accesses) {
    const { op, id, block } = access;
    const last = at[places[id] + storeBytes(accessedType(access)) - 1];
    for (let variable = at[places[id]]; variable <= last; variable++) {
      if (writers[variable]?.at(-1) === block) continue;
      const blocks = (op === Op.store ? writers : readers)[variable] ??= [];
      if (blocks.at(-1) !== block) blocks.push(block);
    }
  }
  return { writers, readers };
}

/** Gives what is left of the budget. */
function fillFrontiers(frontiers: Lists, { order, predecessors, dominator }: ControlFlow, budget: number): number {
  for (let i = 1; i < order.length && budget >= 0; i++) {
    const block = order[i];
    for (const from of predecessors[block]) {
      for (let above = from; above !== dominator[block]; above = dominator[above], budget--) {
        const frontier = frontiers[above] ??= [];
        if (frontier.at(-1) === block) break;
        frontier.push(block);
      }
    }
  }
  return budget;
}
