/**
 * Which functions and types may be vectorized, and what scalar code costs beside the target's table.
 *
 * @module
 */

import { i8, vector } from "../../../core/dag/value_type.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import { scalarOf, type Type } from "../../../core/ir/type.ts";
import { asksForSize, type Lowering } from "../../../core/target/target.ts";
import type { VectorCosts } from "../../../core/target/vector_costs.ts";
import { intrinsicOf } from "../simplify/intrinsics.ts";

export type CostRow = keyof VectorCosts["operations"];

export const LANE_WIDTHS: readonly number[] = [8, 16, 32, 64];

const UNWILLING = ["noimplicitfloat", "sanitize_address", "sanitize_hwaddress", "sanitize_memory", "sanitize_thread"];

/** The table for the function, if it may be vectorized. A subtarget may have lost the registers that a table is for. */
export function costsFor({ target, function: owner }: Lowering): VectorCosts | undefined {
  if (asksForSize(owner) || UNWILLING.some((name) => owner.signature.attributes.has(name))) return undefined;
  const { classes, needsAlignment } = target.legality;
  const costs = target.vectorCosts?.();
  if (needsAlignment && !costs?.alignsOnlyLanes) return undefined;
  return costs && classes.has(vector(costs.registerBits / 8, i8)) ? costs : undefined;
}

/** The width of a scalar, or of a vector's lanes. It is zero for a type that we never put in lanes. */
export function laneBitsOf(type: Type, { layout }: Lowering): number {
  const lane = scalarOf(type);
  switch (lane.kind) {
    case "integer":
      return lane.bits === 1 || LANE_WIDTHS.includes(lane.bits) ? lane.bits : 0;
    case "float":
      return lane.name === "float" || lane.name === "double" ? lane.format.bits : 0;
    case "pointer":
      return lane.addressSpace === 0 ? layout.pointer().bits : 0;
    default:
      return 0;
  }
}

const SCALAR_COSTS: Readonly<Record<string, number | undefined>> = {
  phi: 0,
  getelementptr: 0,
  trunc: 0,
  zext: 0,
  sext: 0,
  freeze: 0,
  udiv: 3,
  sdiv: 4,
  urem: 5,
  srem: 6,
  fdiv: 4,
  sqrt: 4,
  fmuladd: 2,
  smin: 2,
  smax: 2,
  umin: 2,
  umax: 2,
  abs: 2,
  minnum: 3,
  maxnum: 3,
  "sadd.sat": 4,
  "ssub.sat": 4,
  "uadd.sat": 3,
  "usub.sat": 3,
};

/** An intrinsic's name without its types, or else the opcode. The intrinsic `trunc` is `ftrunc`. */
export function operationOf(instruction: Instruction): string {
  const name = instruction.opcode === "call" ? intrinsicOf(instruction)?.name : undefined;
  return name === "trunc" ? "ftrunc" : name ?? instruction.opcode;
}

export function scalarCostOf(instruction: Instruction): number {
  return SCALAR_COSTS[operationOf(instruction)] ?? 1;
}
