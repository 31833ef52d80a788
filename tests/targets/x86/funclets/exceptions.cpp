// C++ exceptions for the MSVC triple. It includes no headers, and prints all that happens.
extern "C" int printf(const char *, ...);
extern "C" int vprintf(const char *, __builtin_va_list);
#define APART __attribute__((noinline))

struct Noisy {
  int id;
  Noisy(int id) : id(id) { printf("+%d ", id); }
  Noisy(const Noisy &other) : id(other.id + 100) {}
  ~Noisy() { printf("-%d ", id); }
};
struct Base {
  int code;
  virtual int scaled() { return code; }
};
struct Padding { long long unused; };
struct Derived : Padding, Base {
  Derived(int given) { code = given; }
  int scaled() override { return 2 * code; }
};

APART int risk(int kind) {
  if (kind == 1) throw 11;
  if (kind == 2) throw 2.5;
  if (kind == 3) throw Noisy(3);
  if (kind == 4) throw Derived(44);
  return kind + 7;
}
APART void touch(void *place) { asm volatile("" : : "r"(place) : "memory"); }

int byType(int kind) {
  Noisy outer(1);
  try {
    Noisy inner(2);
    return risk(kind);
  } catch (int value) {
    return value;
  } catch (Noisy copy) {
    return copy.id;
  } catch (Base &base) {
    return base.scaled();
  } catch (...) {
    return -1;
  }
}

int rethrown(int kind) {
  try {
    Noisy first(1);
    try {
      Noisy second(2);
      risk(kind);
    } catch (double) {
      printf("double ");
    } catch (...) {
      Noisy third(4);
      throw;
    }
  } catch (Noisy &noisy) {
    return noisy.id;
  }
  return 0;
}

int withinCatch(int kind) {
  int total = kind;
  try {
    try {
      risk(1);
    } catch (int first) {
      Noisy held(5);
      for (int round = 0; round < 2; round++) {
        try {
          total += risk(round ? kind : 0);
          total += risk(2);
        } catch (double second) {
          try { risk(4); } catch (Base third) { total += first * third.scaled() + second * 2; }
        } catch (Base &) {
          // This sends the function through the built-in assembler.
          asm volatile("nop");
          throw total;
        }
      }
      total += 1000;
    }
  } catch (int last) {
    return -last;
  }
  return total;
}

// More values than there are registers, which change between the calls that may throw.
int pressure(int kind) {
  int a = risk(0), b = risk(5), c = risk(6), d = risk(7), e = risk(8), f = risk(9), g = risk(10), h = risk(11);
  double x = a * 0.5, y = b * 0.25;
  for (int i = 0; i < 6; i++) {
    try {
      a += risk(i == 1 ? kind : 0), x += y;
      b ^= risk(i == 2 ? kind : 0) + a, c += d;
      try {
        e += risk(i == 3 ? kind : 0) * f, y *= 1.5;
        g -= risk(i == 4 ? kind : 0) + h;
      } catch (double thrown) {
        h += e, x += thrown;
        continue;
      }
      d += g;
    } catch (int thrown) {
      f += a + thrown;
      if (i == 4) break;
    } catch (...) {
      c = b;
    }
  }
  printf("%d %d %d %d %d %d %d %g %g ", a, b, c, d, e, f, g, x, y);
  return h;
}

template <int Align, bool IsDynamic, int Size> int frame(int kind) {
  alignas(Align) int fixed[Size] = {kind, 5};
  int *varying = IsDynamic ? (int *)__builtin_alloca(64 * kind + 8) : fixed + 2;
  Noisy guard(6);
  varying[1] = 9;
  touch(fixed), touch(varying);
  try {
    risk(kind);
  } catch (Noisy copy) {
    alignas(Align) int own[4] = {copy.id};
    touch(own);
    try { risk(1); } catch (int value) { fixed[0] += value + own[0] + ((long long)own & (Align - 1)); }
  } catch (int value) {
    int array[value];
    touch(array);
    switch (risk(kind + 4)) {
      case 9: risk(5); break;
      case 10: touch(fixed); break;
      case 11: printf("never "); break;
      case 12: printf("table "); asm volatile("nop"); break;
      case 13: risk(6);
    }
    fixed[1] += value + varying[1]++;
  }
  return fixed[0] * 10000 + fixed[1] * 100 + varying[1] + ((long long)fixed & (Align - 1));
}

APART int listing(int kind, const char *format, ...) {
  try {
    return risk(kind);
  } catch (...) {
    __builtin_va_list list;
    __builtin_va_start(list, format);
    return vprintf(format, list);
  }
}
int variadic(int kind) { return listing(kind, "%d %d %d %d ", 1, 2, 3, kind); }

struct Careful {
  APART ~Careful() { try { risk(1); } catch (int) { printf("careful "); } }
};
int recursive(int kind) {
  Careful careful;
  Noisy several[] = {kind, kind + 10, risk(kind == 4 ? 1 : 0)};
  try { return risk(kind); } catch (...) { return recursive(kind - 1) + 1; }
}

int main() {
  int (*const cases[])(int) = {
    byType, rethrown, withinCatch, pressure, frame<16, false, 4>, frame<16, true, 4>, frame<64, false, 4>,
    frame<128, true, 4>, frame<16, false, 3000>, frame<64, true, 3000>, variadic, recursive,
  };
  // These stay in callee-saved registers.
  double sum = 0.5;
  int count = 0;
  for (auto each : cases) {
    for (int kind = 0; kind < 5; kind++, count++, sum += count) {
      try { printf("= %d\n", each(kind)); } catch (...) { printf("escaped\n"); }
    }
  }
  printf("%d %g\n", count, sum);
}
