/** Atomics and thread-local variables, with several workers over one memory. */

import { compile, CompileCache, jitWasm, unwrap } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { outcome } from "../../support/outcome.ts";
import { toolTest } from "../../support/toolchain.ts";
import { LINKERS, wasmModule } from "../../support/wasm.ts";

const WORKERS = 3, STEPS = 20_000;

/** Only one function has the feature, which is enough for all. */
const SOURCE = `@byte = global i8 0  @long = global i64 4294967295  @real = global double 0.0  @most = global i16 0
  @lock = global i32 0  @guarded = global i32 100  @arrived = global i32 0
  @own = thread_local global [2 x i32] [i32 0, i32 1000], align 64
  @blank = internal thread_local global i32 0
  @where = thread_local global ptr @guarded
  define void @step(i32 %id) {
    atomicrmw add ptr @byte, i8 1 monotonic
    atomicrmw sub ptr @long, i64 -1 seq_cst
    atomicrmw fadd ptr @real, double 0.5 acq_rel
    %short = trunc i32 %id to i16
    atomicrmw max ptr @most, i16 %short monotonic
    br label %try
  try:
    %pair = cmpxchg ptr @lock, i32 0, i32 1 acquire monotonic
    %isTaken = extractvalue {i32, i1} %pair, 1
    br i1 %isTaken, label %inside, label %wait
  wait:
    call i32 @llvm.wasm.memory.atomic.wait32(ptr @lock, i32 1, i64 -1)
    br label %try
  inside:
    %place = load ptr, ptr @where
    %old = load i32, ptr %place  %new = add i32 %old, 1  store i32 %new, ptr %place
    fence seq_cst
    store atomic i32 0, ptr @lock release, align 4
    call i32 @llvm.wasm.memory.atomic.notify(ptr @lock, i32 1)
    %count = load i32, ptr @blank  %more = add i32 %count, %id  store i32 %more, ptr @blank
    ret void
  }
  define i32 @arrive(i32 %n) { %old = atomicrmw add ptr @arrived, i32 %n seq_cst  ret i32 %old }
  define i32 @mine() "target-features"="+atomics" {
    %base = call ptr @llvm.threadlocal.address.p0(ptr @own)
    %at = getelementptr i32, ptr %base, i32 1
    %a = load i32, ptr %at  %b = load i32, ptr @blank  %sum = add i32 %a, %b
    ret i32 %sum
  }
  define i32 @block(ptr %given) {
    call void @__wasm_init_tls(ptr %given)
    %base = call ptr @llvm.wasm.tls.base()  %isSet = icmp eq ptr %base, %given
    %size = call i32 @llvm.wasm.tls.size.i32()  %fits = icmp ult i32 %size, 256
    %align = call i32 @llvm.wasm.tls.align.i32()
    %both = and i1 %isSet, %fits  %answer = select i1 %both, i32 %align, i32 0
    ret i32 %answer
  }
  define i32 @waits() {
    %unequal = call i32 @llvm.wasm.memory.atomic.wait64(ptr @long, i64 0, i64 -1)
    %now = load atomic i64, ptr @long acquire, align 8
    %late = call i32 @llvm.wasm.memory.atomic.wait64(ptr @long, i64 %now, i64 1000)
    %tens = mul i32 %unequal, 10  %both = add i32 %tens, %late
    ret i32 %both
  }
  declare void @__wasm_init_tls(ptr)`;

const WORKER = `self.onmessage = ({ data: { module, memory, id, area } }) => {
  const { exports } = new WebAssembly.Instance(module, { env: { memory } });
  new Uint8Array(memory.buffer, area, 256).fill(255);
  exports.__stack_pointer.value = area + 4096;
  const align = exports.block(area);
  for (exports.arrive(1); exports.arrive(0) < ${WORKERS};);
  for (let i = 0; i < ${STEPS}; i++) exports.step(id);
  self.postMessage([align, exports.mine(), exports.waits() > 0]);
};`;

function inWorker(message) {
  const worker = new Worker(URL.createObjectURL(new Blob([WORKER], { type: "text/javascript" })), { type: "module" });
  worker.postMessage(message);
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = reject;
  }).finally(() => worker.terminate());
}

async function check(module, memory, { mine, waits }, addressOf) {
  const end = memory.grow(1) * 2 ** 16;
  const ids = Array.from({ length: WORKERS }, (_, i) => i + 1);
  const answers = await Promise.all(ids.map((id) => inWorker({ module, memory, id, area: end + 4096 * id })));
  assert.deepEqual(answers, ids.map((id) => [64, 1000 + id * STEPS, true]));
  // A late instance must not fill the memory again.
  new WebAssembly.Instance(module, { env: { memory } });
  const view = new DataView(memory.buffer), total = WORKERS * STEPS;
  const read = (type: string, name: string) => view[`get${type}`](addressOf(name), true);
  assert.deepEqual(
    [
      read("Uint8", "byte"),
      read("BigUint64", "long"),
      read("Float64", "real"),
      read("Int16", "most"),
      read("Int32", "guarded"),
    ],
    [total % 256, 0xffffffffn + BigInt(total), total / 2, WORKERS, 100 + total],
  );
  assert.deepEqual([mine(), waits()], [1000, 12]);
}

const SHARED = "-Wl,--shared-memory,--import-memory,--max-memory=16777216,--export=__stack_pointer";

for (const [fileType, optLevel] of [["wasm", 0], ["obj", 2], ["asm", 2]] as const) {
  toolTest(
    `no update is lost, and each thread has its variables (${fileType})`,
    fileType === "wasm" ? [] : LINKERS,
    async () => {
      const module = await wasmModule(SOURCE, { fileType, optLevel }, ["-matomics", SHARED]);
      const memory = new WebAssembly.Memory({ initial: 2, maximum: 256, shared: true });
      const { exports } = new WebAssembly.Instance(module, { env: { memory } });
      await check(module, memory, exports, (name) => exports[name].value);
    },
  );
}

Deno.test("no update is lost, and each thread has its variables (JIT)", async () => {
  using program = unwrap(await jitWasm(SOURCE, { verify: true }));
  await check(program.compiled, program.memory, program.functions, (name) => program.addressOf(name));
});

Deno.test("the cache notices that another function has turned threads on", () => {
  const options = { triple: "wasm32", cache: new CompileCache() };
  const reader = "@x = thread_local global i32 0\ndefine i32 @f() { %x = load i32, ptr @x  ret i32 %x }";
  assert.doesNotMatch(unwrap(compile(reader, options)), /TLSREL/);
  assert.match(
    unwrap(compile(`${reader}\ndefine void @g() "target-features"="+atomics" { ret void }`, options)),
    /TLSREL/,
  );
});

Deno.test("a thread-local variable has no address that data could hold", () => {
  const source = "@x = thread_local global i32 0\n@p = global ptr @x";
  assert.match(outcome(source, { triple: "wasm32", features: ["+atomics"] }), /^1: .*"@x"/);
});
