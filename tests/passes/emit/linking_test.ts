/** Symbols and sections, as linkers and the loader see them. */

import type { CompileOptions } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, type NativeMachine, nativeTest } from "../../support/toolchain.ts";

const LLD = "ld.lld-22";

interface Linker {
  /** gcc's arguments that choose it. */
  flags: string[];
  /** Each gives the path of what it made. */
  assembly(ir: string, options?: CompileOptions): Promise<string>;
  library(ir: string): Promise<string>;
}

function linkerTest(
  name: string,
  fn: (machine: NativeMachine, linker: Linker) => Promise<void>,
  types = ["asm", "obj"],
) {
  for (const [usesLld, fileType] of types.flatMap((type) => [[false, type], [true, type]])) {
    nativeTest(`${name}, by ${usesLld ? "lld" : "GNU ld"} from ${fileType}`, (base) =>
      inFolder(async (folder) => {
        const machine: NativeMachine = {
          ...base,
          run: (ir, more) => base.run(ir, { ...more, options: { ...more?.options, fileType } }),
        };
        if (usesLld) await Deno.writeTextFile(join(folder, "ld"), `#!/bin/sh\nexec ${LLD} "$@"\n`, { mode: 0o755 });
        const flags = [`-B${folder}`, "-Wl,--fatal-warnings,-z,text"];
        let count = 0;
        const assembly = (ir: string, options?: CompileOptions) =>
          base.write(join(folder, `${count++}`), ir, { ...options, fileType });
        async function library(ir: string) {
          const source = await assembly(ir);
          await execute([`${machine.triple}-gcc`, ...flags, "-shared", source, "-o", `${source}.so`]);
          return `${source}.so`;
        }
        await fn(machine, { flags, assembly, library });
      }), usesLld ? [LLD] : []);
  }
}

const PRINT = `@format = private unnamed_addr constant [4 x i8] c"%d \\00"\ndeclare i32 @printf(ptr, ...)\n`;
const print = (value: string | number) => `call i32 (ptr, ...) @printf(ptr @format, i32 ${value})`;
const giving = (header: string, value: number, after = "") => `define ${header}() ${after} { ret i32 ${value} }\n`;
const printLoad = (name: string) => `%${name} = load i32, ptr @${name}\n${print(`%${name}`)}\n`;
const printCall = (name: string) => `%${name} = call i32 @${name}()\n${print(`%${name}`)}\n`;
const main = (body: string) => `define i32 @main() {\n${body}\nret i32 0 }\n`;

linkerTest("a program preempts only those symbols of a library that allow it", async (machine, linker) => {
  const kinds = ["", "dso_local", "protected", "hidden"];
  const defined = (value: number, kindOf: (kind: string) => string) =>
    kinds.map((kind, i) =>
      `@v${i} = ${kindOf(kind)} global i32 ${value}\n${giving(`${kindOf(kind)} i32 @f${i}`, value)}`
    ).join("");
  const library = await linker.library(`${PRINT}${defined(1, (kind) => kind)}
    @other = dso_local alias i32, ptr @v1
    @"odd, name" = dso_local global i32 0
    @pointer = constant ptr @v0
    @escaped = global ptr null
    define void @report() {
      store i32 1, ptr @"odd, name"
      ${
    kinds.map((_, i) => `${printLoad(`v${i}`)}${printCall(`f${i}`)}store volatile ptr @f${i}, ptr @escaped\n`).join("")
  }
      ${printLoad("other")}
      %address = load volatile ptr, ptr @pointer
      %pointee = load i32, ptr %address
      ${print("%pointee")}
      ret void
    }`);
  const ir = `${defined(2, () => "dso_local")}declare void @report()\n${main("call void @report()")}`;
  assert.equal(await machine.run(ir, { link: [library, ...linker.flags] }), "2 2 1 1 1 1 1 1 1 2 ");
});

linkerTest("each thread has its own variables of a library that was opened late", async (machine, linker) => {
  const kinds = [
    "thread_local",
    "internal thread_local(localdynamic)",
    "hidden thread_local",
    "thread_local(initialexec)",
  ];
  const library = await linker.library(`${kinds.map((kind, i) => `@t${i} = ${kind} global i64 ${i}`).join("\n")}
    @t4 = external thread_local global i64
    define double @bump(i64 %sum0, double %kept) {
      ${
    [0, 1, 2, 3, 4].map((i) =>
      `%old${i} = load i64, ptr @t${i}
      %sum${i + 1} = add i64 %old${i}, %sum${i}
      store i64 %sum${i + 1}, ptr @t${i}`
    ).join("\n")
  }
      %float = sitofp i64 %sum5 to double
      %result = fadd double %float, %kept
      ret double %result
    }`);
  const c = `#include <dlfcn.h>
    #include <pthread.h>
    #include <stdio.h>
    double (*bump)(long, double);
    void *work(void *id) { double first = bump((long)id, 0.5); printf("%g %g ", first, bump(0, 0.25)); }
    int main() {
      bump = dlsym(dlopen("${library}", RTLD_LAZY), "bump");
      pthread_t thread;
      for (long i = 0; i < 2; i++) pthread_create(&thread, 0, work, (void *)i), pthread_join(thread, 0);
      work(0);
    }`;
  const output = await machine.run("@t4 = thread_local(localexec) global i64 10", {
    c,
    link: ["-rdynamic", ...linker.flags],
  });
  assert.equal(output, "16.5 26.25 17.5 31.25 16.5 26.25 ");
});

linkerTest("comdats, weak and common symbols, aliases, ifuncs and constructors link", async (machine, linker) => {
  const shared = (value: number) =>
    `${PRINT}$group = comdat any
    @member = global i32 ${value}, comdat($group)
    @tentative = common global i32 0
    define i32 @group(i32 %n) comdat {
      switch i32 %n, label %end [${[0, 1, 2, 3, 4, 5].map((i) => `i32 ${i}, label %case${i}`).join(" ")}]
      ${[0, 1, 2, 3, 4, 5].map((i) => `case${i}:\n${print(value + i)}\nbr label %end`).join("\n")}
    end:
      ret i32 0
    }
    ${[101, 200, 300, 65535].map((n) => `define internal void @print${n}() { ${print(n)}\nret void }`).join("\n")}\n`;
  const list = (name: string, ...entries: [number, string][]) =>
    `@llvm.global_${name} = appending global [${entries.length} x { i32, ptr, ptr }]
      [${entries.map(([n, key]) => `{ i32, ptr, ptr } { i32 ${n}, ptr @print${n}, ptr ${key} }`)}]\n`;
  const ir = `${shared(10)}${list("ctors", [65535, "@member"], [300, "null"], [101, "null"])}
    ${list("dtors", [101, "null"], [300, "null"])}
    @soft = weak global i32 1
    @missing = extern_weak global i32
    declare extern_weak void @absent()
    @pair = internal global [2 x i32] [i32 3, i32 4]
    @second = alias i32, getelementptr (i32, ptr @pair, i64 1)
    @local = thread_local global i32 8
    ${giving("weak i32 @yielding", 1)}${giving("internal i32 @five", 5)}
    @renamed = alias i32 (), ptr @five
    @chosen = dso_local ifunc i32 (), ptr @choose
    define internal ptr @choose() { ret ptr @five }
    declare void @fill()
    ${
    main(`call void @fill()
      call i32 @group(i32 2)
      ${["member", "tentative", "soft", "second", "local"].map(printLoad).join("")}
      ${["yielding", "renamed", "chosen"].map(printCall).join("")}
      %noData = icmp eq ptr @missing, null
      %noCode = icmp eq ptr @absent, null
      %neither = and i1 %noData, %noCode
      %flag = zext i1 %neither to i32
      ${print("%flag")}`)
  }`;
  const second = `${shared(20)}${list("ctors", [65535, "@member"], [200, "null"])}
    @soft = global i32 2
    ${giving("i32 @yielding", 2)}
    define void @fill() { store i32 7, ptr @tentative\nret void }`;
  for (const [relocationModel, kind] of [["pic", "-pie"], ["static", "-no-pie"], ["static", "-static"]] as const) {
    const options = { relocationModel }, link = [await linker.assembly(second, options), kind, ...linker.flags];
    assert.equal(await machine.run(ir, { options, link }), "101 200 300 65535 12 10 7 2 4 8 2 5 5 1 300 101 ", kind);
  }
});

linkerTest("unused sections are collected, and named, used and assembled ones stay", async (machine, linker) => {
  const ir = `module asm ".pushsection .rodata"
    module asm ".p2align 2"
    module asm "assembled: .4byte 6"
    module asm ".popsection"
    ${PRINT}
    @assembled = external hidden global i32
    declare void @undefined()
    define void @dead() { call void @undefined()\nret void }
    @deadPointer = global ptr @undefined
    @first = internal constant i32 3, section "listed"
    @second = internal constant i32 4, section "listed"
    $grouped = comdat any
    @grouped = linkonce_odr global i32 1, comdat
    @local = internal thread_local global i32 1
    @unlisted = internal global i32 9
    @llvm.used = appending global [6 x ptr] [ptr @grouped, ptr @local, ptr @first, ptr @second, ptr @unlisted, ptr @kept], section "llvm.metadata"
    @__start_listed = external hidden global i32
    @__start_code = external hidden global i8
    ${giving("i32 @placed", 1, `section "code"`)}
    define internal void @kept() { ret void }
    ${
    main(`${["assembled", "__start_listed"].map(printLoad).join("")}${printCall("placed")}
      %isPlaced = icmp eq ptr @placed, @__start_code
      %flag = zext i1 %isPlaced to i32
      ${print("%flag")}`)
  }`;
  const options = { functionSections: true, dataSections: true }, link = ["-Wl,--gc-sections", ...linker.flags];
  assert.equal(await machine.run(ir, { options, link }), "6 3 1 1 ");
  const source = await linker.assembly(ir, options);
  await execute([`${machine.triple}-gcc`, source, ...link, "-o", `${source}.out`]);
  const symbols = await execute([`${machine.triple}-nm`, `${source}.out`]);
  for (const name of ["kept", "unlisted", "grouped", "local"]) assert.match(symbols, new RegExp(` ${name}\n`));
}, ["asm"]);
