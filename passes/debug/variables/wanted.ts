/**
 * Finds the virtual registers that variables may need, so that only those are followed through allocation.
 *
 * @module
 */

import { asWritten, type Body, type Instruction } from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { involvesScalable } from "../../../core/ir/rare_types.ts";
import type { Operation, Value } from "../../../core/ir/value.ts";
import type { Code } from "../../../core/machine/code.ts";
import type { Register } from "../../../core/machine/register.ts";
import type { Position } from "../../../core/support/refusal.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import { type FollowedValues, followValues } from "../follow/follow.ts";
import type { Part, Whereabouts } from "../places.ts";
import { isArithmetic } from "./terms.ts";

export interface Wanted {
  readonly followed: FollowedValues;
  readonly registers: readonly Register[];
  readonly virtuals: Code["virtuals"];
}

/** All that is known of a function's values once its code is final. */
export interface Findings extends Wanted {
  readonly whereabouts: Whereabouts;
}

/** How many operations deep a value is computed again from its operands. */
export const SALVAGE_DEPTH = 3;

const SALVAGED = new Set(["trunc", "zext", "sext", "ptrtoint", "inttoptr", "bitcast", "getelementptr", "icmp"]);

export function canSalvage(definition: Instruction | Operation): definition is Operation {
  const { opcode, type } = definition;
  if (involvesScalable(definition as Instruction)) return false;
  return (SALVAGED.has(opcode) || isArithmetic(opcode)) && type.kind !== "vector";
}

/** `scheduled` is what the allocator receives. Requires: the body has debug information. */
export function wantedBy(compiled: Body, scheduled: Code, layout: DataLayout): Wanted {
  const body = asWritten(compiled);
  const followed = followValues(scheduled, body, layout);
  const registers = new Set<Register>();
  const slots = new Set<number>();
  /** By local: one more than the depth to which its operands have been taken. */
  const depths = intTable(body.localCount);
  let definitions: (Instruction | undefined)[] | undefined;

  /** Gives whether the parts may be lost somewhere. */
  function wantParts(parts: readonly Part[]): boolean {
    for (const { carrier } of parts) {
      if (carrier.kind === "register") registers.add(carrier.register);
      else if (carrier.kind === "slotAddress") slots.add(carrier.slot);
    }
    return parts.length === 0 || parts[0].carrier.kind === "register";
  }

  function want(value: Value, depth: number): void {
    if (value.kind !== "local" || depths[value.index] > depth) return;
    depths[value.index] = depth + 1;
    if (!wantParts(followed.partsOf(value)) || depth === 0) return;
    const definition = (definitions ??= definitionsIn(body))[value.index];
    if (definition === undefined || !canSalvage(definition)) return;
    for (const operand of definition.operands) want(operand, depth - 1);
  }

  for (const { values, home } of body.debug!.records) {
    for (let i = 0; i < values.length; i++) want(values[i], SALVAGE_DEPTH);
    if (home !== undefined) want(home.address, SALVAGE_DEPTH);
  }
  // A phi of a variable's values may stand for the variable, though no record names it.
  const isNamed = (value: Value): boolean => value.kind !== "local" || depths[value.index] > SALVAGE_DEPTH;
  for (const { instructions } of body.debug!.records.some(({ kind }) => kind !== "declare") ? body.blocks : []) {
    for (let i = 0; instructions[i].opcode === "phi"; i++) {
      const { result, operands } = instructions[i];
      if (result !== undefined && operands.every(isNamed)) want(result, SALVAGE_DEPTH);
    }
  }
  const stores = new Set<Position>();
  for (const slot of slots) {
    const history = followed.historyOf(slot);
    for (const { at, parts = [] } of history?.isPromoted ? history.changes : []) {
      if (wantParts(parts) && "after" in at) stores.add(at.after);
    }
  }
  for (const { instructions } of stores.size > 0 ? body.blocks : []) {
    for (const { opcode, operands, position } of instructions) {
      if (opcode === "store" && stores.has(position)) want(operands[0], SALVAGE_DEPTH);
    }
  }
  return { followed, registers: [...registers], virtuals: scheduled.virtuals };
}

/** By local. */
function definitionsIn({ blocks, localCount }: Body): (Instruction | undefined)[] {
  const definitions = listOf<Instruction | undefined>(localCount);
  for (const { instructions } of blocks) {
    for (let i = 0; i < instructions.length; i++) {
      const { result } = instructions[i];
      if (result !== undefined) definitions[result.index] = instructions[i];
    }
  }
  return definitions;
}
