/**
 * Outlining: a run of instructions that a function repeats is kept once, after the function's blocks, and is called.
 *
 * Runs are found by partition refinement. The places where equal runs of one length start are split by the instruction
 * that follows, until no two agree. The groups that save most are then taken first, as far as they do not overlap.
 *
 * The call only overwrites the link register, which the prologue has saved. So the stack stays as it is, and the unwind
 * operations that hold in the function's body hold in its outlined runs too.
 *
 * Requires: blocks are placed, and the prologue is at the entry.
 *
 * @module
 */

import {
  type Code,
  displacement,
  type Instruction,
  type MachineBlock,
  makeAt,
  plainBlock,
  withBlocks,
  withEntrances,
  withInstructions,
} from "../../../core/machine/code.ts";
import type { Outlining } from "../../../core/machine/machine.ts";
import { isUnwindOp, unwindOpOf } from "../../../core/machine/unwind.ts";
import { privateSymbol } from "../../../core/object/symbol.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { hashInstruction, isSameInstruction } from "../place/same_code.ts";

/** The most instructions in a run. It keeps the search linear. */
const LONGEST_RUN = 24;
/** The most different instructions of one hash that are told apart. */
const MOST_ALIKE = 16;
/** The number of an instruction that no run may hold. */
const BARRIER = -1;

/** Equal runs, by where they start among all of the function's instructions. */
interface Repeat {
  readonly starts: readonly number[];
  readonly length: number;
  /** The runs end in a call, which becomes a jump, so they need no return. */
  readonly endsInCall: boolean;
}

/** In instructions. */
function saving({ starts, length, endsInCall }: Repeat): number {
  return starts.length * (length - 1) - length - (endsInCall ? 0 : 1);
}

/** The part of a block that lies after any prologue and before any epilogue. */
function bodyOf({ instructions }: MachineBlock): readonly [start: number, end: number] {
  const epilogue = instructions.findIndex((each) => isUnwindOp(each) && unwindOpOf(each).kind === "beginEpilogue");
  const end = epilogue < 0 ? instructions.length : epilogue;
  return [instructions.slice(0, end).findLastIndex(isUnwindOp) + 1, end];
}

/** For each instruction, and for the end of each block, a number that only the same instructions share. */
function numberInstructions(blocks: readonly MachineBlock[], { mayMove, asJump }: Outlining): number[] {
  const known = new Map<number, { readonly instruction: Instruction; readonly number: number }[]>();
  let count = 0;
  function numberOf(instruction: Instruction): number {
    if (!mayMove(instruction) && !asJump(instruction)) return BARRIER;
    const hash = hashInstruction(instruction);
    const alike = known.get(hash) ?? [];
    const twin = alike.find((each) => isSameInstruction(each.instruction, instruction));
    if (twin) return twin.number;
    known.set(hash, [{ instruction, number: count }, ...alike.slice(0, MOST_ALIKE)]);
    return count++;
  }
  return blocks.flatMap((block) => {
    const [start, end] = bodyOf(block);
    return [...block.instructions.map((each, at) => at >= start && at < end ? numberOf(each) : BARRIER), BARRIER];
  });
}

function withoutOverlaps(starts: readonly number[], length: number): number[] {
  const apart: number[] = [];
  for (const start of starts) if (apart.length === 0 || start >= apart.at(-1)! + length) apart.push(start);
  return apart;
}

function findRepeats(numbers: readonly number[], isCall: (at: number) => boolean): Repeat[] {
  const repeats: Repeat[] = [];
  let groups = [Array.from(numbers.keys())];
  for (let length = 1; length <= LONGEST_RUN && groups.length > 0; length++) {
    const longer: number[][] = [];
    for (const group of groups) {
      for (const [number, starts] of groupBy(group, (start) => numbers[start + length - 1])) {
        if (number === BARRIER || starts.length < 2) continue;
        const repeat = { starts: withoutOverlaps(starts, length), length, endsInCall: isCall(starts[0] + length - 1) };
        if (saving(repeat) > 0) repeats.push(repeat);
        if (!repeat.endsInCall) longer.push(starts);
      }
    }
    groups = longer;
  }
  return repeats;
}

function chooseRepeats(repeats: readonly Repeat[], size: number): Repeat[] {
  const isTaken = new Uint8Array(size);
  const chosen: Repeat[] = [];
  for (const { starts, length, endsInCall } of repeats.toSorted((a, b) => saving(b) - saving(a))) {
    const left = {
      starts: starts.filter((start) => !isTaken.subarray(start, start + length).includes(1)),
      length,
      endsInCall,
    };
    if (saving(left) <= 0) continue;
    for (const start of left.starts) isTaken.fill(1, start, start + length);
    chosen.push(left);
  }
  return chosen;
}

function savesLink({ instructions }: MachineBlock, { link }: Outlining): boolean {
  return instructions.filter(isUnwindOp).map(unwindOpOf).some((op) => op.kind === "saved" && op.register === link);
}

/** `functionIndex` sets the runs' labels apart from other functions'. */
export function outline(code: Code, outlining: Outlining, functionIndex: number): Code {
  const { blocks } = code;
  if (!savesLink(blocks[0], outlining)) return code;
  const all = blocks.flatMap(({ instructions }) => [...instructions, undefined]);
  const repeats = findRepeats(numberInstructions(blocks, outlining), (at) => all[at]!.form.control === "call");

  const runs = chooseRepeats(repeats, all.length).map(({ starts, length, endsInCall }, index) => {
    // No name in the IR has a zero byte.
    const label = privateSymbol(`outlined\0${functionIndex}.${index}`);
    const run = all.slice(starts[0], starts[0] + length) as Instruction[];
    const form = endsInCall ? outlining.callOfCall : outlining.call;
    for (const start of starts) {
      const { position } = all[endsInCall ? start + length - 1 : start]!;
      all.fill(undefined, start, start + length)[start] = makeAt(position, form, displacement({ symbol: label }));
    }
    const instructions = endsInCall ? run.with(-1, outlining.asJump(run.at(-1)!)!) : [...run, outlining.return];
    return withEntrances(plainBlock(instructions, [], starts.length, 0), label, undefined);
  });

  let start = 0;
  const shortened = blocks.map((block) => {
    const own = all.slice(start, start + block.instructions.length);
    start += own.length + 1;
    return withInstructions(block, own.filter((each) => each !== undefined));
  });
  return withBlocks(code, [...shortened, ...runs]);
}
