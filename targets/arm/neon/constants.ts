/**
 * Constant vectors. One that repeats every 64 bits may fit in a `vmov` or a `vmvn`, or be a word that `vdup` spreads.
 * Any other lies in the code, just after the instructions that read it.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { all, equal, shiftRight, signed, unsigned, width } from "../../../core/pattern/expressions.ts";
import { type Emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, named, primitive, tree, typed } from "../../../core/pattern/term.ts";
import { floatImmediate } from "../../kit/arm_family.ts";
import { asm, imm, type Piece, piece, type RegisterView } from "../../kit/asm.ts";
import { c } from "../../kit/vocabulary.ts";
import type { InstructionSet } from "../instruction_set.ts";
import { moves, skipping } from "../patterns/leaves.ts";
import { inverted } from "../patterns/operands.ts";
import { D } from "../registers.ts";
import { VECTORS } from "../vector_types.ts";
import { HALVES, isQuad, Q } from "./views.ts";

function repeat(lane: bigint, bits: number): bigint {
  return BigInt.asUintN(bits, lane) * (0xffff_ffff_ffff_ffffn / ((1n << BigInt(bits)) - 1n));
}

/** A doubleword whose every lane of so many bits has the value. */
const repeated = primitive("repeated", (lane, bits) => repeat(lane, Number(bits)));
/** Whether a lane has at most one byte that is not zero. */
export const isOneByte = primitive(
  "isOneByte",
  (lane) => [0n, 8n, 16n, 24n].some((at) => (lane & ~(0xffn << at)) === 0n),
);
/** Whether a word is a byte with ones below it. */
const isPaddedByte = primitive(
  "isPaddedByte",
  (word) => (word | 0xff00n) === 0xffffn || (word | 0xff0000n) === 0xffffffn,
);
const isByteMask = primitive("isByteMask", (bits) => (bits & repeat(1n, 8)) * 0xffn === bits);
const isSmallFloat = primitive("isFloatImmediate", (word) => floatImmediate(word, 32) !== undefined);

type Way = readonly [instructions: Emit, when: Expression];

/** The ways to fill a register with a doubleword, or with two of it, the shortest first. */
function repeating(set: InstructionSet, V: RegisterView, bits: Expression): Way[] {
  const hasPeriod = (period: number): Expression => equal(repeated(bits, period), bits);
  const immediates = ([[8, isOneByte], [16, isOneByte], [32, isOneByte], [32, isPaddedByte]] as const)
    .flatMap(([size, fits]) =>
      (size === 8 ? ["vmov"] : ["vmov", "vmvn"]).map((mnemonic): Way => {
        const lane = unsigned(mnemonic === "vmov" ? bits : inverted(bits), size);
        return [asm`${mnemonic}.i${size} ${V.out}, #${imm(lane, "hex")}`, all(hasPeriod(size), fits(lane))];
      })
    );
  const word = signed(bits, 32);
  const spread = (size: number, lane: Expression): Way[] =>
    moves(set, piece`ip`, lane).map((
      [text, when = 1],
    ) => [asm`${text}\nvdup.${size} ${V.out}, ip`, all(hasPeriod(size), when)]);
  return [
    ...immediates,
    [asm`vmov.i64 ${V.out}, #${imm(bits, "hex")}`, isByteMask(bits)],
    [asm`vmov.f32 ${V.out}, #${imm(word, "f32")}`, all(hasPeriod(32), isSmallFloat(word))],
    ...spread(16, unsigned(bits, 16)).slice(2, 3),
    ...spread(32, word),
    [
      V === D
        ? asm`vldr ${D.out}, 2f\n${skipping(set, words(bits))}`
        : asm`vldr ${HALVES[0].out}, 2f\nvmov ${HALVES[1].out}, ${HALVES[0].out}\n${skipping(set, words(bits))}`,
      1,
    ],
  ];
}

function words(bits: Expression): Piece {
  return piece`.word ${imm(signed(bits, 32))}\n.word ${imm(signed(shiftRight(bits, 32), 32))}`;
}

export function constantPatterns(set: InstructionSet): Pattern[] {
  const packed = named(c, tree(Op.vectorConstant, []));
  const [low, high] = [unsigned(c, 64), shiftRight(c, 64)];
  const anyQuad = asm`vldr ${HALVES[0].out}, 2f
    vldr ${HALVES[1].out}, 4f
    ${skipping(set, piece`${words(low)}\n4:\n${words(high)}`)}`;
  return [D, Q].flatMap((V) => {
    const splats = repeating(set, V, repeated(c, width(c)));
    const others = repeating(set, V, low).map((
      [way, when],
    ): Way => [way, V === Q ? all(equal(low, high), when) : when]);
    return VECTORS.filter((type) => isQuad(type) === (V === Q)).flatMap((type) => [
      ...splats.map(([way, when]) => pattern(typed(type, constant(c)), way, { when })),
      ...others.map(([way, when]) => pattern(typed(type, packed), way, { when })),
      ...V === Q ? [pattern(typed(type, packed), anyQuad)] : [],
    ]);
  });
}
