/** A built module is never parsed, so its printed text is an oracle for all that can be done with it. */

import { compile, CompileCache, ir, trace, unwrap } from "../../../../mod.ts";
import { assert, fc } from "../../../deps.ts";
import { everything } from "./samples.ts";

const { i8, i16, i32, i64, double, ptr, voidType, signature } = ir;

const PAIR = ir.struct([i8, i64]);
const TYPES = [i8, i16, i32, i64, ir.i128, double, ptr, ir.vector(4, i32), PAIR, ir.array(40, i32)];

/** Its alignments and the passing of its arguments are all left for the compile to work out. */
function shuffler({ types, align, attributes, passing }) {
  const module = new ir.ModuleBuilder(), f = module.define("f", signature(voidType, [ptr]), { attributes, align });
  const takes = module.declare("takes", signature(i8, [i8, ptr]), {
    attributes,
    result: { extension: "zeroext" },
    parameters: [{ extension: "signext" }, passing],
  });
  types.forEach((type, i) => {
    const global = module.variable(`g${i}`, type), local = f.variable(type, { align });
    module.variable(`p${i}`, ir.array(2, ptr), { value: [global, f.address] });
    f.set(local, f.load(type, f.parameters[0], { volatile: i % 2 === 0 }));
    f.atomicUpdate("add", global, f.call(takes, [f.load(i8, global), local], { parameters: { 1: { align } } }));
    f.set(global, f.get(local));
  });
  f.ret();
  return module;
}

const TRIPLES = ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "s390x-linux-gnu", "msp430", "wasm32"];

Deno.test("a built module compiles as its text does, errors included", () => {
  assert.equal(compile(everything())._tag, "Right");
  for (const triple of [...TRIPLES, "nvptx64"]) {
    for (const optLevel of [0, 2]) {
      const module = everything(), options = { triple, optLevel, verify: true };
      assert.deepEqual(compile(module, options), compile(String(module), options));
    }
  }
  const plans = fc.record({
    types: fc.array(fc.constantFrom(...TYPES), { minLength: 1, maxLength: 3 }),
    align: fc.constantFrom(undefined, 1, 32),
    attributes: fc.constantFrom({}, { nonlazybind: "" }, { align: "64", cold: "" }),
    passing: fc.constantFrom({}, { byval: PAIR }, { byval: PAIR, align: 16 }, { sret: true }),
  });
  fc.assert(
    fc.property(plans, fc.constantFrom(...TRIPLES), fc.constantFrom(0, 2), (plan, triple, optLevel) => {
      const module = shuffler(plan), options = { triple, optLevel, relocationModel: "pic" };
      assert.equal(unwrap(compile(module, options)), unwrap(compile(String(module), options)));
    }),
    { seed: 1, numRuns: 60 },
  );
});

Deno.test("a refusal names the line of the printed module, and so does a trace", () => {
  const module = everything(), f = module.define("bad", signature(voidType, [i32]));
  const next = f.block();
  f.switch(f.parameters[0], [[1, next]], next);
  f.moveTo(next);
  f.ret(f.call(module.declare("llvm.unheard.of", signature(voidType, []))));
  const { left } = compile(module);
  assert.equal(left.sourceLine, "  call void @llvm.unheard.of()");
  assert.deepEqual([String(module).split("\n")[left.line - 1], left.column], [left.sourceLine, 3]);
  assert.deepEqual(unwrap(trace(module)), unwrap(trace(String(module))));
});

Deno.test("a source is not touched by later calls of its builder", () => {
  const module = new ir.ModuleBuilder(), variable = module.variable("v", i32, { value: 1 });
  const source = module.toSource();
  module.initialize(variable, 2);
  module.variable("later", i32);
  const { globals } = source.read({ layoutFor: () => "" });
  assert.deepEqual(globals.map(({ initializer }) => initializer.value), [1n]);
  assert.equal(source.listing().text, "@v = global i32 1\n");
});

Deno.test("the cache recompiles just the built functions that an edit reaches", () => {
  function build({ field = i8, value = 1, extension = undefined, result = 0 }) {
    const module = new ir.ModuleBuilder(), record = ir.struct([ir.struct([field], { name: "inner" }), i8]);
    const table = module.variable("table", i32, { value, constant: true, linkage: "internal" });
    const link = module.variable("link", ptr, { value: table, constant: true, linkage: "internal" });
    const callee = module.declare("callee", signature(i32, [i8]), { parameters: [{ extension }] });
    const bodies = [
      (f) => f.load(i32, f.elementPointer(record, f.parameters[0], [0, 1])),
      (f) => f.load(i32, f.get(link)),
      (f) => f.call(callee, [-1]),
      () => result,
    ];
    bodies.forEach((body, i) => {
      const f = module.define(`f${i}`, signature(i32, [ptr]));
      f.ret(body(f));
    });
    return module;
  }
  for (const edit of [{ field: i64 }, { value: 2 }, { extension: "signext" }, { result: 7 }]) {
    const cache = new CompileCache();
    compile(build({}), { cache });
    assert.equal(unwrap(compile(build(edit), { cache })), unwrap(compile(build(edit))));
    assert.deepEqual([cache.hits, cache.misses], [3, 5]);
  }
});

Deno.test("a built type that text cannot hold is a mistake", () => {
  const compiling = (...types) => () => {
    const module = new ir.ModuleBuilder();
    types.forEach((type, i) => module.variable(`v${i}`, type));
    compile(module);
  };
  assert.throws(compiling(ir.struct([i8], { name: "s" }), ir.struct([i16], { name: "s" })), /Two structs are named/);
  assert.throws(compiling(Array(300).fill().reduce((type) => ir.array(1, type), i8)), /limit on the nesting/);
});
