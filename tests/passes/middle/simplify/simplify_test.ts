import { interpretIr } from "../../../../core/interpret/ir.ts";
import { World } from "../../../../core/interpret/world.ts";
import { allRules } from "../../../../passes/optimize/combine/rules/rules.ts";
import { Editor } from "../../../../passes/middle/editor.ts";
import { eliminateLoads } from "../../../../passes/middle/memory/loads.ts";
import { dropAssumptions, settleQueries } from "../../../../passes/middle/simplify/hints.ts";
import { propagateConstants } from "../../../../passes/middle/simplify/propagate.ts";
import { HASTENED, SHARED } from "../../../../passes/middle/simplify/rules.ts";
import { simplify } from "../../../../passes/middle/simplify/simplify.ts";
import { promoteAllocas } from "../../../../passes/middle/ssa/promote.ts";
import { assert, fc } from "../../../deps.ts";
import { checked, optimized, preservesMeaning } from "../support.ts";
import { narrowFunctions, POISON, run } from "./narrow.ts";

Deno.test("simplifying keeps the meaning of random programs", () =>
  preservesMeaning([promoteAllocas, simplify], { runs: 30 }));

for (const passes of [[simplify, simplify], [propagateConstants]]) {
  Deno.test(`${passes[0].name} makes no value wrong or poison, for any input`, () => {
    let compared = 0;
    let changed = 0;
    const numRuns = Number(Deno.env.get("RUNS") ?? 40);
    const property = fc.property(narrowFunctions, (source) => {
      const { before, body, text } = optimized(source, passes);
      const written = before.function.readBody();
      changed += Number(text !== optimized(source, []).text);
      for (let input = 0n; input < 256n; input++) {
        const given = [BigInt.asIntN(4, input), BigInt.asIntN(4, input >> 4n)];
        const wanted = run(written, given);
        if (wanted === undefined) continue;
        const got = run(body, given)?.map((value, i) => wanted[i] === POISON ? POISON : value);
        if (String(got) !== String(wanted)) assert.fail(`For ${given}: ${got} is not ${wanted}\n${text}`);
        compared++;
      }
    });
    fc.assert(property, { seed: Number(Deno.env.get("SEED") ?? 1), numRuns });
    assert(compared > 64 * numRuns && changed > numRuns / 10, `${compared} runs of ${changed} changed functions`);
  });
}

Deno.test("each pattern names some rule of the combiner, at the stage that it is listed for", () => {
  for (const [patterns, isLate] of [[SHARED, false], [HASTENED, true]]) {
    const names = allRules().filter(({ stage }) => stage === "late" === isLate).map(({ name }) => name);
    assert.deepEqual(patterns.filter((pattern) => !names.some((name) => new RegExp(`^${pattern}$`).test(name))), []);
  }
});

const PRELUDE = `
  @text = private constant [6 x i8] c"hello\\00"
  @other = private constant [6 x i8] c"help!\\00"
  @weak = weak constant i32 7
  @variable = global [2 x i32] [i32 1, i32 2]
  @second = global i32 0
  @absent = extern_weak global i32
  @table = constant { i32, [2 x ptr] } { i32 5, [2 x ptr] [ptr null, ptr @second] }
  declare i64 @strlen(ptr)
  declare i32 @strcmp(ptr, ptr)
  declare i32 @memcmp(ptr, ptr, i64)
  declare ptr @memchr(ptr, i32, i64)
  declare ptr @strchr(ptr, i32)
  declare double @sqrt(double)
  declare i32 @pure(i32) memory(none) nounwind willreturn
  declare i32 @impure(i32)
  declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
  declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
  declare void @llvm.assume(i1)
  declare i1 @llvm.is.constant.i32(i32)
  declare { i8, i1 } @llvm.sadd.with.overflow.i8(i8, i8)`;

/** Statements are separated by ";", and the last of them defines the result. */
function source(type, body, attributes = "") {
  const lines = body.split("; ");
  lines.push(`%r = ${lines.pop()}`, `ret ${type} %r`);
  return `${PRELUDE}\ndefine ${type} @f(i32 %x, i32 %y, i8 %c, ptr %p, ptr %q) ${attributes} {\n${lines.join("\n")}\n}`;
}

const at = (base, offset) => `getelementptr (i8, ptr ${base}, i64 ${offset})`;

// deno-fmt-ignore
const CASES = [
  ["a boolean's round trip", "i1", "%a = icmp slt i32 %x, %y; %b = zext i1 %a to i32; icmp ne i32 %b, 0", /%a = icmp slt i32 %x, %y\s+ret i1 %a/],
  ["promoted arithmetic", "i8", "%a = zext i8 %c to i32; %b = add nsw i32 %a, 3; trunc i32 %b to i8", /add i8 %c, 3/],
  ["constants that keep nsw", "i32", "%a = add nsw i32 1, %x; add nsw i32 %a, 2", /add nsw i32 %x, 3/],
  ["a minimum", "i32", "%a = icmp slt i32 %x, %y; select i1 %a, i32 %x, i32 %y", /llvm.smin.i32/],
  ["two bounds", "i1", "%a = icmp sge i8 %c, 48; %b = icmp sle i8 %c, 57; select i1 %a, i1 %b, i1 false", /icmp ult i8 %\S+, 10/],
  ["mirrored sums", "i32", "%a = add i32 %x, %y; %b = add i32 %y, %x; sub i32 %a, %b", /ret i32 0/],
  ["the flags of a shared sum", "i32", "%a = add nsw i32 %x, %y; store i32 %a, ptr %p; add i32 %x, %y", /%a = add i32/],
  ["pure calls", "i32", "%a = call i32 @pure(i32 %x); %b = call i32 @pure(i32 %x); xor i32 %a, %b", /ret i32 0/],
  ["other calls", "i32", "%a = call i32 @impure(i32 %x); %b = call i32 @impure(i32 %x); xor i32 %a, %b", /xor/],
  ["constant steps", "ptr", "%a = getelementptr { i32, i32 }, ptr %p, i64 1, i32 1; getelementptr i16, ptr %a, i32 -2", /i8, ptr %p, i64 8/],
  ["a pointer's distance", "i64", "%a = getelementptr i32, ptr %p, i64 3; %i = ptrtoint ptr %a to i64; %j = ptrtoint ptr %p to i64; sub i64 %i, %j", /ret i64 12/],
  ["an inserted member", "i32", "%a = insertvalue { i32, i32 } undef, i32 %x, 0; %b = insertvalue { i32, i32 } %a, i32 %y, 1; extractvalue { i32, i32 } %b, 0", /ret i32 %x/],
  ["a struct made again", "{ i32, i32 }", "%s = load { i32, i32 }, ptr %p; %a = extractvalue { i32, i32 } %s, 0; %b = extractvalue { i32, i32 } %s, 1; %t = insertvalue { i32, i32 } poison, i32 %a, 0; insertvalue { i32, i32 } %t, i32 %b, 1", /ret .* %s/],
  ["exchanged fields", "{ i32, i32 }", "%s = load { i32, i32 }, ptr %p; %a = extractvalue { i32, i32 } %s, 1; %b = extractvalue { i32, i32 } %s, 0; %t = insertvalue { i32, i32 } poison, i32 %a, 0; insertvalue { i32, i32 } %t, i32 %b, 1", /ret .* %r/],
  ["a null that stays null", "ptr", "%a = icmp eq ptr %p, null; select i1 %a, ptr null, ptr %p", /ret ptr %p/],
  ["bytes put back in place", "i32", "%a = lshr i32 %x, 8; %b = trunc i32 %a to i8; %d = zext i8 %b to i32; %e = shl i32 %d, 8; %g = and i32 %x, -65281; or i32 %e, %g", /ret i32 %x/],
  ["a root of a sum of squares", "double", "%a = load double, ptr %p; %b = fmul double %a, %a; %d = fadd double %b, 1.0; call double @sqrt(double %d)", /^(?![^]*@sqrt)[^]*@llvm.sqrt/],
  ["a root that may set errno", "double", "%a = load double, ptr %p; %b = fmul double %a, %a; %d = fadd double %b, -1.0; call double @sqrt(double %d)", /@sqrt/],
  ["a float halved as a double", "float", "%a = load float, ptr %p; %b = fpext float %a to double; %d = fmul double %b, 0.5; fptrunc double %d to float", /fmul float %a/],
  ["a factor that no float holds", "float", "%a = load float, ptr %p; %b = fpext float %a to double; %d = fmul double %b, 0.1; fptrunc double %d to float", /fmul double/],
  ["a sum with plus zero", "double", "%a = load double, ptr %p; fadd double %a, 0.0", /fadd/],
  ["a pointer that walks from a local", "i1", "%a = alloca [9 x i8]; br label %l; l:; %w = phi ptr [%a, %0], [%n, %l]; %n = getelementptr inbounds i8, ptr %w, i64 1; %d = icmp eq ptr %n, %p; br i1 %d, label %e, label %l; e:; %i = ptrtoint ptr %w to i64; icmp eq i64 %i, 0", /ret i1 false/],
  ["a loaded pointer that is not null", "i1", "%a = load ptr, ptr %p, !nonnull !{}, !noundef !{}; icmp eq ptr %a, null", /ret i1 false/],
  ["a loaded pointer that may be poison", "i1", "%a = load ptr, ptr %p, !nonnull !{}; icmp eq ptr %a, null", /icmp/],
  ["a pointer that may wrap", "i1", "%a = alloca [9 x i8]; %n = getelementptr i8, ptr %a, i32 %x; icmp eq ptr %n, null", /icmp/],
  ["an inserted lane", "i32", "%a = insertelement <2 x i32> <i32 4, i32 5>, i32 %x, i32 0; extractelement <2 x i32> %a, i32 1", /ret i32 5/],
  ["a constant vector", "i64", "%a = add <2 x i32> <i32 1, i32 2>, <i32 1, i32 -1>; bitcast <2 x i32> %a to i64", /ret i64 4294967298/],
  ["an overflow", "i1", "%a = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 100, i8 100); extractvalue { i8, i1 } %a, 1", /ret i1 true/],
  ["a table of pointers", "ptr", `load ptr, ptr ${at("@table", 16)}`, /ret ptr @second/],
  ["bytes of a string", "i16", `load i16, ptr ${at("@text", 1)}`, /ret i16 27749/],
  ["a load past the end", "i32", `load i32, ptr ${at("@text", 4)}`, /load/],
  ["part of an address", "i32", `load i32, ptr ${at("@table", 16)}`, /load/],
  ["a volatile load", "i8", "load volatile i8, ptr @text", /load/],
  ["a constant that may be replaced", "i32", "load i32, ptr @weak", /load/],
  ["a variable", "i32", "load i32, ptr @variable", /load/],
  ["two variables", "i1", `icmp eq ptr ${at("@variable", 4)}, @second`, /ret i1 false/],
  ["a variable's end", "i1", `icmp eq ptr ${at("@variable", 8)}, @second`, /icmp/],
  ["a weak reference", "i1", "icmp eq ptr @absent, null", /icmp/],
  ["a local's address", "i1", "%a = alloca i32; icmp eq ptr %a, null", /ret i1 false/],
  ["where null is valid", "i1", "%a = alloca i32; icmp eq ptr %a, null", /icmp/, "null_pointer_is_valid"],
  ["strlen", "i64", `call i64 @strlen(ptr ${at("@text", 1)})`, /ret i64 4/],
  ["strlen with nobuiltin", "i64", "call i64 @strlen(ptr @text) nobuiltin", /call/],
  ["strlen with no-builtins", "i64", "call i64 @strlen(ptr @text)", /call/, '"no-builtins"'],
  ["strcmp", "i32", "call i32 @strcmp(ptr @text, ptr @other)", /ret i32 -1/],
  ["memcmp of a prefix", "i32", "call i32 @memcmp(ptr @text, ptr @other, i64 3)", /ret i32 0/],
  ["memchr", "ptr", "call ptr @memchr(ptr @text, i32 111, i64 4)", /ret ptr null/],
  ["strchr of the end", "ptr", "call ptr @strchr(ptr @text, i32 256)", /@text, i64 5/],
  ["a short memcmp", "i1", "%a = call i32 @memcmp(ptr %p, ptr %q, i64 4); icmp eq i32 %a, 0", /load i32[^@]*$/],
  ["a memcmp before a store", "i1", "%a = call i32 @memcmp(ptr %p, ptr %q, i64 4); store i8 0, ptr %p; icmp eq i32 %a, 0", /@memcmp/],
  ["a short memcpy", "i32", "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @text, i64 2, i1 false); add i32 0, 0", /store i16 25960, ptr %p, align 1/],
  ["a short memset", "i32", "call void @llvm.memset.p0.i64(ptr align 4 %p, i8 1, i64 4, i1 false); add i32 0, 0", /store i32 16843009, ptr %p, align 4/],
  ["a volatile memset", "i32", "call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 4, i1 true); add i32 0, 0", /memset/],
  ["an assumption", "i32", "%a = icmp sgt i32 %x, 0; call void @llvm.assume(i1 %a); sdiv i32 %x, 4", /lshr i32 %x, 2/],
  ["a branch's fact", "i1", "%a = icmp ult i32 %x, %y; br i1 %a, label %t, label %e; e:; ret i1 %a; t:; icmp ne i32 %y, %x", /ret i1 false[^]*ret i1 true/],
  ["a join, which has no facts", "i1", "%a = icmp eq i32 %x, 1; br i1 %a, label %t, label %e; t:; br label %e; e:; icmp eq i32 %x, 2", /icmp eq i32 %x, 2/],
  ["a question that inlining may change", "i1", "call i1 @llvm.is.constant.i32(i32 %x)", /is.constant/],
];

Deno.test("what simplifying makes of each case", () => {
  for (const [name, type, body, wanted, attributes] of CASES) {
    assert.match(optimized(source(type, body, attributes), [simplify]).text, wanted, name);
  }
});

Deno.test("constants are read in the target's byte order", () => {
  const text =
    `target triple = "s390x-linux-gnu"\ntarget datalayout = "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"
    @words = constant [2 x i16] [i16 258, i16 772]
    define i16 @f() {\n%r = load i16, ptr ${at("@words", 1)}\nret i16 %r\n}`;
  assert.match(optimized(text, [simplify]).text, /ret i16 515/);
});

Deno.test("a memcmp of any short length finds a difference in any byte", () => {
  for (let size = 1; size <= 16; size++) {
    const text = `declare i32 @memcmp(ptr, ptr, i64) memory(argmem: read) nounwind willreturn
      define i1 @f(i128 %x) {
        %p = alloca i128\n%q = alloca i128\nstore i128 %x, ptr %p\nstore i128 0, ptr %q
        %a = call i32 @memcmp(ptr %p, ptr %q, i64 ${size})\n%r = icmp eq i32 %a, 0\nret i1 %r\n}`;
    const { after, count } = optimized(text, [simplify]);
    assert.equal(count("call"), 0);
    for (let byte = 0; byte < 16; byte++) {
      const [equal] = interpretIr(after.function, [1n << BigInt(8 * byte)], after.layout, new World(true, {}));
      assert.equal(equal, BigInt(byte >= size));
    }
  }
});

Deno.test("each test of a three-way comparison becomes the right plain one", () => {
  for (const name of ["scmp", "ucmp"]) {
    for (
      const test of "eq ne ult ugt slt sgt sle uge".split(" ").flatMap((c) => [-1, 0, 1].map((k) => `${c} i8 %o, ${k}`))
    ) {
      const text = `declare i8 @llvm.${name}.i8.i32(i32, i32)
        define i1 @f(i32 %x, i32 %y) {
          %o = call i8 @llvm.${name}.i8.i32(i32 %x, i32 %y)\n%r = icmp ${test}\nret i1 %r\n}`;
      assert.equal(checked(text, [simplify], [[1, 2], [2, 1], [2, 2], [1, 2 ** 31], [2 ** 31, 1]]).count("call"), 0);
    }
  }
});

Deno.test("a load that moves no longer promises anything", () => {
  const hoisting = (parsed, context) => {
    const editor = new Editor(parsed, context);
    const { instructions } = editor.blocks[0];
    instructions[0] = editor.moved(instructions[0], instructions[1]);
    return editor.finish();
  };
  const text = source("i1", "%a = load ptr, ptr %p, !nonnull !{}, !noundef !{}; icmp eq ptr %a, null");
  assert.equal(optimized(text, [hoisting, simplify]).count("icmp"), 1);
});

Deno.test("an index that is found not to be negative still shows which loads are the same", () => {
  const text = source(
    "i32",
    [
      "%a = zext nneg i32 %x to i64; %b = getelementptr inbounds i32, ptr %p, i64 %a; store i32 7, ptr %b",
      "%n = add nsw i32 %x, 1; %m = zext nneg i32 %n to i64; %o = getelementptr inbounds i32, ptr %p, i64 %m",
      "store i32 8, ptr %o; %d = sext i32 %x to i64; %e = getelementptr inbounds i32, ptr %p, i64 %d; load i32, ptr %e",
    ].join("; "),
  );
  assert.match(optimized(text, [simplify, eliminateLoads]).text, /ret i32 7/);
});

Deno.test("a constant goes round a loop", () => {
  const text = `define i32 @f(i32 %n) {
    entry:\nbr label %head
    head:\n%k = phi i32 [1, %entry], [%m, %next]\n%i = phi i32 [0, %entry], [%j, %next]
      %c = icmp eq i32 %k, 1\nbr i1 %c, label %next, label %never
    never:\nbr label %next
    next:\n%m = phi i32 [%k, %head], [%i, %never]\n%j = add i32 %i, 1
      %d = icmp ult i32 %j, %n\nbr i1 %d, label %head, label %out
    out:\nret i32 %m\n}`;
  assert.match(checked(text, [propagateConstants], [[0], [5]]).text, /ret i32 1/);
});

Deno.test("in the end questions are answered and assumptions dropped", () => {
  const body = "%a = icmp sgt i32 %x, 0; call void @llvm.assume(i1 %a); call i1 @llvm.is.constant.i32(i32 %x)";
  const { count, text } = optimized(source("i1", body), [settleQueries, dropAssumptions]);
  assert.equal(count("call") + count("icmp"), 0);
  assert.match(text, /ret i1 false/);
});
