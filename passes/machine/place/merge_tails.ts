/**
 * Tail merging, or cross-jumping: keeps one copy of instructions with which several blocks end on their way to the same
 * places.
 *
 * Blocks are taken from last to first, so their successors have mostly been merged already, and whole
 * regions that inlining has repeated fold up from their ends. A block is compared with a few others that
 * leave in the same way. The best match is cut where the two start to differ, and both heads, which
 * now lead to the one tail, are offered again.
 *
 * Requires: the frame is laid out. Neither a prologue nor an epilogue is ever cut.
 * Ensures: blocks keep their numbers; one that was merged whole is empty, and leads to its twin.
 *
 * @module
 */

import {
  cutShort,
  type MachineBlock,
  type MachineEdge,
  plainBlock,
  throwingCallOf,
  unwindEdgeOf,
  withEntrances,
} from "../../../core/machine/code.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { floatTable, listFrom } from "../../../core/support/tables.ts";
import { controlOf, onlyJumps } from "./exits.ts";
import { hashInstruction, isSameInstruction, mix, type NoteMerge } from "./same_code.ts";

/** How many earlier blocks of one hash are tried. */
const MOST_CANDIDATES = 12;
/** How many instructions must go to pay for a jump in the busiest block of its loop depth. */
const BUSY_JUMP_COST = 40;

/** With `isForSize`, a jump costs only its bytes, however often it runs. Blocks that are `kept` stay whole. */
export function mergeTails(
  blocks: readonly MachineBlock[],
  isForSize = false,
  noteMerge?: NoteMerge,
  kept?: ReadonlySet<number>,
): readonly MachineBlock[] {
  if (blocks.length < 3) return blocks;
  const merger = new TailMerger(blocks.slice(), isForSize, noteMerge);
  for (let index = blocks.length - 1; index > 0; index--) if (!kept?.has(index)) merger.merge(index);
  return merger.blocks;
}

class TailMerger {
  /** The blocks that have been offered, by the hash of their exits and last instruction. */
  private readonly candidates = new Map<number, number[]>();
  /** By loop depth: the highest frequency. */
  private readonly peaks: Float64Array;
  /** Empty landing pads, by what they catch and where they lead. */
  private pads: Map<string, number> | undefined;
  /** Blocks whose tails have been cut off, and that are to be offered again. */
  private readonly waiting: number[] = [];

  constructor(
    readonly blocks: MachineBlock[],
    private readonly isForSize: boolean,
    private readonly noteMerge?: NoteMerge,
  ) {
    let deepest = 0;
    for (let i = 0; i < blocks.length; i++) deepest = Math.max(deepest, blocks[i].loopDepth);
    this.peaks = floatTable(deepest + 1).fill(1);
    for (let i = 0; i < blocks.length; i++) {
      const { loopDepth, frequency } = blocks[i];
      if (frequency > this.peaks[loopDepth]) this.peaks[loopDepth] = frequency;
    }
  }

  merge(index: number): void {
    this.offer(index);
    while (this.waiting.length > 0) this.offer(this.waiting.pop()!);
  }

  private offer(index: number): void {
    const { blocks } = this;
    const block = blocks[index];
    const { instructions, edges } = block;
    const control = controlOf(block);
    if (block.landingPad && !block.label && instructions.length === 0 && edges.length === 1) {
      return this.sharePad(index);
    }
    if (control === "indirect" || edges.length === 0 && control !== "call" && control !== "return") return;
    if (instructions.length === 0) return;
    let hash = hashInstruction(instructions[instructions.length - 1]);
    for (let i = 0; i < edges.length; i++) hash = mix(hash, this.destination(edges[i]));
    if (control !== undefined && instructions.length > 1 && (edges.length === 0 || control === "branch")) {
      hash = mix(hash, hashInstruction(instructions[instructions.length - 2]));
    }
    const candidates = this.candidates.get(hash);
    if (candidates === undefined) return void this.candidates.set(hash, [index]);

    let best = -1;
    let bestLength = 0;
    let bestGain = 0;
    for (let i = 0; i < candidates.length; i++) {
      const candidate = blocks[candidates[i]];
      const length = this.commonLength(block, candidate);
      const gain = length === 0 ? 0 : this.gain(block, candidate, length);
      if (gain > bestGain && canCut(block, length) && canCut(candidate, length)) {
        best = i;
        bestLength = length;
        bestGain = gain;
      }
    }
    if (best >= 0) candidates[best] = this.join(index, candidates[best], bestLength);
    else candidates.push(index);
    if (candidates.length > MOST_CANDIDATES) candidates.shift();
  }

  /** Of empty landing pads that catch the same and lead to one place, the first serves for all. */
  private sharePad(index: number): void {
    const block = this.blocks[index];
    const { cleanup, clauses } = block.landingPad!;
    const key = JSON.stringify([this.destination(block.edges[0]), cleanup, clauses]);
    this.pads ??= new Map();
    const twin = this.pads.get(key);
    if (twin === undefined) this.pads.set(key, index);
    else this.blocks[index] = withEntrances(cutShort(block, 0, twin), undefined, undefined);
  }

  /** Where an edge leads, looking through a few empty blocks. */
  private destination({ target }: MachineEdge): number {
    for (let hops = 0; hops < 4 && onlyJumps(this.blocks[target]); hops++) target = this.blocks[target].edges[0].target;
    return target;
  }

  /** How many last instructions agree, if the blocks leave alike. */
  private commonLength(a: MachineBlock, b: MachineBlock): number {
    if (a.edges.length !== b.edges.length || a.loopDepth !== b.loopDepth && !this.isForSize) return 0;
    for (let i = 0; i < a.edges.length; i++) {
      if (a.edges[i].kind !== b.edges[i].kind) return 0;
      if (this.destination(a.edges[i]) !== this.destination(b.edges[i])) return 0;
    }
    const most = Math.min(a.instructions.length, b.instructions.length);
    let length = 0;
    while (length < most && isSameInstruction(a.instructions.at(-1 - length)!, b.instructions.at(-1 - length)!)) {
      length++;
    }
    return length;
  }

  /** What sharing so many last instructions gains, counted in instructions. */
  private gain(a: MachineBlock, b: MachineBlock, length: number): number {
    const isWhole = length === a.instructions.length || length === b.instructions.length;
    // Of two blocks that go on to one place, one has a jump already.
    const jumps = a.edges.length === 1 || unwindEdgeOf(a) ? 0 : isWhole ? 0.5 : 2;
    const share = Math.min(a.frequency, b.frequency) / this.peaks[a.loopDepth];
    let saved = length;
    for (let i = 1; i <= length && a.edges.length === 0; i++) if (isUnwindOp(a.instructions.at(-i)!)) saved--;
    if (this.isForSize) return saved - Math.min(jumps, 1);
    return saved - jumps - (a.loopDepth > 0 ? BUSY_JUMP_COST : BUSY_JUMP_COST / 8) * share;
  }

  /** Gives the block that holds the shared tail. */
  private join(index: number, candidate: number, length: number): number {
    const { blocks } = this;
    const a = blocks[index];
    const b = blocks[candidate];
    const frequency = a.frequency + b.frequency;
    const weight = frequency > 0 ? a.frequency / frequency : 0;
    const edges = b.edges.map((edge, i) => ({
      kind: edge.kind,
      target: this.destination(edge),
      arguments: edge.arguments,
      probability: edge.probability + (a.edges[i].probability - edge.probability) * weight,
    }));
    const instructions = listFrom(b.instructions, b.instructions.length - length);
    for (let i = 0; this.noteMerge && i < length; i++) this.noteMerge(instructions[i], a.instructions.at(i - length)!);
    const isWhole = length === b.instructions.length && !b.label && !b.landingPad;
    const tail = isWhole ? candidate : blocks.length;
    blocks[tail] = plainBlock(instructions, listFrom(edges), frequency, b.loopDepth);
    if (!isWhole) this.cutOffTail(candidate, length, tail);
    this.cutOffTail(index, length, tail);
    return tail;
  }

  private cutOffTail(index: number, length: number, tail: number): void {
    const block = this.blocks[index];
    this.blocks[index] = cutShort(block, block.instructions.length - length, tail);
    this.waiting.push(index);
  }
}

/**
 * Whether so many last instructions can be cut off. They must include a call that throws, and all of any frame code.
 */
function canCut(block: MachineBlock, length: number): boolean {
  const { instructions } = block;
  const at = instructions.length - length;
  for (let i = at - 1; i >= 0; i--) if (isUnwindOp(instructions[i])) return false;
  return unwindEdgeOf(block) === undefined || throwingCallOf(block) >= at;
}
