/** Whole programs, run by the engine. `SEED` and `RUNS` widen the search. */

import { loweringFor, meaningOfIr } from "../../../api/testing/meaning.ts";
import { BUFFER_BYTES, programs, sourceOf } from "../../../api/testing/programs.ts";
import { compile, jitWasm, unwrap } from "../../../mod.ts";
import { targetFor } from "../../../targets/registry.ts";
import { assert, fc, join } from "../../deps.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1), RUNS = Number(Deno.env.get("RUNS") ?? 30), PLACE = 1024;
const VARIANTS = [{}, { optLevel: 0 }, { cpu: "mvp" }, { features: ["+simd128"] }, {
  features: ["+simd128"],
  optLevel: 0,
}];

VARIANTS.forEach((options, n) =>
  Deno.test(`random programs keep their meaning (${JSON.stringify(options)})`, async () => {
    for (const program of fc.sample(programs, { seed: SEED + n, numRuns: RUNS })) {
      let state = 0n;
      const source = sourceOf(program), mix = (a, b) => state = BigInt.asUintN(64, state * 31n + (a ^ BigInt(b >>> 0)));
      using loaded = unwrap(await jitWasm(source, { ...options, verify: true, imports: { mix } }));
      const buffer = new Uint8Array(loaded.memory.buffer, PLACE, BUFFER_BYTES);
      buffer.set(program.buffer);
      loaded.functions.f(PLACE);
      const expected = meaningOfIr(program, loweringFor(source, targetFor("wasm32", 0)));
      assert(`${buffer.toHex()} ${state}` === expected, `This program went wrong, on [${program.buffer}]:\n${source}`);
    }
  })
);

Deno.test("any graph of blocks, irreducible too, is walked as it is written", async () => {
  const graphs = fc.array(fc.array(fc.noBias(fc.nat(99)), { minLength: 1, maxLength: 4 }), {
    minLength: 2,
    maxLength: 12,
  });
  for (const [n, numbers] of fc.sample(graphs, { seed: SEED, numRuns: 3 * RUNS }).entries()) {
    const graph = numbers.map((targets) => targets.map((each) => each % numbers.length));
    const ending = (targets: number[], at: number) => {
      const labels = targets.map((to) => `label %b${to}`),
        addresses = targets.map((to) => `ptr blockaddress(@f, %b${to})`);
      if (at % 5 !== 4) {
        return `switch i32 %way${at}, ${labels[0]} [${labels.map((label, i) => `i32 ${i}, ${label}`).join(" ")}]`;
      }
      return `%to${at} = extractelement <${targets.length} x ptr> <${addresses}>, i32 %way${at}\nindirectbr ptr %to${at}, [${labels}]`;
    };
    const blocks = graph.map((targets, at) =>
      `b${at}:
        %old${at} = load i32, ptr %hash  %mixed${at} = mul i32 %old${at}, 31  %new${at} = add i32 %mixed${at}, ${at}
        store i32 %new${at}, ptr %hash
        %way${at} = call i32 @choose(i32 ${targets.length})  %stops${at} = icmp slt i32 %way${at}, 0
        br i1 %stops${at}, label %end, label %go${at}
      go${at}:\n${ending(targets, at)}`
    );
    const source = `declare i32 @choose(i32)
      define i32 @f(i1 %first) {
        %hash = alloca i32  store i32 1, ptr %hash  br i1 %first, label %b0, label %b1
      ${blocks.join("\n")}
      end:
        %result = load i32, ptr %hash  ret i32 %result
      }`;
    let step = 0, hash = 1;
    const choose = (count: number) => ++step > 60 ? -1 : (Math.imul(step + n, 0x9e3779b1) >>> 20) % count;
    for (let at = n % 2; at !== undefined; at = graph[at][choose(graph[at].length)]) {
      hash = Math.imul(hash, 31) + at | 0;
    }
    step = 0;
    using loaded = unwrap(await jitWasm(source, { verify: true, optLevel: n % 3 ? 2 : 0, imports: { choose } }));
    assert.equal(loaded.functions.f(n % 2 === 0), hash, source);
  }
});

Deno.test("an offset from a negative base is not folded into the access", async () => {
  using loaded = unwrap(
    await jitWasm(`define i8 @f(ptr %p) { %q = getelementptr i8, ptr %p, i32 2000  %x = load i8, ptr %q  ret i8 %x }`),
  );
  new Uint8Array(loaded.memory.buffer)[1000] = 7;
  assert.equal(loaded.functions.f(-1000), 7);
});

Deno.test("tail calls keep the stack flat, and are refused without the feature", async () => {
  const source = `define i32 @down(i32 %n) {
      %isDone = icmp eq i32 %n, 0  br i1 %isDone, label %done, label %more
    more:
      %less = sub i32 %n, 1  %r = musttail call i32 @down(i32 %less)  ret i32 %r
    done:
      ret i32 5
    }`;
  using loaded = unwrap(await jitWasm(source, { features: ["+tail-call"] }));
  assert.equal(loaded.functions.down(1e7), 5);
  assert.equal((await jitWasm(source)).left.line, 4);
});

Deno.test("a swiftcc function can be called with or without swiftself and swifterror", async () => {
  const source = `define swiftcc i32 @thin(i32 %n) { %r = add i32 %n, 1  ret i32 %r }
    @pointer = global ptr @thin
    define i32 @thick(i32 %n) {
      %error = alloca swifterror ptr
      %callee = load volatile ptr, ptr @pointer
      %r = call swiftcc i32 %callee(i32 %n, ptr swiftself null, ptr swifterror %error)
      %s = call swiftcc i32 @thin(i32 %r)
      ret i32 %s
    }`;
  using loaded = unwrap(await jitWasm(source));
  assert.equal(loaded.functions.thick(5), 7);
});

const SHARED = `$once = comdat any
  @once = linkonce_odr global i32 30, comdat
  $bump = comdat any
  define linkonce_odr i32 @bump() comdat { %old = load i32, ptr @once  %new = add i32 %old, 1  store i32 %new, ptr @once  ret i32 %new }`;
const MAIN = `${SHARED}
  @format = private constant [14 x i8] c"%d %d %.1f %s\\00"
  @table = global [2 x ptr] [ptr @bump, ptr @other]
  @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @start, ptr null}]
  declare i32 @other()
  declare i32 @printf(ptr, ...)
  define internal void @start() { call i32 @bump()  ret void }
  define i32 @main() {
    %second = load volatile ptr, ptr getelementptr (ptr, ptr @table, i32 1)
    %a = call i32 %second()
    %b = call i32 @bump()
    call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, double 2.5, ptr getelementptr (i8, ptr @format, i32 12))
    ret i32 0
  }`;
const OTHER = `${SHARED}\ndefine i32 @other() { %x = call i32 @bump()  ret i32 %x }`;
const RUN_WASI = `const wasi = new (require("node:wasi").WASI)({ version: "preview1" });
  WebAssembly.instantiate(require("node:fs").readFileSync(process.argv[1]), wasi.getImportObject()).then(({ instance }) => wasi.start(instance));`;

for (const [fileType, extension] of [["asm", "s"], ["obj", "o"]]) {
  toolTest(
    `wasm-ld links ${fileType} files with wasi-libc`,
    ["clang-22", "wasm-ld-22", "node"],
    () =>
      inFolder(async (folder) => {
        const paths = [0, 1].map((i) => join(folder, `${i}.${extension}`)), program = join(folder, "program");
        for (const [i, source] of [MAIN, OTHER].entries()) {
          await Deno.writeFile(
            paths[i],
            new Blob([unwrap(compile(source, { triple: "wasm32-wasi", fileType, verify: true }))]).stream(),
          );
        }
        await execute(["clang-22", "--target=wasm32-wasi", ...paths, "-Wl,--fatal-warnings", "-o", program]);
        assert.equal(await execute(["node", "--no-warnings", "-e", RUN_WASI, program]), "32 33 2.5 s");
      }),
  );
}
