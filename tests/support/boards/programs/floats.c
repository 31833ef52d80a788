#include "report.h"

// Where `double` has 32 bits, the host is told to do the same.
#ifndef WIDE
#define WIDE double
#endif
typedef WIDE wide;

static volatile float values[] = {0, -0.0f, 1, -2.5f, 0.1f, 100.75f, 1e9f, -3e-5f, 1e30f, __builtin_inff()};
static volatile s64 integers[] = {0, -1, 77, -32768, 0x7fffffff, 0x1000001, -0x123456789abc};

// Machines differ in the bits of a NaN.
#define EXERCISE(T)                                                                                 \
  static APART void show_##T(T value) {                                                             \
    union { T value; u32 narrow; u64 whole; } pun = {value};                                         \
    report(value != value ? 1 : sizeof value == 4 ? pun.narrow : pun.whole);                         \
  }                                                                                                 \
  static APART void both_##T(T a, T b) {                                                            \
    show_##T(a + b), show_##T(a - b), show_##T(a * b), show_##T(a / b), show_##T(a < b ? -a : b);   \
    report((a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | !(a - a >= b) << 4);           \
  }                                                                                                 \
  static APART void from_##T(T a) {                                                                 \
    show_float(a), show_wide(a);                                                                  \
    if (a > -2e9f && a < 2e9f) report((s32)a), report((s64)(a * 4096));                             \
    if (a >= 0 && a < 2e9f) report((u32)(a * 4)), report((u64)(a * 4e9f));                          \
  }                                                                                                 \
  static APART void to_##T(s64 n) { show_##T((s16)n), show_##T((s32)n), show_##T((u32)n), show_##T(n), show_##T((u64)n); } \
  static void all_##T(void) {                                                                       \
    for (u8 i = 0; i < COUNT(values); i++) {                                                        \
      from_##T(values[i]);                                                                          \
      for (u8 j = i % 3; j < COUNT(values); j += 3) both_##T(values[i], (T)values[j] / 3);          \
    }                                                                                               \
    for (u8 i = 0; i < COUNT(integers); i++) to_##T(integers[i]);                                   \
  }

static void show_float(float), show_wide(wide);
EXERCISE(float) EXERCISE(wide)

struct vector { float x, y; };
struct weighted { s32 count; wide weight; };

APART struct vector scaled(struct vector v, float by) { return (struct vector){v.y * by, v.x * by}; }

APART struct weighted merged(s8 extra, struct weighted a, struct weighted b) {
  return (struct weighted){a.count + b.count + extra, a.weight - b.weight};
}

// It has more arguments than any machine has registers for.
APART wide polynomial(wide x, float a, wide b, s32 c, wide d, float e, wide f, wide g, s64 h, wide i,
                        wide j, float k) {
  return (((((a * x + b) * x + c) * x + d) * x + e) * x + f) * x + g * h + i / j - k;
}

int main(void) {
  all_float(), all_wide();
  struct vector v = scaled((struct vector){values[3], values[5]}, values[4]);
  show_float(v.x), show_float(v.y);
  struct weighted w = merged(-3, (struct weighted){70000, values[4]}, (struct weighted){5, values[5]});
  report(w.count), show_wide(w.weight);
  show_wide(polynomial(values[3], 1, 2.5f, -3, values[4], 5, 6, 7, integers[6], 9, values[5], 11));
  return 0;
}
