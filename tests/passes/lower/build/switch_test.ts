import { assert, fc } from "../../../deps.ts";
import { nativeTest } from "../../../support/toolchain.ts";

interface Shape {
  bits: number;
  /** From signed value to destination. Destination 0 is the default. */
  cases: Map<bigint, number>;
  isExhaustive: boolean;
}

/** Runs of cases near zero and near the ends of both the signed and the unsigned range. */
const shapes = fc.record({
  bits: fc.constantFrom(1, 2, 3, 8, 16, 32, 33, 64, 128),
  destinations: fc.constantFrom(1, 2, 3, 12),
  isExhaustive: fc.boolean(),
  runs: fc.array(
    fc.record({
      around: fc.constantFrom(0n, 0n, 1n << 7n, 1n << 31n, 1n << 32n, 1n << 63n, 1n << 64n, 1n << 127n, 5000n),
      start: fc.integer({ min: -12, max: 60 }),
      widestStep: fc.constantFrom(1, 2, 7, 300),
      steps: fc.array(fc.tuple(fc.nat(999), fc.nat(999)), { maxLength: 14, size: "max" }),
    }),
    { maxLength: 5 },
  ),
}).map(({ bits, destinations, isExhaustive, runs }): Shape => {
  const cases = new Map<bigint, number>();
  for (const { around, start, widestStep, steps } of runs) {
    let value = around + BigInt(start);
    for (const [step, choice] of steps) {
      value += BigInt(1 + step % widestStep);
      cases.set(BigInt.asIntN(bits, value), choice % 23 === 22 && !isExhaustive ? 0 : 1 + choice % destinations);
    }
  }
  return { bits, cases, isExhaustive: isExhaustive && cases.size > 0 };
});

/** Odd destinations have blocks of their own; even ones pass their number through a phi. */
function switchFunction({ bits, cases, isExhaustive }: Shape, name: string) {
  const destinations = [...new Set(cases.values())].filter(Boolean);
  const arms = destinations.map((each) => {
    const incoming = [...cases.values()].filter((other) => other === each).map(() => `[ ${each}, %entry ]`);
    return each % 2
      ? `to${each}: ret i32 ${each}`
      : `to${each}: %r${each} = phi i32 ${incoming.join(", ")}\nret i32 %r${each}`;
  });
  return `define i32 @${name}(i128 %wide) {
    entry:
      %x = ${bits === 128 ? "bitcast" : "trunc"} i128 %wide to i${bits}
      switch i${bits} %x, label %to0 [${
    [...cases].map(([value, to]) => `i${bits} ${value}, label %to${to}`).join("\n")
  }]
    to0: ${isExhaustive ? "unreachable" : "ret i32 0"}
    ${arms.join("\n")}
  }`;
}

function probesOf({ bits, cases, isExhaustive }: Shape) {
  const near = (value: bigint) => [0n, 1n, -1n, 2n, 64n, -64n, 1n << 32n, 1n << 64n].map((step) => value + step);
  const wrapped = [...cases.keys(), 0n, 1n << BigInt(bits - 1)].flatMap(near).map((value) =>
    BigInt.asIntN(bits, value)
  );
  return [...new Set(wrapped)].filter((value) => !isExhaustive || cases.has(value));
}

async function checkSwitches(run: (ir: string, options: { c: string }) => Promise<string>, all: Shape[]) {
  const rows = all.flatMap((shape, i) =>
    probesOf(shape).map((value) => {
      // The bits above the switch's width are garbage.
      const wide = value ^ 0x5a5a5a5a5a5a5a5a5an << BigInt(shape.bits);
      const halves = [wide >> 64n, wide].map((half) => `${BigInt.asUintN(64, half)}ull`);
      return `{ f${i}, ${i}, ${halves}, ${shape.cases.get(value) ?? 0} }`;
    })
  );
  const c = `${all.map((_, i) => `int f${i}(unsigned __int128);`).join("")}
    struct { int (*f)(unsigned __int128); int number; unsigned long long high, low; int expected; } rows[] = {${rows}};
    int main(void) {
      int count = 0;
      for (typeof(&rows[0]) row = rows; row < rows + ${rows.length}; row++) {
        int found = row->f((unsigned __int128) row->high << 64 | row->low);
        if (found == row->expected) count++;
        else printf("f%d(%llx %llx) gave %d\\n", row->number, row->high, row->low, found);
      }
      printf("%d", count);
    }`;
  assert.equal(await run(all.map((shape, i) => switchFunction(shape, `f${i}`)).join("\n"), { c }), `${rows.length}`);
}

nativeTest("random switches reach the right destination", async (machine) => {
  await checkSwitches(machine.run, await fc.sample(shapes, { seed: 1, numRuns: 120 }));
});

nativeTest("a switch may list every value, or thousands", async (machine) => {
  const spaced = (bits: number, count: number, step: number): Shape => ({
    bits,
    cases: new Map(Array.from({ length: count }, (_, i) => [BigInt.asIntN(bits, BigInt(i * step)), 1 + i % 7])),
    isExhaustive: false,
  });
  await checkSwitches(machine.run, [spaced(1, 2, 1), spaced(8, 256, 1), spaced(16, 1000, 3), spaced(16, 600, 109)]);
});
