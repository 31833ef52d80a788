import { compile, CompileCache, compileParallel, ir, stockTarget, unwrap } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { expectFromGdb } from "../../../support/gdb.ts";
import { execute, inFolder, toolTest } from "../../../support/toolchain.ts";
import { described, SESSION } from "./debug_samples.ts";

const { debug, i1, i8, i32, i64, ptr, voidType, signature } = ir;
const source = { file: "a.toy", line: 1 };

/** Shows values where a record cannot stand as it is: among phis, before a landing pad, and after an invoke. */
function awkward() {
  const module = new ir.ModuleBuilder();
  const personality = module.declare("__gxx_personality_v0", signature(i32, [], { variadic: true }));
  const f = module.define("f", signature(i32, []), { personality, linkage: "internal", source });
  const [entry, normal, pad] = [f.currentBlock, f.block(), f.block()];
  f.showValue("address", f.address);
  f.showValue("pair", ir.zero(ir.struct([i8, i64], { name: "unmentioned" })));
  const result = f.invoke(f.address, [], normal, pad);
  f.moveTo(normal);
  f.showValue("result", result);
  f.at(2, 100_000);
  for (const name of ["a", "b"]) f.showValue(name, f.phi(i32).add(result, entry).value);
  f.ret(result);
  f.moveTo(pad);
  f.at(0);
  f.showValue("early", ir.constant(ir.double, 1)).set(ir.poison(ir.double));
  f.resume(f.landingPad({ cleanup: true }));
  const plain = module.define("plain", signature(i32, []));
  plain.ret(plain.call(f.address));
  return module;
}

toolTest("LLVM accepts the debug information that is built", ["opt-22", "llc-22"], () =>
  inFolder(async (folder) => {
    for (const module of [described(), awkward()]) {
      const path = join(folder, "in.ll");
      await Deno.writeTextFile(path, String(module));
      // It drops debug information that is not valid, with only a warning.
      assert.match(await execute(["opt-22", "-S", "-passes=verify", path]), /#dbg_value/);
      assert.match(await execute(["llc-22", path, "-o", "-"]), /DW_TAG_variable/);
      assert.match(unwrap(compile(module, { verify: true })), /\.debug_info/);
    }
  }));

toolTest("gdb shows a built executable's variables", ["gdb"], () =>
  inFolder(async (folder) => {
    const path = join(folder, "program");
    const options = { triple: Deno.build.target, optLevel: 0, fileType: "exe" } as const;
    await Deno.writeFile(path, unwrap(compile(described(), options)), { mode: 0o755 });
    await expectFromGdb([path], SESSION);
  }));

toolTest("sizes and offsets are the target's", ["llvm-dwarfdump-22", "llvm-mc-22"], () =>
  inFolder(async (folder) => {
    const layouts = { "aarch64-linux-gnu": [48, 0, 8, 16, 24, 40], "arm-linux-gnueabihf": [40, 0, 4, 8, 16, 32] };
    for (const [triple, expected] of Object.entries(layouts)) {
      const printed = described().toString(stockTarget(triple).dataLayout);
      for (const module of [described(), printed]) {
        const [assembly, object] = ["in.s", "in.o"].map((name) => join(folder, name));
        await Deno.writeTextFile(assembly, unwrap(compile(module, { triple })));
        await execute([
          "llvm-mc-22",
          `-triple=${triple.replace("arm", "armv7")}`,
          "-filetype=obj",
          assembly,
          "-o",
          object,
        ]);
        const dump = await execute(["llvm-dwarfdump-22", "--name=Node", "-c", object]);
        const numbers = dump.matchAll(/DW_AT_(?:byte_size|data_member_location)\s+\((\w+)\)/g);
        assert.deepEqual(Array.from(numbers, ([, number]) => Number(number)), expected);
      }
    }
    assert.match(compile(String(described()), { triple: "arm-linux-gnueabihf" }).left.message, /data layout/);
  }));

Deno.test("debug information is the same from workers and the cache, and changes with a line or a type", async () => {
  const options = { triple: "riscv64-linux-gnu", fileType: "obj" } as const;
  const alone = unwrap(compile(described(), options));
  assert.deepEqual(unwrap(await compileParallel(described(), { ...options, jobs: 2 })), alone);
  const cache = new CompileCache(), outputs = new Set();
  for (const [line, type] of [[2, i32], [2, i32], [3, i32], [3, debug.unsigned(i32)]]) {
    const module = new ir.ModuleBuilder(), f = module.define("f", signature(i32, [i32]), { source });
    f.showValue("x", f.parameters[0], { type });
    f.at(line);
    f.ret(f.mul(f.parameters[0], 3));
    const output = unwrap(compile(module, { cache }));
    assert.equal(output, unwrap(compile(module)));
    outputs.add(output);
  }
  assert.deepEqual([outputs.size, cache.hits > 0], [3, true]);
});

Deno.test("a refusal names the line of the printed module, whatever the target's layout", () => {
  const module = described(), f = module.define("bad", signature(voidType, []), { source });
  f.ret(f.call(module.declare("llvm.unheard.of", signature(voidType, []))));
  const { left } = compile(module, { triple: "arm-linux-gnueabihf" });
  assert.match(left.sourceLine, /^ {2}call void @llvm.unheard.of\(\)/);
  assert.deepEqual([String(module).split("\n")[left.line - 1], left.column], [left.sourceLine, 3]);
});

Deno.test("a function without a source has no debug information, whatever it is told", () => {
  const module = new ir.ModuleBuilder(), f = module.define("f", signature(i32, [i32]));
  f.at(3);
  f.showVariable("y", f.variable(i32));
  f.showValue("x", f.parameters[0]).set(1);
  f.ret(f.scope(() => f.add(f.parameters[0], 1)));
  assert.doesNotMatch(String(module), /[!#]/);
});

Deno.test("a mistake in debug information throws at its call, and changes nothing", () => {
  const module = new ir.ModuleBuilder(), f = module.define("f", signature(i32, [i32, ptr]), { source });
  const [x, p] = f.parameters, variable = f.variable(i8), shown = f.showValue("x", x, { parameter: 0 });
  const foreign = new ir.ModuleBuilder().define("g", signature(voidType, [i32])).parameters[0];
  const mistakes: [() => unknown, RegExp][] = [
    [() => f.at(-1), /A line must be a whole number/],
    [() => f.at(1, 0.5), /A column must be a whole number/],
    [() => f.showValue("", x), /cannot be empty/],
    [() => f.showValue("y", x, { type: debug.signed(i64) }), /"y" is i64, not i32/],
    [() => f.showValue("y", foreign, { parameter: 1 }), /another function/],
    [() => f.showValue("y", x, { parameter: 0 }), /a parameter at 0 already/],
    [() => f.scope(() => f.showValue("y", x, { parameter: 1 })), /cannot be in a nested scope/],
    [() => f.showValue("y", ir.zero(ir.integer(24))), /cannot show i24/],
    [() => f.showValue("y", ir.zero(ir.vector(8, i1))), /cannot show <8 x i1>/],
    [() => f.showVariable("y", x), /address of "y" cannot be i32/],
    [() => f.showVariable("y", p), /no variable of this function/],
    [() => f.showVariable("y", variable, { type: i32 }), /"y" is i32, not i8/],
    [() => shown.set(p), /"x" holds i32, not ptr/],
    [() => module.define("g", signature(voidType, []), { source: { ...source, type: i8 } }), /"g" is i8, not void/],
    [() => module.variable("v", i8, { source: { ...source, line: 0 } }), /A line must be/],
    [() => module.variable("v", i8, { source, declared: true }), /declared and have a source/],
    [() => debug.signed(i1), /cannot show i1/],
    [() => debug.unsigned(ir.double), /double is not an integer/],
    [() => debug.character(i64), /8, 16 or 32 bits/],
    [() => debug.struct("S", [["a", i8], ["a", i8]]), /"S" has "a" twice/],
    [() => debug.enumeration("E", i8, [["a", -1], ["b", 200]]), /i8 cannot hold 200/],
    [() => debug.pointer(voidType), /cannot show void/],
  ];
  for (const [call, message] of mistakes) assert.throws(call, { name: "BuilderError", message }, String(call));
  f.showVariable("heap", p, { type: i64, parameter: 1 });
  f.ret(x);
  assert.throws(() => shown.set(1), /"%entry" has ended/);
  assert.deepEqual(String(module).match(/@\w+|#dbg_\w+|DILexicalBlock/g), ["@f", "#dbg_value", "#dbg_declare"]);
});

Deno.test("a value that is shown where it may not exist is a mistake, whose cause is that call", () => {
  const module = new ir.ModuleBuilder(), f = module.define("f", signature(voidType, [i1]), { source });
  const [arm, join] = [f.block(), f.block()];
  f.branch(f.parameters[0], arm, join);
  f.moveTo(arm);
  const value = f.name(f.freeze(f.parameters[0]), "late");
  f.jump(join);
  f.moveTo(join);
  (function culprit() {
    f.showValue("x", value);
  })();
  f.ret();
  assert.throws(
    () => String(module),
    ({ message, cause }) => /"%late" does not dominate/.test(message) && /culprit/.test(cause.stack),
  );
});

Deno.test("a long chain of types needs no deep stack", () => {
  const types = [];
  for (let i = 0; i < 5000; i++) {
    types.push(debug.struct(`S${i}`, [["next", debug.pointer(() => types[(i + 1) % 5000])]]));
  }
  const module = new ir.ModuleBuilder();
  module.variable("v", types[0].type, { source: { ...source, type: types[0] } });
  assert.match(unwrap(compile(module)), /S4999/);
});
