/** Calls each of a table's intrinsics on edge values, from our code and from llc's, and compares what they give. */

import type { IntrinsicRow } from "../../core/target/intrinsic_row.ts";
import { compile, type CompileOptions, unwrap } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { execute, inFolder, machineFor } from "./toolchain.ts";

export interface Bench {
  triple: string;
  features: string;
  /** Those of each calling function. */
  attributes?: string;
  /** The ways in which we compile. */
  ways?: CompileOptions[];
  /** Builds a program from the driver's C and an object, and gives what it prints. The driver only calls `write`. */
  run(driver: string, object: string, folder: string): Promise<string>;
  /** The bits of a NaN count too, as on a machine that makes only one. */
  comparesNans?: boolean;
  /** Where a row takes no pointer, only so much memory is filled and compared, which spares a slow emulator. */
  resultBytes?: number;
  /** How often each function is called, where there are too many for the usual count. */
  rounds?: number;
  /** The only bits that an integer operand's lanes may have, as for a gather's indices. */
  maskOf?(row: IntrinsicRow, operand: number): number | undefined;
  /** What to run in place of a call to the row, given its typed operands. The last line gives the result, unnamed. */
  linesFor?(row: IntrinsicRow, result: string, operands: string[]): string[] | undefined;
  /** The command that assembles our text, if not llvm-mc with all the features. */
  assembler?: string[];
}

/** For a machine that the C compiler and qemu know. */
export function runningOn(name: string, emulatedCpu?: string): Bench["run"] {
  const { runner, programs: [cc] } = machineFor(name);
  return async (driver, object, folder) => {
    await execute([cc, "-O1", "-w", driver, object, "-o", join(folder, "program"), "-lm"]);
    return execute([...runner, join(folder, "program")], { env: emulatedCpu ? { QEMU_CPU: emulatedCpu } : {} });
  };
}

const FLOATS: Record<string, [name: string, bits: number, fraction: number]> = {
  f16: ["half", 16, 10],
  bf16: ["bfloat", 16, 7],
  f32: ["float", 32, 23],
  f64: ["double", 64, 52],
  f128: ["fp128", 128, 112],
};
const POOL_BYTES = 4096;
/** Results go at the start of so many bytes, and pointers point to their middle. */
const MEMORY_BYTES = 2048;
const ROUNDS = 64;

function parse(word: string) {
  const [, lanes, element] = word.match(/^(?:v(\d+))?(.*)$/)!;
  const lane = FLOATS[element]?.[0] ?? (/^p/.test(element) ? "ptr" : element);
  const shaped = (name: string) => lanes ? `<${lanes} x ${name}>` : name;
  return { element, lane, shaped, type: shaped(lane), isVector: Boolean(lanes) };
}

function typeOf(word: string): string {
  if (word === "void") return word;
  return word[0] === "{" ? `{${word.slice(1, -1).split(",").map(typeOf)}}` : parse(word).type;
}

function seeded() {
  let state = 0x9e3779b97f4a7c15n;
  return (below: bigint) => ((state = BigInt.asUintN(192, state * 0xda942042e4dd58b5n + 1n)) >> 64n) % below;
}

/** Edge values, small ones and random ones, as a constant. */
function pool(element: string, random: ReturnType<typeof seeded>) {
  const bits = BigInt(FLOATS[element]?.[1] ?? element.slice(1)), top = 1n << bits - 1n;
  const fraction = BigInt(FLOATS[element]?.[2] ?? 0), one = (top >> 1n) - (1n << fraction);
  const infinity = top - (1n << fraction);
  const edges = fraction
    ? [
      0n,
      1n,
      one,
      one - (1n << fraction),
      one | 1n << fraction - 1n,
      infinity,
      infinity - 1n,
      infinity | infinity >> 1n,
    ]
    : [0n, 1n, -1n, top, top - 1n, bits, bits - 1n, -bits, 1n << bits / 2n, (1n << bits / 2n) - 1n];
  const anEdge = () => edges[Number(random(BigInt(edges.length)))] | (fraction ? random(2n) * top : 0n);
  const aSmall = () =>
    fraction
      ? one + (random(fraction + 5n) - 2n << fraction) + (random(64n) << fraction - 6n) | random(2n) * top
      : random(48n) - 12n;
  // Runs of one value make lanes equal, and reach the cases where all or none of them pass a test.
  const values: bigint[] = [];
  while (values.length * Number(bits) < 8 * (POOL_BYTES + 64)) {
    const value = [anEdge, aSmall, () => random(2n * top)][Number(random(3n))]();
    values.push(...Array(random(64n) === 0n ? 256 / Number(bits) : 1).fill(BigInt.asIntN(Number(bits), value)));
  }
  return `@pool.${element} = internal constant [${values.length} x i${bits}] [${
    values.map((each) => `i${bits} ${each}`)
  }], align 64`;
}

/** The ends of each immediate's range, and values from within it. */
function samplesOf({ immediates = {} }: IntrinsicRow, random: ReturnType<typeof seeded>) {
  const samples = [0, 1, 2, 3].map((sample) =>
    Object.fromEntries(
      Object.entries(immediates).map(([index, { least, most, only }]) => {
        const count = only?.length ?? most - least + 1;
        const place = [0, count - 1][sample] ?? Number(random(BigInt(count)));
        return [index, only?.[place] ?? least + place];
      }),
    )
  );
  return [...new Map(samples.map((each) => [JSON.stringify(each), each])).values()];
}

function caller(name: string, row: IntrinsicRow, immediates: Record<number, number>, bench: Bench) {
  const [result, ...operands] = row.signature.split(" "), lines: string[] = [];
  const add = (text: string) => (lines.push(`%v${lines.length} = ${text}`), `%v${lines.length - 1}`);
  const given = operands.map((word, index) => {
    const { element, lane, shaped, type, isVector } = parse(word);
    if (index in immediates) {
      const value = BigInt.asIntN(Number(element.slice(1)), BigInt(immediates[index]));
      return `${type} ${isVector ? `splat (${lane} ${value})` : value}`;
    }
    if (type === "ptr") return `ptr ${add(`getelementptr i8, ptr %memory, i32 ${MEMORY_BYTES / 2 + 64 * index}`)}`;
    const offset = add(`and i32 ${add(`mul i32 %round, ${8 * (7 + 10 * index)}`)}, ${POOL_BYTES - 1}`);
    const source = lane === "i1" ? "i8" : lane === "ptr" ? "i32" : element === "i128" ? "i64" : element;
    const stored = lane === "i1" || lane === "ptr" ? shaped(source) : type;
    const value = add(`load ${stored}, ptr ${add(`getelementptr i8, ptr @pool.${source}, i32 ${offset}`)}, align 1`);
    if (lane === "i1") return `${type} ${add(`trunc ${stored} ${value} to ${type}`)}`;
    if (lane === "ptr") {
      const offsets = add(
        `or ${stored} ${add(`and ${stored} ${value}, splat (i32 504)`)}, splat (i32 ${MEMORY_BYTES / 2})`,
      );
      return `${type} ${add(`getelementptr i8, ptr %memory, ${stored} ${offsets}`)}`;
    }
    const mask = bench.maskOf?.(row, index);
    if (mask === undefined) return `${type} ${value}`;
    return `${type} ${add(`and ${type} ${value}, ${isVector ? `splat (${lane} ${mask})` : mask}`)}`;
  });
  const own = bench.linesFor?.(row, typeOf(result), given);
  lines.push(...own?.slice(0, -1) ?? []);
  const call = own?.at(-1) ?? `call ${typeOf(result)} @llvm.${row.name}(${given.join(", ")})`;
  if (result === "void") lines.push(call);
  else {
    const whole = add(call), isStruct = result[0] === "{";
    (isStruct ? result.slice(1, -1).split(",") : [result]).forEach((word, index) => {
      const { element, shaped, type } = parse(word);
      let value = isStruct ? add(`extractvalue ${typeOf(result)} ${whole}, ${index}`) : whole;
      // Which NaN comes out depends on the order of operands that commute.
      if (element in FLOATS && !bench.comparesNans) {
        const isNan = add(`fcmp uno ${type} ${value}, ${value}`);
        value = add(`select ${shaped("i1")} ${isNan}, ${type} zeroinitializer, ${type} ${value}`);
      }
      if (element === "i1") value = add(`zext ${type} ${value} to ${shaped("i8")}`);
      const place = add(`getelementptr i8, ptr %memory, i32 ${64 * index}`);
      lines.push(`store ${element === "i1" ? shaped("i8") : type} ${value}, ptr ${place}, align 1`);
    });
  }
  return `define void @${name}(ptr %memory, i32 %round) ${bench.attributes ?? ""} {\n  ${
    lines.join("\n  ")
  }\n  ret void\n}`;
}

/** Prints a hash for each function. */
function driverFor(touchedBytes: number[], rounds = ROUNDS) {
  const count = touchedBytes.length;
  const names = Array.from({ length: count }, (_, index) => `call${index}`);
  return `long write(int, const void *, unsigned long);
    typedef void Caller(unsigned long long *, int);
    Caller ${names};
    static Caller *const callers[] = {${names}};
    static const int words[] = {${touchedBytes.map((bytes) => bytes / 8)}};
    static _Alignas(64) unsigned long long memory[${MEMORY_BYTES / 8}];
    int main(void) {
      for (int index = 0; index < ${count}; index++) {
        unsigned long long hash = 0;
        for (int round = 0; round < ${rounds}; round++) {
          for (int i = 0; i < words[index]; i++) memory[i] = (i + 1 + round * 999ull) * 0x9e3779b97f4a7c15;
          callers[index](memory, round);
          for (int i = 0; i < words[index]; i++) hash = (hash ^ hash >> 29 ^ memory[i]) * 0xbf58476d1ce4e5b9;
        }
        char line[17] = {[16] = 10};
        for (int i = 0; i < 16; i++) line[i] = 'a' + (hash >> 4 * i & 15);
        write(1, line, 17);
      }
      return 0;
    }`;
}

/** The module that calls the rows, and what each of its functions calls. */
export function callsTo(rows: readonly IntrinsicRow[], bench: Bench) {
  const random = seeded();
  const cases = rows.flatMap((row) => samplesOf(row, random).map((immediates) => ({ row, immediates })));
  const ir = [
    ...["i8", "i16", "i32", "i64", ...Object.keys(FLOATS)].map((element) => pool(element, random)),
    ...cases.map(({ row, immediates }, index) => caller(`call${index}`, row, immediates, bench)),
  ].join("\n");
  const names = cases.map(({ row, immediates }) => `${row.name}: ${row.signature} ${Object.values(immediates)}`);
  return { ir, names };
}

/** Needs llc-22, and llvm-mc-22 for assembly. */
export function assertRowsMatchLlc(rows: readonly IntrinsicRow[], bench: Bench) {
  const { triple, features, ways = [{ optLevel: 2, fileType: "obj" }, { optLevel: 0, fileType: "asm" }] } = bench;
  const { ir, names } = callsTo(rows, bench);
  return inFolder(async (folder) => {
    const [source, driver, text, object] = ["calls.ll", "driver.c", "calls.s", "calls.o"].map((name) =>
      join(folder, name)
    );
    const hashes = async () => (await bench.run(driver, object, folder)).trim().split("\n");
    await Deno.writeTextFile(source, ir);
    await Deno.writeTextFile(
      driver,
      driverFor(names.map((name) => !/ (ptr|v\d+p)/.test(name) && bench.resultBytes || MEMORY_BYTES), bench.rounds),
    );
    const output = [`-mattr=${features}`, "-filetype=obj", "-o", object];
    const isWasm = triple.startsWith("wasm");
    await execute([
      "llc-22",
      `-mtriple=${triple}`,
      "-O1",
      ...isWasm ? [] : ["-relocation-model=pic"],
      source,
      ...output,
    ]);
    const expected = await hashes();
    assert.equal(expected.length, names.length);
    for (const way of ways) {
      const ours = unwrap(compile(ir, { triple, features: features.split(","), verify: true, ...way }));
      await Deno.writeFile(way.fileType === "obj" ? object : text, new Blob([ours]).stream());
      const assembler = bench.assembler?.concat("-o", object) ?? ["llvm-mc-22", `-triple=${triple}`, ...output];
      if (way.fileType !== "obj") await execute([...assembler, text]);
      const found = await hashes();
      assert.deepEqual(names.filter((_, index) => found[index] !== expected[index]), [], JSON.stringify(way));
    }
  });
}
