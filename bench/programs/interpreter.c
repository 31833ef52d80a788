/* A bytecode interpreter with over a hundred opcodes and a dozen live values, dispatched by switch and by computed goto. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int64_t Word;
typedef struct { Word *base; const uint8_t *resume; } Frame;
typedef struct {
  uint8_t code[1024];
  Word constants[8], globals[16], stack[4096], keys[4096], values[4096];
  Frame frames[256];
  uint8_t *heap;
  uint64_t heapSize, used, digest;
  Word interrupts;
} Machine;

/* The slow paths, which a real interpreter keeps out of line. */
#define HELPER __attribute__((noinline)) static
HELPER Word fault(Machine *m, const char *why) { m->digest ^= strlen(why); return -1; }
HELPER Word overflowed(Machine *m, Word a, Word b) { m->digest++; return (a ^ b) & 0xffff; }
HELPER Word interrupt(Machine *m) { m->interrupts++; return 100000; }
HELPER void output(Machine *m, Word value) { m->digest = m->digest * 1000003 + value; }
HELPER Word allocate(Machine *m, Word bytes) {
  if (m->used + bytes > m->heapSize) m->used = 0;
  memset(m->heap + m->used, 0, bytes);
  return (m->used += bytes) - bytes;
}
HELPER Word *entry(Machine *m, Word key) {
  size_t at = (uint64_t)key * 0x9e3779b97f4a7c15u >> 52;
  while (m->keys[at] && m->keys[at] != key + 1) at = (at + 1) & 4095;
  m->keys[at] = key + 1;
  return &m->values[at];
}

static int16_t shortAt(const uint8_t *at) { int16_t value; memcpy(&value, at, 2); return value; }
static double real(Word bits) { double value; memcpy(&value, &bits, 8); return value; }
static Word bitsOf(double value) { Word bits; memcpy(&bits, &value, 8); return bits; }

#define BYTE (*pc++)
#define SHORT (pc += 2, shortAt(pc - 2))
#define PUSH(value) { Word pushed = (value); *sp++ = top; top = pushed; }
#define DROP top = *--sp
#define JUMP_IF(test) { Word to = SHORT; if (test) { pc = code + to; if (--fuel < 0) fuel = interrupt(m); } }
#define WITHIN(address, bytes) if ((uint64_t)(address) > heapSize - (bytes)) return fault(m, "bounds")

/* With the right operand on the stack, in the code, and in a local. */
#define BINARY(OP, name, work) \
  OP(name, { Word b = top, a = *--sp; work; }) \
  OP(name##_I, { Word b = SHORT, a = top; work; }) \
  OP(name##_L, { Word b = base[BYTE], a = top; work; })
#define CHECKED(operation) Word exact; top = __builtin_##operation##_overflow(a, b, &exact) ? overflowed(m, a, b) : exact
#define COMPARE(OP, name, is) \
  OP(name, { Word a = *--sp; top = a is top; }) \
  OP(J##name, { Word b = top, a = *--sp; DROP; JUMP_IF(a is b) }) \
  OP(J##name##_L, { Word a = top, b = base[BYTE]; DROP; JUMP_IF(a is b) })
#define ACCESS(OP, name, type) \
  OP(GET##name, { type value; WITHIN(top, sizeof value); memcpy(&value, heap + top, sizeof value); top = value; }) \
  OP(PUT##name, { type value = *--sp; WITHIN(top, sizeof value); memcpy(heap + top, &value, sizeof value); DROP; })
#define FLOAT(OP, name, by) OP(name, { sum = sum by real(base[BYTE]); })

#define OPCODES(OP) \
  OP(HALT, return top + cursor) OP(NOP, ) OP(INT, PUSH(SHORT)) OP(CONST, PUSH(constants[BYTE])) \
  OP(LOAD, PUSH(base[BYTE])) OP(STORE, { base[BYTE] = top; DROP; }) OP(TEE, base[BYTE] = top) \
  OP(INC, base[BYTE]++) OP(DEC, base[BYTE]--) OP(GLOBAL, PUSH(globals[BYTE])) \
  OP(SET_GLOBAL, { globals[BYTE] = top; DROP; }) OP(POP, DROP) OP(DUP, *sp++ = top) OP(OVER, PUSH(sp[-1])) \
  OP(SWAP, { Word a = sp[-1]; sp[-1] = top; top = a; }) \
  OP(ROT, { Word a = sp[-2]; sp[-2] = sp[-1]; sp[-1] = top; top = a; }) \
  BINARY(OP, ADD, CHECKED(add)) BINARY(OP, SUB, CHECKED(sub)) BINARY(OP, MUL, CHECKED(mul)) \
  BINARY(OP, DIV, if (b <= 0) return fault(m, "divisor"); top = a / b) \
  BINARY(OP, MOD, if (b <= 0) return fault(m, "modulus"); top = a % b) \
  BINARY(OP, AND, top = a & b) BINARY(OP, OR, top = a | b) BINARY(OP, XOR, top = a ^ b) \
  BINARY(OP, SHL, top = (uint64_t)a << (b & 63)) BINARY(OP, SHR, top = (uint64_t)a >> (b & 63)) \
  BINARY(OP, MIN, top = a < b ? a : b) BINARY(OP, MAX, top = a > b ? a : b) \
  OP(NEG, top = -(uint64_t)top) OP(NOT, top = !top) OP(BITS, top = __builtin_popcountll(top)) \
  COMPARE(OP, EQ, ==) COMPARE(OP, NE, !=) COMPARE(OP, LT, <) COMPARE(OP, LE, <=) COMPARE(OP, GT, >) COMPARE(OP, GE, >=) \
  OP(JUMP, JUMP_IF(1)) OP(JZ, { Word a = top; DROP; JUMP_IF(!a) }) OP(JNZ, { Word a = top; DROP; JUMP_IF(a) }) \
  OP(TIMES, { count = top; DROP; }) OP(AGAIN, JUMP_IF(--count > 0)) \
  OP(CALL, { \
    Word to = SHORT; \
    if (frame == m->frames + 255) return fault(m, "depth"); \
    *frame++ = ((Frame){ base, pc }); base = sp; *sp++ = top; pc = code + to; }) \
  OP(RETURN, { sp = base; frame--; base = frame->base; pc = frame->resume; }) \
  ACCESS(OP, 8, uint8_t) ACCESS(OP, 16, uint16_t) ACCESS(OP, 32, int32_t) ACCESS(OP, 64, Word) \
  OP(SEEK, { cursor = top; DROP; }) OP(READ, { WITHIN(cursor, 1); PUSH(heap[cursor++]) }) \
  OP(WRITE, { WITHIN(cursor, 1); heap[cursor++] = top; DROP; }) OP(NEW, top = allocate(m, top)) \
  OP(LOOKUP, top = *entry(m, top)) OP(TALLY, { ++*entry(m, top); DROP; }) OP(PRINT, { output(m, top); DROP; }) \
  OP(FLOAD, sum = real(base[BYTE])) OP(FSTORE, base[BYTE] = bitsOf(sum)) OP(FROM_INT, { sum = top; DROP; }) \
  OP(TO_INT, PUSH(sum)) FLOAT(OP, FADD, +) FLOAT(OP, FSUB, -) FLOAT(OP, FMUL, *) FLOAT(OP, FDIV, /) \
  OP(FSQRT, sum = sqrt(sum)) OP(FSIN, sum = sin(sum)) OP(JFGT, { double b = real(base[BYTE]); JUMP_IF(sum > b) })

#define NAME(name, ...) name,
enum { OPCODES(NAME) };

#define STATE \
  const uint8_t *code = m->code, *pc = code; \
  const Word *constants = m->constants; \
  Word *globals = m->globals, *base = m->stack, *sp = base + 16, top = 0, fuel = 100000, count = 0, cursor = 0; \
  Frame *frame = m->frames; \
  uint8_t *heap = m->heap; \
  uint64_t heapSize = m->heapSize; \
  double sum = 0

Word bySwitch(Machine *m) {
  STATE;
#define CASE(name, ...) case name: __VA_ARGS__; break;
  for (;;) switch (BYTE) { OPCODES(CASE) default: return fault(m, "opcode"); }
}

Word byGoto(Machine *m) {
#define ADDRESS(name, ...) &&do_##name,
  static const void *const handlers[] = { OPCODES(ADDRESS) };
  STATE;
  goto *handlers[BYTE];
#define HANDLER(name, ...) do_##name: __VA_ARGS__; goto *handlers[BYTE];
  OPCODES(HANDLER)
}

/* The programs are lists of bytes, of shorts, of labels and of references to labels. */
#define S(value) (0x10000 | ((value) & 0xffff))
#define AT(label) (0x20000 | (label))
#define TO(label) (0x30000 | (label))
#define END (-1)

static const int FIBONACCI[] = {
  INT, S(27), CALL, TO(0), HALT,
  AT(0), DUP, INT, S(2), JGE, TO(1), RETURN,
  AT(1), SUB_I, S(1), CALL, TO(0), LOAD, 0, SUB_I, S(2), CALL, TO(0), ADD, RETURN, END,
};
static const int SIEVE[] = {
  CONST, 0, TEE, 0, NEW, POP, INT, S(2), STORE, 1,
  AT(0), LOAD, 1, GET8, JNZ, TO(2), INC, 3, LOAD, 1, MUL_L, 1, TEE, 2, JGE_L, 0, TO(2),
  AT(1), INT, S(1), LOAD, 2, PUT8, LOAD, 2, ADD_L, 1, TEE, 2, JLT_L, 0, TO(1),
  AT(2), INC, 1, LOAD, 1, JLT_L, 0, TO(0), LOAD, 3, HALT, END,
};
static const int MANDELBROT[] = {
  INT, S(50), FROM_INT, FSTORE, 8, INT, S(4), FROM_INT, FSTORE, 9, INT, S(50), STORE, 10, INT, S(-50), STORE, 0,
  AT(0), LOAD, 0, FROM_INT, FDIV, 8, FSTORE, 2, INT, S(-100), STORE, 1,
  AT(1), LOAD, 1, FROM_INT, FDIV, 8, FSTORE, 3, FSTORE, 4, FLOAD, 2, FSTORE, 5, INT, S(60), TIMES,
  AT(2), FLOAD, 4, FMUL, 4, FSTORE, 6, FLOAD, 5, FMUL, 5, FSTORE, 7, FADD, 6, JFGT, 9, TO(3),
  FLOAD, 4, FADD, 4, FMUL, 5, FADD, 2, FSTORE, 5, FLOAD, 6, FSUB, 7, FADD, 3, FSTORE, 4, INC, 11, AGAIN, TO(2),
  AT(3), INC, 1, LOAD, 1, JLT_L, 10, TO(1), INC, 0, LOAD, 0, JLT_L, 10, TO(0), LOAD, 11, HALT, END,
};
/* Writes random letters, and then hashes the words among them into a table. */
static const int WORDS[] = {
  INT, S(0), SEEK, CONST, 0, TIMES,
  AT(0), GLOBAL, 0, MUL_I, S(25173), ADD_I, S(13849), AND_L, 15, DUP, SET_GLOBAL, 0, SHR_I, S(9), MOD_I, S(7), WRITE,
  AGAIN, TO(0), INT, S(0), SEEK, CONST, 0, TIMES,
  AT(1), READ, DUP, JZ, TO(2), LOAD, 0, SHL_I, S(3), XOR, AND_I, S(1023), STORE, 0, AGAIN, TO(1), JUMP, TO(3),
  AT(2), LOAD, 0, TALLY, STORE, 0, AGAIN, TO(1),
  AT(3), INT, S(9), LOOKUP, DUP, PRINT, HALT, END,
};
/* Insertion sort of 32-bit numbers. */
static const int SORT[] = {
  INT, S(5600), STORE, 0,
  AT(0), LOAD, 1, MUL_L, 1, MUL_I, S(7919), MOD_I, S(10007), TEE, 3, POP, LOAD, 1, TEE, 2, JZ, TO(2),
  AT(1), LOAD, 2, SUB_I, S(4), GET32, TEE, 4, JLE_L, 3, TO(2), LOAD, 4, LOAD, 2, PUT32,
  LOAD, 2, SUB_I, S(4), TEE, 2, JNZ, TO(1),
  AT(2), LOAD, 3, LOAD, 2, PUT32, LOAD, 1, ADD_I, S(4), TEE, 1, JLT_L, 0, TO(0), INT, S(2800), GET32, HALT, END,
};

static void assemble(uint8_t *code, const int *source) {
  int labels[8] = { 0 };
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0, at = 0; source[i] != END; i++) {
      int kind = source[i] >> 16, low = source[i] & 0xffff;
      int16_t value = kind == 3 ? labels[low] : low;
      if (kind == 0) code[at++] = low;
      else if (kind == 2) labels[low] = at;
      else memcpy(code + at, &value, 2), at += 2;
    }
}

/* An argument of `s` or `g` leaves out the other kind of dispatch, and a second argument sets the rounds. */
int main(int argc, char **argv) {
  static const int *const programs[] = { FIBONACCI, SIEVE, MANDELBROT, WORDS, SORT };
  static Machine m;
  static uint8_t heap[1 << 20];
  for (int kind = 0; kind < 2; kind++)
    for (int i = 0; i < 5 && (argc < 2 || argv[1][0] == "sg"[kind]); i++) {
      Word result = 0;
      for (int rounds = argc > 2 ? atoi(argv[2]) : 6; rounds > 0; rounds--) {
        memset(&m, 0, sizeof m);
        m.heap = heap, m.heapSize = sizeof heap, m.constants[0] = 300000, m.stack[15] = 0xffffff;
        assemble(m.code, programs[i]);
        result = (kind ? byGoto : bySwitch)(&m);
      }
      printf("%lld %llx %lld\n", (long long)result, (unsigned long long)m.digest, (long long)m.interrupts);
    }
  return 0;
}
