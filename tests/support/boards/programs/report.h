// Programs report values that do not depend on the width of `int`, so any machine can say what is right.
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

#define APART __attribute__((noinline))
#define COUNT(array) (sizeof array / sizeof *array)

void report(u64 value);
