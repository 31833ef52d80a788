/** Launches the CUDA kernels of `kernels/`. Running llc's PTX for them too checks the interpreter, and these tests. */

import { Dice } from "../../../api/testing/dice.ts";
import { assert, join } from "../../deps.ts";
import { Device, llc, ours } from "../../support/ptx/harness.ts";
import { execute, toolTest } from "../../support/toolchain.ts";

// deno-fmt-ignore
const CLANG = [
  "clang-22", "--cuda-device-only", "--cuda-gpu-arch=sm_80", "--cuda-feature=+ptx80", "-nocudainc", "-nocudalib",
  "-ffp-contract=off", "-w", "-S", "-emit-llvm", "-o", "-",
];

const irs: Record<string, Promise<string>> = {};

/** Each check gets a fresh device, for each way of making the PTX. */
function kernelTest(file: string, checks: ((device: Device, dice: Dice) => void)[]) {
  const compilers: [string, string[], (ir: string) => string][] = [
    ["-O0", [], (ir) => ours(ir, { optLevel: 0 })],
    ["-O2", [], (ir) => ours(ir, { optLevel: 2 })],
    ["llc", ["llc-22"], llc],
  ];
  for (const level of ["-O0", "-O2"]) {
    for (const [name, tools, toPtx] of compilers) {
      toolTest(`${file} gives the right results (clang ${level}, then ${name})`, ["clang-22", ...tools], async () => {
        const ir = irs[file + level] ??= execute([...CLANG, level, join(import.meta.dirname!, "kernels", file)]);
        const ptx = toPtx(await ir);
        for (const check of checks) check(new Device(ptx), new Dice(1));
      });
    }
  }
}

const { fround, f16round } = Math;
const list = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, i) => make(i));
const reals = (dice: Dice, length: number) => list(length, () => (dice.below(20_001) - 10_000) / 777);

function saxpy(device: Device, dice: Dice) {
  const count = 150, a = Float32Array.of(1.7), [x, y] = list(2, () => Float32Array.from(reals(dice, 4 * count + 8)));
  const expected = y.map((old, i) => i < 4 * count ? old + fround(a[0] * x[i]) : old);
  device.launch("saxpy", { grid: 2, block: 32 }, count, a, device.share(x, 16), device.share(y, 16));
  assert.deepEqual(y, expected);
}

function scaleHalf(device: Device, dice: Dice) {
  const count = 50, factor = Float16Array.of(1.3, -0.7), x = Float16Array.from(reals(dice, 128));
  const expected = x.map((old, i) => i < 2 * count ? f16round(old * factor[i & 1]) + x[i ^ 1] : old);
  device.launch("scale_half", { grid: 2, block: 32 }, count, factor, device.share(x, 4));
  assert.deepEqual(x, expected);
}

/** The factors have few enough bits that a double holds each fused sum exactly, but a float does not. */
function matmul(device: Device, dice: Dice) {
  const n = 32, [a, b, c] = list(3, () => Float32Array.from(list(n * n, () => (dice.below(1 << 16) - 30_000) / 256)));
  const expected = c.map((_, at) =>
    list(n, (k) => a[at - at % n + k] * b[k * n + at % n]).reduce((sum, product) => fround(sum + product), 0)
  );
  device.launch("matmul", { grid: [2, 2], block: [16, 16] }, n, ...[a, b, c].map((each) => device.share(each, 4)));
  assert.deepEqual(c, expected);
}

function total(device: Device, dice: Dice) {
  const x = Int32Array.from(list(333, () => dice.below(2_000_000) - 900_000)), out = Int32Array.of(5);
  device.launch("total", { grid: 2, block: 64 }, x.length, device.share(x, 4), device.share(out, 4));
  assert.equal(out[0], x.reduce((sum, each) => sum + each, 5));
}

function histogram(device: Device, dice: Dice) {
  const bytes = Uint8Array.from(list(1500, () => dice.below(256))), bins = Uint32Array.from(list(256, (i) => i));
  const expected = bins.map((old, bin) => old + bytes.filter((byte) => byte === bin).length);
  const shape = { grid: 2, block: 256, sharedBytes: 1024 };
  device.launch("histogram", shape, bytes.length, device.share(bytes, 1), device.share(bins, 4));
  assert.deepEqual(bins, expected);
}

kernelTest("dense.cu", [saxpy, scaleHalf, matmul, total, histogram]);

const SAMPLE_BYTES = 48, FIBONACCI = [0, 1, 1, 2, 3, 5, 8, 13];

/** The fields of a `Sample`, without its padding. */
function sampleAt({ buffer }: Uint8Array<ArrayBuffer>, start = 0) {
  return {
    tagAndValid: new Int8Array(buffer, start, 2),
    weight: new Float64Array(buffer, start + 8, 1),
    at: new Float32Array(buffer, start + 16, 3),
    history: new Uint16Array(buffer, start + 32, 5),
  };
}

function step(bytes: Uint8Array, i: number) {
  const result = bytes.slice(), { tagAndValid: [tag, valid], weight, at, history } = sampleAt(result);
  history[i % 5] += (valid ? tag - i : tag + i) << 24 >> 24;
  at.set([at[1], at[2], at[0]].map((each) => each / 2 ** (i & 3)));
  weight[0] /= 3;
  return result;
}

function calls(device: Device, dice: Dice) {
  const count = 40, start = new Uint8Array(SAMPLE_BYTES), fields = sampleAt(start);
  fields.at.set([1.1, -2.2, 3.3]);
  fields.history.set([1, 65_535, 300, 40_000, 7]);
  // With these tags, both the difference and the sum wrap round in later threads.
  for (const [launch, tag, valid, weight] of [[1, -100, 1, 2.5], [2, 100, 0, -0.125]]) {
    fields.tagAndValid.set([tag, valid]);
    fields.weight[0] = weight;
    const samples = new Uint8Array(count * SAMPLE_BYTES), values = Float32Array.from(reals(dice, count), Math.abs);
    const lanes = Int16Array.from(list(8 * count, () => Number(dice.bits(16))));
    const wide = BigUint64Array.from(list(2 * count, () => dice.bits(64)));
    const expected = {
      samples: list(count, (i) => sampleAt(step(step(start, i), FIBONACCI[i & 7]))),
      lanes: lanes.map((a, i) => a * lanes[i ^ 7] + (a >> 2)),
      wide: wide.map((_, half) => {
        const b = BigInt.asIntN(128, wide[half | 1] << 64n | wide[half & ~1]);
        return BigInt(-(half >> 1)) * b + (b >> 67n) >> BigInt(half % 2 * 64);
      }),
      values: values.map((x, i) => i & 1 ? 2 * x : Math.sqrt(x)),
    };
    const arrays = [samples, lanes, wide, values].map((each) => device.share(each, 16));
    device.launch("calls", { grid: 2, block: count / 2 }, start, ...arrays);
    const written = list(count, (i) => sampleAt(samples, i * SAMPLE_BYTES));
    assert.deepEqual({ samples: written, lanes, wide, values }, expected);
    assert.equal(device.variable("launches").getBigUint64(0, true), BigInt(launch));
  }
  assert.equal(device.output, "launch 1, weight 2.500000\nlaunch 2, weight -0.125000\n");
}

kernelTest("calls.cu", [calls]);
