// As much of C++'s runtime as exceptions need on WebAssembly, for types with at most one base.
using Byte = unsigned char;

struct Type { const void *const *kind; const char *name; const Type *base; };

struct alignas(16) Exception {
  const Type *type;
  void (*destroy)(void *);
  int catchers;
  bool isRethrown;
  Exception *outer;
};

static thread_local Exception *caught;
static thread_local int flying;

static unsigned readNumber(const Byte *&at) {
  unsigned number = 0;
  for (int shift = 0;; shift += 7) {
    number |= (*at & 127) << shift;
    if (*at++ < 128) return number;
  }
}

[[noreturn]] static void raise(Exception *exception) {
  flying++;
  __builtin_wasm_throw(0, exception);
  __builtin_unreachable();
}

extern "C" {
extern const void *const _ZTVN10__cxxabiv117__class_type_infoE[3] = {};
extern const void *const _ZTVN10__cxxabiv120__si_class_type_infoE[3] = {};
extern const Type _ZTIi = {}, _ZTIc = {};
thread_local struct { unsigned pad; const Byte *table; unsigned selector; } __wasm_lpad_context;

static bool catches(const Type *wanted, const Type *type) {
  if (!wanted || wanted == type) return true;
  return type->kind == _ZTVN10__cxxabiv120__si_class_type_infoE + 2 && catches(wanted, type->base);
}

int _Unwind_CallPersonality(Exception *exception) noexcept {
  auto &context = __wasm_lpad_context;
  const Byte *at = context.table;
  if (*at++ != 0xff || *at++ != 0) __builtin_trap();
  unsigned distance = readNumber(at);
  auto types = (const Type *const *)(at + distance);
  if (*at++ != 1 || (long)types % 4) __builtin_trap();
  unsigned length = readNumber(at), action;
  const Byte *actions = at + length;
  for (unsigned pad = 0; pad <= context.pad; pad++) {
    if (readNumber(at) != pad) __builtin_trap();
    action = readNumber(at);
  }
  for (at = actions + action - 1;;) {
    context.selector = readNumber(at);
    if (catches(*(types - context.selector), exception->type)) return 6;
    int next = (signed char)(*at << 1) >> 1;
    if (next == 0) return context.selector = 0, 8;
    at += next;
  }
}

void *__cxa_allocate_exception(unsigned long) noexcept {
  static Exception arena[512][2];
  static int used;
  return &arena[used++][1];
}

void __cxa_free_exception(void *) noexcept {}

void __cxa_throw(void *object, void *type, void *(*destroy)(void *)) {
  auto exception = (Exception *)object - 1;
  *exception = {(const Type *)type, (void (*)(void *))destroy};
  raise(exception);
}

void __cxa_rethrow() {
  caught->isRethrown = true;
  raise(caught);
}

void *__cxa_get_exception_ptr(void *exception) noexcept { return (Exception *)exception + 1; }

void *__cxa_begin_catch(void *thrown) noexcept {
  auto exception = (Exception *)thrown;
  flying--;
  exception->isRethrown = false;
  if (exception->catchers++ == 0) exception->outer = caught, caught = exception;
  return exception + 1;
}

void __cxa_end_catch() {
  Exception *exception = caught;
  if (--exception->catchers > 0) return;
  caught = exception->outer;
  if (!exception->isRethrown && exception->destroy) ((void *(*)(void *))exception->destroy)(exception + 1);
}

[[noreturn]] void _ZSt9terminatev() noexcept { __builtin_trap(); }
}
