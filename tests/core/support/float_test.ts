import { Dice } from "../../../api/testing/dice.ts";
import { bf16, f128, f16, f32, f64, f80 } from "../../../core/dag/value_type.ts";
import * as float from "../../../core/support/float.ts";
import { assert } from "../../deps.ts";

const view = new DataView(new ArrayBuffer(8));

/** The host's arithmetic is the reference: a double is wide enough for the narrower formats to round only once. */
const FORMATS = [
  { type: f16, read: () => view.getFloat16(0, true), round: Math.f16round },
  { type: f32, read: () => view.getFloat32(0, true), round: Math.fround },
  { type: f64, read: () => view.getFloat64(0, true), round: (value: number) => value },
];

for (const { type, read, round } of FORMATS) {
  const numberOf = (bits: bigint) => (view.setBigInt64(0, bits, true), read());

  Deno.test(`${type.name} arithmetic agrees with the host's`, () => {
    const dice = new Dice(type.bits);
    for (let i = 0; i < 3000; i++) {
      const a = dice.value(type) >> BigInt(dice.pick([0, 0, 0, 12]));
      const b = dice.below(2) ? dice.value(type) : a ^ dice.bits(type.bits - 8), x = numberOf(a), y = numberOf(b);
      const check = (bits: bigint, expected: number) => assert.equal(numberOf(bits), round(expected), `${x}, ${y}`);
      check(float.addFloats(type, a, b), x + y);
      check(float.subtractFloats(type, a, b), x - y);
      check(float.multiplyFloats(type, a, b), x * y);
      check(float.divideFloats(type, a, b), x / y);
      check(float.floatRemainder(type, a, b), x % y);
      check(float.squareRoot(type, a), Math.sqrt(x));
      check(float.roundToIntegral(type, a, "down"), Math.floor(x));
      check(float.roundToIntegral(type, a, "up"), Math.ceil(x));
      check(float.roundToIntegral(type, a, "towardZero"), Math.trunc(x));
      check(float.roundToIntegral(type, a, "nearestAway"), Math.sign(x) * Math.round(Math.abs(x)));
      for (const wide of [f80, f128]) check(float.convertFloat(wide, type, float.convertFloat(type, wide, a)), x);
      check(float.floatFromNumber(type, x / 3), x / 3);
      assert.equal(
        float.compareFloats(type, a, b),
        x < y ? "less" : x > y ? "greater" : x === y ? "equal" : "unordered",
      );
      assert.equal(float.floatToInteger(type, a), Number.isFinite(x) ? BigInt(Math.trunc(x)) : undefined);
    }
  });
}

Deno.test("the formats that the host lacks have their published encodings", () => {
  const third = (type: typeof f80) =>
    float.divideFloats(type, float.floatFromInteger(type, 1n), float.floatFromInteger(type, 3n));
  assert.equal(third(bf16), 0x3eabn);
  assert.equal(third(f80), 0x3ffd_aaaa_aaaa_aaaa_aaabn);
  assert.equal(third(f128), 0x3ffd_5555_5555_5555_5555_5555_5555_5555n);
  assert.equal(float.floatFromNumber(f80, -Infinity), 0xffff_8000_0000_0000_0000n);
  assert.equal(float.addFloats(f80, 0x4000_0000_0000_0000n, 0x4000_0000_0000_0000n), 0x1_8000_0000_0000_0000n);
  assert.ok(float.isNaNBits(f80, 0x3fff_0000_0000_0000_0001n));
});

Deno.test("a NaN keeps its sign and payload, and comes out quiet", () => {
  assert.equal(float.convertFloat(f32, f64, 0xff812345n), 0xfff8_2468_a000_0000n);
  assert.equal(float.convertFloat(f64, f32, 0x7ff0_0000_0000_0001n), 0x7fc00000n);
  assert.equal(float.subtractFloats(f32, 0n, 0x7fc00123n), 0x7fc00123n);
});

Deno.test("results are rounded once", () => {
  // By way of a double, the low bit is lost and the tie goes down.
  assert.equal(float.floatFromInteger(f32, (1n << 60n) + (1n << 36n) + 1n), 0x5d800001n);
  const [above, below, minusOne] = [1 + 2 ** -30, 1 - 2 ** -30, -1].map((value) => float.floatFromNumber(f64, value));
  assert.equal(float.fusedMultiplyAdd(f64, above, below, minusOne), float.floatFromNumber(f64, -(2 ** -60)));
  const even = (value: number) => float.roundToIntegral(f64, float.floatFromNumber(f64, value), "nearestEven");
  assert.deepEqual([2.5, 3.5, -0.5].map(even), [2, 4, -0].map((value) => float.floatFromNumber(f64, value)));
});

Deno.test("only a power of two with a normal reciprocal has an exact one", () => {
  const reciprocal = (value: number) => float.exactReciprocal(f32, float.floatFromNumber(f32, value));
  assert.equal(reciprocal(-8), float.floatFromNumber(f32, -0.125));
  for (const value of [3, 0, Infinity, NaN, 2 ** 127, 2 ** -127]) assert.equal(reciprocal(value), undefined);
});
