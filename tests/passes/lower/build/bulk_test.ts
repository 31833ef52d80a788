/** Whole arrays and structs as values. `SEED` and `RUNS` widen the search. */

import { compile, jitWasm, unwrap } from "../../../../mod.ts";
import { assert } from "../../../deps.ts";
import { BUFFER_BYTES, bulkProgram, HELPERS } from "../../../support/bulk_programs.ts";
import { Device, ours } from "../../../support/ptx/harness.ts";
import { everyMachineTest } from "../../../support/toolchain.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const RUNS = Number(Deno.env.get("RUNS") ?? 6);

function sample(count: number, options = {}) {
  const programs = Array.from({ length: count }, (_, i) => bulkProgram(1000 * SEED + i, options));
  return { programs, source: HELPERS + programs.map(({ source }) => source).join("") };
}

for (const options of [{ optLevel: 0 }, { optLevel: 2 }, { cpu: "mvp" }]) {
  Deno.test(`random programs keep their meaning (wasm32, ${JSON.stringify(options)})`, async () => {
    const { programs, source } = sample(3 * RUNS);
    using loaded = unwrap(await jitWasm(source, { ...options, verify: true }));
    const buffer = new Uint8Array(loaded.memory.buffer, 1024, BUFFER_BYTES);
    for (const { name, source, initial, expected } of programs) {
      buffer.set(initial);
      loaded.functions[name](1024);
      assert(`${buffer}` === `${expected}`, source);
    }
  });
}

everyMachineTest("random programs keep their meaning", async (machine) => {
  const { programs, source } = sample(RUNS, { littleEndian: machine.littleEndian });
  const checks = programs.map(({ name, initial, expected }) =>
    `{ void ${name}(void *); unsigned char got[] = {${initial}}, wanted[] = {${expected}};
      ${name}(got); puts(memcmp(got, wanted, sizeof got) ? "${name}" : "same"); }`
  );
  const c = `#include <stdio.h>\n#include <string.h>\nint main(void) { ${checks.join("\n")} }`;
  for (const optLevel of [0, 2]) {
    assert.equal(await machine.run(source, { c, options: { optLevel } }), "same\n".repeat(RUNS));
  }
});

Deno.test("random programs keep their meaning (nvptx64)", () => {
  const { programs, source } = sample(RUNS / 2, { invokes: false });
  for (const optLevel of [0, 2]) {
    const device = new Device(ours(source, { optLevel }));
    for (const { name, source, initial, expected } of programs) {
      const buffer = Uint8Array.from(initial);
      device.call(name, device.share(buffer));
      assert(`${buffer}` === `${expected}`, source);
    }
  }
});

const HUGE = "[5000000 x i32]";
const HUGE_ACCESSES =
  `@from = global ${HUGE} zeroinitializer  @to = global ${HUGE} zeroinitializer  @other = global i32 0
  define void @copy() { %x = load ${HUGE}, ptr @from  store i32 1, ptr @other  store ${HUGE} %x, ptr @to  ret void }
  define void @clear(ptr %p) { store ${HUGE} zeroinitializer, ptr %p  ret void }
  define void @clearEach(ptr %p) { store volatile ${HUGE} zeroinitializer, ptr %p  ret void }`;

Deno.test("an array that is larger than the stack is copied and cleared in place", async () => {
  for (const optLevel of [0, 2]) {
    using program = unwrap(await jitWasm(HUGE_ACCESSES, { optLevel }));
    const [from, to] = ["from", "to"].map((name) =>
      new Int32Array(program.memory.buffer, program.addressOf(name), 5e6)
    );
    for (const clear of [program.functions.clear, program.functions.clearEach]) {
      from.fill(3);
      program.functions.copy();
      clear(from.byteOffset);
      assert.deepEqual([from.includes(3), to.includes(0)], [false, false]);
    }
  }
});

Deno.test("the code for a whole array does not grow with it, on any target", () => {
  for (const triple of ["x86_64", "aarch64", "riscv64", "armv7-linux-gnueabihf", "s390x", "wasm32", "nvptx64"]) {
    for (const optLevel of [0, 2]) assert(unwrap(compile(HUGE_ACCESSES, { triple, optLevel })).length < 6000, triple);
  }
});

Deno.test("a constant's addresses, vectors and odd members are stored with its bytes", async () => {
  const type = "{ i8, ptr, i1, <2 x i16>, [100 x i16], double, i24 }";
  using program = unwrap(
    await jitWasm(`@g = global i8 0
    define void @f(ptr %p) {
      store ${type} { i8 1, ptr @g, i1 true, <2 x i16> <i16 2, i16 3>, [100 x i16] zeroinitializer, double 2.5, i24 -1 }, ptr %p
      ret void
    }`),
  );
  const view = new DataView(program.memory.buffer, 64);
  new Uint8Array(program.memory.buffer).fill(9, 0, 400);
  program.functions.f(64);
  assert.deepEqual(
    [view.getUint8(0), view.getUint32(4, true), view.getUint8(8), view.getUint32(12, true), view.getUint16(214)],
    [1, program.addressOf("g"), 1, 0x30002, 0],
  );
  assert.deepEqual([view.getFloat64(216, true), view.getUint32(224) >>> 8, view.getUint8(232)], [2.5, 0xffffff, 9]);
});

Deno.test("an argument that would take millions of instructions is refused at once", () => {
  const type = "[4000 x i65536]";
  const bodies = [
    `(ptr %p) {\n%x = load ${type}, ptr %p  call void %p(${type} %x)  ret void }`,
    `(${type} %x) { ret void }`,
  ];
  const refusals = bodies.map((body) => compile(`define void @f${body}`, { triple: "x86_64" }).left);
  assert.deepEqual(refusals.map(({ line, message }) => /registers and stack slots/.test(message) && line), [2, 1]);
});
