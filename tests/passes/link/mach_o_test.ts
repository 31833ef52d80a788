import { assert, join } from "../../deps.ts";
import { MACS, macTest } from "../../support/mac.ts";
import { execute, inFolder } from "../../support/toolchain.ts";
import {
  againstFolding,
  complaint,
  COUNT,
  COUNTING,
  divisions,
  HELPER_CASES,
  linked,
  QUAD_CASES,
  text,
  THREAD_COUNTS,
  threadLocals,
  X87_CASES,
} from "./image_programs.ts";

function withProgram(mac, modules, work, options = {}) {
  return inFolder(async (folder) => {
    const program = join(folder, "program");
    await Deno.writeFile(program, linked(modules, { triple: mac.triple, ...options }));
    return work(program, folder);
  });
}

const run = (mac, modules, options = {}) => withProgram(mac, modules, (program) => mac.load(program, "one"), options);
const dump = (program, ...flags) => execute(["llvm-objdump-22", "--macho", ...flags, program]);

macTest("a Mach-O executable joins modules, and runs their constructors and destructors", async (mac) => {
  for (const optLevel of [0, 2]) assert.equal(await run(mac, COUNTING, { optLevel }), COUNT);
});

macTest("each thread of a Mach-O executable has its own variables", async (mac) => {
  const inThread = `declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
define void @inThread() {
  %at = alloca i64
  call i32 @pthread_create(ptr %at, ptr null, ptr @step, ptr null)
  %thread = load i64, ptr %at
  call i32 @pthread_join(i64 %thread, ptr null)
  ret void
}`;
  assert.equal(await run(mac, threadLocals(inThread)), THREAD_COUNTS);
});

macTest("a Mach-O executable brings the helpers that legalization calls", async (mac) => {
  const cases = [...HELPER_CASES, ...QUAD_CASES, ...mac.name === "x86_64" ? X87_CASES : []];
  for (const { source, output } of [divisions(), againstFolding(cases)]) assert.equal(await run(mac, source), output);
});

const THROWING = `
extern "C" int printf(const char *, ...);
struct Error { virtual int code() const { return 1; } };
struct Worse : Error { int code() const { return 2; } };
struct Guard { int n; ~Guard() { printf("%d ", n); } };
template <int N> __attribute__((noinline)) void descend(double x) {
  Guard guard{N};
  volatile char room[N % 3 ? 8 : 70000];
  room[0] = x;
  if constexpr (N > 0) descend<N - 1>(x * 2); else throw Worse();
}
int main(int count, char **) {
  try { descend<6>(count); } catch (const Error &error) { printf("caught %d %d\\n", error.code(), count); }
}`;

macTest("exceptions pass through a Mach-O executable's frames", async (mac) => {
  const source = await inFolder(async (folder) => {
    await Deno.writeTextFile(join(folder, "a.cpp"), THROWING);
    return execute([
      "clang-22",
      ...mac.clangFlags,
      "-O1",
      "-fomit-frame-pointer",
      "-S",
      "-emit-llvm",
      join(folder, "a.cpp"),
      "-o",
      "-",
    ]);
  });
  // These come first, and fill more than a page of the table.
  const others = Array.from({ length: 600 }, (_, i) => `define void @other${i}() uwtable { ret void }`).join("\n");
  await withProgram(mac, [others, source], async (program) => {
    assert.equal(await mac.load(program), "0 1 2 3 4 5 6 caught 2 1\n");
    assert.match(await dump(program, "--unwind-info"), /Second level index\[1\]/);
    assert.match(await dump(program, "--dyld-info"), /libc\+\+ +___gxx_personality_v0/);
  }, { verify: false });
});

macTest("chained fixups cover many pages, addends and tags", async (mac) => {
  const words = Array.from(
    { length: 5000 },
    (_, i) => `ptr getelementptr (i8, ptr @${i % 2 ? "own" : "labs"}, i64 ${i})`,
  );
  const source = `${text("line", "%llx %lld %lld\n")}
@own = global i8 0
@words = constant [5000 x ptr] [${words}]
@tagged = global ptr getelementptr (i8, ptr @own, i64 u0x5a00000000000001)
declare i64 @labs(i64)
declare i32 @printf(ptr, ...)
define internal i64 @from(ptr %at, ptr %base) {
  %word = load volatile i64, ptr %at
  %start = ptrtoint ptr %base to i64
  %distance = sub i64 %word, %start
  ret i64 %distance
}
define i32 @main() {
  %tag = call i64 @from(ptr @tagged, ptr @own)
  %bound = call i64 @from(ptr getelementptr (ptr, ptr @words, i64 4998), ptr @labs)
  %rebased = call i64 @from(ptr getelementptr (ptr, ptr @words, i64 4999), ptr @own)
  call i32 (ptr, ...) @printf(ptr @line, i64 %tag, i64 %bound, i64 %rebased)
  ret i32 0
}`;
  await withProgram(mac, source, async (program) => {
    assert.equal(await mac.load(program), "5a00000000000001 4998 4999\n");
    assert.equal((await dump(program, "--dyld-info")).match(/^__DATA_CONST __const/gm).length, 5000);
  });
});

/** Checks every hash of the signature, and gives the fields that do not depend on the file. */
async function signatureOf(program) {
  const file = await Deno.readFile(program);
  const headers = await dump(program, "--private-headers");
  const [start, size] = /LC_CODE_SIGNATURE\s+cmdsize 16\s+dataoff (\d+)\s+datasize (\d+)/.exec(headers).slice(1).map(
    Number,
  );
  const textBytes = Number(/segname __TEXT[^]*?filesize (\d+)/.exec(headers)[1]);
  const view = new DataView(file.buffer, start);
  const directory = view.getUint32(16);
  const field = (at) => view.getUint32(directory + at);
  assert.deepEqual([start + size, view.getUint32(4), directory + field(4)], [file.length, size, size]);
  assert.deepEqual([field(28), field(32), field(76)], [Math.ceil(start / 4096), start, textBytes]);
  for (let page = 0; page < field(28); page++) {
    const digest = await crypto.subtle.digest(
      "SHA-256",
      file.subarray(4096 * page, Math.min(4096 * (page + 1), start)),
    );
    const at = start + directory + field(16) + 32 * page;
    assert.deepEqual(file.slice(at, at + 32), new Uint8Array(digest));
  }
  return [
    ...[0, 8, 12].map((at) => view.getUint32(at)),
    ...[0, 8, 12, 20, 24, 36, 40, 44, 48, 52, 56, 60, 64, 68, 80, 84].map(field),
  ];
}

async function structureOf(program) {
  const headers = await dump(program, "--private-headers");
  const segments = headers.matchAll(/segname (\S+)\n(?:.*\n){4} *maxprot (\S+)\n *initprot (\S+)\n.*\n *flags (.*)/g);
  const fixups = (await dump(program, "--dyld-info")).matchAll(/ bind .* (_\S+.*)/g);
  const exports = (await dump(program, "--exports-trie")).matchAll(/^0x\w+ +(.*)/gm);
  return {
    segments: Array.from(segments, (match) => match.slice(1).join(" ")),
    flags: /EXECUTE +\d+ +\d+ +(.*)/.exec(headers)[1].split(/ +/).filter((flag) =>
      !/NOUNDEFS|REEXPORTED|BINDS_TO/.test(flag)
    ),
    exports: Array.from(exports, ([, name]) => name).sort(),
    imports: new Set(Array.from(fixups, ([, name]) => name).filter((name) => name !== "_inline")),
    signature: await signatureOf(program),
  };
}

macTest(
  "a Mach-O executable is built and signed as ld64.lld's is",
  (mac) =>
    withProgram(mac, COUNTING, async (program, folder) => {
      const objects = await Promise.all(COUNTING.map((source, i) => mac.write(join(folder, `${i}`), source)));
      const flags = "-platform_version macos 13.0 13.0 -undefined dynamic_lookup -fixup_chains -adhoc_codesign".split(
        " ",
      );
      await execute(["ld64.lld-22", "-arch", mac.triple.split("-")[0], ...flags, ...objects, "-o", `${program}.lld`]);
      const ours = await structureOf(program);
      assert.deepEqual(ours, await structureOf(`${program}.lld`));
      assert.deepEqual(ours.segments.slice(1, 3), ["__TEXT r-x r-x (none)", "__DATA_CONST rw- rw- SG_READ_ONLY"]);
    }),
);

const CALLING = "declare i32 @other()\ndefine i32 @main() {\n  %status = call i32 @other()\n  ret i32 %status\n}\n";

macTest("a Mach-O executable names its libraries, and where they are", (mac) => {
  const framework = '!llvm.linker.options = !{!0}\n!0 = !{!"-framework", !"Cocoa"}';
  return withProgram(mac, CALLING + framework, async (program) => {
    const paths = (await dump(program, "--private-headers")).matchAll(/^ +(?:name|path) (\S+)/gm);
    assert.deepEqual(Array.from(paths, ([, path]) => path).slice(1, 6), [
      "@rpath/libz.dylib",
      "/System/Library/Frameworks/Cocoa.framework/Cocoa",
      "/usr/lib/libSystem.B.dylib",
      "@executable_path/lib",
      "/usr/lib",
    ]);
    assert.match(await dump(program, "--dyld-info"), /flat-namespace +_other/);
  }, { libraries: ["z", "m"], runPaths: ["$ORIGIN/lib"] });
});

Deno.test("what a Mach-O executable cannot hold is refused by name", () => {
  const { triple } = MACS[1];
  const main = "define i32 @main() { ret i32 0 }\n";
  for (
    const [source, message, options] of [
      [CALLING.replaceAll("other", "_Z5otherv"), /m0\.ll:1:.*"__Z5otherv" is not defined/],
      [CALLING.replace("declare", "declare hidden"), /m0\.ll:1:.*"_other" is not defined/],
      ["define void @f() { ret void }", /"main" is not defined/],
      [`${main}@packed = global <{ i8, ptr }> <{ i8 0, ptr @main }>`, /"_main" has its address at an unaligned place/],
      [`${main}@p = constant ptr @main, section "__TEXT,__mine"`, /the loader cannot write/],
      [`${main}define void @f() section "__DATA,__code" { ret void }`, /code must be in __TEXT/],
      [main, /only shared libraries/, { libraries: ["libz.a"] }],
      [main, /Cannot make a Mach-O library/, { fileType: "shared" }],
      [main, /not macOS/, { triple: "arm64-apple-ios15" }],
    ]
  ) assert.match(complaint(source, { triple, ...options }), message);
});
