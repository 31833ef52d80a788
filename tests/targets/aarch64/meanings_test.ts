import { Dice } from "../../../api/testing/dice.ts";
import { i16 } from "../../../core/dag/value_type.ts";
import * as v from "../../../core/meaning/bits.ts";
import { planMove } from "../../../targets/aarch64/immediates.ts";
import { seedOf } from "../../../targets/aarch64/meanings/constants.ts";
import { assert } from "../../deps.ts";
import { AARCH64 } from "../../prove/machines/aarch64.ts";
import { assertOperationsAgree, assertPrimitivesAgree } from "../../support/meanings/closures.ts";
import { assertMeaningsAreReal } from "../../support/meanings/real_instructions.ts";
import { FLAGS_AT, REGISTERS_AT, TAKEN_AT } from "../../support/meanings/samples.ts";
import { testOn } from "../../support/toolchain.ts";

/** x30 holds the state's address. The vector registers, which are numbered from 32, follow the general ones. */
const offsetOf = (register) => register < 30 ? 8 * register : register >= 32 ? 16 * (register - 16) : undefined;
const REGISTERS = Array.from({ length: 64 }, (_, i) => i).filter((register) => offsetOf(register) !== undefined);
const transfer = (mnemonic, base, start) =>
  REGISTERS.map((i) => `${mnemonic} ${i < 32 ? `x${i}` : `q${i - 32}`}, [${base}, #${start + offsetOf(i)}]`).join("\n");

const jump = (label) => `adrp x30, ${label}\nadd x30, x30, :lo12:${label}\nbr x30`;

const rig = {
  assemble: ["llvm-mc-22", "-triple=aarch64", "-filetype=obj"],
  offsetOf,
  flagBits: { n: 31, z: 30, c: 29, v: 28 },
  jump,
  // The tiny model reaches 1 MiB, so each case lies near what it may name: the GOT, or the state.
  before: ({ template }) => `${jump("1f")}\n${/gotPage/.test(template.summary) ? ".text" : ".section .state"}\n1:`,
  driver: `
.section .state, "awx"
.balign 4096
enter:
  sub sp, sp, #768
  ${transfer("str", "sp", 0)}
  str x30, [sp, #240]
  adr x30, state
  ldr x0, [x30, #${FLAGS_AT}]
  msr nzcv, x0
  ${transfer("ldr", "x30", REGISTERS_AT)}
  ldr x30, [sp]
  br x30
jumped:
  adr x30, state
  str x30, [x30, #${TAKEN_AT}]
fell:
  adr x30, state
  ${transfer("str", "x30", REGISTERS_AT)}
  mrs x0, nzcv
  str x0, [x30, #${FLAGS_AT}]
  ldr x0, [x30, #${TAKEN_AT}]
  cmp x0, #0
  cset x0, ne
  str x0, [x30, #${TAKEN_AT}]
  ${transfer("ldr", "sp", 0)}
  ldr x30, [sp, #240]
  add sp, sp, #768
  ret`,
};

testOn("aarch64")(
  "instructions do what their meanings say",
  () => assertMeaningsAreReal({ ...AARCH64, rig, unmeant: /tprel/ }),
  ["llvm-mc-22"],
);

Deno.test("primitives and operations mean to the prover what they mean to the compiler", () => {
  assertPrimitivesAgree(AARCH64);
  assertOperationsAgree(AARCH64);
});

Deno.test("the prover starts a wide constant from the seed that the compiler does", () => {
  const dice = new Dice(5);
  for (let round = 0; round < 500; round++) {
    const pieces = [0n, -1n, 0xffn, -0x100n, 0x5555n, dice.value(i16), dice.value(i16)];
    const value = v.packed(Array.from({ length: dice.pick([2, 4, 4, 4]) }, () => v.literal(dice.pick(pieces), 16)));
    assert.equal(v.unsignedValue(seedOf(value)), planMove(value.value, v.widthOf(value)).seed);
  }
});
