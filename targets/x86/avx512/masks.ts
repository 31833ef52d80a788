/**
 * Booleans in mask registers: comparisons into them, choices by them, and the ways to and from integers.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition, invertCondition, isEquality } from "../../../core/dag/condition.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { isLeaf, isLoad, Op } from "../../../core/dag/op.ts";
import { asInteger, i1, i32, i64, integer, type ValueType, vector, withElement } from "../../../core/dag/value_type.ts";
import type { Predicates } from "../../../core/target/legality.ts";
import { listOf } from "../../kit/pieces.ts";
import type { Has } from "../features.ts";
import { type Site, unviewed, viewAs } from "../vectors/types.ts";
import * as own from "./ops.ts";
import { byHalves, inFullRegisters, resized } from "./parts.ts";
import { bitSelect, LOGIC } from "./ternary.ts";
import { type FullSite, hasLanes, isFull, isMask, isMaskable, maskFor, type Outcome, sized } from "./types.ts";

export function predicates(has: Has): Predicates {
  return {
    suits: (type) => type.lanes > 0 && isMaskable(type, has),
    fromBits,
    toBits,
    fromMask: (b, mask) => nonZeroLanes({ b, has }, mask),
    slice,
    join: (b, low, high) => b.node(own.JOIN_MASKS, vector(low.type.lanes * 2, i1), [low, high]),
  };
}

function holderOf({ lanes }: ValueType): ValueType {
  return lanes > 32 ? i64 : i32;
}

export function fromBits(b: DagBuilder, bits: Node, type: ValueType): Node {
  if (bits.op === Op.trunc && bits.operands[0].op === own.TO_BITS && bits.operands[0].operands[0].type === type) {
    return bits.operands[0].operands[0];
  }
  const holder = holderOf(type);
  const known = constantOf(bits);
  const held = known === undefined
    ? b.resize(bits, holder, Op.anyext)
    : b.constant(holder, BigInt.asUintN(type.lanes, known));
  return b.node(own.FROM_BITS, type, [held]);
}

function toBits(b: DagBuilder, mask: Node): Node {
  const held = mask.op === own.FROM_BITS ? mask.operands[0] : b.node(own.TO_BITS, holderOf(mask.type), [mask]);
  return b.resize(held, integer(mask.type.lanes));
}

export function constantMask(b: DagBuilder, lanes: readonly boolean[]): Node {
  const type = vector(lanes.length, i1);
  const bits = lanes.reduceRight((high, isOn) => high << 1n | BigInt(isOn), 0n);
  return b.node(own.FROM_BITS, type, [b.constant(holderOf(type), bits)]);
}

/** Whether its halves were made apart, so that logic on them had better stay apart too. */
function isInHalves({ op, operands }: Node): boolean {
  return op === own.JOIN_MASKS ||
    LOGIC.includes(op) && operands.every((each) => each.op === own.JOIN_MASKS || each.op === Op.constant);
}

function slice(b: DagBuilder, mask: Node, start: number, lanes: number): Node {
  const { op, type, operands } = mask;
  const half = type.lanes / 2;
  if (op === own.JOIN_MASKS && start % half + lanes <= half) {
    return slice(b, operands[Number(start >= half)], start % half, lanes);
  }
  if (op !== own.JOIN_MASKS && isInHalves(mask) && lanes <= half) {
    return b.node(op, vector(lanes, i1), operands.map((each) => slice(b, each, start, lanes)));
  }
  const known = op === own.FROM_BITS ? constantOf(operands[0]) : undefined;
  if (known !== undefined) return constantMask(b, listOf(lanes, (i) => (known >> BigInt(start + i) & 1n) === 1n));
  return start === 0 || isLeaf(op)
    ? resized(b, mask, lanes)
    : b.node(own.LATER_LANES, vector(lanes, i1), [mask], start);
}

function nonZeroLanes(site: Site, value: Node): Node {
  const { b, has } = site;
  const { type } = value;
  if (!hasLanes(type, has)) return nonZeroLanes(site, b.resize(value, withElement(type, i32), Op.sext));
  const source = isMaskable(type, has) ? value : resized(b, value, sized(type, 512).lanes);
  const test = b.node(Op.setcc, maskFor(source.type), [source, b.constant(source.type, 0)], Condition.ne);
  return resized(b, test, type.lanes);
}

/** The mask that integer lanes of all zeros or all ones were made from. */
export function maskBehind({ op, operands }: Node): Node | undefined {
  return op === Op.sext && isMask(operands[0].type) ? operands[0] : undefined;
}

export function lowerTruncateToMask({ operands: [value] }: Node, site: Site): Node {
  return maskBehind(value) ?? nonZeroLanes(site, site.b.binary(Op.and, value, 1));
}

/** For a comparison with zero. An `and` can become part of it only if it has the same lanes. */
function testOfBits({ op, type, operands: [left, zero], attribute }: Node, b: DagBuilder): Node | undefined {
  const inner = unviewed(left);
  if (inner === left) return attribute === Condition.ne ? maskBehind(left) : undefined;
  if (inner.op !== Op.and || b.usesOf(inner) > 1 || b.usesOf(left) > 1) return undefined;
  const both = b.node(Op.and, left.type, inner.operands.map((each) => viewAs(b, left.type, each)));
  return b.node(op, type, [both, zero], attribute);
}

export function lowerCompare(node: Node, site: FullSite): Outcome {
  const { b, has } = site;
  const { type, operands, attribute } = node;
  const right = operands[1];
  if (isMask(type)) return isEquality(attribute) && constantOf(right) === 0n && testOfBits(node, b) || "legal";
  if (!isFull(type)) return site.usual(node);
  if (!hasLanes(type, has)) return byHalves(node, site);
  return b.node(Op.sext, type, [b.node(Op.setcc, maskFor(type), operands, attribute)]);
}

/** AVX2 answers these in one instruction, with lanes for a result. */
const SHORT_CONDITIONS = [Condition.eq, Condition.sgt, Condition.slt];

export function lowerExtendMask(node: Node, site: Site): Outcome {
  const { b, has } = site;
  const { op, type, operands: [mask] } = node;
  if (op === Op.zext) return b.binary(Op.and, b.node(Op.sext, type, [mask]), 1);
  if (op === Op.anyext) return b.node(Op.sext, type, [mask]);
  const known = constantLanes(mask);
  if (known) return b.vectorConstant(type, known);
  const compared = mask.op === Op.setcc ? mask.operands[0].type : undefined;
  const isShort = compared?.kind === "float" || SHORT_CONDITIONS.includes(mask.attribute);
  if (compared && asInteger(compared) === type && !isFull(type) && isShort) {
    return b.node(Op.setcc, type, mask.operands, mask.attribute);
  }
  if (!hasLanes(type, has)) return b.resize(b.node(Op.sext, withElement(type, i32), [mask]), type);
  return isMaskable(type, has) ? "legal" : inFullRegisters(node, site);
}

/** Lanes' width makes no difference to these, except under a mask. */
const OF_ANY_LANES = [own.TERNARY, own.PICK_QUARTERS, own.EXTRACT];

/** Whether the value may be made under a mask at no cost. */
function takesMask(b: DagBuilder, value: Node): boolean {
  const { op } = unviewed(value);
  return !isLeaf(op) && op !== Op.parameter && op !== Op.result && op !== Op.select && !isLoad(op) &&
    b.usesOf(value) === 1;
}

function inverse(b: DagBuilder, mask: Node): Node {
  const { op, type, operands, attribute } = mask;
  if (op === Op.xor && constantOf(operands[1]) === -1n) return operands[0];
  const isAlone = op === Op.setcc && b.usesOf(mask) === 1;
  return isAlone ? b.node(op, type, operands, invertCondition(attribute)) : b.binary(Op.xor, mask, -1);
}

export function lowerSelect(node: Node, site: FullSite): Outcome {
  const { b, has } = site;
  const { type, operands: [condition, yes, no] } = node;
  const choose = (mask: Node, first: Node, second: Node): Node => b.node(Op.select, first.type, [mask, first, second]);
  if (!condition.type.lanes) return isFull(type) ? "expand" : site.usual(node);
  if (!isMask(condition.type)) {
    const mask = maskBehind(condition);
    return mask ? choose(mask, yes, no) : isFull(type) ? bitSelect(b, condition, yes, no) : site.usual(node);
  }
  if (!hasLanes(type, has)) return choose(b.node(Op.sext, asInteger(type), [condition]), yes, no);
  if (!isMaskable(type, has)) return inFullRegisters(node, site);

  // Only the lanes that are off can be zeroed or kept.
  const isInverted = condition.op === Op.xor && constantOf(condition.operands[1]) === -1n;
  const isFreeToInvert = isInverted || condition.op === Op.setcc && b.usesOf(condition) === 1;
  const isBackwards = constantOf(yes) === 0n ||
    isFreeToInvert && !takesMask(b, yes) && (isInverted || takesMask(b, no));
  if (isBackwards && constantOf(no) !== 0n) return choose(inverse(b, condition), no, yes);

  const inner = unviewed(yes);
  if (inner === yes || b.usesOf(yes) > 1) return "legal";
  if (inner.type.bits === type.bits) return viewAs(b, type, choose(condition, inner, viewAs(b, inner.type, no)));
  if (LOGIC.includes(inner.op) || OF_ANY_LANES.includes(inner.op)) {
    const lanes = asInteger(type);
    const operands = inner.operands.map((each) => inner.op === own.EXTRACT ? each : viewAs(b, lanes, each));
    const again = b.node(inner.op, lanes, operands, inner.attribute);
    return again.op === Op.bitcast ? "legal" : viewAs(b, type, choose(condition, again, viewAs(b, lanes, no)));
  }
  return "legal";
}

/** Logic on lanes that stand for masks is done on the masks. */
export function logicOnMasks({ op, type, operands: [x, y] }: Node, { b }: Site): Node | undefined {
  const first = maskBehind(x);
  const second = constantOf(y) === -1n ? b.constant(maskFor(type), -1) : maskBehind(y);
  if (first && second) return b.node(Op.sext, type, [b.binary(op, first, second)]);
  if (op !== Op.and || constantOf(y) === -1n || !first && !second) return undefined;
  return b.node(Op.select, type, [first ?? second!, first ? y : x, b.constant(type, 0)]);
}
