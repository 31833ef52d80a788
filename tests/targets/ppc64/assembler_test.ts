import { listAliases } from "../../../targets/ppc64/encoding/aliases.ts";
import { listOpcodes } from "../../../targets/ppc64/encoding/opcodes.ts";
import { assert } from "../../deps.ts";
import { compareEncodings, ourEncodings } from "../../support/instructions.ts";
import { toolTest } from "../../support/toolchain.ts";

const TRIPLE = "powerpc64le-linux-gnu";

/** Two values for each field, which between them set every bit. The pairs of `lq` and its kin start at even registers. */
// deno-fmt-ignore
const SAMPLES = {
  t: [20, 11], a: [13, 18], b: [25, 6], c: [7, 24], e: [28, 3], T: [42, 21], A: [13, 50], B: [57, 6], C: [7, 56],
  i: [-21846, 21845], I: [-21846, 21845], u: [0xaaaa, 0x5555], d: [-21848, 21844], q: [-21856, 21840], s: [42, 21],
  m: [13, 50], f: [5, 2], g: [1, 6], l: [0, 1], M: [128, 1], F: [0xaa, 0x55], L: [1, 2], R: [0x2aa, 0x155], v: [-6, 5],
  h: [10, 5], w: [1, 2], x: [0, 1], y: [10, 5],
};

function linesFor(mnemonic: string, fields: string) {
  return (/^(lq|stq)/.test(mnemonic) ? [0] : [0, 1]).map((which) => {
    const operands = Array.from(fields, (letter) => SAMPLES[letter][which]);
    const isAddress = /^t[idq]a$/.test(fields);
    return `${mnemonic} ${isAddress ? `${operands[0]}, ${operands[1]}(${operands[2]})` : operands.join(", ")}`;
  });
}

toolTest("every opcode and extended mnemonic is encoded as llvm-mc does", ["llvm-mc-22"], async () => {
  // Those that jump to a label need a layout.
  const opcodes = [...listOpcodes()].filter(([, { fields }]) => !/[JK]/.test(fields));
  const aliases = [...listAliases()].filter(([, { mnemonic }]) => mnemonic !== "bc").map(([key]) => key.split(" "));
  const lines = [
    ...opcodes.flatMap(([mnemonic, { fields }]) => linesFor(mnemonic, fields)),
    ...aliases.map(([name, count]) => `${name} ${[5, 11, 22].slice(0, Number(count)).join(", ")}`),
    "lwz %r3, -8(%r1)",
    "cmpdi %cr7, %r3, 1 << 4",
    "isel 3, 0, 4, 4*cr1+eq",
    "xxlor %vs34, %vs2, %vs63",
  ];
  const { count, differences } = await compareEncodings(TRIPLE, ["-mcpu=pwr8"], lines);
  assert.deepEqual(differences, []);
  assert.equal(count, lines.length);
});

Deno.test("an operand that does not fit its field is refused", () => {
  const lines = [
    "addi 3, 4, 32768",
    "ld 3, 2(4)",
    "add 32, 1, 1",
    "slwi 3, 3, 32",
    "vspltisb 2, 16",
    "bl 8",
    "add 3, 4",
  ];
  assert.deepEqual(ourEncodings(TRIPLE, lines), lines.map(() => undefined));
});
