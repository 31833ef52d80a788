/**
 * Global register allocation. It sees operands and constraints, never opcodes.
 *
 * Values that moves would join are coalesced into bundles. A bundle lives in one register if it can;
 * otherwise its home is a stack slot or its rematerialization, and registers cache the pieces of it that pay.
 *
 * Requires: SSA form, with block parameters. Critical edges need not be split.
 * Ensures: blocks keep their numbers and the order of their edges; blocks for edges' moves are appended;
 * nothing that is inserted writes the flags.
 *
 * @module
 */

import type { Code } from "../../../core/machine/code.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import type { Register } from "../../../core/machine/register.ts";
import { assignRegisters } from "./assign.ts";
import { Banks } from "./banks.ts";
import { enforceConstraints } from "./check_constraints.ts";
import { coalesce } from "./coalesce.ts";
import { EdgeWriter } from "./edge_moves.ts";
import { Homes } from "./homes.ts";
import { findSegments } from "./liveness.ts";
import { MoveWriter } from "./parallel_moves.ts";
import { type BlockOrigin, rewrite } from "./rewrite.ts";
import { findSites } from "./sites.ts";
import { assignSlots } from "./spill_slots.ts";
import { chooseTies } from "./ties.ts";
import { numberPoints } from "./timeline.ts";

export interface Allocation {
  readonly code: Code;
  /** For the checkers: where each original block's instructions went, and the registers that were withheld. */
  readonly origins: readonly BlockOrigin[];
  readonly reserved: readonly Register[];
}

/** Unless `mayShare`, no two values have the same stack slot, not even by being coalesced. */
export function allocate(
  code: Code,
  registers: RegisterFile,
  reserved: readonly Register[],
  mayShare = true,
): Allocation {
  const timeline = numberPoints(code);
  const banks = new Banks(registers, reserved, timeline.starts[code.blocks.length]);
  const found = findSites(code, timeline, banks);
  const { values } = found;
  findSegments(values, timeline);
  chooseTies(found.openTies, timeline);
  const bundles = coalesce(found, banks, mayShare);
  const pieces = assignRegisters(bundles, timeline, banks);
  const slots = code.slots.slice();
  assignSlots(bundles, slots, mayShare);
  const homes = new Homes(pieces, values, timeline);
  const writer = new MoveWriter(registers, banks, values, slots);
  const edges = new EdgeWriter(code, timeline, banks, homes.movesOn, writer);
  const { blocks, origins } = rewrite(timeline, values, homes, writer, edges);
  const allocation = { code: { ...code, blocks, virtuals: [], slots }, origins, reserved };
  enforceConstraints(code, allocation, registers);
  return allocation;
}
