/**
 * Marks, by which final instructions are known again.
 *
 * Passes after allocation rewrite instructions freely, but keep their positions and never look at them. So each
 * instruction's position is exchanged for a number of its own, its _mark_, and is given back once the code is final.
 *
 * @module
 */

import type { BodyDebugInfo, SourceLocation } from "../../../core/ir/debug/info.ts";
import { type Code, type Instruction, type MachineBlock, withBlocks, withExits } from "../../../core/machine/code.ts";
import { NO_POSITION, type Position } from "../../../core/support/refusal.ts";
import { listOf, type ReadonlyTable } from "../../../core/support/tables.ts";
import { type Allocation, isKept } from "../../regalloc/allocation.ts";
import type { Whereabouts } from "../places.ts";
import { mergeLocations } from "./merge_locations.ts";

export type Mark = number;

/** What `markOf` gives for an instruction that a pass has added. */
export const NO_MARK: Mark = -1;

/** Positions for merged instructions count down from here. */
const FIRST_MERGED: Position = -3;
/** An instruction that stands for more positions than this stands for none in particular. */
const MOST_MERGED = 16;

/** Marks lie below `NO_POSITION`, where no real position is. */
export function markOf({ position }: Pick<Instruction, "position">): Mark {
  return -2 - position;
}

export function movedTo({ form, operands }: Instruction, position: Position): Instruction {
  return { form, operands, position };
}

export class Marks {
  /** By mark: the scheduled instruction, unless the allocator or the frame made it. */
  readonly origins: (Instruction | undefined)[] = listOf(0);
  readonly #positions: Position[] = listOf(0);
  /** By mark: the positions of all the instructions that have become one with it, its own included. */
  readonly #merged = new Map<Mark, Position[]>();

  /** The instruction with a new mark. */
  add(instruction: Instruction, position: Position, origin: Instruction | undefined): Instruction {
    return movedTo(instruction, this.standIn(position, origin));
  }

  /** Makes a new mark, and gives what an instruction with it has in place of its position. */
  standIn(position: Position, origin?: Instruction): Position {
    this.origins.push(origin);
    return -1 - this.#positions.push(position);
  }

  /** The instruction with a new mark, which stands for the same positions as an old one. */
  addLike(instruction: Instruction, old: Mark, origin: Instruction | undefined): Instruction {
    const merged = this.#merged.get(old);
    if (merged) this.#merged.set(this.origins.length, merged.slice());
    return this.add(instruction, this.positionOf(old), origin);
  }

  positionOf(mark: Mark): Position {
    return mark === NO_MARK ? NO_POSITION : this.#positions[mark];
  }

  isMerged(mark: Mark): boolean {
    return this.#merged.size > 0 && this.#merged.has(mark);
  }

  /** Gives the allocated code, with every instruction marked. */
  markAll(scheduled: Code, { code, origins }: Allocation): Code {
    const blocks = listOf<MachineBlock>(code.blocks.length);
    for (let index = 0; index < blocks.length; index++) {
      const block = code.blocks[index];
      const first = this.origins.length;
      const marked = listOf<Instruction>(block.instructions.length);
      for (let i = 0; i < marked.length; i++) {
        marked[i] = this.add(block.instructions[i], block.instructions[i].position, undefined);
      }
      blocks[index] = withExits(block, marked, block.edges);
      if (index >= origins.length) continue;
      const { fates } = origins[index];
      const { instructions } = scheduled.blocks[index];
      for (let i = 0; i < fates.length; i++) if (isKept(fates[i])) this.origins[first + fates[i]] = instructions[i];
    }
    return withBlocks(code, blocks);
  }

  /** Notes that one instruction now does the work of another too. */
  merge(kept: Instruction, lost: Instruction): void {
    const mark = markOf(kept);
    const other = markOf(lost);
    if (mark === other || mark === NO_MARK) return;
    const all = this.#merged.get(mark) ?? [this.positionOf(mark)];
    this.#merged.set(mark, all);
    for (const position of this.#merged.get(other) ?? [this.positionOf(other)]) {
      if (all.length <= MOST_MERGED && !all.includes(position)) all.push(position);
    }
  }

  /** Gives the code its positions back. A block that no edge reaches is shared by its callers, and so gets none. */
  unmark(
    code: Code,
    rank: ReadonlyTable,
    debug: BodyDebugInfo,
  ): Pick<Whereabouts, "debug" | "merged"> & { code: Code } {
    const positions = this.#positions.slice();
    const merged = new Map<Position, readonly Position[]>();
    const byMembers = new Map<string, Position>();
    let locations: Map<Position, SourceLocation> | undefined;
    for (const [mark, all] of this.#merged) {
      if (all.length === 1) continue;
      const key = all.join();
      if (!byMembers.has(key)) {
        const position = FIRST_MERGED - merged.size;
        const members = all.length > MOST_MERGED ? [NO_POSITION] : all;
        byMembers.set(key, position);
        merged.set(position, members);
        locations ??= new Map(debug.locations);
        locations.set(position, mergeLocations(members.map((each) => debug.locations.get(each)), debug.subprogram));
      }
      positions[mark] = byMembers.get(key)!;
    }

    const blocks = listOf<MachineBlock>(code.blocks.length);
    for (let index = 0; index < blocks.length; index++) {
      const block = code.blocks[index];
      const plain = listOf<Instruction>(block.instructions.length);
      for (let i = 0; i < plain.length; i++) {
        const instruction = block.instructions[i];
        const mark = markOf(instruction);
        plain[i] = mark < 0 ? instruction : movedTo(instruction, rank[index] < 0 ? NO_POSITION : positions[mark]);
      }
      blocks[index] = withExits(block, plain, block.edges);
    }
    return { code: withBlocks(code, blocks), debug: locations ? { ...debug, locations } : debug, merged };
  }
}
