/**
 * Vector constants. One instruction makes a mask of whole bytes, or lanes of any one width that repeat a small number or
 * a run of ones. The lanes need not be the type's own. Any other constant is loaded.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { at, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, named, primitive, type Term, tree, typed } from "../../../core/pattern/term.ts";
import { bitLength, fitsSigned, lowMask, trailingZeros } from "../../../core/support/bits.ts";
import { asm, imm, piece, sym } from "../../kit/asm.ts";
import { listOf } from "../../kit/pieces.ts";
import { c } from "../../kit/vocabulary.ts";
import { sizeLetter, V } from "./types.ts";

/** An instruction that needs no input. `operandsFor` is given a register's 128 bits. */
interface Generator {
  readonly mnemonic: string;
  readonly operandCount: number;
  readonly operandsFor: (contents: bigint) => readonly bigint[] | undefined;
}

/** The lanes, from the right. */
function lanesOf(contents: bigint, bits: number): bigint[] {
  return listOf(128 / bits, (lane) => BigInt.asUintN(bits, contents >> BigInt(lane * bits)));
}

function byteMask(contents: bigint): bigint[] | undefined {
  const bytes = lanesOf(contents, 8);
  if (bytes.some((byte) => byte !== 0n && byte !== 0xffn)) return undefined;
  return [bytes.reduceRight((mask, byte) => mask << 1n | byte & 1n, 0n)];
}

function smallNumber(lane: bigint, bits: number): bigint[] | undefined {
  const value = BigInt.asIntN(bits, lane);
  return fitsSigned(value, 16) ? [value] : undefined;
}

/** The first and the last bit, numbered from the left. The run may wrap round. */
function runOfOnes(lane: bigint, bits: number): bigint[] | undefined {
  const wraps = lane >> BigInt(bits - 1) === 1n && (lane & 1n) === 1n;
  const run = wraps ? lane ^ lowMask(bits) : lane;
  const low = trailingZeros(run, bits);
  const high = bitLength(run);
  if (run === 0n || run !== lowMask(high) - lowMask(low)) return undefined;
  return (wraps ? [bits - low, bits - 1 - high] : [bits - high, bits - 1 - low]).map(BigInt);
}

function repeating(stem: string, operandCount: number, operandsFor: typeof runOfOnes): Generator[] {
  return [8, 16, 32, 64].map((bits) => ({
    mnemonic: stem + sizeLetter(bits),
    operandCount,
    operandsFor(contents): bigint[] | undefined {
      const [first, ...others] = lanesOf(contents, bits);
      return others.every((lane) => lane === first) ? operandsFor(first, bits) : undefined;
    },
  }));
}

/** Every byte is a small number, so a run of ones in a byte is of no use. */
const GENERATORS: readonly Generator[] = [
  { mnemonic: "vgbm", operandCount: 1, operandsFor: byteMask },
  ...repeating("vrepi", 1, smallNumber),
  ...repeating("vgm", 2, runOfOnes).slice(2),
];

/** A register's contents, from one lane that repeats. */
const repeated = primitive(
  "repeatedLane",
  (lane, bits) => BigInt.asUintN(Number(bits), lane) * (lowMask(128) / lowMask(Number(bits))),
);
/** A register's contents, from lanes that are packed with the first lowest. */
const reversed = primitive(
  "reversedLanes",
  (packed, bits) => lanesOf(packed, Number(bits)).reduce((contents, lane) => contents << bits | lane),
);
const generates = primitive(
  "generates",
  (which, contents) => GENERATORS[Number(which)].operandsFor(contents) !== undefined,
);
const operandOf = primitive(
  "generatorOperand",
  (which, contents, index) => GENERATORS[Number(which)].operandsFor(contents)![Number(index)],
);

function waysToMake(match: Term, contents: Expression): Pattern[] {
  const generated = GENERATORS.map(({ mnemonic, operandCount }, which) => {
    const operands = listOf(operandCount, (index) => imm(operandOf(which, contents, index)))
      .reduce((first, second) => piece`${first}, ${second}`);
    return pattern(match, asm`${mnemonic} ${V.out}, ${operands}`, { when: generates(which, contents) });
  });
  const pooled = sym(at({ symbol: c, isBigEndian: true }));
  return [...generated, pattern(match, asm`larl %r1, ${pooled}\nvl ${V.out}, 0(%r1), 3`)];
}

export function constantPatterns(type: ValueType): Pattern[] {
  return [
    ...waysToMake(typed(type, constant(c)), repeated(c, type.bits)),
    ...waysToMake(typed(type, named(c, tree(Op.vectorConstant, []))), reversed(c, type.bits)),
  ];
}
