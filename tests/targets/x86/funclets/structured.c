// Structured exception handling. It includes no headers, and prints all that happens.
int printf(const char *, ...);
__declspec(dllimport) void RaiseException(unsigned, unsigned, unsigned, const void *);
#define APART __attribute__((noinline))

APART int risk(int kind) {
  if (kind == 1 || kind == 2) RaiseException(0xe0000000 + kind, 0, 0, 0);
  if (kind == 3) return *(volatile int *)16;
  return kind + 7;
}
APART void touch(void *place) { __asm__ volatile("" : : "r"(place) : "memory"); }

int nested(int kind) {
  int steps = 0;
  __try {
    __try {
      __try {
        steps += risk(kind);
      } __finally {
        printf("finally %d %d ", _abnormal_termination(), steps++);
      }
    } __except (steps += 10, _exception_code() == 0xe0000001) {
      printf("inner ");
      risk(2);
    }
  } __except (1) {
    printf("outer ");
  }
  return steps;
}

int resumed(int kind) {
  int seen = 0;
  __try {
    seen += risk(kind);
  } __except (seen += 100, kind == 1 ? -1 : kind == 3) {
    seen = -seen;
  }
  return seen;
}

int fromFinally(int kind) {
  int steps = 0;
  // This sends the function through the built-in assembler.
  __asm__ volatile("nop");
  __try {
    __try {
      if (kind == 0) __leave;
      steps = risk(2);
    } __finally {
      __try { risk(1); } __except (steps += 5, 1) { steps *= 2; }
      risk(kind);
    }
  } __except (1) {
    printf("caught ");
  }
  return steps;
}

int pressure(int kind) {
  int a = risk(0), b = risk(5), c = risk(6), d = risk(7), e = risk(8), f = risk(9), g = risk(10), h = risk(11);
  double x = a * 0.5;
  for (int i = 0; i < 5; i++) {
    __try {
      a += risk(i == 1 ? kind : 0), x *= 1.5;
      __try {
        b ^= risk(i == 2 ? kind : 0) + a, c += d;
        e += risk(i == 3 ? kind : 0) * f;
      } __except (_exception_code() == 0xe0000002) {
        g += e;
      }
    } __except (1) {
      h += a + b, d++;
    }
  }
  printf("%d %d %d %d %d %d %d %g ", a, b, c, d, e, f, g, x);
  return h;
}

#define FRAME(name, align, place) \
  int name(int kind) { \
    _Alignas(align) int fixed[1200] = {kind}; \
    int *varying = place; \
    *varying = 3; \
    touch(fixed); \
    __try { \
      __try { risk(kind); } __finally { fixed[1] += *varying; } \
    } __except (fixed[2] = fixed[0] + (*varying)++, 1) { \
      fixed[1] += 20; \
    } \
    return fixed[1] * 100 + fixed[2] + ((long long)fixed & (align - 1)); \
  }
FRAME(dynamic, 16, __builtin_alloca(kind * 64 + 4))
FRAME(aligned, 64, fixed + 3)
FRAME(both, 128, __builtin_alloca(kind * 64 + 4))

int noCalls(int kind) {
  __try { kind *= 3; } __finally { kind++; }
  return kind;
}

int main(void) {
  int (*const cases[])(int) = {nested, resumed, fromFinally, pressure, dynamic, aligned, both, noCalls};
  for (int i = 0; i < sizeof cases / sizeof *cases; i++) {
    for (int kind = 0; kind < 4; kind++) {
      __try { printf("= %d\n", cases[i](kind)); } __except (1) { printf("escaped\n"); }
    }
  }
}
