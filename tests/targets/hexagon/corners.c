// What the shared programs leave out. The host does without the assembly.
typedef unsigned long long u64;
void report(u64);

#ifdef __hexagon__
#define FAR __asm__ volatile("jump 1f\n.zero 70000\n1:")
#else
#define FAR
#endif

volatile unsigned one = 1;

// A compound reaches 1 KiB, and another branch 64.
__attribute__((noinline)) unsigned far(unsigned n, u64 wide) {
  unsigned sum = 0;
  while (n != 0) {
    if (wide > n) FAR;
    if (n & 1) {
      FAR;
      sum += one;
    }
    sum += n--;
  }
  return sum;
}

__attribute__((noinline)) unsigned leaf(unsigned i) {
  volatile char large[20000];
  large[i] = 5, large[19999] = 7;
  return large[i] * large[19999];
}

__attribute__((noinline)) unsigned frames(unsigned n) {
  _Alignas(256) volatile u64 aligned[3000];
  volatile char *varying = __builtin_alloca(n);
  aligned[2999] = n, varying[n - 1] = 3;
  return leaf(n & 255) + aligned[2999] + varying[n - 1] + ((__UINTPTR_TYPE__)aligned & 255 * one);
}

__thread int general = 3;
__thread int initial __attribute__((tls_model("initial-exec"))) = 4;
static __thread u64 local __attribute__((tls_model("local-exec"))) = 5;

void atomics(void) {
  static u64 wide = 0xffffffff;
  static int word = -5;
  static unsigned char bytes[4] = {1, 2, 3, 4};
  u64 expected = 7;
  report(__atomic_fetch_add(&wide, one, 5));
  report(__atomic_compare_exchange_n(&wide, &expected, 9, 0, 5, 5));
  report(__atomic_compare_exchange_n(&wide, &expected, expected * 3, 0, 5, 5));
  report(__atomic_exchange_n(&wide, 1, 5));
  report(__atomic_fetch_nand(&word, 6, 5));
  report(__atomic_sub_fetch(&bytes[2], 9, 5));
  __atomic_thread_fence(5);
  report(wide + word + bytes[1] + bytes[2] + bytes[3]);
}

u64 assembly(unsigned a, u64 wide) {
  unsigned sum, high, loaded;
#ifdef __hexagon__
  __asm__("{ %0 = add(%2,#%3); %1 = %H4 }" : "=&r"(sum), "=&r"(high) : "r"(a), "i"(100000), "r"(wide));
  __asm__("%0 = memw(%1)" : "=r"(loaded) : "m"(a));
  __asm__("{ p0 = cmp.gtu(%1,#5)\n if (!p0.new) jump:nt 1f }\n %0 = asl(%0,#3)\n1:" : "+r"(wide) : "r"(a) : "p0", "r16", "lr");
  register unsigned fixed __asm__("r7") = a;
  __asm__("r7 = not(r7)" : "+r"(fixed));
#else
  unsigned fixed = ~a;
  sum = a + 100000, high = wide >> 32, loaded = a, wide <<= a > 5 ? 3 : 0;
#endif
  return wide + sum + high + loaded + fixed;
}

int main(void) {
  report(far(5 * one, 3));
  report(frames(9000 * one));
  general += one, initial *= general, local += initial;
  report(general + 10 * initial + 1000 * local);
  atomics();
  report(assembly(9 * one, 0x123456789a));
  return 0;
}
