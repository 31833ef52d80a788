import { RISCV64 } from "../../prove/machines/riscv64.ts";
import { assertOperationsAgree, assertPrimitivesAgree } from "../../support/meanings/closures.ts";
import { assertMeaningsAreReal } from "../../support/meanings/real_instructions.ts";
import { REGISTERS_AT, TAKEN_AT } from "../../support/meanings/samples.ts";
import { testOn } from "../../support/toolchain.ts";

/** From t0 on. ra holds the state's address, and sp, gp and tp are left alone. */
const LOADED = Array.from({ length: 27 }, (_, i) => i + 5);
const each = (line) => LOADED.map(line).join("\n");

const rig = {
  assemble: ["llvm-mc-22", "-triple=riscv64", "-mattr=+m,+d,+zba,+zbb,+zbs", "-target-abi=lp64d", "-filetype=obj"],
  offsetOf: (register) => LOADED.includes(register) ? 8 * register : undefined,
  jump: (label) => `j ${label}`,
  driver: `
enter:
  addi sp, sp, -272
  ${each((x) => `sd x${x}, ${8 * x}(sp)`)}
  sd ra, 0(sp)
  lla ra, state
  ${each((x) => `ld x${x}, ${REGISTERS_AT + 8 * x}(ra)`)}
  ld ra, 80(sp)
  jr ra
jumped:
  lla ra, state
  sd ra, ${TAKEN_AT}(ra)
fell:
  lla ra, state
  ${each((x) => `sd x${x}, ${REGISTERS_AT + 8 * x}(ra)`)}
  ld t0, ${TAKEN_AT}(ra)
  snez t0, t0
  sd t0, ${TAKEN_AT}(ra)
  ${each((x) => `ld x${x}, ${8 * x}(sp)`)}
  ld ra, 0(sp)
  addi sp, sp, 272
  ret`,
};

testOn("riscv64")(
  "instructions do what their meanings say",
  () => assertMeaningsAreReal({ ...RISCV64, rig, unmeant: /\btp\b/ }),
  [
    "llvm-mc-22",
  ],
);

Deno.test("primitives and operations mean to the prover what they mean to the compiler", () => {
  assertPrimitivesAgree(RISCV64);
  assertOperationsAgree(RISCV64);
});
