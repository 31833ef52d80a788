/** Loads and saves x86-64's registers, for the tests that hold meanings against real instructions. */

import { bankOf, indexOf } from "../../../core/machine/register.ts";
import { CALLEE_SAVED, GPR, registerName } from "../../../targets/x86/registers.ts";
import { FLAGS_AT, REGISTERS_AT, TAKEN_AT } from "../../support/meanings/samples.ts";

const flagBits = { CF: 0, PF: 2, ZF: 6, SF: 7, OF: 11 };
const FLAG_MASK = Object.values(flagBits).reduce((mask, bit) => mask | 1 << bit, 0);

/** General, vector and mask registers. */
const BANKS = [{ move: "movq", at: 0, bytes: 8 }, { move: "vmovups", at: 256, bytes: 64 }, {
  move: "kmovq",
  at: 128,
  bytes: 8,
}];

const offsetOf = (register) => BANKS[bankOf(register)].at + BANKS[bankOf(register)].bytes * indexOf(register);
const field = (at) => `state+${at}(%rip)`;

/** `others` are the registers besides the general ones, and `modifier` names the whole of a vector one. */
export function rigFor(others, modifier) {
  const moveAll = (order) =>
    [...GPR.registers, ...others].map((register) => {
      const operands = order([registerName(register, modifier), field(REGISTERS_AT + offsetOf(register))]);
      return `${BANKS[bankOf(register)].move} ${operands.join(", ")}`;
    }).join("\n");
  return {
    assemble: ["llvm-mc-22", "-triple=x86_64", "-filetype=obj"],
    offsetOf,
    flagBits,
    jump: (label) => `jmp ${label}`,
    driver: `
enter:
  ${CALLEE_SAVED.map((register) => `pushq ${registerName(register)}`).join("\n")}
  pushq %rdi
  pushq ${field(FLAGS_AT)}
  popfq
  ${moveAll((operands) => operands.reverse())}
  ret
jumped:
  movq $1, ${field(TAKEN_AT)}
fell:
  pushfq
  popq ${field(FLAGS_AT)}
  andq $${FLAG_MASK}, ${field(FLAGS_AT)}
  ${moveAll((operands) => operands)}
  ${CALLEE_SAVED.toReversed().map((register) => `popq ${registerName(register)}`).join("\n")}
  vzeroupper
  ret`,
  };
}
