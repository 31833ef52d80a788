/** Modules that the engine must accept, whatever their operands are. */

import { compile, jitWasm, unwrap } from "../../../mod.ts";
import { assert } from "../../deps.ts";

Deno.test("a splat that is built on poison has its value in every lane", async () => {
  const source = `define void @f(ptr %p, i8 %x) {
    %v = insertelement <16 x i8> poison, i8 %x, i32 0
    %s = shufflevector <16 x i8> %v, <16 x i8> poison, <16 x i32> zeroinitializer
    store <16 x i8> %s, ptr %p
    ret void
  }`;
  for (const optLevel of [0, 2]) {
    using program = unwrap(await jitWasm(source, { optLevel, features: ["+simd128"], verify: true }));
    program.functions.f(64, 7);
    assert.deepEqual([...new Uint8Array(program.memory.buffer, 64, 17)], [...Array(16).fill(7), 0]);
  }
});

function usesOfBlanks(lanes: number, lane: string, blank: string) {
  const type = `<${lanes} x ${lane}>`, isFloat = lane[0] !== "i";
  const mask = `<${lanes} x i32> <${Array.from({ length: lanes }, (_, i) => `i32 ${(3 * i + 1) % (2 * lanes)}`)}>`;
  return [
    `insertelement ${type} ${blank}, ${lane} %x, i32 1`,
    `insertelement ${type} ${blank}, ${lane} %x, i32 %n`,
    `insertelement ${type} %v, ${lane} ${blank}, i32 0`,
    `shufflevector ${type} %v, ${type} ${blank}, ${mask}`,
    `shufflevector ${type} ${blank}, ${type} %v, ${mask}`,
    `shufflevector ${type} %v, ${type} %v, <${lanes} x i32> ${blank}`,
    `select i1 %c, ${type} ${blank}, ${type} %v`,
    `${isFloat ? "fadd" : "shl"} ${type} %v, ${blank}`,
    `freeze ${type} ${blank}`,
    `phi ${type} [${blank}, %0]`,
    `call ${type} %p(${type} ${blank}, ${lane} ${blank})`,
  ].map((text) =>
    `(${type} %v, ${lane} %x, i32 %n, i1 %c, ptr %p) {
      br label %next
    next:
      %r = ${text}  store ${type} %r, ptr %p  ret void
    }`
  );
}

Deno.test("undefined operands are pushed like any others", () => {
  const shapes = [[16, "i8"], [8, "i16"], [4, "i32"], [2, "i64"], [4, "float"], [2, "double"], [3, "i32"]];
  const source = shapes.flatMap(([lanes, lane], i) => usesOfBlanks(lanes, lane, i % 2 ? "undef" : "poison"))
    .map((text, i) => `define void @f${i}${text}`).join("\n");
  for (const options of [{ optLevel: 0 }, { optLevel: 0, fileType: "obj" }, { optLevel: 2 }]) {
    const bytes = unwrap(compile(source, { triple: "wasm32", fileType: "wasm", features: ["+simd128"], ...options }));
    assert(WebAssembly.validate(bytes));
  }
});
