/**
 * Optimizes whole modules, and runs them in the interpreter before and after.
 */

import { readUnverifiedUnit } from "../../../../api/unit.ts";
import { interpretIr } from "../../../../core/interpret/ir.ts";
import { World } from "../../../../core/interpret/world.ts";
import { textSource } from "../../../../core/ir/parse/source.ts";
import { printFunction } from "../../../../core/ir/print.ts";
import "../../../../mod.ts";
import { isEmitted } from "../../../../passes/emit/globals.ts";
import { optimize } from "../../../../passes/middle/optimize.ts";
import { loweringFor, optimizedUnit } from "../../../../passes/pipeline.ts";
import { assert } from "../../../deps.ts";

/** `before` and `after` are lowerings for `@f`, in modules whose functions have the old and the new bodies. */
export function optimizedModule(source, options = {}) {
  const bodies = new Map();
  const read = (amend?) => readUnverifiedUnit(textSource(source), { optLevel: 3, verify: true, ...options }, amend);
  const written = read();
  const unit = optimizedUnit(
    read((global) =>
      global.readBody ? { ...global, readBody: () => bodies.get(global.name) ?? global.readBody() } : global
    ),
  );
  const named = ({ module }, name) => module.globals.find((global) => global.name === name);
  for (const optimized of unit.program.filter(Boolean)) {
    const outcome = optimize(assert.fail, loweringFor(unit, optimized.owner), optimized);
    bodies.set(optimized.owner.name, outcome.right.body);
  }
  const textOf = (name = "f") => printFunction(named(unit, name), named(unit, name).readBody());
  return {
    before: loweringFor(written, named(written, "f")),
    after: loweringFor(unit, named(unit, "f")),
    emitted: unit.module.globals.filter(isEmitted).map(({ name }) => name),
    inlined: unit.program.flatMap((each) => each?.decisions ?? []).filter((decision) => decision?.owner),
    textOf,
    /** Whether `@f` still calls it. */
    calls: (name) => new RegExp(`(call|invoke) .*@${name}\\(`).test(textOf()),
  };
}

/** `optimizedModule`, which also checks that each list of arguments gives the same result before and after. */
export function checkedModule(source, inputs, options = {}) {
  const result = optimizedModule(source, options);
  const run = ({ function: owner, layout }, values) =>
    interpretIr(owner, values.map(BigInt), layout, new World(layout.littleEndian, {}));
  for (const values of inputs) assert.deepEqual(run(result.after, values), run(result.before, values), result.textOf());
  return result;
}

/** So many instructions that take `%x` to `%y`, and that nothing simplifies. */
export function work(count) {
  const name = (i) => i === 0 ? "%x" : i === count ? "%y" : `%w${i}`;
  const step = (i) => `${name(i + 1)} = ${["mul", "xor", "add"][i % 3]} i32 ${name(i)}, ${i % 3 ? 2 * i + 3 : "%x"}`;
  return Array.from({ length: count }, (_, i) => step(i)).join("\n");
}
