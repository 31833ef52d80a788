// Locals in frames of every shape. Each is set on the line that declares it.
#include <alloca.h>
#include <string.h>

struct Big { long cells[5]; };
typedef int Lanes __attribute__((vector_size(16)));

static struct Big scaled(struct Big from, int by) {
  struct Big to = from;
  for (int i = 0; i < 2; i++) {
    to.cells[i] *= by;
    from.cells[i] = -1;
  }
  return to; // copies
}

static long double crowded(char a, short b, int c, long d, float e, double f, unsigned char g, int h, int i, int j,
                           long double k, Lanes lanes) {
  long double sum = a + b + c + d + e + f + g;
  i += h;
  sum += i + j + k + lanes[3];
  return sum; // on the stack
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
  return grid[rows - 1][columns - 1]; // variable length
}

static int realigned(struct Big big, int seed) {
  _Alignas(64) char page[3] = {1, 2, 3};
  int after = seed + page[1];
  big.cells[4] += after;
  return big.cells[4]; // realigned
}

int main(void) {
  struct Big big = {{1, 2, 3, 4, 5}};
  struct Big bigger = scaled(big, 3);
  long double sum = crowded(-1, -2, -3, -4, 0.5f, 0.25, 200, 8, 9, 10, 11.5L, (Lanes){1, 2, 3, 4});
  int outer[1][3] = {{7, 8, 9}};
  int total = corner(2, 3, outer);
  total += realigned(bigger, 6);
  return total + sum == 0;
}
