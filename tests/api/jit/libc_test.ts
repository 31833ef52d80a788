/** The WebAssembly JIT's C library, held against glibc, and what it may reach. */

import { withPlainLineEnds } from "../../../cli/wasm_host.ts";
import { jitWasm, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { IS_NATIVE } from "../../support/jit.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

const INPUT = "12 -70000\n2.5e1\nlonger line\nlast";
const CLANG = ["clang-22", "-std=gnu99", "-Wno-everything", "-fno-builtin", "-S", "-emit-llvm", "-o", "-"];

const encode = (text: string) => new TextEncoder().encode(text);
const decode = (bytes: Uint8Array) => new TextDecoder().decode(bytes);

function readerOf(...pieces: string[]) {
  return (buffer) => pieces.length > 0 ? new TextEncoder().encodeInto(pieces.shift(), buffer).written : null;
}

async function run(source: string, options = {}) {
  const seen = { out: "", error: "" };
  const streams = { write: (bytes) => seen.out += decode(bytes), writeError: (bytes) => seen.error += decode(bytes) };
  const onWarning = ({ message }) => assert.fail(message);
  const program = unwrap(await jitWasm(source, { verify: true, onWarning, ...streams, ...options }));
  const code = program.run();
  program[Symbol.dispose]();
  return { code, ...seen };
}

/** With `--run`, in the folder. */
async function runCommand(folder: string, source: string, flags: string[], input = INPUT) {
  await Deno.writeTextFile(join(folder, "in.ll"), source);
  const args = ["run", "-A", "--no-check", import.meta.resolve("../../../cli/main.ts"), ...flags, "--run", "in.ll"];
  const streams = { stdin: "piped", stdout: "piped", stderr: "piped" };
  const child = new Deno.Command(Deno.execPath(), { args, cwd: folder, env: { GREETING: "hé" }, ...streams }).spawn();
  await ReadableStream.from([encode(input)]).pipeTo(child.stdin);
  const { code, stdout, stderr } = await child.output();
  return { code, out: decode(stdout), error: decode(stderr) };
}

function filesIn(folder: string) {
  return {
    openSync: (path, mode) => Deno.openSync(join(folder, path), mode),
    removeSync: (path) => Deno.removeSync(join(folder, path)),
    renameSync: (from, to) => Deno.renameSync(join(folder, from), join(folder, to)),
  };
}

function assertSameLines(actual, expected) {
  const lines = actual.out.split("\n");
  assert.deepEqual(expected.out.split("\n").flatMap((line, i) => line === lines[i] ? [] : [[line, lines[i]]]), []);
  assert.deepEqual(actual, expected);
}

if (IS_NATIVE && Deno.build.arch === "x86_64") {
  toolTest("the library does as glibc does, in each data model", ["clang-22"], () =>
    inFolder(async (folder) => {
      const irFor = (triple: string) =>
        execute([...CLANG, `--target=${triple}`, join(import.meta.dirname, "libc/calls.c")]);
      const portable = (await irFor("x86_64-linux-gnu")).replace(/^target triple.*|"(target-|tune-)\w+"="[^"]*"/gm, "");
      const expected = await runCommand(folder, portable, ["-O0"]);
      assert.deepEqual([expected.code, expected.out.endsWith("no newline")], [3, true]);
      await Deno.remove(join(folder, "kept.txt"));
      assertSameLines(await runCommand(folder, await irFor("wasm32"), ["-O0"]), expected);
      assert.equal(await Deno.readTextFile(join(folder, "kept.txt")), "never closed");
      const environment = (name) => name === "GREETING" ? "hé" : undefined;
      const host = () => ({ files: filesIn(folder), read: readerOf(...INPUT), environment, widePointers: true });
      assertSameLines(await run(portable, host()), expected);
      assertSameLines(await run(portable.replace(/^target datalayout.*/m, ""), { ...host(), optLevel: 0 }), expected);
    }));
}

/** Each string in `body` becomes a constant. */
function program(declarations: string, body: string) {
  const texts = [];
  const code = body.replace(/"([^"]*)"/g, (_, text) => `ptr @s${texts.push(text) - 1}`);
  const constants = texts.map((text, i) => `@s${i} = constant [${text.length + 1} x i8] c"${text}\\00"`);
  return `${constants.join("\n")}\n${declarations}\ndefine i32 @main(i32 %count, ptr %args) { ${code}  ret i32 0 }`;
}

Deno.test("without a triple, integers of any width suit any conversion", async () => {
  const source = program(
    `declare i32 @printf(ptr, ...)  declare i64 @strlen(ptr)  declare i64 @atoi(ptr)  declare i32 @atol(ptr)
    define i64 @second(i32 %n, ...) {
      %list = alloca [3 x i64]  call void @llvm.va_start(ptr %list)
      %a = va_arg ptr %list, i32  %b = va_arg ptr %list, i64  ret i64 %b
    }`,
    `%n = call i64 @strlen("four")  %big = shl i64 %n, 40  %i = call i64 @atoi("-9")  %l = call i32 @atol("-8")
    %sum = add i32 %l, 266  %byte = trunc i32 %sum to i8  %bit = trunc i32 %l to i1
    %s = call i64 (i32, ...) @second(i32 0, i64 1, i32 -2)
    call i32 (ptr, ...) @printf("%zu %ld %d %ld %d %d %s %lld", i64 %n, i64 %big, i64 %i, i32 %l, i8 %byte, i1 %bit, "x", i64 %s)`,
  );
  for (const optLevel of [0, 2]) assert.equal((await run(source, { optLevel })).out, "4 4398046511104 -9 -8 2 0 x -2");
});

Deno.test("the library's functions may be declared sloppily, and called in several ways", async () => {
  const cases = [
    ["declare void @printf(ptr, i32)", `call void @printf("%d ", i32 1)  call void @printf("%g", double 2.5)`, "1 2.5"],
    ["declare i32 @printf(...)", `call i32 (...) @printf("%s ", "a")  call i32 (ptr, ...) @printf("b")`, "a b"],
    ["declare i64 @printf(i64, ...)", `%f = ptrtoint "%d" to i64  call i64 (i64, ...) @printf(i64 %f, i32 7)`, "7"],
    [
      "declare i32 @puts(...)  declare ptr @strdup(...)",
      `%p = call ptr (...) @strdup("a")  call i32 @puts(ptr %p)`,
      "a\n",
    ],
    [
      "declare void @putchar(i8)",
      `call void @putchar(i8 65)  call i64 @putchar(i64 66)  call i32 @putchar(i32 67)`,
      "ABC",
    ],
    [
      "declare i32 @scanf(ptr, ptr)  declare i32 @printf(ptr)  declare i64 @malloc(i32)  declare double @sqrt(...)",
      `%p = call ptr @malloc(i64 8)  call i32 @scanf("%lf", ptr %p)  %x = load double, ptr %p
      %y = call double (...) @sqrt(double %x)  call i32 @printf("%g", double %y)`,
      "7",
    ],
    [
      "declare i8 @toupper(i8)  declare i32 @getchar()  declare i32 @putchar(i32)",
      `%c = call i32 @getchar()  %d = add i32 %c, 301  %e = trunc i32 %d to i8  %u = call i8 @toupper(i8 %e)
      call i32 @putchar(i8 %u)`,
      "A",
    ],
  ];
  for (const [declarations, body, expected] of cases) {
    assert.equal((await run(program(declarations, body), { read: readerOf("49") })).out, expected);
  }
});

Deno.test("the streams and errno have each system's names", async () => {
  const ways = [
    [
      "@stderr = external global ptr  declare ptr @__errno_location()",
      "load ptr, ptr @stderr",
      "call ptr @__errno_location()",
    ],
    ["@__stderrp = external global ptr  declare ptr @__error()", "load ptr, ptr @__stderrp", "call ptr @__error()"],
    [
      "declare ptr @__acrt_iob_func(i32)  declare ptr @_errno()",
      "call ptr @__acrt_iob_func(i32 2)",
      "call ptr @_errno()",
    ],
    [
      "declare ptr @_fdopen(i32, ptr)  @errno = external thread_local global i32",
      `call ptr @_fdopen(i32 2, "w")`,
      "freeze ptr @errno",
    ],
  ];
  for (const [declarations, stream, errno] of ways) {
    const source = program(
      `${declarations}  declare i32 @fprintf(ptr, ptr, ...)  declare ptr @"\\01_fopen"(ptr, ptr)  @open = constant ptr @"\\01_fopen"`,
      `%file = ${stream}  %open = load ptr, ptr @open  call ptr %open("deno.json", "r")
      %place = ${errno}  %errno = load i32, ptr %place  call i32 (ptr, ptr, ...) @fprintf(ptr %file, "%d", i32 %errno)`,
    );
    assert.deepEqual(await run(source), { code: 0, out: "", error: "13" });
  }
});

Deno.test("a va_list may be handed on by its address or by its value", async () => {
  for (const handed of ["getelementptr i8, ptr %list, i32 0", "load ptr, ptr %list"]) {
    const source = program(
      `declare i32 @vprintf(ptr, ptr)
      define void @say(ptr %format, ...) {
        %list = alloca [3 x i64]  call void @llvm.va_start(ptr %list)
        %handed = ${handed}  call i32 @vprintf(ptr %format, ptr %handed)  ret void
      }`,
      `call void (ptr, ...) @say("%s %d", "a", i32 2)`,
    );
    assert.equal((await run(source)).out, "a 2");
  }
});

Deno.test("a list that is read as x86-64's record is refused, also in another function", async () => {
  const source = `define i32 @next(ptr %given) {
      %home = alloca ptr  store ptr %given, ptr %home  %list = load ptr, ptr %home
      %field = getelementptr i8, ptr %list, i32 4  %used = load i32, ptr %field  ret i32 %used
    }
    define i32 @f(i32 %n, ...) {
      %list = alloca [3 x i64]  call void @llvm.va_start(ptr %list)  %x = call i32 @next(ptr %list)  ret i32 %x
    }`;
  const { line, message } = (await jitWasm(source)).left;
  assert.deepEqual([line, /va_list's fields/.test(message)], [3, true]);
});

Deno.test("a wide pointer that is stored reads back as the same integer", async () => {
  const source = `define i32 @main() {
      %union = alloca i64  store i64 -1, ptr %union  store ptr null, ptr %union
      %bits = load i64, ptr %union  %isNull = icmp eq i64 %bits, 0  %status = zext i1 %isNull to i32  ret i32 %status
    }`;
  for (const optLevel of [0, 2]) assert.equal((await run(source, { optLevel, widePointers: true })).code, 1);
});

Deno.test("a program reaches no input, file or variable that it is not given", () =>
  inFolder(async (folder) => {
    const path = join(folder, "file").replaceAll("\\", "/");
    await Deno.writeTextFile(path, "kept");
    const source = program(
      `declare i32 @printf(ptr, ...)  declare i32 @getchar()  declare ptr @fopen(ptr, ptr)  declare ptr @getenv(ptr)
      declare i32 @remove(ptr)  declare i32 @rename(ptr, ptr)`,
      `%c = call i32 @getchar()  %f = call ptr @fopen("${path}", "w")  %e = call ptr @getenv("PATH")
      %m = call i32 @rename("${path}", "${path}2")  %r = call i32 @remove("${path}")
      call i32 (ptr, ...) @printf("%d %p %p %d %d", i32 %c, ptr %f, ptr %e, i32 %m, i32 %r)`,
    );
    assert.equal((await run(source)).out, "-1 (nil) (nil) -1 -1");
    assert.equal(await Deno.readTextFile(path), "kept");
  }));

Deno.test("output is out before a read, a sleep, an import, an error or a failed assertion", async () => {
  const events = [];
  const note = (bytes) => void events.push(decode(bytes));
  const source = program(
    `declare i32 @putchar(i32)  declare i32 @getchar()  declare i32 @usleep(i32)  declare void @own()
    declare void @__assert_rtn(ptr, ptr, i32, ptr)`,
    `call i32 @putchar(i32 49)  call i32 @getchar()  call i32 @putchar(i32 50)  call i32 @usleep(i32 3000)
    call i32 @putchar(i32 51)  call void @own()  call i32 @putchar(i32 52)  call void @__assert_rtn("f", "a.c", i32 5, "x")`,
  );
  const host = {
    write: note,
    writeError: note,
    sleep: (span) => events.push(span),
    read: () => (events.push("read"), null),
  };
  await assert.rejects(run(source, { ...host, imports: { own: () => void events.push("own") } }), /abort/);
  assert.deepEqual(events, ["1", "read", "2", 3, "3", "own", "4", "a.c:5: f: Assertion `x' failed.\n"]);
});

Deno.test("wide pointers give a 64-bit machine's sizes, and an empty layout is the target's", async () => {
  const size = `define i32 @main() { ret i32 ptrtoint (ptr getelementptr ({i8, ptr, i8}, ptr null, i32 1) to i32) }`;
  const llvmlite = `target triple = "unknown-unknown-unknown"  target datalayout = ""  ${size}`;
  const sizes = async (source) => [(await run(source)).code, (await run(source, { widePointers: true })).code];
  assert.deepEqual(await sizes(llvmlite), [12, 24]);
  assert.deepEqual(await sizes(`target triple = "wasm32"  ${size}`), [12, 12]);
  assert.deepEqual(await sizes(`target datalayout = "e-p:32:32"  ${size}`), [12, 12]);
});

Deno.test("Windows' line ends are read as newlines, wherever the input is cut", () => {
  const read = withPlainLineEnds(readerOf("a\r", "\nb\r\r", "\n", "\r", "c\r\n\r"));
  const buffer = new Uint8Array(4);
  let text = "";
  for (let count; (count = read(buffer)) !== null;) text += decode(buffer.subarray(0, count));
  assert.equal(text, "a\nb\r\n\rc\n\r");
});
