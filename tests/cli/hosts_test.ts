/** The command on macOS and Windows, as far as Linux can stand in for them. */

import { readFlags } from "../../cli/flags.ts";
import { compile, unwrap } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { IS_NATIVE } from "../support/jit.ts";
import { macFor } from "../support/mac.ts";
import { inFolder, toolTest } from "../support/toolchain.ts";

const WINDOWS = "x86_64-pc-windows-msvc", MAC = "aarch64-apple-darwin";
const ONE = "define i32 @main() { ret i32 1 }\r\n";

async function seldag(folder: string, settings, words: string[], input = "") {
  const script = import.meta.resolve("../support/other_host.ts");
  const args = [
    "run",
    "-A",
    "--no-check",
    "--unstable-lazy-dynamic-imports",
    script,
    JSON.stringify(settings),
    ...words,
  ];
  const streams = { stdin: "piped", stdout: "piped", stderr: "piped" };
  const env = { WINEDEBUG: "-all" };
  const child = new Deno.Command(Deno.execPath(), { args, cwd: folder, env, ...streams }).spawn();
  await ReadableStream.from(input ? [new TextEncoder().encode(input)] : []).pipeTo(child.stdin);
  const { code, stdout, stderr } = await child.output();
  const [out, error] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  return { code, out, error };
}

function withFiles(files: Record<string, string>, work) {
  return inFolder((folder) => {
    for (const [name, text] of Object.entries(files)) Deno.writeTextFileSync(join(folder, name), text);
    return work(folder);
  });
}

function hostTest(name: string, files: Record<string, string>, work) {
  Deno.test(name, { ignore: !IS_NATIVE }, () => withFiles(files, work));
}

const namesIn = (folder: string) => Array.from(Deno.readDirSync(folder), ({ name }) => name).sort();

hostTest("an object is for the host, and has its usual name", { "a.ll": ONE }, async (folder) => {
  const cases = [
    [WINDOWS, [], WINDOWS, "a.obj"],
    [WINDOWS, ["-o", "b.o"], WINDOWS, "b.o"],
    [WINDOWS, ["-march=riscv64"], "riscv64-linux-gnu", "a.o"],
    [MAC, [], MAC, "a.o"],
    [MAC, ["-march=x86-64"], "x86_64-apple-darwin", "a.o"],
    [MAC, ["-march=wasm32"], "wasm32", "a.o"],
  ];
  for (const [target, flags, triple, output] of cases) {
    assert.equal((await seldag(folder, { target }, ["-O0", "-filetype=obj", "a.ll", ...flags])).error, "");
    assert.deepEqual(namesIn(folder), ["a.ll", output]);
    assert.deepEqual(
      Deno.readFileSync(join(folder, output)),
      unwrap(compile(ONE, { triple, optLevel: 0, fileType: "obj" })),
    );
    Deno.removeSync(join(folder, output));
  }
});

hostTest(
  "on Windows, wildcards are expanded, and a file that is open is written if that is allowed",
  {
    "[a] 1.ll": "",
    "[a] 2.ll": "",
    "[a] 3.ll": "",
    "a 4.ll": "",
    "C:d.ll": "",
    "[a] 1.s": "old",
    "[a] 2.s": "old",
    "[a] 3.s": "old",
  },
  async (folder) => {
    const before = namesIn(folder);
    const settings = { target: WINDOWS, open: ["[a] 1.s"], running: ["[a] 2.s"] };
    const { code, error } = await seldag(folder, settings, ["[a] ?.ll", "C:d.ll"]);
    assert.deepEqual([code, error], [
      1,
      "[a] 2.s: error: Cannot write the output: The file is being used by another process\n",
    ]);
    assert.deepEqual([1, 2, 3].map((n) => Deno.readTextFileSync(join(folder, `[a] ${n}.s`)) === "old"), [
      false,
      true,
      false,
    ]);
    assert.deepEqual(namesIn(folder), [...before, "C:d.s"].sort());
  },
);

hostTest("NUL is no file on Windows, and names that differ in case are one", { "a.ll": ONE }, async (folder) => {
  assert.equal((await seldag(folder, { target: WINDOWS }, ["a.ll", "-o", "NUL", "-dot", "nul"])).error, "");
  assert.match((await seldag(folder, { target: MAC }, ["a.ll", "-o", "out", "-dot", "OUT"])).error, /is the same file/);
  assert.deepEqual(namesIn(folder), ["a.ll"]);
});

Deno.test("a drive's letter is not taken for a URL's scheme, in a flag or in debug information", () => {
  for (const place of ["C:\\rules.ts", "c:/rules.ts"]) assert.match(readFlags(["-load", place]).pluginModule, /^file:/);
  assert.equal(readFlags(["-load=file:///C:/rules.ts"]).pluginModule, "file:///C:/rules.ts");
  const source = `define void @f() !dbg !2 { ret void, !dbg !3 }
    !llvm.dbg.cu = !{!0}  !llvm.module.flags = !{!4}
    !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
    !1 = !DIFile(filename: "D:\\5Ca.c", directory: "C:\\5Cwork")
    !2 = distinct !DISubprogram(name: "f", file: !1, line: 1, unit: !0, spFlags: DISPFlagDefinition)
    !3 = !DILocation(line: 2, scope: !2)  !4 = !{i32 2, !"Debug Info Version", i32 3}`;
  assert.match(unwrap(compile(source)), /\.file\t\d "D:\\(\\|134)a\.c"/);
});

const FIRST_LINE = `declare i32 @getchar()  declare i32 @putchar(i32)
  define i32 @main(i32 %count, ptr %args) {
    call i32 @getchar()  %end = call i32 @getchar()  %shown = add i32 %end, 55  call i32 @putchar(i32 %shown)
    %second = getelementptr i8, ptr %args, i32 8  %text = load ptr, ptr %second
    %letter = load i8, ptr %text  %status = zext i8 %letter to i32  ret i32 %status
  }`;

hostTest(
  "IR without a triple runs as WebAssembly, with a 64-bit machine's sizes",
  { "a.ll": FIRST_LINE, "b.ll": "declare i32 @fork()  define i32 @main() { %p = call i32 @fork()  ret i32 %p }" },
  async (folder) => {
    for (const [target, out] of [[WINDOWS, "A"], [MAC, "D"]]) {
      assert.deepEqual(await seldag(folder, { target }, ["--run", "a.ll", "*"], "x\r\n"), { code: 42, out, error: "" });
    }
    const { error } = await seldag(folder, { target: MAC }, ["--run", "b.ll"]);
    assert.match(error, /Cannot find "@fork".*note: .* -mtriple=aarch64-apple-darwin runs it natively/s);
  },
);

hostTest("IR for another system is refused, with what would run", { "a.ll": ONE }, async (folder) => {
  const { code, error } = await seldag(folder, { target: MAC }, ["-mtriple=aarch64-linux-gnu", "--run", "a.ll"]);
  assert.equal(code, 1);
  assert.match(
    error,
    /Cannot run IR for "aarch64-linux-gnu" on aarch64-apple-darwin: make it for this machine, for wasm32/,
  );
});

/** The program gets the command's input, output and arguments, and gives it its status. */
function assertRunsNatively(target: string, triple: string, launcher: string[]) {
  return withFiles({ "a.ll": `target triple = "${triple}"\n${FIRST_LINE}` }, async (folder) => {
    const { code, out } = await seldag(folder, { target, launcher }, ["--run", "a.ll", "*x"], "x\n");
    assert.deepEqual([code, out], [42, "A"]);
  });
}

toolTest("IR for Windows runs there as an executable", ["wine"], () => assertRunsNatively(WINDOWS, WINDOWS, ["wine"]));

const mac = macFor("x86_64");

toolTest(
  "IR for a Mac runs there as an executable, also if it is for the other architecture",
  mac.tools,
  async () => assertRunsNatively(MAC, mac.triple, await mac.loader()),
);
