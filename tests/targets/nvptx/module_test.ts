import { assert } from "../../deps.ts";
import { assemble, Device, ours, ptxTest } from "../../support/ptx/harness.ts";
import { toolTest } from "../../support/toolchain.ts";
import { assertRefused } from "./refused.ts";

const POINTERS = `
  @table = global {ptr, i64, ptr addrspace(4), ptr} {
    ptr @packed, i64 0, ptr addrspace(4) getelementptr (i16, ptr addrspace(4) @shorts, i32 2), ptr @seven
  }
  @packed = internal global <{i8, ptr}> <{i8 1, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(4) @shorts to ptr), i32 2)}>
  @shorts = addrspace(4) constant [5 x i16] [i16 100, i16 200, i16 4000, i16 0, i16 0]
  define internal i16 @seven() { ret i16 7 }
  define i16 @follow() {
    %fields = load {ptr, i64, ptr addrspace(4), ptr}, ptr @table
    %first = extractvalue {ptr, i64, ptr addrspace(4), ptr} %fields, 0
    %constant = extractvalue {ptr, i64, ptr addrspace(4), ptr} %fields, 2
    %function = extractvalue {ptr, i64, ptr addrspace(4), ptr} %fields, 3
    %at = getelementptr i8, ptr %first, i32 1
    %generic = load ptr, ptr %at, align 1
    %a = load i16, ptr %generic
    %b = load i16, ptr addrspace(4) %constant
    %c = call i16 %function()
    %ab = add i16 %a, %b
    %sum = add i16 %ab, %c
    ret i16 %sum
  }`;

ptxTest("initializers point ahead, into other spaces and at functions", (toPtx) => {
  assert.equal(new Device(toPtx(POINTERS)).call("follow"), 4207n);
});

Deno.test("initializers hold the bytes that a store would write", () => {
  const device = new Device(ours(`
    @mixed = global {i1, half, i24, <4 x i1>, [2 x i8], float, [3 x i8]} {
      i1 true, half 1.0, i24 -2, <4 x i1> <i1 1, i1 0, i1 0, i1 1>, [2 x i8] c"hi", float -2.0, [3 x i8] undef
    }`));
  const { buffer, byteOffset, byteLength } = device.variable("mixed");
  assert.deepEqual(
    [...new Uint8Array(buffer, byteOffset, byteLength)],
    [1, 0, 0, 0x3c, 254, 255, 255, 0, 9, 104, 105, 0, 0, 0, 0, 0xc0, 0, 0, 0, 0],
  );
});

Deno.test("a long chain of variables is ordered without recursion", () => {
  const length = 20_000, links = Array.from({ length }, (_, i) => `@v${i} = global ptr @v${i + 1}`);
  const order = ours(`${links.join("\n")}\n@v${length} = global ptr null`).match(/(?<=\.u\d+ v)\d+/g)!.map(Number);
  assert.deepEqual(order, Array.from({ length: length + 1 }, (_, i) => length - i));
});

// deno-fmt-ignore
const NAMES = [
  "a.b", "a$_b", "$_a$_b", "a_$_b", "a b", "a$20b", "_", "$", "9", "%r1", "\\C3\\A9", "{0}", "WARP_SZ", "A7", "function_name",
  "$param0", "$result", "$depot", "$L0", "param0", "func_retval0", "ret",
];
const NAMED = `${NAMES.map((name, i) => `@"${name}" = global i64 ${2 ** i}`).join("\n")}
  define i64 @"same.one"(i64 %x) noinline { ret i64 %x }
  define i64 @total(i64 %s0) {
    ${NAMES.map((name, i) => `%v${i} = load i64, ptr @"${name}"  %s${i + 1} = add i64 %s${i}, %v${i}`).join("\n")}
    %sum = call i64 @"same.one"(i64 %s${NAMES.length})
    ret i64 %sum
  }`;

Deno.test("every name stays distinct, and hides none of the back end's", () => {
  assert.equal(new Device(ours(NAMED)).call("total", 1), 2n ** BigInt(NAMES.length));
});

const LINKED = `
  @counter = weak global i32 1
  @hidden = internal global i32 20
  @elsewhere = external global i32
  @tentative = common global i32 0
  @empty = global [0 x i8] zeroinitializer
  @dynamic = external addrspace(3) global [0 x i32]
  @other = alias i32 (), ptr @sum
  define linkonce_odr i32 @chosen() noinline { ret i32 0 }
  define available_externally i32 @inlinable() noinline { ret i32 0 }
  define i32 @sum() {
    %a = load i32, ptr @counter
    %b = load i32, ptr @hidden
    %c = load i32, ptr @elsewhere
    %d = call i32 @chosen()
    %e = call i32 @inlinable()
    %ab = add i32 %a, %b
    %cd = add i32 %c, %d
    %abcd = add i32 %ab, %cd
    %sum = add i32 %abcd, %e
    ret i32 %sum
  }
  define ptx_kernel void @k(ptr %out) {
    %sum = call i32 @other()
    %at = getelementptr i32, ptr addrspace(3) @dynamic, i32 3
    store volatile i32 %sum, ptr addrspace(3) %at
    %back = load volatile i32, ptr addrspace(3) %at
    store i32 %back, ptr %out
    ret void
  }`;

Deno.test("linkage decides which module's definition counts", () => {
  const device = new Device([
    ours(LINKED),
    ours(`@counter = global i32 5
      @hidden = internal global i32 0
      @elsewhere = global i32 300
      define i32 @chosen() { ret i32 4000 }
      define i32 @inlinable() { ret i32 50000 }`),
  ]);
  const out = new Int32Array(1);
  device.launch("k", { sharedBytes: 16 }, device.share(out));
  assert.equal(out[0], 54325);
});

const BOUNDED = `
  @managed = addrspace(1) global i32 0
  @texture = addrspace(1) global i64 0
  define void @old({i32, i32} %pair) { ret void }
  define ptx_kernel void @new() "nvvm.maxntid"="16,2" "nvvm.minctasm"="2" "nvvm.maxnreg"="32" { ret void }
  define ptx_kernel void @both() "nvvm.maxntid"="64" "nvvm.reqntid"="32" { ret void }
  !nvvm.annotations = !{!0, !1, !2, !3}
  !0 = !{ptr @old, !"kernel", i32 1, !"reqntidy", i32 4}
  !1 = !{void ({i32, i32})* @old, !"align", i32 65552}
  !2 = !{ptr addrspace(1) @managed, !"managed", i32 1}
  !3 = !{ptr addrspace(1) @texture, !"texture", i32 1}`;

Deno.test("kernels and their bounds come from attributes or annotations", () => {
  const ptx = ours(BOUNDED), device = new Device(ptx.replace(/.*\.(managed|texref).*/g, ""));
  device.launch("old", { block: [1, 4] }, new Int32Array(2));
  device.launch("new", { block: 32 });
  assert.throws(() => device.launch("old", { block: 4 }, new Int32Array(2)), /required size/);
  assert.throws(() => device.launch("new", { block: 33 }), /too many threads/);
  assert.throws(() => device.launch("both", { block: 64 }), /required size/);
  for (
    const line of [".minnctapersm 2", ".maxnreg 32", ".align 16 .b8 $param0[8]", ".attribute(.managed)", ".texref"]
  ) {
    assert(ptx.includes(line), line);
  }
});

toolTest("ptxas accepts these modules, at the versions that they ask for", ["ptxas"], async () => {
  const clustered = `define ptx_kernel void @k() "nvvm.cluster_dim"="2,1,1" "nvvm.maxclusterrank"="4" { ret void }`;
  for (const ir of [POINTERS, NAMED, LINKED, BOUNDED]) {
    await assemble(ours(ir, { cpu: "sm_75", features: [] }), "sm_75");
  }
  await assemble(ours(clustered, { cpu: "sm_90", features: [] }), "sm_90");
});

Deno.test("refuses the modules that PTX cannot express", () => {
  assertRefused("@a = global ptr @b  @b = global ptr @a", /"@a".*leads back to it/);
  assertRefused("@s = addrspace(3) global i32 1", /shared memory has no initial value/);
  assertRefused("@s = addrspace(3) global i32 undef  @p = global ptr addrspace(3) @s", /"@s" is shared/);
  assertRefused("@l = addrspace(5) global i32 0", /address space 5/);
  assertRefused("@t = thread_local global i32 0", /thread-local/);
  assertRefused("@v = global i32 0  @a = alias i32, ptr @v", /aliases only for/);
  assertRefused("@far = global {[99999999 x i8], i8} {[99999999 x i8] zeroinitializer, i8 1}", /64 MiB/);
  assertRefused(`define ptx_kernel void @k() "nvvm.maxntid"="1; trap" { ret void }`, /one to three numbers/);
  assertRefused(
    `@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @f, ptr null}]
    define void @f() { ret void }`,
    /nothing would run/,
  );
});
