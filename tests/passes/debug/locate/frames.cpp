// Frames of every shape. Each variable's name says what it holds: see `watch.py`.
#include <setjmp.h>

#define KEPT extern "C" __attribute__((noinline, disable_tail_calls))
#define BITS(n) (0x100000001LL * n + 700)
#define INTEGER(type, n) type v##n = seed + BITS(n)
#define REAL(type, n) type v##n = half + n
#define USE(n) sink = v##n
#define STORE(n) reals = v##n

typedef int Lanes __attribute__((vector_size(16)));
struct Large { long long first, rest[5]; };
volatile long long seed, sink;
volatile float half = 0.5f;
volatile double reals;
volatile Lanes lanes = {(int)BITS(9), 1, 2, 3};
jmp_buf buffer;

// Overwrites the registers that a callee may.
KEPT __attribute__((nodebug)) void stop(void *p) {
  long long a = seed, b = seed, c = seed, d = seed, e = seed, f = seed, g = seed, h = seed;
  double w = reals, x = reals, y = reals, z = reals;
  sink = a, sink = b, sink = c, sink = d, sink = e, sink = f, sink = g, sink = h;
  reals = w, reals = x, reals = y, reals = z;
  asm volatile("" : : "r"(p) : "memory");
}
KEPT __attribute__((nodebug)) void thrower() { throw 1; }
KEPT __attribute__((nodebug)) void jumper() { longjmp(buffer, 1); }

KEPT void spills(int v1, long long v2, float v3, double v4) {
  INTEGER(int, 5); INTEGER(short, 6); INTEGER(char, 7); INTEGER(long, 8); INTEGER(long long, 10); INTEGER(int, 11);
  INTEGER(int, 12); INTEGER(int, 13); INTEGER(long, 14); INTEGER(short, 15); INTEGER(int, 16); INTEGER(int, 17);
  REAL(float, 18); REAL(float, 19); REAL(float, 20); REAL(float, 21); REAL(float, 22); REAL(double, 23);
  REAL(float, 24); REAL(float, 25); REAL(float, 26); REAL(double, 27); REAL(double, 28); REAL(float, 29);
  Lanes v9 = lanes;
  stop(0);
  USE(1), USE(2), USE(5), USE(6), USE(7), USE(8), USE(10), USE(11), USE(12), USE(13), USE(14), USE(15), USE(16), USE(17);
  STORE(3), STORE(4), STORE(18), STORE(19), STORE(20), STORE(21), STORE(22), STORE(23), STORE(24), STORE(25);
  STORE(26), STORE(27), STORE(28), STORE(29), lanes = v9;
  stop(0);
}

KEPT void dying(int v1, float v2) {
  USE(1), STORE(2);
  stop(0);
}

KEPT void leaf(int v1) {
  volatile INTEGER(int, 2);
  USE(1), USE(2);
}

KEPT void late(int v1, int v2) {
  if (__builtin_expect(seed == 1, 1)) return;
  stop(0);
  USE(1), USE(2);
}

KEPT void arguments(int v1, int v2, int v3, int v4, int v5, int v6, int v7, int v8, int v9, short v10, Large v11) {
  stop(&v11);
  USE(1), USE(2), USE(3), USE(4), USE(5), USE(6), USE(7), USE(8), USE(9), USE(10);
}

KEPT void variadic(int v1, ...) {
  INTEGER(int, 2);
  __builtin_va_list list;
  __builtin_va_start(list, v1);
  stop(&list), stop(&v2);
  USE(1);
}

KEPT void large(int v1) {
  INTEGER(int, 2);
  char room[5000];
  stop(room), stop(&v2);
  USE(1);
}

KEPT void aligned(int v1, Large v3) {
  alignas(64) INTEGER(int, 2);
  stop(&v2), stop(&v3);
  USE(1);
}

KEPT void dynamic(int v1) {
  INTEGER(int, 2);
  int v3[seed + 2]; *v3 = BITS(3);
  stop(v3), stop(&v2);
  USE(1);
}

KEPT void both(int v1, double v4) {
  alignas(64) INTEGER(int, 2);
  int v3[seed + 2]; *v3 = BITS(3);
  stop(v3), stop(&v2);
  USE(1), STORE(4);
}

KEPT void catching(int v1, double v2, int v3) {
  USE(3);
  try { thrower(); } catch (int) {
    stop(0);
  }
  USE(1), STORE(2);
}

KEPT void returningTwice(int v1, int v2) {
  USE(2);
  if (!setjmp(buffer)) jumper();
  stop(0);
  USE(1);
}

KEPT void merging(int v1) {
  if (seed) {
    INTEGER(int, 2);
    reals = 1, sink = v2, stop(0), sink = v2, stop(0);
  } else {
    INTEGER(int, 3);
    lanes[1] = 1, sink = v3, stop(0), sink = v3, stop(0);
  }
  USE(1);
}

#define I(n) (int)(seed + BITS(n))
int main() {
  spills(I(1), seed + BITS(2), half + 3, half + 4);
  dying(I(1), half + 2);
  leaf(I(1));
  late(I(1), I(2));
  arguments(I(1), I(2), I(3), I(4), I(5), I(6), I(7), I(8), I(9), I(10), {BITS(11)});
  variadic(I(1), 2);
  large(I(1));
  aligned(I(1), {BITS(3)});
  dynamic(I(1));
  both(I(1), half + 4);
  catching(I(1), half + 2, I(3));
  returningTwice(I(1), I(2));
  merging(I(1));
}
