import { compile } from "../../../mod.ts";
import { CONTROL_REGISTERS } from "../../../targets/riscv/assembler/control_registers.ts";
import { MNEMONICS } from "../../../targets/riscv/assembler/dialect.ts";
import { VECTOR_MNEMONICS } from "../../../targets/riscv/assembler/vectors.ts";
import { assert } from "../../deps.ts";
import { assertAssemblesAlike, errorOf, MC_TOOLS, moduleOf } from "../../support/assembler.ts";
import { compareEncodings, expandAll } from "../../support/instructions.ts";
import { machineFor, toolTest } from "../../support/toolchain.ts";

const TRIPLE = "riscv64-linux-gnu";
const EXTENSIONS =
  "m a f d zfh zba zbb zbc zbs zbkb zicond zicbom zicboz zihintpause zawrs zacas zabha h svinval zbkx zknd zkne zknh zksed zksh"
    .split(" ");
/** These take a label, so the test of relocations has them. */
const BRANCHES = /^(c\.)?(j|jal|b(eq|ne|[lg][te])[uz]?|call|tail|jump|lga|la\..*)$/;

/** By the mnemonics that they are for. The first row that matches serves. */
const OPERANDS = [
  [/^(amo|sc\.|lr\.|cbo)/, "(|a0, |a0, t6, )(<a1>|0<sp>|8<a1>)"],
  [/^csr/, "(a0, |)(fflags|0x7c0|4096)(|, a1|, 31|, 32)"],
  [/^(c\.)?f?[ls][bhwd](u|sp)?$/, "(a0|t0|zero|fa0|f31), (|0|8|-8|12|248|504|2047|2048)<(a1|sp|t1)>"],
  [/^fence$/, "(|rw, w|iorw, i|0, r|wr, r|rw)"],
  [/^sm4(ed|ks)$/, "a0, a1, t2, (0|3|4)"],
  [/^(c\.)?li$|^l[lg]?a$/, "(a0|t0), (0|-1|31|2047|-2048|0x12345000|0x12345678|0x7fffffff|-0x80000000)"],
  [
    /^f/,
    `; (a0|fa0|3); (a0|f1), (a1|fs11|7)(|, rtz|, rmm|, dyn); (a0|f1), ft2, (fa3|a3)(|, rne|, up); f1, f2, f3, f4(|, rdn)`,
  ],
  [
    /./,
    `; (a0|t0|ra|8<a0>); (a0|t0|sp|zero), (a1|a0|zero|0|1|-16|31|496|0xfffff|0x100000|-4<a1>|fa0)
    (a0, a0|a0, a1|x5, x5|s1, sp|sp, sp|a0, zero|zero, fp), (a0|a2|t6|zero|0|1|-1|16|31|32|63|64|-2048|2048)`,
  ],
];

function samples() {
  const expanded = OPERANDS.map(([names, operands]) => [names, expandAll(operands)]);
  const each = [...MNEMONICS].flatMap((mnemonic) =>
    expanded.find(([names]) => names.test(mnemonic))[1].map((operands) => `${mnemonic} ${operands}`.trim())
  );
  const unnamed =
    `.insn (0x13|0x4501|4, 0x13|2, 0x13); .insn r (0x33|CUSTOM_0), 7, 127, a0, fa1, a2; .insn r(|4) MADD, 0, 3, f1, f2, f3, f4
    .insn i (0x0f|OP_IMM), 2, a0, (a1, -5|8<a1>); .insn s STORE, 3, a0, -8<sp>; .insn u LUI, a0, 0xfffff`;
  // RV64 has no odd `pmpcfg`.
  const registers = [...CONTROL_REGISTERS.keys()].filter((name) => !/^pmpcfg\d*[13579]$/.test(name));
  return [...each, ...expandAll(unnamed), ...registers.map((name) => `csrr a0, ${name}`)].map(withParentheses);
}

const ONLY_RV32 = /^(aes32|sha512.*[hlr]$|(un)?zip|rd\w+h$)/;

/** Patterns have `<` and `>` for parentheses. */
function withParentheses(line) {
  return line.replaceAll("<", "(").replaceAll(">", ")");
}

for (const extensions of [[...EXTENSIONS, "c"], EXTENSIONS]) {
  const compresses = extensions.includes("c");
  toolTest(
    `every RISC-V instruction is encoded as by llvm-mc, ${compresses ? "with" : "without"} C`,
    MC_TOOLS,
    async () => {
      const isMeant = (line) => compresses || !line.startsWith("c.") && !line.includes("0x4501");
      const { count, differences, agreed } = await compareEncodings(
        TRIPLE,
        [`-mattr=${extensions.map((name) => `+${name}`)}`],
        samples().filter(isMeant),
        `.option arch, rv64i_${extensions.join("_")}`,
      );
      // For a 16-bit instruction by name, we may take another with the same effect.
      const isOther = /^c\.(.*, not (?![\da-f]+$)|addi \w+, 0:|addi16sp sp, -16:)/;
      assert.deepEqual(differences.filter((line) => !isOther.test(line)).slice(0, 40), []);
      assert.deepEqual(
        [...MNEMONICS].filter((name) =>
          isMeant(name) && !ONLY_RV32.test(name) && !agreed.has(name) && !BRANCHES.test(name)
        ),
        [],
      );
      assert(count > 4000, `only ${count} samples were taken`);
    },
  );
}

const alike = (text, features) =>
  assertAssemblesAlike(expandAll(text).map(withParentheses).join("\n"), TRIPLE, features);

toolTest("RISC-V's jumps, addresses and operators give llvm-mc's relocations", MC_TOOLS, async () => {
  const text = `
    .text; .p2align 2; start: nop; 1: nop
    (j|jal|jal a0,|jal zero,) (1b|2f|far|outside|.+8); (call|call t0,|tail) (outside|outside@plt|start); jump outside, t2
    b(eq|ne|lt|ge|ltu|geu|gt|le|gtu|leu) a0, (a1, far|a1, 1b|zero, 1b); b(eq|ne|lt|ge|gt|le)z (a0, 1b|a0, 2f|t0, far)
    2: (lla|lga|la|ld|lbu) a0, outside; (sw a0|fld fa0|fsw fa0), outside+4, t0; la.tls.(ie|gd) a0, local
    .option push; .option nopic; la a0, value; .option pop
    lui a0, %hi<value+8>; addi a0, a0, %lo<value+8>; (ld|sd) a1, %lo<outside><a0>
    lui a0, %hi<0x12345fff>; (ld|sd) a1, %lo<0x12345fff><a0>
    3: auipc a0, %pcrel_hi<value>; (lw|sw) a1, %pcrel_lo<3b><a0>; 3: auipc a0, %got_pcrel_hi<outside>; ld a0, %pcrel_lo<3b><a0>
    lui a0, %tprel_hi<local>; (lw|sw) a1, %tprel_lo<local><a0>
    (sext.b|sext.h|zext.h|zext.w) a0, a1
    .option push; .option arch, +zbb, +zba; (sext.b|zext.w) a0, a1; .option pop; .option push; .option norvc; mv a0, a1; .option pop
    .skip 5000; far: ret
    .data; value: .dword outside; .word 1; .half 2
    .section .tbss,"awT",@nobits; local: .zero 8`;
  await alike(`.option pic; ${text}`, ["+m", "+a", "+f", "+d"]);
  await alike(`.option pic; ${text}; .text; c.j far; c.(beqz|bnez) a0, far`, ["+m", "+a", "+f", "+d", "+c"]);
});

Deno.test("a RISC-V immediate may wait for later labels", () => {
  const objectOf = (text) =>
    compile(moduleOf(`.text; .option norvc; ${text}`), { triple: TRIPLE, fileType: "obj" }).right;
  const known = objectOf("addi a0, a0, 12; sd a0, 8(sp); li a1, -12");
  assert(known.length > 0);
  assert.deepEqual(objectOf("1: addi a0, a0, 2f - 1b; sd a0, .Llater(sp); li a1, 1b - 2f; 2: .set .Llater, 8"), known);
});

const { machine, programs } = machineFor("riscv64");

toolTest("li makes any constant", programs, async () => {
  const values = Array.from({ length: 200 }, (_, i) => {
    const pattern = BigInt.asUintN(64, 0x9e3779b97f4a7c15n ** BigInt(i + 1));
    return BigInt.asUintN(
      64,
      [pattern, pattern >> BigInt(i % 64), -1n << BigInt(i % 64), (1n << BigInt(i % 64)) - 1n][i >> 1 & 3],
    );
  }).concat(0x7ffff800n, 0x7ffffffffffff800n, 0x7fffffffffffffffn, 0x80000000n, 1n << 63n);
  const stores = values.map((value, i) => `li t0, ${value}; sd t0, ${8 * i}($0)`);
  const ir = `define void @fill(ptr %p) { call void asm sideeffect "${
    stores.join(";")
  }", "r,~{t0}"(ptr %p)\nret void }`;
  const c = `void fill(long *); int main() { long all[${values.length}]; fill(all);
    for (int i = 0; i < ${values.length}; i++) __builtin_printf("%lu\\n", all[i]); }`;
  assert.equal(
    await machine.run(ir, { c, options: { fileType: "obj" } }),
    values.map((value) => `${value}\n`).join(""),
  );
});

Deno.test("the RISC-V assembler says what is wrong with an instruction", () => {
  const mistakes = [
    ["vnone.vv v0, v1, v2", /unknown instruction "vnone.vv"/],
    ["add a0, a1", /wrong number of operands/],
    ["add a0, a1, a2 a3", /expected the end of the operand/],
    ["mul a0, a1, 5", /expected a register, found "5"/],
    ["addi a0, a1, %hi(x)", /"%hi" does not apply/],
    ["c.addi a0, 100", /does not fit|out of range/],
    ["fadd.s f0, f1, f2, up", /unknown rounding mode "up"/],
    [".option pop", /no options have been pushed/],
  ];
  for (const [line, message] of mistakes) assert.match(errorOf(moduleOf(line), { triple: TRIPLE }).message, message);
});

toolTest("every vector instruction is encoded as by llvm-mc", MC_TOOLS, async () => {
  const byName = [
    [
      /^vset/,
      "a0, (t1|7|31), (a2|e8, m1, ta, ma|e16, mf2, tu, ma|e32, m8, ta, mu|e64, m2, tu, mu|e8, mf8, ta, ma|200)",
    ],
    [/^v[ls](\dr|m\.|s?e\d|s?seg|[uo]x)/, "v8, (|0|4)<a1>(|, t2|, v24)(|, v0.t)"],
    [/./, "(v8|a0|fa0)(|, (v16|a1|fa1|-16)(|, (v24|t2|ft2|-15|15|31|63)))(|, v0.t|, v0)"],
  ].map(([names, operands]) => [names, [...new Set(expandAll(operands))].map(withParentheses)]);
  // The instructions that give no vector are few, so only they are tried with another result.
  const isLikely = (name, operands) => operands[0] === "v" || /^v(set|first|cpop|mv\.x|fmv\.f)/.test(name);
  const lines = VECTOR_MNEMONICS.flatMap((name) =>
    byName.find(([names]) => names.test(name))[1].filter((operands) => isLikely(name, operands))
      .map((operands) => `${name} ${operands}`)
  );
  const { differences, agreed } = await compareEncodings(TRIPLE, ["-mattr=+v,+zvbb,+zvbc"], lines);
  assert.deepEqual(differences.slice(0, 40), []);
  assert.deepEqual(VECTOR_MNEMONICS.filter((name) => !agreed.has(name)), []);
});
