// What random programs call on the MSP430, besides the usual helpers.
#include "../targets/msp430/runtime.c"

u64 state;

u64 mix(u64 a, u32 b) { return state = state * 31 + (a ^ b); }

void *memmove(void *to, const void *from, unsigned count) {
  if (to < from) return memcpy(to, from, count);
  while (count--) ((u8 *)to)[count] = ((const u8 *)from)[count];
  return to;
}
