/**
 * Finds the instructions for an operation. Masks have only logic of their own, so all else is done on them as bytes.
 *
 * @module
 */

import { i8, type Node, Op } from "../../kit/mod.ts";
import { ARITHMETIC } from "./arithmetic.ts";
import type { VectorBuilder } from "./builder.ts";
import { CONVERSIONS } from "./conversions.ts";
import { LANES } from "./lanes.ts";
import { fromMask, logic, logicFor, MASK_LOWERINGS, nonzero, toMask } from "./masks.ts";
import type { Lowerings, VectorOperation } from "./operation.ts";
import { PERMUTATIONS } from "./permutations.ts";
import { isMask, like } from "./shapes.ts";

export const LOWERINGS: Lowerings = { ...ARITHMETIC, ...CONVERSIONS, ...LANES, ...MASK_LOWERINGS, ...PERMUTATIONS };

/** The verbs that only move lanes. */
const MOVES: readonly VectorOperation["verb"][] = [
  Op.extractElement,
  "half",
  "concat",
  "reverse",
  "splice",
  "zip",
  "unzip",
];

/** Does to masks what `work` does to their lanes as bytes, each 0 or 1. */
export function asBytes(
  v: VectorBuilder,
  masks: readonly Node[],
  work: (bytes: Node[]) => Node | undefined,
): Node | undefined {
  const widened = (each: Node): Node => {
    const type = like(each.type, i8);
    return each.op === Op.undef ? v.b.leaf(Op.undef, type) : fromMask(v, each, type);
  };
  const done = work(masks.map((each) => isMask(each.type) ? widened(each) : each));
  return done && nonzero(v, done);
}

function onMasks(v: VectorBuilder, operation: VectorOperation): Node | undefined {
  const { verb, type, operands, attribute } = operation;
  const [first, second] = operands;
  const lowerAs = (bytes: readonly Node[]): Node | undefined =>
    LOWERINGS[verb]!(v, { ...operation, type: isMask(type) ? like(type, i8) : type, operands: bytes });
  if (verb === "half" && attribute === 0) return v.view(first, type);
  if (verb === Op.extractElement) return lowerAs([fromMask(v, first, like(first.type, i8)), second]);
  if (verb === "compress") return asBytes(v, [first], ([bytes]) => lowerAs([bytes, second]));
  if (MOVES.includes(verb)) return asBytes(v, operands, lowerAs);
  const name = logicFor(verb as Op);
  if (name) return logic(v, name, first, second);
  if (verb !== Op.insertElement && verb !== Op.buildVector) return undefined;
  // A scalar has anything in its other bits.
  return toMask(v, lowerAs(operands.map((each) => isMask(each.type) ? fromMask(v, each, like(type, i8)) : each))!);
}

export function lower(v: VectorBuilder, operation: VectorOperation): Node | undefined {
  const { verb, type, operands } = operation;
  const movesLanes = MOVES.includes(verb) || verb === "compress" || verb === Op.insertElement ||
    verb === Op.buildVector;
  const lacksMasks = (movesLanes || verb in ARITHMETIC) && (isMask(type) || isMask(operands[0].type));
  return lacksMasks ? onMasks(v, operation) : LOWERINGS[verb]?.(v, operation);
}
