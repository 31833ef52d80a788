import { compile, unwrap } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { execute, inFolder, machineFor, objectTest, toolTest } from "../support/toolchain.ts";

const refusal = (ir, options) => compile(ir, options).left?.message ?? "";

Deno.test("a triple with an unknown architecture counts as none", () => {
  const ir = `@g = global { i8, i64 } { i8 1, i64 2 }  define i32 @main() { ret i32 42 }`;
  const unknown = `target triple = "unknown-unknown-unknown"\ntarget datalayout = ""\n${ir}`;
  for (const defaultTriple of [undefined, "aarch64-linux-gnu"]) {
    assert.equal(unwrap(compile(unknown, { defaultTriple })), unwrap(compile(ir, { defaultTriple })));
  }
});

Deno.test("dllimport and dllexport change nothing", () => {
  const ir = (from, to) => `@g = external ${from} global i32  define ${to} ptr @f() { ret ptr @g }`;
  assert.equal(unwrap(compile(ir("dllimport", "dllexport"))), unwrap(compile(ir("", ""))));
});

Deno.test("targetAbi does what the module flag does, and may not contradict it", () => {
  const ir =
    "define double @f(float %a, double %b) { %c = fpext float %a to double  %d = fadd double %b, %c  ret double %d }";
  const flagged = (abi) => `${ir}\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"target-abi", !"${abi}"}`;
  const common = { triple: "riscv64-linux-gnu", features: ["+d"], fileType: "obj" };
  const objects = ["lp64", "lp64f", "lp64d"].map((targetAbi) => {
    const object = unwrap(compile(ir, { ...common, targetAbi }));
    assert.deepEqual(object, unwrap(compile(flagged(targetAbi), common)));
    return object;
  });
  const FLAGS_AT = 48;
  assert.deepEqual(objects.map((object) => object[FLAGS_AT] & 6), [0, 2, 4]);
  assert.match(refusal(flagged("lp64"), { ...common, targetAbi: "lp64d" }), /made for "lp64"/);
  assert.match(refusal(ir, { ...common, targetAbi: "ilp32" }), /riscv64 has lp64, lp64f, lp64d/);
  assert.match(refusal(ir, { triple: "arm-linux-gnueabihf", targetAbi: "apcs-gnu" }), /arm has aapcs/);
});

objectTest("stackAlignment is kept at calls", async (machine) => {
  const ir = `declare void @note()
    define void @caller() { call void @note()  %odd = alloca i8  store volatile i8 1, ptr %odd  ret void }
    define i32 @main() "stackrealign" { call void @note()  call void @caller()  ret i32 0 }`;
  const c = `void note(void) { printf("%d ", (int)((long)__builtin_dwarf_cfa() % 256)); }`;
  assert.equal(await machine.run(ir, { c, options: { stackAlignment: 256 } }), "0 0 ");
});

objectTest("fpContract decides which products are rounded", async (machine) => {
  const sum = (name, flag) =>
    `define double @${name}(double %a, double %c) {
      %p = fmul ${flag} double %a, %a
      %s = fadd ${flag} double %p, %c
      ret double %s
    }`;
  const ir = `${sum("plain", "")} ${sum("flagged", "contract")}
    define double @called(double %a, double %c) {
      %s = call contract double @llvm.fmuladd.f64(double %a, double %a, double %c)
      ret double %s
    }`;
  const c = `double plain(double, double), flagged(double, double), called(double, double);
    int main(void) {
      double a = 1 + 0x1p-30, c = -1 - 0x1p-29;
      printf("%d%d%d", plain(a, c) != 0, flagged(a, c) != 0, called(a, c) != 0);
    }`;
  const features = machine.name === "x86_64" ? ["+fma"] : undefined;
  for (const [fpContract, fused] of [["fast", "111"], ["on", "011"], ["off", "000"]]) {
    assert.equal(await machine.run(ir, { c, options: { fpContract, features } }), fused);
  }
});

objectTest("verbose assembly has comments, and assembles to the same object", (machine) =>
  inFolder(async (folder) => {
    const ir = `define void @"odd\\0Aname"(ptr %p) {
      br label %loop
    loop:
      %v = load volatile i1, ptr %p
      br i1 %v, label %loop, label %done
    done:
      ret void
    }`;
    assert.match(machine.compile(ir, { verboseAssembly: true }), /Begin function odd.*loop depth 1.*End function/s);
    const objects = [];
    for (const verboseAssembly of [false, true]) {
      const path = await machine.write(join(folder, "out"), ir, { verboseAssembly });
      await execute([`${machine.triple}-gcc`, "-c", path, "-o", `${path}.o`]);
      objects.push(Deno.readFileSync(`${path}.o`));
    }
    assert.deepEqual(objects[0], objects[1]);
  }));

toolTest(
  "with addressSignificance, lld folds just the functions whose addresses do not matter",
  ["clang-22"],
  () =>
    inFolder(async (folder) => {
      const twins = (stem, linkage, mark, value) =>
        [1, 2].map((n) => `define ${linkage} i32 @${stem}${n}() ${mark} { ret i32 ${value} }`).join("\n");
      const ir = `${twins("kept", "", "", 1)} ${twins("hidden", "private", "", 2)}
      ${twins("folded", "", "unnamed_addr", 3)} ${twins("local", "", "local_unnamed_addr", 4)}
      declare void @unused()
      @all = global [8 x ptr] [ptr @kept1, ptr @kept2, ptr @hidden1, ptr @hidden2, ptr @folded1, ptr @folded2,
        ptr @local1, ptr @local2]`;
      const [main, program] = [join(folder, "main.c"), join(folder, "program")];
      Deno.writeTextFileSync(
        main,
        `extern void *volatile all[8]; int printf(const char *, ...);
      int main(void) { for (int i = 0; i < 8; i += 2) printf("%d", all[i] == all[i + 1]); }`,
      );
      const { machine } = machineFor(Deno.build.arch);
      for (
        const [fileType, addressSignificance, folded] of [["asm", true, "0011"], ["obj", true, "0011"], [
          "obj",
          false,
          "0000",
        ]]
      ) {
        const ours = await machine.write(join(folder, "ours"), ir, {
          fileType,
          addressSignificance,
          functionSections: true,
        });
        await execute(["clang-22", "-fuse-ld=lld", "-Wl,--icf=safe", ours, main, "-o", program]);
        assert.equal(await execute([program]), folded);
      }
    }),
);

objectTest("each version of DWARF is valid, and gives the same lines", (machine) =>
  inFolder(async (folder) => {
    const source = join(folder, "lines.c");
    Deno.writeTextFileSync(source, "int first(int n) { return n + 1; }\n\nint second(int n) { return n * 3; }\n");
    const ir = await execute([
      "clang-22",
      `--target=${machine.triple}`,
      "-gdwarf-5",
      "-O1",
      "-S",
      "-emit-llvm",
      source,
      "-o",
      "-",
    ]);
    for (
      const [dwarfVersion, fileType] of [[2, "obj"], [3, "asm"], [4, "obj"], [undefined, "obj"], [undefined, "asm"]]
    ) {
      const ours = await machine.write(join(folder, "ours"), ir, { dwarfVersion, fileType });
      const library = join(folder, "lines.so");
      await execute([`${machine.triple}-gcc`, "-shared", "-nostdlib", ours, "-o", library]);
      await execute(["llvm-dwarfdump-22", "--verify", library]);
      const dump = await execute(["llvm-dwarfdump-22", "--debug-info", "--debug-line", library]);
      assert.match(dump, new RegExp(`version = 0x000${dwarfVersion ?? 5}`));
      if (fileType === "obj" || !dwarfVersion) assert.match(dump, new RegExp(`version: ${dwarfVersion ?? 5}`));
      const address = /low_pc\s+\((\w+)\)\n(?:.+\n)*?.*"second"/.exec(dump)[1];
      assert.match(await execute(["llvm-symbolizer-22", "-e", library, address]), /^second\n.*lines\.c:3:/);
    }
  }), ["clang-22", "llvm-dwarfdump-22", "llvm-symbolizer-22"]);

toolTest(
  "on ARM, the soft-float ABI agrees with gcc's, with or without the float unit",
  machineFor("arm").programs,
  () =>
    inFolder(async (folder) => {
      const { machine, runner } = machineFor("arm");
      const ir = `declare double @theirs(i32, double, float)
      define double @ours(float %a, double %b, i32 %n, double %c) {
        %wide = fpext float %a to double
        %product = fmul double %wide, %b
        %isLess = fcmp olt double %product, %c
        %least = select i1 %isLess, double %product, double %c
        %square = call double @llvm.powi.f64.i32(double %c, i32 %n)
        %rest = frem double %square, %c
        %whole = fptosi double %rest to i64
        %narrow = sitofp i64 %whole to float
        %negated = fneg float %narrow
        %result = tail call double @theirs(i32 %n, double %least, float %negated)
        ret double %result
      }`;
      const [main, program] = [join(folder, "main.c"), join(folder, "program")];
      Deno.writeTextFileSync(
        main,
        `#define BASE __attribute__((pcs("aapcs")))
      BASE double ours(float, double, int, double);
      BASE double theirs(int n, double x, float y) { return n * 1000 + x * 10 + y; }
      BASE double fmod(double x, double y) { return x / 1e6 + y; }
      BASE double __powidf2(double x, int n) { return x * n * 1e6; }
      int main(void) { __builtin_printf("%g", ours(1.5, 3, 7, 9.75)); }`,
      );
      const variants = [
        [{ triple: "arm-linux-gnueabi" }, false],
        [{ triple: "arm-linux-gnueabi", optLevel: 0 }, false],
        [{ triple: "arm-linux-gnueabi", features: ["+vfp3"] }, true],
        [{ floatAbi: "soft" }, false],
        [{ floatAbi: "softfp" }, true],
        [{ floatAbi: "softfp", features: ["+soft-float"] }, false],
      ];
      for (const [options, usesUnit] of variants) {
        assert.equal(/\bvmul|\.fpu/.test(machine.compile(ir, options)), usesUnit);
        const ours = await machine.write(join(folder, "ours"), ir, options);
        await execute([
          `${machine.triple}-gcc`,
          "-w",
          "-fno-builtin",
          "-Wl,--no-warn-mismatch",
          ours,
          main,
          "-o",
          program,
        ]);
        assert.equal(await execute([...runner, program]), "6967");
      }
      assert.equal(machine.compile(ir, { triple: "arm-linux-gnueabi", floatAbi: "hard" }), machine.compile(ir));
    }),
);
