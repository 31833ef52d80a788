#include "report.h"

static volatile u64 values[] = {0, 1, 7, -1, -100, 0x80, 0x8000, 0x7fff0001, 0x80000000, 0x123456789abcdef5, 1ull << 63};
static u64 digest;

static APART void stir(u64 value) { digest = (digest << 7 | digest >> 57) + value; }

#define EXERCISE(T, bits)                                                                                 \
  static APART void both_##T(T a, T b) {                                                                  \
    u8 count = b & bits - 1;                                                                              \
    stir((T)(a + b)), stir((T)(a - b)), stir((T)(a * b)), stir((T)(a & ~b)), stir((T)(a | b)), stir((T)(a ^ b)); \
    stir((T)(a << count)), stir((T)(a >> count)), stir(a < b), stir(a <= b), stir(a == b), stir(a > b ? a : b); \
    if (b != 0 && b != (T)-1) stir((T)(a / b)), stir((T)(a % b));                                           \
  }                                                                                                       \
  static APART void one_##T(T a) {                                                                        \
    stir((T)-a), stir((T)~a), stir(!a), stir((T)(a * 10)), stir((T)(a / 7)), stir((T)(a % 4)), stir(a > 5);      \
    stir((T)(a << 3)), stir((T)(a >> 1)), stir((T)(a >> bits - 1)), stir((T)(a << bits / 2 + 1));             \
    stir((s8)a), stir((u8)a), stir((s16)a), stir((u16)a), stir((s32)a), stir((u32)a);                           \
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
