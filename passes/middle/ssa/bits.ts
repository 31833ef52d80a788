/**
 * Does to values what loads and stores of other types and sizes do to memory.
 *
 * @module
 */

import { blankConstant } from "../../../core/ir/drafts.ts";
import type { Computation, Instruction } from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { type IntegerType, integerType, type Type, vectorType } from "../../../core/ir/type.ts";
import type { Operation, Value } from "../../../core/ir/value.ts";
import { lowMask } from "../../../core/support/bits.ts";
import type { Position } from "../../../core/support/refusal.ts";
import type { Editor } from "../editor.ts";
import { constantOf } from "../simplify/constants.ts";
import { fold } from "../simplify/fold.ts";
import { bytesOf } from "./survey.ts";

const LANE_NUMBER = integerType(32);

/** Appends to `list`. Offsets count bytes in memory's order. */
export class Bits {
  readonly layout: DataLayout;

  constructor(readonly editor: Editor, readonly list: Instruction[], readonly position: Position) {
    this.layout = editor.context.lowering.layout;
  }

  emit(opcode: Operation["opcode"], type: Type, operands: readonly Value[], indices?: readonly number[]): Value {
    const made = this.editor.make<Computation>(opcode, type, operands, this.position);
    if (indices !== undefined) made.indices = indices;
    const folded = fold(made, this.editor.context);
    if (folded === undefined) this.list.push(made);
    return folded ?? made.result!;
  }

  /** Requires: both types take as many bytes. */
  convert(value: Value, type: Type): Value {
    if (value.type === type) return value;
    const isBitcast = (each: Type): boolean => each.kind === "float" || each.kind === "vector";
    if (isBitcast(value.type) && isBitcast(type)) return this.emit("bitcast", type, [value]);
    const whole = this.#integerFor(type);
    const bits = value.type === whole ? value : this.emit(castFrom(value.type), whole, [value]);
    return type === whole ? bits : this.emit(castTo(type), type, [bits]);
  }

  extract(whole: Value, offset: number, type: Type): Value {
    const size = bytesOf(type, this.layout);
    if (size === bytesOf(whole.type, this.layout)) return this.convert(whole, type);
    const lane = this.#laneFor(whole.type, offset, type);
    if (lane !== undefined) {
      const lanes = this.#asLanes(whole, lane);
      return this.convert(this.emit("extractelement", lane, [lanes, laneNumber(offset / size)]), type);
    }
    const wide = this.#integerFor(whole.type);
    const shifted = this.emit("lshr", wide, [this.convert(whole, wide), this.#shift(wide, offset, size)]);
    return this.convert(this.emit("trunc", this.#integerFor(type), [shifted]), type);
  }

  /** `whole` with some of its bytes replaced. */
  insert(whole: Value, offset: number, part: Value): Value {
    const size = bytesOf(part.type, this.layout);
    const lane = this.#laneFor(whole.type, offset, part.type);
    if (lane !== undefined) {
      const lanes = this.#asLanes(whole, lane);
      const operands = [lanes, this.convert(part, lane), laneNumber(offset / size)];
      return this.convert(this.emit("insertelement", lanes.type, operands), whole.type);
    }
    const wide = this.#integerFor(whole.type);
    const shift = this.#shift(wide, offset, size);
    const mask = this.emit("shl", wide, [constantOf(wide, lowMask(8 * size)), shift]);
    const others = this.emit("xor", wide, [mask, constantOf(wide, -1n)]);
    const kept = this.emit("and", wide, [this.convert(whole, wide), others]);
    return this.convert(this.emit("or", wide, [kept, this.#placed(part, wide, offset)]), whole.type);
  }

  /** Parts that do not overlap, with zeros between them. */
  join(type: Type, parts: readonly (readonly [offset: number, value: Value])[]): Value {
    const wide = this.#integerFor(type);
    let whole: Value = blankConstant("zero", wide);
    for (const [offset, part] of parts) whole = this.emit("or", wide, [whole, this.#placed(part, wide, offset)]);
    return this.convert(whole, type);
  }

  /** The value with this byte in every place. */
  splat(byte: Value, type: Type): Value {
    if (byte.kind === "scalar" && byte.value === 0n) return blankConstant("zero", type);
    const wide = this.#integerFor(type);
    if (wide.bits === 8) return this.convert(byte, type);
    const ones = constantOf(wide, lowMask(wide.bits) / 255n);
    return this.convert(this.emit("mul", wide, [this.emit("zext", wide, [byte]), ones]), type);
  }

  #integerFor(type: Type): IntegerType {
    return integerType(8 * bytesOf(type, this.layout));
  }

  #shift(wide: IntegerType, offset: number, size: number): Value {
    return constantOf(wide, BigInt(this.layout.littleEndian ? 8 * offset : wide.bits - 8 * (offset + size)));
  }

  #placed(part: Value, wide: IntegerType, offset: number): Value {
    const narrow = this.#integerFor(part.type);
    const bits = this.convert(part, narrow);
    if (narrow === wide) return bits;
    return this.emit("shl", wide, [this.emit("zext", wide, [bits]), this.#shift(wide, offset, narrow.bits / 8)]);
  }

  /** The type of the lanes, if the whole is a vector that can be seen as having the part for one lane. */
  #laneFor(whole: Type, offset: number, part: Type): Type | undefined {
    const size = bytesOf(part, this.layout);
    if (whole.kind !== "vector" || offset % size !== 0 || bytesOf(whole, this.layout) % size !== 0) return undefined;
    if (bytesOf(whole.element, this.layout) === size) return whole.element;
    return size <= 8 && (size & size - 1) === 0 ? integerType(8 * size) : undefined;
  }

  #asLanes(whole: Value, lane: Type): Value {
    return this.convert(whole, vectorType(bytesOf(whole.type, this.layout) / bytesOf(lane, this.layout), lane));
  }
}

function laneNumber(lane: number): Value {
  return constantOf(LANE_NUMBER, BigInt(lane));
}

function castFrom({ kind }: Type): Operation["opcode"] {
  return kind === "pointer" ? "ptrtoint" : kind === "integer" ? "zext" : "bitcast";
}

function castTo({ kind }: Type): Operation["opcode"] {
  return kind === "pointer" ? "inttoptr" : kind === "integer" ? "trunc" : "bitcast";
}
