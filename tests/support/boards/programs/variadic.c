#include <stdarg.h>
#include "report.h"

static APART void report_each(const char *kinds, va_list list) {
  for (; *kinds; kinds++) {
    if (*kinds == 'i') report(va_arg(list, int));
    if (*kinds == 'l') report(va_arg(list, s32));
    if (*kinds == 'q') report(va_arg(list, u64));
    if (*kinds == 's') report(va_arg(list, const char *)[1]);
  }
}

APART void twice(s8 first, const char *kinds, ...) {
  va_list list, again;
  va_start(list, kinds);
  va_copy(again, list);
  report(first), report_each(kinds, list), report_each(kinds, again);
  va_end(again), va_end(list);
}

void (*volatile indirect)(s8, const char *, ...) = twice;

int main(void) {
  twice(-1, "");
  twice(2, "iil", (s8)-5, 30000, (s32)-70000);
  indirect(3, "qslqi", (u64)0xfedcba9876543210, "text", (s32)1, (u64)-2, 'c');
  return 0;
}
