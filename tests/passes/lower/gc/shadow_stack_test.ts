/** Functions that name a garbage collector. */

import { compile, CompileCache, jitWasm, unwrap } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { outcome } from "../../../support/outcome.ts";
import { everyMachineTest, execute, inFolder, machineFor } from "../../../support/toolchain.ts";

const DECLARATIONS = `declare void @llvm.gcroot(ptr, ptr)
  declare void @collect(i32)
  declare i32 @__gxx_personality_v0(...)`;

const OURS = `${DECLARATIONS}
  @pair = constant i32 2
  @_ZTIc = external constant ptr
  declare void @theirs(i32)
  define ptr @ours(i32 %throws) gc "shadow-stack" {
    %plain = alloca ptr  %unset = alloca ptr  %described = alloca {ptr, ptr}
    call void @llvm.gcroot(ptr %plain, ptr null)
    call void @llvm.gcroot(ptr %unset, ptr null)
    call void @llvm.gcroot(ptr %described, ptr @pair)
    call void @llvm.gcwrite(ptr inttoptr (i32 10 to ptr), ptr null, ptr %plain)
    %second = getelementptr ptr, ptr %described, i32 1
    store ptr inttoptr (i32 20 to ptr), ptr %second
    tail call void @theirs(i32 %throws)
    %moved = call ptr @llvm.gcread(ptr null, ptr %plain)
    ret ptr %moved
  }
  define void @catchesOthers(i32 %throws) gc "shadow-stack" personality ptr @__gxx_personality_v0 {
    %root = alloca ptr
    call void @llvm.gcroot(ptr %root, ptr null)
    store ptr inttoptr (i32 40 to ptr), ptr %root
    invoke void @collect(i32 %throws) to label %done unwind label %pad
  pad:
    landingpad {ptr, i32} catch ptr @_ZTIc
    unreachable
  done:
    ret void
  }`;

const THEIRS = `${DECLARATIONS}
  declare void @catchesOthers(i32)
  define void @theirs(i32 %throws) gc "shadow-stack" {
    %root = alloca ptr
    call void @llvm.gcroot(ptr %root, ptr null)
    store ptr inttoptr (i32 30 to ptr), ptr %root
    call void @catchesOthers(i32 %throws)
    ret void
  }`;

/** It prints each frame's roots, and moves every object by one. A root's metadata says how many words it has. */
const COLLECTOR = `#include <stdio.h>
  struct Map { int roots, described; const int *words[]; };
  struct Frame { Frame *next; const Map *map; long roots[]; };
  extern "C" Frame *llvm_gc_root_chain;
  extern "C" long ours(int);
  extern "C" void collect(int throws) {
    for (Frame *frame = llvm_gc_root_chain; frame; frame = frame->next, printf("|")) {
      long *word = frame->roots;
      for (int i = 0; i < frame->map->roots; i++)
        for (int n = i < frame->map->described ? *frame->map->words[i] : 1; n--;) printf(" %ld", (*word++)++);
    }
    if (throws) throw throws;
  }
  int main() {
    long moved = ours(0);
    printf(" %ld %d\\n", moved, !llvm_gc_root_chain);
    try { ours(7); } catch (int thrown) { printf(" %d %d", thrown, !llvm_gc_root_chain); }
  }`;

everyMachineTest(
  "our frames and llc's make one chain, which exceptions unwind",
  (machine) =>
    inFolder(async (folder) => {
      const [theirs, collector, program] = ["theirs", "collector", "program"].map((name) => join(folder, name));
      const cc = `${machine.toolchain}-g++`;
      await Deno.writeTextFile(`${theirs}.ll`, THEIRS);
      await Deno.writeTextFile(`${collector}.cc`, COLLECTOR);
      const abi = machine.name === "riscv64" ? ["-mattr=+d"] : [];
      await execute([
        "llc-22",
        `-mtriple=${machine.triple}`,
        ...abi,
        "-relocation-model=pic",
        "-filetype=obj",
        `${theirs}.ll`,
      ]);
      await execute([cc, "-w", "-c", `${collector}.cc`, "-o", `${collector}.o`]);
      for (const options of [{ optLevel: 0 }, { optLevel: 2, fileType: machine.fileTypes.at(-1) }] as const) {
        const ours = await machine.write(join(folder, "ours"), OURS, options);
        await execute([cc, ours, `${theirs}.o`, `${collector}.o`, "-o", program]);
        const frames = " 40| 30| 0 20 10 0|";
        assert.equal(await execute([...machineFor(machine.name).runner, program]), `${frames} 11 1\n${frames} 7 1`);
      }
    }),
  ["llc-22"],
);

const DEPTH = `${DECLARATIONS}
  @llvm_gc_root_chain = external global ptr
  define void @f(i32 %n) gc "shadow-stack" {
    %root = alloca ptr
    call void @llvm.gcroot(ptr %root, ptr null)
    call void @collect(i32 %n)
    ret void
  }`;

Deno.test("on WebAssembly too, the chain is kept through returns and exceptions", async () => {
  for (const features of [[], ["+exception-handling"]]) {
    const head = () => new Uint32Array(program.memory.buffer, program.addressOf("llvm_gc_root_chain"), 1)[0];
    const collect = (throws) => {
      assert.notEqual(head(), 0);
      if (throws) throw new RangeError();
    };
    using program = unwrap(await jitWasm(DEPTH, { features, verify: true, imports: { collect } }));
    program.functions.f(0);
    if (features.length > 0) assert.throws(() => program.functions.f(1), RangeError);
    assert.equal(head(), 0);
  }
});

Deno.test("a frame map's metadata is the module's own variable, and PTX needs no cleanup", () => {
  const ptx = outcome(`${DEPTH.replace("ptr %root, ptr null", "ptr %root, ptr @about")}\n@about = constant i32 7`, {
    triple: "nvptx64",
  });
  assert.equal(ptx.match(/^.*\.global .* about\b[^;{]*=/gm).length, 1, ptx);
});

Deno.test("the cache notices how the chain is declared", () => {
  const cache = new CompileCache();
  for (const source of [DEPTH, DEPTH.replace("external global", "external thread_local global")]) {
    assert.equal(unwrap(compile(source, { cache })), unwrap(compile(source)));
  }
});

Deno.test("other collectors compile only if they need no tables", () => {
  const named = (collector: string) => outcome(DEPTH.replace("shadow-stack", collector));
  for (const collector of ["statepoint-example", "coreclr"]) assert.match(named(collector), /^f:[^]*collect/m);
  for (const collector of ["ocaml", "erlang", "mine"]) assert.match(named(collector), RegExp(`^5: .*"${collector}"`));
  assert.match(outcome(DEPTH.replace("ptr %root, ptr null", "ptr null, ptr null")), /^7: .*llvm\.gcroot/);
});
