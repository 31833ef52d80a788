/**
 * Numbers the points of a function. Each instruction has a step of four points, and each block one
 * more step before its instructions, so that even an empty one has an entry and an exit.
 *
 * The moves before an instruction go from `BEFORE` to `READ`, and those after it from `WRITE` to `AFTER`.
 *
 * @module
 */

import type { Code, Instruction, MachineBlock } from "../../core/machine/code.ts";
import type { Register } from "../../core/machine/register.ts";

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
  /** By step. */
  readonly constraints: readonly (readonly Constraint[])[];
  readonly incoming: readonly (readonly Edge[])[];
  readonly outgoing: readonly (readonly Edge[])[];
  readonly edgeCount: number;
}

export function numberPoints({ blocks }: Code): Timeline {
  const starts = new Int32Array(blocks.length + 1);
  for (let b = 0; b < blocks.length; b++) starts[b + 1] = starts[b] + 4 * (blocks[b].instructions.length + 1);
  const blockAt = new Int32Array(starts[blocks.length] >> 2);
  const instructions = new Array<Instruction | undefined>(blockAt.length).fill(undefined);
  const constraints = new Array<readonly Constraint[]>(blockAt.length).fill([]);
  const incoming = blocks.map((): Edge[] => []), outgoing: Edge[][] = [];
  let edgeCount = 0;
  for (let source = 0; source < blocks.length; source++) {
    const block = blocks[source], edges: Edge[] = [];
    blockAt[starts[source] >> 2] = source;
    for (let i = 0, step = (starts[source] >> 2) + 1; i < block.instructions.length; i++, step++) {
      blockAt[step] = source;
      instructions[step] = block.instructions[i];
      constraints[step] = constraintsOf(block.instructions[i].form);
    }
    for (let i = 0; i < block.edges.length; i++) {
      const { target, arguments: values, probability } = block.edges[i];
      const point = block.unwinds && i === 1
        ? starts[source] + 4 * (lastCall(block) + 1) + WRITE
        : starts[source + 1] - 1;
      const edge = {
        id: edgeCount++,
        source,
        target,
        arguments: values,
        point,
        frequency: block.frequency * probability,
      };
      edges.push(edge);
      incoming[target].push(edge);
    }
    outgoing.push(edges);
  }
  return { blocks, starts, blockAt, instructions, constraints, incoming, outgoing, edgeCount };
}

function lastCall({ instructions }: MachineBlock): number {
  return instructions.findLastIndex(({ form }) => form.control === "call");
}
