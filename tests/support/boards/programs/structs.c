#include "report.h"

struct point { s8 tag; s32 x; u16 y; };
struct __attribute__((packed)) odd { u8 first; u32 second; s16 third; };
struct fields { u16 low : 3; s16 middle : 7; u16 high : 6; };
struct large { u16 words[40]; u64 last; };
struct node { const struct node *next; s16 value; };

static const struct node tail = {0, -3}, middle = {&tail, 20}, head = {&middle, 100};
volatile struct odd odd = {1, 0x89abcdef, -2};

APART struct point moved(struct point from, s32 by) { return (struct point){-from.tag, from.x + by, from.y ^ 0xffff}; }

APART struct large filled(u16 seed) {
  struct large all = {0};
  for (u16 i = 0; i < 40; i += 2) all.words[i] = seed += i;
  all.last = (u64)seed << 40;
  return all;
}

APART u64 summed(u8 before, struct large all, u32 after) {
  for (const u16 *word = all.words; word < all.words + 40;) all.last += *word++;
  return all.last + before + after;
}

// The first long is split between the last register and the stack.
APART s64 crowded(s16 a, u8 b, s16 c, s32 d, s64 e, s8 f) { return e - d + a - b + c * (s32)f; }

APART s32 walked(const struct node *node) { return node ? node->value - 2 * walked(node->next) : 0; }

APART u16 on_the_stack(u16 count) {
  volatile u8 bytes[count];
  _Alignas(16) volatile u16 aligned = 5;
  for (u16 i = 0; i < count; i++) bytes[i] = i + aligned;
  return bytes[count - 1] + ((uintptr_t)&aligned & 15);
}

int main(void) {
  struct point point = moved((struct point){5, 70000, 9}, -100000);
  report(point.tag), report(point.x), report(point.y);
  odd.second += 0x1111, odd.third *= 3;
  report(odd.first), report(odd.second), report(odd.third);
  volatile struct fields fields = {5, -20, 33};
  fields.middle -= 9, fields.low += 4;
  report(fields.low), report(fields.middle), report(fields.high);
  struct large large = filled(300);
  report(summed(200, large, 0xffff0000)), report(large.last);
  report(crowded(-1, 250, 300, -0x12345678, 0x1122334455667788, -7));
  report(walked(&head)), report(on_the_stack(7)), report(on_the_stack(30));
  return 0;
}
