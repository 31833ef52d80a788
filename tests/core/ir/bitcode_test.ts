import { openSource } from "../../../api/sources.ts";
import { Dice } from "../../../api/testing/dice.ts";
import { sourceOf, writeProgram } from "../../../api/testing/programs.ts";
import { FUNCTION_KEYWORDS } from "../../../core/ir/keywords.ts";
import { printModule } from "../../../core/ir/print.ts";
import { compile, CompileCache, compileParallel, formatError, jit, trace, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

const ROOT = new URL("../../../", import.meta.url).pathname;
const TOOLS = ["llvm-as-22", "llvm-dis-22"];

/** The bitcode of some IR, and its text as the same LLVM writes it. */
function assemble(source, version = 22) {
  return inFolder(async (folder) => {
    const [written, bitcode] = [join(folder, "in.ll"), join(folder, "in.bc")];
    Deno.writeTextFileSync(written, source);
    await execute([`llvm-as-${version}`, written, "-o", bitcode]);
    return { bytes: Deno.readFileSync(bitcode), text: await execute([`llvm-dis-${version}`, bitcode, "-o", "-"]) };
  });
}

function fromC(source, compiler, ...flags) {
  return inFolder(async (folder) => {
    Deno.writeTextFileSync(join(folder, "in.cpp"), source);
    await execute([compiler, "-c", "-emit-llvm", ...flags, "in.cpp", "-o", "in.bc"], { cwd: folder });
    const text = await execute([compiler.replace("clang", "llvm-dis"), "in.bc", "-o", "-"], { cwd: folder });
    return { bytes: Deno.readFileSync(join(folder, "in.bc")), text };
  });
}

function read(input) {
  return openSource(input).read({ layoutFor: () => "e-i64:64" });
}

/** Objects hold no names of blocks, which bitcode lacks. */
function assertSameCode({ bytes, text }, options = {}) {
  for (const optLevel of [0, 2]) {
    const all = { fileType: "obj", optLevel, verify: true, ...options };
    assert.deepEqual(unwrap(compile(bytes, all)), unwrap(compile(text, all)));
  }
}

const GLOBALS = String.raw`
source_filename = "globals.c"
target triple = "x86_64-unknown-linux-gnu"
module asm ".globl marker"
module asm "marker:"
%pair = type { i8, %inner }
%inner = type <{ i16, [2 x double] }>
%hidden = type opaque
$shared = comdat any
@text = private unnamed_addr constant [6 x i8] c"a;{\22\\\00", align 1
@raw = constant [2 x i8] c"\FF\01"
@0 = internal global %pair { i8 -1, %inner <{ i16 7, [2 x double] [double 1.5, double 0x7FF8000000000001] }> }
@"odd name" = weak hidden thread_local(initialexec) global ptr @later, section ".tdata.x"
@shared = linkonce_odr dso_local global <4 x i32> splat (i32 3), comdat, align 32
@outside = external addrspace(1) externally_initialized global %hidden
@floats = constant { half, bfloat, float, x86_fp80, fp128 } { half 0xH3C00, bfloat 1.0, float -2.5e-1,
  x86_fp80 0xKBFFF8000000000001234, fp128 0xL00000000000000013FFF000000000000 }
@limits = global [4 x i64] [i64 -9223372036854775808, i64 9223372036854775807, i64 -1, i64 9007199254740993]
@least = global i64 -9223372036854775808
@wide = global { i128, i200, i128 } { i128 -170141183460469231731687303715884105728, i200 -2, i128 18446744073709551615 }
@distance = global i32 trunc (i64 sub (i64 ptrtoint (ptr @later to i64), i64 ptrtoint (ptr @wide to i64)) to i32)
@field = global ptr getelementptr inbounds nuw inrange(-1, 8) (i8, ptr @0, i64 1)
@later = common global [3 x i32] zeroinitializer
@blank = protected global { ptr, i8, i8 } { ptr null, i8 undef, i8 poison }, code_model "large"
@other = alias i32, getelementptr (i32, ptr @later, i64 1)
@chosen = ifunc void (), ptr @resolve
declare extern_weak x86_64_sysvcc signext i8 @far(ptr byval(%pair) align 16, i32 inreg, ptr "key", ...)
define ptr @resolve() section ".init" align 64 gc "shadow-stack" prefix { i8, i8 } { i8 1, i8 2 } prologue i8 3 {
  ret ptr null
}
!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 1, !"name", !"text"}
`;

toolTest("bitcode holds the same globals as text", TOOLS, async () => {
  const { bytes, text } = await assemble(GLOBALS);
  assert.equal(printModule(read(bytes)), printModule(read(text)).replace("{\n0:", "{\nb0:"));
});

const ARGUMENTS = {
  alignstack: "(16)",
  allockind: '("alloc")',
  allocsize: "(0,1)",
  memory: "(none)",
  vscale_range: "(1,2)",
};

toolTest("a definition's parameters keep their extents, even where a declaration shares the list", TOOLS, async () => {
  const parameters = "(ptr dereferenceable(24) %p)";
  const { bytes, text } = await assemble(`declare void @f${parameters}\ndefine void @g${parameters} { ret void }`);
  for (const input of [bytes, text]) {
    const kept = read(input).globals.map(({ signature }) => [...signature.parameters[0].keywords]);
    assert.deepEqual(kept, [[], ["dereferenceable(24)"]]);
  }
});

toolTest("each attribute's number has its name", TOOLS, async () => {
  // LLVM 22 rewrites the first few, and reads the others only in company or not at all.
  const apart = /memonly$|^read(none|only)$|^writeonly$|^(optnone|builtin|jumptable|hybrid_patchable)$/;
  const keywords = [...FUNCTION_KEYWORDS].filter((word) => !apart.test(word));
  const passing = `noalias nofree nonnull noundef readnone readonly writeonly returned nest inreg swiftself swiftasync
    allocptr dead_on_unwind dead_on_return writable dereferenceable(8) captures(none) initializes((0,4),(8,12))
    sret(i32) byref(i8) alignstack(8)`.split(/\s+/);
  const { bytes, text } = await assemble([
    ...keywords.map((word, i) => `declare ptr @f${i}(i64, i64) ${word}${ARGUMENTS[word] ?? ""}`),
    ...passing.map((word, i) => `declare ${word === "returned" ? "ptr" : "void"} @p${i}(ptr ${word}, i8 zeroext)`),
    "declare range(i128 -5, 18446744073709551617) i128 @g(i8 range(i8 1, 3) noext, float nofpclass(nan)) noinline optnone",
  ].join("\n"));
  const [ours, expected] = [bytes, text].map((input) => read(input).globals.map(({ signature }) => signature));
  assert.deepEqual(
    ours.map(({ attributes }) => [...attributes.keys()]),
    expected.map((each) => [...each.attributes.keys()]),
  );
  assert.deepEqual(ours.map(({ parameters }) => parameters), expected.map(({ parameters }) => parameters));
  for (const [word, value] of [["allocsize", "0,1"], ["memory", "none"], ["alignstack", "16"]]) {
    assert.equal(ours[keywords.indexOf(word)].attributes.get(word), value);
  }
});

toolTest("random programs compile alike from bitcode and from text", TOOLS, async () => {
  const features = { floats: ["half", "float", "double", "x86_fp80", "fp128"], variadics: true, atomics: true };
  for (let seed = 1; seed <= 12; seed++) {
    assertSameCode(await assemble(sourceOf(writeProgram(new Dice(seed), features))));
  }
});

const PROGRAM = `
struct Shape { virtual int sides() const; virtual ~Shape(); };
int Shape::sides() const { return 3; }
extern "C" int printf(const char *, ...);
typedef int Four __attribute__((vector_size(16)));
Four mix(Four a, Four b, int i) { a[i] = b[2]; return __builtin_shufflevector(a, b, 0, 5, -1, 3) << 2; }
long shared;
long update(long *p, long x) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  __atomic_compare_exchange_n(p, &x, 4, true, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE);
  __atomic_store_n(&shared, x, __ATOMIC_RELEASE);
  return __atomic_fetch_xor(p, 3, __ATOMIC_RELAXED) + __atomic_load_n(p, __ATOMIC_ACQUIRE);
}
int walk(const char *code, int n) {
  static void *const steps[] = {&&add, &&done};
  char room[n];
  void *last = n > 9 ? &&twice : &&done;
  add: room[n / 2] = *code; printf("%p", room); goto *(*code++ & 2 ? last : steps[n & 1]);
  twice: n *= 2; goto *steps[*code++ & 1];
  done: return n;
}
double guarded(Shape *shape, double x) {
  try {
    switch (shape->sides()) { case 1: return -x; case -7: return x * x + 0.5; case 900: throw 1; }
  } catch (int) { printf("%f %s", x, "caught"); }
  return __builtin_expect(x < 2, 0) ? printf("low") : x / 3;
}`;

for (const version of [14, 22]) {
  toolTest(
    `clang ${version}'s bitcode compiles as its text does`,
    [`clang-${version}`, `llvm-dis-${version}`],
    async () => {
      for (const flags of [["-O0"], ["-O2", "-ffast-math"], ["-O2", "-g"]]) {
        assertSameCode(await fromC(PROGRAM, `clang-${version}`, ...flags));
      }
    },
  );
}

toolTest("a function's type hash is found behind its instructions", TOOLS, async () => {
  const source = `define void @f() !func_sanitize !0 { ret void }
    define void @g() !func_sanitize !1 { ret void }
    define void @h() !func_sanitize !1 { ret void }
    !0 = !{i32 1, i32 2}
    !1 = !{i32 3, i32 -4}`;
  const { bytes } = await assemble(source);
  assert.deepEqual(read(bytes).globals.map(({ attachments }) => attachments.func_sanitize), [[1, 2], [3, -4], [3, -4]]);
});

function moduleOf(constants) {
  return constants.map((k, i) => `define i32 @f${i}(i32 %x) {\n  %y = mul i32 %x, ${k}\n  ret i32 %y\n}`).join("\n");
}

toolTest("bitcode works with workers, the cache, the JIT and traces", TOOLS, async () => {
  const [before, after] = await Promise.all([[3, 5, 7], [3, 11, 7]].map((each) => assemble(moduleOf(each))));
  assert.deepEqual(await compileParallel(before.bytes, { jobs: 2 }), compile(before.text));
  const cache = new CompileCache();
  const named = (source) => source.replace(/^.*\.file.*$/m, "");
  for (const { bytes, text } of [before, before]) {
    assert.equal(unwrap(compile(bytes, { cache })), unwrap(compile(text)));
  }
  assert.equal(cache.hits, 3);
  assert.equal(named(unwrap(compile(after.bytes, { cache }))), named(unwrap(compile(after.text))));
  const [, { steps }] = unwrap(trace(after.bytes));
  assert.match(steps[0].blocks[0].items.map(({ text }) => text).join("\n"), /^define i32 @f1.*\n.*\n.*mul i32 %v0, 11/);
  if (Deno.build.os !== "linux") return;
  using program = unwrap(jit(after.bytes));
  assert.equal(program.functions.f1(4), 44);
});

toolTest(
  "the command finds bitcode by its content, with or without Apple's header",
  TOOLS,
  () =>
    inFolder(async (folder) => {
      for (const triple of ["aarch64-linux-gnu", "arm64-apple-macosx"]) {
        const { bytes, text } = await assemble(`target triple = "${triple}"\n${moduleOf([3])}`);
        Deno.writeFileSync(join(folder, "in.ll"), bytes);
        const output = await execute([Deno.execPath(), "run", "-A", `${ROOT}cli/main.ts`, "in.ll", "-o", "-"], {
          cwd: folder,
        });
        assert.equal(output, unwrap(compile(text)));
      }
    }),
);

toolTest("an error names the function, and shows the instruction", TOOLS, async () => {
  const { bytes } = await assemble(`define void @fine() { ret void }
    define void @odd() { fence seq_cst  call cc 11 void @fine()  ret void }`);
  assert.match(
    formatError(compile(bytes, { fileName: "in.bc" }).left),
    /^in\.bc: error: In the function "@odd": Cannot compile .*cc11.*\nnote: at call cc11 void @fine\(\)$/,
  );
});

toolTest("joined modules and a truncated one are refused", TOOLS, async () => {
  const { bytes } = await assemble(moduleOf([3]));
  assert.match(compile(new Uint8Array([...bytes, ...bytes])).left.message, /several modules/);
  assert.match(compile(bytes.subarray(0, 200)).left.message, /damaged: it ends too soon/);
});

toolTest("damaged bitcode gets a diagnostic, or compiles", ["clang-22", "llvm-dis-22"], async () => {
  const dice = new Dice(1);
  const rounds = Number(Deno.env.get("SELDAG_BITCODE_ROUNDS") ?? 600);
  let refused = 0;
  for (const flags of [["-O2"], ["-O1", "-g"]]) {
    const { bytes } = await fromC(PROGRAM, "clang-22", "-fdebug-compilation-dir=.", ...flags);
    for (let round = 0; round < rounds; round++) {
      const copy = round % 20 === 0 ? bytes.slice(0, 4 + dice.below(bytes.length)) : bytes.slice();
      for (let flips = 1 + dice.below(2); flips > 0; flips--) {
        copy[4 + dice.below(copy.length - 4)] ^= 1 << dice.below(8);
      }
      const result = compile(copy, { optLevel: round % 4 === 0 ? 2 : 0, fileType: "obj" });
      if (result._tag === "Left") refused += Number(formatError(result.left).includes("error: "));
    }
  }
  assert(refused > rounds / 2, `Only ${refused} were refused`);
});
