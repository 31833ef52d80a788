/* Binds imports to glibc, libgcc and libstdc++, through adapters where Apple's names or conventions differ. */
#include "loader.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION(name, code) \
  void name(void);           \
  __asm__(".pushsection .text\n.p2align 4\n.globl " #name "\n.hidden " #name "\n" #name ":\n" code "\n.popsection")

/* Thread-local variables */

static const uint8_t *thread_first_values;
static size_t thread_size, thread_align;
static __thread uint8_t *thread_data;

void *thread_address(const uint64_t *descriptor) {
  if (!thread_data) {
    thread_data = aligned_alloc(thread_align, thread_size + thread_align & -thread_align);
    memcpy(thread_data, thread_first_values, thread_size);
  }
  return thread_data + descriptor[2];
}

/* A descriptor's function keeps most registers. This one spoils all those that macOS's may. */
#ifdef __aarch64__
#define EACH_PAIR(op)                                                                                                    \
  op " x1, x2, [sp]\n" op " x3, x4, [sp, 16]\n" op " x5, x6, [sp, 32]\n" op " x7, x8, [sp, 48]\n" op " x9, x10, [sp, 64]\n" \
  op " x11, x12, [sp, 80]\n" op " x13, x14, [sp, 96]\n" op " x15, x30, [sp, 112]\n"
#define EACH_VECTOR(op) \
  ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" op " q\\n, [sp, 128 + 16 * \\n]\n.endr\n"
FUNCTION(find_thread_local, "sub sp, sp, 640\n" EACH_PAIR("stp") EACH_VECTOR("str") "bl thread_address\n" EACH_PAIR("ldp")
         EACH_VECTOR("ldr") "add sp, sp, 640\nmov x16, -1\nmov x17, -1\nret");
#else
FUNCTION(find_thread_local, ".irp r,rcx,rdx,rsi,r8,r9,r10,r11\npush %\\r\n.endr\nmovaps (%rsp), %xmm0\ncall thread_address\n"
         ".irp r,r11,r10,r9,r8,rsi,rdx,rcx\npop %\\r\n.endr\n"
         ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\npcmpeqd %xmm\\n, %xmm\\n\n.endr\nor $-1, %rdi\nret");
#endif

void *prepare_thread_locals(const uint8_t *first_values, size_t size, size_t align) {
  thread_first_values = first_values, thread_size = size, thread_align = align;
  return find_thread_local;
}

/* Variadic calls */

#ifdef __aarch64__
/* Apple's `va_list` points to the stack, where all the variable arguments are. It is Linux's with no registers left. */
static va_list from_stack(void *stack) {
  struct { void *stack, *general_top, *vector_top; int general_left, vector_left; } fields = {stack};
  va_list list;
  memcpy(&list, &fields, sizeof list);
  return list;
}

#define UNWRAP(...) __VA_ARGS__
/* Defines `apple_vNAME`, and `apple_NAME`, which passes it the stack in the register after the named arguments. */
#define VARIADIC(name, next, parameters, arguments)                                                              \
  int apple_v##name(UNWRAP parameters, void *stack) { return v##name(UNWRAP arguments, from_stack(stack)); } \
  FUNCTION(apple_##name, "mov " next ", sp\nb apple_v" #name)

VARIADIC(printf, "x1", (const char *format), (format));
VARIADIC(scanf, "x1", (const char *format), (format));
VARIADIC(fprintf, "x2", (FILE *stream, const char *format), (stream, format));
VARIADIC(fscanf, "x2", (FILE *stream, const char *format), (stream, format));
VARIADIC(dprintf, "x2", (int file, const char *format), (file, format));
VARIADIC(sprintf, "x2", (char *text, const char *format), (text, format));
VARIADIC(sscanf, "x2", (const char *text, const char *format), (text, format));
VARIADIC(asprintf, "x2", (char **text, const char *format), (text, format));
VARIADIC(snprintf, "x3", (char *text, size_t size, const char *format), (text, size, format));
FUNCTION(apple_open, "ldr x2, [sp]\nb open");
#define BOTH(name) {#name, apple_##name}, {"v" #name, apple_v##name}
#else
/* On Intel Macs, the helpers for `half` have it in a general register. */
static float extend_half(uint16_t bits) { return (union { uint16_t bits; _Float16 half; }){bits}.half; }
static uint16_t bits_of(_Float16 half) { return (union { _Float16 half; uint16_t bits; }){half}.bits; }
static uint16_t truncate_float(float value) { return bits_of(value); }
static uint16_t truncate_double(double value) { return bits_of(value); }
#endif

/* What only Apple's library has */

static void fill_pattern(uint8_t *bytes, const uint8_t *pattern, size_t size) {
  for (size_t i = 0; i < size; i++) bytes[i] = pattern[i % 16];
}

typedef struct { double sine, cosine; } Doubles;
typedef struct { float sine, cosine; } Floats;
static Doubles sine_and_cosine(double angle) { return (Doubles){sin(angle), cos(angle)}; }
static Floats sine_and_cosine_of_float(float angle) { return (Floats){sinf(angle), cosf(angle)}; }

static void never_bound(void) { fail("a lazy bind or a thread-local descriptor was left as it was"); }

static const uint64_t stack_guard = 0x5e1da65e1da600;

static const struct { const char *name; const void *address; } ADAPTERS[] = {
#ifdef __aarch64__
  BOTH(printf), BOTH(scanf), BOTH(fprintf), BOTH(fscanf), BOTH(dprintf), BOTH(sprintf), BOTH(sscanf), BOTH(asprintf),
  BOTH(snprintf), {"open", apple_open},
#else
  {"__extendhfsf2", extend_half}, {"__truncsfhf2", truncate_float}, {"__truncdfhf2", truncate_double},
#endif
  {"__stdinp", &stdin}, {"__stdoutp", &stdout}, {"__stderrp", &stderr}, {"__error", __errno_location},
  {"__stack_chk_guard", &stack_guard}, {"__bzero", bzero}, {"memset_pattern16", fill_pattern},
  {"__exp10", exp10}, {"__exp10f", exp10f}, {"__sincos_stret", sine_and_cosine}, {"__sincosf_stret", sine_and_cosine_of_float},
  {"atexit", atexit}, {"_tlv_bootstrap", never_bound},
};

void *find_import(const char *name) {
  static const char *const LIBRARIES[] = {"libm.so.6", "libgcc_s.so.1", "libstdc++.so.6", "libatomic.so.1"};
  if (!strcmp(name, "dyld_stub_binder")) return never_bound;
  if (*name++ != '_') return NULL;
  /* glibc's headers rename the `scanf` family. */
  const char *plain = strncmp(name, "__isoc99_", 9) ? name : name + 9;
  for (size_t i = 0; i < sizeof ADAPTERS / sizeof *ADAPTERS; i++)
    if (!strcmp(plain, ADAPTERS[i].name)) return (void *)ADAPTERS[i].address;
  void *found = dlsym(RTLD_NEXT, name);
  for (size_t i = 0; !found && i < sizeof LIBRARIES / sizeof *LIBRARIES; i++) {
    void *library = dlopen(LIBRARIES[i], RTLD_LAZY | RTLD_GLOBAL);
    if (library) found = dlsym(library, name);
  }
  return found;
}
