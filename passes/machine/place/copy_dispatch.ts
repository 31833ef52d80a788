/**
 * Threaded dispatch: tail duplication of an interpreter's indirect jump, be it a computed goto or a wide switch in a
 * loop. Each handler gets a copy of its way to that jump, which spares it a taken jump and is predicted better.
 *
 *     add:   ...; jump fetch               add:   ...; op = *pc; if op > 99 goto bad
 *     fetch: op = *pc                             jump table[op]
 *            if op > 99 goto bad
 *            jump table[op]
 *
 * The copies make the loop irreducible, so they are made last, once the blocks are in order.
 *
 * @module
 */

import { type MachineBlock, plainBlock, withExits } from "../../../core/machine/code.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { intTable } from "../../../core/support/tables.ts";
import { controlOf, isCopyable, retarget } from "./exits.ts";

/** The most instructions that a handler may copy, and the most blocks. */
const LONGEST_WAY = 12;
const MOST_BLOCKS = 6;
/** A switch with fewer targets is seldom an interpreter's. */
const NARROWEST_SWITCH = 24;
/** Each copy has all the jump's edges. This bounds their sum in one function. */
const MOST_EDGES = 1 << 18;
/** A branch on the way must stay on it so often. */
const LIKELY = 0.6;
/** A switch's handler must run so often, as a share of what its targets do on average. */
const LEAST_SHARE = 0.2;

/** Front ends send all of a function's computed gotos through one such block. */
function isComputedGoto({ edges }: MachineBlock, blocks: readonly MachineBlock[]): boolean {
  return blocks[edges[0].target].label !== undefined;
}

function isDispatcher(block: MachineBlock, blocks: readonly MachineBlock[]): boolean {
  const { instructions, edges, loopDepth } = block;
  if (edges.length < 2 || controlOf(block) !== "indirect") return false;
  return isComputedGoto(block, blocks) ||
    edges.length >= NARROWEST_SWITCH && loopDepth > 0 && instructions.at(-1)!.form.isDuplicable === true;
}

/** The index of the edge that the block mostly leaves by, or -1. */
function likelyEdge(block: MachineBlock): number {
  if (controlOf(block) === "branch") return block.edges.findIndex(({ probability }) => probability >= LIKELY);
  return block.edges.length === 1 && controlOf(block) !== "indirect" ? 0 : -1;
}

/** The blocks from a handler's plain jump to a dispatcher, if they are worth copying. */
function wayFrom(handler: MachineBlock, blocks: readonly MachineBlock[]): MachineBlock[] | undefined {
  if (handler.edges.length !== 1 || controlOf(handler) === "indirect") return undefined;
  const way: MachineBlock[] = [];
  let length = 0;
  for (let block = handler, edge = 0; edge >= 0 && way.length < MOST_BLOCKS; edge = likelyEdge(block)) {
    block = blocks[block.edges[edge].target];
    length += block.instructions.length;
    if (length > LONGEST_WAY || block.landingPad) break;
    if (!block.instructions.every((each) => isCopyable(each) && !isUnwindOp(each))) break;
    way.push(block);
    if (!isDispatcher(block, blocks)) continue;
    const isBusy = handler.loopDepth >= block.loopDepth &&
      handler.frequency * block.edges.length >= LEAST_SHARE * block.frequency;
    return isBusy || isComputedGoto(block, blocks) ? way : undefined;
  }
  return undefined;
}

/** The blocks that end a handler, if the function has a dispatcher. Their tails must not be merged. */
export function findHandlers(blocks: readonly MachineBlock[]): ReadonlySet<number> | undefined {
  let first = 0;
  while (first < blocks.length && !isDispatcher(blocks[first], blocks)) first++;
  if (first === blocks.length) return undefined;
  return new Set([...blocks.keys()].filter((index) => wayFrom(blocks[index], blocks) !== undefined));
}

/** Changes `blocks`, and gives the order with the new blocks, and without those that nothing reaches any more. */
export function copyDispatch(
  blocks: MachineBlock[],
  order: readonly number[],
  handlers: ReadonlySet<number>,
): number[] {
  const originals = blocks.slice();
  const threaded: number[] = [];
  let edgeCount = 0;
  for (let place = 0; place < order.length; place++) {
    const index = order[place];
    threaded.push(index);
    const way = handlers.has(index) && edgeCount < MOST_EDGES ? wayFrom(originals[index], originals) : undefined;
    if (way === undefined || fallsIntoDispatch(way, order, place, originals)) continue;
    edgeCount += way.at(-1)!.edges.length;
    appendWay(blocks, index, way, threaded);
  }
  return reachedOf(threaded, blocks, originals);
}

/** Whether the way follows its handler as it is. */
function fallsIntoDispatch(
  way: readonly MachineBlock[],
  order: readonly number[],
  place: number,
  blocks: readonly MachineBlock[],
): boolean {
  return way.every((block, i) => blocks[order[place + 1 + i]] === block);
}

/** Copies the way to the end of a block. Each branch on it starts a new one, which is added to `order`. */
function appendWay(blocks: MachineBlock[], last: number, way: readonly MachineBlock[], order: number[]): void {
  for (const step of way) {
    const block = blocks[last];
    const instructions = block.instructions.concat(step.instructions);
    blocks[last] = withExits(block, instructions, step.edges);
    if (controlOf(step) !== "branch") continue;
    const onward = likelyEdge(step);
    const edge = step.edges[onward];
    blocks[last] = withExits(block, instructions, step.edges.with(onward, retarget(edge, blocks.length)));
    last = blocks.push(plainBlock([], [], block.frequency * edge.probability, block.loopDepth)) - 1;
    order.push(last);
  }
}

function reachedOf(
  order: readonly number[],
  blocks: readonly MachineBlock[],
  originals: readonly MachineBlock[],
): number[] {
  const isReached = intTable(blocks.length);
  // A jump table may name an original dispatcher.
  const pending = order.filter((index) =>
    index === 0 || blocks[index].label || index < originals.length && isDispatcher(originals[index], originals)
  );
  for (const index of pending) isReached[index] = 1;
  while (pending.length > 0) {
    for (const { target } of blocks[pending.pop()!].edges) {
      if (!isReached[target]) pending.push(target);
      isReached[target] = 1;
    }
  }
  return order.filter((index) => isReached[index]);
}
