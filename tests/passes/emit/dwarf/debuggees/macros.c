#include <stddef.h>
#define LIMIT 7
#define SQUARE(x) ((x) * (x))
#define EMPTY
#define GONE 1
#undef GONE

void stop(void) {}

#define LATER 2

int main(void) { stop(); }
