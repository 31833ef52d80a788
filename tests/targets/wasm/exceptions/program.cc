// Notes each step of many ways to throw and catch. It is also compiled natively, to learn what the notes should be.
extern "C" void note(int) noexcept;
extern "C" void host();

#define APART __attribute__((noinline))

struct Noted { int n; ~Noted() { note(n); } };
struct Base { int n; ~Base() { note(-n); } };
struct Derived : Base { Derived(int n) : Base{n} {} };

/** It leaves a frame on the stack in memory. */
APART static int risk(int n) {
  volatile int frame[20];
  frame[n & 15] = n;
  switch (frame[n & 15] % 5) {
    case 1: throw n;
    case 2: throw Derived(n);
    case 3: throw 'c';
  }
  return n;
}

APART static void cleansUp(int n) {
  Noted first{100};
  note(risk(n));
  Noted second{101};
  risk(n + 1);
}

APART static int nests(int n) {
  try {
    Noted outer{200};
    try {
      cleansUp(n);
    } catch (const Base &base) {
      Noted inside{201};
      try { risk(base.n + 4); } catch (int m) { note(m); }
      if (n > 5) throw;
      return base.n;
    }
  } catch (int m) {
    return risk(m + 1) + 1000;
  }
  return 0;
}

/** Catches another exception while the first is on its way. */
struct Busy { int n; ~Busy() { try { cleansUp(n); } catch (char) { note(300); } catch (...) { note(301); } } };

APART static long long loops(int n) {
  long long sum = 1;
  double real = 0.5;
  for (int i = 0; i < n; i++) {
    try {
      Busy busy{i};
      sum += risk(i);
      real *= 3;
      sum *= risk(i + 4) + 1;
    } catch (int m) {
      if (m > 9) break;
      continue;
    } catch (...) {
      sum ^= (int)real;
    }
    real += i;
  }
  return sum + (int)real;
}

APART static int jumps(int n) {
  if (n & 1) goto middle;
again:
  try { n += risk(n) & 3; } catch (...) { n += 2; goto middle; }
  note(n);
middle:
  try { risk(++n); } catch (...) { if (n < 20) goto again; }
  return n;
}

APART static long depth() { return (long)__builtin_frame_address(0); }

/** The stack must be just where it was, whether or not the function has a frame. */
APART static void reclaims(int n) {
  long before = depth();
  try { risk(1); } catch (int) {}
  note(before == depth());
}

APART static void reclaimsAfterAlloca(int n) {
  alignas(64) volatile char fixed[3] = {1, 2, 3};
  volatile char *sized = (char *)__builtin_alloca(n + 1);
  sized[n] = 4;
  long before = depth();
  try { risk(1); } catch (int) { risk(0); }
  note((before == depth()) + fixed[2] + sized[n]);
}

extern "C" __attribute__((visibility("default"))) void run() {
  for (int n = 0; n < 10; n++) {
    try { note(nests(n)); } catch (Derived &derived) { note(400 + derived.n); } catch (char c) { note(c); }
    note(loops(n));
    note(jumps(n));
    reclaims(n);
    reclaimsAfterAlloca(n);
  }
}

/** The host's own exception runs destructors, but is not for C++ to catch. */
extern "C" __attribute__((visibility("default"))) void foreign() {
  Noted outer{2};
  try {
    Noted inner{1};
    host();
  } catch (...) {
    note(0);
  }
}
