import { bankOf } from "../../../core/machine/register.ts";
import { VECTOR_BANK } from "../../../targets/riscv/registers.ts";
import { traitsOf } from "../../../targets/riscv/vectors/traits.ts";
import { RISCV64 } from "../../prove/machines/riscv64.ts";
import { assertOperationsAgree, assertPrimitivesAgree } from "../../support/meanings/closures.ts";
import { loweredForms } from "../../support/meanings/lowered_forms.ts";
import { assertMeaningsAreReal } from "../../support/meanings/real_instructions.ts";
import { REGISTERS_AT, TAKEN_AT } from "../../support/meanings/samples.ts";
import { riscvWithVectors, testOn } from "../../support/toolchain.ts";

/** From t0 on. ra holds the state's address, and sp, gp and tp are left alone. */
const LOADED = Array.from({ length: 27 }, (_, i) => i + 5);
const each = (line) => LOADED.map(line).join("\n");

const VECTORS_AT = 256;
const eachGroup = (mnemonic) =>
  [0, 8, 16, 24].map((first) => `addi t0, ra, ${REGISTERS_AT + VECTORS_AT + 16 * first}\n${mnemonic} v${first}, (t0)`)
    .join("\n");

/** Sets what the form needs, and takes the least helpful way with the rest. */
function settingFor(form, operands) {
  const { needs } = traitsOf(form) ?? {};
  if (needs === undefined) return "";
  const { bits = 8, ratio = bits, length = 1, keepsTail, keepsInactive } = needs;
  const group = bits >= ratio ? `m${bits / ratio}` : `mf${ratio / bits}`;
  const count = length === "given" ? `mv ra, x${operands.at(-1)}` : `li ra, ${length === "some" ? 1 : length}`;
  return `${count}\nvsetvli zero, ra, e${bits}, ${group}, ${keepsTail ? "tu" : "ta"}, ${keepsInactive ? "mu" : "ma"}`;
}

const rig = {
  environment: { QEMU_CPU: riscvWithVectors(128) },
  before: settingFor,
  // The manual has `ctzw` stop at bit 31, but qemu 7.2 counts on into the upper word.
  errs: ({ template }, values) =>
    template.summary.startsWith("ctzw") && values.some(({ value }) => value !== 0n && BigInt.asIntN(32, value) === 0n),
  assemble: ["llvm-mc-22", "-triple=riscv64", "-mattr=+m,+d,+zba,+zbb,+zbs,+v", "-target-abi=lp64d", "-filetype=obj"],
  offsetOf: (register) =>
    bankOf(register) === VECTOR_BANK
      ? VECTORS_AT + 16 * (register % 32)
      : LOADED.includes(register)
      ? 8 * register
      : undefined,
  jump: (label) => `j ${label}`,
  driver: `
enter:
  addi sp, sp, -272
  ${each((x) => `sd x${x}, ${8 * x}(sp)`)}
  sd ra, 0(sp)
  lla ra, state
  ${eachGroup("vl8re8.v")}
  ${each((x) => `ld x${x}, ${REGISTERS_AT + 8 * x}(ra)`)}
  ld ra, 80(sp)
  jr ra
jumped:
  lla ra, state
  sd ra, ${TAKEN_AT}(ra)
fell:
  lla ra, state
  ${each((x) => `sd x${x}, ${REGISTERS_AT + 8 * x}(ra)`)}
  ${eachGroup("vs8r.v")}
  ld t0, ${TAKEN_AT}(ra)
  snez t0, t0
  sd t0, ${TAKEN_AT}(ra)
  ${each((x) => `ld x${x}, ${8 * x}(sp)`)}
  ld ra, 0(sp)
  addi sp, sp, 272
  ret`,
};

/** Vectors have no patterns but for constants. One form stands for all with its text and its width of lanes. */
function moreForms() {
  const keyOf = ({ form }) => `${form.template.summary} ${traitsOf(form)?.needs.bits}`;
  const alike = Map.groupBy(loweredForms(RISCV64.targets().at(-1), /\bv\d/), keyOf);
  return [...alike.values()].map((forms, i) => forms[i % forms.length]);
}

testOn("riscv64")(
  "instructions do what their meanings say",
  () => assertMeaningsAreReal({ ...RISCV64, rig, moreForms, unmeant: /\btp\b|%(got|tls)_/ }),
  [
    "llvm-mc-22",
  ],
);

Deno.test("primitives and operations mean to the prover what they mean to the compiler", () => {
  assertPrimitivesAgree(RISCV64);
  assertOperationsAgree(RISCV64);
});
