// What the C programs and the random ones call on a board.
#include "programs/report.h"

void emit(u8 byte);

void report(u64 value) {
  for (u8 i = 0; i < 8; i++, value >>= 8) emit(value);
}

static u64 state;

u64 mix(u64 a, u32 b) { return state = (state << 5) - state + (a ^ b); }

// Readies a random program's buffer.
void fill(u8 *buffer, u32 bytes, const u8 *input, u32 input_bytes) {
  for (u16 i = 0; i < bytes; i++) buffer[i] = i < input_bytes ? input[i] : 0;
  state = 0;
}

void show(const u8 *buffer, u32 bytes) {
  for (u16 i = 0; i < bytes; i++) emit(buffer[i]);
  report(state);
}

#ifdef MEMORY_FUNCTIONS
typedef __SIZE_TYPE__ size;

void *memcpy(void *to, const void *from, size count) {
  for (size i = 0; i < count; i++) ((u8 *)to)[i] = ((const u8 *)from)[i];
  return to;
}

void *memmove(void *to, const void *from, size count) {
  if (to < from) return memcpy(to, from, count);
  while (count--) ((u8 *)to)[count] = ((const u8 *)from)[count];
  return to;
}

void *memset(void *to, int byte, size count) {
  for (size i = 0; i < count; i++) ((u8 *)to)[i] = byte;
  return to;
}
#endif
