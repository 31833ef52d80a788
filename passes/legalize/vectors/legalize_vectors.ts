/**
 * Leaves only vector types that the target has registers for. The others are split into legal vectors,
 * the last perhaps widened with spare lanes, or into scalars, which need not be legal yet.
 *
 * Ensures: spare lanes never trap and never touch memory; vector booleans are masks of the type that
 * their operation compares or chooses, or else the target's predicates.
 *
 * @module
 */

import { type Dag, involvesVectors, type Node, someNode } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { type Lowering, optimizes } from "../../../core/target/target.ts";
import { PREDICATES, VECTOR_SIMPLIFIER } from "../../parts.ts";
import { rebuildAll } from "../types/stand_in.ts";
import { lowerBitcast } from "./bitcast.ts";
import { lowerConversion } from "./convert.ts";
import { applyIdioms } from "./idioms.ts";
import { extractElement, insertElement, reduce, shuffle } from "./lanes.ts";
import { lanewise, unroll } from "./lanewise.ts";
import { lowerBooleans } from "./masks.ts";
import { loadVector, storeVector } from "./memory.ts";
import { isBooleans, isShortVector, times, Vectors } from "./vectors.ts";

export function legalizeVectors(dag: Dag, lowering: Lowering): Dag {
  const hasVectors = someNode(dag, involvesVectors);
  const { shortVectors } = lowering.target.legality;
  const given = hasVectors && shortVectors && someNode(dag, involvesShortFloats) ? shortVectors(dag, lowering) : dag;
  const simplifies = hasVectors && optimizes(lowering) && isWorthSimplifying(given, lowering);
  const simplify = simplifies ? VECTOR_SIMPLIFIER.get().simplifyVectors : undefined;
  const whole = applyIdioms(simplify?.(given, lowering, false) ?? given, lowering, hasVectors);
  if (!hasVectors && whole === given) return whole;
  const split = splitVectors(whole, lowering);
  return simplify?.(split, lowering, true, someNode(whole, ({ op }) => op === Op.freeze)) ?? split;
}

function involvesShortFloats({ type, operands }: Node): boolean {
  return isShortVector(type) || operands.length > 0 && isShortVector(operands[0].type);
}

/** A function is simplified if at least one in so many of its nodes works on vectors. One in a loop counts for more. */
const SPARSEST = 8;
const LOOP_WEIGHT = 4;

/** Simplifying rebuilds the whole function, which a few vectors among many scalars do not repay. */
function isWorthSimplifying({ blocks, flow }: Dag, lowering: Lowering): boolean {
  let weight = 0;
  let count = 0;
  for (let block = 0; block < blocks.length; block++) {
    const { nodes } = blocks[block];
    const each = flow.loopDepth[block] > 0 ? LOOP_WEIGHT : 1;
    count += nodes.length;
    for (let i = 0; i < nodes.length; i++) if (worksOnVectors(nodes[i], lowering)) weight += each;
  }
  return weight * SPARSEST >= count;
}

/** Much code has vectors only to copy memory. */
function worksOnVectors(node: Node, { target }: Lowering): boolean {
  const { op, operands } = node;
  return involvesVectors(node) && op !== Op.load && (op !== Op.store || !target.legality.classes.has(operands[0].type));
}

function splitVectors(dag: Dag, lowering: Lowering): Dag {
  const { classes, vectors: own } = lowering.target.legality;
  const hasPredicates = own?.predicates !== undefined;
  const isIllegal = ({ type }: Node): boolean =>
    type.lanes > 0 && (!classes.has(type) || hasPredicates && isBooleans(type));
  const involvesIllegal = (node: Node): boolean =>
    involvesVectors(node) && (isIllegal(node) || node.operands.some(isIllegal));
  const unrolls = (node: Node): boolean =>
    node.type.lanes > 0 && OPS[node.op].isLanewise && own?.unrollsEarly?.(node) === true;
  if (!someNode(dag, (node) => involvesIllegal(node) || unrolls(node))) return dag;
  const vectors = new (hasPredicates ? PREDICATES.get().PredicatedVectors : Vectors)(
    dag,
    lowering,
    (node, v) => involvesIllegal(node) ? v.lower(node, lower) : unrolls(node) ? unroll(node, v) : undefined,
  );
  return rebuildAll(dag, vectors.b, vectors);
}

function lower(node: Node, v: Vectors): Node {
  const { op, type, operands } = node;
  if (isBooleans(type) || operands.some((operand) => isBooleans(operand.type))) return lowerBooleans(node, v);
  switch (op) {
    case Op.load:
      return loadVector(node, v);
    case Op.store:
      return storeVector(node, v);
    case Op.bitcast:
      return lowerBitcast(node, v);
    case Op.buildVector:
      return v.fromLanes(type, operands);
    case Op.splat: {
      const pieceType = v.pieceType(type);
      const piece = pieceType.lanes ? v.b.node(op, pieceType, operands) : operands[0];
      return v.fromPieces(type, times(v.pieceCount(type), () => piece));
    }
    case Op.extractElement:
      return extractElement(node, v);
    case Op.insertElement:
      return insertElement(node, v);
    case Op.shuffle:
      return shuffle(node, v);
    case Op.reduce:
      return reduce(node, v);
    default:
      if (OPS[op].isLanewise) return v.own?.convert?.(node, v.b) ?? lowerConversion(node, v) ?? lanewise(node, v);
      return refuse(`Cannot compile ${OPS[op].name}: the target has no register for its vector`, node.position);
  }
}
