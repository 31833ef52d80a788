import { ir, jitWasm, unwrap } from "../../../../mod.ts";
import { assert, fc, join } from "../../../deps.ts";
import { execute, inFolder, toolTest } from "../../../support/toolchain.ts";
import { everything } from "./samples.ts";

const { i1, i8, i32, i64, double, float, ptr, voidType, signature } = ir;

function start(result: ir.Type = i32, parameters: ir.Type[] = [i32, double], options?: ir.ModuleOptions) {
  const module = new ir.ModuleBuilder(options), f = module.define("f", signature(result, parameters));
  return { module, f, x: f.parameters[0], y: f.parameters[1] };
}

toolTest("llvm-as accepts what is built", ["llvm-as-22"], () =>
  inFolder(async (folder) => {
    await Deno.writeTextFile(join(folder, "all.ll"), everything().toString());
    await execute(["llvm-as-22", join(folder, "all.ll")]);
  }));

Deno.test("a mistake throws at the call that made it, and leaves the module usable", () => {
  const { module, f, x, y } = start(), other = start(), block = f.block(), variable = f.variable(i8);
  const mistakes: [() => unknown, RegExp][] = [
    [() => f.add(x, y), /two integers of one type \(operands: i32, double\)/],
    [() => f.add(x, 1.5), /i32 cannot hold 1.5/],
    [() => f.add(1, 2), /Cannot tell the type of 1/],
    [() => f.add(x, 1, "exact"), /add cannot be exact/],
    [() => f.add(x, other.x), /belongs to another function/],
    [() => f.call(other.f.address, [1, 2]), /belongs to another module/],
    [() => f.call(f.address, [x]), /cannot take 1 arguments/],
    [() => f.call(f.address, [y, y]), /argument 1 has type double, not i32/],
    [() => f.call(variable), /must give the callee's type/],
    [() => f.icmp("olt", x, x), /no condition "olt"/],
    [() => f.set(variable, x), /holds i8, not i32/],
    [() => f.set(variable, 256), /i8 cannot hold 256/],
    [() => f.load(i32, x), /address must be a pointer/],
    [() => f.load(i32, variable, { align: 3 }), /power of two/],
    [() => f.cast("zext", x, i8), /cannot give i8/],
    [() => f.floatCast(x, double), /No float cast/],
    [() => f.extractValue(ir.zero(ir.struct([i8])), 1), /from 0 to 0, not 1/],
    [() => f.elementPointer(ir.struct([i8]), variable, [0, x]), /constant i32 must name a field/],
    [() => f.branch(x, block, block), /must be an i1/],
    [() => f.jump(f.currentBlock), /entry block/],
    [() => f.jump(other.f.block()), /another function/],
    [() => f.switch(x, [[1, block], [1, block]], block), /appears twice/],
    [() => f.ret(), /returns i32/],
    [() => module.define("f", signature(i32, [])), /has "@f" already/],
    [() => module.declare("f", signature(i32, [])), /has type i32 \(i32, double\)/],
    [() => module.variable("v", ir.array(2, i8), { value: [1] }), /cannot hold 1 members/],
    [() => module.variable("v", i32, { value: x }), /computed when the program runs/],
    [() => module.variable("", i32), /cannot be empty/],
    [() => ir.array(1, voidType), /void has no size/],
    [() => ir.integer(0), /whole number from 1/],
  ];
  for (const [call, message] of mistakes) assert.throws(call, { name: "BuilderError", message }, String(call));
  f.jump(block);
  assert.throws(() => f.add(x, x), /"%entry" has ended/);
  f.moveTo(block);
  f.ret(x);
  assert.match(module.toString(), /ret i32 %v0/);
});

Deno.test("a mistake that shows only in the whole function names the call that made it", () => {
  const blame = (module: ir.ModuleBuilder, message: RegExp) =>
    assert.throws(
      () => module.toString(),
      (error) => message.test(error.message) && /theCulprit/.test(error.cause.stack),
    );
  const { module, f, x } = start(), left = f.block();
  const right = (function theCulprit() {
    return f.block("right");
  })();
  f.branch(f.icmp("eq", x, 0), left, right);
  f.moveTo(left);
  const sum = f.add(x, 1);
  f.ret(sum);
  blame(module, /"%right" of "@f" has no end/);
  f.moveTo(right);
  (function theCulprit() {
    f.mul(sum, 2);
  })();
  f.ret(0);
  blame(module, /does not dominate/);
});

Deno.test("folding gives what running does, and can be turned off", async () => {
  const integer = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), number = fc.double({ noNaN: true, min: -1e9, max: 1e9 });
  const cases = fc.sample(fc.tuple(integer, integer, number, number), { seed: 1, numRuns: 40 });
  const results = [];
  for (const fold of [true, false]) {
    const module = new ir.ModuleBuilder({ fold });
    cases.forEach(([a, b, c, d], n) => {
      const f = module.define(`f${n}`, signature(i64, [])), x = ir.constant(i64, a), y = ir.constant(double, c);
      const parts = [
        ...["add", "sub", "mul", "and", "or", "xor"].map((op) => f[op](x, b)),
        ...["udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"].map((op) => f[op](x, b & 31n | 1n)),
        ...["fadd", "fsub", "fmul"].map((op) => f.cast("bitcast", f[op](y, d), i64)),
        f.select(f.icmp("ult", x, b), x, 5),
        f.intCast(f.fcmp("oge", y, d), i64, { signed: true }),
        f.convert(f.floatCast(f.fneg(y), float), i64, { toSigned: true }),
      ];
      const result = parts.reduce((sum, part) => f.add(f.mul(sum, 31), part));
      assert.equal(result.kind, fold ? "scalar" : "local");
      f.ret(result);
    });
    using program = unwrap(await jitWasm(module, { optLevel: 0 }));
    results.push(cases.map((_, n) => program.functions[`f${n}`]()));
  }
  assert.deepEqual(results[0], results[1]);
  assert.equal(start().f.udiv(ir.constant(i32, 1), 0).kind, "local");
});

Deno.test("the cast helpers", () => {
  const bytes = ir.vector(4, i8), far = ir.pointer(1), signed = { fromSigned: true, toSigned: true };
  const table = [
    // From, to, the unsigned and the signed cast, and whether that is lossless and a no-op.
    [i8, i32, "zext", "sext", true, false],
    [i32, i1, "trunc", "trunc", false, false],
    [i32, i32, "bitcast", "bitcast", true, true],
    [i32, double, "uitofp", "sitofp", true, false],
    [i32, float, "uitofp", "sitofp", false, false],
    [ir.integer(25), float, "uitofp", "sitofp", true, false],
    [double, i32, "fptoui", "fptosi", false, false],
    [float, double, "fpext", "fpext", true, false],
    [ptr, i64, "ptrtoint", "ptrtoint", true, true],
    [ptr, i32, "ptrtoint", "ptrtoint", false, false],
    [i32, ptr, "inttoptr", "inttoptr", true, false],
    [ptr, far, "addrspacecast", "addrspacecast", false, false],
    [bytes, ir.vector(4, float), "uitofp", "sitofp", true, false],
    [bytes, i32, "bitcast", "bitcast", true, true],
  ];
  for (const [from, to, ...expected] of table) {
    const cast = ir.castFor(from, to, signed);
    assert.deepEqual(
      [ir.castFor(from, to), cast, ir.isLosslessCast(cast, from, to), ir.isNoopCast(cast, from, to)],
      expected,
    );
  }
  for (const [from, to] of [[ptr, double], [ir.half, ir.bfloat], [bytes, i64]]) {
    assert.equal(ir.castFor(from, to), undefined);
  }
  assert(ir.isNoopCast("ptrtoint", ptr, i32, 32) && !ir.isValidCast("bitcast", ptr, i64));
});
