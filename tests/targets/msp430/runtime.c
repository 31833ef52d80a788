// The helpers that compiled code calls, and the memory in which a program leaves what it reports.
#include "programs/report.h"

u16 reported;
u64 reports[1000];

void report(u64 value) { reports[reported++] = value; }

#define HELPERS(U, S, multiply, divide_unsigned, remainder_unsigned, divide_signed, remainder_signed) \
  U multiply(U a, U b) {                                                                              \
    U sum = 0;                                                                                        \
    for (; b; b >>= 1, a <<= 1)                                                                       \
      if (b & 1) sum += a;                                                                            \
    return sum;                                                                                       \
  }                                                                                                   \
  U divide_unsigned(U a, U b) {                                                                       \
    U quotient = 0, bit = 1;                                                                          \
    for (; b < a && (S)b > 0; b <<= 1) bit <<= 1;                                                     \
    for (; bit; bit >>= 1, b >>= 1)                                                                   \
      if (a >= b) a -= b, quotient |= bit;                                                            \
    return quotient;                                                                                  \
  }                                                                                                   \
  U remainder_unsigned(U a, U b) { return a - multiply(divide_unsigned(a, b), b); }                   \
  S divide_signed(S a, S b) {                                                                         \
    U quotient = divide_unsigned(a < 0 ? -(U)a : a, b < 0 ? -(U)b : b);                               \
    return (a < 0) != (b < 0) ? -quotient : quotient;                                                 \
  }                                                                                                   \
  S remainder_signed(S a, S b) { return a - multiply(divide_signed(a, b), b); }

HELPERS(u16, s16, __mspabi_mpyi, __mspabi_divu, __mspabi_remu, __mspabi_divi, __mspabi_remi)
HELPERS(u32, s32, __mspabi_mpyl, __mspabi_divul, __mspabi_remul, __mspabi_divli, __mspabi_remli)
HELPERS(u64, s64, __muldi3, __udivdi3, __umoddi3, __divdi3, __moddi3)

void *memcpy(void *to, const void *from, unsigned count) {
  for (unsigned i = 0; i < count; i++) ((u8 *)to)[i] = ((const u8 *)from)[i];
  return to;
}

void *memset(void *to, int byte, unsigned count) {
  for (unsigned i = 0; i < count; i++) ((u8 *)to)[i] = byte;
  return to;
}
