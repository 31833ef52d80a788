/**
 * Does the work of a narrow or odd integer in a wider one.
 *
 * Each stand-in remembers which extensions its spare bits are known to hold, so a value is masked only
 * when an operation would see those bits. What is remembered holds even for poison, since `freeze` is
 * simply dropped.
 *
 * @module
 */

import { Condition, isSignedCondition } from "../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { unsignedBits } from "../../../core/dag/known_bits.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { lowerBitcast } from "./bitcast.ts";
import { loadBits, storeBits } from "./memory.ts";
import { Extension, type Scalars, Treatment } from "./scalars.ts";
import { isStandIn, standIn } from "./stand_in.ts";

/** The node's operation on `operands`, in another type. */
function redo(node: Node, s: Scalars, type: ValueType, operands: readonly Node[]): Node {
  return s.b.node(node.op, type, operands, node.attribute, node.data);
}

function widenAll(s: Scalars, values: readonly Node[], extension: Extension): Node[] {
  const wides = values.slice();
  for (let i = 0; i < wides.length; i++) wides[i] = s.widen(wides[i], extension);
  return wides;
}

/** One extension that both values have for free, if there is any. */
function sharedExtension(s: Scalars, x: Node, y: Node): Extension {
  const shared = s.extensionOf(x) & s.extensionOf(y);
  return shared & Extension.zero || shared;
}

/** Either extension keeps unsigned order, as long as both values get the same. */
function unsignedExtension(s: Scalars, x: Node, y: Node): Extension {
  return sharedExtension(s, x, y) || Extension.zero;
}

function promoted(type: ValueType, wide: Node, extension: Extension): Node {
  return standIn(type, [wide], extension);
}

export function promoteResult(node: Node, s: Scalars): Node | undefined {
  const { b } = s;
  const { op, type, operands, attribute } = node;
  const wide = s.widerType(type);
  const x = operands[0];
  const y = operands[1];
  switch (op) {
    case Op.setcc:
    case Op.saddOverflow:
    case Op.uaddOverflow:
    case Op.ssubOverflow:
    case Op.usubOverflow:
    case Op.smulOverflow:
    case Op.umulOverflow:
    case Op.extractElement:
      return promoted(type, redo(node, s, wide, operands), Extension.zero);
    case Op.add:
    case Op.sub:
    case Op.mul:
    case Op.reduce:
      return promoted(type, redo(node, s, wide, widenAll(s, operands, Extension.any)), Extension.any);
    case Op.and:
      if ((s.extensionOf(x) | s.extensionOf(y)) & Extension.zero) {
        const left = s.widen(x, s.extensionOf(x) & Extension.zero);
        const right = s.widen(y, s.extensionOf(y) & Extension.zero);
        return promoted(type, b.binary(op, left, right), Extension.zero);
      }
      return inWider(node, s, sharedExtension(s, x, y));
    case Op.or:
    case Op.xor:
      return inWider(node, s, sharedExtension(s, x, y));
    case Op.select: {
      const extension = sharedExtension(s, y, operands[2]);
      const chosen = s.select(s.widen(x, Extension.zero), s.widen(y, extension), s.widen(operands[2], extension));
      return promoted(type, chosen, extension);
    }
    case Op.sdiv:
    case Op.srem:
    case Op.smin:
    case Op.smax:
      return inWider(node, s, Extension.sign);
    case Op.udiv:
    case Op.urem:
    case Op.usubSat:
    case Op.ctpop:
      return inWider(node, s, Extension.zero);
    case Op.umin:
    case Op.umax:
      return inWider(node, s, unsignedExtension(s, x, y));
    case Op.shl:
    case Op.lshr:
    case Op.ashr: {
      const extension = op === Op.shl ? Extension.any : op === Op.lshr ? Extension.zero : Extension.sign;
      return promoted(type, b.binary(op, s.widen(x, extension), s.widen(y, Extension.zero)), extension);
    }
    case Op.zext:
      return promoted(type, extend(s, op, x, wide), Extension.zero | Extension.sign);
    case Op.sext:
      return promoted(type, extend(s, op, x, wide), Extension.sign);
    case Op.anyext:
      return promoted(type, extend(s, op, x, wide), Extension.any);
    case Op.trunc:
      return promoted(type, b.resize(s.widen(x, Extension.any), wide), assertedExtension(x, type));
    case Op.sextInReg:
      return promoted(type, redo(node, s, wide, [s.widen(x, Extension.any)]), Extension.sign);
    case Op.assertZext:
    case Op.assertSext:
      return x;
    case Op.load:
    case Op.zextLoad:
    case Op.sextLoad: {
      const isSigned = op === Op.sextLoad;
      const loaded = loadBits(s, node, isSigned ? op : Op.zextLoad, wide, op === Op.load ? type.bits : attribute);
      return promoted(type, loaded, isSigned ? Extension.sign : Extension.zero);
    }
    case Op.atomicRmw:
    case Op.cmpxchg:
      return promoted(type, redo(node, s, wide, widenAll(s, operands, Extension.any)), Extension.zero);
    case Op.bitcast:
      return lowerBitcast(node, s);
    case Op.fptosi:
    case Op.fptoui:
      return promoted(type, b.node(Op.fptosi, wide, operands), Extension.any);
    default:
      return promoteWidthDependent(node, s, wide);
  }
}

/** For an operation whose result is extended as its operands are. */
function inWider(node: Node, s: Scalars, extension: Extension): Node {
  const wide = redo(node, s, s.widerType(node.type), widenAll(s, node.operands, extension));
  return promoted(node.type, wide, extension);
}

function assertedExtension({ op, attribute }: Node, { bits }: ValueType): Extension {
  if (attribute > bits) return Extension.any;
  return op === Op.assertZext ? Extension.zero : op === Op.assertSext ? Extension.sign : Extension.any;
}

/** Extends an integer, promoted or not, to a type that is not promoted. */
function extend(s: Scalars, op: Op, value: Node, type: ValueType): Node {
  const { b } = s;
  if (op === Op.sext && isStandIn(value) && s.treatmentOf(value.type) === Treatment.promote && s.isLegal(type)) {
    // Extending only once saves an instruction.
    const isFree = s.extensionOf(value) & Extension.sign || value.type.bits === 1;
    if (!isFree) return b.node(Op.sextInReg, type, [extend(s, Op.anyext, value, type)], value.type.bits);
  }
  const extension = op === Op.zext ? Extension.zero : op === Op.sext ? Extension.sign : Extension.any;
  return b.resize(s.widen(value, extension), type, op);
}

/** Operations whose meaning depends on where the top bit is. */
function promoteWidthDependent(node: Node, s: Scalars, wide: ValueType): Node | undefined {
  const { b } = s;
  const { op, type, operands, attribute } = node;
  const [x, y] = operands;
  const spare = wide.bits - type.bits;
  const atTop = (value: Node): Node => s.shift(Op.shl, s.widen(value, Extension.any), spare);
  const clampUnsigned = (value: Node): Node =>
    promoted(type, b.binary(Op.umin, value, lowMask(type.bits)), Extension.zero);
  const clampSigned = (value: Node): Node => {
    const largest = lowMask(type.bits - 1);
    return promoted(type, b.binary(Op.smax, b.binary(Op.smin, value, largest), ~largest), Extension.sign);
  };
  switch (op) {
    case Op.abs:
      return promoted(type, b.node(op, wide, [s.widen(x, Extension.sign)]), Extension.zero);
    case Op.ctlz:
    case Op.cttz: {
      // A one just beyond the value stops the count at its width.
      const value = op === Op.ctlz ? atTop(x) : s.widen(x, Extension.any);
      if (attribute === 1) return promoted(type, b.node(op, wide, [value], 1), Extension.any);
      const stop = 1n << BigInt(op === Op.ctlz ? spare - 1 : type.bits);
      return promoted(type, b.node(op, wide, [b.binary(Op.or, value, stop)], 1), Extension.zero);
    }
    case Op.bswap:
    case Op.bitreverse:
      return promoted(type, s.shift(Op.lshr, b.node(op, wide, [s.widen(x, Extension.any)]), spare), Extension.zero);
    case Op.mulhu:
    case Op.mulhs: {
      const extension = op === Op.mulhu ? Extension.zero : Extension.sign;
      const right = s.widen(y, extension);
      if (spare < type.bits) return promoted(type, b.binary(op, atTop(x), right), extension);
      const product = b.binary(Op.mul, s.widen(x, extension), right);
      return promoted(type, s.shift(op === Op.mulhu ? Op.lshr : Op.ashr, product, type.bits), extension);
    }
    case Op.uaddSat:
      return clampUnsigned(b.node(Op.add, wide, widenAll(s, operands, Extension.zero)));
    case Op.saddSat:
    case Op.ssubSat:
      return clampSigned(b.node(op === Op.saddSat ? Op.add : Op.sub, wide, widenAll(s, operands, Extension.sign)));
    case Op.fptouiSat:
      return clampUnsigned(b.node(op, wide, operands));
    case Op.fptosiSat:
      return clampSigned(b.node(op, wide, operands));
    default:
      return undefined;
  }
}

/** For a node whose own type is not promoted. */
export function promoteOperands(node: Node, s: Scalars): Node | undefined {
  const { b } = s;
  const { op, type, operands, attribute } = node;
  const x = operands[0];
  const y = operands[1];
  switch (op) {
    case Op.setcc: {
      if (!isSignedCondition(attribute) && isRangeCheck(s, x, y)) {
        return redo(node, s, type, [s.widen(x, Extension.any), s.widen(y, Extension.zero)]);
      }
      const extension = isSignedCondition(attribute) ? Extension.sign : unsignedExtension(s, x, y);
      return redo(node, s, type, widenAll(s, operands, extension));
    }
    case Op.branch:
    case Op.select:
      return redo(node, s, type, widenAll(s, operands, Extension.zero));
    case Op.zext:
    case Op.sext:
    case Op.anyext:
      return extend(s, op, x, type);
    case Op.trunc:
      return b.resize(s.widen(x, Extension.any), type);
    case Op.store:
    case Op.truncStore: {
      const bits = op === Op.store ? x.type.bits : attribute;
      const isClean = bits === x.type.bits && bits % 8 !== 0;
      return isClean
        ? storeBits(s, node, s.widen(x, Extension.zero), bits + 7 & ~7)
        : storeBits(s, node, s.widen(x, Extension.any), bits);
    }
    case Op.sitofp:
    case Op.uitofp:
      return b.node(Op.sitofp, type, [s.widen(x, op === Op.sitofp ? Extension.sign : Extension.zero)]);
    case Op.buildVector:
    case Op.splat:
    case Op.insertElement:
      return redo(node, s, type, widenAll(s, operands, Extension.any));
    case Op.bitcast:
      return lowerBitcast(node, s);
    case Op.usubOverflow:
      return s.compare(Condition.ult, x, y);
    case Op.uaddOverflow:
    case Op.umulOverflow:
      return overflows(node, s, op === Op.uaddOverflow ? Op.add : Op.mul, Extension.zero);
    case Op.saddOverflow:
    case Op.ssubOverflow:
    case Op.smulOverflow:
      return overflows(
        node,
        s,
        op === Op.saddOverflow ? Op.add : op === Op.ssubOverflow ? Op.sub : Op.mul,
        Extension.sign,
      );
    default:
      return undefined;
  }
}

/**
 * Whether `value` is `x - start` for a zero-extended `x`, and lands above the constant `bound` whenever
 * it wraps. It then does so in the wider type too, and needs no mask to be compared as unsigned.
 */
function isRangeCheck(s: Scalars, value: Node, bound: Node): boolean {
  if (bound.op !== Op.constant) return false;
  const { op, operands } = s.widen(value, Extension.any);
  const { bits } = value.type;
  const addend = op === Op.add ? constantOf(operands[1]) ?? 0n : 0n;
  return addend < 0n && BigInt.asUintN(bits, bound.data as bigint) - addend <= lowMask(bits) &&
    unsignedBits(operands[0]) <= bits;
}

/** Computes the exact result, and asks whether it fits. */
function overflows(node: Node, s: Scalars, arithmetic: Op, extension: Extension): Node {
  const { b } = s;
  const { bits } = node.operands[0].type;
  const operands = widenAll(s, node.operands, extension);
  const { type } = operands[0];
  const exact = b.node(arithmetic, type, operands);
  const misfits = extension === Extension.zero
    ? s.compare(Condition.ugt, exact, lowMask(bits))
    : s.compare(Condition.ne, exact, b.node(Op.sextInReg, type, [exact], bits));
  if (arithmetic !== Op.mul || 2 * bits <= type.bits) return misfits;
  return b.binary(Op.or, misfits, b.node(node.op, s.boolean, operands));
}
