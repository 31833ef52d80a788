/**
 * Shuffles. A mask is restated in bytes, as the machine numbers them, and is compared with what each instruction does.
 * `vperm` does any other, with the mask as a constant.
 *
 * @module
 */

import { constantOf, type DagBuilder, type Node, type ValueType } from "../../kit/mod.ts";
import { operate, sizeLetter, v16i8 } from "./types.ts";

/** An instruction that moves bytes. */
interface Permutation {
  readonly mnemonic: string;
  /** For each byte of the result, its number among the 32 of the operands. */
  readonly sources: readonly number[];
  readonly isUnary: boolean;
  readonly immediates: readonly number[];
}

function upTo(count: number): number[] {
  return Array.from({ length: count }, (_, i) => i);
}

/** `source` gives the number of each lane, of so many bytes, among both operands' lanes. */
function moving(
  mnemonic: string,
  bytes: number,
  source: (lane: number) => number,
  ...immediates: number[]
): Permutation {
  const sources = upTo(16).map((byte) => source(Math.floor(byte / bytes)) * bytes + byte % bytes);
  return { mnemonic, sources, isUnary: mnemonic.startsWith("vsplt"), immediates };
}

function listPermutations(): Permutation[] {
  const bySize = [1, 2, 4].flatMap((bytes) => {
    const lanes = 16 / bytes;
    const size = sizeLetter(8 * bytes);
    const merged = (lane: number): number => (lane >> 1) + (lane & 1) * lanes;
    return [
      moving(`vmrgh${size}`, bytes, merged),
      moving(`vmrgl${size}`, bytes, (lane) => merged(lane) + lanes / 2),
      moving(`vpku${sizeLetter(16 * bytes)}um`, bytes, (lane) => 2 * lane + 1),
      ...upTo(lanes).map((chosen) => moving(`vsplt${size}`, bytes, () => chosen, chosen)),
    ];
  });
  return [
    ...upTo(4).map((choice) => moving("xxpermdi", 8, (lane) => lane ? 2 + (choice & 1) : choice >> 1, choice)),
    ...bySize,
    ...["vmrgew", "vmrgow"].map((mnemonic, odd) => moving(mnemonic, 4, (lane) => (lane & 2) + odd + 4 * (lane & 1))),
    ...upTo(16).slice(1).map((count) => moving("vsldoi", 1, (byte) => byte + count, count)),
  ];
}

let permutations: readonly Permutation[] | undefined;

/** The machine's number for the source of each byte, or -1. */
function bytesOf({ bits }: ValueType, mask: readonly number[]): number[] {
  const step = bits / 8;
  const ours = mask.flatMap((lane) => upTo(step).map((byte) => lane < 0 ? -1 : lane * step + byte));
  return ours.reverse().map((byte) => byte < 0 ? byte : byte ^ 15);
}

/** Which of the shuffle's operands each of the instruction's may be. */
const ORDERS = [[0, 1], [1, 0], [0, 0], [1, 1]];

/** Any byte of the second operand will do for another, if that `isZero`. */
function findPermutation(wanted: readonly number[], isZero: boolean): [Permutation, number[]] | undefined {
  permutations ??= listPermutations();
  for (const permutation of permutations) {
    const order = ORDERS.find((operands) =>
      permutation.sources.every((source, i) => {
        const given = 16 * operands[source >> 4] + (source & 15);
        return wanted[i] < 0 || wanted[i] === given || isZero && wanted[i] >= 16 && given >= 16;
      })
    );
    if (order) return [permutation, order];
  }
  return undefined;
}

export function shuffleCost(type: ValueType, mask: readonly number[], isZero: boolean): number {
  return findPermutation(bytesOf(type, mask), isZero) ? 1 : 3;
}

export function lowerShuffle({ type, operands, data }: Node, b: DagBuilder): Node {
  let [first, second] = operands;
  let mask = data as readonly number[];
  if (first === second) mask = mask.map((lane) => lane % type.lanes);
  else if (constantOf(first) === 0n) {
    [first, second] = [second, first];
    mask = mask.map((lane) => lane < 0 ? lane : lane ^ type.lanes);
  }
  if (mask.every((lane, i) => lane < 0 || lane === i)) return first;
  const wanted = bytesOf(type, mask);
  const found = findPermutation(wanted, constantOf(second) === 0n);
  if (!found) {
    const control = b.vectorConstant(v16i8, wanted.toReversed().map((byte) => BigInt(Math.max(byte, 0))));
    return operate(b, "vperm", type, first, wanted.some((byte) => byte >= 16) ? second : first, control);
  }
  const [{ mnemonic, isUnary, immediates }, order] = found;
  const inputs = order.slice(0, isUnary ? 1 : 2).map((index) => [first, second][index]);
  return operate(b, mnemonic, type, ...inputs, ...immediates);
}
