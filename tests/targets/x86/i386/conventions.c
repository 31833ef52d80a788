// Compiled twice, by gcc and by us, with OWN and OTHER as the prefixes of each side's names. Each side calls the other.

#define JOIN(a, b) a##b
#define NAMED(side, name) JOIN(side, name)
#define BOTH(result, attributes, name, parameters) \
  result attributes NAMED(OTHER, name) parameters; \
  result attributes NAMED(OWN, name) parameters
#define CHECK(name, arguments, rest) \
  if (!(NAMED(OTHER, name) arguments rest)) verdict = #name
#define AS(...) __attribute__((__VA_ARGS__))

typedef struct { int words[5]; } Small;
typedef struct { short halves[101]; } Large;

BOTH(int, AS(stdcall), popping, (int a, char b, long long c, double d)) { return a + b + (c >> 32) + d; }
BOTH(int, AS(fastcall), fast, (int a, short b, int c)) { return a * 100 + b * 10 + c; }
BOTH(int, AS(thiscall), member, (int *self, int a)) { return *self - a; }
BOTH(long long, AS(regparm(3)), inRegisters, (long long a, int b, int c)) { return a * b + c; }
BOTH(Small, , byPointer, (int a)) { return (Small){{a, 1, 2, 3, a + 4}}; }
BOTH(Small, AS(stdcall), poppingPointer, (int a, int b)) { return (Small){{a, 0, 0, 0, b}}; }
BOTH(float, , single, (float a, long long b)) { return a / b; }
BOTH(double, , handedOn, (unsigned a)) { return NAMED(OTHER, single)(a, 4); }
BOTH(long double, , extended, (int a, long double b, int c)) { return a * b + c; }
BOTH(long long, , truncated, (double a)) { return a; }
BOTH(int, , copied, (int a, Large b, long long c)) { return a + b.halves[0] + b.halves[100] + c; }

// Each register that probing could use holds an argument.
BOTH(int, AS(regparm(3)), largeFrame, (int a, int b, int c)) {
  volatile int words[5000];
  words[a] = b;
  words[4999] = c;
  return words[a] * words[4999] + a;
}

BOTH(double, , variadic, (int count, ...)) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  double sum = __builtin_va_arg(list, long long) + __builtin_va_arg(list, long double);
  while (count--) sum += __builtin_va_arg(list, double);
  return sum;
}

extern __thread int NAMED(OTHER, Dynamic), NAMED(OTHER, Initial) AS(tls_model("initial-exec"));
__thread int NAMED(OWN, Dynamic) = 3, NAMED(OWN, Initial) = 4;
static __thread int ownOnly[4];
static _Atomic long long total = 0xffffffff;
static Large large = {{5, [100] = 6}};
static volatile long long divisor = 7;

BOTH(int, , chosen, (int which)) {
  switch (which) {
    case 0: return NAMED(OTHER, Dynamic);
    case 1: return NAMED(OTHER, Initial);
    case 2: return ++ownOnly[which];
    case 3: return (total += 1) >> 32;
    case 4: return large.halves[100];
    default: return -1;
  }
}

// Gives the name of a function that fails.
const char *NAMED(OWN, Check)(void) {
  const char *verdict = "right";
  int self = 9;
  CHECK(popping, (1, 2, 3LL << 32, 4), == 10);
  CHECK(fast, (1, 2, 3), == 123);
  CHECK(member, (&self, 2), == 7);
  CHECK(inRegisters, (1LL << 33, 3, 5), == (3LL << 33) + 5);
  CHECK(byPointer, (6), .words[4] == 10);
  CHECK(poppingPointer, (6, 8), .words[4] == 8);
  // More than the x87's stack could hold, if a result that nobody wants stayed there.
  for (int i = 0; i < 9; i++) NAMED(OTHER, single)(1, 1);
  CHECK(single, (3, -2), == -1.5);
  CHECK(handedOn, (0x80000000), == 0x20000000);
  CHECK(extended, (2, 0x1.00000000000001p0L, 1), == 0x3.00000000000002p0L);
  CHECK(truncated, (-5e12 - 0.75), == -5000000000000);
  CHECK(copied, (70 / divisor, large, 700 / divisor), == 121);
  CHECK(largeFrame, (2, 3, 4), == 14);
  CHECK(variadic, (2, 1LL << 40, 0.5L, 1.0, 2.0), == 0x1p40 + 3.5);
  for (int i = 0; i < 6; i++) CHECK(chosen, (i), == "\3\4\1\1\6\377"[i]);
  return verdict;
}
