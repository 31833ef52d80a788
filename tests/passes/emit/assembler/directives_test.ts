/** The assembler's front end against llvm-mc, on x86-64. */

import { compile } from "../../../../mod.ts";
import { assert, fc } from "../../../deps.ts";
import { assertAssemblesAlike, errorOf, MC_TOOLS, moduleOf } from "../../../support/assembler.ts";
import { toolTest } from "../../../support/toolchain.ts";

const TEXTS = {
  "data": String.raw`
    .data
    .byte 1, -1, 'a', '\n', ';', '#', 0b101, 017, 0xFF; .short 1, 65535; .word 2; .long -1, 0xffffffffffffffff; .int 3UL
    .quad -1, 0x123456789abcdef0; .octa 0x112233445566778899aabbccddeeff00; .2byte 1; .4byte 2; .8byte s; .dc.a s + 1
    .ascii "a;b#c" "d", "\0\101\x41\t\"\\é"; .asciz "x", ""; .string "/* no comment */" /* a comment
    that goes on */ ; .byte 7 // and another
    .float 1.5, -0.1, inf, -inf, nan, 1e10, 3; .double 0.1, -0.0, .5; .uleb128 0, 300, -1; .sleb128 -65, 64
    .zero 3; .skip 2, 0xaa; .space 1; .fill 2, 2, 0x1234; .fill 1, 8, -1; .fill 3; .org . + 2, 9; .org 0x100; . = . + 1
    .bss; .zero 100; .long 0; .balign 64, 0; .ascii "\0"; .skip 1 << 32`,
  "expressions": String.raw`
    .data
    .quad 1 + 2 * 3, 1 | 2 + 3, 1 << 4 + 1, -7 / 2, -7 % 2, -8 >> 1, ~5, !0, !7, 5 ! 3, 6 ^ 3 & 1, - - 1, +2, (1 + 2) * 3
    .quad 1 < 2, 2 <= 1, 1 == 1, 1 != 1, 1 <> 2, 1 && 2, 0 || 0, 1 + 1 == 2, 1 || 0 && 0
    a: .long b - a, (b - a) / 4, a - ., s - ., s + (b - a), c - a + 1, . - a; b: .quad .La, ., later * 2
    .La: c = b + 8
    later = 21; i = 0; .long i; i = i + 1; .long i; .set i, i * 10; .long i; .equ j, i; .equiv k, j + 1; .long k
    .uleb128 2f - 1f; 1: .skip 200; 2: .sleb128 1b - 2b; "odd name": .quad "odd name", "an outsider"`,
  "alignment": String.raw`
    nop; .p2align 4; nop; .balign 8, 0xcc; nop; .align 4; nop; .p2align 5,,4; jmp 1f; .p2align 5,,30; 1: .nops 7; .nops 9, 4
    .data; .byte 1; .align 8; .byte 1; .balign 4, 7; .short 1; .balignw 8, 0x1234; .byte 1; .p2align 4,,3; .byte 2`,
  "sections": String.raw`
    .section .rodata; .byte 1; .section .text.f; nop; .section .data.rel.ro; .byte 1; .section .bss.x; .zero 4
    .section plain; .byte 1; .section "with-dash", "aw"; .byte 2; .previous; .byte 3; .section .note.x, "a", @note; .long 0
    .pushsection .init_array.00100; .quad f; .pushsection .tdata, "awT", %progbits; t: .long 1; .popsection; .quad f; .popsection
    .long 1; .section .rodata.str1.1, "aMS", @progbits, 1; .Ls: .asciz "text"; .section .rodata.cst4, "aM", @progbits, 4; .long 1
    .section .text.g, "axG", @progbits, g, comdat; .weak g; g: ret; .pushsection .data.g, "aw?"; .byte 1; .popsection
    .section kept, "aR"; .byte 1; .section linked, "ao", @progbits, g; .byte 1; .section zeros, "aw", @nobits; .zero 8
    .text; f: nop; .subsection 2; ud2; .text 1; hlt; .text; ret; .ident "a compiler"; .file "x.c"
    .section .note.GNU-stack, "", @progbits`,
  "symbols": String.raw`
    .globl f, g; .type f, @function; .hidden f; f: jmp 1f; 1: ret; .size f, . - f; .protected g; .type g STT_FUNC; g: ret
    .weak w; .type w, %object; w: .long 0; .size w, 4; .weak missing; .quad missing; .globl alias; .set alias, f; inner = f + 1
    .globl number; number = -5; .comm shared, 16, 8; .local own; .comm own, 4, 4; .lcomm other, 8; .extern elsewhere
    .weakref maybe, optional; .quad maybe, alias, inner, shared, own; .set renamed, original; .quad renamed
    .Lmine = w; .quad .Lmine
    .symver old, old@V1; call old; .symver g, api@@V2; .type pick, @gnu_indirect_function; .globl pick; pick: ret; call pick
    .reloc ., BFD_RELOC_NONE, wanted; nop`,
  "conditionals": String.raw`
    .data; X = 2; here:
    .if X == 1; .byte 1; .elseif X == 2; .byte 2; .if 0; nonsense; .else; .byte 3; .endif; .else; .byte 4; .endif
    .if 0; .if unknown; .else; .byte 5; .endif; skipped:; .endif; .ifdef here; .byte 6; .endif; .ifndef there; .byte 7; .endif
    .ifc a, a; .byte 8; .endif; .ifnc %rax,%rbx; .byte 9; .endif; .ifb; .byte 10; .endif; .ifnb x; .byte 11; .endif
    .ifeq X - 2; .byte 12; .endif; .ifge -1; .byte 13; .endif; .iflt -1; .byte 14; .endif; .ifeqs "a", "a"; .byte 15; .endif
    .ifnes "a", "a"; .byte 16; .endif; .if . - here > 3; .byte 17; .endif; .ifne X; .byte 18; .endif; there:`,
  "macros and repetition": String.raw`
    .macro pair a, b=7, rest:vararg
      .byte \a, \b
      .ifnb \rest
        pair \rest
      .endif
    .endm
    pair 1; pair 1 2; pair 1 + 2, 3 * 4; pair b=1, a=2; pair 1, 2, 3, 4, 5; pair (1 + 2) 4
    .macro routine name:req, size
      .globl \name; \name: .L\name\()_\@: mov\size $1, (%rax); jmp .L\name\()_\@
    .endm
    routine first, l; routine second q
    .macro text s; .ascii "\s"; .exitm; .byte 1; .endm; text "a, b"; .purgem text; .macro text; .byte 2; .endm; text
    .macro outer n; .macro inner\n; .byte \n; .endm; .endm; outer 3; inner3
    i = 0
    .rept 3; .rept 2; .byte i; i = i + 1; .endr; 1: jmp 1b; .endr; .rept 0; nonsense; .endr
    .irp reg, rax, rbx; push %\reg; .endr; .irpc digit, 123; .byte \digit; .endr`,
  "a kernel's alternatives": String.raw`
    661: jmp 9f; 662: .skip -(((665f - 664f) - (662b - 661b)) > 0) * ((665f - 664f) - (662b - 661b)), 0x90; 663:
    .pushsection .altinstructions, "a"; .long 661b - ., 664f - .; .byte 663b - 661b, 665f - 664f; .popsection
    .pushsection .altinstr_replacement, "ax"; 664: jmp far; lfence; 665: .popsection
    .fill 8 - (663b - 661b) + 2, 1, 0xcc; 9: ret`,
  "a table of code at fixed offsets": String.raw`
    .balign 8; table: .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12; .balign 8; .org table + \n * 8; jmp 1f; .endr; 1: ret`,
  "call frames": String.raw`
    .cfi_sections .eh_frame
    f: .cfi_startproc; push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbp, 0; mov %rsp, %rbp; .cfi_def_cfa_register rbp
    .cfi_remember_state; jmp 1f; .skip 300; 1: .cfi_offset 3, -24; .cfi_register r12, r13; .cfi_offset r14, 8; nop
    .cfi_def_cfa rsp, 32; .cfi_restore rbx; nop; .cfi_same_value r12; .cfi_undefined %rip; .cfi_val_offset r15, -16; nop
    .cfi_restore_state; nop; .cfi_escape 0x0f, 2, 0x77, 8; ret; .cfi_endproc
    g: .cfi_startproc simple; .cfi_signal_frame; .cfi_personality 0x9b, p; .cfi_lsda 0x1b, table; .cfi_def_cfa 7, 16; nop
    .cfi_def_cfa_offset 8; ret; .cfi_endproc`,
};

for (const [topic, text] of Object.entries(TEXTS)) {
  toolTest(`llvm-mc agrees on ${topic}`, MC_TOOLS, async () => {
    const { sections, frames } = await assertAssemblesAlike(text);
    assert(sections.length > 0 && frames.length > 0 === text.includes(".cfi"));
  });
}

Deno.test("a mistake is refused with its statement and the reason", () => {
  const cases = {
    ".frobnicate": 'unknown directive ".frobnicate"',
    ".byte 256": "out of range",
    ".byte 2f - 1f; 1: .skip 256; 2:": "out of range",
    ".long 1 2": "expected the end of the statement",
    ".long 1 / 0": "divides by zero",
    "jmp 1f": '"1f" is not defined',
    ".quad .Lnowhere": '".Lnowhere" is not defined',
    "a: a:": '"a" is already defined',
    ".long a * 2": "only + and - apply",
    ".long a + b": "no relocation",
    "a: .data; .long s - a": "another section",
    "a = b; b = a; .long a": "defined by itself",
    ".if later; .endif; later = 1": "known by now",
    ".if 1": 'no ".endif"',
    ".rept 2": 'no ".endr"',
    ".popsection": 'no ".pushsection"',
    ".bss; nop": "only zeros",
    ".balign 3": "power of two",
    "nop; .org 0": "backward",
    "1: .skip 2f - 1b + 1; 2:": "never settles",
    '.incbin "file"': "reads no files",
    '.error "too big"': "too big",
    ".cfi_offset 3, -16": ".cfi_startproc",
    ".cfi_startproc": 'no ".cfi_endproc"',
    ".macro m; m; .endm; m": "Past the limit on the nesting",
    ".rept 1 << 40; nop; .endr": "Past the limit",
    [String.raw`.macro m a; m \a\a\a\a; .endm; m x`]: "Past the limit",
    ".skip 1 << 40": "Past the limit",
    [`.long ${"(".repeat(5000)}`]: "operands",
  };
  for (const [text, reason] of Object.entries(cases)) {
    const { message, line } = errorOf(moduleOf(`# a comment\n${text}`));
    assert(message.includes(reason) && line === 2, `${text}: ${line}: ${message}`);
  }
});

Deno.test("scrambled assembly gives an object or an error", () => {
  const statements = Object.values(TEXTS).join("\n").replace("1 << 32", "1").split(/[;\n]/);
  const tokens = statements.flatMap((statement) => statement.match(/[\w.]+|\S/g) ?? []);
  const changed = fc.tuple(fc.constantFrom(...statements), fc.nat(), fc.constantFrom(...tokens))
    .map(([statement, at, token]) => statement.split(" ").toSpliced(at % 6 + 1, at % 2, token).join(" "));
  const texts = fc.array(fc.oneof(changed, fc.constantFrom(...statements)), { minLength: 1, maxLength: 4 });
  for (const lines of fc.sample(fc.noBias(texts), { seed: 5, numRuns: 1500 })) {
    const result = compile(moduleOf(lines.join("\n")), { fileType: "obj" });
    assert(result._tag === "Right" || /^(Cannot|Past the limit)/.test(result.left.message), lines.join("\n"));
  }
});
