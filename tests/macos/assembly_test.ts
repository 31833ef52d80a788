/** Inline and module assembly for Apple's systems does the same through the built-in assembler as through clang's. */

import { assert } from "../deps.ts";
import { MACS, macTest } from "../support/mac.ts";
import { outcome } from "../support/outcome.ts";

const DATA = `
  .subsections_via_symbols
  .section __DATA, __mine, regular, no_dead_strip
  .align 3
  .private_extern _first
  _first: .quad 1
  Lsecond: .quad 2
  .const_data
  .p2align 3
  .globl _pointers
  _pointers: .quad Lsecond, _compiled + 8, Ltext
  .cstring
  Lother: .asciz "other"
  Ltext: .asciz "%ld "
  .zerofill __DATA,__bss,_room,64,6
  .lcomm _local,8,3
  .comm _merged,8,3
  .tbss _each$tlv$init,8,3
  .tlv
  .globl _each
  _each: .quad __tlv_bootstrap, 0, _each$tlv$init
  .weak_reference _missing
  .text
  .globl _sum, _relay
  .weak_definition _relay
  .p2align 2`;

const CODE = {
  aarch64: `
    _helper: add x0, x0, #100 %% ret ; A comment, with a ret in it.
    _sum:
      adrp x1, _first@PAGE
      ldr x0, [x1, _first@PAGEOFF]
      adrp x1, Lsecond@PAGE
      add x1, x1, Lsecond@PAGEOFF
      ldr x1, [x1]
      add x0, x0, x1
      adrp x1, _compiled@PAGE + 8
      ldr x1, [x1, _compiled@PAGEOFF + 8]
      add x0, x0, x1
      adrp x1, _missing@GOTPAGE
      ldr x1, [x1, _missing@GOTPAGEOFF]
      add x0, x0, x1
      b _helper
    _relay:
      .cfi_startproc
      stp x29, x30, [sp, #-16]!
      .cfi_def_cfa_offset 16
      .cfi_offset w30, -8
      .cfi_offset w29, -16
      adrp x0, _each@TLVPPAGE
      ldr x0, [x0, _each@TLVPPAGEOFF]
      ldr x1, [x0]
      blr x1
      mov x1, #7
      str x1, [x0]
      bl _throw
      .cfi_endproc
    .const
    .globl _slot
    _slot: .long _compiled@GOT - .`,
  x86_64: `
    _helper: addq $100, %rax; ret ## A comment.
    _sum:
      movq $3, _room(%rip)
      movb $4, _room+8(%rip)
      movq _first(%rip), %rax
      addq Lsecond(%rip), %rax
      addq _compiled+8(%rip), %rax
      addq _missing@GOTPCREL(%rip), %rax
      addq _room(%rip), %rax
      addq _room+8(%rip), %rax
      subq $7, %rax
      jmp _helper
    _relay:
      .cfi_startproc
      pushq %rbx
      .cfi_def_cfa_offset 16
      .cfi_offset %rbx, -16
      movq _each@TLVP(%rip), %rdi
      callq *(%rdi)
      movq $7, (%rax)
      callq _throw
      .cfi_endproc
    .const
    .globl _slot
    _slot: .long _compiled@GOTPCREL + 4`,
};

const INLINE = {
  aarch64: "adrp $0, ${1}@PAGE ${:comment} page\\0Aldr $0, [$0, ${1}@PAGEOFF]\\0Acbnz $0, 1f\\0Abrk #1\\0A1:",
  x86_64: "movq ${1:c}(%rip), $0 ${:comment} load\\0Atestq $0, $0\\0Ajnz 1f\\0Aud2\\0A1:",
};

const moduleFor = (name) => `
  ${`${DATA}${CODE[name]}`.split("\n").map((line) => `module asm "${line.replaceAll('"', "\\22")}"`).join("\n")}
  @compiled = dso_local global [2 x i64] [i64 10, i64 20]
  @pointers = external global [3 x ptr]
  @slot = external global i32
  @merged = external global i64
  @each = external thread_local global i64
  @_ZTIi = external constant ptr
  declare i32 @printf(ptr, ...)
  declare i64 @sum()
  declare void @relay()
  declare ptr @__cxa_allocate_exception(i64)
  declare void @__cxa_throw(ptr, ptr, ptr)
  declare i32 @__gxx_personality_v0(...)
  define void @throw() {
    %exception = call ptr @__cxa_allocate_exception(i64 4)
    call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
    unreachable
  }
  define void @show(i64 %n) noinline {
    %format = load ptr, ptr getelementptr (ptr, ptr @pointers, i64 2)
    call i32 (ptr, ...) @printf(ptr %format, i64 %n)
    ret void
  }
  define void @peek(ptr %p) noinline { %n = load i64, ptr %p  call void @show(i64 %n)  ret void }
  define void @follow(ptr %p) noinline { %q = load ptr, ptr %p  call void @peek(ptr %q)  ret void }
  define i32 @main() personality ptr @__gxx_personality_v0 {
    %sum = call i64 @sum()
    call void @show(i64 %sum)
    call void @follow(ptr @pointers)
    call void @follow(ptr getelementptr (ptr, ptr @pointers, i64 1))
    call void @peek(ptr @merged)
    %distance = load i32, ptr @slot
    %entry = getelementptr i8, ptr @slot, i32 %distance
    call void @follow(ptr %entry)
    %inline = call i64 asm "${INLINE[name]}", "=r,${name === "aarch64" ? "S" : "Ws"},~{cc}"(ptr @compiled)
    call void @show(i64 %inline)
    invoke void @relay() to label %out unwind label %pad
  pad:
    landingpad {ptr, i32} catch ptr null
    call void @peek(ptr @each)
    br label %out
  out:
    ret i32 0
  }`;

macTest(
  "assembly reaches its own data, the compiler's and the threads', and exceptions pass through it",
  async (mac) => {
    for (const options of [{ fileType: "asm" }, { optLevel: 2 }, { optLevel: 0 }]) {
      assert.equal(await mac.run(moduleFor(mac.name), { options }), "123 2 20 0 10 10 7 ", JSON.stringify(options));
    }
  },
);

Deno.test("what belongs to another format is refused", () => {
  const [intel, arm] = MACS.map(({ triple }) => triple);
  for (
    const [triple, text, message] of [
      [intel, ".section .rodata", /a name like "__DATA,__mine"/],
      [intel, ".section __TEXT,__stubs,symbol_stubs,pure_instructions,6", /has no "symbol_stubs"/],
      [intel, "movq _a@GOTTPOFF(%rip), %rax", /no relocation/],
      [arm, ".symver _a, _a@V1", /no such directive/],
      [arm, "b.eq _elsewhere", /no relocation/],
      [arm, "adrp x0, _a@GOTPAGE + 8", /no room for the offset/],
      ["aarch64-linux-gnu", "adrp x0, a@PAGE", /no modifiers/],
      ["x86_64-linux-gnu", "movq a@TLVP(%rip), %rdi", /no relocation/],
    ]
  ) assert.match(outcome(`module asm "${text}"`, { triple, fileType: "obj" }), message);
});
