/**
 * Turns shuffles and built vectors into the lane moves that NEON has.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import { constantOf, type Node } from "../../core/dag/dag.ts";
import { defineOp, Op } from "../../core/dag/op.ts";
import { i32, i64 } from "../../core/value_type.ts";
import { BYTES } from "./views.ts";

/** For a result's lane, its index in the two sources of so many lanes each. */
type Source = (lane: number, lanes: number) => number;

export const PERMUTATIONS: readonly (readonly [mnemonic: string, source: Source])[] = [
  ["zip1", (lane, lanes) => (lane >> 1) + lane % 2 * lanes],
  ["zip2", (lane, lanes) => (lane >> 1) + lane % 2 * lanes + lanes / 2],
  ["uzp1", (lane) => lane * 2],
  ["uzp2", (lane) => lane * 2 + 1],
  ["trn1", (lane, lanes) => (lane & ~1) + lane % 2 * lanes],
  ["trn2", (lane, lanes) => (lane | 1) + lane % 2 * lanes],
];

const WHOLE = 128;

function gather(source: (lane: number) => number, [first, second = 0n]: readonly bigint[], bits: number): bigint {
  const both = second << BigInt(WHOLE) | first;
  let result = 0n;
  for (let lane = 0; lane < WHOLE / bits; lane++) {
    result |= BigInt.asUintN(bits, both >> BigInt(source(lane) * bits)) << BigInt(lane * bits);
  }
  return result;
}

/** Attribute: an index into `PERMUTATIONS`. */
export const PERMUTE: Op = defineOp("aarch64.permute", {
  evaluate: (operands, bits, which) => gather((lane) => PERMUTATIONS[which][1](lane, WHOLE / bits), operands, bits),
});
/** Attribute: the lane. */
export const DUPLICATE: Op = defineOp("aarch64.duplicate", {
  evaluate: (operands, bits, from) => gather(() => from, operands, bits),
});
/** Sixteen bytes of two vectors laid end to end. Attribute: the first byte. */
export const WINDOW: Op = defineOp("aarch64.window", {
  evaluate: (operands, _bits, start) => gather((byte) => start + byte, operands, 8),
});
/** Reverses the lanes of each group. Attribute: a group's bits. */
export const REVERSE: Op = defineOp("aarch64.reverse", {
  evaluate: (operands, bits, group) => gather((lane) => lane ^ group / bits - 1, operands, bits),
});
/** Table, indices: a byte for each index, or zero if it is out of range. */
export const LOOK_UP: Op = defineOp("aarch64.lookUp", {
  evaluate: ([table, indices]) => gather((byte) => Number(indices >> BigInt(byte * 8) & 0xffn), [table], 8),
});

/** One instruction for the mask, if there is one. With `period` equal to the lanes, both sources are `first`. */
function singleMove(
  b: DagBuilder,
  first: Node,
  second: Node,
  mask: readonly number[],
  period: number,
): Node | undefined {
  const { type } = first, { lanes, bits } = type;
  const follows = (source: Source): boolean =>
    mask.every((from, lane) => from < 0 || from === source(lane, lanes) % period);
  const known = mask.findIndex((from) => from >= 0);
  if (follows((lane) => lane)) return first;
  if (mask[known] < lanes && follows(() => mask[known])) return b.node(DUPLICATE, type, [first], mask[known]);
  const which = PERMUTATIONS.findIndex(([, source]) => follows(source));
  if (which >= 0) return b.node(PERMUTE, type, [first, second], which);
  const start = (mask[known] - known + period) % period;
  if (start < lanes && follows((lane) => lane + start)) return b.node(WINDOW, type, [first, second], start * bits / 8);
  const group = [16, 32, 64].find((group) => group > bits && follows((lane) => lane ^ group / bits - 1));
  if (group) return b.node(REVERSE, type, [first], group);

  const strays = mask.flatMap((from, lane) => from < 0 || from === lane ? [] : [lane]);
  if (strays.length !== 1) return undefined;
  const from = mask[strays[0]], scalar = type.kind === "integer" && bits < 32 ? i32 : type.element;
  const value = b.node(Op.extractElement, scalar, [from < lanes ? first : second, b.constant(i64, from % lanes)]);
  return b.node(Op.insertElement, type, [first, value, b.constant(i64, strays[0])]);
}

/** The lanes that the mask takes from `source`, whose own are numbered from `start`; zeros elsewhere. */
function lookUp(b: DagBuilder, source: Node, mask: readonly number[], start: number): Node {
  const { lanes } = source.type, bytes = source.type.bits / 8;
  const indices = mask.flatMap((from) =>
    Array.from({ length: bytes }, (_, i) => from >= start && from < start + lanes ? (from - start) * bytes + i : 0xff)
  );
  const table = source.type === BYTES.type ? source : b.node(Op.bitcast, BYTES.type, [source]);
  return b.node(LOOK_UP, BYTES.type, [table, b.vectorConstant(BYTES.type, indices.map(BigInt))]);
}

export function lowerShuffle({ type, operands: [first, second], data }: Node, b: DagBuilder): Node {
  const { lanes } = type, mask = data as readonly number[];
  const swapped = mask.map((from) => from < 0 ? from : from ^ lanes);
  const asResult = (bytes: Node): Node => type === BYTES.type ? bytes : b.node(Op.bitcast, type, [bytes]);
  const fromOne = (source: Node, mask: readonly number[]): Node =>
    singleMove(b, source, source, mask, lanes) ?? asResult(lookUp(b, source, mask, 0));
  if (mask.every((from) => from < lanes)) return fromOne(first, mask);
  if (swapped.every((from) => from < lanes)) return fromOne(second, swapped);
  const single = singleMove(b, first, second, mask, lanes * 2) ?? singleMove(b, second, first, swapped, lanes * 2);
  if (single) return single;
  if (constantOf(second) === 0n) return asResult(lookUp(b, first, mask, 0));
  return asResult(b.binary(Op.or, lookUp(b, first, mask, 0), lookUp(b, second, mask, lanes)));
}

/** Starts from the constant lanes, or else from a splat of the first lane, and inserts the rest. */
export function lowerBuildVector({ type, operands }: Node, b: DagBuilder): Node {
  const constants = operands.map(constantOf), hasConstants = constants.some((lane) => lane !== undefined);
  const first = operands.find(({ op }) => op !== Op.undef);
  if (!first) return b.leaf(Op.undef, type);
  let built = hasConstants
    ? b.vectorConstant(type, constants.map((lane) => lane ?? 0n))
    : b.node(Op.splat, type, [first]);
  operands.forEach((value, lane) => {
    const isThere = value.op === Op.undef || (hasConstants ? value.op === Op.constant : value === first);
    if (!isThere) built = b.node(Op.insertElement, type, [built, value, b.constant(i64, lane)]);
  });
  return built;
}
