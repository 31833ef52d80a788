/**
 * Machine CSE (common subexpression elimination): lets one instruction do the work of two. It opens the phase named
 * `reuse`.
 *
 * A node has one result, so a sum and its overflow, the halves of a product, or a quotient and its
 * remainder get an instruction each, and a comparison gets one for each consumer. Forms name what they
 * yield. Where two instructions close together read the same inputs, and one yields all that is wanted
 * of the other, the other gives way to copies, which the allocator coalesces. The survivor may take
 * either place, whichever keeps its readers, and those of the flags, content. A value is also taken
 * from just before the branch that leads to a block, as a checked sum's is.
 *
 * Requires: SSA form, with the flags dead at the end of each block.
 * Ensures: the same, though the flags may live longer.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  makeAt,
  mentions,
  unwindEdgeOf,
  withBlocks,
  withInstructions,
} from "../../core/machine/code.ts";
import type { Form, RegisterOperand } from "../../core/machine/form.ts";
import type { RegisterFile } from "../../core/machine/machine.ts";
import type { Position } from "../../core/support/refusal.ts";
import { intTable, NO_ITEMS } from "../../core/support/tables.ts";
import { type NativeLowering, optimizes } from "../../core/target/target.ts";

/** How many instructions apart twins may be. */
const WINDOW = 24;
/** How far before the end of the previous block a twin may be. */
const REACH_ABOVE = 3;
const UNSEEN = -1;
const UNFIT = -2;

export function machineCse(code: Code, lowering: NativeLowering): Code {
  if (!optimizes(lowering)) return code;
  const { registers } = lowering.target.machine;
  const predecessors = solePredecessors(code);
  let blocks: Code["blocks"][number][] | undefined;
  for (let index = 0; index < code.blocks.length; index++) {
    const block = code.blocks[index];
    const predecessor = predecessors[index];
    const above = predecessor >= 0 && predecessor < index
      ? (blocks ?? code.blocks)[predecessor].instructions
      : NO_ITEMS;
    const instructions = eliminateInBlock(block.instructions, above, registers);
    if (instructions === block.instructions) continue;
    blocks ??= code.blocks.slice();
    blocks[index] = withInstructions(block, instructions);
  }
  return blocks ? withBlocks(code, blocks) : code;
}

/** By block: its only predecessor, or a negative number. */
function solePredecessors({ blocks }: Code): Int32Array {
  const predecessors = intTable(blocks.length, UNSEEN);
  for (let index = 0; index < blocks.length; index++) {
    const { edges } = blocks[index];
    const unwinds = unwindEdgeOf(blocks[index]) !== undefined;
    for (let i = 0; i < edges.length; i++) {
      const { target } = edges[i];
      predecessors[target] = predecessors[target] === UNSEEN && !unwinds ? index : UNFIT;
    }
  }
  return predecessors;
}

function twinAbove(above: readonly Instruction[], later: Instruction): Instruction | undefined {
  for (let at = above.length - 1; at >= 0 && at >= above.length - REACH_ABOVE; at--) {
    if (areTwins(above[at], later) && covers(above[at], later)) return above[at];
  }
  return undefined;
}

function eliminateInBlock(
  instructions: readonly Instruction[],
  above: readonly Instruction[],
  registers: RegisterFile,
): readonly Instruction[] {
  // What has been passed so far, once it differs from the input.
  let done: Instruction[] | undefined;
  for (let i = 0; i < instructions.length; i++) {
    const later = instructions[i];
    let isMerged = false;
    if (later.form.yields !== undefined) {
      const passed = done ?? instructions;
      const end = done?.length ?? i;
      for (let at = end - 1; at >= 0 && at >= end - WINDOW && !isMerged; at--) {
        if (passed[at].form.yields === undefined || !areTwins(passed[at], later)) continue;
        done ??= instructions.slice(0, i);
        isMerged = merge(done, at, later, later.form.writesFlags === true && areFlagsRead(instructions, i), registers);
      }
      const twin = isMerged || i >= WINDOW ? undefined : twinAbove(above, later);
      if (twin && !(later.form.writesFlags && areFlagsRead(instructions, i))) {
        done ??= instructions.slice(0, i);
        done.push(...copies(twin, later, later.position, registers));
        isMerged = true;
      }
    }
    if (!isMerged) done?.push(later);
  }
  return done ?? instructions;
}

function areTwins(a: Instruction, b: Instruction): boolean {
  const ours = a.form.yields;
  const theirs = b.form.yields!;
  if (ours === undefined) return false;
  const i = ours.values.length;
  const j = theirs.values.length;
  const left = a.operands;
  const right = b.operands;
  if (left.length - i !== right.length - j) return false;
  if (left.length === i + 1) return left[i] === right[j];
  if (left[i] === right[j] && left[i + 1] === right[j + 1]) return true;
  return ours.isSymmetric && theirs.isSymmetric && left[i] === right[j + 1] && left[i + 1] === right[j];
}

/** Adds `later` to `done` by merging it with the twin at `at`, if that can be done. */
function merge(
  done: Instruction[],
  at: number,
  later: Instruction,
  laterFlagsAreRead: boolean,
  registers: RegisterFile,
): boolean {
  const earlier = done[at];
  const between = done.slice(at + 1);
  const { flags } = later.form.yields!;
  const haveSameFlags = flags !== undefined && flags === earlier.form.yields!.flags;
  const flagsArrive = !laterFlagsAreRead || !between.some(({ form }) => overwritesFlags(form));
  if (covers(earlier, later) && flagsArrive && (haveSameFlags || !laterFlagsAreRead)) {
    done.push(...copies(earlier, later, later.position, registers));
    return true;
  }
  if (!covers(later, earlier)) return false;

  const firstTouch = between.find(({ form }) => form.readsFlags || overwritesFlags(form))?.form;
  const flagsLiveAtEarlier = firstTouch ? firstTouch.readsFlags === true : later.form.writesFlags !== true;
  const defs = earlier.operands.slice(0, earlier.form.yields!.values.length);
  const isAwaited = flagsLiveAtEarlier && earlier.form.writesFlags ||
    between.some((each) => defs.some((def) => mentions(each, def)));
  if (!isAwaited) {
    done.splice(at, 1);
    done.push(later, ...copies(later, earlier, later.position, registers));
  } else if (flagsArrive && (haveSameFlags || !flagsLiveAtEarlier)) {
    const moved = makeAt(earlier.position, later.form, ...later.operands);
    done.splice(at, 1, moved, ...copies(later, earlier, earlier.position, registers));
  } else return false;
  return true;
}

function overwritesFlags({ writesFlags, clobbers }: Form): boolean {
  return writesFlags === true || clobbers !== undefined;
}

/** Whether anything reads the flags as they stand after the instruction at `index`. Yes, if in doubt. */
function areFlagsRead(instructions: readonly Instruction[], index: number): boolean {
  for (let i = index + 1; i < instructions.length; i++) {
    const { form } = instructions[i];
    if (form.readsFlags || i > index + WINDOW) return true;
    if (overwritesFlags(form)) return false;
  }
  return false;
}

function covers(predecessor: Instruction, other: Instruction): boolean {
  return other.form.yields!.values.every((name) => predecessor.form.yields!.values.includes(name));
}

/** Gives the defs of `other` their values from those of `predecessor`. */
function copies(
  predecessor: Instruction,
  other: Instruction,
  position: Position,
  { movesFor }: RegisterFile,
): Instruction[] {
  return other.form.yields!.values.map((name, index) => {
    const { copy } = movesFor((other.form.operands[index] as RegisterOperand).class);
    const source = predecessor.operands[predecessor.form.yields!.values.indexOf(name)];
    return makeAt(position, copy, other.operands[index], source);
  });
}
