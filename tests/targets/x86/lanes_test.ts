/** Operations that move lanes, at every width, checked against plain lists of numbers. */

import { assert, fc } from "../../deps.ts";
import type { NativeMachine } from "../../support/toolchain.ts";
import { processorTest } from "./processors.ts";

const CPUS = ["x86-64", "x86-64-v2", "sandybridge", "haswell"];
const ELEMENTS = [["i8", 1], ["i16", 2], ["i32", 4], ["float", 4], ["i64", 8], ["double", 8]] as const;

/** Makes `%r`, of type `result`, from `%a` and `%b`. Bytes that may be anything are expected to be -1. */
interface Case {
  type: string;
  result: string;
  body: string;
  bytes: number[];
}

const listOf = (length: number, make: (index: number) => number) => Array.from({ length }, (_, i) => make(i));
/** `%a`, then `%b`. All differ. */
const INPUT = listOf(128, (i) => i * 93 + 7 & 255);

async function check(machine: NativeMachine, cpu: string, cases: Case[]) {
  const ir = cases.map(({ type, result, body }, i) =>
    `define void @f${i}(ptr %p, ptr %out) {
      %a = load ${type}, ptr %p, align 1
      %q = getelementptr ${type}, ptr %p, i64 1
      %b = load ${type}, ptr %q, align 1
      ${body}
      store ${result} %r, ptr %out, align 1
      ret void
    }\n`
  ).join("") + `@cases = global [${cases.length} x ptr] [${cases.map((_, i) => `ptr @f${i}`)}]\n`;
  const declarations = [...ir.matchAll(/call (.*@llvm.*) %\w+(, i1)?.*\)/g)].map(([, head, flag = ""]) =>
    `declare ${head}${flag})\n`
  );
  const c = `#include <stdio.h>
    extern void (*cases[])(void *, void *);
    unsigned char input[] = {${INPUT}}, out[128];
    int main() {
      for (int i = 0; i < ${cases.length}; i++) {
        cases[i](input, out);
        for (int k = 0; k < 128; k++) printf(k < 127 ? "%d " : "%d\\n", out[k]);
      }
    }`;
  const lines = (await machine.run(ir + [...new Set(declarations)].join(""), { c, options: { cpu } })).split("\n");
  cases.forEach(({ body, bytes }, i) => {
    const found = lines[i].split(" ");
    assert.deepEqual(bytes.map((byte, k) => byte < 0 ? byte : Number(found[k])), bytes, body);
  });
}

function masks(length: number, lanes: number) {
  const list = (max: number) => fc.array(fc.nat(max), { minLength: length, maxLength: length });
  const start = fc.nat(lanes * 2 - 1), step = length / 2;
  const whole = fc.oneof(
    list(lanes * 2 - 1),
    list(lanes - 1),
    list(1).map((sources) => listOf(length, (i) => i + sources[i] * lanes)),
    list(length - 1).map((own) =>
      listOf(length, (i) => own[i % step] % step + (own[i % step] & step) * 2 + (i & step))
    ),
    fc.tuple(start, fc.nat(3)).map(([first, stride]) => listOf(length, (i) => first + i * stride)),
    fc.nat(3).map((quarter) => listOf(length, (i) => quarter * lanes / 2 + (i >> 1) + (i & 1) * lanes)),
    start.map((flip) => listOf(length, (i) => i ^ flip)),
  );
  return fc.tuple(whole, fc.nat(length * 3)).map(([mask, kept]) =>
    mask.map((index, i) => i > kept ? -1 : index % (lanes * 2))
  );
}

processorTest("a shuffle between any widths puts every byte where its mask says", CPUS.slice(1), (machine, cpu) => {
  const sizes = fc.constantFrom([16, 16], [32, 32], [32, 32], [16, 32], [32, 16], [64, 32], [64, 16], [16, 64]);
  const arbitrary = fc.tuple(fc.constantFrom(...ELEMENTS), sizes, fc.nat(3)).chain((
    [[element, size], [from, to], second],
  ) =>
    masks(to / size, from / size).map((mask): Case => {
      const type = `<${from / size} x ${element}>`, other = second ? "%b" : "zeroinitializer";
      const indices = mask.map((index) => `i32 ${index < 0 ? "poison" : index}`);
      const byte = (index: number, k: number) =>
        index < 0 ? -1 : !second && index * size >= from ? 0 : INPUT[index * size + k];
      return {
        type,
        result: `<${mask.length} x ${element}>`,
        body: `%r = shufflevector ${type} %a, ${type} ${other}, <${mask.length} x i32> <${indices}>`,
        bytes: mask.flatMap((index) => listOf(size, (k) => byte(index, k))),
      };
    })
  );
  return check(
    machine,
    cpu,
    fc.sample(arbitrary, {
      seed: Number(Deno.env.get("SEED") ?? 1),
      numRuns: Number(Deno.env.get("RUNS") ?? 150),
      unbiased: true,
    }),
  );
});

function laneCases(element: string, size: number, total: number): Case[] {
  const lanes = total / size,
    type = `<${lanes} x ${element}>`,
    lane = (i: number) => INPUT.slice(i * size, (i + 1) * size);
  const moves = [0, 1, lanes - 1].flatMap((at): Case[] => [{
    type,
    result: type,
    body: `%e = extractelement ${type} %b, i32 ${at}\n%r = insertelement ${type} %a, ${element} %e, i32 ${
      lanes - 1 - at
    }`,
    bytes: INPUT.slice(0, total).toSpliced((lanes - 1 - at) * size, size, ...lane(lanes + at)),
  }]);
  const splat = (scalar: string) =>
    `${scalar}\n%v = insertelement ${type} poison, ${element} %e, i32 0
    %s = shufflevector ${type} %v, ${type} poison, <${lanes} x i32> zeroinitializer`;
  const repeated = {
    type,
    result: type,
    body: splat(`%e = load ${element}, ptr %p`).replace("%s", "%r"),
    bytes: listOf(total, (k) => INPUT[k % size]),
  };
  if (element[0] !== "i") return [...moves, repeated];

  const value = (i: number) => lane(i).reduceRight((high, byte) => high << 8n | BigInt(byte), 0n);
  const values = Array.from({ length: lanes }, (_, i) => value(i)),
    isLess = values.map((each, i) => each < value(lanes + i));
  const bytesOf = (number: bigint, count: number) => listOf(count, (k) => Number(number >> BigInt(k * 8) & 255n));
  const compared = (other: string) => `%c = icmp ult ${type} %a, ${other}\n`, booleans = `<${lanes} x i1>`;
  const scalar = (body: string, from: string, number: bigint): Case => (
    { type, result: "i128", body: `${body}\n%r = zext ${from} %x to i128`, bytes: bytesOf(number, 16) }
  );
  const reduce = (name: string, to: string, operand: string) =>
    `%x = call ${to} @llvm.vector.reduce.${name}.v${lanes}${to}(<${lanes} x ${to}> ${operand})`;
  const sum = values.reduce((x, y) => x + y), count = BigInt(INPUT[0] & 7);
  // Distances of bytes or products of words, added up twice round a loop; perhaps with a look at one lane.
  const accumulating = (peeks: boolean) => {
    const W = `<${lanes} x i32>`, extension = size === 1 ? "zext" : "sext";
    const terms = values.map((x, i) => {
      const y = value(lanes + i);
      return size === 1 ? x > y ? x - y : y - x : BigInt.asIntN(16, x) * BigInt.asIntN(16, y);
    });
    const body = `br label %loop
      loop: %sum = phi ${W} [zeroinitializer, %0], [%next, %loop]
      %last = phi i1 [false, %0], [true, %loop]
      %u = ${extension} ${type} %a to ${W}
      %v = ${extension} ${type} %b to ${W}
      ${
      size === 1
        ? `%d = sub ${W} %u, %v\n%t = call ${W} @llvm.abs.v${lanes}i32(${W} %d, i1 false)`
        : `%t = mul ${W} %u, %v`
    }
      %next = add ${W} %sum, %t
      br i1 %last, label %done, label %loop
      done: ${reduce("add", "i32", "%next").replace("%x", "%y")}
      %one = extractelement ${W} ${peeks ? "%sum" : "zeroinitializer"}, i32 1
      %x = add i32 %y, %one`;
    return scalar(body, "i32", BigInt.asUintN(32, terms.reduce((x, y) => x + y) * 2n + (peeks ? terms[1] : 0n)));
  };
  return [
    ...moves,
    repeated,
    {
      type,
      result: element,
      body: `%x = xor ${type} %a, %b\n%r = extractelement ${type} %x, i32 1`,
      bytes: lane(1).map((byte, k) => byte ^ lane(lanes + 1)[k]),
    },
    {
      type,
      result: type,
      body: `${splat(`%n = load ${element}, ptr %p\n%e = and ${element} %n, 7`)}\n%r = lshr ${type} %a, %s`,
      bytes: values.flatMap((each) => bytesOf(each >> count, size)),
    },
    scalar(
      `${compared("%b")}%x = bitcast ${booleans} %c to i${lanes}`,
      `i${lanes}`,
      isLess.reduceRight((high, bit) => high << 1n | BigInt(bit), 0n),
    ),
    scalar(compared("%b") + reduce("or", "i1", "%c"), "i1", BigInt(isLess.includes(true))),
    scalar(compared("%b") + reduce("and", "i1", "%c"), "i1", BigInt(!isLess.includes(false))),
    ...size < 4 ? [false, true].map(accumulating) : [],
    scalar(reduce("umax", element, "%a"), element, values.reduce((x, y) => x > y ? x : y)),
    scalar(reduce("add", element, "%a"), element, BigInt.asUintN(size * 8, sum)),
    ...size < 4 ? [scalar(`%w = zext ${type} %a to <${lanes} x i32>\n${reduce("add", "i32", "%w")}`, "i32", sum)] : [],
  ];
}

processorTest(
  "lanes are inserted, repeated, packed and reduced",
  CPUS,
  (machine, cpu) =>
    check(
      machine,
      cpu,
      ELEMENTS.flatMap(([element, size]) =>
        [16, 32, ...size < 4 ? [8] : [64]].flatMap((total) => laneCases(element, size, total))
      ),
    ),
);
