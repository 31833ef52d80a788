// Steps through the code between `ours_start` and `ours_end` under Wine, and at each instruction unwinds one frame. What
// that gives must be the state that the function was called in.
//
// Other code runs at full speed: while it does, ours is not executable, so a return into it faults and stepping goes on.
#include <stdio.h>
#include <string.h>
#include <windows.h>

extern "C" unsigned char ours_start[], ours_end[];

static CONTEXT callers[256];
static DWORD64 last_rip, last_rsp;
static int depth, steps_left;
static const DWORD TRAP_FLAG = 0x100;

static DWORD64 word_at(DWORD64 address) { return *(DWORD64 *)address; }

static void allow_running(bool is_allowed) {
  DWORD old;
  VirtualProtect(ours_start, ours_end - ours_start, is_allowed ? PAGE_EXECUTE_READ : PAGE_READONLY, &old);
}

// Wine 8 knows only epilogues that return. This finishes one that jumps, if it has a form that Microsoft allows.
static bool finish_tail_call(CONTEXT *context, RUNTIME_FUNCTION *function, DWORD64 base) {
  CONTEXT after = *context;
  unsigned char *code = (unsigned char *)after.Rip;
  bool is_add = code[0] == 0x48 && (code[1] | 2) == 0x83 && code[2] == 0xc4;
  bool is_lea = code[0] == 0x48 && code[1] == 0x8d && (code[2] == 0x65 || code[2] == 0xa5);
  if (is_add || is_lea) {
    bool is_short = code[1] == 0x83 || code[2] == 0x65;
    after.Rsp = (is_add ? after.Rsp : after.Rbp) + (is_short ? (signed char)code[3] : *(int *)(code + 3));
    code += is_short ? 4 : 7;
  }
  for (int is_high; is_high = code[0] == 0x41, code[is_high] >> 3 == 0x58 >> 3; code += 1 + is_high) {
    (&after.Rax)[8 * is_high + (code[is_high] & 7)] = word_at(after.Rsp);
    after.Rsp += 8;
  }
  bool is_jump = code[0] == 0x48 && code[1] == 0xff && (code[2] >> 3 & 7) == 4 || code[0] == 0xff && code[1] == 0x25;
  if (code[0] == 0xe9 || code[0] == 0xeb) {
    DWORD64 target = (DWORD64)code + (code[0] == 0xe9 ? 5 + *(int *)(code + 1) : 2 + (signed char)code[1]) - base;
    is_jump = target <= function->BeginAddress || target >= function->EndAddress;
  }
  if (is_jump) *context = after;
  return is_jump;
}

static void check_unwinding(CONTEXT context, const CONTEXT &caller) {
  DWORD64 rip = context.Rip, base, frame;
  void *data;
  RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(rip, &base, nullptr);
  if (function && !finish_tail_call(&context, function, base)) {
    RtlVirtualUnwind(0, base, rip, function, &context, &data, &frame, nullptr);
  } else {
    context.Rip = word_at(context.Rsp);
    context.Rsp += 8;
  }
  bool is_right = context.Rip == caller.Rip && context.Rsp == caller.Rsp + 8 && context.Rbx == caller.Rbx &&
                  !memcmp(&context.Rbp, &caller.Rbp, 3 * 8) && !memcmp(&context.R12, &caller.R12, 4 * 8) &&
                  !memcmp(&context.Xmm6, &caller.Xmm6, 10 * 16);
  if (is_right) return;
  fprintf(stderr, "The unwind tables are wrong %llu bytes into the code\n", rip - (DWORD64)ours_start);
  ExitProcess(1);
}

static LONG on_step(EXCEPTION_POINTERS *exception) {
  CONTEXT &context = *exception->ContextRecord;
  const EXCEPTION_RECORD &record = *exception->ExceptionRecord;
  bool is_ours = context.Rip >= (DWORD64)ours_start && context.Rip < (DWORD64)ours_end;
  bool is_entering = is_ours && record.ExceptionCode == EXCEPTION_ACCESS_VIOLATION &&
                     record.ExceptionInformation[1] == context.Rip;
  if (!is_entering && record.ExceptionCode != EXCEPTION_SINGLE_STEP) return EXCEPTION_CONTINUE_SEARCH;
  if (is_entering || !is_ours) allow_running(is_ours);
  context.EFlags &= ~TRAP_FLAG;
  if (!is_ours || steps_left-- <= 0) return EXCEPTION_CONTINUE_EXECUTION;

  while (depth > 0 && callers[depth - 1].Rsp < context.Rsp) depth--;
  bool is_called = !is_entering && context.Rsp == last_rsp - 8 && word_at(context.Rsp) - last_rip - 2 < 8;
  if (depth == 0 || is_called) {
    callers[depth] = context;
    callers[depth++].Rip = word_at(context.Rsp);
  }
  check_unwinding(context, callers[depth - 1]);
  last_rip = context.Rip;
  last_rsp = context.Rsp;
  if (depth < 256) context.EFlags |= TRAP_FLAG;
  return EXCEPTION_CONTINUE_EXECUTION;
}

// Checks up to so many instructions of the next call into our code, which must call back into none of it.
static void step_through(int steps) {
  static void *handler = AddVectoredExceptionHandler(1, on_step);
  depth = 0;
  steps_left = steps;
  allow_running(false);
}
