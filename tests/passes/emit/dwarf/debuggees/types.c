// A global of every kind of type that C has. It includes no headers, so that it compiles for every machine.
typedef unsigned short Port;
typedef int Wide __attribute__((aligned(32)));
typedef float Quad __attribute__((vector_size(16)));
typedef float Triple __attribute__((ext_vector_type(3)));

enum Season { WINTER = -1, SPRING, SUMMER = 200 };
enum Mask { LOW = 1, HIGH = 0x80000000u };
enum Huge { TOP = 0xffffffffffffffffull };
enum Byte : signed char { LEAST = -128, MOST = 127 };

struct Flags {
  unsigned ready : 1;
  int level : 5;
  unsigned : 0;
  unsigned long long stamp : 40;
  enum Mask mask : 32;
  _Bool last : 1;
};
struct __attribute__((packed)) Straddling {
  signed char first : 3;
  int across : 31;
  short whole;
};
struct Opaque;
struct Packet {
  Port port;
  union {
    struct { unsigned char low, high; };
    unsigned short both;
  };
  struct Opaque *hidden;
  int tail[];
};
struct Empty {};
struct Aligned { char tag; _Alignas(64) int value; };

enum Season season = WINTER;
enum Mask mask = HIGH;
enum Huge huge = TOP;
enum Byte byte = LEAST;
struct Flags flags = {1, -7, 0x123456789a, HIGH, 1};
struct Straddling straddling = {2, -123456789, -3};
struct Packet packet = {8080, {.both = 0x0101}};
struct Empty empty;
struct Aligned aligned = {'a', 64};
Wide wide = 32;
Quad quad = {1, 2, 3, 4};
Triple triple = {5, 6, 7};
_Complex double rotation = 1.5 + 2.5i;
long double precise = 0.25;
_Atomic int counter = 9;
_BitInt(17) odd = 1234;
const volatile unsigned char status = 200;
int *restrict nowhere;
short grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
int none[0];
char text[300] = "long";
int (*variadic)(const char *, ...);
int (*unprototyped)();
void (*(*chooser)(void))(int);
_Thread_local int perThread = 41;
static _Thread_local long long perThreadHere = -42;

// At -O2 these become a constant, a flag, separate globals and nothing.
static const int folded = -5;
static const double ratio = 0.75;
static int mode = 10;
static struct { int hits; int unused; long long sum; } tally;
static int dropped;

__attribute__((noinline)) void stop(void) { __asm__ volatile("" ::: "memory"); }

__attribute__((noinline)) int count(int by) {
  static int calls = 3;
  if (by > 1) mode = 20;
  tally.hits += by;
  tally.sum -= by;
  dropped = by;
  return calls++ + folded + mode + tally.hits + tally.sum + perThreadHere++ * ratio;
}

int main(int argc, char **argv) {
  int result = count(argc + 1) + count(argc);
  stop();
  return result == 12345;
}
