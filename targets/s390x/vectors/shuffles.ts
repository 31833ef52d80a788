/**
 * Shuffles. Whatever its lanes, a shuffle is taken as a choice of sixteen bytes, and held against a model of each
 * instruction that moves bytes. If none fits, bytes that stay in place are blended under a mask, and `vperm` does all
 * the rest.
 *
 * A shuffle of what was itself shuffled reads the first one's sources, where that takes no more instructions.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantLanes, constantOf, type Node, type NodeData } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { listOf } from "../../kit/pieces.ts";
import { operate, sizeLetter, v16i8 } from "./types.ts";

const BYTES = 16;
/** In a model: the byte is cleared. */
const CLEARED = -1;

/** For each byte of a result, its number among those of the sources. */
type Model = readonly number[];

interface Move {
  readonly mnemonic: string;
  readonly sourceCount: number;
  readonly immediates: readonly number[];
  readonly model: Model;
}

/** Where a byte comes from. `undefined` stands for any byte. */
type Pick = { readonly source: Node | "zeros"; readonly byte: number } | undefined;

const ZERO: Pick = { source: "zeros", byte: 0 };

/** `from` is given a lane of `size` bytes, and a byte within it. */
function move(
  mnemonic: string,
  sourceCount: number,
  immediates: readonly number[],
  size: number,
  from: (lane: number, byte: number) => number,
): Move {
  return { mnemonic, sourceCount, immediates, model: listOf(BYTES, (i) => from(Math.floor(i / size), i % size)) };
}

function movesOfOne(size: number): Move[] {
  const letter = sizeLetter(8 * size);
  const narrow = size / 2;
  const unpack = (stem: string, start: number): Move =>
    move(
      stem + sizeLetter(8 * narrow),
      1,
      [],
      size,
      (lane, byte) => byte < narrow ? CLEARED : start + lane * narrow + byte - narrow,
    );
  const shifts = (count: number): Move[] => {
    const shift = (stem: string, from: (byte: number) => number): Move =>
      move(stem + letter, 1, [8 * count], size, (lane, byte) => {
        const source = from(byte);
        return source >= 0 && source < size ? lane * size + source : CLEARED;
      });
    return [
      shift("verll", (byte) => (byte + count) % size),
      shift("vesl", (byte) => byte + count),
      shift("vesrl", (byte) => byte - count),
    ];
  };
  return [
    ...listOf(BYTES / size, (lane) => move(`vrep${letter}`, 1, [lane], size, (_, byte) => lane * size + byte)),
    ...size > 1 ? [unpack("vuplh", 0), unpack("vupll", BYTES / 2)] : [],
    ...listOf(size - 1, (count) => shifts(count + 1)).flat(),
  ];
}

function movesOfTwo(size: number): Move[] {
  const merge = (stem: string, start: number): Move =>
    move(
      stem + sizeLetter(8 * size),
      2,
      [],
      size,
      (lane, byte) => lane % 2 * BYTES + start + (lane >> 1) * size + byte,
    );
  const pack = move(`vpk${sizeLetter(16 * size)}`, 2, [], size, (lane, byte) => (2 * lane + 1) * size + byte);
  return [merge("vmrh", 0), merge("vmrl", BYTES / 2), ...size < 8 ? [pack] : []];
}

const SIZES = [8, 4, 2, 1];

/** Those with one source come first, since the others need a register for any zeros. */
const MOVES: readonly Move[] = [
  ...SIZES.flatMap(movesOfOne),
  ...SIZES.flatMap(movesOfTwo),
  move("vpdi", 2, [1], 8, (lane, byte) => lane * (BYTES + 8) + byte),
  ...listOf(BYTES - 1, (skipped) => move("vsldb", 2, [skipped + 1], 1, (lane) => lane + skipped + 1)),
];

/** By the data of the nodes that this file has made: how to tell which bytes such a node takes. */
const models = new WeakMap<object, (node: Node) => Model | undefined>();

function remembering(node: Node, modelOf: (node: Node) => Model | undefined): Node {
  if (node.op === Op.instruction) models.set(node.data as NodeData & object, modelOf);
  return node;
}

function pickFrom(source: Node, byte: number): Pick {
  while (source.op === Op.bitcast && source.operands[0].type.lanes > 0) source = source.operands[0];
  if (source.op === Op.undef) return undefined;
  return constantOf(source) === 0n ? ZERO : { source, byte };
}

/** The same byte before the last move. */
function lookedThrough(pick: Pick): Pick {
  if (!pick || pick.source === "zeros" || pick.source.op !== Op.instruction) return pick;
  const { source, byte } = pick;
  const from = models.get(source.data as NodeData & object)?.(source)?.[byte];
  if (from === undefined) return pick;
  return from === CLEARED ? ZERO : pickFrom(source.operands[Math.floor(from / BYTES)], from % BYTES);
}

type Source = NonNullable<Pick>["source"];

/** The sources that make the model give these bytes, if any do. One that it never reads is left out. */
function sourcesFor(model: Model, picks: readonly Pick[]): (Source | undefined)[] | undefined {
  const sources: Source[] = [];
  const fits = (pick: Pick, i: number): boolean => {
    if (!pick) return true;
    if (model[i] === CLEARED) return pick === ZERO;
    const source = sources[Math.floor(model[i] / BYTES)] ??= pick.source;
    return source === pick.source && (pick === ZERO || pick.byte === model[i] % BYTES);
  };
  return picks.every(fits) ? sources : undefined;
}

function sourcesOf(picks: readonly Pick[]): Source[] {
  return [...new Set(picks.flatMap((pick) => pick ? [pick.source] : []))];
}

function nodeOf(b: DagBuilder, source: Source): Node {
  return source === "zeros" ? b.constant(v16i8, 0) : source;
}

function staysInPlace(pick: Pick, byte: number): boolean {
  return !pick || pick === ZERO || pick.byte === byte;
}

/** With one instruction or none. */
function moveDirectly(b: DagBuilder, type: ValueType, picks: readonly Pick[]): Node | undefined {
  const [first, second] = sourcesOf(picks);
  if (first === undefined) return b.leaf(Op.undef, type);
  if (second === undefined && picks.every(staysInPlace)) return b.reinterpret(nodeOf(b, first), type);
  for (const { mnemonic, sourceCount, immediates, model } of MOVES) {
    const sources = sourcesFor(model, picks);
    if (!sources) continue;
    const inputs = listOf(sourceCount, (i) => nodeOf(b, sources[i] ?? first));
    return remembering(operate(b, mnemonic, type, ...inputs, ...immediates), () => model);
  }
  return undefined;
}

/** With a constant that says where each byte comes from. Requires: there are at most two sources. */
function moveByConstant(b: DagBuilder, type: ValueType, picks: readonly Pick[]): Node {
  const [first, second = first] = sourcesOf(picks).sort((x, y) => Number(x === "zeros") - Number(y === "zeros"));
  const inputs = [nodeOf(b, first), nodeOf(b, second)];
  if (picks.every(staysInPlace)) {
    const mask = b.vectorConstant(v16i8, picks.map((pick) => pick?.source === first ? -1n : 0n));
    return second === "zeros" ? operate(b, "vn", type, inputs[0], mask) : operate(b, "vsel", type, ...inputs, mask);
  }
  const numbers = picks.map((pick) => BigInt(pick ? pick.byte + (pick.source === first ? 0 : BYTES) : 0));
  return remembering(operate(b, "vperm", type, ...inputs, b.vectorConstant(v16i8, numbers)), modelOfPermutation);
}

/** The intrinsic makes the same instruction, from any numbers at all. */
function modelOfPermutation({ operands: [, , numbers] }: Node): Model | undefined {
  return numbers.type === v16i8 ? constantLanes(numbers)?.map((number) => Number(number & 31n)) : undefined;
}

export function lowerShuffle({ type, operands, data }: Node, b: DagBuilder): Node {
  const size = type.bits / 8;
  const picks = (data as readonly number[]).flatMap((lane) =>
    listOf(
      size,
      (byte) =>
        lane < 0 ? undefined : pickFrom(operands[Math.floor(lane / type.lanes)], lane % type.lanes * size + byte),
    )
  );
  const earlier = picks.map(lookedThrough);
  const mayLookThrough = sourcesOf(earlier).length <= 2 && earlier.some((pick, i) => pick !== picks[i]);
  if (!mayLookThrough) return moveDirectly(b, type, picks) ?? moveByConstant(b, type, picks);
  return moveDirectly(b, type, earlier) ?? moveDirectly(b, type, picks) ?? moveByConstant(b, type, earlier);
}
