import { bankOf, indexOf } from "../../../core/machine/register.ts";
import { CALLEE_SAVED, GPR, registerName, XMM } from "../../../targets/x86/registers.ts";
import { X86_64 } from "../../prove/machines/x86_64.ts";
import { assertOperationsAgree, assertPrimitivesAgree } from "../../support/meanings/closures.ts";
import { assertMeaningsAreReal } from "../../support/meanings/real_instructions.ts";
import { FLAGS_AT, REGISTERS_AT, TAKEN_AT } from "../../support/meanings/samples.ts";
import { testOn } from "../../support/toolchain.ts";

const flagBits = { CF: 0, PF: 2, ZF: 6, SF: 7, OF: 11 };
const FLAG_MASK = Object.values(flagBits).reduce((mask, bit) => mask | 1 << bit, 0);

const isGeneral = (register) => bankOf(register) === GPR.bank;
const offsetOf = (register) => isGeneral(register) ? 8 * register : 128 + 32 * indexOf(register);
const field = (at) => `state+${at}(%rip)`;

/** `order` is given each register's name and its place in the state. */
function moveAll(order) {
  return [...GPR.registers, ...XMM.registers].map((register) =>
    `${isGeneral(register) ? "movq" : "vmovups"} ${
      order(registerName(register, "t"), field(REGISTERS_AT + offsetOf(register)))
    }`
  ).join("\n");
}

const rig = {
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
  ${moveAll((name, place) => `${place}, ${name}`)}
  ret
jumped:
  movq $1, ${field(TAKEN_AT)}
fell:
  pushfq
  popq ${field(FLAGS_AT)}
  andq $${FLAG_MASK}, ${field(FLAGS_AT)}
  ${moveAll((name, place) => `${name}, ${place}`)}
  ${CALLEE_SAVED.toReversed().map((register) => `popq ${registerName(register)}`).join("\n")}
  vzeroupper
  ret`,
};

testOn("x86_64")(
  "instructions do what their meanings say",
  () => assertMeaningsAreReal({ ...X86_64, rig, unmeant: /%fs:/ }),
  ["llvm-mc-22"],
);

Deno.test("primitives and operations mean to the prover what they mean to the compiler", () => {
  assertPrimitivesAgree(X86_64);
  assertOperationsAgree(X86_64);
});
