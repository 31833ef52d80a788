/** The helpers of a finished module, against the exact arithmetic that folds constants. */

import { Condition } from "../../../core/dag/condition.ts";
import { evaluateScalar } from "../../../core/dag/evaluate.ts";
import { Op } from "../../../core/dag/op.ts";
import { bf16, f128, f16, f32, f64, i1, i128, i32, i64 } from "../../../core/dag/value_type.ts";
import { formatOf, isNaNBits } from "../../../core/support/float.ts";
import { compile, jitWasm, unwrap } from "../../../mod.ts";
import { assert, fc } from "../../deps.ts";

const NAMES = { f16: "half", bf16: "bfloat", f32: "float", f64: "double", f128: "fp128" };
const nameOf = (type) => NAMES[type.name] ?? type.name;

/** Mostly the edges: few bits or many, and exponents at the ends, near one, or near each other. */
function bitsOf(type) {
  const pattern = (bits: number) =>
    fc.tuple(fc.noBias(fc.bigInt(0n, (1n << BigInt(bits)) - 1n)), fc.noBias(fc.bigInt(0n, BigInt(bits))), fc.nat(4))
      .map(([any, shift, kind]) =>
        BigInt.asUintN(bits, [any, any >> shift, any << shift, -1n << shift, 1n << shift][kind])
      );
  if (type.kind === "integer") return pattern(type.bits);
  const { exponentBits, fractionBits, bias } = formatOf(type),
    near = (centre, reach) => fc.noBias(fc.integer({ min: centre - reach, max: centre + reach }));
  const exponent = fc.oneof(near(0, 2), near(bias, 2), near(bias, 130), near(bias, bias), near(bias >> 1, 60));
  return fc.tuple(fc.boolean(), exponent, pattern(fractionBits)).map(([sign, field, fraction]) =>
    (BigInt(sign) << BigInt(exponentBits) | BigInt.asUintN(exponentBits, BigInt(field))) << BigInt(fractionBits) |
    fraction
  );
}

/** `text` makes %r from %a, %b and %c. */
async function check(op: Op, from, to, count: number, text: string, attribute = 0) {
  const loads = [..."abc"].slice(0, count).map((name, i) =>
    `%p${name} = getelementptr i128, ptr @cells, i32 ${i}\n%${name} = load ${nameOf(from)}, ptr %p${name}`
  );
  const source = `@cells = global [3 x i128] zeroinitializer
    define void @f() {\n${loads.join("\n")}\n%r = ${text}\nstore ${nameOf(to)} %r, ptr @cells\nret void }`;
  const declaration = /^call (\w+) (@[\w.]+)/.exec(text), parameters = Array(count).fill(nameOf(from));
  using program = unwrap(
    await jitWasm(source + (declaration ? `declare ${declaration[1]} ${declaration[2]}(${parameters})` : ""), {
      verify: true,
    }),
  );
  const words = new BigUint64Array(program.memory.buffer, program.addressOf("cells"), 6);
  for (
    const operands of fc.sample(fc.array(bitsOf(from), { minLength: count, maxLength: count }), {
      seed: op,
      numRuns: 400,
    })
  ) {
    const expected = evaluateScalar(op, to, from, attribute, operands.map((bits) => BigInt.asIntN(from.bits, bits)));
    if (expected === undefined) continue;
    words.set(operands.flatMap((bits) => [bits, bits >> 64n]));
    program.functions.f();
    const got = BigInt.asIntN(to.bits, words[1] << 64n | words[0]);
    const isSame = got === expected || to.kind === "float" && isNaNBits(to, got) && isNaNBits(to, expected) ||
      (op === Op.minnum || op === Op.maxnum) && BigInt.asUintN(to.bits - 1, got | expected) === 0n;
    assert(
      isSame,
      `${text} on ${operands.map((bits) => bits.toString(16))} gave ${got.toString(16)}, not ${expected.toString(16)}`,
    );
  }
}

const binary = (name: string, type) => check(Op[name], type, type, 2, `${name} ${nameOf(type)} %a, %b`);
const cast = (name: string, from, to) => check(Op[name], from, to, 1, `${name} ${nameOf(from)} %a to ${nameOf(to)}`);

Deno.test("wide division and fp128 arithmetic", async () => {
  for (const name of ["sdiv", "udiv", "srem", "urem"]) await binary(name, i128);
  for (const name of ["fadd", "fsub", "fmul", "fdiv"]) await binary(name, f128);
  for (const name of ["oeq", "une", "olt", "ole", "ogt", "oge", "uno", "ult"]) {
    await check(Op.setcc, f128, i1, 2, `fcmp ${name} fp128 %a, %b`, Condition[`f${name}`]);
  }
});

Deno.test("conversions", async () => {
  const floats = [f16, bf16, f32, f64, f128];
  for (const type of floats) {
    for (const to of floats) if (to.bits !== type.bits) await cast(to.bits > type.bits ? "fpext" : "fptrunc", type, to);
    for (const whole of type === f128 ? [i32, i64, i128] : [i128]) {
      for (const name of ["fptosi", "fptoui"]) await cast(name, type, whole);
      for (const name of ["sitofp", "uitofp"]) await cast(name, whole, type);
    }
  }
});

Deno.test("the math library's exact functions", async () => {
  const counts = { fma: 3, minnum: 2, maxnum: 2, sqrt: 1, floor: 1, ceil: 1, trunc: 1, round: 1, roundeven: 1 };
  for (const type of [f32, f64, f128]) {
    await binary("frem", type);
    for (const [name, count] of Object.entries(counts)) {
      const operands = [..."abc"].slice(0, count).map((each) => `${nameOf(type)} %${each}`);
      await check(
        Op[name === "trunc" ? "ftrunc" : name],
        type,
        type,
        count,
        `call ${nameOf(type)} @llvm.${name}.${type.name}(${operands})`,
      );
    }
  }
});

Deno.test("powers, and blocks of memory on an engine without bulk memory, need no import", () => {
  const source = `declare double @llvm.powi.f64.i32(double, i32)
    declare double @llvm.ldexp.f64.i32(double, i32)
    declare void @llvm.memmove.p0.p0.i32(ptr, ptr, i32, i1)
    declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
    define double @power(double %x, i32 %n) { %r = call double @llvm.powi.f64.i32(double %x, i32 %n)  ret double %r }
    define double @scale(double %x, i32 %n) { %r = call double @llvm.ldexp.f64.i32(double %x, i32 %n)  ret double %r }
    define void @move(ptr %to, ptr %from, i32 %n) { call void @llvm.memmove.p0.p0.i32(ptr %to, ptr %from, i32 %n, i1 0)  ret void }
    define void @fill(ptr %to, i8 %x, i32 %n) { call void @llvm.memset.p0.i32(ptr %to, i8 %x, i32 %n, i1 0)  ret void }`;
  const bytes = unwrap(compile(source, { triple: "wasm32", fileType: "wasm", cpu: "mvp", verify: true }));
  const { power, scale, move, fill, memory } = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
  assert.deepEqual([power(3, 5), power(2, -3), power(NaN, 0), scale(3, -1075), scale(1, 2 ** 31 - 1)], [
    243,
    0.125,
    1,
    1e-323,
    Infinity,
  ]);
  const cells = new Uint8Array(memory.buffer, 100, 6);
  cells.set([1, 2, 3, 4, 5, 6]);
  move(101, 100, 3);
  move(103, 104, 2);
  fill(100, 9, 1);
  fill(105, 9, 0);
  assert.deepEqual([...cells], [9, 1, 2, 5, 6, 6]);
});
