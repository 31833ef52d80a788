/** Runs cases on the real machines, and in the interpreter for made-up 32-bit ones of either byte order. */

import { loweringFor } from "../../../../api/testing/meaning.ts";
import { f128, i64, storeBytes, type ValueType } from "../../../../core/dag/value_type.ts";
import { verifyDag } from "../../../../core/dag/verify.ts";
import { interpretDag } from "../../../../core/interpret/dag.ts";
import { interpretIr } from "../../../../core/interpret/ir.ts";
import { lanesOf } from "../../../../core/interpret/value.ts";
import { World } from "../../../../core/interpret/world.ts";
import { verifyBody } from "../../../../core/ir/verify.ts";
import type { Target } from "../../../../core/target/target.ts";
import { legalizeTypes } from "../../../../passes/legalize/types/legalize_types.ts";
import { legalizeVectors } from "../../../../passes/legalize/vectors/legalize_vectors.ts";
import { buildDag } from "../../../../passes/lower/build/build.ts";
import { aarch64 } from "../../../../targets/aarch64/target.ts";
import { assert } from "../../../deps.ts";
import { everyMachineTest, type NativeMachine } from "../../../support/toolchain.ts";
import { type Case, checkCases, moduleOf, trialsOf } from "./cases.ts";

const TRIALS_PER_CASE = 5;

/** It has no runtime library, so all the work shows in the DAG. */
export function madeUpTarget(order: string, hasVectors: boolean): Target {
  const real = aarch64();
  const classes = new Map([...real.legality.classes].filter(([type]) => type.lanes ? hasVectors : type !== i64));
  const legality = {
    ...real.legality,
    classes,
    runtimeIntegerBits: 0,
    castFloat: undefined,
    vectors: undefined,
    shortVectors: undefined,
  };
  return { ...real, dataLayout: `${order}-p:32:32`, legality };
}

export function interpretCase(each: Case, target: Target) {
  const lowering = loweringFor(moduleOf([each]), target), { function: owner, layout } = lowering;
  const body = owner.readBody!();
  const dag = legalizeTypes(legalizeVectors(buildDag(body, verifyBody(owner, body), lowering), lowering), lowering);
  assert.deepEqual(verifyDag(dag), [], each.code);
  for (const node of dag.blocks.flatMap((block) => block.nodes).flatMap((node) => node.operands)) {
    assert(node.type.kind === "none" || target.legality.classes.has(node.type), `${node.type.name} in ${each.code}`);
  }
  const trials = trialsOf(each), step = Math.ceil(trials.length / TRIALS_PER_CASE);
  for (const { a, b } of trials.filter((_, i) => i % step === step - 1)) {
    const resultOf = (run: (addresses: bigint[], world: World) => unknown) => {
      const world = new World(layout.littleEndian, {}),
        place = (type: ValueType) => world.allocate(storeBytes(type), 1);
      const addresses = [each.from, each.from, each.to].map(place);
      [a, b].forEach((lanes, i) => world.store(lanesOf(each.from, (lane) => lanes[lane]), addresses[i]));
      run(addresses, world);
      return world.load(each.to, addresses[2]).lanes;
    };
    assert.deepEqual(
      resultOf((addresses, world) => interpretDag(dag, addresses, world)),
      resultOf((addresses, world) => interpretIr(owner, addresses, layout, world)),
      `${each.code} of ${a} and ${b}, with the layout ${layout.text}`,
    );
  }
}

/** The libgcc of ARM and MIPS has no fp128, and a case's meaning takes lanes to be packed in little-endian order. */
function suits({ name, littleEndian }: NativeMachine, { from, to, code }: Case) {
  const castsLanes = /bitcast|load i8/.test(code) && /<\d+ x/.test(code);
  const hasQuads = !["arm", "thumb", "mipsel"].includes(name);
  return (hasQuads || from !== f128 && to !== f128) && (littleEndian || !castsLanes);
}

export function testEverywhere(name: string, cases: Case[]) {
  everyMachineTest(name, (machine) => checkCases(machine, cases.filter((each) => suits(machine, each))));
  Deno.test(`${name} (32 bits)`, () => {
    for (const target of [madeUpTarget("e", false), madeUpTarget("E", true)]) {
      for (const each of cases) interpretCase(each, target);
    }
  });
}
