/**
 * Calls between our code and llc's, in both directions, with random signatures. `SEED` and `RUNS` choose others.
 *
 * llc cannot call its own code with some signatures, and there only our two halves must agree.
 */

import { compile, type CompileOptions } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { checkFromC } from "../passes/lower/build/programs.ts";
import { AVX512_TOOLS, runWithAvx512 } from "../support/bochs/bochs.ts";
import { crossCall, type Setting } from "../support/cross_calls.ts";
import { type Palette, randomSignature, trickySignatures } from "../support/signatures.ts";
import { execute, inFolder, machineFor, riscvWithVectors, toolTest } from "../support/toolchain.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const RUNS = Number(Deno.env.get("RUNS") ?? 8);

const FLOATS = ["half", "bfloat", "float", "float", "double", "double", "fp128"];
const USUAL: Palette = { pointerBits: 64, floats: FLOATS, conventions: ["fastcc"], namesChangeNothing: true };
const X86: Palette = {
  ...USUAL,
  floats: [...FLOATS, "x86_fp80"],
  conventions: ["fastcc", "coldcc"],
  allows: (type) => !/x x86_fp80/.test(type),
};
const ARM: Palette = { ...USUAL, pointerBits: 32, conventions: ["fastcc", "arm_aapcscc"] };
const RISCV: Palette = { ...USUAL, namesChangeNothing: false };

const SETTINGS: Record<string, Setting> = {
  "x86-64": { machine: "x86_64", palette: X86 },
  "x86-64 with AVX2": { machine: "x86_64", palette: X86, cpu: "x86-64-v3" },
  "x86-64 with AVX-512": { machine: "x86_64", palette: X86, cpu: "x86-64-v4", run: runWithAvx512 },
  "x86-64 with soft floats": { machine: "x86_64", palette: USUAL, features: "+soft-float,-sse,-x87" },
  "AArch64": { machine: "aarch64", palette: USUAL },
  "AArch64 with halves": { machine: "aarch64", palette: USUAL, features: "+fullfp16,+bf16" },
  "AArch64 without NEON": { machine: "aarch64", palette: USUAL, features: "-neon" },
  "AArch64 without floats": { machine: "aarch64", palette: USUAL, features: "-fp-armv8" },
  "SystemZ with soft floats": {
    machine: "s390x",
    palette: { ...USUAL, allows: (type) => !/bfloat|va_arg i128/.test(type) },
    features: "+soft-float",
  },
  "SystemZ with vectors": {
    machine: "s390x",
    palette: { ...USUAL, namesChangeNothing: false, allows: (type) => !/bfloat|va_arg i128/.test(type) },
    cpu: "z14",
  },
  "Apple's arm64": {
    machine: "aarch64",
    palette: { ...USUAL, namesChangeNothing: false },
    triple: "arm64-apple-macosx-elf",
  },
  "Apple's M1": {
    machine: "aarch64",
    palette: { ...USUAL, namesChangeNothing: false },
    triple: "arm64-apple-macosx-elf",
    cpu: "apple-m1",
  },
  "RISC-V lp64d": { machine: "riscv64", palette: RISCV, features: "+m,+a,+f,+d,+c" },
  "RISC-V lp64d with Zfh": {
    machine: "riscv64",
    palette: RISCV,
    features: "+m,+a,+f,+d,+c,+zfh",
    emulatedCpu: "rv64,Zfh=true",
  },
  "RISC-V with V": {
    machine: "riscv64",
    palette: RISCV,
    features: "+m,+a,+f,+d,+c,+v",
    emulatedCpu: riscvWithVectors(256),
  },
  "RISC-V with longer vectors, of halves too": {
    machine: "riscv64",
    palette: RISCV,
    features: "+m,+a,+f,+d,+c,+v,+zvl256b,+zvfhmin,+zvfbfmin",
    emulatedCpu: riscvWithVectors(512),
  },
  "RISC-V lp64f with D": { machine: "riscv64", palette: RISCV, features: "+m,+a,+f,+d,+c", abi: "lp64f" },
  "RISC-V lp64": { machine: "riscv64", palette: RISCV, features: "+m,+a,-f,-d,+c" },
  "ARM": {
    machine: "arm",
    palette: ARM,
    features: "+v7,+vfp3d16",
  },
  "ARM with NEON": { machine: "arm", palette: ARM, features: "+v7,+neon" },
  "ARM with NEON's halves": { machine: "arm", palette: ARM, features: "+v8.2a,+neon,+fullfp16,+bf16" },
  "SystemZ": { machine: "s390x", palette: { ...USUAL, allows: (type) => !/bfloat|va_arg i128/.test(type) } },
};

for (const [name, setting] of Object.entries(SETTINGS)) {
  const tools = ["llc-22", ...machineFor(setting.machine).programs, ...setting.run ? AVX512_TOOLS : []];
  toolTest(
    `we and llc call each other with any signature (${name})`,
    tools,
    () => {
      const random = Array.from({ length: RUNS }, (_, i) => randomSignature(SEED * 100_000 + i, setting.palette));
      return crossCall(setting, trickySignatures(setting.palette), random);
    },
  );
}

/** On these, an unnamed argument is not placed as a named one, and the list is one run of bytes. */
for (const name of ["Apple's arm64", "RISC-V lp64d"]) {
  const { machine: machineName, features = "", triple: own } = SETTINGS[name];
  const { machine, programs } = machineFor(machineName);
  const triple = own ?? machine.triple;
  toolTest(
    `unnamed aggregates and vectors take the room that llc gives them (${name})`,
    ["llc-22", ...programs],
    () =>
      inFolder(async (folder) => {
        // deno-fmt-ignore
        const types = [
        "i96", "i129", "fp128", "{ i8, i128 }", "[3 x i8]", "[3 x float]", "[2 x i128]", "[2 x i64] alignstack(16)",
        "<3 x i8>", "<2 x i8>", "<2 x i64>", "<4 x i32>", "<4 x float>", "<2 x double>", "<3 x double>", "<2 x i128>",
      ];
        const cases = types.flatMap((type) =>
          [0, 1, 7, 8].map((count) => `${"i64 0, ".repeat(count)}${type} zeroinitializer`)
        );
        const ir = `declare void @report(ptr)
        define void @find(i64 %unused, ...) noinline {
          %list = alloca ptr
          call void @llvm.va_start(ptr %list)
          %start = load ptr, ptr %list
          call void @report(ptr %start)
          ret void
        }
        define i32 @main() {
          ${cases.map((each, i) => `call void (i64, ...) @find(i64 0, ${each}, i64 ${1000 + i})`).join("\n")}
          ret i32 0
        }`;
        // Prints the word in which the last argument lies.
        const c = `#include <stdio.h>
        void report(long *words) {
          static long mark = 1000;
          int at = 0;
          while (words[at] != mark) at++;
          printf("%d\\n", at);
          mark++;
        }`;
        const [source, object] = ["calls.ll", "theirs.o"].map((file) => join(folder, file));
        await Deno.writeTextFile(source, ir);
        await execute([
          "llc-22",
          `-mtriple=${triple}`,
          `-mattr=${features}`,
          "-relocation-model=pic",
          "-filetype=obj",
          source,
          "-o",
          object,
        ]);
        const labelled = (output: string) => output.trim().split("\n").map((at, i) => `${cases[i]}: ${at}`);
        const theirs = await machine.run("", { c, link: [object] });
        assert.deepEqual(labelled(await machine.run(ir, { c, options: { triple } })), labelled(theirs));
      }),
  );
}

const { machine: riscv64, programs } = machineFor("riscv64");

toolTest("a half in a RISC-V float register is NaN-boxed, as Zfh's instructions need", programs, () =>
  checkFromC(
    riscv64,
    `declare void @take(half)
     define half @give(ptr %p) {
       %h = load half, ptr %p
       call void @take(half %h)
       ret half %h
     }`,
    `union { float value; uint32_t bits; } taken, given;
     float give(uint16_t *);
     void take(float h) { taken.value = h; }`,
    "given.value = give(&(uint16_t){ 0x3e00 }); CHECK(taken.bits == 0xffff3e00); CHECK(given.bits == 0xffff3e00)",
  ));

Deno.test("what cannot be passed as llc would is refused by name", () => {
  const refused: [string, string, CompileOptions, RegExp][] = [
    ["void", "<4 x i32>", { triple: "riscv64-linux-gnu", features: ["+zve32x"] }, /Cannot pass v4i32/],
    ["coldcc x86_fp80", "i32", { triple: "x86_64-linux-gnu" }, /coldcc function that returns its result on the x87/],
  ];
  for (const [result, parameter, options, message] of refused) {
    const compiled = compile(`\ndefine ${result} @f(${parameter} %a) { unreachable }`, options);
    assert(compiled._tag === "Left", parameter);
    assert.match(compiled.left.message, message);
    assert.equal(compiled.left.line, 2);
  }
});
