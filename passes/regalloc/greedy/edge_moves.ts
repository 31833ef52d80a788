/**
 * Finds each edge's moves a place, the first of these that will do:
 *
 * 1. The end of its source, if it is the only way out.
 * 2. The start of its target, if it is the only way in.
 * 3. Before the source's branch, if that harms no other edge and costs less than a jump.
 * 4. A new block, which splits the critical edge.
 *
 * It also carries what the registers are known to hold along forward edges.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  jumpTo,
  type MachineBlock,
  plainBlock,
  withEntrances,
  withFrequency,
} from "../../../core/machine/code.ts";
import { bankOf, familyOf, maskOf, type Register } from "../../../core/machine/register.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { intTable, listFrom, listOf, listWith } from "../../../core/support/tables.ts";
import type { Banks } from "./banks.ts";
import { JUMP_COST } from "./costs.ts";
import { type Holdings, intersect } from "./holdings.ts";
import { isSlot, type Move } from "./locations.ts";
import type { ParallelMoves } from "./parallel_moves.ts";
import type { Edge, Point, ProgramPoints } from "./program_points.ts";

/** How many of a target's latest edge blocks are compared with a new one. */
const SHARING_WINDOW = 4;

export class EdgeWriter {
  private readonly added: MachineBlock[] = [];
  /** By target: the numbers of the blocks that were added on its edges. */
  private addedBefore: Map<number, number[]> | undefined;
  /** Blocks whose address has passed to a block on the edge that jumps to it. */
  private readonly unlabelled: number[] = [];
  /** The blocks that end in a jump table. */
  private tableBlocks: ReadonlySet<number> | undefined;
  /** By block: what the registers hold on all the edges into it that have been written. */
  private readonly holdings: (Holdings | undefined)[];
  /** By block: how many of the edges into it have been written. */
  private readonly arrivals: Int32Array;

  constructor(
    private readonly code: Code,
    private readonly points: ProgramPoints,
    private readonly banks: Banks,
    private readonly movesOn: (Move[] | undefined)[],
    private readonly writer: ParallelMoves,
  ) {
    this.holdings = listOf(code.blocks.length);
    this.arrivals = intTable(code.blocks.length);
  }

  finish(blocks: MachineBlock[]): MachineBlock[] {
    if (this.added.length === 0) return blocks;
    for (const block of this.unlabelled) {
      blocks[block] = withEntrances(blocks[block], undefined, blocks[block].landingPad);
    }
    return listFrom(blocks.concat(this.added));
  }

  /** Starts a block, with the moves of its only incoming edge if they belong here. */
  enter(block: number): void {
    const { writer, points } = this;
    const edges = points.incoming[block];
    // Nothing is known at the top of a loop, so a register never passes for holding an earlier trip's value.
    const known = this.arrivals[block] === edges.length ? this.holdings[block] : undefined;
    writer.holdings = known ?? writer.nothingKnown();
    this.holdings[block] = undefined;
    const moves = edges.length === 1 ? this.movesOn[edges[0].id] : undefined;
    if (moves !== undefined && !this.isPlainJump(edges[0].source)) writer.write(moves, points.starts[block]);
  }

  /** The edge whose moves can go at `point`, among the last instructions of a block that ends in a branch. */
  hoistable(block: number, point: Point): Edge | undefined {
    const { blocks, incoming, outgoing, starts } = this.points;
    for (let i = 0; i < outgoing[block].length; i++) {
      const edge = outgoing[block][i];
      const moves = this.movesOn[edge.id];
      if (moves === undefined || incoming[edge.target].length === 1) continue;
      const { probability } = blocks[block].edges[i];
      if (moves.length * (1 - probability) > JUMP_COST * probability) continue;
      if (moves.every(({ to }) => !isSlot(to) && this.isFree(to, point, starts[block + 1]))) return edge;
    }
    return undefined;
  }

  hoist(edge: Edge): void {
    this.writer.write(this.movesOn[edge.id]!, edge.point);
    this.movesOn[edge.id] = undefined;
  }

  /** Writes the edge's moves, unless they belong to its target. Gives the block that the edge now leads to. */
  leave(edge: Edge, isLast: boolean): number {
    const { writer, points: { blocks, incoming, starts } } = this;
    const { source, target } = edge;
    const moves = this.movesOn[edge.id];
    const { holdings } = writer;
    const splits = moves !== undefined && incoming[target].length > 1 && !this.isPlainJump(source);
    // The block's later edges need the holdings as they are, so whoever changes or keeps them gets a copy.
    const needsCopy = !isLast && (splits || target > source && this.arrivals[target] === 0);
    if (edge.kind === "unwind") writer.holdings = writer.nothingKnown();
    else if (needsCopy) writer.holdings = holdings.slice();
    if (moves !== undefined && this.isPlainJump(source)) writer.write(moves, starts[target]);
    const next = splits ? this.split(edge, moves) : target;
    if (target > source && blocks[target].landingPad === undefined) this.arrive(target, writer.holdings);
    writer.holdings = holdings;
    return next;
  }

  private isFree(register: Register, from: Point, to: Point): boolean {
    return this.banks.interference(bankOf(register)).freeIn(familyOf(register), from, to, maskOf(register)) !== 0;
  }

  private arrive(block: number, holdings: Holdings): void {
    const known = this.holdings[block];
    if (known === undefined) this.holdings[block] = holdings;
    else intersect(known, holdings);
    this.arrivals[block]++;
  }

  private isPlainJump(block: number): boolean {
    const { edges, instructions } = this.points.blocks[block];
    if (edges.length !== 1) return false;
    const control = instructions.length === 0 ? undefined : instructions[instructions.length - 1].form.control;
    return control === undefined || control === "call";
  }

  private jumpsToAddress(block: number): boolean {
    if (this.points.blocks[block].instructions.at(-1)?.form.control !== "indirect") return false;
    this.tableBlocks ??= new Set(this.code.tables.map((table) => table.block));
    return !this.tableBlocks.has(block);
  }

  /**
   * Gives a block with the edge's moves: a recent one that has the same, or a new one. It stands in for the target as a
   * landing pad, or as the address that is jumped to.
   */
  private split(edge: Edge, moves: readonly Move[]): number {
    const { writer, points: { blocks, incoming, starts } } = this;
    const { source, target, frequency } = edge;
    const start = writer.output.length;
    writer.write(moves, starts[target]);
    const instructions = writer.output.takeFrom(start);
    if (instructions.length === 0) return target;
    this.addedBefore ??= new Map();
    const { addedBefore } = this;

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
      this.added[number - blocks.length] = withFrequency(twin, twin.frequency + frequency);
      return number;
    }
    addedBefore.set(target, earlier);
    earlier.push(blocks.length + this.added.length);
    const { label, landingPad, loopDepth } = blocks[target];
    const depth = Math.min(blocks[source].loopDepth, loopDepth);
    const block = plainBlock(instructions, listWith(jumpTo(target)), frequency, depth);
    this.added.push(withEntrances(block, takesLabel ? label : undefined, landingPad));
    return earlier[earlier.length - 1];
  }
}

function areSameMoves(a: readonly Instruction[], b: readonly Instruction[]): boolean {
  return a.length === b.length &&
    a.every(({ form, operands }, i) =>
      form === b[i].form && operands.every((operand, k) => operand === b[i].operands[k])
    );
}
