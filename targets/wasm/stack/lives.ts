/**
 * Where each register of stack code is live. Positions count instructions, with the blocks in dominator preorder.
 *
 * Each life is found by walking back from its uses to its definition. That can be quadratic, so the walks share a
 * budget; once it is spent, a life that leaves its block takes all the blocks that this one dominates.
 *
 * @module
 */

import type { Code, Operand } from "../../../core/machine/code.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { controlFlowOf } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";
import { GET, SET, TEE } from "../instructions.ts";

/** Starts and ends, in turn and rising. An end is not included. Empty if nothing reads the register. */
export type Life = number[];

export interface Lives {
  /** By register, less `FIRST_VIRTUAL`. */
  readonly lives: readonly Life[];
  /** By block: the position after its last, at which its edges' arguments are still live. */
  readonly ends: Int32Array;
}

const STEPS_PER_POSITION = 32;

interface Site {
  readonly block: number;
  readonly at: number;
}

export function findLives({ blocks, virtuals }: Code): Lives {
  const flow = controlFlowOf(blocks);
  const starts = intTable(blocks.length);
  const ends = intTable(blocks.length);
  const definitions: Site[] = [];
  const uses = virtuals.map((): Site[] => []);
  let at = 0;
  for (const block of flow.order) {
    const { parameters, instructions, edges } = blocks[block];
    const define = (register: Operand): void => {
      definitions[register as Register - FIRST_VIRTUAL] = { block, at };
    };
    const read = (register: Operand): void => void uses[register as Register - FIRST_VIRTUAL].push({ block, at });
    starts[block] = at;
    parameters.forEach(define);
    for (const { form, operands } of instructions) {
      if (form.receives) {
        for (const register of operands) definitions[register as Register - FIRST_VIRTUAL] = { block, at: 0 };
      }
      at++;
      if (form === GET) read(operands[0]);
      else if (form === SET || form === TEE) define(operands[0]);
    }
    ends[block] = ++at;
    for (const edge of edges) edge.arguments.filter((register) => register !== NO_REGISTER).forEach(read);
  }

  let budget = STEPS_PER_POSITION * at;
  /** By block: how far the life in hand reaches, or 0. */
  const reach = intTable(blocks.length);
  function walk({ block: home, at: start }: Site, sites: readonly Site[]): Life {
    const touched: number[] = [];
    const extend = (block: number, to: number): void => {
      if (reach[block] === 0) touched.push(block);
      reach[block] = Math.max(reach[block], to);
    };
    for (const site of sites) extend(site.block, site.at);
    for (let i = 0; i < touched.length; i++) {
      if (touched[i] === home) continue;
      for (const source of flow.predecessors[touched[i]]) extend(source, ends[source]);
      budget -= flow.predecessors[touched[i]].length;
    }
    const life: Life = [];
    for (const block of touched.sort((a, b) => starts[a] - starts[b])) {
      if (life.at(-1) === starts[block]) life[life.length - 1] = reach[block];
      else life.push(block === home ? start : starts[block], reach[block]);
      reach[block] = 0;
    }
    return life;
  }

  const lives = uses.map((sites, i): Life => {
    const definition = definitions[i];
    if (sites.length === 0 || virtuals[i].remat) return definition ? [definition.at, definition.at + 1] : [];
    if (budget > 0 || sites.every(({ block }) => block === definition.block)) return walk(definition, sites);
    return [definition.at, ends[flow.order[flow.lastDominated[definition.block]]]];
  });
  return { lives, ends };
}

/** The index of the first start or end that lies after the position. It is odd just when the life holds that. */
function firstAfter(life: Life, position: number): number {
  let low = 0;
  let high = life.length;
  while (low < high) {
    const middle = low + high >> 1;
    if (life[middle] > position) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function isLiveAt(life: Life, position: number): boolean {
  return firstAfter(life, position) % 2 === 1;
}

/** Adds `other` to `life`, unless they overlap. */
export function absorb(life: Life, other: Life): boolean {
  for (let i = 0; i < other.length; i += 2) {
    const place = firstAfter(life, other[i]);
    if (place % 2 === 1 || life[place] < other[i + 1]) return false;
  }
  for (let i = 0; i < other.length; i += 2) life.splice(firstAfter(life, other[i]), 0, other[i], other[i + 1]);
  return true;
}
