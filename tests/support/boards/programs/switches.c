#include "report.h"

APART void dense(s16 key) {
  switch (key) {
    case -2: report(10);
    case -1: report(11); break;
    case 0: report(key + 50); report(1); break;
    case 1: case 3: return;
    case 2: report(0x100000000);
    case 4: report(14); break;
    case 6: dense(0); break;
    default: report(-key);
  }
  report(99);
}

APART u8 sparse(u64 key) {
  switch (key) {
    case 1: return 7;
    case 0x10000: return 3;
    case 0x10001: report(5); return 9;
    case 0x500000000: return 200;
    case -1: report(6); return 1;
    default: return 0;
  }
}

APART u16 interpreted(const u8 *code) {
  static void *const steps[] = {&&stop, &&increment, &&twice};
  u16 value = 0;
  goto *steps[*code++];
increment: value++; goto *steps[*code++];
twice: value *= 2; goto *steps[*code++];
stop: return value;
}

#define FOUR(line) line line line line
volatile u32 busy;

// Its loop is longer than a jump reaches.
APART void far(u8 count) {
  while (count--)
    if (count & 1) { FOUR(FOUR(FOUR(busy += count; busy ^= 0x55aa55aa;))) busy >>= 1; }
  report(busy);
}

int main(void) {
  static volatile u64 keys[] = {0, 1, 0x10000, 0x10001, 0x100000001, 0x500000000, -1};
  static volatile u8 code[] = {1, 2, 2, 1, 2, 0};
  for (s16 key = -4; key < 9; key++) dense(key);
  for (u8 i = 0; i < COUNT(keys); i++) report(sparse(keys[i]));
  report(interpreted((const u8 *)code));
  far(code[1] + 4);
  return 0;
}
