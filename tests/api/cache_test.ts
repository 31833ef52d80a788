import { type CachingOptions, compile, CompileCache, compileParallel } from "../../mod.ts";
import { assert, fc } from "../deps.ts";

/** Each `«a¦b»` is a place to edit, and most reach a function that does not hold them. */
const TEMPLATE = `«¦target datalayout = "e-m:e-i64:32-i128:128-n8:16:32:64-S128"»
«¦module asm ".macro twice"
module asm ".endm"»
$group = comdat «any¦nodeduplicate»
%count = type «i32¦i64»
%inner = type { i8, «i16¦i64¦[5 x i32]», %count }
%outer = type «{ i8, %inner, i64 }¦<{ i8, %inner, i64 }>»
%list = type { %link*, «i8¦i128», i8 }
%link = type { %list*, «i8¦i64», i8 }
«¦@first = global i8 0»
@text = «private¦weak» «constant¦global» [4 x i8] c"«abc¦abd¦a!1¦a!2»\\00"
@0 = internal constant i32 «1¦2»
@"odd name" = «¦dso_local¦hidden¦thread_local» global i32 0«¦, align 64»
@own = dso_local thread_local global i32 0
@outside = «external¦extern_weak¦external dso_local» global i32
@other = «¦internal» alias i32, ptr @«0¦ring»
@ring = internal constant { i32, ptr } { i32 «5¦6», ptr @ring2 }
@ring2 = internal constant { i32, ptr } { i32 «7¦8», ptr @ring }
@labels = constant ptr blockaddress(@jumps, %«left¦right¦start»)
declare «¦dso_local» void @callee(i8 «¦signext¦zeroext») #«1¦2»
declare «¦dso_local» i32 @personality(...)
@caught = «external¦external hidden» constant ptr

define ptr @fields(ptr %p) { %q = getelementptr %outer, ptr %p, i64 1, i32 2  ret ptr %q }
define ptr @lists(ptr %p) { %q = getelementptr %list, ptr %p, i64 1, i32 2  ret ptr %q }
define ptr @links(ptr %p) { %q = getelementptr %link, ptr %p, i64 1, i32 2  ret ptr %q }
define i32 @folds() { %x = load i32, ptr @text  ret i32 %x }
define i32 @unnamed() { %x = load i32, ptr @0  ret i32 %x }
define i32 @circle() { %x = load i32, ptr @ring  ret i32 %x }
define i32 @circle2() { %x = load i32, ptr @ring2  ret i32 %x }
define i32 @quoted() { %x = load i32, ptr @"odd\\20name"  ret i32 %x }
define i32 @perThread() { %x = load i32, ptr @own  ret i32 %x }
define <8 x i32> @wide(<8 x i32> %x) { %y = add <8 x i32> %x, %x  ret <8 x i32> %y }
define ptr @declared() { ret ptr @outside }
define ptr @aliased() { ret ptr @other }
define ptr @foreignLabel() { ret ptr blockaddress(@jumps, %last) }
«¦declare void @between()»
define «¦internal¦weak» i32 @leaf(i32 %x) «¦section "cold"» «¦align 64» { ; not its end: }
  %y = «add¦mul¦frob» i32 %x, «3¦5»
  ret i32 %y
}
define i32 @calls(i8 %x) { call void @callee(i8 %x)  %y = call i32 @leaf(i32 1)  ret i32 %y }
define i32 @grouped(i32 %x) #0 comdat($group) { %y = call i32 @leaf(i32 %x) #3  ret i32 %y }
define i32 @jumps(ptr %to) {
  br label %start
start: indirectbr ptr %to, [label %left, label %right, label %last]
left: ret i32 1
right: ret i32 2
last: ret i32 3
}
define void @framed() prefix ptr @«text¦ring» prologue i8 «144¦80» { ret void }
define void @catches() personality ptr @personality {
  invoke void @callee(i8 0) to label %done unwind label %pad
pad: %e = landingpad { ptr, i32 } catch ptr @caught  resume { ptr, i32 } %e
done: ret void
}
define i32 @weighs(i1 %c, ptr %p) {
  br i1 %c, label %a, label %b, !prof !«1¦2¦99»
a: store volatile i32 1, ptr %p  ret i32 0
b: store volatile i8 2, ptr %p  ret i32 1
}
define void @lines(ptr %p) !dbg !6 {
  store volatile i8 1, ptr %p, !dbg !8
    #dbg_«value¦declare»(ptr «%p¦null¦@text», !13, !DIExpression(«¦DW_OP_deref»), !8)
  store volatile i8 2, ptr %p, !dbg !«8¦9»
  store volatile i8 3, ptr %p, !dbg !DILocation(line: 30, scope: !10)
  ret void
}
attributes #0 = { «nounwind¦"frame-pointer"="all"¦noinline optnone¦sspreq» }
attributes #1 = { «nounwind¦returns_twice» }
attributes #2 = { }
attributes #3 = { «¦noreturn» }
!llvm.module.flags = !{!0, !12}
!llvm.dbg.cu = !{!3}
!0 = !{i32 7, !"PIE Level", i32 «0¦2»}
!1 = !{!"branch_weights", i32 «1¦900000», i32 1000}
!2 = !{!"branch_weights", i32 2000, i32 1}
!3 = distinct !DICompileUnit(language: DW_LANG_C11, file: !5, emissionKind: «FullDebug¦LineTablesOnly¦NoDebug»)
«¦!4 = !DIFile(filename: "early.h", directory: "/")»
!5 = !DIFile(filename: "«a¦b».c", directory: "/")
!6 = distinct !DISubprogram(file: !5, line: 1, scopeLine: «2¦3», name: "«lines¦rows»", unit: !3)
!7 = distinct !DILexicalBlock(scope: !6, file: !«5¦11», line: 4)
!8 = !DILocation(line: «10¦11», column: «1¦2», scope: !7)
!9 = !DILocation(line: 10, column: 1, scope: !7)
!10 = distinct !DILexicalBlock(scope: !6, file: !«5¦11», line: 4)
!11 = !DIFile(filename: "late.h", directory: "/")
!12 = !{i32 2, !"Debug Info Version", i32 «3¦2»}
!13 = !DILocalVariable(name: "«p¦q»", scope: !«7¦6», type: !«14¦15»)
!14 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !15, size: 64)
!15 = !DIBasicType(name: "«long¦word»", size: 64, encoding: DW_ATE_«signed¦unsigned»)
`;

const OPTIONS: CachingOptions[] = [
  {},
  { triple: "aarch64-linux-gnu" },
  { triple: "arm64-apple-macosx" },
  { triple: "arm64-apple-macosx", fileType: "obj" },
  { defaultTriple: "aarch64-linux-gnu" },
  { optLevel: 0 },
  { relocationModel: "static" },
  { framePointer: "all" },
  { functionSections: true },
  { cpu: "haswell" },
  { features: ["+avx2"] },
  { stopAfter: "select" },
];

const PLACE = /«([^»]*)»/g, CHOICES = [...TEMPLATE.matchAll(PLACE)].map(([, all]) => all.split("¦"));

function variant(picks: number[] = []) {
  let place = 0;
  return TEMPLATE.replace(PLACE, () => CHOICES[place][(picks[place] ?? 0) % CHOICES[place++].length]);
}

const EDITS = CHOICES.flatMap((choices, place) =>
  choices.slice(1).map((_, i) => CHOICES.map((_, other) => other === place ? i + 1 : 0))
);

function check(source: string, options: CachingOptions, cache: CompileCache) {
  assert.deepEqual(compile(source, { ...options, cache }), compile(source, options), source);
}

Deno.test("after any one edit, or under other options, a cached compile equals a fresh one", () => {
  const cache = new CompileCache(),
    refused = EDITS.filter((picks) => compile(variant(picks), { cache })._tag === "Left");
  assert(refused.length <= 3, "the edits should reach the code generator");
  for (const picks of EDITS) check(variant(picks), {}, cache);
  for (const options of OPTIONS) check(variant(), options, cache);
  assert(cache.hits > cache.misses);
});

Deno.test("through any series of edits, a cached compile equals a fresh one, however small the cache", () => {
  const step = fc.tuple(fc.nat(CHOICES.length - 1), fc.nat(4));
  const sizes = fc.constantFrom(0, 3000, 20_000, Infinity);
  fc.assert(
    fc.property(fc.array(step, { minLength: 6 }), fc.constantFrom(...OPTIONS), sizes, (steps, options, maxBytes) => {
      const cache = new CompileCache({ maxBytes }), picks: number[] = [];
      for (const [place, pick] of steps) {
        picks[place] = pick;
        check(variant(picks), options, cache);
        assert(cache.bytes <= maxBytes);
      }
    }),
    { seed: Number(Deno.env.get("SEED") ?? 1), numRuns: Number(Deno.env.get("RUNS") ?? 6) },
  );
});

function missesAfter(before: string, after: string) {
  const cache = new CompileCache();
  assert.equal(compile(before, { cache })._tag, "Right");
  const { misses } = cache;
  check(after, {}, cache);
  return cache.misses - misses;
}

Deno.test("only what an edit reaches is compiled again", () => {
  const source = variant();
  assert.equal(missesAfter(source, `; a comment\n${source}`), 0);
  assert.equal(missesAfter(source, source.replace("add i32 %x, 3", "sub i32 %x, 30")), 1);
  // Debug information names nodes by their numbers.
  const plain = source.replace("!llvm.dbg.cu = !{!3}", "");
  assert.equal(missesAfter(plain, plain.replace(/([!#])(\d+)/g, (_, sigil, n) => sigil + (Number(n) + 20))), 0);
});

Deno.test("a change at the end of a long chain of types is seen", () => {
  const chain = (last: string) =>
    Array.from({ length: 200 }, (_, i) => `%t${i} = type { %t${i + 1} }\n`).join("") + `%t200 = type { ${last} }
    define ptr @f(ptr %p) { %q = getelementptr %t0, ptr %p, i64 1  ret ptr %q }`;
  assert.deepEqual([missesAfter(chain("i8"), chain("i8")), missesAfter(chain("i8"), chain("i64"))], [0, 1]);
});

Deno.test("text that cannot be scanned gets the same error with a cache", () => {
  check("define void @f() { ret i8 0 }\ndefine void @g() { ? }", {}, new CompileCache());
});

Deno.test("an observer sees every function, cached or not", () => {
  const cache = new CompileCache(), seen = new Set(), source = "define void @f() { ret void }";
  compile(source, { cache });
  compile(source, { cache, observe: ({ functionName }) => seen.add(functionName) });
  assert.deepEqual([...seen], ["f"]);
});

Deno.test("the parallel compiler fills and uses the same cache", async () => {
  const cache = new CompileCache(), source = variant();
  assert.deepEqual(await compileParallel(source, { cache, jobs: 2 }), compile(source));
  assert.deepEqual(await compileParallel(source, { cache }), compile(source, { cache }));
  assert.equal(cache.hits, 2 * cache.misses);
});
