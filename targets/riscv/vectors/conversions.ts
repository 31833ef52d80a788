/**
 * Conversions. Only an extension can change the width by more than a factor of two, so the others go in steps.
 *
 * @module
 */

import { Condition, f16, f32, f64, integer, type Node, Op, type ValueType } from "../../kit/mod.ts";
import { arithmetic, roundingAs } from "./arithmetic.ts";
import { traitsOfNode, type VectorBuilder } from "./builder.ts";
import { compare, fromMask, toMask } from "./masks.ts";
import type { Lowerings, VectorOperation } from "./operation.ts";
import { isFloat, isMask, like } from "./shapes.ts";

const FLOATS: Readonly<Record<number, ValueType>> = { 16: f16, 32: f32, 64: f64 };
/** By a float's width: the bits of 1.0. */
const ONES: Readonly<Record<number, bigint>> = { 16: 0x3c00n, 32: 0x3f800000n, 64: 0x3ff0000000000000n };

function bitsOf({ type }: Node): number {
  return type.element.bits;
}

/** A shift to the right is free. */
function halved(v: VectorBuilder, value: Node): Node {
  const type = like(value.type, integer(bitsOf(value) / 2));
  const { name = "", immediate } = traitsOfNode(value) ?? {};
  const [, shift] = /^v(sr[la])\.vi$/.exec(name) ?? [];
  return v.run(`vn${shift ?? "srl"}.wi`, type, shift ? [value.operands[0], immediate!] : [value, 0]);
}

/** Integers or a mask, with lanes of so many bits. */
export function resize(v: VectorBuilder, value: Node, bits: number, isSigned = false): Node {
  const type = like(value.type, integer(bits));
  if (type === value.type) return value;
  if (isMask(value.type)) return fromMask(v, value, type, isSigned ? -1 : 1);
  if (isMask(type)) return toMask(v, value);
  if (bits < bitsOf(value)) return resize(v, halved(v, value), bits);
  return v.run(`v${isSigned ? "s" : "z"}ext.vf${bits / bitsOf(value)}`, type, [value]);
}

/** One instruction, between widths that differ by at most a factor of two. `kinds` is the middle of its mnemonic. */
function convert(
  v: VectorBuilder,
  kinds: string,
  value: Node,
  element: ValueType,
  truncates = element.kind === "integer",
): Node {
  const type = like(value.type, element);
  // Some releases of QEMU abort on the instructions that name their rounding.
  const around = truncates ? roundingAs(Op.ftrunc) : undefined;
  if (element.bits > bitsOf(value)) return v.run(`vfwcvt.${kinds}.v`, type, [value], { shape: value.type, around });
  return v.run(element.bits < bitsOf(value) ? `vfncvt.${kinds}.w` : `vfcvt.${kinds}.v`, type, [value], { around });
}

/** Doubles or long integers as `float`s whose last bit is set where they are inexact, so that a second rounding is right. */
export function roundedToOdd(v: VectorBuilder, value: Node, isSigned = false): Node {
  const kind = isFloat(value.type) ? "f" : isSigned ? "x" : "xu";
  const truncated = convert(v, `f.${kind}`, value, f32, true);
  const back = convert(v, `${kind}.f`, truncated, value.type.element, false);
  const mask = compare(v, kind === "f" ? Condition.fune : Condition.ne, back, value);
  return v.run("vor.vi", truncated.type, [truncated, 1], { mask, onto: truncated });
}

function resizeFloats(v: VectorBuilder, value: Node, bits: number): Node {
  if (bits === bitsOf(value)) return value;
  const next = bits > bitsOf(value) ? bitsOf(value) * 2 : bitsOf(value) / 2;
  return resizeFloats(v, next > bits ? roundedToOdd(v, value) : convert(v, "f.f", value, FLOATS[next]), bits);
}

function toFloats(v: VectorBuilder, { verb, type, operands: [value] }: VectorOperation): Node {
  const isSigned = verb === Op.sitofp;
  const { bits } = type.element;
  if (isMask(value.type)) return fromMask(v, value, type, ONES[bits] | BigInt(isSigned) << BigInt(bits - 1));
  const near = resize(v, value, Math.max(bitsOf(value), bits / 2), isSigned);
  // An integer that a `float` must round is too large for a `half` anyway.
  const floats = convert(v, isSigned ? "f.x" : "f.xu", near, FLOATS[Math.max(bits, bitsOf(near) / 2)]);
  return resizeFloats(v, floats, bits);
}

/** The instructions saturate, but make the largest integer of a NaN. */
function toIntegers(v: VectorBuilder, { verb, type, operands: [value] }: VectorOperation): Node {
  const isSigned = verb === Op.fptosi || verb === Op.fptosiSat;
  const { bits } = type.element;
  const near = resizeFloats(v, value, Math.max(bitsOf(value), bits / 2));
  let wide = convert(v, isSigned ? "x.f" : "xu.f", near, integer(Math.max(bits, bitsOf(near) / 2)));
  if (verb === Op.fptosi || verb === Op.fptoui) return resize(v, wide, bits);
  if (bits < bitsOf(wide)) {
    const limit = 1n << BigInt(isSigned ? bits - 1 : bits);
    wide = arithmetic(v, isSigned ? Op.smin : Op.umin, wide, limit - 1n);
    if (isSigned) wide = arithmetic(v, Op.smax, wide, -limit);
  }
  return resize(v, v.merge(compare(v, Condition.fune, value, value), v.constant(wide.type, 0), wide), bits);
}

function resized(v: VectorBuilder, { verb, type, operands: [value] }: VectorOperation): Node {
  return resize(v, value, type.element.bits, verb === Op.sext);
}

function resizedFloats(v: VectorBuilder, { type, operands: [value] }: VectorOperation): Node {
  return resizeFloats(v, value, type.element.bits);
}

export const CONVERSIONS: Lowerings = {
  [Op.zext]: resized,
  [Op.sext]: resized,
  [Op.anyext]: resized,
  [Op.trunc]: resized,
  [Op.fpext]: resizedFloats,
  [Op.fptrunc]: resizedFloats,
  [Op.sitofp]: toFloats,
  [Op.uitofp]: toFloats,
  [Op.fptosi]: toIntegers,
  [Op.fptoui]: toIntegers,
  [Op.fptosiSat]: toIntegers,
  [Op.fptouiSat]: toIntegers,
};
