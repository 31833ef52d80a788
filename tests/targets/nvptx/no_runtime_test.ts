/** What other targets leave to a library, compared with exact arithmetic. */

import { f16, f32, f64, type ValueType } from "../../../core/dag/value_type.ts";
import {
  floatFromInteger,
  floatFromNumber,
  floatRemainder,
  floatToInteger,
  formatOf,
  isNaNBits,
  roundToIntegral,
} from "../../../core/support/float.ts";
import { assert, fc } from "../../deps.ts";
import { spell } from "../../passes/legalize/types/cases.ts";
import { Device, ours } from "../../support/ptx/harness.ts";
import { assertRefused } from "./refused.ts";

const randomBits = (bits: number, numRuns: number) =>
  fc.sample(fc.bigInt(0n, (1n << BigInt(bits)) - 1n), { seed: bits, numRuns });

function floatsOf(type: ValueType) {
  const one = 1n << BigInt(formatOf(type).fractionBits), infinity = floatFromNumber(type, Infinity);
  const numbers = [0, -0, 0.5, 1, -1.5, 2.5, 3, -7.25, 1000, NaN, -Infinity].map((x) => floatFromNumber(type, x));
  const edges = [1n, 6n, one - 1n, one, one + 3n, infinity - 1n, infinity, floatFromNumber(type, 0.5) - 1n];
  return [...numbers, ...edges, ...randomBits(type.bits, 5)].map((bits) => BigInt.asUintN(type.bits, bits));
}

/** `code` computes `%r` from `%a` and `%b`. */
function functionOf(result: string, a: string, b: string, code: string, declaration = "") {
  const ir = `${declaration} define ${result} @f(${a} %a, ${b} %b) { ${code} ret ${result} %r }`;
  const device = new Device(ours(ir));
  return (x: bigint, y: bigint | number = 0n) => device.call("f", x, y);
}

function intrinsic(result: string, name: string, a: string, b?: string) {
  const code = `%r = call ${result} @llvm.${name}(${a} %a${b ? `, ${b} %b` : ""})`;
  return functionOf(result, a, b ?? "i32", code, `declare ${result} @llvm.${name}(${b ? [a, b] : a})`);
}

function assertFloat(type: ValueType, actual: bigint, expected: bigint, what: string) {
  if (isNaNBits(type, expected)) assert(isNaNBits(type, actual), what);
  else assert.equal(BigInt.asUintN(type.bits, actual), BigInt.asUintN(type.bits, expected), what);
}

Deno.test("frem is exact", () => {
  for (const type of [f16, f32, f64]) {
    const t = spell(type), remainder = functionOf(t, t, t, `%r = frem ${t} %a, %b`), floats = floatsOf(type);
    for (const a of floats) {
      for (const b of floats) assertFloat(type, remainder(a, b), floatRemainder(type, a, b), `${t} ${a} % ${b}`);
    }
  }
});

const numberOf = (type: ValueType, bits: bigint) =>
  type === f32
    ? new Float32Array(Uint32Array.of(Number(bits)).buffer)[0]
    : new Float64Array(BigUint64Array.of(bits).buffer)[0];

Deno.test("round, modf, frexp, ldexp and lround are exact", () => {
  for (const type of [f32, f64]) {
    const t = spell(type), { name, bits } = type, { bias, fractionBits } = formatOf(type);
    const round = intrinsic(t, `round.${name}`, t), lround = intrinsic("i64", `lround.i64.${name}`, t);
    const modf = intrinsic(`{${t}, ${t}}`, `modf.${name}`, t), frexp = intrinsic(`{${t}, i32}`, `frexp.${name}.i32`, t);
    const ldexp = intrinsic(t, `ldexp.${name}.i32`, t, "i32");
    for (const a of floatsOf(type)) {
      const x = numberOf(type, a), rounded = roundToIntegral(type, a, "nearestAway"), what = `${t} ${x}`;
      assertFloat(type, round(a), rounded, what);
      if (Math.abs(x) < 2 ** 62) assert.equal(BigInt.asIntN(64, lround(a)), floatToInteger(type, rounded), what);
      assertFloat(type, modf(a), floatFromNumber(type, Math.abs(x) === Infinity ? Math.sign(x) * 0 : x % 1), what);
      assertFloat(type, modf(a) >> BigInt(bits), floatFromNumber(type, Math.trunc(x)), what);
      if (x === 0 || !Number.isFinite(x)) {
        for (const same of [frexp(a), ldexp(a, 9), ldexp(a, -9999)]) assertFloat(type, same, a, what);
        continue;
      }
      const fraction = numberOf(type, BigInt.asUintN(bits, frexp(a)));
      const exponent = Number(BigInt.asIntN(32, frexp(a) >> BigInt(bits)));
      // Of the two factors, only the second can round.
      const scaled = (n: number) => fraction * 2 ** Math.trunc(n / 2) * 2 ** (n - Math.trunc(n / 2));
      assert(Math.abs(fraction) >= 0.5 && Math.abs(fraction) < 1 && scaled(exponent) === x, what);
      for (
        const total of [0, bias + 1, bias + 2, 2 - bias, -bias - 3, 2 - bias - fractionBits, 1 - bias - fractionBits]
      ) {
        assertFloat(type, ldexp(a, total - exponent), floatFromNumber(type, scaled(total)), `${what} to ${total}`);
      }
      assertFloat(type, ldexp(a, 2 ** 31 - 1), floatFromNumber(type, x * Infinity), what);
      assertFloat(type, ldexp(a, -(2 ** 31)), floatFromNumber(type, x * 0), what);
    }
  }
});

Deno.test("powi squares its way to any exponent", () => {
  const variable = intrinsic("double", "powi.f64.i32", "double", "i32"), base = floatFromNumber(f64, -3);
  for (const n of [0, 1, 2, 13, -1, -6, -(2 ** 31)]) {
    const code = `%r = call double @llvm.powi.f64.i32(double %a, i32 ${n})`;
    const fixed = functionOf("double", "double", "i32", code, "declare double @llvm.powi.f64.i32(double, i32)");
    const expected = floatFromNumber(f64, n < 0 ? 1 / (-3) ** -n : (-3) ** n);
    for (const actual of [variable(base, n), fixed(base)]) assertFloat(f64, actual, expected, `${n}`);
  }
});

Deno.test("128-bit integers multiply, divide and convert", () => {
  const values = [
    1n,
    10n,
    1n << 64n,
    (1n << 127n) - 1n,
    (1n << 128n) - 3n,
    (1n << 90n) + (1n << 66n) + 1n,
    ...randomBits(128, 2),
  ];
  const signed = (x: bigint) => BigInt.asIntN(128, x);
  const meanings: Record<string, (a: bigint, b: bigint) => bigint> = {
    mul: (a, b) => a * b,
    udiv: (a, b) => a / b,
    urem: (a, b) => a % b,
    sdiv: (a, b) => signed(a) / signed(b),
    srem: (a, b) => signed(a) % signed(b),
  };
  for (const [name, meaning] of Object.entries(meanings)) {
    const run = functionOf("i128", "i128", "i128", `%r = ${name} i128 %a, %b`);
    for (const a of values) {
      for (const b of values) assert.equal(signed(run(a, b)), signed(meaning(a, b)), `${name} ${a}, ${b}`);
    }
  }
  for (const type of [f32, f64]) {
    const t = spell(type), toFloat = functionOf(t, "i128", "i32", `%r = sitofp i128 %a to ${t}`);
    const back = functionOf("i128", t, "i32", `%r = fptosi ${t} %a to i128`);
    for (const a of values.map((value) => signed(value) / 2n)) {
      const float = floatFromInteger(type, a);
      assertFloat(type, toFloat(a), float, `${a}`);
      assert.equal(signed(back(float)), floatToInteger(type, float));
    }
  }
});

Deno.test("copies and fills of any size touch just their bytes", () => {
  const sizes = [0, 1, 7, 8, 21, 64, 259];
  for (const align of [1, 4, 16]) {
    const kinds = [["memcpy", 320], ["memmove", 16], ["memmove", -16], ["memset", 0]] as const;
    const calls = kinds.flatMap(([name, distance]) =>
      [undefined, ...sizes].map((known) => ({ name, distance, known }))
    );
    const device = new Device(ours(`
      declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
      declare void @llvm.memmove.p0.p0.i32(ptr, ptr, i32, i1)
      declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
      ${
      calls.map(({ name, known }, i) => {
        const [suffix, source] = name === "memset" ? ["", "i8 %byte"] : [".p0", `ptr align ${align} %from`];
        return `define void @f${i}(ptr %to, ptr %from, i8 %byte, i32 %size) {
          call void @llvm.${name}.p0${suffix}.i32(ptr align ${align} %to, ${source}, i32 ${known ?? "%size"}, i1 false)
          ret void
        }`;
      }).join("\n")
    }`));
    calls.forEach(({ name, distance, known }, i) => {
      for (const size of known === undefined ? sizes : [known]) {
        const actual = Uint8Array.from({ length: 640 }, (_, at) => at * 7 + (at >> 8)), expected = actual.slice();
        const to = 32 + align, address = device.share(actual) + BigInt(to);
        if (name === "memset") expected.fill(0xab, to, to + size);
        else expected.copyWithin(to, to + distance, to + distance + size);
        device.call(`f${i}`, address, address + BigInt(distance), 0xab, size);
        assert.deepEqual(actual, expected, `${name} of ${size} from ${distance}, aligned to ${align}`);
      }
    });
  }
});

Deno.test("says which library it would need", () => {
  assertRefused(
    `declare double @llvm.pow.f64(double, double)
    define double @f(double %x) { %r = call double @llvm.pow.f64(double %x, double %x) ret double %r }`,
    /libdevice.*__nv_pow\b/,
  );
  assertRefused(
    "define fp128 @f(fp128 %x) { %r = fadd fp128 %x, %x ret fp128 %r }",
    /"__addtf3" from a runtime library/,
  );
});
