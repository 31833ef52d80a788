#include "report.h"

static volatile u64 values[] = {0, 1, 7, -1, -100, 0x80, 0x8000, 0x7fff0001, 0x80000000, 0x123456789abcdef5, 1ull << 63};
static u64 digest;

static APART void mix(u64 value) { digest = (digest << 7 | digest >> 57) + value; }

#define EXERCISE(T, bits)                                                                                 \
  static APART void both_##T(T a, T b) {                                                                  \
    u8 count = b & bits - 1;                                                                              \
    mix((T)(a + b)), mix((T)(a - b)), mix((T)(a * b)), mix((T)(a & ~b)), mix((T)(a | b)), mix((T)(a ^ b)); \
    mix((T)(a << count)), mix((T)(a >> count)), mix(a < b), mix(a <= b), mix(a == b), mix(a > b ? a : b); \
    if (b != 0 && b != (T)-1) mix((T)(a / b)), mix((T)(a % b));                                           \
  }                                                                                                       \
  static APART void one_##T(T a) {                                                                        \
    mix((T)-a), mix((T)~a), mix(!a), mix((T)(a * 10)), mix((T)(a / 7)), mix((T)(a % 4)), mix(a > 5);      \
    mix((T)(a << 3)), mix((T)(a >> 1)), mix((T)(a >> bits - 1)), mix((T)(a << bits / 2 + 1));             \
    mix((s8)a), mix((u8)a), mix((s16)a), mix((u16)a), mix((s32)a), mix((u32)a);                           \
  }                                                                                                       \
  static void all_##T(void) {                                                                             \
    for (u8 i = 0; i < COUNT(values); i++) {                                                              \
      one_##T(values[i]);                                                                                 \
      for (u8 j = 0; j < COUNT(values); j++) both_##T(values[i], values[j]);                              \
      report(digest);                                                                                     \
    }                                                                                                     \
  }

EXERCISE(u8, 8) EXERCISE(s8, 8) EXERCISE(u16, 16) EXERCISE(s16, 16)
EXERCISE(u32, 32) EXERCISE(s32, 32) EXERCISE(u64, 64) EXERCISE(s64, 64)

int main(void) {
  all_u8(), all_s8(), all_u16(), all_s16(), all_u32(), all_s32(), all_u64(), all_s64();
  for (u8 i = 1; i < COUNT(values); i++) {
    u64 value = values[i];
    report(__builtin_popcountll(value)), report(__builtin_clzll(value)), report(__builtin_ctzll(value));
    report(__builtin_bswap16(value)), report(__builtin_bswap32(value)), report(__builtin_bswap64(value));
  }
  return 0;
}
