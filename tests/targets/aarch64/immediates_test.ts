import { isLogicalImmediate, planMove } from "../../../targets/aarch64/immediates.ts";
import { floatImmediate } from "../../../targets/kit/arm_family.ts";
import { assert, fc } from "../../deps.ts";

/** Every mask that the encoding can express, built the way the hardware does. */
function encodableMasks(bits: number) {
  const masks = new Set<bigint>();
  for (let size = 2; size <= bits; size *= 2) {
    for (let ones = 1; ones < size; ones++) {
      const unit = "1".repeat(ones).padStart(size, "0");
      for (let turn = 0; turn < size; turn++) {
        masks.add(BigInt(`0b${(unit.slice(turn) + unit.slice(0, turn)).repeat(bits / size)}`));
      }
    }
  }
  return masks;
}

Deno.test("a logical immediate is exactly a mask that can be encoded", () => {
  for (const bits of [32, 64]) {
    const masks = encodableMasks(bits);
    for (const mask of [0n, BigInt.asUintN(bits, -1n), ...masks]) {
      for (const value of [mask, mask ^ 1n, mask ^ 1n << 17n, mask ^ 1n << BigInt(bits - 1)]) {
        assert.equal(isLogicalImmediate(value, bits), masks.has(value), value.toString(16));
      }
    }
  }
});

Deno.test("a move's plan starts from one instruction and ends at the value", () => {
  const piece = fc.oneof(fc.constantFrom(0n, 0xffffn, 0x5555n, 0x00ffn), fc.bigInt(0n, 0xffffn));
  fc.assert(
    fc.property(fc.tuple(piece, piece, piece, piece), (pieces) => {
      const value = pieces.reduce((high, low) => high << 16n | low), { seed, patches } = planMove(value, 64);
      const isOnePiece = (bits: bigint) => [0n, 16n, 32n, 48n].some((shift) => (bits & ~(0xffffn << shift)) === 0n);
      assert(isOnePiece(seed) || isOnePiece(BigInt.asUintN(64, ~seed)) || isLogicalImmediate(seed, 64));
      assert.equal(patches.reduce((so, shift) => so ^ (so ^ value) & 0xffffn << shift, seed), value);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

Deno.test("fmov holds short fractions from an eighth to 31", () => {
  const ofDouble = (value: number) => floatImmediate(new BigInt64Array(Float64Array.of(value).buffer)[0], 64);
  const ofFloat = (value: number) => floatImmediate(BigInt(new Int32Array(Float32Array.of(value).buffer)[0]), 32);
  for (const read of [ofDouble, ofFloat]) {
    for (const value of [0.125, 0.1328125, 1, -1.5, 31, -31]) assert.equal(read(value), value);
    for (const value of [0, -0, 0.0625, 0.1, 1.03125, 32, Infinity, NaN]) assert.equal(read(value), undefined);
  }
});
