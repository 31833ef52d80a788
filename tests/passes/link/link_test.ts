/** What the linker does whatever the format, seen through ELF. */

import { compile, CompileCache, compileParallel, formatError, link, unwrap } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { runLinked, SHOW, shown } from "../../support/linking.ts";
import { manyFunctions } from "../../support/server.ts";
import { testOn } from "../../support/toolchain.ts";

const MAIN = "define i32 @main() { ret i32 0 }";
const returning = (head: string, n: number, tail = "") => `define ${head}() ${tail} { ret i32 ${n} }`;

function errorOf(modules: string[], options = {}) {
  const result = link(modules.map((source, i) => ({ source, fileName: `${"abc"[i]}.ll` })), options);
  assert(result._tag === "Left");
  return formatError(result.left);
}

testOn("x86_64")("strong, common, weak, local and comdat symbols resolve as in any linker", async (machine) => {
  const first = `${SHOW}
    $inline = comdat any
    @tentative = common global i32 0
    @initialized = common global i32 0
    @after = common global i32 0
    ${returning("weak i32 @overridden", 1)} ${returning("weak i32 @earliest", 3)} ${returning("internal i32 @own", 5)}
    ${returning("linkonce_odr i32 @inline", 7, "comdat")}
    declare i32 @other()
    declare extern_weak i32 @absent()
    declare extern_weak hidden i32 @unseen()
    declare extern_weak i32 @present()
    define i32 @main() {
      ${
    ["overridden", "earliest", "own", "other", "inline", "present"].map((f) => shown(`call i32 @${f}()`)).join("\n")
  }
      ${shown("load i32, ptr @initialized")} ${shown("load i32, ptr @after")}
      ${shown("ptrtoint ptr @absent to i32")} ${shown("ptrtoint ptr @unseen to i32")}
      ret i32 0
    }`;
  const second = `
    $inline = comdat any
    @tentative = common global [99 x i32] zeroinitializer, align 64
    @initialized = global i32 9
    ${returning("i32 @overridden", 2)} ${returning("weak i32 @earliest", 4)} ${returning("internal i32 @own", 6)}
    ${returning("i32 @inline", 8, "comdat")} ${returning("i32 @present", 10)}
    define i32 @other() {
      call void @llvm.memset.p0.i64(ptr align 64 @tentative, i8 1, i64 396, i1 true)
      %own = call i32 @own()  %inline = call i32 @inline()  %sum = add i32 %own, %inline
      ret i32 %sum
    }`;
  for (const optLevel of [0, 2]) {
    assert.equal(await runLinked(machine, [first, second], { optLevel }), "2 3 5 13 7 10 9 0 0 0 ");
  }
});

Deno.test("what nothing reaches is dropped, with all that it needs", () => {
  const unused = `@text = private constant [7 x i8] c"needle\\00"  declare void @nowhere(ptr)
    define void @unused() uwtable { call void @nowhere(ptr @text)  ret void }`;
  assert.deepEqual(unwrap(link([MAIN, unused])), unwrap(link([MAIN])));
  const used = `@text = private constant [7 x i8] c"needle\\00"
    @llvm.used = appending global [1 x ptr] [ptr @text], section "llvm.metadata"`;
  assert.match(new TextDecoder().decode(unwrap(link([MAIN, used]))), /needle/);
});

Deno.test("an undefined symbol is shown with its module and line", () => {
  const user = `declare void @puts()\ndeclare void @putz()\n@lost = external global i8
    define void @f() { call void @putz()  call void @puts()  store i8 0, ptr @lost  ret void }`;
  const main = "declare void @f() define i32 @main() { call void @f() ret i32 0 }";
  for (const fileType of ["exe", "shared"]) {
    assert.match(
      errorOf([main, user], { fileType }),
      /^b.ll:2:\d+: error: .*"putz" is not defined\n.*\n.*\nnote: Nor is "lost", which b.ll uses$/,
    );
  }
  assert.match(errorOf(["@x = global i8 0"]), /^a.ll: error: .*"main" is not defined/);
  // Any name may lie in a library that we cannot see, unless it is hidden.
  assert.equal(link([main, user], { libraries: ["other"] })._tag, "Right");
  assert.match(errorOf([main.replace("declare", "declare hidden")], { libraries: ["other"] }), /"f" is not defined/);
});

Deno.test("a symbol that is defined twice is shown with both modules", () => {
  assert.match(
    errorOf([MAIN, "@x = global i8 0", "\n@x = global i8 1"]),
    /^c.ll:2:1: error: .*"x" is defined twice\n.*\n.*\nnote: The first definition is in b.ll$/,
  );
});

Deno.test("modules that disagree are refused", () => {
  const reading = "@x = external global i32 define i32 @main() { %x = load i32, ptr @x  ret i32 %x }";
  const defining = "@x = thread_local global i32 0";
  assert.match(errorOf([reading, defining]), /"x" is thread-local in only one/);
  assert.match(
    errorOf([reading.replace("external", "$& thread_local"), "@x = global i32 0"]),
    /thread-local in only one/,
  );
  const made = (triple: string) => `target triple = "${triple}"`;
  assert.match(errorOf([MAIN, made("aarch64-linux-gnu"), made("x86_64-linux-gnu")]), /^c.ll:1:.*IR made for "x86_64/);
});

Deno.test("what cannot be linked is refused by name", () => {
  assert.match(errorOf([MAIN], { triple: "x86_64-linux-musl" }), /only Linux with glibc/);
  assert.match(errorOf([MAIN], { triple: "x86_64-unknown-freebsd" }), /only Linux with glibc/);
  assert.match(errorOf([MAIN], { triple: "riscv64-linux-gnu", targetAbi: "lp64" }), /float ABI/);
  assert.match(errorOf([MAIN], { triple: "wasm32" }), /Cannot write the file type "exe"/);
  assert.match(errorOf([MAIN], { libraries: ["libz.a"] }), /only shared libraries/);
  const narrow = "@x = global i32 ptrtoint (ptr @x to i32)";
  assert.match(errorOf([narrow], { fileType: "shared" }), /^a.ll:1:1: .*"x".*not a whole word/);
  const local = "@x = thread_local(localexec) global i8 0  define ptr @f() { ret ptr @x }";
  assert.match(errorOf([local], { fileType: "shared" }), /local-exec/);
  const trampoline = `define i32 @main(ptr %p) {
    call void @llvm.init.trampoline(ptr %p, ptr @main, ptr %p)  ret i32 0 }
    declare void @llvm.init.trampoline(ptr, ptr, ptr)`;
  assert.match(errorOf([trampoline]), /^a.ll:1:.*stack is not executable/);
});

Deno.test("workers and the cache give the same image", async () => {
  const source = `${manyFunctions(30)} @t = thread_local global i8 0  define ptr @main() { ret ptr @t }`;
  const cache = new CompileCache();
  for (const fileType of ["exe", "shared"] as const) {
    const image = unwrap(link([source], { fileType }));
    assert.deepEqual(unwrap(await compileParallel(source, { fileType, jobs: 2 })), image);
    for (const _ of [1, 2]) assert.deepEqual(unwrap(compile(source, { fileType, cache })), image);
  }
  assert.equal(cache.hits, 2 * 31);
});
