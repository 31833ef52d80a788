// Locals in frames of every shape. Each is set on the line that declares it.
#include <alloca.h>
#include <stdarg.h>
#include <string.h>

struct Big { long cells[5]; };
struct Mixed { float x, y; int tag; };
struct Odd { char bytes[3]; };
typedef int Lanes __attribute__((vector_size(16)));

static struct Big scaled(struct Big from, int by) {
  struct Big to = from;
  for (int i = 0; i < 2; i++) {
    to.cells[i] *= by;
    from.cells[i] = -1;
  }
  return to;
}

static struct Mixed swapped(struct Mixed m, struct Odd odd, _Bool flip, _Complex float z) {
  if (flip) {
    float x = m.x;
    m.x = m.y;
    m.y = x + __real__ z;
  }
  m.tag += odd.bytes[2];
  return m;
}

static long double crowded(char a, short b, int c, long d, float e, double f, unsigned char g, int h, int i, int j,
                           long double k, Lanes lanes) {
  long double sum = a + b + c + d + e + f + g;
  i += h;
  sum += i + j + k + lanes[3];
  return sum;
}

static int corner(int rows, int columns, int (*outer)[columns]) {
  int grid[rows][columns] = {};
  _Alignas(128) int aligned = 5;
  char *scratch = memset(alloca(rows * 100), 0, rows * 100);
  for (int row = 0; row < rows; row++) {
    short line[row + 1] = {};
    line[row] = row + 7;
    grid[row][columns - 1] = line[row] + aligned++ + scratch[row] + outer[0][1];
  }
  return grid[rows - 1][columns - 1];
}

static int realigned(struct Big big, int seed) {
  _Alignas(64) char page[3] = {1, 2, 3};
  int after = seed + page[1];
  big.cells[4] += after;
  return big.cells[4];
}

static int roomy(int seed) {
  int low = seed;
  struct { char pad[70000]; } *far = alloca(sizeof *far);
  char wide[70000] = "wide";
  int high = low + wide[1] + (far != 0);
  return high;
}

static int added(int count, ...) {
  int sum = 0;
  va_list list = {};
  va_start(list, count);
  while (count-- > 0) sum += va_arg(list, int);
  va_end(list);
  return sum;
}

static int depth(int n) {
  int here = n * 10;
  if (n == 0) return here;
  {
    int here = depth(n - 1);
    n += here;
  }
  return here + n;
}

static inline __attribute__((always_inline)) int doubled(int value) {
  int result = value * 2;
  return result;
}

static int route(int key) {
  static int visits;
  int taken = 0;
again:
  switch (key) {
  case 0: {
    int inner = doubled(visits + 1);
    taken += doubled(inner);
    break;
  }
  case 1:
    taken++;
  case 2:
    visits++;
    key = 0;
    goto again;
  case 3:
  case 4:
    return -1;
  }
  do {
    taken--;
    if (taken == 4) continue;
  } while (taken > 3 && key == 0);
  return taken;
}

int main(void) {
  struct Big big = {{1, 2, 3, 4, 5}};
  struct Big bigger = scaled(big, 3);
  struct Mixed mixed = swapped((struct Mixed){1.5f, 2.5f, 3}, (struct Odd){{4, 5, 6}}, 1, 0.25f);
  long double sum = crowded(-1, -2, -3, -4, 0.5f, 0.25, 200, 8, 9, 10, 11.5L, (Lanes){1, 2, 3, 4});
  int outer[1][3] = {{7, 8, 9}};
  int total = corner(2, 3, outer);
  total += realigned(bigger, 6);
  total += roomy(2);
  total += added(2, 30, 40);
  total += depth(2);
  total += route(1);
  return total + mixed.tag + sum == 0;
}
