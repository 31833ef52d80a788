/**
 * Lowers operations on vectors of `i1` to operations on masks. A comparison's mask is as wide as what
 * it compares, and changes width only where it meets another.
 *
 * @module
 */

import type { Access } from "../../../core/dag/access.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { isTest, Op } from "../../../core/dag/op.ts";
import { asInteger, i1, i32, integer, type ValueType, vector, withElement } from "../../../core/dag/value_type.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import { isStandIn, standIn } from "../types/stand_in.ts";
import { joinIntegers, splitInteger } from "./bitcast.ts";
import { reducesWhole } from "./lanes.ts";
import { unroll } from "./lanewise.ts";
import { isBooleans, times, type Vectors } from "./vectors.ts";

/** How many lanes are packed into bits at once. Each needs a bit of its own in its lane. */
const GROUP_LANES = 16;

export function lowerBooleans(node: Node, v: Vectors): Node {
  const { b } = v;
  const { op, type, operands, attribute, data } = node;
  const [x, y] = operands;
  switch (op) {
    case Op.and:
    case Op.or:
    case Op.xor:
    case Op.shuffle:
      return onMasks(node, v);
    case Op.select:
      if (isBooleans(type)) return onMasks(node, v);
      return b.node(op, type, [v.maskOf(x, type.bits), y, operands[2]]);
    case Op.sext:
    case Op.anyext:
      return v.maskOf(x, type.bits);
    case Op.zext:
      return b.binary(Op.and, v.maskOf(x, type.bits), 1);
    case Op.trunc:
      return b.node(Op.setcc, type, [b.binary(Op.and, x, 1), b.constant(x.type, 1)], Condition.eq);
    case Op.sitofp:
    case Op.uitofp:
      return b.node(Op.sitofp, type, [b.resize(x, asInteger(type), op === Op.sitofp ? Op.sext : Op.zext)]);
    case Op.buildVector:
      return v.fromLanes(type, operands);
    case Op.splat: {
      const mask = v.usualMask(type);
      return standIn(type, [b.node(op, mask, [b.resize(x, mask.element, Op.sext)])]);
    }
    case Op.insertElement: {
      const mask = v.maskOf(x);
      const lane = b.resize(y, mask.type.element, Op.sext);
      return standIn(type, [b.node(op, mask.type, [mask, lane, operands[2]])]);
    }
    case Op.extractElement:
    case Op.reduce: {
      const tested = op === Op.reduce && (attribute === Op.and || attribute === Op.or) &&
        (byExtreme(node, v) ?? (v.own?.packMask && testAll(node, v)));
      if (tested) return tested;
      const mask = v.maskOf(x);
      const lane = b.node(op, mask.type.element, [mask, ...operands.slice(1)], attribute);
      return b.resize(b.resize(lane, i1), type);
    }
    case Op.load:
      return unpack(v, b.load(integer(type.lanes), x, data as Access), type);
    case Op.store:
      return b.store(pack(v, x), y, data as Access);
    case Op.bitcast:
      if (type === x.type) return x;
      return isBooleans(type) ? unpack(v, v.cast(x, integer(type.lanes)), type) : v.cast(pack(v, x), type);
    default:
      if (op === Op.setcc && isBooleans(x.type)) return onMasks(node, v);
      return isTest(op) && !isBooleans(x.type)
        ? standIn(type, [b.node(op, asInteger(x.type), operands, attribute)])
        : unroll(node, v);
  }
}

/** All lanes of a mask are set if its least is, and some are if its greatest is. */
function byExtreme({ op, type, operands: [booleans], attribute }: Node, v: Vectors): Node | undefined {
  const whole = v.maskOf(booleans);
  const mask = whole.type.bits === 64 ? v.cast(whole, vector(2 * whole.type.lanes, i32)) : whole;
  const fold = attribute === Op.and ? Op.umin : Op.umax;
  const piece = v.pieceType(mask.type);
  if (!piece.lanes || !reducesWhole(v, piece, fold)) return undefined;
  return v.b.resize(v.b.resize(v.b.node(op, piece.element, [mask], fold), i1), type);
}

/** A target that packs masks can ask about every lane with one comparison. */
function testAll({ type, operands: [booleans], attribute: fold }: Node, v: Vectors): Node {
  const { b } = v;
  const packed = pack(v, booleans);
  const isAll = fold === Op.and;
  const bound = b.constant(packed.type, isAll ? -1 : 0);
  return b.resize(b.node(Op.setcc, i1, [packed, bound], isAll ? Condition.eq : Condition.ne), type);
}

/** Does the same to masks, in the narrowest width among them: that takes the fewest registers. */
function onMasks({ op, type, operands, attribute, data }: Node, v: Vectors): Node {
  const widths = operands.filter((each) => isBooleans(each.type) && isStandIn(each))
    .map((each) => v.maskOf(each).type.bits);
  const bits = widths.length ? Math.min(...widths) : v.usualMask(type).bits;
  const masks = operands.map((each) => isBooleans(each.type) ? v.maskOf(each, bits) : each);
  return standIn(type, [v.b.node(op, withElement(type, integer(bits)), masks, attribute, data)]);
}

/** Each lane of a group holds its own bit of the packed integer. */
function laneBits(v: Vectors, lanes: number, atLeast: number): Node {
  const type = vector(lanes, integer(Math.max(atLeast, nextPowerOfTwo(lanes))));
  const bits = times(lanes, (i) => 1n << BigInt(i));
  return v.b.vectorConstant(type, v.lowering.layout.littleEndian ? bits : bits.reverse());
}

function pack(v: Vectors, booleans: Node): Node {
  const { b } = v;
  const { lanes } = booleans.type;
  return joinIntegers(
    v,
    times(Math.ceil(lanes / GROUP_LANES), (i) => {
      const count = Math.min(GROUP_LANES, lanes - i * GROUP_LANES);
      const group = v.slice(booleans, i * GROUP_LANES, count);
      const packed = v.own?.packMask?.(b, v.maskOf(group));
      if (packed) return packed;
      const bits = laneBits(v, count, v.maskOf(group).type.bits);
      const held = b.binary(Op.and, v.maskOf(group, bits.type.bits), bits);
      return b.resize(b.node(Op.reduce, bits.type.element, [held], Op.add), integer(count));
    }),
  );
}

function unpack(v: Vectors, packed: Node, type: ValueType): Node {
  const { b } = v;
  const { lanes } = type;
  if (v.hasPredicate(type)) return b.reinterpret(packed, type);
  if (lanes > GROUP_LANES) {
    // The back is lengthened to match the front, as a shuffle needs.
    const half = nextPowerOfTwo(lanes) / 2;
    const [front, back] = splitInteger(v, packed, half).map((part) => unpack(v, part, vector(part.type.bits, i1)));
    const longBack = v.shuffle(back, back, times(half, (i) => i < lanes - half ? i : -1));
    return v.shuffle(front, longBack, times(lanes, (i) => i));
  }
  const bits = laneBits(v, lanes, v.usualMask(type).bits);
  const copies = b.node(Op.splat, bits.type, [b.resize(packed, bits.type.element, Op.anyext)]);
  return b.node(Op.setcc, type, [b.binary(Op.and, copies, bits), bits], Condition.eq);
}
