/**
 * AVX512-FP16. No emulator has it, so each of its instructions is replaced in the assembly by the same work on floats.
 * That checks all that lies around them; their operands' order is held against llc's.
 */

import { assert, join } from "../../../deps.ts";
import { AVX512_TOOLS, linkAndRunWithAvx512 } from "../../../support/bochs/bochs.ts";
import { execute, inFolder, machineFor, toolTest } from "../../../support/toolchain.ts";

const { machine } = machineFor("x86_64");
const FP16 = { cpu: "x86-64-v4", features: ["+avx512fp16"] };
const ON_HALVES = /^\tv(?!cvtps2ph|cvtph2ps)(\w+[ps]h|cvt\w*[ps]h2\w+) (.*?)( \{%k\d\}(?: \{z\})?)?$/gm;

/** Sources go through `lanes`, and are computed in zmm29 to zmm31, sixteen at a time. */
function emulated(_: string, name: string, list: string, mask = "") {
  const operands = list.split(", "), immediate = operands[0][0] === "$" ? `${operands.shift()}, ` : "";
  const result = operands.at(-1)!, size = /%([xyz])mm/.exec(list)![1];
  if (/^cvt(sh2s.|s.2sh)$/.test(name)) {
    const widen = `vcvtph2ps ${operands[0]}, ${result}`;
    if (name.includes("sh2")) return name === "cvtsh2ss" ? widen : `${widen}\nvcvtps2pd ${result}, ${result}`;
    return `${name === "cvtsd2sh" ? "vcvtpd2ps" : "vmovaps"} ${operands[0]}, %xmm31\nvcvtps2ph $4, %xmm31, ${result}`;
  }
  const sources = operands.slice(0, name.startsWith("fmadd") ? undefined : -1).slice(
    /^(sqrt|rndscale)sh/.test(name) ? 1 : 0,
  );
  const widen = { cvtw2ph: "vpmovsxwd", cvtuw2ph: "vpmovzxwd" }[name] ?? "vcvtph2ps";
  const onFloats = name.includes("w2")
    ? "vcvtdq2ps"
    : name.includes("2") && name[0] === "c"
    ? "vcvttps2dq"
    : `v${name.slice(0, -2)}ps`;
  const registers = sources.map((_, i) => `%zmm${32 - sources.length + i}`);
  const half = (at: number) => [
    ...registers.map((register, i) => `${widen} lanes+${64 * i + at}(%rip), ${register}`),
    ...name === "cmpph" ? [`${onFloats} ${immediate}${registers}, %k7`, `kmovw %k7, lanes+${192 + at / 16}(%rip)`] : [
      `${onFloats} ${immediate}${registers.slice(0, 2)}, %zmm31`,
      `${onFloats === "vcvttps2dq" ? "vpmovdw" : "vcvtps2ph $4,"} %zmm31, lanes+${192 + at}(%rip)`,
    ],
  ];
  return [
    ...sources.flatMap((source, i) => [`vmovups ${source}, %${size}mm31`, `vmovups %zmm31, lanes+${64 * i}(%rip)`]),
    ...half(0),
    ...half(32),
    ...name !== "cmpph"
      ? [`vmovdqu16 lanes+192(%rip), ${result}${mask}`]
      : ["kmovd lanes+192(%rip), %k7", `kandd %k7, ${/%k\d/.exec(mask) ?? "%k7"}, ${result}`],
  ].join("\n");
}

const ROUNDS = 'metadata !"round.dynamic", ', RAISES = 'metadata !"fpexcept.strict"';
const strict = (name: string, operands: string, to = "T") =>
  `call ${to} @llvm.experimental.constrained.${name}(${operands}, ${
    /^(floor|fcmp|fpext)/.test(name) ? "" : ROUNDS
  }${RAISES}) strictfp`;

/** Each makes `%r` of `%a`, `%b` and `%c`. `T` is their type, and `[type]` has as many lanes. */
const BODIES = [
  ...["fadd", "fsub", "fmul", "fdiv"].flatMap((op) => [`%r = ${op} T %a, %b`, `%r = ${strict(op, "T %a, T %b")}`]),
  ...["floor", "rint", "trunc"].map((name) => `%r = call T @llvm.${name}(T %a)`),
  "%x = call T @llvm.fabs(T %a); %r = call T @llvm.sqrt(T %x)",
  "%r = call T @llvm.fma(T %a, T %b, T %c)",
  `%r = ${strict("fma", "T %a, T %b, T %c")}`,
  `%r = ${strict("frem", "T %a, T %b")}`,
  ...["minnum", "maxnum"].map((name) => `%r = call T @llvm.${name}(T %a, T %b)`),
  "%x = fadd T %a, %b; %y = fmul T %x, %c; %k = fcmp ogt T %a, %b; %r = select [i1] %k, T %y, T %c",
  ...["fcmp", "fcmps"].map((name) =>
    `%k = ${strict(name, 'T %a, T %b, metadata !"ule"', "[i1]")}; %r = select [i1] %k, T %a, T %c`
  ),
  "%i = fptosi T %a to [i16]; %j = mul [i16] %i, %i; %r = uitofp [i16] %j to T",
  "%x = call T @llvm.fabs(T %a); %i = fptoui T %x to [i16]; %j = sub [i16] zeroinitializer, %i; %r = sitofp [i16] %j to T",
  "%d = fpext T %a to [double]; %e = fmul [double] %d, %d; %r = fptrunc [double] %e to T",
  ...["float", "double"].map((wide) =>
    `%d = ${strict("fpext", "T %a", `[${wide}]`)}; %e = ${strict("fadd", `[${wide}] %d, [${wide}] %d`, `[${wide}]`)};
    %r = ${strict("fptrunc", `[${wide}] %e`)}`
  ),
];

const FUNCTIONS = [0, 3, 32].flatMap((lanes) =>
  BODIES.filter((body) => lanes < 32 || !/frem|double/.test(body)).map((body) =>
    `(ptr %p, ptr %q, ptr %s, ptr %out) ${body.includes("strictfp") ? "strictfp" : ""} {
      %a = load T, ptr %p, align 2; %b = load T, ptr %q, align 2; %c = load T, ptr %s, align 2; ${body};
      store T %r, ptr %out, align 2; ret void }\n`.replaceAll(";", "\n").replace(/\bT\b/g, "[half]")
      .replace(/\[(\w+)\]/g, lanes ? `<${lanes} x $1>` : "$1")
  )
);

const moduleOf = (name: string) =>
  FUNCTIONS.map((text, i) => `define void @${name}${i}${text}`).join("") +
  `@${name} = constant [${FUNCTIONS.length} x ptr] [${FUNCTIONS.map((_, i) => `ptr @${name}${i}`)}]`;

toolTest("halves compute with FP16 what they do without", AVX512_TOOLS, () =>
  inFolder(async (folder) => {
    const [main, ours] = ["main.c", "ours.s"].map((file) => join(folder, file));
    const assembly = machine.compile(moduleOf("ours"), FP16) as string;
    assert(assembly.match(ON_HALVES)!.length > FUNCTIONS.length);
    assert(!/mm(29|3\d)|%k7/.test(assembly));
    await Deno.writeTextFile(ours, assembly.replace(ON_HALVES, emulated));
    await Deno.writeTextFile(
      main,
      `#include <stdio.h>
      #include <stdlib.h>
      #include <string.h>
      typedef void Function(void *, void *, void *, void *);
      extern Function *ours[], *expected[];
      char lanes[256];
      _Float16 in[96], out[2][32];
      int main(void) {
        for (int f = 0; f < ${FUNCTIONS.length}; f++) {
          // Bochs 2.7 rounds a tie away from zero, so these are small enough for an fma to be exact.
          for (int i = 0; i < 96; i++) in[i] = (rand() % 64 - 32 | 1) / 4.0;
          ours[f](in, in + 32, in + 64, out[0]);
          expected[f](in, in + 32, in + 64, out[1]);
          if (memcmp(out[0], out[1], 64)) printf("%d\\n", f);
          memset(out, 0, sizeof out);
        }
      }`,
    );
    const expected = await machine.write(join(folder, "expected"), moduleOf("expected"), {
      verify: false,
      cpu: "haswell",
      fileType: "obj",
    });
    const output = await linkAndRunWithAvx512(main, ours, expected, folder);
    assert.deepEqual(output.split("\n").filter(Boolean).map((index) => FUNCTIONS[Number(index)]), []);
    machine.compile(moduleOf("ours"), { ...FP16, fileType: "obj" });
  }));

toolTest("a vector of halves takes llc's instruction", ["llc-22"], () =>
  inFolder(async (folder) => {
    const path = join(folder, "halves.ll");
    const bodies = ["fsub T %a, %b", "fdiv T %a, %b", "call T @llvm.fma(T %a, T %b, T %c)", "call T @llvm.floor(T %a)"];
    const ir = bodies.map((body, i) => `define T @f${i}(T %a, T %b, T %c) { %r = ${body}\nret T %r }\n`).join("")
      .replace(/\bT\b/g, "<32 x half>");
    await Deno.writeTextFile(path, ir);
    const theirs = await execute([
      "llc-22",
      "-mtriple=x86_64",
      "-mcpu=x86-64-v4",
      "-mattr=+avx512fp16",
      path,
      "-o",
      "-",
    ]);
    const instructions = (text: string) =>
      text.match(/(?<=\t)v\w+\s[^#\n]*\w/g)!.map((line) => line.replace("\t", " "));
    assert.deepEqual(instructions(machine.compile(ir, FP16) as string), instructions(theirs));
  }));
