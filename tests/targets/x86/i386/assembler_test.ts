import { assert } from "../../../deps.ts";
import { assertAssemblesAlike, errorOf, MC_TOOLS, moduleOf } from "../../../support/assembler.ts";
import { toolTest } from "../../../support/toolchain.ts";

const TRIPLE = "i686-linux-gnu";

const ATT = `.code32
  .cfi_startproc
  pushl %ebp; .cfi_def_cfa_offset 8; .cfi_offset %ebp, -8; .cfi_offset %eip, -4; .cfi_register %esi, %xmm1
  push %eax; pop %ebx; pushw %ax; pushl 4(%esp); popl (%eax); pushl $1; push $0xfffff000; pushl $away; push away
  pushf; pushfl; popfl; pusha; popal; push %ds; pushl %cs; pop %es; push %fs; pop %gs; mov %ax, %ds; movl %ds, %eax
  .cfi_endproc
  inc %eax; decl %edi; incw %cx; incb %ah; incl (%eax); decb %bl; daa; aas; aam; into; int $0x80; sysenter; iret; leave
  movl away, %eax; movl %eax, away+4; movb away, %al; movw %ax, away; movl away, %ecx; movl 0xfffffff0, %edx
  movl %gs:20, %eax; movl %gs:0, %ecx; movl %fs:away(,%eax,4), %ebx; leal 0x80000000(%eax), %eax; leal away, %esi
  movl $away, %eax; movl $away+8, 4(%esp); addl $away, %ecx; cmpl $5, away; imull $300, away, %edx; movl $0xffffffff, %eax
  call away; call away@PLT; calll *%eax; call *4(%eax); call *away; jmp *away(,%eax,4); jmp away; jmp away@PLT; jne away
  1: jecxz 1b; loop 1b; jmp 1b; call 2f
  2: popl %ebx; addl $_GLOBAL_OFFSET_TABLE_+(.-2b), %ebx; addl $_GLOBAL_OFFSET_TABLE_, %ecx; retl $4; ret; lret
  movl away@GOT(%ebx), %eax; call *away@GOT(%ebx); leal away@GOTOFF+4(%ebx), %eax; pushl away@GOT(%ebx)
  leal own@TLSGD(,%ebx,1), %eax; leal own@TLSLDM(%ebx), %eax; leal own@DTPOFF(%eax), %edx; movl own@GOTNTPOFF(%ebx), %eax
  movl own@INDNTPOFF, %eax; movl %gs:own@NTPOFF, %ecx; subl $own@TPOFF, %ecx; subl own@GOTTPOFF(%ebx), %eax
  leal own@TLSDESC(%ebx), %eax; call *own@TLSCALL(%eax)
  rep movsl; movsb (%esi), %es:(%edi); stosw; lock cmpxchg8b (%edi); lock incl (%eax); xchgl %eax, %ebx; cpuid; rdtsc
  inb (%dx), %al; outl %eax, $0x80; movl %cr0, %eax; mov %ebx, %cr3; movl %dr7, %ecx; lgdtl (%eax); lidt away; invlpg (%eax)
  ljmp $8, $away; lcall $0x10, $0x1234; ljmpl *(%eax); endbr32; monitor %eax, %ecx, %edx
  fldl away; fstps 4(%esp); movaps away, %xmm7; pshufd $1, away+16, %xmm0; vaddps (%eax,%ecx,8), %ymm1, %ymm2; movd %eax, %mm1
  .intel_syntax noprefix
  push dword ptr [ebp + 8]; pop ecx; call dword ptr [eax]; mov eax, dword ptr [away]; mov ecx, offset away; pushfd; popad
  .att_syntax
  .data
  .long away+1, away@GOTOFF, own@DTPOFF, away-.; .dc.a away; .word away`;

toolTest("32-bit assembly gives what llvm-mc does", MC_TOOLS, async () => {
  const { sections } = await assertAssemblesAlike(ATT, TRIPLE, ["+avx"]);
  assert(sections.find(({ name }) => name === ".text").relocations.length > 40);
});

Deno.test("what only 64-bit mode has is a mistake", () => {
  // deno-fmt-ignore
  const lines = [
    "movq %rax, %rbx", "movl %r8d, %eax", "movb %sil, %al", "movl (%rax), %eax", "leal away(%rip), %eax", "pushq $1",
    "addq $1, (%eax)", "cqto", "movaps %xmm8, %xmm0", "cmpxchg16b (%eax)", "swapgs", "movl away@GOTPCREL, %eax", ".code64",
    "movl (%bx), %eax", "pop %cs", "vpextrq $1, %xmm0, (%eax)",
  ];
  for (const line of lines) assert.match(errorOf(moduleOf(line), { triple: TRIPLE }).message, /Cannot assemble/, line);
});
