/**
 * The meaning of the instructions that PowerPC's lowerings of integer vectors make, for the prover.
 *
 * @module
 */

import { bits as v, type InstructionMeaning, type Meanings } from "../../kit/meanings.ts";
import * as vector from "../../kit/vector_meanings.ts";
import { EVEN, HIGH, LOW, ODD } from "../../kit/vector_meanings.ts";
import { VECTOR } from "../registers.ts";

const SIZED = Object.entries({ b: 8, h: 16, w: 32 }).flatMap(([size, bits]): [string, InstructionMeaning][] => [
  [`vmrgh${size}`, vector.merging(HIGH, bits)],
  [`vmrgl${size}`, vector.merging(LOW, bits)],
  [`vmules${size}`, vector.multiplying(EVEN, bits, v.sext)],
  [`vmuleu${size}`, vector.multiplying(EVEN, bits, v.zext)],
  [`vmulos${size}`, vector.multiplying(ODD, bits, v.sext)],
  [`vmulou${size}`, vector.multiplying(ODD, bits, v.zext)],
  [`vsplt${size}`, vector.repeating(bits)],
  [`vupkhs${size}`, vector.unpacking(HIGH, bits, v.sext)],
  [`vupkls${size}`, vector.unpacking(LOW, bits, v.sext)],
]);

/** Moves so many low bits of a register to the top of a vector. */
function entering(bits: number): InstructionMeaning {
  return (cpu, [to, from]) => cpu.setRegister(to, v.join(v.low(cpu.register(from), bits), cpu.anything(128 - bits)));
}

/** A float's register is the first doubleword of a vector's. */
const pickingDoublewords: InstructionMeaning = (cpu, [to, a, b, number]) => {
  const picks = v.knownNumber(cpu.number(number));
  const [first, second] = [[a, picks >> 1] as const, [b, picks & 1] as const]
    .map(([source, index]) => vector.elementsOf(cpu.register(source), 64)[index] ?? cpu.anything(64));
  cpu.setRegister(to, v.widthOf(cpu.register(to)) === 64 ? first : v.join(first, second));
};

export const PPC64_MEANINGS: Meanings = {
  instructions: {
    ...Object.fromEntries(SIZED),
    vmrgew: vector.merging(EVEN, 32),
    vmrgow: vector.merging(ODD, 32),
    vpkuhum: vector.packing(16),
    vpkuwum: vector.packing(32),
    vpkudum: vector.packing(64),
    vperm: vector.PERMUTE,
    vbpermq: vector.GATHER_BITS,
    vsldoi: vector.WINDOW,
    xxpermdi: pickingDoublewords,
    mtvsrd: entering(64),
    mfvsrd: vector.ofRegisters((a) => v.slice(a, 64, 64)),
    // A register holds a `float` as a double, but without loss. So it is taken to hold the float's own bits.
    xscvdpspn: entering(32),
    xscvspdpn: vector.ofRegisters((a) => v.zext(v.slice(a, 96, 32), 64)),
  },
  bitsIn: (register) => VECTOR.registers.includes(register) ? 128 : 64,
};
