/**
 * Drops the work on lanes and bits that nobody looks at.
 *
 * @module
 */

import type { Access } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Family, Op, OPS } from "../../../core/dag/op.ts";
import { totalBits, vector } from "../../../core/dag/value_type.ts";
import { bitLength, lowMask } from "../../../core/support/bits.ts";
import type { Context } from "../combine/context.ts";
import { isPlainLoad } from "../combine/memory/alias.ts";
import { constantsIn, countIn, type Demand, isEverything } from "./demand.ts";
import { possibleOnesIn } from "./known_lanes.ts";
import { ANY, hasLane, hasOperation, laneNamed, type Mask, onlyLane, sliced } from "./lane_sets.ts";

/** Registers longer than this cost more to work in than their halves do. */
const CHEAPEST_BITS = 128;

/** A simpler node that agrees with this one wherever it is looked at. */
export function trimmed(node: Node, demand: Demand, context: Context): Node | undefined {
  if (demand.lanes === 0n) return undefined;
  if (isEverything(demand, node.type)) return byBits(node, demand, context);
  return byLanes(node, demand, context) ?? byBits(node, demand, context) ?? inLowHalf(node, demand, context) ??
    withEvenConstants(node, demand, context);
}

function byLanes(node: Node, { lanes }: Demand, { b }: Context): Node | undefined {
  const { op, type, operands } = node;
  if (op === Op.shuffle) {
    const mask = (node.data as Mask).map((index, lane) => hasLane(lanes, lane) ? index : ANY);
    const isSame = mask.every((index, lane) => index === (node.data as Mask)[lane]);
    return isSame ? undefined : b.node(op, type, operands, 0, mask);
  }
  if (op === Op.buildVector) {
    const kept = operands.map((each, lane) => hasLane(lanes, lane) ? each : b.leaf(Op.undef, each.type));
    return kept.every((each, lane) => each.op === operands[lane].op) ? undefined : b.node(op, type, kept);
  }
  const lane = op === Op.insertElement ? laneNamed(node) : undefined;
  if (lane === undefined) return undefined;
  if (!hasLane(lanes, lane)) return operands[0];
  const isAlone = lanes === onlyLane(lane) && operands[0].op !== Op.undef;
  return isAlone ? b.node(op, type, operands.with(0, b.leaf(Op.undef, type))) : undefined;
}

function byBits(node: Node, { lanes, bits }: Demand, { b, lowering }: Context): Node | undefined {
  const { op, type, operands: [x, y] } = node;
  const sign = 1n << BigInt(type.bits - 1);
  if (op === Op.fneg || op === Op.fabs) return (bits & sign) === 0n ? x : undefined;
  if (op === Op.or || op === Op.xor) {
    return constantsIn(y, lanes)?.every((lane) => (lane & bits) === 0n) ? x : undefined;
  }
  if (op !== Op.and && op !== Op.shl && op !== Op.lshr && op !== Op.ashr) return undefined;
  if ((possibleOnesIn(node, lanes) & bits) === 0n) return b.constant(type, 0);
  if (op === Op.and) {
    const cleared = constantsIn(y, lanes)?.reduce((all, lane) => all | ~lane & bits, 0n);
    return cleared !== undefined && (cleared & possibleOnesIn(x, lanes)) === 0n ? x : undefined;
  }
  if (op !== Op.ashr) return undefined;
  if (bits === sign) return x;
  const count = countIn(node, lanes);
  // In lanes of other widths the copies of the sign help a truncation, and cost nothing.
  const dropsCopies = count !== undefined && bits << count <= lowMask(type.bits) && [8, 64].includes(type.bits);
  const isLogical = dropsCopies || (possibleOnesIn(x, lanes) & sign) === 0n;
  return isLogical && hasOperation(lowering.target.legality, Op.lshr, type) ? b.binary(Op.lshr, x, y) : undefined;
}

function inLowHalf(node: Node, { lanes }: Demand, { b, lowering }: Context): Node | undefined {
  const { op, type, operands, attribute, flags } = node;
  const { legality } = lowering.target;
  const count = type.lanes / 2;
  if (totalBits(type) <= CHEAPEST_BITS || !legality.classes.has(type) || bitLength(lanes) > count) return undefined;
  const half = vector(count, type.element);
  if (!legality.classes.has(half)) return undefined;
  if (op === Op.load) {
    const isMovable = isPlainLoad(node) && node.chain === b.chain;
    return isMovable ? sliced(b, b.load(half, operands[0], node.data as Access), 0, type.lanes) : undefined;
  }
  const { family, mayTrap } = OPS[op];
  const isPlain = family === Family.integer || family === Family.float || op === Op.setcc || op === Op.select;
  if (!isPlain || mayTrap || operands.some((each) => each.type.bits !== type.bits || !each.type.lanes)) {
    return undefined;
  }
  const halves = operands.map((each) => sliced(b, each, 0, count));
  return sliced(b, b.node(op, half, halves, attribute, undefined, family === Family.float ? flags : 0), 0, type.lanes);
}

/** A constant with the same value in every lane suits more rules and instructions. */
function withEvenConstants(node: Node, { lanes }: Demand, { b }: Context): Node | undefined {
  const { op, type, operands, attribute } = node;
  if (!OPS[op].isLanewise || op === Op.bitcast) return undefined;
  const evened = operands.map((operand) => {
    const [first, ...others] = operand.op === Op.vectorConstant ? constantsIn(operand, lanes)! : [];
    // Another lane's dividend might overflow by this divisor.
    const isSafe = !OPS[op].divides || first !== lowMask(type.bits) && operand === operands[1];
    const isEven = first !== undefined && isSafe && others.every((each) => each === first);
    return isEven ? b.constant(operand.type, first) : operand;
  });
  return evened.every((each, i) => each === operands[i])
    ? undefined
    : b.node(op, type, evened, attribute, undefined, type.kind === "float" ? node.flags : 0);
}
