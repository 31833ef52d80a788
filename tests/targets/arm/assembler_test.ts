import { compile, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { assertAssemblesAlike, contentsOf, errorOf, MC_TOOLS, moduleOf } from "../../support/assembler.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";
import { rowSamples } from "./row_samples.ts";

const TRIPLE = "armv7-linux-gnueabihf";
const SLOT_BYTES = 16;

/** No one processor has it all. */
const PROCESSORS = [
  [/\b([ix]psr|[mp]sp|psplim|primask|basepri\w*|faultmask|control)\b/, "thumbv8m.main"],
  [/\bp\d+,/, "armv7"],
  [/./, "armv8.6a", "-mattr=+crypto,+fullfp16,+crc,+trustzone,+virtualization,+ras,+neon,+mp"],
];

for (const mode of [".arm", ".thumb"]) {
  toolTest(`every row of the tables is encoded as llvm-mc does (${mode})`, MC_TOOLS, () =>
    inFolder(async (folder) => {
      const { samples, unreached } = rowSamples(mode === ".thumb", 2);
      assert.deepEqual(unreached, []);
      const [source, ours, theirs] = ["in.s", "ours.o", "theirs.o"].map((name) => join(folder, name));
      const groups = Map.groupBy(samples, (sample) => PROCESSORS.find(([pattern]) => pattern.test(sample)));
      for (const [[, triple, ...flags], statements] of groups) {
        const text = [mode, ...statements.map((each) => `1: ${each}; .balign ${SLOT_BYTES}`), "1: nop\n"].join("\n");
        await Deno.writeTextFile(source, text);
        await execute([
          "llvm-mc-22",
          `-triple=${triple}`,
          ...flags,
          "--no-warn",
          "-filetype=obj",
          source,
          "-o",
          theirs,
        ]);
        await Deno.writeFile(ours, unwrap(compile(moduleOf(text), { triple: TRIPLE, fileType: "obj" })));
        const [actual, expected] = (await Promise.all([ours, theirs].map(contentsOf))).map(({ sections }) =>
          sections[0]
        );
        const slot = ({ bytes }, i) => bytes.slice(2 * SLOT_BYTES * i, 2 * SLOT_BYTES * (i + 1));
        assert.deepEqual(statements.filter((_, i) => slot(actual, i) !== slot(expected, i)), []);
        assert.deepEqual(actual.relocations, expected.relocations);
      }
    }));
}

const EITHER_SET = `
  base .req r4
  .set limit, 40
  start: add base, #limit * 2
  ADDS R0, A2, V1
  sub sp, sp, 8
  orr r0, r1, #(9f - 8f)
  ldr r1, [base, #-limit]
  svc 0
  mov r2, r3, ASL #3
  vadd.s32 q0, q1
  vand.u8 d0, d1, d2
  vld1.f32 {q1}, [r0, :128]!
  vmov.d d0, d1
  ldr r0, =0x12345678
  ldr r9, =-2
  ldr r1, =away + 4
  ldr r2, =0x1234
  bl away(PLT)
  blx away
  b away + 8
  movw r0, :lower16:(9f - 8f)
  movt r0, :upper16:later
  .balign 4
  .ltorg
  8: .word away(GOT), away(GOTOFF), away(GOT_PREL) + (. - 8b), away(target1), away(TARGET2), away(prel31), away(sbrel)
  .word own(TPOFF), own(GOTTPOFF), own(TLSGD), own(tlsldm), own(tlsldo), away - .
  .short 1, 2
  9: adr r0, 8b
  .unreq base
  .symver start, start@V1
  .set later, 0x87654321`;

toolTest("llvm-mc agrees on operands, literals and relocations", MC_TOOLS, async () => {
  await assertAssemblesAlike(EITHER_SET, TRIPLE, ["+neon"]);
  await assertAssemblesAlike(`.thumb\n${EITHER_SET}`, TRIPLE, ["+neon"]);
});

toolTest("llvm-mc agrees on which branches and loads are short", MC_TOOLS, async () => {
  const over = (instruction, bytes) => `.balign 4; ${instruction} 1f; .skip ${bytes}; 1: nop`;
  const back = (instruction, bytes) => `1: .skip ${bytes}; ${instruction} 1b`;
  await assertAssemblesAlike(
    [
      ".thumb",
      ...[256, 258, 0x40010].map((bytes) => over("beq", bytes)),
      ...[2048, 2050, 0x400010].map((bytes) => over("b", bytes)),
      ...[252, 254, 0x40010].map((bytes) => back("bne", bytes)),
      ...[2044, 2046].map((bytes) => back("b", bytes)),
      ...[2, 4, 1022, 1026].flatMap((bytes) => [over("ldr r0,", bytes), over("adr r1,", bytes)]),
      ...[2, 64, 128].map((bytes) => over("cbz r3,", bytes)),
      "cbnz r0, 1f; 1:",
      "itete mi; movmi r0, #1; addpl r0, r1, r2; .inst.n 0x3001; bpl 2f; 2: .inst 0xf3af8000",
    ].join("\n"),
    TRIPLE,
  );
});

toolTest("llvm-mc agrees on unwind tables", MC_TOOLS, () => {
  const frames = [
    ".cantunwind",
    "",
    ".save {r4-r7, lr}; .pad #8",
    ".save {r0-r3}; .save {r4, r6, r11, lr}; .vsave {d8-d11}; .pad #0x180",
    ".pad #16; .save {r4, r5, r11, lr}; .setfp r11, sp, #8; .vsave {d14-d17}; .pad #64",
    ".save {r7, lr}; .setfp r7, sp; .pad #0x2000",
    ".save {lr}; .pad #0x2000",
    ".personality away; .save {r4, lr}; .handlerdata; .word 7",
    ".save {r4, lr}; .handlerdata; .word 0",
  ];
  const text = frames.map((frame, i) => `f${i}: .fnstart; bx lr; ${frame}; .fnend`).join("\n");
  return assertAssemblesAlike(
    `${text}\n.section .text.other,"ax"; .balign 4\n.fnstart; nop; .cantunwind; .fnend`,
    TRIPLE,
  );
});

const { machine, programs } = machineFor("arm");

toolTest("assembly in either set calls, and is called by, compiled code", programs, async () => {
  const assembly = moduleOf(`
    .thumb
    .thumb_func
    triple: add r0, r0, r0, lsl #1
      .balign 16
      bx lr
    .globl nine
    .type nine, %function
    nine: push {r4, lr}
      bl triple
      adr r1, triple
      blx r1
      bl increment
      pop {r4, pc}
    untyped: b triple
    .weak handler
    .thumb_set handler, untyped
    .arm
    .type increment, %function
    increment: add r0, #1
      bx lr
    .globl thrice
    .type thrice, %function
    thrice: b triple
    .globl relative
    .type relative, %function
    relative: ldr r1, 2f
      1: add r1, pc
      bx r1
      2: .word triple - (1b + 8)
    .data
    .globl pointer
    pointer: .word handler`);
  const ir = `${assembly}
    define i32 @inline(i32 %x) {
      %y = call i32 asm "ldr $0, =0x12340000; cmp $1, #5; it eq; addeq $0, $0, $1", "=&r,r,~{cc}"(i32 %x)
      ret i32 %y
    }`;
  const c = `#include <stdio.h>
    int nine(int), thrice(int), relative(int), inline_(int) __asm__("inline");
    extern int (*pointer)(int);
    int main(void) { printf("%d %d %d %d %x", nine(2), thrice(3), relative(4), pointer(5), inline_(5)); }`;
  assert.equal(await machine.run(ir, { c, options: { fileType: "obj" } }), "19 9 12 15 12340005");
});

Deno.test("a mistake in ARM's assembly is refused with the reason", () => {
  for (
    const [text, reason] of [
      ["frobnicate r0", 'unknown instruction "frobnicate"'],
      ["add r0, r1, #0x101", "out of range"],
      ["add r0, [r1]", "does not take these operands"],
      ["ldr r0, [r1", "brackets do not match"],
      ["ldr r0, [r0], #4", "out of range"],
      ["push {}", "does not take these operands"],
      ["mov r0, #missing", '"missing" is not defined'],
      ["movw r0, #:lower16:(away + 0x8000)", "no room"],
      ["dmbeq ish", "or this suffix"],
      [".thumb; moveq r0, r1", "needs an IT block"],
      [".thumb; it eq; movne r0, r1", "not the one that its IT block gives it"],
      [".thumb; itt eq; bxeq lr; nopeq", "the last of its IT block"],
      [".thumb; adds.n r8, r1, r2", "out of range"],
      [".thumb; cbz r0, 1f; .skip 200; 1:", "out of reach"],
      [".syntax divided", "only the unified syntax"],
      [".save {r4}", '".fnstart"'],
      [".fnstart", 'no ".fnend"'],
    ]
  ) assert.ok(errorOf(moduleOf(text), { triple: TRIPLE }).message.includes(reason), text);
});
