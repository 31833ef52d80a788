import { Dice } from "../../../api/testing/dice.ts";
import { compile, type CompileOptions, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { outcome } from "../../support/outcome.ts";
import { comparingDriver, scalablePrograms } from "../../support/scalable_programs.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, runner, programs } = machineFor("aarch64");
const SVE = { triple: machine.triple, features: ["+sve"] };
const REPERTOIRE = { lanes: [1, 2, 2, 4, 4, 8, 16, 32], floats: ["half", "bfloat", "float", "float", "double"] };

const range = (first: number, count: number) => Array.from({ length: count }, (_, i) => first + i);

/** Spoils all that a C function may. Writing a `d` register clears the rest of its `z`. */
const OVERWRITE = `asm volatile(".arch_extension sve\\n${
  range(0, 32).map((i) => i >> 3 === 1 ? `fmov d${i}, d${i}` : `dup z${i}.b, #77`)
    .concat(range(0, 16).map((i) => `pfalse p${i}.b`)).join("\\n")
}");`;

/** Links the files with a C program, and gives what that prints at each `vscale`. */
async function run(folder: string, c: string, files: string[], ...vscales: number[]) {
  const [source, program] = ["driver.c", "program"].map((name) => join(folder, name));
  await Deno.writeTextFile(source, c);
  await execute([programs[0], "-w", "-fexceptions", source, ...files, "-o", program, "-lm", "-pthread"]);
  const printed: string[] = [];
  for (const vscale of vscales) {
    printed.push(
      await execute([...runner, program], { env: { QEMU_CPU: `max,sve-default-vector-length=${16 * vscale}` } }),
    );
  }
  return printed;
}

async function codeOf(object: string) {
  await execute(["aarch64-linux-gnu-objcopy", "-O", "binary", "-j", ".text", object, `${object}.bin`]);
  return Deno.readFile(`${object}.bin`);
}

for (
  const [vscale, optLevel, ...features] of [[1, 0, "+sve"], [2, 2, "+sve"], [4, 3, "+sve2", "+bf16", "+i8mm"]] as const
) {
  toolTest(
    `random programs do as their fixed twins at vscale ${vscale}, -O${optLevel} ${features}`,
    programs,
    () =>
      inFolder(async (folder) => {
        const seeds = range(1000 * vscale, 14);
        const [scalable, fixed] = (["scalable", "fixed"] as const).map((kind) =>
          scalablePrograms(seeds, REPERTOIRE, vscale, kind)
        );
        const text = await machine.write(join(folder, "text"), scalable, { features, optLevel });
        const object = await machine.write(join(folder, "object"), scalable, { features, optLevel, fileType: "obj" });
        const twins = await machine.write(join(folder, "twins"), fixed, {
          optLevel: 0,
          fileType: "obj",
          verify: false,
        });
        assert.deepEqual(await run(folder, comparingDriver(seeds, OVERWRITE), [object, twins], vscale), ["done\n"]);
        await execute([programs[0], "-c", text, "-o", `${text}.o`]);
        assert.deepEqual(await codeOf(object), await codeOf(`${text}.o`));
      }),
  );
}

const PASSED = [
  ...[
    "16 x i8",
    "48 x i8",
    "6 x i32",
    "1 x i64",
    "1 x i16",
    "3 x float",
    "3 x i16",
    "2 x i8",
    "4 x i16",
    "2 x i64",
    "8 x i32",
    "16 x i32",
    "2 x float",
    "4 x half",
    "4 x double",
    "16 x i1",
    "32 x i1",
  ]
    .map((lanes) => `<vscale x ${lanes}>`),
  "[2 x <vscale x 4 x i32>]",
  "{<vscale x 2 x i64>, <vscale x 2 x i64>}",
  "double",
  "<4 x i32>",
  "i64",
];

/** The callee stores its arguments. Its caller has scalable values that must outlive the call. */
function crossingModules(count: number) {
  const dice = new Dice(7), callers = ["declare void @overwrite()"], callees = [...callers];
  const at = (name: string, base: string, i: number) => `%${name}${i} = getelementptr i8, ptr ${base}, i64 ${512 * i}`;
  for (const n of range(0, count)) {
    const types = ["<vscale x 4 x i32>", ...dice.some(0, 13, () => dice.pick(PASSED))],
      returned = dice.below(types.length);
    const list = ["ptr %out", ...types.map((type, i) => `${type} %a${i}`)].join(), result = types[returned];
    const stores = types.map((type, i) => `${at("to", "%out", i)}\nstore ${type} %a${i}, ptr %to${i}, align 2`);
    callees.push(`define ${result} @callee${n}(${list}) { ${n % 2 ? "call void @overwrite()" : ""}
      ${stores.join("\n")}
      ret ${result} %a${returned} }`);
    const kept = range(14, 16).map((i) => [i, i % 4 ? "<vscale x 2 x i64>" : "<vscale x 16 x i1>"] as const);
    callers.push(`declare ${result} @callee${n}(${list})
      define void @caller${n}(ptr %in, ptr %out) {
      ${
      [...types.entries(), ...kept].map(([i, type]) =>
        `${at("from", "%in", i)}\n%a${i} = load volatile ${type}, ptr %from${i}, align 2`
      ).join("\n")
    }
      %a30 = call ${result} @callee${n}(${list})
      ${
      [...kept, [30, result] as const].map(([i, type]) =>
        `${at("to", "%out", i)}\nstore ${type} %a${i}, ptr %to${i}, align 2`
      ).join("\n")
    }
      ret void }`);
  }
  return [callers.join("\n"), callees.join("\n")];
}

toolTest(
  "scalable arguments, results and kept registers agree with llc's",
  [...programs, "llc-22"],
  () =>
    inFolder(async (folder) => {
      const count = 24, modules = crossingModules(count);
      const ours = await Promise.all(modules.map((text, i) => machine.write(join(folder, `ours${i}`), text, SVE)));
      const theirs = await Promise.all(modules.map(async (text, i) => {
        const stem = join(folder, `theirs${i}`);
        await Deno.writeTextFile(`${stem}.ll`, text);
        await execute(["llc-22", `-mtriple=${machine.triple}`, "-mattr=+sve", "-filetype=obj", `${stem}.ll`]);
        return `${stem}.o`;
      }));
      const driver = `#include <stdio.h>
      static unsigned char in[16384], out[16384];
      void overwrite(void) { ${OVERWRITE} }
      static void show(void (*caller)()) {
        unsigned hash = 0;
        caller(in, out);
        for (int i = 0; i < sizeof out; i++) hash = hash * 31 + out[i], out[i] = 0;
        printf("%x\\n", hash);
      }
      int main(void) {
        for (unsigned i = 0; i < sizeof in; i++) in[i] = i * 2654435761u >> 24;
        ${range(0, count).map((n) => `void caller${n}(); show(caller${n});`).join("\n")}
      }`;
      const expected = await run(folder, driver, theirs, 2);
      assert.deepEqual(await run(folder, driver, [ours[0], theirs[1]], 2), expected);
      assert.deepEqual(await run(folder, driver, [theirs[0], ours[1]], 2), expected);
    }),
);

/** Each has its locals, calls `leave`, and then sums what it has kept. If that throws, it sums in its landing pad. */
const FRAMES = Object.entries({
  small: "%v = alloca V, i32 2\n%f = alloca [64 x i32]",
  large: "%v = alloca V, i32 700\n%f = alloca [3000 x i32]",
  realigned: "%v = alloca V, i32 2\n%f = alloca [64 x i32], align 256",
  dynamic: "%v = alloca V, i32 300\n%f = alloca i32, i32 %n",
  both: "%v = alloca V, i32 2\n%f = alloca [64 x i32], align 128\n%d = alloca i8, i32 %n\ncall void @touch(ptr %d)",
  overaligned: "%v = alloca V, i32 2, align 64\n%f = alloca [64 x i32]",
}).map(([name, locals]) => {
  const summing = (k: string) =>
    `%second${k} = load V, ptr %next
    %own${k} = load i32, ptr %f
    %all${k} = add V %second${k}, %kept
    %sum${k} = call i32 @llvm.vector.reduce.add.nxv4i32(V %all${k})
    call void @report(i32 %sum${k}, i32 %own${k}, double %scalar)`;
  return [
    name,
    `define void @${name}(i32 %n, double %scalar) sspstrong personality ptr @__gcc_personality_v0 {
      ${locals}
      %next = getelementptr V, ptr %v, i64 1
      store V splat (i32 3), ptr %v
      store V splat (i32 5), ptr %next
      store i32 %n, ptr %f
      call void @touch(ptr %f)
      %kept = load volatile V, ptr %v
      invoke void @through(V %kept) to label %returned unwind label %thrown
    returned:
      ${summing("1")}
      ret void
    thrown:
      %exception = landingpad {ptr, i32} cleanup
      ${summing("2")}
      resume {ptr, i32} %exception
    }`,
  ];
});

toolTest("scaled frames hold their locals and spills, and unwind", programs, () =>
  inFolder(async (folder) => {
    const text = `${FRAMES.map(([, definition]) => definition).join("\n")}
      define void @through(V %ignored) noinline {
        call void asm sideeffect "fmov d8, xzr", "~{d8},~{p5}"()
        call void @leave()
        ret void
      }
      declare void @leave()
      declare void @touch(ptr)
      declare void @report(i32, i32, double)
      declare i32 @__gcc_personality_v0(...)
      declare i32 @llvm.vector.reduce.add.nxv4i32(V)`.replace(/\bV\b/g, "<vscale x 4 x i32>");
    const driver = `#include <pthread.h>
      #include <stdio.h>
      static int throws;
      void touch(void *p) {}
      void leave(void) { ${OVERWRITE} if (throws) pthread_exit(0); }
      void report(int sum, int own, double scalar) { printf("%d %d %g\\n", sum, own, scalar); }
      static void *start(void *f) { ((void (*)(int, double)) f)(40, 2.5); return 0; }
      int main(void) {
        pthread_t thread;
        for (throws = 0; throws < 2; throws++) {
          ${
      FRAMES.map(([name]) => `void ${name}(); pthread_create(&thread, 0, start, ${name}); pthread_join(thread, 0);`)
        .join("\n")
    }
        }
      }`;
    for (const options of [{ optLevel: 0 }, { optLevel: 2, fileType: "obj" }] as CompileOptions[]) {
      const file = await machine.write(join(folder, "ours"), text, { ...SVE, ...options });
      const expected = [1, 16].map((vscale) => `${32 * vscale} 40 2.5\n`.repeat(2 * FRAMES.length));
      assert.deepEqual(await run(folder, driver, [file], 1, 16), expected);
    }
  }));

const LOOPS = `
  #define LOOP(name, T, body) static void __attribute__((noinline)) name(T *restrict a, T *restrict b, long n) { \\
    _Pragma("clang loop vectorize(enable) vectorize_width(scalable)") for (long i = 0; i < n; i++) { body; } }
  LOOP(guarded, int, if (b[i] & 4) a[i] = b[i] / 7)
  LOOP(gathered, short, a[i] += b[b[i] & 63])
  LOOP(records, unsigned char, a[i] = b[3 * i] + b[3 * i + 1] * b[3 * i + 2])
  LOOP(reversed, long, a[i] ^= b[n - i])
  LOOP(averaged, unsigned char, a[i] = a[i] + b[i] + 1 >> 1)
  LOOP(summed, unsigned, *a += b[i] >> 3)
  int printf(const char *, ...);
  int main(void) {
    static unsigned char a[2048] __attribute__((aligned(8))), b[2048] __attribute__((aligned(8)));
    void (*volatile loops[])() = { guarded, gathered, records, reversed, averaged, summed };
    unsigned hash = 0;
    for (int k = 0; k < 18; k++) {
      for (unsigned i = 0; i < sizeof b; i++) b[i] = (i + k) * 2654435761u >> 24;
      ((void (*)(void *, void *, long)) loops[k % 6])(a, b, 3 + 13 * k);
      for (int i = 0; i < sizeof a; i++) hash = hash * 31 + a[i];
    }
    printf("%x\\n", hash);
  }`;

toolTest(
  "clang's vectorized loops run at any length, and -g leaves them alone",
  [...programs, "clang-22"],
  () =>
    inFolder(async (folder) => {
      const [expected] = await run(folder, LOOPS, [], 1);
      await Deno.writeTextFile(join(folder, "loops.c"), LOOPS);
      const flags = [
        "--target=aarch64-linux-gnu",
        "-march=armv9-a",
        "-O3",
        "-g",
        "-w",
        "-mllvm",
        "-prefer-predicate-over-epilogue=predicate-else-scalar-epilogue",
      ];
      await execute(["clang-22", ...flags, "-emit-llvm", "-c", "loops.c"], { cwd: folder });
      await execute(["clang-22", ...flags, "-g0", "-emit-llvm", "-S", "loops.c"], { cwd: folder });
      const text = await Deno.readTextFile(join(folder, "loops.ll"));
      assert.match(text, /active\.lane\.mask\.nxv/);
      const objects = ["described.o", "plain.o"].map((name) => join(folder, name));
      for (const [i, source] of [await Deno.readFile(join(folder, "loops.bc")), text].entries()) {
        await Deno.writeFile(objects[i], unwrap(compile(source, { fileType: "obj", verify: true })));
      }
      assert.deepEqual(await codeOf(objects[0]), await codeOf(objects[1]));
      assert.deepEqual(await run(folder, "", [objects[0]], 1, 8), [expected, expected]);
    }),
);

toolTest(
  "inline assembly takes z registers and predicates, and any function may ask for vscale",
  programs,
  () =>
    inFolder(async (folder) => {
      const text = `define i32 @sum(i32 %x) {
        %first = call M asm ".arch_extension sve; ptrue $0.s, vl3", "=@3Upa"()
        %lanes = call V asm "add $0.s, $1/m, $0.s, $2.s", "=w,@3Upl,w,0"(M %first, V splat (i32 10), V splat (i32 1))
        %sum = call i32 @llvm.vector.reduce.add.nxv4i32(V %lanes)
        ret i32 %sum
      }
      define V @never() { unreachable }
      define i64 @distance() {
        %ends = getelementptr V, ptr null, <2 x i32> <i32 1, i32 -2>
        %numbers = ptrtoint <2 x ptr> %ends to <2 x i64>
        %sum = call i64 @llvm.vector.reduce.add.v2i64(<2 x i64> %numbers)
        ret i64 %sum
      }
      define i32 @length() {
        %vscale = call i32 @llvm.vscale.i32()
        ret i32 %vscale
      }
      declare i32 @llvm.vscale.i32()
      declare i32 @llvm.vector.reduce.add.nxv4i32(V)`.replace(/\bV\b/g, "<vscale x 4 x i32>").replace(
        /\bM\b/g,
        "<vscale x 4 x i1>",
      );
      for (const optLevel of [0, 2] as const) {
        const file = await machine.write(join(folder, "ours"), text, { ...SVE, optLevel });
        assert.deepEqual(
          await run(folder, `int main(void) { printf("%d %d %d", sum(), length(), distance()); }`, [file], 4),
          [
            "46 4 -64",
          ],
        );
      }
    }),
);

Deno.test("what SVE is not used for is refused, with its line", () => {
  const refusal = (body: string, options: CompileOptions = SVE) =>
    outcome(
      `define void @f(ptr %p) {\n${body}\nret void }\ndeclare void @g(...)\ndeclare <vscale x 4 x i1> @llvm.aarch64.sve.ptrue.nxv4i1(i32)`,
      options,
    );
  const load = "%v = load <vscale x 4 x float>, ptr %p";
  assert.match(refusal(load, { triple: machine.triple }), /^2: .*no scalable vectors/);
  assert.match(refusal(load, { ...SVE, triple: "arm64-apple-macosx" }), /^2: .*no scalable vectors/);
  assert.match(refusal("%v = load <vscale x 2 x i18>, ptr %p"), /^2: .*nxv2i18/);
  assert.match(refusal("%v = load <vscale x 4 x fp128>, ptr %p"), /^2: .*nxv4f128/);
  assert.match(refusal(`${load}\ncall void (...) @g(<vscale x 4 x float> %v)`), /^3: .*variadic/);
  assert.match(refusal(`${load}\ncall preserve_mostcc void %p(<vscale x 4 x float> %v)`), /^3: .*convention/);
  assert.match(
    refusal("%m = call <vscale x 4 x i1> @llvm.aarch64.sve.ptrue.nxv4i1(i32 31)"),
    /^2: .*llvm\.aarch64\.sve\.ptrue/,
  );
});

Deno.test("a vector is not taken for a half of one that only some paths make", () => {
  const [half, whole] = [2, 4].map((lanes) => `<vscale x ${lanes} x i32>`);
  const assembly = machine.compile(
    `define <vscale x 2 x i64> @f(${half} %a, i1 %c, ptr %p) {
      br i1 %c, label %sometimes, label %always
    sometimes:
      %whole = call ${whole} @llvm.vector.insert.nxv4i32.nxv2i32(${whole} zeroinitializer, ${half} %a, i64 0)
      %half = call ${half} @llvm.vector.extract.nxv2i32.nxv4i32(${whole} %whole, i64 0)
      store ${half} %half, ptr %p
      br label %always
    always:
      %wide = sext ${half} %a to <vscale x 2 x i64>
      ret <vscale x 2 x i64> %wide
    }`,
    SVE,
  );
  assert.doesNotMatch(assembly, /unpk/);
});
