import { assert } from "../../deps.ts";
import { assemble, Device, ours } from "../../support/ptx/harness.ts";
import { toolTest } from "../../support/toolchain.ts";
import { kernel, moduleOf, resultsOf, times } from "./per_thread.ts";
import { assertRefused } from "./refused.ts";

type Meaning = (old: bigint, value: bigint, signed: (x: bigint) => bigint) => bigint;

const MEANINGS: Record<string, Meaning> = {
  xchg: (_, value) => value,
  add: (old, value) => old + value,
  sub: (old, value) => old - value,
  and: (old, value) => old & value,
  nand: (old, value) => ~(old & value),
  or: (old, value) => old | value,
  xor: (old, value) => old ^ value,
  max: (old, value, signed) => signed(old) > signed(value) ? old : value,
  min: (old, value, signed) => signed(old) < signed(value) ? old : value,
  umax: (old, value) => old > value ? old : value,
  umin: (old, value) => old < value ? old : value,
  uinc_wrap: (old, value) => old >= value ? 0n : old + 1n,
  udec_wrap: (old, value) => old === 0n || old > value ? value : old - 1n,
  // Replaces 5 with the value.
  cmpxchg: (old, value) => old === 5n ? value : old,
};

const UPDATES = Object.keys(MEANINGS).flatMap((name) => [8, 16, 32, 64].map((bits) => ({ name, bits })));

function update(name: string, type: string, pointer: string) {
  if (name !== "cmpxchg") return `%old = atomicrmw ${name} ptr ${pointer}, ${type} %value acq_rel`;
  return `%pair = cmpxchg ptr ${pointer}, ${type} 5, ${type} %value seq_cst acquire
    %old = extractvalue {${type}, i1} %pair, 0`;
}

const UPDATERS = UPDATES.map(({ name, bits }) => {
  const type = `i${bits}`;
  return `define ${type} @${name}${bits}(ptr %p, ${type} %value) { ${update(name, type, "%p")} ret ${type} %old }
    define ${type} @local_${name}${bits}(ptr %p, ${type} %value) {
      %slot = alloca ${type}
      %first = load ${type}, ptr %p
      store volatile ${type} %first, ptr %slot
      ${update(name, type, "%slot")}
      %last = load volatile ${type}, ptr %slot
      store ${type} %last, ptr %p
      ret ${type} %old
    }`;
}).join("\n");

for (const [cpu, optLevel] of [["sm_50", 2], ["sm_80", 0], ["sm_80", 2]] as const) {
  Deno.test(`each update gives the old value and spares its neighbours (${cpu}, -O${optLevel})`, () => {
    const device = new Device(ours(UPDATERS, { cpu, optLevel })), memory = new BigUint64Array(1);
    const address = device.share(memory), around = 0xa1b2_c3d4_e5f6_9788n;
    for (const { name, bits } of UPDATES) {
      const cut = (x: bigint) => BigInt.asUintN(bits, x), shift = BigInt(64 - bits);
      const placed = (x: bigint) => cut(x) << shift | BigInt.asUintN(64 - bits, around);
      for (const [old, value] of [[5n, -3n], [-3n, 5n], [0n, 9n], [9n, 9n]].map((pair) => pair.map(cut))) {
        for (const callee of [`${name}${bits}`, `local_${name}${bits}`]) {
          memory[0] = placed(old);
          const given = cut(device.call(callee, address + shift / 8n, value));
          const expected = MEANINGS[name](old, value, (x) => BigInt.asIntN(bits, x));
          assert.deepEqual([given, memory[0]], [old, placed(expected)], `${callee} of ${old} and ${value}`);
        }
      }
    }
  });
}

const ROUNDS = 32, THREADS = 16;

/** Threads take turns, so a long enough loop is interrupted between its load and its exchange. */
const repeated = (name: string, code: string) =>
  kernel(
    `%lane = and i32 %t, 3
    br label %loop
  loop:
    %i = phi i32 [0, %entry], [%r, %loop]
    ${code}
    %r = add i32 %i, 1
    %again = icmp ult i32 %r, ${ROUNDS}
    br i1 %again, label %loop, label %done
  done:`,
    name,
  );

const CONTENDED = moduleOf(
  repeated("bytes", "%at = getelementptr i8, ptr %p, i32 %lane  atomicrmw add ptr %at, i8 1 monotonic"),
  repeated("halves", "%at = getelementptr half, ptr %p, i32 %lane  atomicrmw fadd ptr %at, half 1.0 monotonic"),
  repeated("floats", `atomicrmw fadd ptr %p, float 0.5 syncscope("block") monotonic`),
  repeated("doubles", `atomicrmw fsub ptr %p, double 0.5 syncscope("device") seq_cst`),
  repeated("scoped", "call i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr %p, i32 2)"),
);

Deno.test("no update is lost among threads", () => {
  const total = ROUNDS * THREADS;
  for (const cpu of ["sm_53", "sm_80"]) {
    const device = new Device(ours(CONTENDED, { cpu }));
    for (
      const [name, memory, expected] of [
        ["bytes", new Uint8Array(4), total / 4],
        ["halves", new Float16Array(4), total / 4],
        ["floats", new Float32Array(1), total / 2],
        ["doubles", new Float64Array(1), -total / 2],
        ["scoped", new Int32Array(1), total * 2],
      ] as const
    ) {
      resultsOf(device, name, THREADS, memory);
      assert.deepEqual([...memory], times(memory.length, () => expected), `${name} on ${cpu}`);
    }
  }
});

// One thread runs at a time in the interpreter, so only the text shows orderings and scopes. For sm_60, then sm_90:
const ORDERED = [
  ["load atomic i32, ptr %p monotonic, align 4", "ld.volatile", "ld.relaxed.sys"],
  [`load atomic i32, ptr %p syncscope("block") acquire, align 4`, "ld.volatile membar.cta", "ld.acquire.cta"],
  ["load atomic i32, ptr %p seq_cst, align 4", "membar.sys ld.volatile membar.sys", "fence.sc.sys ld.acquire.sys"],
  [`store atomic i32 1, ptr %p syncscope("device") release, align 4`, "membar.gl st.volatile", "st.release.gpu"],
  ["store atomic float 1.0, ptr %p seq_cst, align 4", "membar.sys st.volatile", "fence.sc.sys st.release.sys"],
  [`atomicrmw or ptr %p, i32 1 syncscope("block") monotonic`, "atom.cta.or", "atom.relaxed.cta.or"],
  [
    `atomicrmw or ptr addrspace(3) %s, i32 1 syncscope("device") acq_rel`,
    "membar.gl atom.gpu.shared.or membar.gl",
    "atom.acq_rel.gpu.shared.or",
  ],
  ["cmpxchg ptr %p, i32 1, i32 2 monotonic acquire", "atom.sys.cas membar.sys", "atom.acquire.sys.cas"],
  ["cmpxchg ptr %p, i32 1, i32 2 release acquire", "membar.sys atom.sys.cas membar.sys", "atom.acq_rel.sys.cas"],
  [`fence syncscope("device") acquire`, "membar.gl", "fence.acq_rel.gpu"],
  ["fence seq_cst", "membar.sys", "fence.sc.sys"],
  [`fence syncscope("singlethread") seq_cst`, "", ""],
];

const functionOf = (code: string, i = 0) => `define void @f${i}(ptr %p, ptr addrspace(3) %s) { ${code}\n ret void }\n`;

Deno.test("orderings and scopes reach the instructions", () => {
  for (const [code, ...expected] of ORDERED) {
    const actual = ["sm_60", "sm_90"].map((cpu) =>
      (ours(functionOf(code), { cpu }).match(/\b(ld|st|atom|fence|membar)\.(?!param)[\w.]+/g) ?? []).join(" ")
    );
    assert.deepEqual(actual.map((text) => text.replace(/\.[bu]32/, "")), expected, code);
  }
});

toolTest("ptxas accepts atomics for old and new processors", ["ptxas"], async () => {
  const ordered = ORDERED.map(([code], i) => functionOf(code, i)).join("");
  const newest = functionOf(
    `%x = load atomic i128, ptr %p syncscope("cluster") acquire, align 16
    cmpxchg ptr %p, i128 %x, i128 1 seq_cst seq_cst
    store atomic i128 %x, ptr %p release, align 16
    atomicrmw fadd ptr %p, bfloat 1.0 monotonic`,
    ORDERED.length,
  );
  await assemble(ours(UPDATERS + ordered + CONTENDED, { cpu: "sm_53", features: [] }));
  await assemble(ours(UPDATERS + ordered + newest + CONTENDED, { cpu: "sm_90", features: [] }), "sm_90");
});

Deno.test("refuses scopes and widths that the processor lacks", () => {
  assertRefused(functionOf(`fence syncscope("wavefront") acquire`), /scope "wavefront"/);
  assertRefused(functionOf(`fence syncscope("cluster") acquire`), /needs sm_90/);
  assertRefused(functionOf("atomicrmw add ptr %p, i128 1 monotonic"), /128 bits.*sm_90/);
  assertRefused(functionOf("load atomic i64, ptr %p monotonic, align 4"), /atomic/);
});
