// A runtime for soft floats, which takes and gives their bits. The runner puts `soft_` before the names that our code calls.
#include <math.h>

#define FLOAT(type, bits, mode, f)                                                                          \
  static type from_##mode(bits x) { return (union { bits b; type v; }){x}.v; }                              \
  static bits to_##mode(type x) { return (union { type v; bits b; }){x}.b; }                                \
  BINARY(bits, mode, __add##mode##3, x + y) BINARY(bits, mode, __sub##mode##3, x - y)                       \
  BINARY(bits, mode, __mul##mode##3, x * y) BINARY(bits, mode, __div##mode##3, x / y)                       \
  BINARY(bits, mode, fmod##f, fmod##f(x, y)) BINARY(bits, mode, fmin##f, fmin##f(x, y))                     \
  BINARY(bits, mode, fmax##f, fmax##f(x, y))                                                                \
  UNARY(bits, mode, sqrt##f) UNARY(bits, mode, floor##f) UNARY(bits, mode, ceil##f) UNARY(bits, mode, trunc##f) \
  UNARY(bits, mode, rint##f) UNARY(bits, mode, nearbyint##f) UNARY(bits, mode, round##f)                    \
  UNARY(bits, mode, roundeven##f)                                                                           \
  bits soft_fma##f(bits x, bits y, bits z) { return to_##mode(fma##f(from_##mode(x), from_##mode(y), from_##mode(z))); } \
  ORDER(bits, mode, eq, 1) ORDER(bits, mode, ne, 1) ORDER(bits, mode, lt, 1) ORDER(bits, mode, le, 1)       \
  ORDER(bits, mode, gt, -1) ORDER(bits, mode, ge, -1)                                                       \
  int soft___unord##mode##2(bits x, bits y) { return isunordered(from_##mode(x), from_##mode(y)); }         \
  CONVERT(bits, mode, int, si) CONVERT(bits, mode, long, di) CONVERT(bits, mode, __int128, ti)

#define BINARY(bits, mode, name, value) \
  bits soft_##name(bits a, bits b) { __auto_type x = from_##mode(a); __auto_type y = from_##mode(b); return to_##mode(value); }
#define UNARY(bits, mode, name) bits soft_##name(bits x) { return to_##mode(name(from_##mode(x))); }
#define ORDER(bits, mode, stem, unordered)                                 \
  int soft___##stem##mode##2(bits a, bits b) {                             \
    double x = from_##mode(a), y = from_##mode(b);                         \
    return x < y ? -1 : x > y ? 1 : x == y ? 0 : unordered;                \
  }
#define CONVERT(bits, mode, integer, size)                                          \
  integer soft___fix##mode##size(bits x) { return from_##mode(x); }                 \
  unsigned integer soft___fixuns##mode##size(bits x) { return from_##mode(x); }     \
  bits soft___float##size##mode(integer x) { return to_##mode(x); }                 \
  bits soft___floatun##size##mode(unsigned integer x) { return to_##mode(x); }

float roundevenf(float);
double roundeven(double);

FLOAT(float, unsigned, sf, f)
FLOAT(double, unsigned long, df, )

unsigned long soft___extendsfdf2(unsigned x) { return to_df(from_sf(x)); }
unsigned soft___truncdfsf2(unsigned long x) { return to_sf(from_df(x)); }
