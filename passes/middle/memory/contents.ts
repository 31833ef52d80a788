/**
 * What some bytes of memory are known to hold, and how to read that as a value of a type.
 *
 * @module
 */

import { totalBits } from "../../../core/dag/value_type.ts";
import { blankConstant, scalarConstant } from "../../../core/ir/drafts.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { integerType, type Type } from "../../../core/ir/type.ts";
import type { CastOpcode, Constant, Value } from "../../../core/ir/value.ts";
import type { Position } from "../../../core/support/refusal.ts";
import type { Editor } from "../editor.ts";

/** The bytes of a value, from `offset` on. */
export interface Contents {
  readonly value: Value;
  readonly offset: number;
}

/** The width of a type whose bytes are just those of an integer, or zero. */
function plainBitsOf(type: Type, layout: DataLayout): number {
  const lane = type.kind === "vector" ? type.element : type;
  const isPlain = lane.kind === "pointer" ? lane === type && lane.addressSpace === 0 : true;
  const laneBits = isPlain ? totalBits(layout.valueType(lane)) : 0;
  const isWhole = laneBits >= 8 && laneBits <= 128 && (laneBits & laneBits - 1) === 0;
  return isWhole ? laneBits * (type.kind === "vector" ? type.length : 1) : 0;
}

function isLane(whole: Type, offset: number, type: Type, layout: DataLayout): boolean {
  return whole.kind === "vector" && whole.element === type && offset * 8 % plainBitsOf(type, layout) === 0;
}

/** Whether `extract` can do it, and cheaply. Requires: the bytes lie within the whole. */
export function canExtract(whole: Type, offset: number, type: Type, layout: DataLayout): boolean {
  if (whole === type) return true;
  const wholeBits = plainBitsOf(whole, layout);
  const bits = plainBitsOf(type, layout);
  if (wholeBits === 0 || bits === 0) return false;
  if (isLane(whole, offset, type, layout)) return true;
  // One lane that is poison would spoil an integer of them all.
  if (whole.kind === "vector") return false;
  return wholeBits === bits || wholeBits <= layout.pointer().bits;
}

/** Gives what a load would, and appends to `list` the instructions for that. */
export function extract(
  editor: Editor,
  { value, offset }: Contents,
  type: Type,
  list: Instruction[],
  at: Position,
): Value {
  if (value.type === type) return value;
  const { layout } = editor.context.lowering;
  const bits = plainBitsOf(type, layout);
  if (isLane(value.type, offset, type, layout)) {
    return editor.compute(list, "extractelement", type, [
      value,
      scalarConstant(integerType(32), BigInt(offset * 8 / bits)),
    ], at);
  }
  const cast = (opcode: CastOpcode, operand: Value, to: Type): Value =>
    operand.type === to ? operand : editor.compute(list, opcode, to, [operand], at);
  const whole = integerType(plainBitsOf(value.type, layout));
  const shift = BigInt(layout.littleEndian ? offset * 8 : whole.bits - bits - offset * 8);
  let part = cast(value.type.kind === "pointer" ? "ptrtoint" : "bitcast", value, whole);
  if (shift !== 0n) part = editor.compute(list, "lshr", whole, [part, scalarConstant(whole, shift)], at);
  return cast(type.kind === "pointer" ? "inttoptr" : "bitcast", cast("trunc", part, integerType(bits)), type);
}

/** The value of a type whose bytes are all the same, if it can be written as a constant. */
export function filledWith(byte: Value, type: Type, layout: DataLayout): Constant | undefined {
  if (byte.kind !== "scalar" || type.kind === "pointer" && type.addressSpace !== 0) return undefined;
  if (byte.value === 0n) return blankConstant("zero", type);
  const bits = plainBitsOf(type, layout);
  if (bits === 0 || type.kind !== "integer" && type.kind !== "float") return undefined;
  return scalarConstant(type, ((1n << BigInt(bits)) - 1n) / 255n * BigInt.asUintN(8, byte.value));
}
