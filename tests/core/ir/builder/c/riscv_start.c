/* All that a program needs of a C library, on Linux for RISC-V. */

int main(void);

static void call(long number, long first, const void *second, long third) {
  register long a0 __asm__("a0") = first, a2 __asm__("a2") = third, a7 __asm__("a7") = number;
  register const void *a1 __asm__("a1") = second;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
}

void emit(unsigned char byte) { call(64, 1, &byte, 1); }

void _start(void) { call(93, main(), 0, 0); }

void *memcpy(char *to, const char *from, unsigned long count) {
  while (count--) to[count] = from[count];
  return to;
}

void *memset(char *to, int byte, unsigned long count) {
  while (count--) to[count] = byte;
  return to;
}

void *memmove(char *to, const char *from, unsigned long count) {
  if (to > from) return memcpy(to, from, count);
  for (unsigned long i = 0; i < count; i++) to[i] = from[i];
  return to;
}
