// As much of Linux as one thread of a static program needs. Addresses are physical, and memory is never reused.
#include <asm/unistd.h>
#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>

/** What bochs.ts puts on the disk, between the top of the stack and the input. The program follows. */
struct Boot {
  uint64_t stack, entry, heap, input, input_end, start, end;
};

enum { MOST_OUTPUT = 16 << 20 };
enum { PAGE = 4096, PRESENT = 1, WRITABLE = 2, PAGE_FAULT = 14, SET_FS = 0x1002, INPUT = 3 };

static struct Boot *const given = (struct Boot *)BOOT;
static uint64_t *const directory = (uint64_t *)0x3000, *const pages = (uint64_t *)0x100000;
static uint64_t printed, mapped, gates[64];

extern char system_call[], exceptions[];

static void write_register(uint32_t number, uint64_t value) {
  asm volatile("wrmsr" ::"c"(number), "a"(value), "d"(value >> 32));
}

static void copy(uint64_t to, uint64_t from, uint64_t bytes) {
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes)::"memory");
}

static void protect(uint64_t start, uint64_t bytes, int rights) {
  int flags = (rights ? PRESENT : 0) | (rights & PROT_WRITE ? WRITABLE : 0);
  for (uint64_t at = start; at < start + bytes && at < MEMORY; at += PAGE) pages[at / PAGE] = at | flags;
  asm volatile("mov %%cr3, %%rax; mov %%rax, %%cr3" ::: "rax", "memory");
}

/** Stops in Bochs's debugger, which saves `rsi` bytes of output. The status is the last of them. */
static _Noreturn void finish(int status) {
  *(char *)(OUTPUT + printed) = status;
  for (;;) asm volatile("xchg %%bx, %%bx" ::"S"(printed + 1) : "memory");
}

static long print(uint64_t text, uint64_t bytes) {
  if (printed + bytes >= MOST_OUTPUT) finish(255);
  copy(OUTPUT + printed, text, bytes);
  printed += bytes;
  return bytes;
}

static void report(const char *label, uint64_t number) {
  for (; *label; label++) print((uint64_t)label, 1);
  for (int shift = 28; shift >= 0; shift -= 4) print((uint64_t)&"0123456789abcdef"[number >> shift & 15], 1);
}

void fault(int vector, uint64_t *frame) {
  int has_code = vector == 8 || vector >= 10 && vector <= PAGE_FAULT || vector == 17;
  uint64_t address;
  asm("mov %%cr2, %0" : "=r"(address));
  report("\nException 0x", vector);
  report(" at 0x", frame[has_code]);
  if (vector == PAGE_FAULT) report(", touching 0x", address);
  finish(255);
}

static void out(uint16_t port, uint8_t value) {
  asm volatile("out %0, %1" ::"a"(value), "d"(port));
}

/** Reads the disk's next sectors. */
static void load(uint64_t to, uint64_t end) {
  enum { DATA = 0x1f0, COUNT = 0x1f2, SECTOR, DRIVE = 0x1f6, COMMAND, READ = 0x20, READY = 8 };
  static uint32_t next;
  for (; to < end; next++) {
    out(DRIVE, 0xe0);
    out(COUNT, 1);
    for (int i = 0; i < 3; i++) out(SECTOR + i, next >> 8 * i);
    out(COMMAND, READ);
    for (uint8_t status = 0; !(status & READY);) asm volatile("in %1, %0" : "=a"(status) : "d"((uint16_t)COMMAND));
    uint64_t words = 128;
    asm volatile("rep insl" : "+D"(to), "+c"(words) : "d"(DATA) : "memory");
  }
}

struct Boot *boot(void) {
  protect(PAGE, MEMORY, PROT_WRITE);
  for (int i = MEMORY / PAGE / 512 - 1; i >= 0; i--) directory[i] = (uint64_t)&pages[512 * i] | PRESENT | WRITABLE;
  protect(0, PAGE, PROT_NONE);
  for (int vector = 0; vector < 32; vector++) {
    uint64_t handler = (uint64_t)exceptions + 16 * vector;
    gates[2 * vector] = handler & 0xffff | 0x8e0000080000 | handler >> 16 << 48;
  }
  asm volatile("lidt %0" ::"m"((struct __attribute__((packed)) { uint16_t limit; void *base; }){sizeof gates - 1, gates}));
  write_register(0xc0000081, 8ul << 32);
  write_register(0xc0000082, (uint64_t)system_call);
  load(BOOT - PAGE, BOOT + PAGE);
  load(given->input, given->input_end);
  load(given->start, given->end);
  mapped = OUTPUT;
  return given;
}

long serve(uint64_t a, uint64_t b, uint64_t c, uint64_t d, int number) {
  switch (number) {
  case __NR_write:
    return print(b, c);
  case __NR_writev: {
    long total = 0;
    for (uint64_t *piece = (uint64_t *)b; c--; piece += 2) total += print(piece[0], piece[1]);
    return total;
  }
  case __NR_openat:
    return INPUT;
  case __NR_read:
    if (c > given->input_end - given->input) c = given->input_end - given->input;
    copy(b, given->input, c);
    given->input += c;
    return c;
  case __NR_brk:
    if (a > given->heap && a < mapped) given->heap = a;
    return given->heap;
  case __NR_mmap:
    if (d & MAP_FIXED || !(d & MAP_ANONYMOUS) || b + PAGE > mapped - given->heap) return -ENOMEM;
    mapped = mapped - b & -PAGE;
    protect(mapped, b, c);
    return mapped;
  case __NR_munmap:
  case __NR_mprotect:
    protect(a, b, number == __NR_munmap ? PROT_NONE : c);
    return 0;
  case __NR_arch_prctl:
    if (a != SET_FS) return -EINVAL;
    write_register(0xc0000100, b);
    return 0;
  case __NR_futex:
    return 0;
  case __NR_exit:
  case __NR_exit_group:
    finish(a);
  case __NR_tgkill:
    finish(128 + c);
  }
  return -ENOSYS;
}
