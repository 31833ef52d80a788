// Structs and switches, as far as BPF has them: nothing is passed in memory, and no jump is indirect.
#include "../../../support/boards/programs/report.h"

struct point { s8 tag; s32 x; u16 y; };
struct __attribute__((packed)) odd { u8 first; u32 second; s16 third; u64 fourth; };
struct fields { u16 low : 3; s16 middle : 7; u16 high : 6; };
struct large { u16 words[20]; u64 last; };
struct node { const struct node *next; s16 value; };

static const struct node tail = {0, -3}, middle = {&tail, 20}, head = {&middle, 100};
volatile struct odd odd = {1, 0x89abcdef, -2, 0x1122334455667788};
u64 total;
u32 flags = 0xff0;

APART void move(struct point *to, struct point from, s32 by) { *to = (struct point){-from.tag, from.x + by, ~from.y}; }

APART void number(struct large *all, u16 seed) {
  *all = (struct large){0};
  for (u16 i = 0; i < 20; i += 2) all->words[i] = seed += i;
  all->last = (u64)seed << 40;
}

APART u64 summed(u8 before, const struct large *given, u32 after) {
  struct large all = *given;
  for (const u16 *word = all.words; word < all.words + 20;) all.last += *word++;
  return all.last + before + after;
}

APART s64 crowded(s16 a, u8 b, s32 c, s64 d, s8 e) { return d - c + a - b * (s32)e; }

APART s32 walked(const struct node *node) { return node ? node->value - 2 * walked(node->next) : 0; }

APART void dense(s16 key) {
  switch (key) {
    case -2: report(10);
    case -1: report(11); break;
    case 0: report(key + 50); report(1); break;
    case 1: case 3: return;
    case 2: report(0x100000000);
    case 4: report(14); break;
    default: report(-key);
  }
  report(99);
}

APART u8 sparse(u64 key) {
  switch (key) {
    case 1: return 7;
    case 0x10001: report(5); return 9;
    case 0x500000000: return 200;
    case -1: report(6); return 1;
    default: return 0;
  }
}

int main(void) {
  static volatile u64 keys[] = {0, 1, 0x10001, 0x100000001, 0x500000000, -1};
  struct point point;
  move(&point, (struct point){5, 70000, 9}, -100000);
  report(point.tag), report(point.x), report(point.y);
  odd.second += 0x1111, odd.third *= 3, odd.fourth >>= 4;
  report(odd.first), report(odd.second), report(odd.third), report(odd.fourth);
  volatile struct fields fields = {5, -20, 33};
  fields.middle -= 9, fields.low += 4;
  report(fields.low), report(fields.middle), report(fields.high);
  struct large large;
  number(&large, 300);
  report(summed(200, &large, 0xffff0000)), report(crowded(-1, 250, -0x12345678, 0x1122334455667788, -7));
  report(walked(&head));
  for (s16 key = -4; key < 7; key++) dense(key);
  for (u8 i = 0; i < COUNT(keys); i++) report(sparse(keys[i])), __atomic_fetch_add(&total, keys[i], __ATOMIC_RELAXED);
  report(__sync_fetch_and_and(&flags, 0x3c)), report(__sync_val_compare_and_swap(&flags, 0x30, 8));
  report(__sync_lock_test_and_set(&total, 2)), report(total + flags);
  return 0;
}
