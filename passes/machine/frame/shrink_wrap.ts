/**
 * Shrink-wrapping: gives the prologue a block of its own, on the way into the one that dominates all that
 * need a frame, so that early exits run without one.
 *
 * Whatever that block reaches is framed, up to the returns, and the other blocks
 * are bare. A short ending that both kinds reach is copied, so each block is one or the other.
 *
 * Requires: registers are allocated.
 * Ensures: no bare block calls, or touches a slot or a saved register; the only edges from bare blocks to
 * framed ones lead to `start`, and none lead back.
 *
 * @module
 */

import {
  type Displacement,
  jumpTo,
  type MachineBlock,
  NO_SLOT,
  plainBlock,
  withEntrances,
  withExits,
  withFrequency,
} from "../../../core/machine/code.ts";
import { hasRegister, type Register, type RegisterSet, registerSet } from "../../../core/machine/register.ts";
import { type ControlFlow, controlFlowOf, dominates, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { listFrom, listWith, NO_ITEMS } from "../../../core/support/tables.ts";
import type { NativeTarget } from "../../../core/target/target.ts";
import { controlOf, retarget } from "../place/exits.ts";
import { nextDisplacement } from "./plan.ts";
import { spareSavedRegisters } from "./spare_saved.ts";

/** How many instructions may be copied. */
const MOST_COPIED = 10;
/** The share of calls that may still need the frame. */
const MOST_FRAMED = 0.85;

export interface Wrapping {
  readonly blocks: readonly MachineBlock[];
  /** The block for the prologue. */
  readonly start: number;
  /** By block. */
  readonly isBare: readonly boolean[];
  /** By block: where bare blocks go instead. That is `start`, or else a copy of the block. */
  readonly detours: ReadonlyMap<number, number>;
}

export function shrinkWrap(
  original: readonly MachineBlock[],
  saved: readonly Register[],
  target: NativeTarget,
): Wrapping | undefined {
  const needy = original.length < 3 ? undefined : findFirstNeeds(original, registerSet(saved));
  if (!needy || original.some(({ label }) => label)) return undefined;
  const flow = controlFlowOf(original);
  const top = blockAbove(needy, flow);
  if (top === 0) return undefined;
  const frequency = entriesInto(top, original, flow);
  const framedShare = frequency / original[0].frequency;
  if (framedShare > MOST_FRAMED) return undefined;
  const framed = reachedFrom(top, original);
  const shared = [...framed].filter((block) => !dominates(flow, top, block));
  const copied = shared.reduce((count, block) => count + Math.max(1, original[block].instructions.length), 0);
  if (copied > MOST_COPIED || shared.some((block) => controlOf(original[block]) === "indirect")) return undefined;

  const blocks = original.slice();
  const bare = flow.order.filter((block) => !framed.has(block));
  const entrance = plainBlock(NO_ITEMS, listWith(jumpTo(top)), frequency, 0);
  const start = blocks.push(withEntrances(entrance, undefined, blocks[top].landingPad)) - 1;
  const detours = new Map([[top, start]]);
  for (const index of shared) {
    const block = original[index];
    blocks[index] = withFrequency(block, block.frequency * framedShare);
    detours.set(index, blocks.length);
    bare.push(blocks.push(withFrequency(block, block.frequency * (1 - framedShare))) - 1);
  }
  const isBare = blocks.map(() => false);
  for (const index of bare) {
    const edges = blocks[index].edges.map((edge) => retarget(edge, detours.get(edge.target) ?? edge.target));
    blocks[index] = withExits(blocks[index], blocks[index].instructions, listFrom(edges));
    isBare[index] = true;
  }
  return spareSavedRegisters(blocks, bare, start, saved, target) ? { blocks, start, isBare, detours } : undefined;
}

/** The blocks where paths from the entry first need a frame, provided that some path returns without. */
function findFirstNeeds(blocks: readonly MachineBlock[], saved: RegisterSet): readonly number[] | undefined {
  if (needsFrame(blocks[0], saved)) return undefined;
  const met = new Set([0]);
  const needy: number[] = [];
  let returns = false;
  for (const index of met) {
    if (needsFrame(blocks[index], saved)) needy.push(index);
    else {
      returns ||= controlOf(blocks[index]) === "return";
      for (const { target } of blocks[index].edges) met.add(target);
    }
  }
  return returns && needy.length > 0 ? needy : undefined;
}

/** Outside loops, other registers can usually stand in for the saved ones. */
function needsFrame({ instructions, loopDepth }: MachineBlock, saved: RegisterSet): boolean {
  for (let i = 0; i < instructions.length; i++) {
    const { form, operands } = instructions[i];
    if (form.control === "call" || form.needsFramePointer || form.isInlineAssembly) return true;
    for (let k = form.firstDisplacement; k >= 0; k = nextDisplacement(form, k)) {
      if ((operands[k] as Displacement).slot !== NO_SLOT) return true;
    }
    for (let k = 0; loopDepth > 0 && k < form.defCount; k++) {
      const index = form.registers[k];
      if (form.operands[index].kind === "def" && hasRegister(saved, operands[index] as Register)) return true;
    }
  }
  return false;
}

/** The nearest block that dominates these and is in no loop, or else heads an outermost one. */
function blockAbove(blocks: readonly number[], flow: ControlFlow): number {
  let above = blocks[0];
  for (const block of blocks) while (!dominates(flow, above, block)) above = flow.dominator[above];
  for (let loop = flow.loop[above]; loop !== NO_BLOCK; loop = flow.outerLoop[loop]) above = loop;
  return above;
}

/** How often the block is reached other than by a back edge. */
function entriesInto(top: number, blocks: readonly MachineBlock[], flow: ControlFlow): number {
  let entries = 0;
  for (const source of new Set(flow.predecessors[top])) {
    if (dominates(flow, top, source)) continue;
    const { edges, frequency } = blocks[source];
    for (const { target, probability } of edges) if (target === top) entries += frequency * probability;
  }
  return entries;
}

function reachedFrom(top: number, blocks: readonly MachineBlock[]): ReadonlySet<number> {
  const reached = new Set([top]);
  for (const block of reached) for (const { target } of blocks[block].edges) reached.add(target);
  return reached;
}
