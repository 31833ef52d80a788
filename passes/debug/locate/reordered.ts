/**
 * Keeps blocks' parameters known where a packetizer has reordered instructions.
 *
 * Parameters arrive with the mark of their block's first instruction, which need no longer come first. So they are handed
 * to an empty instruction before all that used to follow. If a block was appended to another, some of that one may now lie
 * beyond this place, and then nothing is said of where the parameters are.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  make,
  NO_SLOT,
  withBlocks,
  withInstructions,
} from "../../../core/machine/code.ts";
import { form } from "../../../core/machine/form.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import type { Arrival } from "./effects.ts";
import { type Mark, markOf, type Marks } from "./marks.ts";

const NOTHING = make(form("", []));

/** By each old instruction's index: where its packet starts now. Instructions with one mark have kept their order. */
function packetStarts(old: readonly Instruction[], packed: readonly Instruction[]): number[] {
  const starts = new Map<Mark, number[]>();
  let start = 0;
  let membersLeft = 0;
  packed.forEach((instruction, at) => {
    const { form, operands } = instruction;
    if (membersLeft === 0) start = at;
    if (form.opensPacket) return void (membersLeft = Number(operands[0]));
    if (membersLeft > 0 && form.unwind === undefined) membersLeft--;
    const mark = markOf(instruction);
    if (!starts.has(mark)) starts.set(mark, []);
    starts.get(mark)!.push(start);
  });
  return old.toReversed().map((instruction) => starts.get(markOf(instruction))!.pop()!).reverse();
}

/** Gives the packed code with the empty instructions, and changes `arrivals` to match. */
export function withArrivalsFirst(
  old: Code,
  packed: Code,
  marks: Marks,
  arrivals: Map<Mark, readonly Arrival[]>,
): Code {
  const original = new Map(arrivals);
  arrivals.clear();
  const blocks = packed.blocks.map((block, index) => {
    const { instructions } = old.blocks[index];
    if (!instructions.some((each) => original.has(markOf(each)))) return block;
    const starts = packetStarts(instructions, block.instructions);
    const earliest = starts.slice();
    for (let i = starts.length - 2; i >= 0; i--) earliest[i] = Math.min(starts[i], earliest[i + 1]);
    const added = block.instructions.map((): Instruction[] => []);
    let latest = -1;
    instructions.forEach((instruction, i) => {
      const mark = markOf(instruction);
      const arriving = original.get(mark);
      if (arriving) {
        const isSure = latest < earliest[i] && !marks.isMerged(mark) &&
          (i === 0 || markOf(instructions[i - 1]) !== mark);
        const bearer = marks.add(NOTHING, NO_POSITION, undefined);
        arrivals.set(
          markOf(bearer),
          isSure ? arriving : arriving.map((each) => ({ ...each, register: NO_REGISTER, slot: NO_SLOT })),
        );
        added[earliest[i]].push(bearer);
      }
      latest = Math.max(latest, starts[i]);
    });
    return withInstructions(block, block.instructions.flatMap((instruction, at) => [...added[at], instruction]));
  });
  return withBlocks(packed, blocks);
}
