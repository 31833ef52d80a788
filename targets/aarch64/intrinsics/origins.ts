/**
 * Finds where an operand's bytes come from, for the instructions that can read one lane or the upper half of a register
 * in place. arm_neon.h spells both as shuffles, often between casts.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i8, storeBytes, totalBits, vector } from "../../../core/dag/value_type.ts";
import { listOf, picking } from "../../kit/pieces.ts";

const ANY = -1;
/** How many shuffles and casts are looked through. */
const MOST_STEPS = 8;

/** Some of a vector's bytes. */
export interface Origin {
  /** It has 64 or 128 bits. */
  readonly source: Node;
  /** Indices into the source, or -1 for a byte that may be anything. */
  readonly bytes: readonly number[];
}

export function fillsRegister({ type }: Node): boolean {
  return type.lanes > 0 && type.bits >= 8 && [64, 128].includes(totalBits(type));
}

function stepBack({ source: { op, type, operands, data }, bytes }: Origin): Origin | undefined {
  if (op === Op.bitcast) return { source: operands[0], bytes };
  if (op !== Op.shuffle) return undefined;
  const size = type.bits / 8;
  const length = storeBytes(operands[0].type);
  const picked = bytes.map((byte) => {
    const lane = byte === ANY ? ANY : (data as readonly number[])[Math.floor(byte / size)];
    return lane < 0 ? ANY : lane * size + byte % size;
  });
  const [side, ...others] = new Set(picked.flatMap((byte) => byte === ANY ? [] : operands[Math.floor(byte / length)]));
  return side && others.length === 0 ? { source: side, bytes: picked.map((byte) => byte % length) } : undefined;
}

/** Follows so many bytes of the vector, from `start` on, as far back as one vector has them all. */
export function originOf(value: Node, start = 0, count = storeBytes(value.type)): Origin {
  let origin: Origin = { source: value, bytes: listOf(count, (i) => start + i) };
  for (let steps = 0; steps < MOST_STEPS; steps++) {
    const earlier = stepBack(origin);
    if (!earlier || !fillsRegister(earlier.source)) break;
    origin = earlier;
  }
  return origin;
}

/** Whether the bytes are those that follow one another from `start` on. */
export function isRun({ bytes }: Origin, start: number): boolean {
  return bytes.every((byte, i) => byte === ANY || byte === start + i);
}

/** A vector, or a scalar float that is its own first lane. */
export interface Lane {
  readonly source: Node;
  readonly index: number;
}

function laneOfScalar(scalar: Node, size: number): Lane | undefined {
  const { op, type, operands: [source, place] } = scalar;
  if (type.bits !== 8 * size) return undefined;
  const index = op === Op.extractElement && fillsRegister(source) ? Number(constantOf(place) ?? ANY) : ANY;
  return index >= 0 && index < source.type.lanes && source.type.bits === type.bits ? { source, index } : undefined;
}

/** The lane of `size` bytes that the value repeats, or is. */
export function repeatedLane(value: Node, size: number): Lane | undefined {
  if (!value.type.lanes) return laneOfScalar(value, size);
  const { source, bytes } = originOf(value);
  const start = bytes.map((byte, i) => byte === ANY ? ANY : byte - i % size).find((byte) => byte !== ANY) ?? ANY;
  const isAligned = start >= 0 && start % size === 0;
  if (source.op === Op.splat) {
    const [scalar] = source.operands;
    if (scalar.type.bits !== 8 * size || bytes.some((byte, i) => byte !== ANY && byte % size !== i % size)) {
      return undefined;
    }
    const isInVectorRegister = scalar.type.kind === "float" && size > 2;
    return laneOfScalar(scalar, size) ?? (isInVectorRegister ? { source: scalar, index: 0 } : undefined);
  }
  const repeats = isAligned && bytes.every((byte, i) => byte === ANY || byte === start + i % size);
  return repeats && bytes.length > size ? { source, index: start / size } : undefined;
}

/** The whole vector whose upper half the value is. */
export function wholeAbove(value: Node): Node | undefined {
  const origin = originOf(value);
  return totalBits(origin.source.type) === 128 && isRun(origin, 8) ? origin.source : undefined;
}

/** Like `wholeAbove`, and also for a constant or a splat, which is as easy to make twice as long. */
export function asUpperHalf(b: DagBuilder, value: Node): Node | undefined {
  const { op, type: { lanes } } = value;
  const isUniform = op === Op.constant || op === Op.vectorConstant || op === Op.splat;
  const whole = wholeAbove(value) ??
    (isUniform ? picking(b, value, value, listOf(2 * lanes, (i) => i % lanes)) : undefined);
  return whole && b.reinterpret(whole, vector(16, i8));
}
