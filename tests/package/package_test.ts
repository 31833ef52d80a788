/** The package for npm, installed outside the checkout. `RUNTIMES` names other programs to try, between commas. */

import { compile, unwrap } from "../../mod.ts";
import { ARCHITECTURES } from "../../targets/registry.ts";
import { assert, join } from "../deps.ts";
import { IS_NATIVE } from "../support/jit.ts";
import { execute, inFolder, toolTest } from "../support/toolchain.ts";
import { lackingInNode20 } from "./built_ins.ts";

const ROOT = join(import.meta.dirname, "../.."), USER = join(import.meta.dirname, "user");
const RUNTIMES = Deno.env.get("RUNTIMES")?.split(",") ?? ["node", "bun"];
const TOOLS = ["typescript@7.1.2", "@types/node@20.19.43"];
const HELLO = Deno.readTextFileSync(join(ROOT, "examples/hello.ll"));

/** Writes to a file, appends to it, seeks in it, and exits with the byte that it finds. */
const FILES = `target triple = "wasm32"
  @name = constant [4 x i8] c"abc\\00"  @w = constant [2 x i8] c"w\\00"  @a = constant [3 x i8] c"a+\\00"
  declare ptr @fopen(ptr, ptr)  declare i32 @fputs(ptr, ptr)  declare i32 @fclose(ptr)
  declare i32 @fseek(ptr, i32, i32)  declare i32 @fgetc(ptr)
  define i32 @main() {
    %f = call ptr @fopen(ptr @name, ptr @w)  call i32 @fputs(ptr @name, ptr %f)  call i32 @fclose(ptr %f)
    %g = call ptr @fopen(ptr @name, ptr @a)  call i32 @fputs(ptr @w, ptr %g)
    call i32 @fseek(ptr %g, i32 -2, i32 2)  %c = call i32 @fgetc(ptr %g)
    ret i32 %c
  }`;

/** Node 20 knows neither proposal. */
const PROPOSALS = `target triple = "wasm32"
  declare i32 @__gxx_wasm_personality_v0(...)  declare i32 @rand()
  define void @f() noinline { call i32 @rand()  ret void }
  define i32 @main() "target-features"="+exception-handling,+relaxed-simd" personality ptr @__gxx_wasm_personality_v0 {
    invoke void @f() to label %done unwind label %clean
  done:
    ret i32 3
  clean:
    %pad = cleanuppad within none []
    call void @f() ["funclet"(token %pad)]
    cleanupret from %pad unwind to caller
  }`;

/** Its assembly is more than a pipe holds. */
const LARGE = `@large = global [200000 x i8] c"${"x".repeat(200000)}"\n${HELLO}`;

/** Compiles each module of the package without running it. */
const PARSE_ALL = `const { readdirSync, readFileSync } = require("fs"), { SourceTextModule } = require("vm");
  const names = readdirSync(".", { recursive: true }).filter((name) => name.endsWith(".js"));
  for (const identifier of names) new SourceTextModule(readFileSync(identifier, "utf8"), { identifier });
  console.log(names.length);`;

async function install(folder) {
  const archive = join(folder, "seldag.tgz");
  await execute([Deno.execPath(), "task", "pack", archive], { cwd: ROOT, signal: undefined });
  const files = {
    "package.json": `{ "type": "module" }`,
    "files.ll": FILES,
    "proposals.ll": PROPOSALS,
    "large.ll": LARGE,
  };
  for (const [name, text] of Object.entries(files)) Deno.writeTextFileSync(join(folder, name), text);
  for (const { name } of Deno.readDirSync(USER)) Deno.copyFileSync(join(USER, name), join(folder, name));
  for (const name of ["hello.ll", "checksum.ll"]) Deno.copyFileSync(join(ROOT, "examples", name), join(folder, name));
  await execute(["llvm-as-22", "hello.ll"], { cwd: folder });
  await execute(["npm", "install", "--prefer-offline", "--no-audit", archive, ...TOOLS], { cwd: folder });
}

async function checkCommand(runtime, folder) {
  const shell = (line) =>
    execute(["sh", "-c", `seldag() { "$0" node_modules/.bin/seldag "$@"; }; ${line}`, runtime], { cwd: folder });
  const statusOf = (line) => shell(`${line} 2>&1; echo $?`);
  const triple = "x86_64-linux-gnu";
  assert.equal(await shell(`cat large.ll | seldag -j2 -mtriple=${triple} | cat`), unwrap(compile(LARGE, { triple })));
  assert.equal(await statusOf("seldag no.ll"), "no.ll: error: Cannot read the input: No such file or directory\n1\n");
  assert.match(await statusOf("seldag hello.ll -o ./hello.ll"), /same file as the input.*\n2\n$/);
  assert.match(await statusOf("seldag --server hello.ll"), /only in Deno\n1\n$/);
  assert.equal(await statusOf("seldag --run files.ll"), `${"c".charCodeAt(0)}\n`);
  assert.equal(Deno.readTextFileSync(join(folder, "abc")), "abcw");
  const isOld = (await execute([runtime, "--version"])).startsWith("v20.");
  assert.match(
    await statusOf("seldag -verify-machineinstrs --run proposals.ll"),
    isOld ? /with \+exception-handling and \+relaxed-simd in this engine.*\n1\n$/ : /^3\n$/,
  );
  assert.match(await shell("seldag --explore page.html checksum.ll && cat page.html"), /"name":"checksum"/);
  if (!IS_NATIVE) return;
  assert.match(await shell("rm -f hello; seldag -filetype=exe hello.bc && ./hello"), /fib\(9\) = 34/);
  assert.match(await shell("seldag --run hello.ll"), /fib\(9\) = 34/);
}

async function checkTypes(folder) {
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"];
  await execute([join(folder, "node_modules/.bin/tsc"), ...flags, "typed.ts"], { cwd: folder });
}

async function checkSource(folder) {
  const probe = join(folder, "probe.ts");
  const late = ["Map.groupBy", "new Set().union", "[].values().map", "Float16Array", "Deno.args", "navigator"];
  Deno.writeTextFileSync(probe, late.join(";\n"));
  const found = await lackingInNode20(folder, [probe]);
  assert.deepEqual(found.filter((line) => !line.includes("probe.ts")), []);
  assert.equal(found.length, late.length);
  const cwd = join(folder, "node_modules/@seldag/seldag");
  assert(Number(await execute(["node", "--experimental-vm-modules", "-e", PARSE_ALL], { cwd })) > 1000);
}

toolTest("the package for npm", [...RUNTIMES, "npm", "llvm-as-22", "z3"], (test) =>
  inFolder(async (folder) => {
    const place = { cwd: folder };
    await install(folder);
    await test.step("uses nothing that Node 20 lacks", () => checkSource(folder));
    await test.step("has types that need none of Deno's", () => checkTypes(folder));
    await test.step("has a command", async () => {
      assert.match(await execute(["npx", "--no", "--", "seldag", "--version"], place), /^seldag \d/);
    });
    const library = [join(USER, "library.js"), folder, ...ARCHITECTURES];
    const expected = await execute([Deno.execPath(), "run", "-A", ...library], { cwd: ROOT });
    assert.match(expected, /cache: 1 hits\nbuilt: 42\n.*fib\(9\) = 34\ninterpreted: ff02 0\nproofs: proved,wrong\n$/s);
    for (const runtime of RUNTIMES) {
      await test.step(`gives what Deno does (${runtime})`, async () => {
        assert.equal(await execute([runtime, ...library.with(0, "library.js")], place), expected);
      });
      await test.step(`compiles on two threads at once, and refuses the native JIT (${runtime})`, async () => {
        assert.match(await execute([runtime, "workers.js"], place), /without Deno's FFI/);
      });
      await test.step(`runs as a command (${runtime})`, () => checkCommand(runtime, folder));
    }
  }));
