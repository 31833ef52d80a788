/**
 * The instructions that make constants, and the choices among them that `immediates.ts` makes, as terms.
 *
 * A form for a wide constant has one immediate, which the syntax prints as a seed for `mov` and a piece for each `movk`.
 * `seedOf` is that choice, so the prover shows that the seed can be encoded and that the pieces complete it.
 *
 * @module
 */

import { type Bits, bits as v, holeIn, type InstructionMeaning, NotExpressible, wordOf } from "../../kit/meanings.ts";
import { BYTE_MOVES } from "../immediates.ts";
import {
  arrangementOf,
  immediate,
  isBitmask,
  read,
  repeated,
  type Table,
  VECTOR_BITS,
  widthOf,
  write,
} from "./operands.ts";
import { addressPiece } from "./memory.ts";

const PIECE = 16;
const COUNT_BITS = 4;

/** For each piece of 16 bits, whether the two differ there. */
function differences(seed: Bits, value: Bits): Bits[] {
  const wanted = v.lanesOf(value, PIECE);
  return v.lanesOf(seed, PIECE).map((piece, i) => v.ne(piece, wanted[i]));
}

function countOf(claims: readonly Bits[]): Bits {
  return claims.reduce((count, claim) => v.add(count, v.zext(claim, COUNT_BITS)), v.literal(0, COUNT_BITS));
}

/** For each piece, whether it differs and so many that differ lie below it. */
function nthDifference(seed: Bits, value: Bits, n: number): Bits[] {
  const all = differences(seed, value);
  return all.map((differs, i) => v.and(differs, v.eq(countOf(all.slice(0, i)), n)));
}

/** The whole, with the value's pieces where the claims hold. */
function patched(whole: Bits, value: Bits, claims: readonly Bits[]): Bits {
  const wanted = v.lanesOf(value, PIECE);
  return v.packed(v.lanesOf(whole, PIECE).map((piece, i) => v.select(claims[i], wanted[i], piece)));
}

/** The seed, as in `planMove`. A question about it is easier for the solver if `ask` puts it to each candidate. */
export function seedOf(value: Bits, ask = (seed: Bits): Bits => seed): Bits {
  const width = v.widthOf(value);
  const cost = (seed: Bits): Bits => countOf(differences(seed, value));
  const [zeros, ones] = [0, -1].map((each) => v.literal(each, width))
    .map((background) => patched(background, value, nthDifference(background, value, 0)));
  const best = v.select(v.ult(cost(ones), cost(zeros)), ones, zeros);
  const runs = v.lanesOf(value, PIECE).flatMap((_, i) =>
    [-1, 0].map((piece) => v.inserted(value, v.literal(piece, PIECE), i * PIECE))
  );
  const candidates = width < 64 ? [] : [
    ...runs.map((seed) => [seed, v.eq(cost(best), 2)]),
    ...v.lanesOf(value, 32).map((half) => [repeated(half, width), v.not(v.ult(cost(best), 2))]),
  ];
  const chosen = candidates.reduceRight(
    (later, [seed, isTried]) =>
      v.select(v.all(isTried, isBitmask(seed), v.ult(cost(seed), cost(best))), ask(seed), later),
    ask(best),
  );
  return v.select(isBitmask(value), ask(value), chosen);
}

export function patchCount(value: Bits): Bits {
  return countOf(differences(seedOf(value), value));
}

/** `mov` stands for `movz`, `movn` or `orr`. */
function isMovable(value: Bits): Bits {
  const isOnePieceOff = (background: number): Bits =>
    v.ule(countOf(differences(v.literal(background, v.widthOf(value)), value)), 1);
  return v.either(isOnePieceOff(0), isOnePieceOff(-1), isBitmask(value));
}

/** A byte of ones for each bit. */
function byteMask(byte: Bits): Bits {
  return v.lanewise(1, [byte], (bit) => v.sext(bit, 8));
}

/** As `byteFor`, but -1 for none. Each bit of a move's byte flips bits of the lane that no other does. */
export function movedByte(move: number, value: Bits): Bits {
  const { bits, laneOf } = BYTE_MOVES[move];
  const whole = repeated(value, VECTOR_BITS);
  const flips = Array.from({ length: 8 }, (_, i) => laneOf(1n << BigInt(i)) ^ laneOf(0n));
  const flipped = v.xor(v.low(whole, bits), laneOf(0n));
  const byte = flips.map((mask) => v.ne(v.and(flipped, mask & -mask), 0));
  const lane = flips.reduce(
    (lane, mask, i) => v.xor(lane, v.and(v.sext(byte[i], bits), mask)),
    v.literal(laneOf(0n), bits),
  );
  return v.select(v.eq(repeated(lane, VECTOR_BITS), whole), v.zext(v.packed(byte), 9), -1);
}

function spreading(change: (lane: Bits) => Bits): InstructionMeaning {
  return (cpu, [to, source, shift]) => {
    const { laneBits, bits } = arrangementOf(to)!;
    const byte = immediate(cpu, source, 0, 255, 8);
    if (laneBits === 64 && holeIn(source)?.modifier !== "bytes") throw new NotExpressible("a mask that is spelled out");
    const count = shift ? v.knownNumber(cpu.number(shift)) : 0;
    const shiftsInOnes = shift !== undefined && wordOf(shift[0]) === "msl";
    const isEncodable = shiftsInOnes ? laneBits === 32 && [8, 16].includes(count) : count % 8 === 0 && count < laneBits;
    cpu.require(v.literal(isEncodable, 1), "a shift by whole bytes");
    const shifted = v.or(v.shl(v.zext(byte, laneBits), count), shiftsInOnes ? 2 ** count - 1 : 0);
    write(cpu, to, repeated(change(laneBits === 64 ? byteMask(byte) : shifted), bits));
  };
}

export const CONSTANTS: Table = {
  mov(cpu, [to, source]): void {
    if (arrangementOf(source)) return write(cpu, to, read(cpu, source));
    if (holeIn(source)?.modifier !== `move${widthOf(to)}`) throw new NotExpressible("a move of a plain immediate");
    const value = v.low(cpu.number(source), widthOf(to));
    cpu.require(seedOf(value, isMovable), "a seed that one instruction makes");
    write(cpu, to, seedOf(value));
  },
  movz: (cpu, [to, source]) => write(cpu, to, addressPiece(cpu, source, v.literal(0, widthOf(to)))),
  movk(cpu, [to, source]): void {
    const { holds, modifier } = holeIn(source)!;
    if (holds === "symbol") return write(cpu, to, addressPiece(cpu, source, read(cpu, to)));
    const value = v.low(cpu.number(source), widthOf(to));
    const places = nthDifference(seedOf(value), value, Number(modifier.slice(`patch${widthOf(to)}`.length)));
    cpu.require(v.either(...places), "a piece to correct");
    write(cpu, to, patched(read(cpu, to), value, places));
  },
  movi: spreading((lane) => lane),
  mvni: spreading(v.not),
};
