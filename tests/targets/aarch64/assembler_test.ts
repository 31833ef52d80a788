import { MNEMONICS } from "../../../targets/aarch64/assembler/mnemonics.ts";
import { assert } from "../../deps.ts";
import { assertAssemblesAlike, errorOf, MC_TOOLS, moduleOf } from "../../support/assembler.ts";
import { compareEncodings, expandAll } from "../../support/instructions.ts";
import { toolTest } from "../../support/toolchain.ts";
import { scalarSamples, vectorSamples } from "./assembler_samples.ts";

const TRIPLE = "aarch64-linux-gnu";
/** These take a label, so the test of relocations has them. */
const BRANCHES = /^(b|bl|b\..*|adrp?|[ct]bn?z)$/;

const alike = (text) => assertAssemblesAlike(expandAll(text).join("\n"), TRIPLE, ["+v9.4a", "+sha3", "+aes"]);

toolTest("every AArch64 instruction that the assembler takes is encoded as by llvm-mc", MC_TOOLS, async () => {
  const lines = [...scalarSamples(), ...vectorSamples()];
  const { count, differences, agreed } = await compareEncodings(TRIPLE, ["-mattr=+all"], lines);
  // We leave it to the processor to say which system registers can be read, and which written.
  assert.deepEqual(differences.filter((line) => !/expected (read|writ)able system/.test(line)).slice(0, 20), []);
  assert.deepEqual([...MNEMONICS].filter((mnemonic) => !agreed.has(mnemonic) && !BRANCHES.test(mnemonic)), []);
  assert(count > 6000, `only ${count} samples were taken`);
});

toolTest("AArch64's branches, addresses and operators give llvm-mc's relocations", MC_TOOLS, () =>
  alike(`
    .text; .globl exported; start: nop; 1: exported: nop
    (b|bl) (start|1b|2f|outside|outside+8|exported|.|.+12|#-8)
    b.(eq|ne|hs|cs|lo|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le|al|nv) 1b; b(eq|cs|le) (2f|outside); B.NE 2f
    (cbz|cbnz) (w1|x2), (1b|outside); (tbz|tbnz) (w1, #3|x1, 63), (2f|outside)
    adr x1, (1b|2f+1|value|outside|.); adrp x1, (value|outside+16|:got:outside)
    add x1, x1, (:lo12:value|#:lo12:outside+16); add w1, w1, :lo12:value
    (ldrb w|ldrsh x|str w|ldr x|ldr q|str d)2, [x1, :lo12:value]; ldr x1, [x1, #:got_lo12:outside]
    (ldr w|ldr x|ldr s|ldr d|ldr q|ldrsw x)1, (2f|value); prfm pldl1keep, 2f; ldr x1, :got:outside
    movz x1, #:abs_g(3|2|1|0):outside; movk x1, :abs_g(2|1|0)_nc:value; movz x1, :abs_g1:0x12340000
    adrp x0, :gottprel:local; ldr x0, [x0, :gottprel_lo12:local]
    adrp x0, :tlsdesc:local; ldr x1, [x0, :tlsdesc_lo12:local]; add x0, x0, :tlsdesc_lo12:local; .tlsdesccall local; blr x1
    add x0, x0, #:tprel_hi12:local, lsl #12; add x0, x0, :tprel_lo12(|_nc):local; (ldrb w|ldr w|ldr q)1, [x0, :tprel_lo12_nc:local]
    movz x0, :tprel_g(2|1|0):local; movk x0, :tprel_g(1|0)_nc:local
    2: ret
    .data; .p2align 4; value: .xword outside, start; .word 2b - start, outside - .; .hword 1; .dword 2
    .section .tbss,"awT",%nobits; .p2align 4; local: .zero 16`));

toolTest("AArch64's operands may be spelled in every way, and may wait for later labels", MC_TOOLS, () =>
  alike(`
    .text; .arch armv9.4-a+sha3+aes; .arch_extension crc
    f: .cfi_startproc; STP FP, LR, [SP, -16]!; .cfi_def_cfa_offset 16; .cfi_offset (x29|w30|d8), -16; .cfi_def_cfa sp, 16
    count .req x3; lanes .req v4; same .req count; add count, same, count, LSL 2; ins lanes.s[1+1], w1; .unreq count
    ins v0.d[1], v1.d[0]; ld1 { v0.16B, v1.16B }, [x0], 32
    .equ ten, 10; mov x0, (ten|#ten * 2|'a'|~0xf); ldr x0, [x1, #ten - 2]; ccmp x0, ten, 0, eq
    mov x0, #2f - f; add x0, x0, 2f - f; ldr x0, [x1, 2f - f]
    .inst 0xd503201f, 0xd4200000 | 5 << 5; fmov d0, #1; fmov s0, 0.0; fcmp d0, #0.0
    ldr x0, =(0|0xffff0000|0x12345678|outside+8); ldr w1, =0x12345
    2: ret; .p2align 3; .ltorg; .cfi_endproc`));

Deno.test("the AArch64 assembler says what is wrong with an instruction", () => {
  const mistakes = [
    ["ptrue p0.b", /unknown instruction "ptrue"/],
    ["add v0.4s, v1.8b, v2.2d", /"add" does not take these operands/],
    ["add x0, x1, #4097", /does not fit|out of range/],
    ["mrs x0, nothing", /unknown system register "nothing"/],
    ["ldr x0, [w1]", /a base is an x register or sp/],
    ["ld2 {v0.4s, v2.4s}, [x0]", /consecutive registers/],
    ["bl f@plt", /no modifiers with "@"/],
    ["add x0, x1, outside", /"outside" is not defined/],
    ["tbz x0, #1, 1f; .skip 40000; 1:", /out of reach/],
    ["b 1f; .byte 0; 1:", /out of reach/],
  ];
  for (const [line, message] of mistakes) assert.match(errorOf(moduleOf(line), { triple: TRIPLE }).message, message);
});
