// Takes interrupts: PendSV with the stack out of alignment, and then SysTick in the midst of sums.
typedef unsigned u32;
#define REGISTER(address) (*(volatile u32 *)(address))

void report(unsigned long long value);

static volatile u32 taken, misalignments, exception;
static volatile float weight = 1;
static __thread u32 own;

__attribute__((noinline)) static void note(volatile long long *local) {
  volatile u32 address = (u32)local;
  misalignments += address % 8;
  weight = weight * 0.5f + 3;
}

__attribute__((interrupt)) void handler(void) {
  volatile long long local;
  note(&local);
  asm volatile("mrs %0, ipsr" : "=r"(exception));
  own++;
  taken++;
}

// It keeps many values in registers, and its flags between instructions.
__attribute__((noinline)) static u32 churn(volatile u32 seed) {
  u32 a = seed, b = 2, c = 3, d = 5, e = 7, f = 11;
  float sum = 0;
  for (u32 i = 0; i < 500; i++) {
    a += b < c ? d : e, b ^= a << 3, c += b >> 5, d -= c | i, e += d < f, f ^= e * a;
    sum += a & 15;
  }
  return a + b + c + d + e + f + (u32)sum;
}

int main(void) {
  REGISTER(0xe000ed14) &= ~(1 << 9);  // The processor no longer aligns the stack for a handler.
  asm volatile("sub sp, #4\nstr %1, [%0]\ndsb\nisb\nadd sp, #4" ::"r"(0xe000ed04), "r"(1 << 28) : "memory");
  report(taken), report(exception);

  u32 undisturbed = churn(1), differences = 0;
  REGISTER(0xe000e014) = 5000, REGISTER(0xe000e010) = 7;
  while (taken < 40) differences += churn(1) != undisturbed;
  asm volatile("cpsid i" ::: "memory");
  report(exception), report(differences), report(misalignments), report(weight), report(own == taken);
}
