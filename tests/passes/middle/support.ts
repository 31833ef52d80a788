/**
 * Runs the optimizer's passes by themselves, and holds what they make against the interpreter.
 */

import { meaningOfIr } from "../../../api/testing/meaning.ts";
import { programs, sourceOf } from "../../../api/testing/programs.ts";
import { readUnit } from "../../../api/unit.ts";
import { interpretIr } from "../../../core/interpret/ir.ts";
import { World } from "../../../core/interpret/world.ts";
import { textSource } from "../../../core/ir/parse/source.ts";
import { printFunction } from "../../../core/ir/print.ts";
import { verifyBody } from "../../../core/ir/verify.ts";
import "../../../mod.ts";
import { freezeBody } from "../../../passes/freeze.ts";
import { admitted, contextFor } from "../../../passes/middle/optimize.ts";
import { loweringFor, parse } from "../../../passes/pipeline.ts";
import { assert, fc } from "../../deps.ts";

/**
 * Runs the passes in turn on `@f`, or else on the first function. Each input is frozen and each output verified.
 * `before` and `after` are lowerings whose functions have the two bodies, and `isChanged` is about the last pass.
 */
export function optimized(source, passes, options = {}) {
  const unit = readUnit(textSource(source), { optLevel: 3, ...options });
  const defined = unit.module.globals.filter((global) => global.readBody);
  const owner = defined.find(({ name }) => name === "f") ?? defined[0];
  const before = loweringFor(unit, owner);
  const context = contextFor(before);
  let parsed = admitted(parse(owner), context);
  let isChanged = false;
  for (const pass of passes) {
    freezeBody(parsed.body);
    const next = pass(parsed, context);
    isChanged = next !== parsed;
    parsed = next;
    try {
      verifyBody(owner, parsed.body);
    } catch (error) {
      assert.fail(`${pass.name}: ${error.message}\n${printFunction(owner, parsed.body)}`);
    }
  }
  const { body } = parsed;
  const after = { ...before, function: Object.create(owner, { readBody: { value: () => body } }) };
  const instructions = body.blocks.flatMap((block) => block.instructions);
  const count = (opcode) => instructions.filter((each) => each.opcode === opcode).length;
  return { body, flow: parsed.flow, before, after, isChanged, count, text: printFunction(owner, body) };
}

/** `optimized`, which also checks that each list of arguments gives the same result before and after. */
export function checked(source, passes, inputs, options = {}) {
  const result = optimized(source, passes, options);
  const run = ({ function: owner, layout }, values) =>
    interpretIr(owner, values.map(BigInt), layout, new World(layout.littleEndian, {}));
  for (const values of inputs) assert.deepEqual(run(result.after, values), run(result.before, values), result.text);
  return result;
}

/**
 * Random programs mean the same after the passes, and the last pass changes at least `leastShare` of them.
 * The variables RUNS and SEED try more of them.
 */
export function preservesMeaning(passes, { arbitrary = programs, runs = 60, leastShare = 0.1, ...options } = {}) {
  const numRuns = Number(Deno.env.get("RUNS") ?? runs);
  let changed = 0;
  const property = fc.property(arbitrary, (program) => {
    const { before, after, isChanged, text } = optimized(sourceOf(program), passes, options);
    changed += Number(isChanged);
    assert.equal(meaningOfIr(program, after), meaningOfIr(program, before), text);
  });
  fc.assert(property, { seed: Number(Deno.env.get("SEED") ?? 1), numRuns });
  assert(changed >= leastShare * numRuns, `Only ${changed} of ${numRuns} programs reach the pass`);
}
