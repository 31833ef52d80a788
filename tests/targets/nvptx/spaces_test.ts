import { assert } from "../../deps.ts";
import { assemble, Device, ours, ptxTest } from "../../support/ptx/harness.ts";
import { toolTest } from "../../support/toolchain.ts";

/** The loads, stores and atomics of a module, as their instructions are named. */
const accessesIn = (ptx: string): string[] => ptx.match(/(?<=^\t)(ld|st|atom)\.\S+/gm) ?? [];
const genericIn = (ptx: string) => accessesIn(ptx).filter((name) => !/\.(global|shared|const|local|param)/.test(name));

function launched(ptx: string, length: number, ...rest: (number | ArrayBufferView)[]) {
  const device = new Device(ptx), numbers = Int32Array.from({ length }, (_, i) => i + 1);
  device.launch("kernel", {}, device.share(numbers), ...rest);
  return [...numbers];
}

const VARIABLES = `
  @tile = internal addrspace(3) global [4 x i32] undef
  @weights = addrspace(4) global [4 x i32] [i32 10, i32 20, i32 30, i32 40]`;

/** Each pointer is stepped by a loop: constant times global memory goes to shared, then to local, then back. */
const THROUGH_EVERY_SPACE = `${VARIABLES}
  define ptx_kernel void @kernel(ptr %data, i32 %pick) {
  entry:
    %local = alloca [4 x i32]
    %tile = addrspacecast ptr addrspace(3) @tile to ptr
    %end = getelementptr i32, ptr %tile, i64 4
    br label %loop
  loop:
    %i = phi i64 [0, %entry], [%next, %loop]
    %shared = phi ptr [%tile, %entry], [%on, %loop]
    %weightAt = getelementptr i32, ptr addrspacecast (ptr addrspace(4) @weights to ptr), i64 %i
    %dataAt = getelementptr i32, ptr %data, i64 %i
    %localAt = getelementptr i32, ptr %local, i64 %i
    %weight = load i32, ptr %weightAt
    %value = load i32, ptr %dataAt
    store i32 %weight, ptr %shared
    %old = atomicrmw add ptr %shared, i32 %value monotonic
    store i32 %value, ptr %localAt
    %next = add i64 %i, 1
    %on = getelementptr i32, ptr %shared, i64 1
    %more = icmp ult ptr %on, %end
    br i1 %more, label %loop, label %done
  done:
    %fromTile = getelementptr i32, ptr %tile, i32 %pick
    %fromLocal = getelementptr i32, ptr %local, i32 %pick
    %a = load i32, ptr %fromTile
    %b = load i32, ptr %fromLocal
    %product = mul i32 %a, %b
    store i32 %product, ptr %data
    ret void
  }`;

ptxTest("pointers into every space keep their meaning", (toPtx) => {
  assert.deepEqual(launched(toPtx(THROUGH_EVERY_SPACE), 4, 2), [99, 2, 3, 4]);
});

Deno.test("an access that can reach one space names it", () => {
  const ptx = ours(THROUGH_EVERY_SPACE);
  assert.deepEqual(genericIn(ptx), []);
  assert.doesNotMatch(ptx, /cvta\.(shared|const|local)/);
});

ptxTest("a pointer that may reach two spaces, or is made by integer arithmetic, stays generic", (toPtx) => {
  const ptx = toPtx(`${VARIABLES}
    define ptx_kernel void @kernel(ptr %data, i32 %pick) {
      %tile = addrspacecast ptr addrspace(3) @tile to ptr
      store i32 7, ptr %tile
      %isShared = icmp ne i32 %pick, 0
      %either = select i1 %isShared, ptr %tile, ptr %data
      store i32 50, ptr %either
      %start = ptrtoint ptr %data to i64
      %goal = ptrtoint ptr %tile to i64
      %distance = sub i64 %goal, %start
      %hidden = call i64 asm "mov.b64 $0, $1;", "=l,l"(i64 %distance)
      %sum = add i64 %start, %hidden
      %there = inttoptr i64 %sum to ptr
      %found = load i32, ptr %there
      %second = getelementptr i32, ptr %data, i64 1
      store i32 %found, ptr %second
      ret void
    }`);
  assert.deepEqual([0, 1].map((pick) => launched(ptx, 2, pick)), [[50, 7], [1, 50]]);
});

ptxTest("a shared pointer that may be null is still told from null", (toPtx) => {
  const ptx = toPtx(`${VARIABLES}
    define ptx_kernel void @kernel(ptr %data, i32 %pick) {
      %isShared = icmp ne i32 %pick, 0
      %maybe = select i1 %isShared, ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr null
      %isNull = icmp eq ptr %maybe, null
      br i1 %isNull, label %done, label %use
    use:
      store volatile i32 9, ptr %maybe
      %nine = load volatile i32, ptr %maybe
      store i32 %nine, ptr %data
      br label %done
    done:
      ret void
    }`);
  assert.deepEqual([0, 1].map((pick) => launched(ptx, 1, pick)), [[1], [9]]);
});

Deno.test("only a kernel's readonly noalias pointer gets non-coherent loads", () => {
  const loadOf = (convention: string, attributes: string, kind = "") =>
    accessesIn(ours(`define ${convention} void @f(ptr %to, ptr addrspace(1) ${attributes} %from) {
      %value = load ${kind} i32, ptr addrspace(1) %from
      store i32 %value, ptr %to
      ret void
    }`)).find((name) => /^ld.*global/.test(name));
  assert.equal(loadOf("ptx_kernel", "readonly noalias"), "ld.global.nc.b32");
  assert.equal(loadOf("ptx_kernel", "readonly noalias", "volatile"), "ld.volatile.global.b32");
  assert.equal(loadOf("ptx_kernel", "readonly"), "ld.global.b32");
  assert.equal(loadOf("ptx_kernel", "noalias"), "ld.global.b32");
  assert.equal(loadOf("", "readonly noalias"), "ld.global.b32");
});

Deno.test("a vector moves in the widest accesses that its alignment allows", () => {
  for (const [align, shape, count] of [[16, ".v4", 1], [8, ".v2", 2], [4, "", 4]] as const) {
    const ptx = ours(`define ptx_kernel void @kernel(ptr %data) {
      %v = load <4 x i32>, ptr %data, align ${align}
      %squares = mul <4 x i32> %v, %v
      store <4 x i32> %squares, ptr %data, align ${align}
      ret void
    }`);
    assert.deepEqual(launched(ptx, 4), [1, 4, 9, 16]);
    assert.deepEqual(
      accessesIn(ptx).filter((name) => name.includes("global")).sort(),
      ["ld", "st"].flatMap((verb) => new Array(count).fill(`${verb}.global${shape}.b32`)),
    );
  }
});

ptxTest("neighbouring accesses do not merge across one that may overlap them", (toPtx) => {
  const ptx = toPtx(`define ptx_kernel void @kernel(ptr %data, i32 %pick) {
    %second = getelementptr i32, ptr %data, i64 1
    %third = getelementptr i32, ptr %data, i64 2
    %fourth = getelementptr i32, ptr %data, i64 3
    %picked = getelementptr i32, ptr %data, i32 %pick
    %a = load i32, ptr %data, align 16
    store i32 70, ptr %picked
    %b = load i32, ptr %second
    %sum = add i32 %a, %b
    store i32 %sum, ptr %third, align 8
    %c = load i32, ptr %picked
    store i32 %c, ptr %fourth
    ret void
  }`);
  assert.deepEqual([1, 2].map((pick) => launched(ptx, 4, pick)), [[1, 70, 71, 70], [1, 2, 3, 3]]);
});

/** Reads one element itself, and lends the array to a function that reads another. */
const withTable = (attributes: string, annotations = "") =>
  `define i32 @last(ptr readonly %table) noinline {
    %at = getelementptr i32, ptr %table, i64 99
    %value = load i32, ptr %at
    ret i32 %value
  }
  define ptx_kernel void @kernel(ptr %data, ptr ${attributes} byval([100 x i32]) align 4 %table, i32 %pick) {
    %at = getelementptr i32, ptr %table, i32 %pick
    %picked = load i32, ptr %at
    %last = call i32 @last(ptr %table)
    %sum = add i32 %picked, %last
    store i32 %sum, ptr %data
    ret void
  }
  ${annotations}`;

const UNCOPIED = [
  withTable("readonly"),
  withTable('"nvvm.grid_constant"'),
  withTable("", '!nvvm.annotations = !{!0}\n!0 = !{ptr @kernel, !"grid_constant", !1}\n!1 = !{i32 2}'),
];

Deno.test("a kernel makes no copy of a struct that it only reads, where the processor allows", () => {
  const table = Int32Array.from({ length: 100 }, (_, i) => i * i);
  const copies = (ptx: string) => {
    assert.deepEqual(launched(ptx, 1, table, 7), [49 + 9801]);
    return ptx.includes(".local");
  };
  for (const ir of UNCOPIED) assert(!copies(ours(ir)));
  assert(!copies(ours(UNCOPIED[1], { optLevel: 0 })));
  assert(copies(ours(withTable(""))));
  assert(copies(ours(UNCOPIED[0], { cpu: "sm_60" })));
  assert(copies(ours(UNCOPIED[0], { features: ["+ptx70"] })));
  assert.throws(() => ours(UNCOPIED[1], { features: ["+ptx70"] }), /needs -mattr=\+ptx77/);
});

toolTest("ptxas accepts inferred spaces, and parameters read in place", ["ptxas"], async () => {
  for (const ir of [THROUGH_EVERY_SPACE, UNCOPIED[0]]) await assemble(ours(ir, { features: [] }));
});
