import { ir, jit, jitSession, jitWasm, jitWasmSession, unwrap } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { IS_NATIVE } from "../../support/jit.ts";

const { c } = ir;

function bothTest(name: string, fn) {
  Deno.test(`${name} (native)`, { ignore: !IS_NATIVE }, () => fn(jit, jitSession));
  Deno.test(`${name} (WebAssembly)`, () => fn(jitWasm, jitWasmSession));
}

const POINT = c.struct({ x: c.double, y: c.int });
const MIXED = c.struct({
  flag: c.bool,
  name: c.array(6, c.uint8_t),
  next: c.pointer,
  count: c.unsigned,
  points: c.array(2, POINT),
  big: c.uint64_t,
  small: c.short,
});

bothTest("strings cross in both directions, and either side frees them", async (load) => {
  using program = unwrap(
    await load(`declare ptr @strdup(ptr)  declare void @free(ptr)  @name = constant [3 x i8] c"hi\\00"
    define ptr @swap(ptr %p) { %q = call ptr @strdup(ptr %p)  call void @free(ptr %p)  ret ptr %q }`),
  );
  const copy = program.functions.swap(program.allocateString("\ufeffgrüß 🙂"));
  assert.deepEqual([program.readString(copy), program.readString(program.offset(copy, 3), 2)], ["\ufeffgrüß 🙂", "gr"]);
  assert.deepEqual([program.writeString(copy, "é", 3), program.readString(copy)], [2, "é"]);
  assert.throws(() => program.writeString(copy, "abc", 3), /fits in 3 bytes with its NUL, but it takes 4/);
  assert.deepEqual([program.readString(copy), program.readString(program.addressOf("name"))], ["é", "hi"]);
  assert.equal(program.readString(program.allocateString("")), "");
  program.free(copy);
  program.free(null);
  assert.throws(() => program.functions.swap("text"), /but got "text": copy it with allocateString/);
  assert.throws(() => program.functions.swap([1]), /copy it with allocateArray/);
});

/** `bump` adds one to each number of a `MIXED` but its name, and aims `next` at the struct itself. */
function bumper() {
  const module = new ir.ModuleBuilder();
  const f = module.define("bump", ir.signature(ir.voidType, [ir.ptr]));
  const [p] = f.parameters;
  let value = f.insertValue(f.load(MIXED, p), p, "next");
  for (const path of [["flag"], ["count"], ["points", 1, "y"], ["big"], ["small"]]) {
    value = f.insertValue(value, f.add(f.extractValue(value, ...path), 1), ...path);
  }
  f.store(value, p);
  f.ret();
  const size = module.define("size", ir.signature(ir.i32, []));
  size.ret(size.convert(ir.sizeOf(MIXED), ir.i32));
  return module;
}

async function checkMixed(load, options) {
  using program = unwrap(await load(bumper(), options));
  const points = [{ x: 0.5, y: -1 }, { x: -2, y: 7 }];
  const p = program.allocate(MIXED, {
    flag: false,
    name: "é",
    next: null,
    count: 2 ** 32 - 2,
    points,
    big: 2n ** 63n,
    small: -5,
  });
  program.functions.bump(p);
  const { next, ...rest } = program.read(MIXED, p);
  assert.deepEqual(rest, {
    flag: true,
    name: [0xc3, 0xa9, 0, 0, 0, 0],
    count: 2 ** 32 - 1,
    points: [points[0], { x: -2, y: 8 }],
    big: 2n ** 63n + 1n,
    small: -4,
  });
  assert.deepEqual([program.read(c.bool, next), program.sizeOf(MIXED)], [true, program.functions.size()]);
  return program.sizeOf(MIXED);
}

bothTest("a struct is an object, laid out as the code has it", (load) => checkMixed(load).then(() => {}));

Deno.test("wide pointers give a struct a 64-bit machine's size", async () => {
  assert.deepEqual([await checkMixed(jitWasm), await checkMixed(jitWasm, { widePointers: true })], [64, 72]);
});

bothTest("IR's types and unions are read and written", async (load) => {
  using program = unwrap(
    await load(`@v = global { i8, i128, [2 x i24], <2 x float>, i1, i33 }
    { i8 -1, i128 -2, [2 x i24] [i24 -3, i24 4], <2 x float> <float 1.5, float 2.0>, i1 true, i33 -6 }`),
  );
  const type = ir.struct([
    ir.i8,
    ir.integer(128),
    ir.array(2, ir.integer(24)),
    ir.vector(2, ir.float),
    ir.i1,
    ir.integer(33),
  ]);
  const value = [-1, -2n, [-3, 4], [1.5, 2], true, -6n];
  assert.deepEqual([program.read(type, program.addressOf("v")), program.read(type, program.allocate(type, value))], [
    value,
    value,
  ]);
  const word = c.union({ real: c.float, bits: c.uint32_t }, { align: 256 });
  const p = program.allocate(word, { real: -1 });
  assert.deepEqual(program.read(word, p), { real: -1, bits: 0xbf800000 });
  assert.equal(program.read(c.uint8_t, program.allocate(ir.ptr, p)), 0);
  program.free(p);
  assert.deepEqual(program.readArray(ir.i16, program.allocateArray(ir.i16, 3), 3), [0, 0, 0]);
  assert.deepEqual(program.readArray(ir.i16, program.allocateArray(ir.i16, Uint8Array.of(1, 2)), 2), [1, 2]);
  assert.deepEqual(program.readArray(ir.i16, null, 0), []);
});

bothTest("a value of the wrong shape is named, and changes nothing", async (_, open) => {
  const session = await open();
  const good = [{ x: 1, y: 2 }, { x: 3, y: 4 }];
  const p = session.allocateArray(POINT, good);
  const other = { x: 9, y: 9 };
  for (
    const [use, message] of [
      [() => session.writeArray(POINT, p, [other, { x: 0, y: 0.5 }]), /Expected an integer, but got 0.5, at \[1\]\.y$/],
      [() => session.write(POINT, p, { x: 0 }), /Expected an object with the fields x, y, but got one with x$/],
      [() => session.write(POINT, p, { ...other, z: 0 }), /but got one with x, y, z$/],
      [() => session.write(POINT, p, [0, 0]), /fields x, y, but got an Array of length 2$/],
      [() => session.write(c.array(2, POINT), p, [other]), /an array of length 2, but got an Array of length 1/],
      [() => session.write(c.union({ a: c.int, b: c.int }), p, { a: 1, b: 2 }), /one of the fields a, b/],
      [() => session.write(ir.ptr, p, "text"), /allocateString/],
      [() => session.write(ir.i64, p, "7"), /Expected an integer/],
      [() => session.write(ir.fp128, p, 1), /of type fp128/],
      [() => session.read(p, POINT), /Expected a type with a size/],
      [() => session.read(ir.voidType, p), /but got void/],
      [() => session.readArray(POINT, p), /Expected a count, but got undefined/],
      [() => session.read(POINT, null), /null pointer/],
      [() => session.readString(session.addressOf("missing")), /but got undefined/],
      [() => session.allocateArray(ir.i64, 2 ** 50), /no room/],
    ]
  ) assert.throws(use, message);
  assert.deepEqual(session.readArray(POINT, p, 2), good);
  session[Symbol.dispose]();
  assert.throws(() => session.read(POINT, p), /disposed of/);
});

Deno.test("the helpers follow WebAssembly's memory as it grows, and stay within it", async () => {
  using session = await jitWasmSession();
  const pointers = Array.from({ length: 4 }, (_, i) => session.allocateString(String(i).repeat(1 << 20)));
  assert.deepEqual(pointers.map((p) => session.readString(p, 2)), ["00", "11", "22", "33"]);
  const growing = {
    x: 1,
    get y() {
      return session.memory.grow(1) && 2;
    },
  };
  session.write(POINT, pointers[0], growing);
  assert.deepEqual(session.read(POINT, pointers[0]), { x: 1, y: 2 });
  assert.throws(() => session.read(ir.i64, session.memory.buffer.byteLength - 4), /past the end of the memory/);
  assert.throws(() => session.read(ir.i8, -1), /past the end of the memory/);
});

Deno.test("a typed array is a pointer with bounds", { ignore: !IS_NATIVE }, () => {
  using session = jitSession();
  const bytes = Uint8Array.of(1, 2, 3, 4, 5).subarray(1);
  session.write(ir.i16, bytes, 0x0807);
  assert.deepEqual([...bytes], [7, 8, 4, 5]);
  assert.throws(() => session.read(ir.i64, bytes), /past the end of the typed array/);
  assert.throws(() => session.readString(bytes), /past the end of the typed array/);
  assert.throws(() => session.free(bytes), /block of the heap/);
});

const STRUCTS = [
  [POINT, { x: 1.5, y: -2 }],
  [c.struct({ a: c.float, b: c.float, c: c.float }), { a: 1, b: 2, c: 3 }],
  [c.struct({ only: c.uint8_t }), { only: 200 }],
  [c.struct({ inner: c.struct({ only: c.double }) }), { inner: { only: 0.1 } }],
  [c.struct({ list: c.array(5, c.int64_t) }), { list: [1n, 2n, 3n, 4n, -5n] }],
  [ir.struct([ir.i32, ir.i8]), [-7, 8]],
];

bothTest("structs cross by value, to functions and to callbacks", async (load) => {
  const module = new ir.ModuleBuilder();
  const [imports, seen] = [{}, []];
  STRUCTS.forEach(([struct], i) => {
    const type = (i < 5 ? c : ir).signature(struct, [ir.i8, struct, ir.double, struct]);
    const f = module.define(`f${i}`, type);
    const [n, first, x, second] = f.parameters;
    f.ret(f.call(module.declare(`back${i}`, type), [f.add(n, 1), second, x, first]));
    imports[`back${i}`] = (...args) => (seen.push(args), args[3]);
  });
  using program = unwrap(await load(module, { imports }));
  STRUCTS.forEach(([struct, value], i) => {
    const zeros = program.read(struct, program.allocate(struct));
    assert.deepEqual([program.functions[`f${i}`](-3, value, 0.25, zeros), seen[i]], [value, [-2, zeros, 0.25, value]]);
  });
  assert.throws(() => program.functions.f0(0, undefined, 0, undefined), /an object with the fields x, y/);
});

bothTest("C's integers cross with their signs, and what cannot cross is refused", async (load) => {
  const module = new ir.ModuleBuilder();
  for (const [name, type] of Object.entries({ a: c.unsigned, b: c.size_t, c: c.long, d: c.bool, e: c.longDouble })) {
    const f = module.define(name, c.signature(type, [type]));
    f.ret(f.parameters[0]);
  }
  using program = unwrap(await load(module));
  const { functions } = program;
  assert.deepEqual([functions.a(-1), functions.b(-1), functions.c(-1), functions.d(true)], [
    2 ** 32 - 1,
    2n ** 64n - 1n,
    -1n,
    true,
  ]);
  assert.throws(() => functions.e(1), /Cannot call "e": its type is long double \(long double\)/);
});

bothTest("a session's modules pass structs, and must agree on them", async (_, open) => {
  using session = await open();
  const five = (type) => c.struct({ a: type, b: type, c: type, d: type, e: type });
  function maker(type, a) {
    const module = new ir.ModuleBuilder();
    const f = module.define("make", c.signature(type, []));
    f.ret(f.insertValue(ir.zero(type), a, "a"));
    return module;
  }
  unwrap(session.add(maker(five(c.int), 1)));
  const user = new ir.ModuleBuilder();
  const f = user.define("first", c.signature(c.int, []));
  f.ret(f.extractValue(f.call(user.declare("make", c.signature(five(c.int), []))), "a"));
  unwrap(session.add(user));
  unwrap(session.add(maker(five(c.int), 2)));
  assert.match(session.add(maker(five(c.int64_t), 3)).left.message, /Cannot redefine "@make" as { i64, /);
  assert.deepEqual([session.functions.first(), session.functions.make()], [2, { a: 2, b: 0, c: 0, d: 0, e: 0 }]);
});
