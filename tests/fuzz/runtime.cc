// Runs a module's random programs, each on its buffer from a file, and prints the buffer and the state of `mix`.
#include <cxxabi.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>
#ifdef STEPPING
#include "stepping.h"
#endif

static uint64_t state;

extern "C" {
extern void (*const programs[])(unsigned char *);

uint64_t mix(uint64_t a, uint32_t b) { return state = state * 31 + (a ^ b); }

void may_throw(uint32_t n) {
  if (mix(0, n) & 2) throw n & 255;
}

#ifdef _WIN32
// MinGW's own round more than once.
double fma(double a, double b, double c) {
  asm("vfmadd231sd %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
  return c;
}

float fmaf(float a, float b, float c) {
  asm("vfmadd231ss %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
  return c;
}
#endif

void caught(void *exception) {
  mix(1, *static_cast<uint32_t *>(abi::__cxa_begin_catch(exception)));
  abi::__cxa_end_catch();
}
}

int main(int, char **arguments) {
  alignas(16) static unsigned char buffer[BUFFER_BYTES];
  static char text[2 * BUFFER_BYTES + 1];
  FILE *buffers = fopen(arguments[1], "rb");
#ifndef _WIN32
  // A miscompiled loop may never end.
  alarm(20);
#endif
  for (int n = 0; fread(buffer, sizeof buffer, 1, buffers); n++) {
    state = 0;
#ifdef STEPPING
    step_through(2000);
#endif
    programs[n](buffer);
    for (int i = 0; i < 2 * BUFFER_BYTES; i++) text[i] = "0123456789abcdef"[buffer[i / 2] >> (i % 2 ? 0 : 4) & 15];
    printf("%s %llu\n", text, (unsigned long long)state);
  }
}
