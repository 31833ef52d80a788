/**
 * Greedy register allocation: priority-based, with eviction and live range splitting. It is of the kind of LLVM's
 * greedy allocator, and works on coalesced bundles as regalloc2's backtracking one does.
 *
 * A bundle lives in one register if it can. Otherwise its _home_ is a spill slot, or its rematerialization, and those
 * parts of its live range that pay for it get registers. Here the call is cold and clobbers every register:
 *
 *     before                 live ranges of v     after
 *
 *     v = make               | r1                 r1 = make
 *     loop:                  |                    store r1, slot    once, since v has one def
 *       use v                |                    loop:
 *       if rare:             |                      use r1
 *         call f             . slot                 if rare:
 *       use v                | r1                     call f
 *                                                     r1 = load slot
 *                                                   use r1
 *
 * No register is free for all of v, and evicting would not help, so v waits until the others have theirs. Region
 * splitting then finds that r1 is free in all blocks but the cold one. Resolution adds the store and the load.
 *
 * `../allocation.ts` has the contract, and docs/register-allocation.md the whole story.
 *
 * @module
 */

import { type Code, withBlocks } from "../../../core/machine/code.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import { FIRST_VIRTUAL, type Register } from "../../../core/machine/register.ts";
import { NO_ITEMS } from "../../../core/support/tables.ts";
import type { Allocation } from "../allocation.ts";
import { enforceConstraints } from "../check/operands.ts";
import { MoveBuilder } from "../moves.ts";
import { assignRegisters } from "./assign.ts";
import { Banks } from "./banks.ts";
import { coalesce } from "./coalesce.ts";
import { EdgeWriter } from "./edge_moves.ts";
import { findSegments } from "./liveness.ts";
import { ParallelMoves } from "./parallel_moves.ts";
import { ProgramPoints } from "./program_points.ts";
import { Resolution } from "./resolution.ts";
import { rewrite } from "./rewrite.ts";
import { assignSlots } from "./spill_slots.ts";
import { chooseTies } from "./ties.ts";
import { findUsePositions } from "./use_positions.ts";

/** Unless `mayShare`, no two values have the same stack slot, not even by being coalesced. */
export function allocate(
  code: Code,
  registers: RegisterFile,
  reserved: readonly Register[],
  mayShare = true,
): Allocation {
  // Find where each value is read, written and live.
  const points = new ProgramPoints(code);
  const banks = new Banks(registers, reserved, points.count);
  const found = findUsePositions(code, points, banks);
  const { values } = found;
  findSegments(values, points);

  // Join the values that a move would connect.
  chooseTies(found.openTies, points);
  const bundles = coalesce(found, banks, mayShare);

  // Assign, evict and split, and give what was split a slot.
  const splitRanges = assignRegisters(bundles, points);
  const builder = new MoveBuilder(code, registers);
  assignSlots(bundles, builder, mayShare);

  // Connect each value's places with moves, and write the code.
  const resolution = new Resolution(splitRanges, values, points);
  const moves = new ParallelMoves(builder, banks, values);
  const edges = new EdgeWriter(code, points, banks, resolution.movesOn, moves);
  const { blocks, origins } = rewrite(points, values, resolution, moves, edges);

  const homeOf: Allocation["homeOf"] = (block, index) =>
    resolution.homeAtBirth(values[code.blocks[block].parameters[index] - FIRST_VIRTUAL]);
  const allocation = { code: withBlocks(code, blocks, NO_ITEMS, builder.slots), origins, reserved, homeOf };
  enforceConstraints(code, allocation, registers);
  return allocation;
}
