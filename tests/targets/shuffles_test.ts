/** Random shuffles, each run on bytes that are their own indices. */

import { assert, fc } from "../deps.ts";
import { nativeTest } from "../support/toolchain.ts";

const TYPES = [["i8", 16], ["i16", 8], ["i32", 4], ["float", 4], ["i64", 2], ["double", 2]] as const;

/** Arbitrary masks, and the regular ones that have instructions of their own; with some lanes left undefined. */
function masks(lanes: number) {
  const byLane = (index: (lane: number) => number) => Array.from({ length: lanes }, (_, i) => index(i) % (lanes * 2));
  const list = (max: number) => fc.array(fc.nat(max), { minLength: lanes, maxLength: lanes });
  const start = fc.nat(lanes * 2 - 1), edge = fc.constantFrom(0, lanes / 2, lanes, lanes * 3 / 2);
  const whole = fc.oneof(
    list(lanes * 2 - 1),
    list(lanes - 1),
    list(1).map((sources) => byLane((i) => i + sources[i] * lanes)),
    fc.tuple(start, fc.nat(4)).map(([first, step]) => byLane((i) => first + i * step)),
    fc.tuple(edge, edge).map((firsts) => byLane((i) => firsts[i & 1] + (i >> 1))),
    start.map((flip) => byLane((i) => i ^ flip)),
  );
  return fc.tuple(whole, fc.nat(lanes * 3)).map(([mask, kept]) => mask.map((index, i) => i > kept ? -1 : index));
}

nativeTest("a shuffle puts every byte where its mask says", async (machine) => {
  const arbitrary = fc.constantFrom(...TYPES).chain(([element, lanes]) =>
    fc.record({ type: fc.constant(`<${lanes} x ${element}>`), mask: masks(lanes), zeros: fc.boolean() })
  );
  const cases = await fc.sample(arbitrary, { seed: 1, numRuns: 900, unbiased: true });
  const ir = cases.map(({ type, mask, zeros }, i) =>
    `define ${type} @shuffle${i}(${type} %a, ${type} %b) {
      %r = shufflevector ${type} %a, ${type} ${zeros ? "zeroinitializer" : "%b"},
        <${mask.length} x i32> <${mask.map((index) => `i32 ${index < 0 ? "poison" : index}`)}>
      ret ${type} %r
    }`
  ).join("\n") + `\n@shuffles = global [${cases.length} x ptr] [${cases.map((_, i) => `ptr @shuffle${i}`)}]`;
  const c = `#include <stdio.h>
    typedef unsigned char bytes __attribute__((vector_size(16)));
    extern bytes (*shuffles[])(bytes, bytes);
    int main() {
      bytes a = {${Array.from({ length: 16 }, (_, i) => 200 + i)}};
      for (int i = 0; i < ${cases.length}; i++) {
        bytes r = shuffles[i](a, a + 16);
        for (int k = 0; k < 16; k++) printf(k < 15 ? "%d " : "%d\\n", r[k]);
      }
    }`;
  const lines = (await machine.run(ir, { c })).split("\n");
  cases.forEach(({ type, mask, zeros }, i) => {
    const found = lines[i].split(" ").map(Number), size = 16 / mask.length;
    const expected = found.map((anything, byte) => {
      const index = mask[Math.floor(byte / size)];
      return index < 0 ? anything : zeros && index >= mask.length ? 0 : 200 + index * size + byte % size;
    });
    assert.deepEqual(found, expected, `${type} by ${mask}${zeros ? " with zeros" : ""}`);
  });
});
