/** C++ that throws and catches, as clang writes it for -fwasm-exceptions. */

import { jitWasm, unwrap } from "../../../mod.ts";
import { assert, fc, join } from "../../deps.ts";
import { outcome } from "../../support/outcome.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { LINKERS, wasmModule } from "../../support/wasm.ts";

const [PROGRAM, RUNTIME] = ["program.cc", "runtime.cc"].map((name) => join(import.meta.dirname, "exceptions", name));
const CLANG = ["clang-22", "--target=wasm32", "-w", "-fwasm-exceptions"];
const TOOLS = [...LINKERS, "g++", "llvm-link-22"];

let native: Promise<number[]> | undefined;

function nativeNotes() {
  return native ??= inFolder(async (folder) => {
    const [main, program] = ["main.cc", "program"].map((name) => join(folder, name));
    await Deno.writeTextFile(
      main,
      `extern "C" { void run(); void host() {} void note(int n) { __builtin_printf("%d ", n); } } int main() { run(); }`,
    );
    await execute(["g++", "-w", PROGRAM, main, "-o", program]);
    return (await execute([program])).trim().split(" ").map(Number);
  });
}

async function check(module: WebAssembly.Module) {
  const notes: number[] = [];
  const env = {
    note: (n: number) => void notes.push(n),
    host: () => assert.fail(new RangeError()),
    memory: new WebAssembly.Memory({ initial: 2, maximum: 256, shared: true }),
  };
  const { run, foreign } = new WebAssembly.Instance(module, { env }).exports;
  run();
  assert.deepEqual(notes.splice(0), await nativeNotes());
  assert.throws(foreign, RangeError);
  assert.deepEqual(notes, [1, 2]);
}

for (const [optLevel, ...flags] of [[0], [2], [2, "-matomics"], [3, "-Xclang", "-disable-llvm-passes"]] as const) {
  toolTest(
    `a finished module unwinds as native code does (-O${optLevel} ${flags})`,
    TOOLS,
    () =>
      inFolder(async (folder) => {
        await execute([...CLANG, `-O${optLevel}`, ...flags, "-c", "-emit-llvm", PROGRAM, RUNTIME], { cwd: folder });
        const source = await execute(["llvm-link-22", "-S", "program.bc", "runtime.bc"], { cwd: folder });
        await check(await wasmModule(source, { fileType: "wasm", optLevel }));
      }),
  );
}

for (const [fileType, ...flags] of [["asm"], ["obj"], ["obj", "-matomics"]] as const) {
  toolTest(`our ${fileType} file links with a runtime that clang compiled ${flags}`, TOOLS, async () => {
    const source = await execute([...CLANG, "-O1", ...flags, "-S", "-emit-llvm", PROGRAM, "-o", "-"]);
    const shared = flags.length > 0 ? ["-matomics", "-Wl,--shared-memory,--import-memory,--max-memory=16777216"] : [];
    await check(
      await wasmModule(source, { fileType }, [
        "-fwasm-exceptions",
        "-mexception-handling",
        "-mllvm",
        "-wasm-use-legacy-eh=false",
        RUNTIME,
        ...shared,
      ]),
    );
  });
}

const HEAD = `declare i32 @__gxx_wasm_personality_v0(...)  declare void @work(i32)
  define i32 @f(i32 %tag) personality ptr @__gxx_wasm_personality_v0 {`;

Deno.test("each pad catches only its own tag, and phis see the way that was taken", async () => {
  const source = `${HEAD}
      switch i32 %tag, label %none [i32 0, label %cpp  i32 1, label %jump]
    none:
      invoke void @work(i32 0) to label %never unwind label %outer
    cpp:
      invoke void @llvm.wasm.throw(i32 0, ptr inttoptr (i32 5 to ptr)) to label %never unwind label %inner
    jump:
      invoke void @llvm.wasm.throw(i32 1, ptr null) to label %never unwind label %inner
    inner:
      %way = phi i32 [10, %cpp], [20, %jump]
      %first = catchswitch within none [label %jumped] unwind label %outer
    jumped:
      %one = catchpad within %first []
      %buffer = call ptr @llvm.wasm.catch(i32 1)
      catchret from %one to label %done
    outer:
      %came = phi i32 [%way, %inner], [30, %none]
      %second = catchswitch within none [label %thrown] unwind to caller
    thrown:
      %two = catchpad within %second [ptr null]
      %object = call ptr @llvm.wasm.get.exception(token %two)
      catchret from %two to label %done
    done:
      %base = phi i32 [%way, %jumped], [%came, %thrown]
      %pointer = phi ptr [%buffer, %jumped], [%object, %thrown]
      %number = ptrtoint ptr %pointer to i32  %sum = add i32 %base, %number
      ret i32 %sum
    never:
      ret i32 -1
    }`;
  for (const optLevel of [0, 2]) {
    const imports = { work: () => assert.fail(new RangeError()) };
    using program = unwrap(
      await jitWasm(source, { optLevel, features: ["+exception-handling"], verify: true, imports }),
    );
    assert.deepEqual([program.functions.f(0), program.functions.f(1)], [15, 20]);
    assert.throws(() => program.functions.f(2), RangeError);
  }
});

Deno.test("any graph of invokes and pads, irreducible too, is walked as it is written", async () => {
  const nodes = fc.array(fc.tuple(...Array(4).fill(fc.noBias(fc.nat(99)))), { minLength: 2, maxLength: 10 });
  for (const [n, numbers] of fc.sample(nodes, { seed: Number(Deno.env.get("SEED") ?? 1), numRuns: 40 }).entries()) {
    // Block i goes on to `next`, or unwinds to pad `pad`. Pad i cleans up and unwinds to a later one, or goes to `resume`.
    const graph = numbers.map((each) => each.map((number) => number % numbers.length))
      .map(([next, pad, resume, outer], i) => ({ next, pad, resume, outer: outer > i ? outer : undefined }));
    const mix = (name: string, by: number) =>
      `%old.${name} = load i32, ptr %hash  %mixed.${name} = mul i32 %old.${name}, 31
      %new.${name} = add i32 %mixed.${name}, ${by}  store i32 %new.${name}, ptr %hash`;
    const blocks = graph.map(({ next, pad, resume, outer }, i) =>
      `
      b${i}: ${mix(`b${i}`, i)}
        %goesOn${i} = call i1 @goes_on()  br i1 %goesOn${i}, label %try${i}, label %end
      try${i}:
        invoke void @step() to label %b${next} unwind label %p${pad}
      p${i}: ` + (outer === undefined
        ? `%switch${i} = catchswitch within none [label %h${i}] unwind to caller
        h${i}: %pad${i} = catchpad within %switch${i} [ptr null]  ${mix(`p${i}`, 20 + i)}
        catchret from %pad${i} to label %b${resume}`
        : `%pad${i} = cleanuppad within none []  ${mix(`p${i}`, 20 + i)}
        cleanupret from %pad${i} unwind label %p${outer}`)
    );
    const source = `declare i1 @goes_on()  declare void @step()  ${HEAD}
        %hash = alloca i32  store i32 1, ptr %hash  %first = trunc i32 %tag to i1  br i1 %first, label %b1, label %b0
        ${blocks.join("")}
      end:
        %result = load i32, ptr %hash  ret i32 %result
      }`;
    const throwsAt = (step: number) => Math.imul(step + n, 0x9e3779b1) < 0;
    let hash = 1, at = n % 2;
    for (let step = 1; hash = Math.imul(hash, 31) + at | 0, step <= 30; step++) {
      let pad = throwsAt(step) ? graph[at].pad : undefined;
      for (at = graph[at].next; pad !== undefined; pad = graph[pad].outer) {
        [hash, at] = [Math.imul(hash, 31) + 20 + pad | 0, graph[pad].resume];
      }
    }
    let step = 0;
    const imports = { goes_on: () => ++step <= 30, step: () => assert(!throwsAt(step)) };
    const options = { optLevel: n % 3 ? 2 : 0, features: ["+exception-handling"], verify: true, imports };
    using program = unwrap(await jitWasm(source, options));
    assert.equal(program.functions.f(n % 2), hash, source);
  }
});

Deno.test("funclets need the feature, and with it landing pads are refused", () => {
  const unwinding = (pad: string) =>
    `${HEAD}\ninvoke void @work(i32 0) to label %done unwind label %pad\ndone: ret i32 0\npad: ${pad}\nunreachable }`;
  const [funclet, landingPad] = ["cleanuppad within none []", "landingpad {ptr, i32} cleanup"].map(unwinding);
  for (const triple of ["wasm32", "x86_64-linux-gnu", "nvptx64"]) {
    for (const optLevel of [0, 2]) {
      assert.match(outcome(funclet, { triple, optLevel }), /^5: .*cleanuppad.*exception-handling/);
    }
  }
  assert.match(outcome(landingPad, { triple: "wasm32", features: ["+exception-handling"] }), /^5: .*landingpad/);
});
