/** That the simplifications and idioms happen at all. The random programs check what they compute. */

import { compile, unwrap } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { processorTest } from "./processors.ts";

const mask = (indices: number[]) => `<${indices.length} x i32> <${indices.map((index) => `i32 ${index}`)}>`;
const shuffle = (x: string, y: string, ...indices: number[]) => `shufflevector T ${x}, T ${y}, ${mask(indices)}`;

/** The processor, the type `T` of `%a`, `%b` and `%r`, the body, and its mnemonics. */
const CASES = [
  [
    "x86-64",
    "<4 x i32>",
    `%x = ${shuffle("%a", "%b", 1, 0, 5, 4)}; %r = ${shuffle("%x", "%x", 1, 3, 0, 2)}`,
    "punpckldq",
  ],
  [
    "x86-64",
    "<4 x i32>",
    `%x = udiv T %a, <i32 1, i32 7, i32 1, i32 9>; %r = ${shuffle("%b", "%x", 0, 1, 2, 3)}`,
    "movaps",
  ],
  [
    "x86-64",
    "<8 x i16>",
    "%s = add T %a, %b; %c = icmp ugt T %a, %s; %r = select <8 x i1> %c, T splat (i16 -1), T %s",
    "paddusw",
  ],
  ["x86-64", "<4 x i16>", "%r = udiv T %a, <i16 3, i16 3, i16 3, i16 11>", "pmulhuw pmulhuw"],
  [
    "x86-64",
    "<8 x i16>",
    `%n = ${shuffle("%b", "%b", 0, 0, 0, 0, 0, 0, 0, 0)}; %r = shl T %a, %n`,
    "movd movzwl movd psllw",
  ],
  ["x86-64", "<4 x float>", "%r = call T @llvm.minnum.v4f32(T %a, T splat (float 1.0))", "movups minps"],
  [
    "x86-64",
    "<4 x i32>",
    "%q = getelementptr i32, ptr %p, i32 1; %x = load i32, ptr %p; %y = load i32, ptr %q; " +
    "%v = insertelement T zeroinitializer, i32 %x, i32 0; %r = insertelement T %v, i32 %y, i32 1",
    "movsd",
  ],
  [
    "core2",
    "<4 x float>",
    `%x = ${shuffle("%a", "%b", 0, 2, 4, 6)}; %y = ${shuffle("%a", "%b", 1, 3, 5, 7)}; %r = fadd T %x, %y`,
    "haddps",
  ],
  ["core2", "<2 x double>", `%x = fsub T %a, %b; %y = fadd T %a, %b; %r = ${shuffle("%x", "%y", 0, 3)}`, "addsubpd"],
  ["sandybridge", "<4 x double>", `%r = ${shuffle("%a", "%b", 2, 3, 4, 5)}`, "vperm2f128"],
  ["bdver1", "<4 x float>", "%n = fneg T %b; %r = call T @llvm.fma.v4f32(T %a, T %a, T %n)", "vfmsubps"],
  [
    "haswell",
    "<8 x i32>",
    "%c = icmp eq T %a, %b; %r = call T @llvm.masked.load.v8i32.p0(ptr %p, <8 x i1> %c, T poison)",
    "vpcmpeqd vpmaskmovd",
  ],
];

const DECLARATIONS = `declare <4 x float> @llvm.minnum.v4f32(<4 x float>, <4 x float>)
  declare <4 x float> @llvm.fma.v4f32(<4 x float>, <4 x float>, <4 x float>)
  declare <8 x i32> @llvm.masked.load.v8i32.p0(ptr, <8 x i1>, <8 x i32>)`;

Deno.test("common work on vectors takes the instructions made for it", () => {
  const found = CASES.map(([cpu, type, body]) => {
    const ir = `define T @f(T %a, T %b, ptr %p) {\n${body.replaceAll("; ", "\n")}\nret T %r }`.replaceAll("T", type);
    const assembly = unwrap(compile(`${ir}\n${DECLARATIONS}`, { triple: "x86_64-linux-gnu", cpu }));
    return assembly.match(/(?<=^\t)(?!ret)[a-z]\w+/gm).join(" ");
  });
  assert.deepEqual(found, CASES.map((each) => each[3]));
});

const PERMUTATIONS = [
  ["ssse3.pshuf.b.128", "i8", "i8", 16],
  ["avx2.pshuf.b", "i8", "i8", 32],
  ["avx2.permd", "i32", "i32", 8],
  ["avx2.permps", "float", "i32", 8],
  ["avx.vpermilvar.ps", "float", "i32", 4],
  ["avx.vpermilvar.ps.256", "float", "i32", 8],
  ["avx.vpermilvar.pd", "double", "i64", 2],
  ["avx.vpermilvar.pd.256", "double", "i64", 4],
] as const;

processorTest(
  "an intrinsic permutes by constants as its instruction does by variables",
  ["haswell"],
  async (machine, cpu) => {
    const ir = PERMUTATIONS.map(([name, element, index, lanes], i) => {
      const [T, I] = [element, index].map((each) => `<${lanes} x ${each}>`);
      const indices = `<${Array.from({ length: lanes }, (_, lane) => `${index} ${(lane * 91 + 38) % 256 - 128}`)}>`;
      return `declare ${T} @llvm.x86.${name}(${T}, ${I})
      @indices${i} = global ${I} ${indices}
      define void @f${i}(ptr %in, ptr %known, ptr %unknown) {
        %x = load ${T}, ptr %in, align 1
        %indices = load ${I}, ptr @indices${i}
        %one = call ${T} @llvm.x86.${name}(${T} %x, ${I} ${indices})
        %other = call ${T} @llvm.x86.${name}(${T} %x, ${I} %indices)
        store ${T} %one, ptr %known, align 1
        store ${T} %other, ptr %unknown, align 1
        ret void
      }`;
    }).join("\n");
    const c = `#include <stdio.h>
    #include <string.h>
    void ${PERMUTATIONS.map((_, i) => `f${i}(char *, char *, char *)`)};
    int main() {
      char in[] = "abcdefghijklmnopqrstuvwxyzABCDEF", known[32] = {0}, unknown[32] = {0};
      ${PERMUTATIONS.map((_, i) => `f${i}(in, known, unknown); printf("%d", !memcmp(known, unknown, 32));`).join("")}
    }`;
    assert.equal(await machine.run(ir, { c, options: { cpu } }), "1".repeat(PERMUTATIONS.length));
  },
);
