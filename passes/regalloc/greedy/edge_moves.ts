/**
 * Finds each edge's moves a place: the end of its source if it is the only way out, else the start of its
 * target if it is the only way in, else before the branch if that is harmless and cheap, else a new block.
 *
 * @module
 */

import { type Code, type Instruction, jumpTo, type MachineBlock } from "../../../core/machine/code.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import type { Banks } from "./banks.ts";
import { JUMP_COST } from "./costs.ts";
import { FIRST_SLOT, type Holdings, type Move, type MoveWriter } from "./parallel_moves.ts";
import type { Edge, Point, Timeline } from "./timeline.ts";

/** How many of a target's latest edge blocks are compared with a new one. */
const SHARING_WINDOW = 4;

interface EdgeBlock extends MachineBlock {
  frequency: number;
}

export class EdgeWriter {
  private readonly added: EdgeBlock[] = [];
  /** By target: the numbers of the blocks that were added on its edges. */
  private addedBefore: Map<number, number[]> | undefined;
  /** Blocks whose address has passed to a block on the edge that jumps to it. */
  private readonly unlabelled: number[] = [];
  private tableBlocks: ReadonlySet<number> | undefined;
  /** By block: what the registers hold on all the edges into it that have been written, and their count. */
  private readonly holdings: (Holdings | undefined)[];
  private readonly arrivals: Int32Array;

  constructor(
    private readonly code: Code,
    private readonly timeline: Timeline,
    private readonly banks: Banks,
    private readonly movesOn: (Move[] | undefined)[],
    private readonly writer: MoveWriter,
  ) {
    this.holdings = listOf(code.blocks.length);
    this.arrivals = intTable(code.blocks.length);
  }

  finish(blocks: MachineBlock[]): MachineBlock[] {
    if (this.added.length === 0) return blocks;
    for (const block of this.unlabelled) blocks[block] = { ...blocks[block], label: undefined };
    return blocks.concat(this.added);
  }

  /** Nothing is known at the top of a loop, so a register never passes for holding an earlier trip's value. */
  enter(block: number): void {
    const { writer, timeline } = this;
    const edges = timeline.incoming[block];
    writer.holdings = this.arrivals[block] === edges.length && this.holdings[block] || writer.nothingKnown();
    this.holdings[block] = undefined;
    const moves = edges.length === 1 ? this.movesOn[edges[0].id] : undefined;
    if (moves !== undefined && !this.isPlainJump(edges[0].source)) writer.write(moves, timeline.starts[block]);
  }

  /** The edge whose moves can go at `point`, among the last instructions of a block that ends in a branch. */
  hoistable(block: number, point: Point): Edge | undefined {
    const { blocks, incoming, outgoing, starts } = this.timeline;
    for (let i = 0; i < outgoing[block].length; i++) {
      const edge = outgoing[block][i];
      const moves = this.movesOn[edge.id];
      if (moves === undefined || incoming[edge.target].length === 1) continue;
      const { probability } = blocks[block].edges[i];
      if (moves.length * (1 - probability) > JUMP_COST * probability) continue;
      const isHarmless = moves.every(({ to }) =>
        to < FIRST_SLOT && this.banks.occupancy(to >> 5).busy.clearIn(point, starts[block + 1], 1 << to) !== 0
      );
      if (isHarmless) return edge;
    }
    return undefined;
  }

  hoist(edge: Edge): void {
    this.writer.write(this.movesOn[edge.id]!, edge.point);
    this.movesOn[edge.id] = undefined;
  }

  /** Gives the block that the edge now leads to. */
  leave(edge: Edge, isLast: boolean): number {
    const { writer, timeline: { blocks, incoming, starts } } = this;
    const { source, target } = edge;
    const moves = this.movesOn[edge.id];
    const { holdings } = writer;
    const unwinds = edge.point !== starts[source + 1] - 1;
    const splits = moves !== undefined && incoming[target].length > 1 && !this.isPlainJump(source);
    if (unwinds) writer.holdings = writer.nothingKnown();
    else if (!isLast && (splits || target > source && this.arrivals[target] === 0)) writer.holdings = holdings.slice();
    if (moves !== undefined && this.isPlainJump(source)) writer.write(moves, starts[target]);
    const next = splits ? this.split(edge, moves) : target;
    if (target > source && blocks[target].landingPad === undefined) this.arrive(target, writer.holdings);
    writer.holdings = holdings;
    return next;
  }

  private arrive(block: number, holdings: Holdings): void {
    const known = this.holdings[block] ??= holdings;
    if (this.arrivals[block]++ === 0) return;
    for (let i = 0; i < known.length; i++) if (known[i] !== holdings[i]) known[i] = undefined;
  }

  private isPlainJump(block: number): boolean {
    const { edges, instructions } = this.timeline.blocks[block];
    if (edges.length !== 1) return false;
    const control = instructions.length === 0 ? undefined : instructions[instructions.length - 1].form.control;
    return control === undefined || control === "call";
  }

  private jumpsToAddress(block: number): boolean {
    if (this.timeline.blocks[block].instructions.at(-1)?.form.control !== "indirect") return false;
    return !(this.tableBlocks ??= new Set(this.code.tables.map((table) => table.block))).has(block);
  }

  /** The new block stands in for its target as a landing pad, or as the address that is jumped to. */
  private split(edge: Edge, moves: readonly Move[]): number {
    const { writer, timeline: { blocks, incoming, starts } } = this;
    const { source, target, frequency } = edge;
    const start = writer.output.length;
    writer.write(moves, starts[target]);
    const instructions = writer.output.takeFrom(start);
    const addedBefore = this.addedBefore ??= new Map<number, number[]>();
    if (instructions.length === 0) return target;

    const takesLabel = this.jumpsToAddress(source);
    const earlier = addedBefore.get(target) ?? [];
    if (takesLabel) {
      if (incoming[target].some((other) => other !== edge && this.jumpsToAddress(other.source))) {
        const position = blocks[source].instructions.at(-1)?.position ?? NO_POSITION;
        refuse("Cannot allocate registers: values differ between several indirect jumps to one block", position);
      }
      this.unlabelled.push(target);
    }
    for (const number of takesLabel ? [] : earlier.slice(-SHARING_WINDOW)) {
      const twin = this.added[number - blocks.length];
      if (!areSameMoves(twin.instructions, instructions)) continue;
      twin.frequency += frequency;
      return number;
    }
    addedBefore.set(target, earlier);
    earlier.push(blocks.length + this.added.length);
    this.added.push({
      parameters: [],
      instructions,
      edges: [jumpTo(target)],
      frequency,
      loopDepth: Math.min(blocks[source].loopDepth, blocks[target].loopDepth),
      label: takesLabel ? blocks[target].label : undefined,
      landingPad: blocks[target].landingPad,
    });
    return earlier[earlier.length - 1];
  }
}

function areSameMoves(a: readonly Instruction[], b: readonly Instruction[]): boolean {
  return a.length === b.length &&
    a.every(({ form, operands }, i) =>
      form === b[i].form && operands.every((operand, k) => operand === b[i].operands[k])
    );
}
