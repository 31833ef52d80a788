// Starts a program on qemu's MPS2 boards, and gives it what Debian's libgcc has only for processors with doubles.
typedef unsigned u32;
typedef unsigned long long u64;
#define REGISTER(address) (*(volatile u32 *)(address))

int main(void);

void emit(unsigned char byte) { REGISTER(0x40004000) = byte; }

// qemu ends when the board is reset.
static void stop(void) {
  for (;;) REGISTER(0xe000ed0c) = 0x05fa0004;
}

static void reset(void) {
  REGISTER(0x40004008) = 1;          // The UART sends.
  REGISTER(0xe000ed88) = 0xf << 20;  // Any float unit is on.
  main();
  emit(0);
  stop();
}

void fault(void) {
  emit(1);
  stop();
}

void handler(void) __attribute__((weak, alias("fault")));
void raise(void) __attribute__((alias("fault")));

// The handler serves PendSV and SysTick.
__attribute__((section(".vectors"))) void *const vectors[16] = {
    (void *)0x20100000, reset, [2 ... 13] = fault, handler, handler};

static u64 truncated(u64 significand, int exponent) {
  return exponent >= 0 ? significand << exponent : exponent > -64 ? significand >> -exponent : 0;
}
u64 __aeabi_d2ulz(u64 bits) { return truncated(bits << 12 >> 12 | 1ull << 52, (bits >> 52 & 2047) - 1075); }
u64 __aeabi_f2ulz(u32 bits) { return truncated(bits << 9 >> 9 | 1 << 23, (bits >> 23 & 255) - 150); }
u64 __aeabi_d2lz(u64 bits) { return bits >> 63 ? -__aeabi_d2ulz(bits) : __aeabi_d2ulz(bits); }
u64 __aeabi_f2lz(u32 bits) { return bits >> 31 ? -__aeabi_f2ulz(bits) : __aeabi_f2ulz(bits); }

// llc's code calls these.
void __aeabi_memcpy(volatile char *to, const char *from, u32 count) {
  while (count--) *to++ = *from++;
}
void __aeabi_memclr(volatile char *to, u32 count) {
  while (count--) *to++ = 0;
}
#define ALIGNED(name, bytes) void name##bytes() __attribute__((alias(#name)));
ALIGNED(__aeabi_memcpy, 4) ALIGNED(__aeabi_memcpy, 8) ALIGNED(__aeabi_memclr, 4) ALIGNED(__aeabi_memclr, 8)

// The one thread's variables follow the two words that it points at.
__attribute__((naked)) void __aeabi_read_tp(void) { asm("mov r0, #0x20000000\nbx lr"); }

// Only one thread runs. clang lets nothing be defined under these names.
#pragma redefine_extname load __atomic_load
#pragma redefine_extname store __atomic_store
#pragma redefine_extname compare_exchange __atomic_compare_exchange
void load(u32 size, char *place, char *value) { __aeabi_memcpy(value, place, size); }
void store(u32 size, char *place, char *value) { __aeabi_memcpy(place, value, size); }
_Bool compare_exchange(u32 size, char *place, char *expected, char *desired) {
  u32 same = 0;
  while (same < size && place[same] == expected[same]) same++;
  __aeabi_memcpy(same == size ? place : expected, same == size ? desired : place, size);
  return same == size;
}

// Nothing is thrown.
void __gcc_personality_v0() __attribute__((alias("fault")));
void _Unwind_Resume() __attribute__((alias("fault")));
void __aeabi_unwind_cpp_pr0() __attribute__((alias("fault")));
void __aeabi_unwind_cpp_pr1() __attribute__((alias("fault")));
