/**
 * Numbers the program points of a function, as LLVM's slot indexes do.
 *
 * Each instruction is one _step_ of four points. Each block has one more step before its instructions, so that even an
 * empty one has an entry and an exit. The moves before an instruction go from `BEFORE` to `READ`, and those after it
 * from `WRITE` to `AFTER`.
 *
 * @module
 */

import { type Code, type Instruction, type MachineBlock, throwingCallOf } from "../../../core/machine/code.ts";
import type { EdgeKind } from "../../../core/machine/code.ts";
import type { Register } from "../../../core/machine/register.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import { type Constraint, constraintsOf } from "../constraints.ts";

/** A program point: the first point of a step, plus one of the phases below. */
export type Point = number & { readonly tag?: "point" };

/** The phase in which fixed and tied uses are fetched, from wherever they are. */
export const BEFORE = 0;
/** The phase in which ordinary uses are read. Fixed uses, and tied and early defs, hold their registers by then. */
export const READ = 1;
/** The phase in which defs and clobbers are written. */
export const WRITE = 2;
/** The phase by which fixed defs have been moved to where they will live. */
export const AFTER = 3;

export type Phase = typeof BEFORE | typeof READ | typeof WRITE | typeof AFTER;

const POINTS_PER_STEP = 4;
export const NO_POINT: Point = -1;

export function stepOf(point: Point): number {
  return point >> 2;
}

export function phaseOf(point: Point): Phase {
  return (point & POINTS_PER_STEP - 1) as Phase;
}

/** The point of the same step that has this phase. */
export function withPhase(point: Point, phase: Phase): Point {
  return point - phaseOf(point) + phase;
}

/** An edge of the control flow graph. */
export interface Edge {
  /** Edges are numbered from 0 across the function. */
  readonly id: number;
  readonly kind: EdgeKind;
  readonly source: number;
  readonly target: number;
  readonly arguments: readonly Register[];
  /** Where it leaves: the source's last point, or the `WRITE` of the call that throws. */
  readonly point: Point;
  readonly frequency: number;
}

export class ProgramPoints {
  readonly blocks: readonly MachineBlock[];
  /** Each block's first point, and then the end of the last block. */
  readonly starts: Int32Array;
  /** How many points there are. */
  readonly count: number;
  readonly stepCount: number;
  /** By block: the edges into it. */
  readonly incoming: Edge[][];
  /** By block: the edges out of it. */
  readonly outgoing: Edge[][];
  readonly edgeCount: number;
  /** These three are by step. A block's first step has no instruction. */
  private readonly blockOfStep: Int32Array;
  private readonly instructions: (Instruction | undefined)[];
  private readonly constraints: (readonly Constraint[])[];

  constructor({ blocks }: Code) {
    const starts = intTable(blocks.length + 1);
    for (let block = 0; block < blocks.length; block++) {
      starts[block + 1] = starts[block] + POINTS_PER_STEP * (blocks[block].instructions.length + 1);
    }
    this.blocks = blocks;
    this.starts = starts;
    this.count = starts[blocks.length];
    this.stepCount = stepOf(this.count);
    this.blockOfStep = intTable(this.stepCount);
    this.instructions = listOf(this.stepCount);
    this.constraints = listOf(this.stepCount);
    this.incoming = listOf(blocks.length);
    this.outgoing = listOf(blocks.length);
    this.listSteps();
    this.edgeCount = this.listEdges();
  }

  /** The `BEFORE` point of a block's instruction. */
  pointOf(block: number, index: number): Point {
    return this.starts[block] + POINTS_PER_STEP * (index + 1);
  }

  blockAt(point: Point): number {
    return this.blockOfStep[point >> 2];
  }

  instructionAt(point: Point): Instruction | undefined {
    return this.instructions[point >> 2];
  }

  /** Those of the instruction at this point. */
  constraintsAt(point: Point): readonly Constraint[] {
    return this.constraints[point >> 2];
  }

  /** Puts another instruction of the same form at this point. The code that was given stays as it is. */
  replace(point: Point, instruction: Instruction): void {
    this.instructions[point >> 2] = instruction;
  }

  private listSteps(): void {
    const { blocks, starts, blockOfStep, instructions, constraints } = this;
    for (let block = 0; block < blocks.length; block++) {
      const own = blocks[block].instructions;
      const entry = stepOf(starts[block]);
      blockOfStep[entry] = block;
      for (let i = 0; i < own.length; i++) {
        const step = entry + 1 + i;
        blockOfStep[step] = block;
        instructions[step] = own[i];
        constraints[step] = constraintsOf(own[i].form);
      }
    }
  }

  /** Gives their count. */
  private listEdges(): number {
    const { blocks, starts, incoming, outgoing } = this;
    // Counting first gives each list its exact size.
    const arrivals = intTable(blocks.length);
    for (let block = 0; block < blocks.length; block++) {
      const { edges } = blocks[block];
      for (let i = 0; i < edges.length; i++) arrivals[edges[i].target]++;
    }
    for (let block = 0; block < blocks.length; block++) {
      incoming[block] = listOf(arrivals[block]);
      outgoing[block] = listOf(blocks[block].edges.length);
      arrivals[block] = 0;
    }

    let id = 0;
    for (let source = 0; source < blocks.length; source++) {
      const block = blocks[source];
      for (let i = 0; i < block.edges.length; i++) {
        const { kind, target, arguments: values, probability } = block.edges[i];
        const point = kind === "unwind" ? this.pointOf(source, throwingCallOf(block)) + WRITE : starts[source + 1] - 1;
        const edge = { id, kind, source, target, arguments: values, point, frequency: block.frequency * probability };
        outgoing[source][i] = edge;
        incoming[target][arrivals[target]] = edge;
        arrivals[target]++;
        id++;
      }
    }
    return id;
  }
}
