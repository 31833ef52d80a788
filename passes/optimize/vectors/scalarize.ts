/**
 * Keeps out of the vector registers what gains nothing from them: one lane of a load or of an operation, and short
 * vectors that are only copied.
 *
 * @module
 */

import { type Access, accessAt, isPlain } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { Family, Op, OPS } from "../../../core/dag/op.ts";
import { integer, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { allowsAlignment } from "../../../core/target/legality.ts";
import { isConstant } from "../combine/constants.ts";
import { gapBetween, isPlainLoad } from "../combine/memory/alias.ts";
import { canLoadAgain } from "../combine/memory/reload.ts";
import type { VectorContext } from "./context.ts";
import { hasOperation, laneNamed } from "./lane_sets.ts";

const DEPTH = 3;
const LOGIC = [Op.and, Op.or, Op.xor];

function hasWholeBytes({ bits }: ValueType): boolean {
  return bits % 8 === 0 && (bits & bits - 1) === 0;
}

/** How many lanes must still be taken out of registers, if one lane of the value is computed as a scalar. */
function extractsFor(value: Node, depth: number, context: VectorContext): number {
  const { op, type, operands } = value;
  if (!type.lanes || isConstant(value) || op === Op.splat || op === Op.buildVector) return 0;
  if (op === Op.load) return hasWholeBytes(type) && canLoadAgain(value, context) ? 0 : 1;
  if (op === Op.insertElement && operands[0].op === Op.undef) return 0;
  if (depth === 0 || !isScalarizable(value, context)) return 1;
  return Math.min(1, operands.reduce((sum, each) => sum + extractsFor(each, depth - 1, context), 0));
}

function isScalarizable(value: Node, context: VectorContext): boolean {
  const { op, type, operands } = value;
  return OPS[op].isLanewise && op !== Op.freeze && operands[0].type.lanes === type.lanes && context.usesOf(value) === 1;
}

export function computeOneLane(node: Node, context: VectorContext): Node | undefined {
  const { b, lowering } = context;
  const { type, operands: [whole, index] } = node;
  const { op, operands, attribute, flags } = whole;
  const lane = laneNamed(node);
  if (lane === undefined || type !== whole.type.element) return undefined;
  if (op === Op.load) {
    if (extractsFor(whole, 0, context) > 0) return undefined;
    const offset = lane * type.bits / 8;
    return b.load(type, b.offset(operands[0], offset), accessAt(whole.data as Access, offset));
  }
  if (op === Op.bitcast && !operands[0].type.lanes && hasWholeBytes(type)) {
    const bits = b.reinterpret(operands[0], integer(totalBits(whole.type)));
    const place = lowering.layout.littleEndian ? lane : whole.type.lanes - 1 - lane;
    if (operands[0].type.kind !== "integer" || bits.type.bits > 64 || type.kind !== "integer") return undefined;
    return b.resize(b.binary(Op.lshr, bits, place * type.bits), type);
  }
  // A scalar minimum does not make use of the promise that there is no NaN.
  if (!isScalarizable(whole, context) || flags & Flag.nnan && (op === Op.minnum || op === Op.maxnum)) return undefined;
  const extracts = operands.reduce((sum, each) => sum + extractsFor(each, DEPTH, context), 0);
  const { family } = OPS[op];
  const isArithmetic = family === Family.integer || family === Family.float;
  const isUnrolled = isArithmetic && !hasOperation(lowering.target.legality, op, whole.type);
  // On most machines a float's register is the first lane of a vector's.
  const isFree = lane === 0 && operands.every((each) => each.type.kind === "float" || each.op === Op.setcc);
  if (extracts > (op === Op.bitcast ? 0 : 1) && !isUnrolled && !(isFree && op !== Op.bitcast)) return undefined;
  const scalars = operands.map((each) => b.node(Op.extractElement, each.type.element, [each, index]));
  return b.node(op, type, scalars, attribute, undefined, flags);
}

/** Whether the type is one that no register holds, and a legal integer could. */
function isShort(type: ValueType, context: VectorContext): boolean {
  return !context.isLegalType(type) && totalBits(type) <= context.lowering.pointer.bits && totalBits(type) % 8 === 0;
}

function reloaded(load: Node, type: ValueType, context: VectorContext): Node | undefined {
  const { b, lowering } = context;
  const access = load.data as Access;
  if (load.op !== Op.load || !canLoadAgain(load, context)) return undefined;
  const isAligned = allowsAlignment(lowering.target.legality, totalBits(type) / 8, access.align);
  return isAligned && totalBits(type) % 8 === 0 ? b.load(type, load.operands[0], access) : undefined;
}

export function loadInCastType({ type, operands: [value] }: Node, context: VectorContext): Node | undefined {
  return type.bits % 8 === 0 ? reloaded(value, type, context) : undefined;
}

export function simplifyVectorStore(store: Node, context: VectorContext): Node | undefined {
  const { b } = context;
  const [value, address] = store.operands;
  const access = store.data as Access;
  if (!isPlain(access) || totalBits(value.type) % 8 !== 0) return undefined;
  if (value.op === Op.load && isPlainLoad(value) && value.block === b.block && value.chain === b.chain) {
    // Nothing reads a store's result, so any node can stand for one that is dropped.
    if (gapBetween(value, store) === 0) return value;
  }
  if (!allowsAlignment(context.lowering.target.legality, totalBits(value.type) / 8, access.align)) return undefined;
  if (value.op === Op.bitcast && value.operands[0].type.bits % 8 === 0) {
    return context.isLegalType(value.type) ? undefined : b.store(value.operands[0], address, access);
  }
  if (!isShort(value.type, context)) return undefined;
  const word = integer(totalBits(value.type));
  const isCopied = (each: Node): boolean => isConstant(each) || each.op === Op.load && canLoadAgain(each, context);
  if (isCopied(value)) return b.store(b.reinterpret(value, word), address, access);
  if (!LOGIC.includes(value.op) || context.usesOf(value) > 1 || !value.operands.every(isCopied)) return undefined;
  return b.store(b.node(value.op, word, value.operands.map((each) => b.reinterpret(each, word))), address, access);
}
