/** Programs for the tests of PE and Mach-O executables. */

import { formatError, link } from "../../../mod.ts";
import { assert } from "../../deps.ts";

export function linked(modules, options) {
  const result = link([modules].flat(), { verify: true, ...options });
  return result._tag === "Right" ? result.right : assert.fail(formatError(result.left));
}

/** The message for modules that must not link. */
export function complaint(modules, options) {
  const result = link([modules].flat().map((source, i) => ({ source, fileName: `m${i}.ll` })), options);
  return result._tag === "Left" ? formatError(result.left) : assert.fail("It linked");
}

export function text(name, content) {
  const bytes = [...new TextEncoder().encode(content), 0];
  return `@${name} = private constant [${bytes.length} x i8] [${bytes.map((byte) => `i8 ${byte}`)}]`;
}

const SAY = `${text("line", "%lld\n")}
declare i32 @printf(ptr, ...)
define internal void @say(i64 %n) {
  call i32 (ptr, ...) @printf(ptr @line, i64 %n)
  ret void
}`;

const list = (name, entries) =>
  `@llvm.global_${name} = appending global [${entries.length} x { i32, ptr, ptr }] [${
    entries.map(([priority, n]) => `{ i32, ptr, ptr } { i32 ${priority}, ptr @say${n}, ptr null }`)
  }]\n` + entries.map(([, n]) => `define internal void @say${n}() { call void @say(i64 ${n}) ret void }`).join("\n");

/** Two modules that share definitions in every way. Run with one argument, they count from 1 to 14. */
export const COUNTING = [
  `${SAY}
${list("ctors", [[65535, 2], [65535, 3], [101, 1]])}
${list("dtors", [[65535, 14]])}
@common = common global i64 0
@table = constant [2 x ptr] [ptr getelementptr (i8, ptr @numbers, i64 8), ptr @labs]
@numbers = external global [2 x i64]
@"größe" = external global i64
declare extern_weak void @absent()
declare i64 @labs(i64)
declare i64 @twice(i64)
declare i32 @atexit(ptr)
define weak i64 @chosen() { ret i64 -1 }
define linkonce_odr i64 @inline() { ret i64 8 }
define internal void @last() { call void @say(i64 13) ret void }
define i32 @main(i32 %count, ptr %arguments) {
  %extra = sext i32 %count to i64
  %five = add i64 %extra, 3
  call void @say(i64 %five)
  %at = load volatile ptr, ptr @table
  %six = load i64, ptr %at
  call void @say(i64 %six)
  %seven = call i64 @chosen()
  call void @say(i64 %seven)
  %eight = call i64 @inline()
  call void @say(i64 %eight)
  %function = load volatile ptr, ptr getelementptr (ptr, ptr @table, i64 1)
  %nine = call i64 %function(i64 -9)
  call void @say(i64 %nine)
  store i64 2, ptr @common
  %ten = call i64 @twice(i64 5)
  call void @say(i64 %ten)
  %null = icmp eq ptr @absent, null
  %same = icmp eq ptr %function, @labs
  %both = and i1 %null, %same
  %eleven = select i1 %both, i64 11, i64 0
  call void @say(i64 %eleven)
  %twelve = load i64, ptr @"größe"
  call void @say(i64 %twelve)
  call i32 @atexit(ptr @last)
  ret i32 0
}`,
  `${SAY}
${list("ctors", [[65535, 4]])}
@common = common global i64 0
@numbers = global [2 x i64] [i64 0, i64 6]
@"größe" = global i64 12
define i64 @chosen() { ret i64 7 }
define linkonce_odr i64 @inline() { ret i64 8 }
define i64 @twice(i64 %n) {
  %factor = load i64, ptr @common
  %product = mul i64 %n, %factor
  ret i64 %product
}`,
];

export const COUNT = Array.from({ length: 14 }, (_, i) => `${i + 1}\n`).join("");

/** Prints 41, 1, 0 in a first thread, then in a second one, and then 42, 2, 0. `inThread` runs `@step` in a new thread. */
export function threadLocals(inThread) {
  return [
    `${SAY}
@first = external thread_local global i64
@zeroed = internal thread_local global [100 x i64] zeroinitializer, align 16
@target = global i64 0
@pointer = internal thread_local global ptr @target
define internal ptr @step() {
  %a = atomicrmw add ptr @first, i64 1 monotonic
  %end = getelementptr i64, ptr @zeroed, i64 99
  %b = atomicrmw add ptr %end, i64 1 monotonic
  %a1 = add i64 %a, 1
  %b1 = add i64 %b, 1
  call void @say(i64 %a1)
  call void @say(i64 %b1)
  %at = load volatile ptr, ptr @pointer
  %zero = load i64, ptr %at
  call void @say(i64 %zero)
  ret ptr null
}
${inThread}
define i32 @main() {
  call ptr @step()
  call void @inThread()
  call ptr @step()
  ret i32 0
}`,
    "@first = thread_local global i64 40",
  ];
}

export const THREAD_COUNTS = "41\n1\n0\n41\n1\n0\n42\n2\n0\n";

/** Seeded integers of every length up to 128 bits. */
function wideIntegers(count) {
  let state = 0x9e3779b97f4a7c15n;
  const next = () => state = BigInt.asUintN(128, state * 0x2360ed051fc65da44385df649fccf645n + 1n);
  const edges = [1n, (1n << 32n) - 1n, 1n << 32n, (1n << 64n) - 1n, 1n << 64n, (1n << 127n) - 1n, (1n << 128n) - 1n];
  const random = Array.from({ length: count }, () => [0, 1].map(() => next() >> (next() >> 121n) | 1n));
  return [...edges.flatMap((a) => edges.map((b) => [a, b])), ...random];
}

/** A program that prints the index of each 128-bit division that it gets wrong, and then how many it did. */
export function divisions() {
  const signed = (value) => BigInt.asIntN(128, value);
  const rows = wideIntegers(400).map(([a, b]) => [a, b, a / b, a % b, signed(a) / signed(b), signed(a) % signed(b)]);
  const checks = ["udiv", "urem", "sdiv", "srem"].map((op, i) => `
  %got${i} = ${op} i128 %v0, %v1
  %same${i} = icmp eq i128 %got${i}, %v${i + 2}
  %all${i} = and i1 %same${i}, ${i ? `%all${i - 1}` : "true"}`);
  const source = `${SAY}
@rows = constant [${rows.length} x [6 x i128]] [${
    rows.map((row) => `[6 x i128] [${row.map((n) => `i128 ${signed(n)}`)}]`)
  }]
define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %step ]
  %at = getelementptr [6 x i128], ptr @rows, i64 %i
  %row = load [6 x i128], ptr %at
  ${rows[0].map((_, i) => `%v${i} = extractvalue [6 x i128] %row, ${i}`).join("\n")}${checks.join("")}
  br i1 %all3, label %step, label %wrong
wrong:
  call void @say(i64 %i)
  br label %step
step:
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, ${rows.length}
  br i1 %more, label %loop, label %exit
exit:
  call void @say(i64 %next)
  ret i32 0
}`;
  return { source, output: `${rows.length}\n` };
}

const BITS = { half: 16, bfloat: 16, float: 32, double: 64, x86_fp80: 80, fp128: 128 };

/**
 * A program that does each operation twice: on constants, which the compiler folds, and on values from memory, for
 * which it calls helpers. It prints the index of each that differs, and then how many it did. A case is the result's type,
 * the instruction with `$0` and so on for its operands, and those.
 */
export function againstFolding(cases) {
  const variables = [];
  const steps = cases.map(([type, instruction, ...operands], i) => {
    const parts = operands.map((operand) => operand.split(" "));
    const loads = parts.map(([kind], j) => {
      variables.push(`@in${i}.${j} = global ${operands[j]}`);
      return `%in${i}.${j} = load volatile ${kind}, ptr @in${i}.${j}`;
    });
    const bits = BITS[type] ? `i${BITS[type]}` : type;
    return `${loads.join("\n")}
  %ran${i} = ${instruction.replace(/\$(\d)/g, `%in${i}.$1`)}
  %folded${i} = ${instruction.replace(/\$(\d)/g, (_, j) => parts[j][1])}
  %a${i} = bitcast ${type} %ran${i} to ${bits}
  %b${i} = bitcast ${type} %folded${i} to ${bits}
  %differs${i} = icmp ne ${bits} %a${i}, %b${i}
  call void @report(i1 %differs${i}, i64 ${i})`;
  });
  const source = `${SAY}
${variables.join("\n")}
define internal void @report(i1 %differs, i64 %index) {
  br i1 %differs, label %yes, label %no
yes:
  call void @say(i64 %index)
  br label %no
no:
  ret void
}
define i32 @main() {
  ${steps.join("\n")}
  call void @say(i64 ${cases.length})
  ret i32 0
}`;
  return { source, output: `${cases.length}\n` };
}

const WIDE = "i128 -85070591730234615875067023894796828673";
const THIRD = "fp128 0xL5555555555555555BFFD555555555555", SEVEN = "fp128 0xL00000000000000004001C00000000000";
const LONG = "x86_fp80 0xKC00AC90FDAA22168C235", TINY = "x86_fp80 0xK00000000000000000123";

export const HELPER_CASES = [
  ...["float", "double"].flatMap((type) => [
    [type, `sitofp i128 $0 to ${type}`, WIDE],
    [type, `uitofp i128 $0 to ${type}`, WIDE],
    ["i128", `fptosi ${type} $0 to i128`, `${type} 0xC638000000000000`],
    ["i128", `fptoui ${type} $0 to i128`, `${type} 0x47E8000000000000`],
    [type, `call ${type} @llvm.roundeven(${type} $0)`, `${type} 2.5`],
    [type, `frem ${type} $0, $1`, `${type} 7.5`, `${type} 2.0`],
    ["half", `fptrunc ${type} $0 to half`, `${type} 1.00146484375`],
    ["bfloat", `fptrunc ${type} $0 to bfloat`, `${type} 1.01171875`],
  ]),
  ["float", "fpext half $0 to float", "half 0xH8123"],
];

export const QUAD_CASES = [
  ...["fadd", "fsub", "fmul", "fdiv"].map((op) => ["fp128", `${op} fp128 $0, $1`, THIRD, SEVEN]),
  ["i1", "fcmp olt fp128 $0, $1", THIRD, SEVEN],
  ["double", "fptrunc fp128 $0 to double", THIRD],
  ["fp128", "sitofp i128 $0 to fp128", WIDE],
];

export const X87_CASES = [
  ["x86_fp80", "sitofp i128 $0 to x86_fp80", WIDE],
  ["x86_fp80", "uitofp i128 $0 to x86_fp80", "i128 0"],
  ["i128", "fptosi x86_fp80 $0 to i128", LONG],
  ["half", "fptrunc x86_fp80 $0 to half", LONG],
  ...[LONG, TINY].flatMap((x) => [
    ...["floor", "ceil", "trunc", "round", "rint", "roundeven"].map((
      name,
    ) => ["x86_fp80", `call x86_fp80 @llvm.${name}(x86_fp80 $0)`, x]),
    ["x86_fp80", "frem x86_fp80 $0, $1", x, "x86_fp80 0xK4000C000000000000000"],
  ]),
];
