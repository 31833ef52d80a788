/**
 * Puts blocks in their final order, and spells out the branches and jumps between them.
 *
 * Requires: registers are allocated, so edges carry no values.
 * Ensures: blocks, edges, tables and block operands are numbered by place; an edge that does not fall
 * through has an instruction; every branch is within its reach.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  type MachineBlock,
  type MachineEdge,
  makeAt,
  withExits,
} from "../../../core/machine/code.ts";
import type { Branching } from "../../../core/machine/machine.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { NO_POSITION, type Position } from "../../../core/support/refusal.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import { favorsSize, minimizesSize, type NativeLowering, optimizes } from "../../../core/target/target.ts";
import { SMALL_CODE } from "../../parts.ts";
import { copyDispatch, findHandlers } from "./copy_dispatch.ts";
import { copyTails } from "./copy_tails.ts";
import { describeFrames } from "./describe_frames.ts";
import { controlOf, copyInto, retarget } from "./exits.ts";
import { forwardEmptyBlocks } from "./forward.ts";
import { mergeTails } from "./merge_tails.ts";
import { orderBlocks } from "./order.ts";
import { relaxBranches } from "./relax.ts";
import type { NoteMerge } from "./same_code.ts";

interface Exits extends Pick<Branching, "jump" | "invert"> {
  /** Gives the position of the jump that ends a block, by the number that this had before it was placed. */
  readonly positionOfJump?: (block: number) => Position;
}

/**
 * Unless `mayMerge`, no two calls become one. Without optimizing, blocks stay in the order that they have. `amend` may
 * add instructions to the blocks once that order is known.
 */
export function placeBlocks(
  code: Code,
  lowering: NativeLowering,
  mayMerge = true,
  amend?: (blocks: MachineBlock[], order: readonly number[]) => void,
  noteMerge?: NoteMerge,
  positionOfJump?: Exits["positionOfJump"],
): Code {
  const { blocks, order } = (favorsSize(lowering) ? SMALL_CODE.get().arrangeForSize : arrange)(
    code.blocks,
    lowering,
    mayMerge,
    noteMerge,
  );
  amend?.(blocks, order);
  const takenEdges = chooseTakenEdges(blocks, order);
  const { order: relaxed, jump } = relaxBranches(blocks, order, takenEdges, lowering);
  const { branching: { invert }, outlining } = lowering.target.machine;
  const placed = describeFrames(renumber(code, blocks, relaxed, takenEdges, { jump, invert, positionOfJump }));
  const outlines = outlining && mayMerge && minimizesSize(lowering);
  return outlines ? SMALL_CODE.get().outline(placed, outlining, lowering.function.index) : placed;
}

/** Blocks that may still be changed, and the order of those that are reachable. */
export interface Arrangement {
  readonly blocks: MachineBlock[];
  readonly order: readonly number[];
}

function arrange(
  original: readonly MachineBlock[],
  lowering: NativeLowering,
  mayMerge: boolean,
  noteMerge?: NoteMerge,
): Arrangement {
  if (!optimizes(lowering) || original.length === 1) {
    return { blocks: original.slice(), order: original.map((_, index) => index) };
  }
  const handlers = findHandlers(original);
  const blocks = forwardEmptyBlocks(mayMerge ? mergeTails(original, false, noteMerge, handlers) : original);
  const order = orderBlocks(blocks);
  return { blocks, order: copyTails(blocks, handlers ? copyDispatch(blocks, order, handlers) : order) };
}

/** Puts blocks in the given order, with no merging or relaxing, for a machine whose branches reach any block. */
export function placeInOrder(code: Code, order: readonly number[], branching: Exits): Code {
  return renumber(code, code.blocks, order, chooseTakenEdges(code.blocks, order), branching);
}

/**
 * By block: the index of the edge that its branch is to take. The other edge falls through if it can. If neither can,
 * the branch takes the likelier, and a jump the other.
 */
function chooseTakenEdges(blocks: readonly MachineBlock[], order: readonly number[]): Int32Array {
  const takenEdges = intTable(blocks.length);
  for (let place = 0; place < order.length; place++) {
    const block = blocks[order[place]];
    if (controlOf(block) !== "branch") continue;
    const first = block.edges[0];
    const second = block.edges[1];
    const next = place + 1 < order.length ? order[place + 1] : NO_BLOCK;
    if (second.target !== next && (first.target === next || second.probability > first.probability)) {
      takenEdges[order[place]] = 1;
    }
  }
  return takenEdges;
}

function renumber(
  { virtuals, slots, tables, lateFrame }: Code,
  blocks: readonly MachineBlock[],
  order: readonly number[],
  takenEdges: Int32Array,
  branching: Exits,
): Code {
  const places = intTable(blocks.length);
  const placed = listOf<MachineBlock>(order.length);
  for (let place = 0; place < order.length; place++) places[order[place]] = place;
  for (let place = 0; place < order.length; place++) {
    const index = order[place];
    const inverts = index < takenEdges.length && takenEdges[index] === 1;
    placed[place] = spellExits(blocks[index], index, place, places, inverts, branching);
  }
  const moved = tables.length === 0 ? tables : tables.map(({ block, edges }) => ({ block: places[block], edges }));
  return { blocks: placed, virtuals, slots, tables: moved, lateFrame, origin: undefined };
}

/** Gives the same list if nothing changes. */
function renumberEdges(edges: readonly MachineEdge[], places: Int32Array, inverts: boolean): readonly MachineEdge[] {
  let same = 0;
  while (same < edges.length && places[edges[same].target] === edges[same].target) same++;
  if (same === edges.length && !inverts) return edges;
  const renumbered = listOf<MachineEdge>(edges.length);
  for (let i = 0; i < edges.length; i++) renumbered[inverts ? 1 - i : i] = retarget(edges[i], places[edges[i].target]);
  return renumbered;
}

function spellExits(
  block: MachineBlock,
  index: number,
  place: number,
  places: Int32Array,
  inverts: boolean,
  branching: Exits,
): MachineBlock {
  const { instructions } = block;
  const count = instructions.length;
  const control = controlOf(block);
  if (block.edges.length === 0) return block;
  const edges = renumberEdges(block.edges, places, inverts);
  const onward = control === "indirect" ? place + 1 : edges[control === "branch" ? 1 : 0].target;
  if (control !== "branch" && onward === place + 1) {
    return edges === block.edges ? block : withExits(block, instructions, edges);
  }

  const spelled = listOf<Instruction>(onward === place + 1 ? count : count + 1);
  copyInto(spelled, 0, instructions);
  if (control === "branch") {
    const { form, operands, position } = inverts ? branching.invert(spelled[count - 1]) : spelled[count - 1];
    const aimed = operands.slice();
    aimed[form.firstBlock] = edges[0].target;
    spelled[count - 1] = { form, operands: aimed, position };
  }
  if (spelled.length > count) {
    spelled[count] = makeAt(branching.positionOfJump?.(index) ?? NO_POSITION, branching.jump, onward);
  }
  return withExits(block, spelled, edges);
}
