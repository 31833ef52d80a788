/**
 * What compilers and the headers of MinGW and MSVC expect of their static libraries, as IR. Each paragraph is a member.
 *
 * @module
 */

/** Touches each page of a frame of rax bytes, from the top. It changes no register. */
function stackProbe(name: string): string {
  const code = `pushq %rcx; pushq %rax; leaq 24(%rsp), %rcx
    1: cmpq $$4096, %rax; jb 2f; subq $$4096, %rcx; testq %rax, (%rcx); subq $$4096, %rax; jmp 1b
    2: subq %rax, %rcx; testq %rax, (%rcx); popq %rax; popq %rcx; retq`;
  return `
define void @${name}() naked nounwind {
  call void asm sideeffect "${code.replaceAll(/\n */g, "; ")}", ""()
  unreachable
}
`;
}

/** `int 0x29` ends the process at once, past any handler. The cookie's top bytes are zero, which stops a string. */
const STACK_GUARDS = `
@__security_cookie = global i64 0
@__stack_chk_guard = alias i64, ptr @__security_cookie
@seldag.guard.initializer = constant ptr @seldag.guard, section ".CRT$XIAB"
define internal i32 @seldag.guard() uwtable {
  call i32 @rand_s(ptr @__security_cookie)
  %failure = call i32 @rand_s(ptr getelementptr (i8, ptr @__security_cookie, i64 2))
  ret i32 %failure
}

define void @__security_check_cookie() naked nounwind {
  call void asm sideeffect "cmpq $0, %rcx; jne 1f; retq; 1: movl $$2, %ecx; int $$0x29", "*m"(ptr elementtype(i64) @__security_cookie)
  unreachable
}

define void @__stack_chk_fail() nounwind {
  call void asm sideeffect "int $$0x29", "{ecx}"(i32 2)
  unreachable
}
`;

/** `new` and `delete`, by MSVC's names. Of `type_info`'s methods, only its table's address is ever used. */
const CPP = `
define ptr @"??2@YAPEAX_K@Z"(i64 %size) uwtable {
  %block = call ptr @malloc(i64 %size)
  %fails = icmp eq ptr %block, null
  br i1 %fails, label %fail, label %exit
fail:
  call void @_CxxThrowException(ptr @seldag.bad_alloc, ptr @seldag.bad_alloc.throw)
  unreachable
exit:
  ret ptr %block
}
${badAllocation()}

define ptr @"??_U@YAPEAX_K@Z"(i64 %size) uwtable {
  %block = call ptr @"??2@YAPEAX_K@Z"(i64 %size)
  ret ptr %block
}

define void @"??3@YAXPEAX@Z"(ptr %block) uwtable {
  call void @free(ptr %block)
  ret void
}
${deletion("??3@YAXPEAX_K@Z", "??3@YAXPEAX@Z")}
${deletion("??_V@YAXPEAX@Z", "??3@YAXPEAX@Z")}
${deletion("??_V@YAXPEAX_K@Z", "??_V@YAXPEAX@Z")}

@"??_7type_info@@6B@" = constant ptr null

@"?__type_info_root_node@@3U__type_info_node@@A" = global [2 x i64] zeroinitializer, align 16
`;

function deletion(name: string, simpler: string): string {
  return `
define void @"${name}"(ptr %block) uwtable {
  call void @"${simpler}"(ptr %block)
  ret void
}`;
}

/** A `std::bad_alloc`, and the tables by which a handler for it or for `std::exception` knows it. */
function badAllocation(): string {
  const offset = (name: string): string =>
    `i32 trunc (i64 sub (i64 ptrtoint (ptr @seldag.${name} to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32)`;
  const catchable = (name: string): string => {
    const spelled = `.?AV${name}@std@@`;
    const text = `[${spelled.length + 1} x i8]`;
    return `@seldag.${name}.type = internal global { ptr, ptr, ${text} } { ptr null, ptr null, ${text} c"${spelled}\\00" }
@seldag.${name}.as = internal constant [7 x i32] [i32 0, ${
      offset(`${name}.type`)
    }, i32 0, i32 -1, i32 0, i32 24, i32 0]`;
  };
  return `@seldag.bad_alloc = internal global [3 x ptr] [ptr @seldag.bad_alloc.methods, ptr @seldag.bad_alloc.text, ptr null]
@seldag.bad_alloc.text = internal constant [15 x i8] c"bad allocation\\00"
@seldag.bad_alloc.methods = internal constant [2 x ptr] [ptr @seldag.bad_alloc.destroy, ptr @seldag.bad_alloc.what]
define internal ptr @seldag.bad_alloc.destroy(ptr %this) { ret ptr %this }
define internal ptr @seldag.bad_alloc.what() { ret ptr @seldag.bad_alloc.text }
${catchable("bad_alloc")}
${catchable("exception")}
@seldag.bad_alloc.types = internal constant [3 x i32] [i32 2, ${offset("bad_alloc.as")}, ${offset("exception.as")}]
@seldag.bad_alloc.throw = internal constant [4 x i32] [i32 0, i32 0, i32 0, ${offset("bad_alloc.types")}]`;
}

/** MinGW's `FP_NAN`, `FP_INFINITE`, `FP_ZERO` and `FP_SUBNORMAL`, by their masks for `llvm.is.fpclass`. */
const CLASSES = [[0x3, 0x100], [0x204, 0x500], [0x60, 0x4000], [0x90, 0x4400]];
const NORMAL = 0x400;

function classification([suffix, type, name, bits]: readonly [string, string, string, number]): string {
  const steps = CLASSES.map(([mask, value], i) =>
    `  %is${i} = call i1 @llvm.is.fpclass.${name}(${type} %x, i32 ${mask})
  %class${i} = select i1 %is${i}, i32 ${value}, i32 ${i === 0 ? NORMAL : `%class${i - 1}`}`
  );
  return `
define i32 @__fpclassify${suffix}(${type} %x) {
${steps.join("\n")}
  ret i32 %class${CLASSES.length - 1}
}

define i32 @__isnan${suffix}(${type} %x) {
  %is = fcmp uno ${type} %x, %x
  %result = zext i1 %is to i32
  ret i32 %result
}

define i32 @__signbit${suffix}(${type} %x) {
  %bits = bitcast ${type} %x to i${bits}
  %is = icmp slt i${bits} %bits, 0
  %result = zext i1 %is to i32
  ret i32 %result
}
`;
}

function byPrecision(suffix: string, type: string): string {
  return `
define void @sincos${suffix}(${type} %x, ptr %sine, ptr %cosine) uwtable {
  %s = call ${type} @sin${suffix}(${type} %x)
  %c = call ${type} @cos${suffix}(${type} %x)
  store ${type} %s, ptr %sine
  store ${type} %c, ptr %cosine
  ret void
}

define ${type} @exp10${suffix}(${type} %x) uwtable {
  %result = call ${type} @pow${suffix}(${type} 10.0, ${type} %x)
  ret ${type} %result
}
`;
}

/** The result of the function for doubles is exact, so it is rounded only once. */
function byWayOfDouble(name: string, second: string): string {
  return `
define float @${name}f(float %x, ${second} %y) uwtable {
  %wide = fpext float %x to double
  %exact = call double @${name}(double %wide, ${second} %y)
  %result = fptrunc double %exact to float
  ret float %result
}
`;
}

const FLOATS = [["f", "float", "f32", 32], ["", "double", "f64", 64], ["l", "x86_fp80", "f80", 80]] as const;

/** A function of MinGW's `long double` that the x87 has instructions for. The first operand is on top. */
function onX87(name: string, code: string, count = 1): string {
  const operands = Array.from({ length: count }, (_, i) => `x86_fp80 %x${i}`).join(", ");
  return `
define x86_fp80 @${name}(${operands}) {
  %result = call x86_fp80 asm "${code}", "={st},0${count === 2 ? ",{st(1)},~{st(1)}" : ""}"(${operands})
  ret x86_fp80 %result
}
`;
}

const LONG_DOUBLES = [
  onX87("fabsl", "fabs"),
  onX87("sqrtl", "fsqrt"),
  onX87("rintl", "frndint"),
  onX87("nearbyintl", "frndint"),
  onX87("logl", "fldln2; fxch; fyl2x"),
  onX87("log2l", "fld1; fxch; fyl2x"),
  onX87("log10l", "fldlg2; fxch; fyl2x"),
  onX87("atanl", "fld1; fpatan"),
  onX87("atan2l", "fxch; fpatan", 2),
].join("");

const MATHEMATICS = `
define float @fabsf(float %x) {
  %result = call float @llvm.fabs.f32(float %x)
  ret float %result
}
${byWayOfDouble("frexp", "ptr")}${byWayOfDouble("ldexp", "i32")}
${byPrecision("f", "float")}${byPrecision("", "double")}
${FLOATS.map(classification).join("")}`;

const STRINGS = `
define ptr @stpcpy(ptr %to, ptr %from) uwtable {
  %length = call i64 @strlen(ptr %from)
  %end = call ptr @mempcpy(ptr %to, ptr %from, i64 %length)
  store i8 0, ptr %end
  ret ptr %end
}

define ptr @mempcpy(ptr %to, ptr %from, i64 %count) uwtable {
  call ptr @memcpy(ptr %to, ptr %from, i64 %count)
  %end = getelementptr i8, ptr %to, i64 %count
  ret ptr %end
}
`;

/** Windows counts tenths of microseconds, from 1601. */
const TIME = `
define i32 @gettimeofday(ptr %time) uwtable {
  %at = alloca i64
  call void @GetSystemTimePreciseAsFileTime(ptr %at)
  %ticks = load i64, ptr %at
  %since1970 = sub i64 %ticks, 116444736000000000
  %total = udiv i64 %since1970, 10
  %seconds = udiv i64 %total, 1000000
  %rest = urem i64 %total, 1000000
  %high = shl i64 %rest, 32
  %both = or i64 %high, %seconds
  store i64 %both, ptr %time, align 4
  ret i32 0
}

define i32 @sleep(i32 %seconds) uwtable {
  %bounded = call i32 @llvm.umin.i32(i32 %seconds, i32 4294967)
  %milliseconds = mul i32 %bounded, 1000
  call void @Sleep(i32 %milliseconds)
  %left = sub i32 %seconds, %bounded
  ret i32 %left
}

define i32 @usleep(i32 %microseconds) uwtable {
  %rounded = call i32 @llvm.uadd.sat.i32(i32 %microseconds, i32 999)
  %milliseconds = udiv i32 %rounded, 1000
  call void @Sleep(i32 %milliseconds)
  ret i32 0
}
`;

export const SUPPORT: string = [
  stackProbe("__chkstk"),
  stackProbe("___chkstk_ms"),
  STACK_GUARDS,
  CPP,
  MATHEMATICS,
  LONG_DOUBLES,
  STRINGS,
  TIME,
].join("\n");
