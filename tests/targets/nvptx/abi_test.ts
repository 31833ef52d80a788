import { assert, fc, join } from "../../deps.ts";
import { Device, llc, ours, ptxTest } from "../../support/ptx/harness.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { assertRefused } from "./refused.ts";
import { functionsOf, scalar, type Signature, signatures, struct, vector } from "./signatures.ts";

const SLOTS = 256;
const SAMPLE = fc.sample(signatures, {
  seed: Number(Deno.env.get("SEED") ?? 1),
  numRuns: Number(Deno.env.get("RUNS") ?? 24),
});

function modulesOf(list: Signature[]) {
  const all = list.map(functionsOf), buffers = (rest: string) => ["sent", "seen"].map((name) => `@${name} = ${rest}`);
  return {
    all,
    caller: [...buffers(`global [${SLOTS} x i128] zeroinitializer`), ...all.map(({ caller }) => caller)].join("\n"),
    callee: [
      ...buffers(`external global [${SLOTS} x i128]`),
      "declare void @llvm.va_start.p0(ptr)",
      ...all.map(({ callee }) => callee),
    ].join("\n"),
  };
}

type Compiler = (ir: string) => string;

function crossCall(list: Signature[], compileCaller: Compiler, compileCallee: Compiler) {
  const { all, caller, callee } = modulesOf(list), device = new Device([compileCaller(caller), compileCallee(callee)]);
  const [sent, seen] = ["sent", "seen"].map((name) => device.variable(name));
  const slot = (view: DataView, i: number) =>
    view.getBigUint64(i * 16 + 8, true) << 64n | view.getBigUint64(i * 16, true);
  all.forEach(({ widths, callee }, id) => {
    for (let i = 0; i < SLOTS * 4; i++) sent.setUint32(i * 4, Math.imul(i + id * 977 + 1, 0x9e3779b1) ^ i >> 2, true);
    device.call(`caller${id}`);
    assert.deepEqual(
      widths.map((_, i) => slot(seen, i)),
      widths.map((bits, i) => BigInt.asUintN(bits, slot(sent, i))),
      callee.split("\n")[0],
    );
  });
}

const unoptimized: Compiler = (ir) => ours(ir, { optLevel: 0 });

Deno.test("random signatures cross between our own modules", () => {
  crossCall(SAMPLE, ours, unoptimized);
  crossCall(SAMPLE, unoptimized, ours);
});

/** llc's `va_arg` takes the list's generic address for a local one. So it gets what clang writes instead. */
function withoutVaArg(ir: string) {
  return ir.replace(/(%\w+) = va_arg ptr %list, (\w+)/g, (_, name, type) => {
    const bytes = type === "i32" ? 4 : type === "i128" ? 16 : 8;
    return `${name}.at = load i64, ptr %list
      ${name}.past = add i64 ${name}.at, ${bytes - 1}
      ${name}.aligned = and i64 ${name}.past, -${bytes}
      ${name}.next = add i64 ${name}.aligned, ${bytes}
      store i64 ${name}.next, ptr %list
      ${name}.pointer = inttoptr i64 ${name}.aligned to ptr
      ${name} = load ${type}, ptr ${name}.pointer`;
  });
}

toolTest("random signatures cross to and from llc's code", ["llc-22"], () => {
  crossCall(SAMPLE, ours, (ir) => llc(withoutVaArg(ir)));
  crossCall(SAMPLE, llc, ours);
});

toolTest("declares each parameter with llc's size and alignment", ["llc-22"], () => {
  const { callee } = modulesOf(SAMPLE),
    kernels = SAMPLE.map(({ named }, id) => {
      const usual = named.filter(({ shape }) => !/^i(24|48)$/.test(shape.text));
      const list = usual.map(({ shape, attributes }) =>
        `${attributes.startsWith("byval") ? "ptr" : shape.text} ${attributes}`
      );
      return `define ptx_kernel void @kernel${id}(${[
        ...list,
        "ptr addrspace(1) align 16",
        "ptr addrspace(3)",
      ]}) { ret void }`;
    });
  const ir = [callee, ...kernels].join("\n");
  const declarations = (ptx: string) =>
    ptx.replace(/\/\/.*/g, "").match(/\.visible \.(func|entry)[^;{]*\{/g)!.map((head) =>
      head.replace(/\$param\d+|\w+_param_\d+|\$return|func_retval0|\s/g, "")
    );
  assert.deepEqual(declarations(ours(ir)), declarations(llc(ir)));
});

toolTest("nvlink joins our modules with llc's", ["llc-22", "ptxas", "nvlink"], () =>
  inFolder(async (folder) => {
    const list = SAMPLE.slice(0, 6), { caller, callee } = modulesOf(list);
    const main = `define ptx_kernel void @main() { ${
      list.map((_, id) => `call void @caller${id}()`).join("\n")
    } ret void }`;
    for (const [first, second] of [[ours, llc], [llc, ours]] as Compiler[][]) {
      const objects = await Promise.all([first(`${caller}\n${main}`), second(callee)].map(async (ptx, i) => {
        const file = join(folder, `${i}`);
        await Deno.writeTextFile(`${file}.ptx`, ptx);
        await execute(["ptxas", "-c", "-O0", "-arch=sm_80", `${file}.ptx`, "-o", `${file}.cubin`]);
        return `${file}.cubin`;
      }));
      await execute(["nvlink", "-arch=sm_80", ...objects, "-o", join(folder, "linked.cubin")]);
    }
  }));

Deno.test("types that llc cannot pass cross too", () => {
  const odd = [vector(8, "i1"), vector(3, "i4"), vector(2, "i24"), vector(3, "i24"), vector(2, "i128"), scalar("i65")];
  const list = [...odd, struct([scalar("i8"), ...odd], true)].flatMap((shape) =>
    [false, true].map((isIndirect) => ({ named: [{ shape, attributes: "" }], result: shape, isIndirect }))
  );
  crossCall(list, ours, unoptimized);
  crossCall(list, unoptimized, ours);
});

ptxTest("the sender extends a narrow integer to 32 bits", (toPtx) => {
  const seen: bigint[][] = [];
  const device = new Device(
    toPtx(`declare void @take(i8 signext, i16 zeroext, i1 signext, i1 zeroext)
      define signext i8 @pass(i32 %x) {
        %byte = trunc i32 %x to i8
        %short = trunc i32 %x to i16
        %bit = trunc i32 %x to i1
        call void @take(i8 signext %byte, i16 zeroext %short, i1 signext %bit, i1 zeroext %bit)
        ret i8 %byte
      }`),
    { take: (values) => void seen.push(values) },
  );
  assert.equal(device.call("pass", 0x1234f681), 0xffffff81n);
  assert.deepEqual(seen, [[0xffffff81n, 0xf681n, 0xffffffffn, 1n]]);
});

Deno.test("reads only the parameters that it uses, with vector loads", () => {
  const ptx = ours(`define float @f(i64 %unused, <4 x float> %v, [4 x i64] %spare) {
    %sum = call float @llvm.vector.reduce.fadd.v4f32(float 0.0, <4 x float> %v)
    ret float %sum
  }
  declare float @llvm.vector.reduce.fadd.v4f32(float, <4 x float>)`);
  assert.deepEqual(ptx.match(/ld\.param\S*/g), ["ld.param.v4.b32"]);
  assert.equal(new Device(ptx).call("f", 0, Float32Array.of(1, 2, 4, 9), new Uint8Array(32)), 0x41800000n);
});

ptxTest("kernels take narrow scalars, vectors and structs", (toPtx) => {
  const device = new Device(toPtx(`
    define ptx_kernel void @k(ptr %out, i1 %a, i8 %b, i16 %c, half %d, <3 x i8> %e, {i8, i32} %f) {
      %a1 = zext i1 %a to i32
      %b1 = sext i8 %b to i32
      %c1 = zext i16 %c to i32
      %d1 = fptosi half %d to i32
      %e0 = extractelement <3 x i8> %e, i32 2
      %e1 = zext i8 %e0 to i32
      %f1 = extractvalue {i8, i32} %f, 1
      ${
    [..."abcdef"].map((x, i) => `%p${i} = getelementptr i32, ptr %out, i32 ${i} store i32 %${x}1, ptr %p${i}`).join(
      "\n",
    )
  }
      ret void
    }`));
  const out = new Int32Array(6);
  device.launch("k", {}, device.share(out), 1, -3, -2, 0x4500, Uint8Array.of(1, 2, 200), Int32Array.of(1, 77));
  assert.deepEqual([...out], [1, -3, 65534, 5, 200, 77]);
});

for (const length of [4, 100]) {
  const copy = `ptr byval([${length} x i32]) align 4`;
  const numbers = () => Int32Array.from({ length }, (_, i) => i * 10);

  ptxTest(`a byval array of ${length} is the callee's own copy`, (toPtx) => {
    const device = new Device(toPtx(`
      define i32 @bump(${copy} %array, i32 %i) noinline {
        %at = getelementptr i32, ptr %array, i32 %i
        store i32 5, ptr %at
        %second = getelementptr i32, ptr %array, i32 1
        %value = load i32, ptr %second
        ret i32 %value
      }
      define i32 @twice(ptr %array) {
        %changed = call i32 @bump(${copy} %array, i32 1)
        %kept = call i32 @bump(${copy} %array, i32 2)
        %sum = add i32 %changed, %kept
        ret i32 %sum
      }`));
    assert.equal(device.call("twice", device.share(numbers())), 15n);
  });

  ptxTest(`a kernel reads, writes and lends byval arrays of ${length}`, (toPtx) => {
    const device = new Device(toPtx(`
      define i32 @peek(ptr %at) noinline { %value = load i32, ptr %at  ret i32 %value }
      define ptx_kernel void @k(ptr %out, ${copy} %read, ${copy} %written, ${copy} readonly "nvvm.grid_constant" %lent) {
        %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        %p = getelementptr i32, ptr %read, i32 %i
        %a = load i32, ptr %p
        %q = getelementptr i32, ptr %written, i32 %i
        store i32 1, ptr %q
        %b = load i32, ptr %written
        %r = getelementptr i32, ptr %lent, i32 %i
        %c = call i32 @peek(ptr %r)
        %ab = add i32 %a, %b
        %sum = add i32 %ab, %c
        %to = getelementptr i32, ptr %out, i32 %i
        store i32 %sum, ptr %to
        ret void
      }
      declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()`));
    const out = new Int32Array(4);
    device.launch("k", { block: 4 }, device.share(out), numbers(), numbers(), numbers());
    assert.deepEqual([...out], [1, 20, 40, 60]);
  });
}

ptxTest("recursion keeps each frame, and a call may disagree with its callee's type", (toPtx) => {
  const device = new Device(toPtx(`
    define i32 @sum(i32 %n) {
      %own = alloca i32
      store volatile i32 %n, ptr %own
      %done = icmp eq i32 %n, 0
      br i1 %done, label %stop, label %deeper
    stop:
      ret i32 0
    deeper:
      %less = sub i32 %n, 1
      %rest = call i32 @sum(i32 %less)
      %kept = load volatile i32, ptr %own
      %total = add i32 %rest, %kept
      ret i32 %total
    }
    define i32 @careless(i1 %never) {
      br i1 %never, label %wrong, label %narrow
    wrong:
      call void @sum(double 1.0, i32 2)
      ret i32 -1
    narrow:
      %total = call i32 @sum(i8 zeroext 10)
      ret i32 %total
    }`));
  assert.equal(device.call("careless", 0), 55n);
});

ptxTest("vprintf takes the list of a variadic function, and of its copy", (toPtx) => {
  const device = new Device(toPtx(`
    @format = private constant [14 x i8] c"%d %.1f %lld\\0A\\00"
    declare i32 @vprintf(ptr, ptr)
    declare void @llvm.va_start.p0(ptr)
    declare void @llvm.va_copy.p0(ptr, ptr)
    define void @print(ptr %format, ...) noinline {
      %list = alloca ptr
      %copy = alloca ptr
      call void @llvm.va_start.p0(ptr %list)
      call void @llvm.va_copy.p0(ptr %copy, ptr %list)
      %buffer = load ptr, ptr %copy
      call i32 @vprintf(ptr %format, ptr %buffer)
      ret void
    }
    define void @main(ptr %pair) {
      call void (ptr, ...) @print(ptr @format, i32 -1, double 2.5, i64 30000000000)
      call void (ptr, ...) @print(ptr @format, i32 4, ptr byval({double, i64}) align 8 %pair)
      ret void
    }`));
  device.call("main", device.share(BigInt64Array.of(0x3ff8n << 48n, -7n)));
  assert.equal(device.output, "-1 2.5 30000000000\n4 1.5 -7\n");
});

ptxTest("dynamic allocas are aligned, distinct and freed", (toPtx) => {
  const seen: bigint[][] = [];
  const device = new Device(
    toPtx(`declare void @note(ptr, ptr, i8)
      declare ptr @llvm.stacksave.p0()
      declare void @llvm.stackrestore.p0(ptr)
      define void @f(i32 %n) {
      entry:
        br label %loop
      loop:
        %i = phi i32 [0, %entry], [1, %loop]
        %mark = call ptr @llvm.stacksave.p0()
        %a = alloca i8, i32 %n, align 64
        %b = alloca i8, i32 %n
        store volatile i8 1, ptr %a
        store volatile i8 2, ptr %b
        %kept = load volatile i8, ptr %a
        call void @note(ptr %a, ptr %b, i8 zeroext %kept)
        call void @llvm.stackrestore.p0(ptr %mark)
        %again = icmp eq i32 %i, 0
        br i1 %again, label %loop, label %done
      done:
        ret void
      }`),
    { note: (values) => void seen.push(values) },
  );
  device.call("f", 13);
  assert.deepEqual([seen[0][0] % 64n, seen[0][2], seen[1]], [0n, 1n, seen[0]]);
});

Deno.test("refuses what PTX's calls cannot do", () => {
  assertRefused("define ptx_kernel i32 @k() { ret i32 0 }", /kernel "@k": it returns a value/);
  assertRefused("define ptx_kernel void @k(...) { ret void }", /it is variadic/);
  assertRefused("declare ptx_kernel void @k() define void @f() { call void @k() ret void }", /call the kernel "@k"/);
  assertRefused("define swiftcc void @f() { ret void }", /convention "swiftcc"/);
  assertRefused("define void @f(ptr %p) { call void %p(ptr byval([2000000 x i8]) %p) ret void }", /limit is 1 MiB/);
});
