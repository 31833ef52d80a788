/**
 * Numbers the points of a function. Each instruction has a step of four points, and each block one
 * more step before its instructions, so that even an empty one has an entry and an exit.
 *
 * The moves before an instruction go from `BEFORE` to `READ`, and those after it from `WRITE` to `AFTER`.
 *
 * @module
 */

import type { Code, Instruction, MachineBlock } from "../../../core/machine/code.ts";
import type { Register } from "../../../core/machine/register.ts";

import { intTable, listOf } from "../../../core/support/tables.ts";
import { type Constraint, constraintsOf } from "./constraints.ts";

/** A step's number times four, plus one of the phases below. */
export type Point = number;

/** Fixed and tied uses are fetched, from wherever they are. */
export const BEFORE = 0;
/** Ordinary uses are read. Fixed uses, and tied and early defs, hold their registers. */
export const READ = 1;
/** Defs and clobbers are written. */
export const WRITE = 2;
/** Fixed defs have been moved to where they will live. */
export const AFTER = 3;

export interface Edge {
  readonly id: number;
  readonly source: number;
  readonly target: number;
  readonly arguments: readonly Register[];
  /** The source's last point, or the `WRITE` of the call that unwinds. */
  readonly point: Point;
  readonly frequency: number;
}

export interface Timeline {
  readonly blocks: readonly MachineBlock[];
  /** Each block's first point, and then the end of the last. */
  readonly starts: Int32Array;
  /** By step. */
  readonly blockAt: Int32Array;
  /** By step; a block's first has none. Commuting an instruction replaces it here. */
  readonly instructions: (Instruction | undefined)[];
  /** By step, like the instructions. */
  readonly constraints: readonly (readonly Constraint[])[];
  readonly incoming: readonly (readonly Edge[])[];
  readonly outgoing: readonly (readonly Edge[])[];
  readonly edgeCount: number;
}

export function numberPoints({ blocks }: Code): Timeline {
  const count = blocks.length;
  const starts = intTable(count + 1);
  const arrivals = intTable(count);
  let edgeCount = 0;
  for (let block = 0; block < count; block++) {
    const { instructions, edges } = blocks[block];
    starts[block + 1] = starts[block] + 4 * (instructions.length + 1);
    for (let i = 0; i < edges.length; i++) arrivals[edges[i].target]++;
    edgeCount += edges.length;
  }

  const steps = starts[count] >> 2;
  const blockAt = intTable(steps);
  const instructions = listOf<Instruction | undefined>(steps);
  const constraints = listOf<readonly Constraint[]>(steps);
  const incoming = listOf<Edge[]>(count);
  const outgoing = listOf<Edge[]>(count);
  for (let block = 0; block < count; block++) {
    const own = blocks[block].instructions;
    blockAt[starts[block] >> 2] = block;
    for (let i = 0, step = (starts[block] >> 2) + 1; i < own.length; i++, step++) {
      blockAt[step] = block;
      instructions[step] = own[i];
      constraints[step] = constraintsOf(own[i].form);
    }
    incoming[block] = listOf(arrivals[block]);
    arrivals[block] = 0;
  }

  for (let source = 0, id = 0; source < count; source++) {
    const block = blocks[source];
    const edges = outgoing[source] = listOf<Edge>(block.edges.length);
    for (let i = 0; i < edges.length; i++, id++) {
      const { target, arguments: values, probability } = block.edges[i];
      const point = block.edges[i].kind === "unwind"
        ? starts[source] + 4 * (lastCall(block) + 1) + WRITE
        : starts[source + 1] - 1;
      const edge = { id, source, target, arguments: values, point, frequency: block.frequency * probability };
      edges[i] = incoming[target][arrivals[target]++] = edge;
    }
  }
  return { blocks, starts, blockAt, instructions, constraints, incoming, outgoing, edgeCount };
}

function lastCall({ instructions }: MachineBlock): number {
  return instructions.findLastIndex(({ form }) => form.control === "call");
}
