import { compile, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { checkAllWithLlc, checkLlcAlone, checkReports, PROGRAM_TOOLS } from "../../support/boards/programs.ts";
import { toolTest } from "../../support/toolchain.ts";
import { bpf } from "./board.ts";
import { interpret } from "./interpreter.ts";
import { load } from "./loader.ts";

const RECORDS = join(import.meta.dirname, "programs/records.c"), V4 = bpf({ cpu: "v4" });

toolTest("the interpreter gives the host's results for llc's code", PROGRAM_TOOLS, async () => {
  await checkLlcAlone(V4, "arithmetic");
  for (const board of [V4, bpf({ triple: "bpfeb" })]) await checkLlcAlone(board, RECORDS);
});

toolTest("C programs give the host's results beside llc's code (BPF)", PROGRAM_TOOLS, async () => {
  await checkAllWithLlc(V4, ["arithmetic", RECORDS]);
});

toolTest("BPF's assembly gives the host's results at each level", PROGRAM_TOOLS, async () => {
  await checkReports(bpf(), RECORDS, [{ optLevel: 0 }, { optLevel: 3 }]);
  await checkReports(bpf({ triple: "bpfeb" }), RECORDS, [{ optLevel: 2 }]);
});

function run(ir, given, host?, options?) {
  const program = load([unwrap(compile(ir, { triple: "bpfel", fileType: "obj", verify: true, ...options }))]);
  return interpret(program, "f", given, host);
}

Deno.test("BPF calls helpers by number, and reads packets", () => {
  const ir = `define i64 @f(ptr %buffer, i64 %at) {
    %fixed = call i64 @llvm.bpf.load.half(ptr %buffer, i64 1)
    %chosen = call i64 @llvm.bpf.load.byte(ptr %buffer, i64 %at)
    %isLess = call i1 @llvm.bpf.compare.i64.i64(i32 40, i64 %at, i64 4)
    %result = tail call i64 inttoptr (i64 7 to ptr)(i64 %fixed, i64 %chosen, i1 zeroext %isLess)
    ret i64 %result
  }`;
  const host = { packet: Uint8Array.of(1, 2, 3, 4), functions: { 7: (a, b, c) => a << 16n | b << 8n | c } };
  for (const optLevel of [0, 2]) assert.equal(run(ir, [0n, 3n], host, { optLevel }), 0x2030401n);
});

Deno.test("BPF's inline assembly goes into objects", () => {
  const text =
    "$0 = $2; $0 <<= 1 + 1; if $0 s> -3 goto 1f; $0 = -$0; 1: $1 = 7; *(u32 *)(r10 - 4) = $1; r5 = *(u8 *)(r10 - 4); $0 += r5";
  const ir = `define i64 @f(i64 %x) {
    %both = call { i64, i32 } asm "${text}", "=&r,=&w,r,~{r5}"(i64 %x)
    %first = extractvalue { i64, i32 } %both, 0
    ret i64 %first
  }`;
  assert.deepEqual([5n, 2n ** 64n - 2n].map((x) => run(ir, [x])), [27n, 15n]);
});

Deno.test("before v3, an atomic sum is one whose old value is not read", () => {
  const ir = (result) =>
    `@total = global i32 5
    define i32 @f() { %old = atomicrmw sub ptr @total, i32 2 seq_cst  %new = load volatile i32, ptr @total  ret i32 ${result} }`;
  for (const optLevel of [0, 2]) assert.equal(run(ir("%new"), [], {}, { cpu: "v1", optLevel }), 3n);
  assert.match(compile(ir("%old"), { triple: "bpfel", cpu: "v2" }).left.message, /old value.*v3/);
});

const LIMITS = [
  ["call void @g(i64 1, i64 2, i64 3, i64 4, i128 5)", /five registers/],
  ["call { i64, i64 } @g()", /one register/],
  ["call void @g(ptr byval(i64) %p)", /byval/],
  ["%a = alloca i8, i64 %n  call void @g(ptr %a)", /alloca/],
  ["%x = load double, ptr %p  %y = fmul double %x, %x  store double %y, ptr %p", /__muldf3/],
  ["store i8 0, ptr @own", /thread-local/],
  ["%r = call ptr @llvm.returnaddress(i32 0)  store ptr %r, ptr %p", /return/],
  ["musttail call void @f(ptr %p, i64 %n)", /musttail/],
  ["%a = alloca [513 x i8]  call void @g(ptr %a)", /520 bytes: the machine gives 512/, 1],
  ["%a = alloca i8, align 16  call void @g(ptr %a)", /aligned to 16/, 1],
];

Deno.test("BPF's limits are refusals that name the line", () => {
  for (const [body, cause, line = 2] of LIMITS) {
    const ir =
      `define void @f(ptr %p, i64 %n) {\n${body}\nret void }\ndeclare void @g()\n@own = thread_local global i8 0`;
    for (const optLevel of [0, 2]) {
      const { left } = compile(ir, { triple: "bpfel", optLevel });
      assert.match(left?.message ?? body, cause);
      assert.equal(left.line, line, body);
    }
  }
  assert.match(compile("define void @f(...) { ret void }", { triple: "bpfel" }).left.message, /variadic/);
});
