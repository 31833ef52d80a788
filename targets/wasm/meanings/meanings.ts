/**
 * The meaning of the instructions that WebAssembly's lowerings of integer vectors make, for the prover.
 *
 * @module
 */

import { type Bits, bits as v, type InstructionMeaning, type Meanings, type Token } from "../../kit/meanings.ts";
import { Op } from "../../kit/mod.ts";
import { OPERATIONS } from "./operations.ts";

/** Operands lie on the stack, so a line has no holes for them. */
function operand(index: number): Token {
  return { kind: "hole", index, modifier: "", holds: "register", class: undefined };
}

function addingPairs(bits: number): InstructionMeaning {
  return (cpu) => {
    const sums = v.lanewise(
      2 * bits,
      [cpu.register(operand(1))],
      (pair) => v.add(v.zext(v.low(pair, bits), 2 * bits), v.lshr(pair, bits)),
    );
    cpu.setRegister(operand(0), sums);
  };
}

function signBits(bits: number): InstructionMeaning {
  return (cpu) => cpu.setRegister(operand(0), v.zext(v.lanewise(bits, [cpu.register(operand(1))], v.sign), 128));
}

/** Saturates the signed lanes of two vectors to so many bits. */
function narrowing(bits: number, isSigned: boolean): InstructionMeaning {
  const least = isSigned ? -(2 ** (bits - 1)) : 0;
  const most = least + 2 ** bits - 1;
  const clamped = (lane: Bits): Bits => v.operation(Op.smax, [v.operation(Op.smin, [lane, most]), least]);
  return (cpu) => {
    const both = v.join(cpu.register(operand(2)), cpu.register(operand(1)));
    cpu.setRegister(operand(0), v.lanewise(2 * bits, [both], (lane) => v.low(clamped(lane), bits)));
  };
}

export const WASM_MEANINGS: Meanings = {
  instructions: {
    "i8x16.narrow_i16x8_s": narrowing(8, true),
    "i8x16.narrow_i16x8_u": narrowing(8, false),
    "i16x8.narrow_i32x4_s": narrowing(16, true),
    "i16x8.narrow_i32x4_u": narrowing(16, false),
    ...Object.fromEntries([8, 16, 32, 64].map((bits) => [`i${bits}x${128 / bits}.bitmask`, signBits(bits)])),
    "i16x8.extadd_pairwise_i8x16_u": addingPairs(8),
    "i32x4.extadd_pairwise_i16x8_u": addingPairs(16),
  },
  bitsIn: () => 128,
  operations: OPERATIONS,
};
