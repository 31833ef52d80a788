import { printWithDebugInfo } from "../../../../core/ir/print/debug/module.ts";
import { compile, CompileCache, unwrap } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { execute, inFolder, toolTest } from "../../../support/toolchain.ts";
import { graphOf, read } from "./graphs.ts";

const C = `
#define LIMIT 4
typedef struct Node { struct Node *next; unsigned low : 3, high : 9; _Atomic int count; union { float f; char c[2][3]; }; } Node;
_Thread_local Node *restrict head;
_Complex double wave;
void use(void *);
static int walk(const Node *n) { int total = 0; for (; n; n = n->next) total += n->low; return total; }
int both(Node *a, int n, ...) {
  static int calls;
  long rows[n][LIMIT];
  use(rows);
  if (!a) goto out;
  calls += walk(a) + walk(head);
out:
  return calls;
}`;

const CPP = `
namespace n { inline namespace v { enum class E : unsigned long { a, b = ~0ul }; enum F { c = -3 }; } }
using namespace n;
enum class Big : __int128 { low = -((__int128)1 << 100), high = (__int128)1 << 99 };
int g; Big big; F f;
template <int N, int *P, class T = char, class... R> struct B {
  static const int k = N; static constexpr double d = 1.5; virtual int get() { return N + *P; } T x[3];
};
struct V { int v; };
struct D : B<-2, &g, char, int>, virtual V { alignas(16) E e; int get() override; int D::*m; protected: int &r = g; };
int D::get() { return r; }
struct Pair { long a, b; };
void use(void *);
static inline int twice(int x) { int y = x * 2; return y + g; }
long sum(Pair p, int n, int m) {
  int mixed = n + m, kept = 4;
  use(&kept);
  for (int i = 0; i < n; i++) p.a += twice(i) + twice(m);
  D d; use(&d);
  double half = 0.5; int *none = nullptr, *at = &g;
  return p.a + p.b;
}`;

const RUST = `
pub enum Shape<'a> { Dot, Circle(f32), Named { name: &'a str, sides: u128 } }
pub trait Area { fn area(&self) -> f32; }
impl Area for Shape<'_> { fn area(&self) -> f32 { match self { Shape::Circle(r) => r * r, _ => 0.0 } } }
pub static ORIGIN: Option<&u8> = None;
pub fn total(shapes: &[Shape]) -> f32 { let mut sum = 0.0; for shape in shapes { sum += shape.area(); } sum }
pub fn erased<'a>(shape: &'a Shape) -> &'a dyn Area { shape }`;

/** What front ends for Fortran, Ada and Objective-C write. */
const RARE = String.raw`
@g = global i32 0, !dbg !2
define void @f(i32 %x) !dbg !5 {
    #dbg_label(!22, !23)
    #dbg_declare_value(i32 %x, !24, !DIExpression(), !23)
    #dbg_value(i32 %y, !24, !DIExpression(DW_OP_constu, 18446744073709551615, DW_OP_and, DW_OP_stack_value), !23)
  %y = add i32 %x, 1
  ret void, !dbg !23
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!30}
!0 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_Ada, sourceLanguageVersion: 2012, file: !1, flags: "-O",
  runtimeVersion: 2, emissionKind: FullDebug, retainedTypes: !{!6, !7, !9, !10, !11, !14, !15}, globals: !{!2},
  dwoId: 81985529216486895, splitDebugFilename: "a.dwo", debugInfoForProfiling: true, nameTableKind: GNU,
  rangesBaseAddress: true, sysroot: "/", sdk: "x", imports: !{!DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, entity: !12)})
!1 = !DIFile(filename: "caf\C3\A9.adb", directory: "", source: "null;")
!2 = !DIGlobalVariableExpression(var: !3, expr: !DIExpression(DW_OP_plus_uconst, 4))
!3 = distinct !DIGlobalVariable(name: "g", scope: !13, type: !4, isDefinition: true, align: 64)
!4 = !DIBasicType(name: "int", size: 32, dataSize: 17, encoding: DW_ATE_signed, flags: DIFlagBigEndian, num_extra_inhabitants: 3)
!5 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(cc: DW_CC_program, types: !{null}), unit: !0,
  spFlags: DISPFlagDefinition | DISPFlagPure, thisAdjustment: -8, thrownTypes: !{!4}, targetFuncName: "h")
!6 = !DIStringType(name: "s", stringLengthExpression: !DIExpression(DW_OP_push_object_address), size: 8, encoding: DW_ATE_ASCII)
!7 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, elements: !{!8}, dataLocation: !DIExpression(DW_OP_deref),
  rank: !DIExpression(DW_OP_lit0), allocated: !3, bitStride: i64 8)
!8 = !DIGenericSubrange(lowerBound: -1, upperBound: !3, stride: 4)
!9 = !DISubrangeType(name: "r", size: 8, baseType: !4, lowerBound: i64 -5, upperBound: i64 0, bias: i64 -5)
!10 = !DIFixedPointType(name: "q", size: 32, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: 1, denominator: 3)
!11 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 4294967296, dwarfAddressSpace: 0,
  annotations: !{!{!"btf_type_tag", !"user"}})
!12 = !DIModule(scope: null, name: "m", configMacros: "-DX", includePath: "/i", apinotes: "n", file: !1, line: 2, isDecl: true)
!13 = !DICommonBlock(scope: !5, name: "c", file: !1, line: 3)
!14 = !DICompositeType(tag: DW_TAG_enumeration_type, runtimeLang: DW_LANG_ObjC, enumKind: DW_APPLE_ENUM_KIND_Closed, specification: !7)
!15 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: !3, elements: !{!DISubrange(lowerBound: 0, count: -1)})
!22 = !DILabel(scope: !5, name: "l", file: !1, line: 4, column: 2, isArtificial: true, coroSuspendIdx: 0)
!23 = !DILocation(line: 4, scope: !DILexicalBlockFile(scope: !5, file: !DIFile(filename: "b", directory: "/"), discriminator: 3))
!24 = !DILocalVariable(name: "x", arg: 1, scope: !5, type: !4)
!30 = !{i32 2, !"Debug Info Version", i32 3}`;

/** `command` makes `in.bc` from the file. Text, bitcode and our own printing must then all give one graph. */
function assertOneGraph(file, source, command, version, ...expected) {
  return inFolder(async (cwd) => {
    Deno.writeTextFileSync(join(cwd, file), source);
    await execute([...command, file, "-o", "in.bc"], { cwd });
    const bytes = Deno.readFileSync(join(cwd, "in.bc"));
    const text = await execute([`llvm-dis-${version}`, "in.bc", "-o", "-"], { cwd });
    for (const word of expected) assert(text.includes(word), word);
    const graph = graphOf(read(text));
    assert.deepEqual(graphOf(read(bytes)), graph);
    const printed = printWithDebugInfo(read(bytes));
    assert.deepEqual(graphOf(read(printed)), graph);
    Deno.writeTextFileSync(join(cwd, "printed.ll"), printed);
    // Without this option, LLVM would drop debug information that it finds invalid.
    await execute(["llvm-as-22", "-disable-auto-upgrade-debug-info", "printed.ll"], { cwd });
  });
}

for (const version of [14, 22]) {
  const clang = [`clang-${version}`, "-c", "-emit-llvm", "-g", "-w", "--target=x86_64-linux-gnu"];
  const record = version === 14 ? "@llvm.dbg." : "#dbg_";
  toolTest(
    `clang ${version}'s text and bitcode give one graph`,
    [clang[0], `llvm-dis-${version}`, "llvm-as-22"],
    async () => {
      await assertOneGraph(
        "in.c",
        C,
        [...clang, "-fdebug-macro"],
        version,
        `${record}declare`,
        `${record}label`,
        "DIMacro",
      );
      await assertOneGraph("in.c", C, [...clang, "-O2"], version, `${record}value`, "inlinedAt");
      const assignments = version === 14 ? [] : ["#dbg_assign"];
      await assertOneGraph(
        "in.cpp",
        CPP,
        [...clang, "-O2"],
        version,
        "DIArgList",
        "DW_OP_LLVM_fragment",
        ...assignments,
      );
    },
  );
}

// The comparison goes through the tools of LLVM 22, so it needs a rustc with that version.
const rustcVersion = (() => {
  try {
    const { stdout } = new Deno.Command("rustc", { args: ["-vV"] }).outputSync();
    return /LLVM version: (\d+)/.exec(new TextDecoder().decode(stdout))?.[1];
  } catch {
    return undefined;
  }
})();

if (rustcVersion === "22") {
  toolTest("rustc's text and bitcode give one graph", ["llvm-dis-22", "llvm-as-22"], async () => {
    for (const level of [0, 2]) {
      const rustc = ["rustc", "--crate-type=lib", "--emit=llvm-bc", "-g", `-Copt-level=${level}`, "-Ccodegen-units=1"];
      await assertOneGraph("in.rs", RUST, rustc, 22, "DW_TAG_variant_part");
    }
  });
} else Deno.test.ignore("rustc's text and bitcode give one graph", () => {});

toolTest("the nodes of other languages give one graph too", ["llvm-as-22", "llvm-dis-22"], async () => {
  await assertOneGraph(
    "in.ll",
    RARE,
    ["llvm-as-22", "-disable-auto-upgrade-debug-info"],
    22,
    "DIFixedPointType",
    "#dbg_declare_value",
  );
});

function bitcodeOf(source, ...flags) {
  return inFolder(async (cwd) => {
    Deno.writeTextFileSync(join(cwd, "in.c"), source);
    const clang = ["clang-22", "-c", "-emit-llvm", "-g", "-gdwarf-4", "-fdebug-compilation-dir=/", ...flags];
    await execute([...clang, "--target=x86_64-linux-gnu", "in.c", "-o", "in.bc"], { cwd });
    return Deno.readFileSync(join(cwd, "in.bc"));
  });
}

toolTest(
  "the cache sees an edit to bitcode's debug information, and keeps the other functions",
  ["clang-22"],
  async () => {
    const cache = new CompileCache();
    for (const name of ["first", "second"]) {
      const bytes = await bitcodeOf(
        `int f(int x) { return x; }\nint g(int ${name}) { return ${name}; }`,
        "-O2",
        "-gno-column-info",
      );
      assert.equal(unwrap(compile(bytes, { cache })), unwrap(compile(bytes)));
    }
    assert.deepEqual([cache.hits, cache.misses], [1, 3]);
  },
);

toolTest("bitcode with damaged debug information is compiled or refused", ["clang-22"], async () => {
  const bytes = await bitcodeOf(C, "-O2");
  const faults = new Set();
  for (let at = 0; at < bytes.length; at += Number(Deno.env.get("STEP") ?? 23)) {
    const result = compile(bytes.with(at, bytes[at] ^ 1 << at % 8), { optLevel: 0 });
    if (result._tag === "Left") faults.add(result.left.message);
  }
  assert([...faults].some((message) => message.includes("debug information")));
  assert.deepEqual([...faults].filter((message) => /internal/i.test(message)), []);
});
