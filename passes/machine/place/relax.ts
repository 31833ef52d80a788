/**
 * Branch relaxation: keeps branches within their reach. One that may fall short is inverted to skip over a jump.
 *
 * Distances are measured as if every branch had already been relaxed and every loop fully padded. They
 * can then only be too long, so one pass is enough.
 *
 * @module
 */

import { jumpTo, type MachineBlock, plainBlock, withExits } from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { listOf, listWith, NO_ITEMS } from "../../../core/support/tables.ts";
import type { NativeLowering } from "../../../core/target/target.ts";
import { controlOf, retarget } from "./exits.ts";

function sizeOf(form: Form, statementBytes: number): number {
  return form.size ?? form.template.mostStatements * statementBytes;
}

/** Upper bounds on where blocks lie. */
interface Extents {
  /** By block. */
  readonly starts: readonly number[];
  readonly ends: readonly number[];
  /** What each block was given for its jumps. */
  readonly jumpsBytes: number;
  /** Where the function ends. */
  readonly offset: number;
  readonly shortestReach: number;
}

function measure(
  blocks: readonly MachineBlock[],
  order: readonly number[],
  jump: Form,
  instructionBytes: number,
  loopBytes: number,
): Extents {
  const starts = listOf<number>(blocks.length);
  const ends = listOf<number>(blocks.length);
  const jumpsBytes = 2 * sizeOf(jump, instructionBytes);
  let offset = 0;
  let shortestReach = Infinity;
  for (let place = 0; place < order.length; place++) {
    const index = order[place];
    const { instructions, loopDepth } = blocks[index];
    if (loopDepth > 0) offset += loopBytes;
    starts[index] = offset;
    for (let i = 0; i < instructions.length; i++) offset += sizeOf(instructions[i].form, instructionBytes);
    offset += jumpsBytes;
    ends[index] = offset;
    const reach = instructions.length > 0 ? instructions[instructions.length - 1].form.reach : undefined;
    if (reach !== undefined && reach < shortestReach) shortestReach = reach;
  }
  return { starts, ends, jumpsBytes, offset, shortestReach };
}

export interface Relaxation {
  /** The order of the blocks, with any new ones. */
  readonly order: readonly number[];
  /** A jump that reaches across the function. */
  readonly jump: Form;
}

/** Changes `blocks` and `takenEdges`. */
export function relaxBranches(
  blocks: MachineBlock[],
  order: readonly number[],
  takenEdges: Int32Array,
  lowering: NativeLowering,
): Relaxation {
  const { branching, syntax } = lowering.target.machine;
  const { instructionBytes, longJump = branching.jump } = branching;
  if (instructionBytes === undefined) return { order, jump: branching.jump };

  const loopBytes = 1 << syntax.loopAlign;
  const measureWith = (jump: Form): Extents => measure(blocks, order, jump, instructionBytes, loopBytes);
  const shortReach = branching.jump.reach ?? Infinity;
  const withLong = measureWith(longJump);
  // It may be only the long jumps themselves that would make the function need them.
  const withShort = withLong.offset < shortReach ? withLong : measureWith(branching.jump);
  const jump = withShort.offset < shortReach ? branching.jump : longJump;
  const { starts, ends, jumpsBytes, offset, shortestReach } = jump === branching.jump ? withShort : withLong;
  if (offset >= (jump.reach ?? Infinity)) {
    refuse(`Cannot place a function of ${offset} bytes: a jump reaches ${jump.reach}`, lowering.function.position);
  }

  if (2 * offset < shortestReach) return { order, jump };
  const relaxed: number[] = [];
  order.forEach((index, place) => {
    relaxed.push(index);
    const block = blocks[index];
    if (controlOf(block) !== "branch") return;
    const { form } = block.instructions[block.instructions.length - 1];
    const taken = block.edges[takenEdges[index]];
    const onward = block.edges[1 - takenEdges[index]];
    const slack = jumpsBytes + sizeOf(form, instructionBytes);
    if (Math.abs(starts[taken.target] - ends[index]) + slack < (form.reach ?? Infinity)) return;
    // The inverted branch needs a target that is near: the next block, or else a new one that jumps on.
    let near = onward.target;
    if (near !== order[place + 1]) {
      near = blocks.length;
      const frequency = block.frequency * onward.probability;
      blocks.push(plainBlock(NO_ITEMS, listWith(jumpTo(onward.target)), frequency, block.loopDepth));
      relaxed.push(near);
    }
    takenEdges[index] ^= 1;
    blocks[index] = withExits(block, block.instructions, block.edges.with(takenEdges[index], retarget(onward, near)));
  });
  return { order: relaxed, jump };
}
