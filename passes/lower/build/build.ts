/**
 * Turns a function's IR into its first snapshot, in one walk over the blocks in dominator order.
 * Blocks keep their numbers; those that an instruction needs for itself come after them.
 *
 * Requires: the body has been verified.
 *
 * @module
 */

import type { Simplifier } from "../../../core/dag/builder.ts";
import type { Dag } from "../../../core/dag/dag.ts";
import { SnapshotBuilder } from "../../../core/dag/snapshot_builder.ts";
import type { Body } from "../../../core/ir/instruction.ts";
import { usesDoubleDoubles, usesScalables } from "../../../core/ir/rare_types.ts";
import type { ControlFlow } from "../../../core/support/control_flow.ts";
import { type Lowering, optimizes } from "../../../core/target/target.ts";
import { DOUBLE_DOUBLES, SCALABLE } from "../../parts.ts";
import { buildParameters } from "./edges.ts";
import { buildEntry } from "./entry.ts";
import { buildInstruction } from "./instruction.ts";
import { shareLocals } from "./lifetimes.ts";
import { isJumpPromised, isTailCall } from "./tail_calls.ts";
import { Terminators } from "./terminators.ts";
import type { Values } from "./values.ts";

export function buildDag(body: Body, flow: ControlFlow, lowering: Lowering, simplify?: Simplifier): Dag {
  if (usesDoubleDoubles(body)) simplify = DOUBLE_DOUBLES.get().replacingDoubleDoubles(simplify, lowering);
  const b = new SnapshotBuilder(flow, simplify, undefined, body.localCount);
  b.open(0);
  const scalable = usesScalables(body) ? SCALABLE.get() : undefined;
  const values = buildEntry(b, body, lowering, scalable?.ScalableValues);
  values.sharedSlots = shareLocals(values, body, flow);
  const terminators = new Terminators(values, body.blocks, flow);
  const mayHoist = optimizes(lowering) && lowering.target.machine !== undefined;
  for (let rank = 0; rank < flow.order.length; rank++) {
    const index = flow.order[rank];
    if (index !== 0) b.open(index);
    values.hoistsLoads = mayHoist && flow.loopDepth[index] > 0;
    buildBlock(values, terminators, body, index, scalable?.buildAnyInstruction ?? buildInstruction);
  }
  lowering.tracer?.built(body, values.locals);
  b.lineage = values.lineage();
  return b.finish();
}

function buildBlock(
  values: Values,
  terminators: Terminators,
  body: Body,
  index: number,
  build: typeof buildInstruction,
): void {
  const { instructions } = body.blocks[index];
  let isOpen = true;
  for (let i = buildParameters(values, body.blocks[index]); isOpen; i++) {
    const instruction = instructions[i];
    // A jump skips the guard's check at the return, so it is made only if it must be.
    const isTail = instruction.opcode === "call" && (!values.guard || isJumpPromised(instruction, values.lowering)) &&
      isTailCall(values.lowering, body, index, i);
    isOpen = build(values, terminators, instruction, index, isTail);
  }
}
