import {
  compile,
  CompileCache,
  compileParallel,
  formatError,
  ir,
  jit,
  jitWasm,
  stockTarget,
  unwrap,
} from "../../../../../mod.ts";
import { assert, join } from "../../../../deps.ts";
import { everyMachine, execute, inFolder, machineFor, toolTest } from "../../../../support/toolchain.ts";
import { ourHalf } from "./programs.ts";
import { randomCases } from "./signatures.ts";

const { c, i32, i64, signature } = ir;

const hasNativeJit = Deno.build.os === "linux";

/** What `go` gives in each JIT that runs here. */
async function assertGives(module: ir.ModuleBuilder, expected: unknown) {
  for (const optLevel of [0, 2] as const) {
    using wasm = unwrap(await jitWasm(module, { optLevel }));
    assert.equal(wasm.functions.go(), expected);
    if (!hasNativeJit) continue;
    using native = unwrap(jit(module, { optLevel }));
    assert.equal(native.functions.go(), expected);
  }
}

function refusal(module: ir.ModuleBuilder, triple: string) {
  const result = compile(module, { triple });
  return result._tag === "Left" ? formatError(result.left) : assert.fail("It compiled");
}

/** A module whose `go` calls a declared function with zeros. */
function calling(type: ir.FunctionType, varargs: ir.Type[] = [], options = {}) {
  const module = new ir.ModuleBuilder();
  const f = module.define("go", signature(ir.voidType, []));
  f.call(module.declare("other", type, options), [...type.parameters, ...varargs].map(ir.zero));
  f.ret();
  return module;
}

const Pair = ir.struct([i32, i32]);

Deno.test("div works with a plain struct", async () => {
  const module = new ir.ModuleBuilder(), f = module.define("go", signature(i32, []));
  f.ret(f.extractValue(f.call(module.declare("div", signature(Pair, [i32, i32])), [17, 5]), 1));
  await assertGives(module, 2);
});

Deno.test("ldiv works with C's types, and the prototype converts its arguments", async () => {
  const module = new ir.ModuleBuilder(), f = module.define("go", signature(i32, []));
  const ldiv = module.declare("ldiv", c.signature(c.struct({ quot: c.long, rem: c.long }), [c.long, c.long]));
  const result = f.call(ldiv, [ir.constant(i32, -17), 5]);
  f.ret(f.convert(f.add(f.mul(f.extractValue(result, "quot"), 10), f.extractValue(result, "rem")), i32));
  await assertGives(module, -32);
});

Deno.test("intptr is as wide as a pointer on each target", async () => {
  const module = new ir.ModuleBuilder(), f = module.define("go", signature(i32, []));
  f.ret(f.convert(f.lshr(ir.constant(ir.intptr, -1), f.sub(f.mul(ir.sizeOf(ir.ptr, ir.intptr), 8), 3)), i32));
  await assertGives(module, 7);
  assert.deepEqual(["avr", "i686", "s390x"].map((triple) => c.layoutOf(ir.intptr, { triple }).size), [2, 4, 8]);
});

Deno.test("constants, variables and plain structs keep C's padding and alignment", async () => {
  const Aligned = c.struct({ value: c.short }, { align: 32 });
  const Outer = ir.struct([c.char, ir.array(2, Aligned), c.union({ byte: c.uint8_t, word: c.uint32_t })]);
  const module = new ir.ModuleBuilder(), f = module.define("go", signature(i32, []));
  module.variable("before", ir.i8);
  const outer = module.variable("outer", Outer, { value: [1, [[2], [300]], ir.zero(Outer.fields[2])] });
  f.store(ir.constant(c.uint32_t, 0x01020304), f.fieldPointer(Outer, outer, 2, "word"));
  const terms = [
    f.load(c.short, f.elementPointer(ir.i8, outer, [64])),
    f.extractValue(f.get(outer), 2, "byte"),
    ...[outer, f.variable(Outer)].map((address) => f.urem(f.convert(address, ir.intptr), 32)),
    ir.sizeOf(Outer),
  ];
  f.ret(terms.map((term) => f.convert(term, i32)).reduce((a, b) => f.add(a, b)));
  await assertGives(module, 300 + 4 + 128);
});

Deno.test("a definition completes a declaration", async () => {
  const module = new ir.ModuleBuilder(), type = signature(i32, [i32]);
  const later = module.declare("later", type, { convention: "fastcc" });
  const count = module.variable("count", i32, { declared: true });
  const f = module.define("go", signature(i32, []));
  f.ret(f.call(later, [f.get(count)]));

  assert.throws(() => module.define("later", signature(i64, [i32])), /"@later" has type i32 \(i32\), not i64/);
  assert.throws(() => module.define("later", type, { convention: "ccc" }), /in another way than its declaration/);
  assert.throws(() => module.variable("later", i32), /has "@later" already/);
  assert.throws(() => module.variable("count", i32, { threadLocal: true }), /in another way than its declaration/);
  const g = module.define("later", type, { linkage: "internal" });
  g.ret(g.add(g.parameters[0], 1));
  assert.equal(g.address, later);
  assert.equal(module.variable("count", i32, { value: 41 }), count);
  assert.throws(() => module.define("later", type), /has "@later" already/);
  await assertGives(module, 42);
});

Deno.test("tail calls hand structs on", async () => {
  const Triple = ir.struct([i64, i64, i64]);
  for (const [type, tail] of [[Triple, "tail"], [Triple, "musttail"], [Pair, "musttail"]] as const) {
    const module = new ir.ModuleBuilder(), shape = signature(type, [i32]);
    const [inner, outer] = ["inner", "outer"].map((name) => module.define(name, shape));
    inner.ret(inner.insertValue(ir.zero(type), inner.convert(inner.parameters[0], type.fields[1]), 1));
    outer.ret(outer.call(inner.address, [outer.add(outer.parameters[0], 1)], { tail }));
    const f = module.define("go", signature(i32, []));
    f.ret(f.convert(f.extractValue(f.call(outer.address, [8]), 1), i32));
    if (tail === "tail") await assertGives(module, 9);
    if (!hasNativeJit) continue;
    using program = unwrap(jit(module));
    assert.equal(program.functions.go(), 9);
  }
});

const host = machineFor("x86_64");

async function runLinked(modules: (ir.ModuleBuilder | string)[], source = "", options = {}) {
  return await inFolder(async (folder) => {
    const [companion, program] = ["theirs.cc", "program"].map((name) => join(folder, name));
    const objects = modules.map((module, i) => {
      const path = join(folder, `${i}.o`);
      Deno.writeFileSync(path, unwrap(compile(module, { fileType: "obj", triple: host.machine.triple, ...options })));
      return path;
    });
    await Deno.writeTextFile(companion, source);
    await execute([host.programs[0], ...objects, companion, "-lstdc++", "-o", program]);
    return await execute([...host.runner, program]);
  });
}

function printing(module: ir.ModuleBuilder, f: ir.FunctionBuilder, format: string, values: ir.Value[]) {
  f.call(module.declare("printf", c.signature(c.int, [c.pointer], { variadic: true })), [
    module.string(format),
    ...values,
  ]);
  f.ret(0);
}

toolTest("modules pass aggregates to each other, and to text with LLVM's meaning", host.programs, async () => {
  const Odd = ir.struct([ir.i1, ir.struct([]), ir.integer(24), ir.float]), Row = ir.array(3, i32);
  const type = signature(Pair, [Odd, Row, ir.vector(4, i32)]);
  const [first, second] = [new ir.ModuleBuilder(), new ir.ModuleBuilder()];
  const g = second.define("built", type);
  const sum = g.add(g.convert(g.extractValue(g.parameters[0], 2), i32), g.extractValue(g.parameters[1], 2));
  g.ret(g.insertValue(ir.zero(Pair), g.add(sum, g.extractElement(g.parameters[2], 3)), 1));

  const f = first.define("main", signature(i32, []));
  const overflow = first.declare("llvm.sadd.with.overflow.i32", signature(ir.struct([i32, ir.i1]), [i32, i32]));
  printing(
    first,
    f,
    "%d %d %d %d",
    [
      f.call(first.declare("built", type), [[true, [], 100, 1.5], [1, 2, 20], 3]),
      f.call(first.declare("text", signature(Pair, []), { structs: "llvm" })),
      f.call(first.declare("fast", signature(Pair, []), { convention: "fastcc" })),
      f.call(overflow, [0x7fffffff, 1]),
    ].map((whole) => f.extractValue(whole, 1)),
  );
  const text = `define {i32, i32} @text() { ret {i32, i32} {i32 1, i32 4} }
    define fastcc {i32, i32} @fast() { ret {i32, i32} {i32 1, i32 5} }`;
  assert.equal(await runLinked([first, second, text]), "123 4 5 1");
});

toolTest("a plain struct goes as in C beside sret and byval", host.programs, async () => {
  const module = new ir.ModuleBuilder(), f = module.define("main", signature(i32, []));
  const Big = ir.array(3, i64), Wide = ir.struct([i64, i32, i32]);
  const mix = module.declare("mix", signature(ir.voidType, [ir.ptr, ir.ptr, i32, i32, i32, Wide]), {
    parameters: { 0: { sret: true }, 1: { byval: Big } },
  });
  const room = f.variable(Big);
  f.call(mix, [room, module.variable("big", Big, { value: [0, 0, 40] }), 0, 0, 0, [0, 0, 2]]);
  printing(module, f, "%lld", [f.load(i64, room)]);
  const source = `struct Big { long v[3]; }; struct Wide { long a; int b, c; };
    extern "C" Big mix(Big big, int, int, int, Wide wide) { return {{big.v[2] + wide.c}}; }`;
  assert.equal(await runLinked([module], source), "42");
});

toolTest("an invoke gives a struct, also to a phi and with debug information", host.programs, async () => {
  const Small = c.struct({ x: c.int, y: c.float }), Large = c.struct({ pad: c.array(5, c.long), x: c.int });
  const module = new ir.ModuleBuilder();
  const personality = module.declare("__gxx_personality_v0", signature(i32, [], { variadic: true }));
  const results = [Small, Large].map((type, i) => {
    const f = module.define(`try${i}`, c.signature(c.int, [type]), { personality, source: { file: "a.toy", line: 1 } });
    f.showValue("given", f.parameters[0], { parameter: 0 });
    f.at(2);
    const [done, caught] = [f.block(), f.block()], entry = f.currentBlock;
    const doubled = f.invoke(module.declare(`twice${i}`, c.signature(type, [type])), f.parameters, done, caught);
    f.moveTo(caught);
    f.landingPad({ catches: [null] });
    f.jump(done);
    f.moveTo(done);
    const { value } = f.phi(type).add(doubled, entry).add(ir.zero(type), caught);
    f.showValue("got", value);
    f.ret(f.extractValue(value, "x"));
    return [21, -1].map((x) => (main) => main.call(f.address, [main.insertValue(ir.poison(type), x, "x")]));
  });
  const main = module.define("main", c.signature(c.int, []));
  printing(module, main, "%d %d %d %d", results.flat().map((call) => call(main)));
  const source = `struct Small { int x; float y; }; struct Large { long pad[5]; int x; };
    template <class T> T twice(T t) { if (t.x < 0) throw 1; t.x *= 2; return t; }
    extern "C" Small twice0(Small t) { return twice(t); }
    extern "C" Large twice1(Large t) { return twice(t); }`;
  for (const optLevel of [0, 3]) assert.equal(await runLinked([module], source, { optLevel }), "42 0 42 0");
  assert.match(module.toString(), /DW_TAG_member, name: "x".*offset: 320/);
  assert.match(module.toString({ triple: "i686-linux-gnu" }), /DW_TAG_member, name: "x".*offset: 160/);
});

everyMachine({ also: ["ppc64le"] })(
  "varargs are promoted, and char and long double are the target's",
  async (machine) => {
    const module = new ir.ModuleBuilder(), f = module.define("main", c.signature(c.int, []));
    const char = ir.constant(c.char, 200);
    printing(module, f, "%d %d %.0f %d %.1f %.0Lf", [
      char,
      f.convert(char, i32),
      f.convert(char, ir.double),
      ir.constant(c.uint8_t, 200),
      ir.constant(c.float, 1.5),
      ir.constant(c.longDouble, 2n ** 60n + 1n),
    ]);
    const plain = machine.name === "x86_64" || ["i386", "mipsel", "sparc64"].includes(machine.name) ? -56 : 200;
    const large = ["arm", "thumb", "mipsel"].includes(machine.name) ? 2n ** 60n : 2n ** 60n + 1n;
    const printed = await machine.run(module.toString({ triple: machine.triple }));
    assert.equal(printed, `${plain} ${plain} ${plain} 200 1.5 ${large}`);
  },
);

toolTest("the text for a target is IR that llvm-as accepts", ["llvm-as-22"], () =>
  inFolder(async (folder) => {
    for (const triple of ["x86_64-linux-gnu", "aarch64", "armv7a-linux-gnueabihf", "riscv32", "sparc64", "ppc64le"]) {
      const path = join(folder, "module.ll");
      await Deno.writeTextFile(path, ourHalf(randomCases(7, 6, { target: { triple } }).cases).toString({ triple }));
      await execute(["llvm-as-22", path, "-o", join(folder, "module.bc")]);
    }
  }));

Deno.test("workers and the cache give the same code for each target", async () => {
  const module = ourHalf(randomCases(3, 3, { target: { triple: "i686" }, without: ["long", "void *"] }).cases);
  const cache = new CompileCache();
  for (const triple of ["i686-linux-gnu", "riscv32"]) {
    const expected = unwrap(compile(module, { triple }));
    assert.equal(unwrap(await compileParallel(module, { triple, cache })), expected);
    if (triple === "riscv32") assert.equal(unwrap(await compileParallel(module, { triple, jobs: 2 })), expected);
  }
});

Deno.test("text says which target it is for, unless it suits them all", () => {
  const module = calling(signature(Pair, []));
  assert.match(module.toString(), /target triple = "x86_64/);
  assert.match(module.toString({ triple: "s390x" }), /declare void @other\(ptr sret/);
  assert.throws(() => module.toString(stockTarget("s390x").dataLayout), /give toString a target/);
  module.define("other", signature(Pair, [])).ret([1, 2]);
  assert.match(module.toString(), /^\s*define void @go[^]*define \{ i32, i32 \} @other/);
});

Deno.test("what a target's C cannot do is refused by name", () => {
  const variadic = c.signature(ir.voidType, [c.int], { variadic: true });
  const withVector = signature(ir.struct([ir.vector(2, ir.float), i32]), []);
  assert.match(refusal(calling(c.signature(c.int, [])), "nvptx64"), /C's types on nvptx64.*not described.*"@go"/);
  assert.match(refusal(calling(c.signature(c.int, [])), "i686-unknown-freebsd"), /not described for this system/);
  assert.match(refusal(calling(c.signature(c.double, [])), "avr"), /has 32 bits, so use ir.c.float/);
  assert.match(refusal(calling(c.signature(ir.i128, [])), "riscv32"), /has no such integer/);
  assert.match(refusal(calling(variadic, [Pair]), "msp430"), /aggregate as a vararg on MSP430/);
  assert.match(refusal(calling(variadic, [Pair]), "hexagon"), /8 bytes that is aligned to 4 as a vararg/);
  assert.match(refusal(calling(variadic, [ir.struct([i64], { packed: true })]), "wasm32"), /struct of one scalar/);
  assert.match(refusal(calling(variadic, [ir.half]), "x86_64"), /half as a vararg/);
  const Floats = c.struct({ x: c.double, y: c.double }, { align: 16 });
  assert.match(refusal(calling(variadic, [Floats]), "arm64-apple-macosx"), /over-aligned floats/);
  assert.match(refusal(calling(withVector), "x86_64"), /struct with <2 x float> in it to "@other".*structs: "llvm"/);
  assert.match(unwrap(compile(calling(withVector, [], { structs: "llvm" }))), /other/);
  assert.match(unwrap(compile(calling(signature(Pair, [])), { triple: "nvptx64" })), /other/);
  for (const triple of ["i686-unknown-freebsd", "i686-unknown-openbsd", "bpfel"]) {
    assert.match(refusal(calling(signature(Pair, [])), triple), /Cannot pass a struct as C does.*"@other"/);
  }

  const module = new ir.ModuleBuilder();
  module.variable("large", c.int, { value: 70000 });
  assert.match(refusal(module, "avr"), /int cannot hold 70000: it has 16 bits/);
});

Deno.test("a wrong description throws at once", () => {
  const Point = c.struct({ x: c.int }, { name: "Point" });
  const f = new ir.ModuleBuilder().define("f", c.signature(i32, [Point]));
  assert.throws(() => f.extractValue(f.parameters[0], "z"), /%Point has no field "z"/);
  assert.throws(() => f.ret(f.extractValue(f.parameters[0], "x")), /the function returns i32/);
  assert.throws(() => c.signature(c.int, [c.array(2, c.int)]), /no array by value/);
  assert.throws(() => c.struct({}), /needs a field/);
  assert.throws(() => c.struct({ v: ir.vector(4, i32) }), /is like <4 x i32>/);
  assert.throws(() => ir.constant(c.union({ a: c.int }), [1]), /A union has no literal/);
  assert.throws(() => calling(c.signature(c.int, []), [], { convention: "fastcc" }), /has C's convention/);
});
