/**
 * Conversions between types with the same containers. A truncation is free, and an extension is often done already.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { bf16, f32, i1, i32, scalable, type ValueType } from "../../../core/dag/value_type.ts";
import { lowMask } from "../../../core/support/bits.ts";
import type { ScalableBuilder, ScalableOperation } from "../../../core/target/scalable.ts";
import { allTrue, has, instruction, laneGovernor, origin, retyped, unary } from "./instructions.ts";
import { containerBits, containerLetter, isPacked, letterOf, maskLike, packedLike } from "./registers.ts";

/** What an instruction has left in its result's containers: an extension of so many bits. */
interface Extended {
  readonly bits: number;
  readonly isSigned: boolean;
  readonly leastLanes: number;
}

const extensions = new WeakMap<Node, Extended>();

export function markExtended(node: Node, bits: number, isSigned: boolean): Node {
  if (node === origin(node)) extensions.set(node, { bits, isSigned, leastLanes: node.type.leastLanes });
  return node;
}

function isExtended(node: Node, isSigned: boolean): boolean {
  const { leastLanes, element: { bits } } = node.type;
  const known = extensions.get(origin(node));
  if (known?.leastLanes !== leastLanes || known.bits > bits) return false;
  return known.isSigned === isSigned || isSigned && known.bits < bits;
}

/** The lanes of an integer vector, extended to fill their containers. */
export function packed(s: ScalableBuilder, value: Node, isSigned: boolean): Node {
  const { type } = value;
  const { bits } = type.element;
  const result = packedLike(type);
  const t = containerLetter(type);
  if (isPacked(type)) return value;
  const constant = s.constantOf(value);
  if (constant !== undefined) return s.constant(result, isSigned ? constant : BigInt.asUintN(bits, constant));
  if (isExtended(value, isSigned)) return retyped(s.b, value, result);
  const meaning = s.meaningOf(value);
  if (meaning?.verb === "half") {
    const whole = packed(s, meaning.operands[0], isSigned);
    const notation = `${isSigned ? "s" : "u"}unpk${meaning.attribute ? "hi" : "lo"} Z0.${t}, Z1.${
      containerLetter(whole.type)
    }`;
    return markExtended(instruction(s, result, notation, [whole]), bits, isSigned);
  }
  const extended = isSigned
    ? unary(s, result, `sxt${"bh w"[bits / 8 - 1]}`, t, allTrue(s), value)
    : s.make(Op.and, result, [retyped(s.b, value, result), s.constant(result, lowMask(bits))]);
  return markExtended(extended, bits, isSigned);
}

/** An instruction saturates to the container. */
function saturated(s: ScalableBuilder, wide: Node, type: ValueType, isSigned: boolean): Node {
  const { bits } = type.element;
  if (isPacked(type)) return wide;
  const bound = (op: Op, value: Node, limit: bigint): Node =>
    s.make(op, wide.type, [value, s.constant(wide.type, limit)]);
  const clamped = isSigned
    ? bound(Op.smax, bound(Op.smin, wide, lowMask(bits - 1)), ~lowMask(bits - 1))
    : bound(Op.umin, wide, lowMask(bits));
  return s.make(Op.trunc, type, [clamped]);
}

/** Rounds to nearest even by adding to the bits, and makes a NaN quiet instead. */
function narrowToBrainFloat(s: ScalableBuilder, type: ValueType, value: Node): Node {
  if (has(s, "bf16")) return unary(s, type, "bfcvt", "hs", laneGovernor(s, value.type), value, { needs: "bf16" });
  const words = scalable(type.leastLanes, i32);
  const of = (op: Op, left: Node, right: Node | number): Node =>
    s.make(op, words, [left, typeof right === "number" ? s.constant(words, right) : right]);
  const bits = retyped(s.b, value, words);
  const rounded = of(Op.add, of(Op.add, bits, 0x7fff), of(Op.and, of(Op.lshr, bits, 16), 1));
  const isNaN = s.make(Op.setcc, maskLike(type), [value, value], Condition.funo);
  return retyped(s.b, of(Op.lshr, s.make(Op.select, words, [isNaN, of(Op.or, bits, 1 << 22), rounded]), 16), type);
}

export function lowerConversion(
  s: ScalableBuilder,
  { verb, type, operands: [value] }: ScalableOperation,
): Node | undefined {
  const from = value.type.element;
  const to = type.element;
  const t = containerLetter(type);
  if (from === i1) return undefined;
  switch (verb) {
    case Op.bitcast: {
      const isInPlace = to !== i1 &&
        (type.leastLanes === value.type.leastLanes || isPacked(type) && isPacked(value.type));
      return isInPlace ? retyped(s.b, value, type) : undefined;
    }
    case Op.trunc:
      return retyped(s.b, value, type);
    case Op.zext:
    case Op.sext:
      return retyped(s.b, packed(s, value, verb === Op.sext), type);
    case Op.fpext:
      if (from !== bf16) {
        return unary(s, type, "fcvt", letterOf(to.bits) + letterOf(from.bits), laneGovernor(s, type), value);
      }
      return to === f32 ? instruction(s, type, `lsl Z0.${t}, Z1.${t}, #16`, [value]) : undefined;
    case Op.fptrunc:
      if (to !== bf16) {
        return unary(s, type, "fcvt", letterOf(to.bits) + letterOf(from.bits), laneGovernor(s, value.type), value);
      }
      if (from === f32) return narrowToBrainFloat(s, type, value);
      // Rounding to odd keeps the second rounding right.
      if (!has(s, "sve2")) return undefined;
      return narrowToBrainFloat(
        s,
        type,
        unary(s, scalable(2, f32), "fcvtx", "sd", allTrue(s), value, { needs: "sve2" }),
      );
    case Op.sitofp:
    case Op.uitofp: {
      const mnemonic = verb === Op.sitofp ? "scvtf" : "ucvtf";
      if (to === bf16) {
        return from.bits > 16 ? undefined : s.lanewise(Op.fptrunc, to, [s.lanewise(verb, f32, [[value]])])[0];
      }
      if (from.bits === 32 && to.bits === 64) return unary(s, type, mnemonic, "ds", allTrue(s), value);
      return unary(s, type, mnemonic, letterOf(to.bits) + t, allTrue(s), packed(s, value, verb === Op.sitofp));
    }
    case Op.fptosi:
    case Op.fptoui:
    case Op.fptosiSat:
    case Op.fptouiSat: {
      if (from === bf16) return undefined;
      const isSigned = verb === Op.fptosi || verb === Op.fptosiSat;
      const wide = unary(
        s,
        packedLike(type),
        isSigned ? "fcvtzs" : "fcvtzu",
        t + letterOf(from.bits),
        allTrue(s),
        value,
      );
      if (verb === Op.fptosiSat || verb === Op.fptouiSat) return saturated(s, wide, type, isSigned);
      return to.bits === containerBits(type) ? wide : s.make(Op.trunc, type, [wide]);
    }
    default:
      return undefined;
  }
}
