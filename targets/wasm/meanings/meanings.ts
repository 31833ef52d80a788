/**
 * The meaning of the instructions that WebAssembly's lowerings of integer vectors make, for the prover.
 *
 * @module
 */

import { bits as v, type InstructionMeaning, type Meanings, type Token } from "../../kit/meanings.ts";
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

export const WASM_MEANINGS: Meanings = {
  instructions: { "i16x8.extadd_pairwise_i8x16_u": addingPairs(8), "i32x4.extadd_pairwise_i16x8_u": addingPairs(16) },
  bitsIn: () => 128,
  operations: OPERATIONS,
};
