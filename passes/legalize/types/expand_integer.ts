/**
 * Lowers operations on integers of several words to operations on their limbs.
 *
 * @module
 */

import type { Access } from "../../../core/dag/access.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer } from "../../../core/dag/value_type.ts";
import { callRuntime } from "../../../core/target/runtime_call.ts";
import { actionFor } from "../actions.ts";
import { libcallName } from "../libcalls.ts";
import { lowerBitcast } from "./bitcast.ts";
import { convertFloatAndInteger } from "./convert.ts";
import { divide } from "./divide.ts";
import { addLimbs, combineLimbs, compareLimbs, countZeros, extendLimbs, type Limbs, shiftLimbs } from "./limbs.ts";
import { loadLimbs, storeLimbs } from "./memory.ts";
import { multiplyLimbs } from "./multiply.ts";
import type { Scalars } from "./scalars.ts";
import { standIn } from "./stand_in.ts";
import { lowerWideLanes } from "./wide_lanes.ts";

export function expandInteger(node: Node, s: Scalars): Node | undefined {
  const { b } = s;
  const { op, type, operands: [x, y] } = node;
  // An atomic access cannot be cut up.
  if (((node.data as Access | undefined)?.ordering ?? "none") !== "none") return undefined;
  switch (op) {
    case Op.store:
    case Op.truncStore:
      return storeLimbs(node, s);
    case Op.trunc:
      if (s.isLegal(type)) return b.resize(s.limbsOf(x)[0], type);
      break;
    case Op.setcc:
      return compareLimbs(s, node.attribute, s.limbsOf(x), s.limbsOf(y));
    case Op.uaddOverflow:
    case Op.usubOverflow:
      return addLimbs(s, op === Op.uaddOverflow ? Op.add : Op.sub, s.limbsOf(x), s.limbsOf(y)).carry;
    case Op.mulhu:
    case Op.mulhs:
      return b.resize(s.shift(Op.lshr, fullProduct(s, x, y, op === Op.mulhs), type.bits), type);
    case Op.umulOverflow:
    case Op.smulOverflow: {
      const isSigned = op === Op.smulOverflow;
      const product = fullProduct(s, x, y, isSigned);
      return s.compare(
        Condition.ne,
        product,
        b.resize(b.resize(product, x.type), product.type, isSigned ? Op.sext : Op.zext),
      );
    }
    case Op.mul: {
      // A product of limbs would call a helper many times.
      const helper = actionFor(s.lowering.target.legality, op, s.word) === "expand" &&
        libcallName(op, type, type, s.lowering);
      if (helper) return callRuntime(b, s.lowering, helper, node.operands, [type])[0];
      break;
    }
    case Op.sdiv:
    case Op.udiv:
    case Op.srem:
    case Op.urem:
      return divide(node, s);
    case Op.sitofp:
    case Op.uitofp:
    case Op.fptosi:
    case Op.fptoui:
      return convertFloatAndInteger(node, s);
    case Op.bitcast:
      return lowerBitcast(node, s);
    case Op.buildVector:
    case Op.splat:
    case Op.extractElement:
    case Op.insertElement:
    case Op.reduce:
      return lowerWideLanes(node, s);
    case Op.assertZext:
    case Op.assertSext:
      return x;
  }
  const limbs = resultLimbs(node, s);
  return limbs && standIn(type, limbs);
}

function fullProduct({ b }: Scalars, x: Node, y: Node, isSigned: boolean): Node {
  const double = integer(2 * x.type.bits);
  const extension = isSigned ? Op.sext : Op.zext;
  return b.binary(Op.mul, b.resize(x, double, extension), b.resize(y, double, extension));
}

function resultLimbs(node: Node, s: Scalars): Limbs | undefined {
  const { b, word } = s;
  const { op, type, operands, attribute } = node;
  const count = type.bits / word.bits;
  const [xs, ys, zs] = operands.map((operand) => s.limbsOf(operand));
  switch (op) {
    case Op.load:
    case Op.zextLoad:
    case Op.sextLoad:
      return extendLimbs(s, loadLimbs(node, s), count, op === Op.sextLoad);
    case Op.and:
    case Op.or:
    case Op.xor:
      return xs.map((x, i) => combineLimbs(s, op, x, ys[i]));
    case Op.select:
      return ys.map((y, i) => s.select(operands[0], y, zs[i]));
    case Op.add:
    case Op.sub:
      return addLimbs(s, op, xs, ys).sum;
    case Op.mul:
      return multiplyLimbs(s, xs, ys);
    case Op.shl:
    case Op.lshr:
    case Op.ashr:
      return shiftLimbs(s, op, xs, ys[0]);
    case Op.zext:
    case Op.sext:
    case Op.anyext:
      return extendLimbs(s, xs.map((x) => b.resize(x, word, op)), count, op === Op.sext);
    case Op.trunc:
      return xs.slice(0, count);
    case Op.sextInReg: {
      const kept = xs.slice(0, Math.ceil(attribute / word.bits));
      const topBits = attribute % word.bits;
      if (topBits) kept.push(b.node(op, word, [kept.pop()!], topBits));
      return extendLimbs(s, kept, count, true);
    }
    case Op.ctlz:
    case Op.cttz:
      return extendLimbs(s, [countZeros(s, op, op === Op.ctlz ? xs : xs.toReversed(), attribute)], count, false);
    case Op.ctpop: {
      const total = xs.map((x) => b.node(op, word, [x])).reduce((x, y) => b.binary(Op.add, x, y));
      return extendLimbs(s, [total], count, false);
    }
    case Op.bswap:
    case Op.bitreverse:
      return xs.map((x) => b.node(op, word, [x])).reverse();
    default:
      return undefined;
  }
}
