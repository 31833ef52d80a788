# The firmware: from the processor's reset to long mode, and the ways into the kernel. All runs in ring 0.

.set ROM, 0xf0000
.set TABLES, 0x1000
.set KERNEL_STACK, 0x80000
.set CODE_SELECTOR, 8

.section .reset, "ax"
.code16
  ljmp $ROM >> 4, $0
  .balign 16

.section .start, "ax"
start:
  # Three levels of tables, which map the first 2 MB until the kernel has made its own.
  movl $TABLES + 0x1003, TABLES
  movl $TABLES + 0x2003, TABLES + 0x1000
  movl $0x83, TABLES + 0x2000
  mov $TABLES, %eax
  mov %eax, %cr3
  mov $0x40620, %eax        # PAE, FXSAVE, SSE's exceptions and XSAVE
  mov %eax, %cr4
  mov $0xc0000080, %ecx     # EFER: long mode and `syscall`
  mov $0x101, %eax
  xor %edx, %edx
  wrmsr
  lgdtl %cs:segments - start
  mov $0x80010023, %eax     # Paging, write protection, the x87 and protected mode
  mov %eax, %cr0
  ljmpl $CODE_SELECTOR, $long_mode

.code64
long_mode:
  mov $KERNEL_STACK, %esp
  mov $13, %eax             # XCR0: what the processor has of the state of the x87, SSE, AVX and AVX-512
  xor %ecx, %ecx
  cpuid
  and $0xe7, %eax
  xor %ecx, %ecx
  xor %edx, %edx
  xsetbv
  fninit
  call boot
  mov (%rax), %rsp
  xor %edx, %edx
  jmp *8(%rax)

.globl system_call
system_call:
  mov %rsp, KERNEL_STACK
  mov $KERNEL_STACK, %esp
  .irp register, rcx, r11, r9, r8, r10, rdx, rsi, rdi
  push %\register
  .endr
  mov %r10, %rcx
  mov %rax, %r8
  call serve
  .irp register, rdi, rsi, rdx, r10, r8, r9
  pop %\register
  .endr
  popf
  pop %rcx
  pop %rsp
  jmp *%rcx

# Sixteen bytes for each exception.
.balign 16
.globl exceptions
exceptions:
.set vector, 0
.rept 32
  .balign 16
  mov $vector, %edi
  mov %rsp, %rsi
  jmp fault
  .set vector, vector + 1
.endr

.balign 8
segments:
  .word 15
  .long segments
  .word 0
  .quad 0x00209b0000000000
