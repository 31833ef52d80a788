import { assert } from "../deps.ts";
import { everyMachineTest, type NativeMachine } from "../support/toolchain.ts";

/** A function of `%a` and `%b` that leaves its value in `%r`, and what that value should be. */
interface Case {
  body: string;
  value: (a: bigint, b: bigint) => bigint;
}

const lowWord = (value: bigint) => BigInt.asUintN(64, value);

/** Runs each case on each pair, at one width. Operands and results are unsigned. */
async function check(machine: NativeMachine, bits: number, cases: Case[], pairs: bigint[][]) {
  const start = machine.littleEndian ? 0 : 16 - Math.ceil(bits / 8);
  const ir = cases.map(({ body }, i) => `
    define void @f${i}(ptr %p) {
      %first = getelementptr i8, ptr %p, i64 ${start}
      %a = load T, ptr %first
      %q = getelementptr i8, ptr %first, i64 16
      %b = load T, ptr %q
      ${body.replaceAll("; ", "\n")}
      store T %r, ptr %first
      ret void
    }`).join("").replaceAll(/\bT\b/g, `i${bits}`);
  const names = cases.map((_, i) => `f${i}`);
  const order = machine.littleEndian ? [0, 1] : [1, 0];
  const rows = pairs.map((pair) =>
    `{${pair.flatMap((each) => order.map((i) => `${lowWord(each >> BigInt(64 * i))}ull`))}}`
  );
  const c = `
    #include <stdio.h>
    #include <string.h>
    typedef void Function(unsigned long long *);
    Function ${names}, *functions[] = {${names}};
    unsigned long long rows[][4] = {${rows}};
    int main(void) {
      _Alignas(16) unsigned long long words[4];
      for (int f = 0; f < ${cases.length}; f++)
        for (int row = 0; row < ${rows.length}; row++) {
          functions[f](memcpy(words, rows[row], sizeof words));
          printf("0x%llx%016llx\\n", words[${order[1]}], words[${order[0]}]);
        }
    }`;
  const lines = (await machine.run(ir, { c })).split("\n"), wrap = (value: bigint) => BigInt.asUintN(bits, value);
  cases.forEach(({ body, value }, i) =>
    pairs.forEach(([a, b], row) => {
      const [got, expected] = [BigInt(lines[i * pairs.length + row]), value(wrap(a), wrap(b))].map(wrap);
      assert.equal(got, expected, `i${bits}: ${body} with ${a} and ${b} gave ${got}, not ${expected}`);
    })
  );
}

const SAMPLES = [0n, 1n, -1n, 4095n, 0x80n, 0x80000000n, 0x7fffffffn, 1n << 63n, 0x0123456789abcdeff0e1d2c3b4a59687n];
const PAIRS = SAMPLES.flatMap((a) => SAMPLES.map((b) => [a, b]));

const OPERATIONS: Record<string, Case["value"]> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
};

const shiftsAt = (bits: number): [string, Case["value"]][] => [
  ["shl", (a, count) => a << count],
  ["lshr", (a, count) => a >> count],
  ["ashr", (a, count) => BigInt.asIntN(bits, a) >> count],
];

const comparisonsAt = (bits: number): [string, (a: bigint, b: bigint) => boolean][] => [
  ["eq", (a, b) => a === b],
  ["ult", (a, b) => a < b],
  ["sgt", (a, b) => BigInt.asIntN(bits, a) > BigInt.asIntN(bits, b)],
];

everyMachineTest("wide shifts are right on both sides of a word's edge", async (machine) => {
  const counts = [0n, 1n, 63n, 64n, 65n, 127n];
  const cases = shiftsAt(128).flatMap(([name, value]) => [
    { body: `%r = ${name} T %a, %b`, value },
    ...counts.map((count) => ({ body: `%r = ${name} T %a, ${count}`, value: (a: bigint) => value(a, count) })),
  ]);
  await check(machine, 128, cases, SAMPLES.flatMap((a) => counts.flatMap((count) => [[a, count], [~a, count]])));
});

everyMachineTest("constants at the edges of every immediate keep their value", async (machine) => {
  // deno-fmt-ignore
  const edges = [
    31n, 32n, 127n, 128n, 4095n, 4096n, 4097n, 0xfff000n, 0x1000000n, 0xffffn, 0x10001n, 0x7fffffffn, 0x80000000n,
    0xffffffffn, 0xffff1234n, 1n << 32n, (1n << 53n) + 1n, 1n << 63n, 0x00ff00ff00ff00ffn, 0x5555555512345555n,
    0x1234567890abcdefn,
  ];
  for (const bits of [32, 64]) {
    const constants = new Set(edges.flatMap((edge) => [edge, -edge]).map((each) => BigInt.asUintN(bits, each)));
    const cases = [...constants].flatMap((c): Case[] => [
      ...Object.entries(OPERATIONS).map(([name, value]) => ({
        body: `%r = ${name} T %a, ${c}`,
        value: (a: bigint) => value(a, c),
      })),
      ...comparisonsAt(bits).map(([name, holds]) => ({
        body: `%t = icmp ${name} T %a, ${c}; %r = select i1 %t, T %b, T ${c}`,
        value: (a: bigint, b: bigint) => holds(a, c) ? b : c,
      })),
    ]);
    await check(machine, bits, cases, [...constants].map((a) => [a, 7n]));
  }
});

everyMachineTest("shifts, masks and extensions fold into their users", async (machine) => {
  for (const bits of [32, 64]) {
    const wrap = (value: bigint) => BigInt.asUintN(bits, value);
    const shifted = shiftsAt(bits).flatMap(([name, shift]) =>
      [1n, 5n, BigInt(bits - 1)].map((count): Case => ({
        body: `%t = ${name} T %b, ${count}`,
        value: (_, b) => wrap(shift(b, count)),
      }))
    );
    const extended = [8, 16, 32].filter((narrow) => narrow < bits).flatMap((narrow) =>
      Object.entries({ zext: BigInt.asUintN, sext: BigInt.asIntN }).flatMap(([name, extend]) =>
        [0n, 4n, 5n].map((count): Case => ({
          body: `%n = trunc T %b to i${narrow}; %e = ${name} i${narrow} %n to T; %t = shl T %e, ${count}`,
          value: (_, b) => wrap(extend(narrow, b) << count),
        }))
      )
    );
    const cases = [...shifted, ...extended].flatMap(({ body, value }) => {
      const then = (text: string, result: Case["value"]): Case => ({
        body: `${body}; ${text}`,
        value: (a, b) => result(a, value(a, b)),
      });
      return [
        ...Object.entries(OPERATIONS).map(([name, result]) => then(`%r = ${name} T %a, %t`, result)),
        ...[0xfn, 0xfe0n, 0x7fffffffn].map((mask) => then(`%r = and T %t, ${mask}`, (_, t) => t & mask)),
        ...shiftsAt(bits).map(([name, shift]) => then(`%r = ${name} T %t, 3`, (_, t) => shift(t, 3n))),
        ...comparisonsAt(bits).map(([name, holds]) =>
          then(`%c = icmp ${name} T %a, %t; %r = zext i1 %c to T`, (a, t) => BigInt(holds(a, t)))
        ),
      ];
    });
    await check(machine, bits, cases, PAIRS);
  }
});

everyMachineTest("fields are inserted, halves multiplied and signs used as masks", async (machine) => {
  for (const bits of [32, 64]) {
    const insertions = [[0n, 0xffn], [4n, 0xfn], [BigInt(bits - 8), 0xffn], [4n, 0x5n]].flatMap(([start, mask]) =>
      [mask << start, mask << start | 1n << 20n].map((hole): Case => ({
        body: `%k = and T %a, ${BigInt.asIntN(bits, ~hole)}; %m = and T %b, ${mask}; %s = shl T %m, ${start}; ` +
          "%r = or T %k, %s",
        value: (a, b) => a & ~hole | (b & mask) << start,
      }))
    );
    const products = [31n, BigInt(bits / 2)].map((count): Case => ({
      body: `%l = and T %a, 4294967295; %h = lshr T %b, ${count}; %m = mul T %l, %h; %r = add T %m, %b`,
      value: (a, b) => (a & 0xffffffffn) * (b >> count) + b,
    }));
    const bySign: Case = {
      body: "%c = icmp slt T %a, 0; %r = select i1 %c, T %b, T 0",
      value: (a, b) => BigInt.asIntN(bits, a) < 0n ? b : 0n,
    };
    await check(machine, bits, [...insertions, ...products, bySign], PAIRS);
  }
});

everyMachineTest("joined comparisons choose between arms that differ by little", async (machine) => {
  const arms: [string, (b: bigint) => bigint][] = [
    ["add T %b, 1", (b) => b + 1n],
    ["xor T %b, -1", (b) => ~b],
    ["sub T 0, %b", (b) => -b],
    ...[0n, 1n, -1n].map((c): [string, () => bigint] => [`add T 0, ${c}`, () => c]),
  ];
  const cases = comparisonsAt(64).flatMap(([name, holds]) =>
    ["and", "or"].flatMap((join) =>
      ["%b", "1", "-1"].flatMap((right) =>
        arms.flatMap(([arm, other]) =>
          [false, true].map((exchanged): Case => ({
            body: `%x = icmp ugt T %b, 128; %y = icmp ${name} T %a, ${right}; %c = ${join} i1 %x, %y; %o = ${arm}; ` +
              `%r = select i1 %c, ${exchanged ? "T %o, T %a" : "T %a, T %o"}`,
            value(a, b) {
              const second = holds(a, right === "%b" ? b : lowWord(BigInt(right)));
              return Boolean(OPERATIONS[join](BigInt(b > 128n), BigInt(second))) !== exchanged ? a : other(b);
            },
          }))
        )
      )
    )
  );
  await check(machine, 64, cases, PAIRS);
});
