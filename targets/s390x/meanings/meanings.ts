/**
 * The meaning of the instructions that z/Architecture's lowerings of integer vectors make, for the prover.
 *
 * @module
 */

import { bits as v, type InstructionMeaning, type Meanings } from "../../kit/meanings.ts";
import { Op } from "../../kit/mod.ts";
import * as vector from "../../kit/vector_meanings.ts";
import { HIGH, LOW, ODD } from "../../kit/vector_meanings.ts";
import { GENERAL } from "../registers.ts";

const SIZES = Object.entries({ b: 8, h: 16, f: 32, g: 64 });

const MOVES = SIZES.flatMap(([size, bits]): [string, InstructionMeaning][] => [
  [`vmrh${size}`, vector.merging(HIGH, bits)],
  [`vmrl${size}`, vector.merging(LOW, bits)],
  [`vrep${size}`, vector.repeating(bits)],
  [
    `verll${size}`,
    vector.withNumber((count, a) => v.lanewise(bits, [a], (lane) => v.operation(Op.rotl, [lane, count]))),
  ],
]);

const WIDENINGS = SIZES.slice(0, -1).flatMap(([size, bits], i): [string, InstructionMeaning][] => [
  [`vpk${SIZES[i + 1][0]}`, vector.packing(2 * bits)],
  [`vuph${size}`, vector.unpacking(HIGH, bits, v.sext)],
  [`vuplh${size}`, vector.unpacking(HIGH, bits, v.zext)],
  [`vupl${size === "h" ? "hw" : size}`, vector.unpacking(LOW, bits, v.sext)],
  [`vupll${size}`, vector.unpacking(LOW, bits, v.zext)],
]);

/** Each wide element is the sum of the first operand's narrow ones within it, and of the last of the second's. */
function summing(narrow: number, wide: number): InstructionMeaning {
  return vector.ofRegisters((...sources) =>
    v.lanewise(
      wide,
      sources,
      (a, b) => [v.low(b, narrow), ...v.lanesOf(a, narrow)].map((x) => v.zext(x, wide)).reduce(v.add),
    )
  );
}

export const S390X_MEANINGS: Meanings = {
  instructions: {
    ...Object.fromEntries([...MOVES, ...WIDENINGS]),
    vmof: vector.multiplying(ODD, 32, v.sext),
    vmlof: vector.multiplying(ODD, 32, v.zext),
    vmalof: vector.multiplying(ODD, 32, v.zext),
    vperm: vector.PERMUTE,
    vbperm: vector.GATHER_BITS,
    vsldb: vector.WINDOW,
    vpdi: vector.withNumber((picks, a, b) =>
      v.join(v.slice(a, picks & 4 ? 0 : 64, 64), v.slice(b, picks & 1 ? 0 : 64, 64))
    ),
    vlvgp: vector.ofRegisters(v.join),
    vsel: vector.ofRegisters((a, b, mask) => v.or(v.and(a, mask), v.and(b, v.not(mask)))),
    vsumb: summing(8, 32),
    vsumh: summing(16, 32),
    vsumgf: summing(32, 64),
    vsumqf: summing(32, 128),
    vsumqg: summing(64, 128),
  },
  bitsIn: (register) => GENERAL.registers.includes(register) ? 64 : 128,
};
