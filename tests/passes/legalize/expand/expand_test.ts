import type { DagBuilder } from "../../../../core/dag/builder.ts";
import { Condition } from "../../../../core/dag/condition.ts";
import type { Dag, Node } from "../../../../core/dag/dag.ts";
import { evaluateScalar } from "../../../../core/dag/evaluate.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i1, i64, integer, none, type ValueType } from "../../../../core/dag/value_type.ts";
import { interpretDag } from "../../../../core/interpret/dag.ts";
import { apply, type Lanes, lanesOf, pack, unpack } from "../../../../core/interpret/value.ts";
import { World } from "../../../../core/interpret/world.ts";
import type { Lowering } from "../../../../core/target/target.ts";
import { actionOf } from "../../../../passes/legalize/actions.ts";
import { expand } from "../../../../passes/legalize/expand/expand.ts";
import { booleanOfAnyType } from "../../../../passes/legalize/expand/expander.ts";
import { legalizeOperations } from "../../../../passes/legalize/legalize_operations.ts";
import { assert, fc } from "../../../deps.ts";
import {
  ACCESS,
  extraActions,
  floatOperations,
  FLOATS,
  functionOf,
  integerOperations,
  INTEGERS,
  laneBits,
  laneOperations,
  type Operation,
  SCALAR_EXTRAS,
  sparseLowering,
  VECTORS,
} from "./operations.ts";

const SEED = 2;
const LOWERINGS = [[], ...fc.sample(extraActions, { seed: SEED, numRuns: 7 })].map(sparseLowering);

const pools = new Map<ValueType, bigint[]>();
let drawn = 0;

function drawLane({ element }: ValueType) {
  if (!pools.has(element)) pools.set(element, fc.sample(laneBits(element), { seed: SEED, numRuns: 1009 }));
  return pools.get(element)![drawn++ % 1009];
}

/** Inputs for which every lane of the result is defined; but an index may be out of range. */
function drawInputs({ op, type, operands, attribute = 0 }: Operation): Lanes[] {
  if (op >= Op.buildVector || op === Op.select) {
    const lane = (operand: ValueType, i: number) => {
      if (op === Op.select && i === 0) return (drawLane(operand) & 1n) * (operand.lanes ? -1n : 1n);
      return isIndex(op, i) ? drawLane(operand) & BigInt(operands[0].lanes * 2 - 1) : drawLane(operand);
    };
    return operands.map((operand, i) => lanesOf(operand, () => lane(operand, i)));
  }
  const columns = Array.from({ length: type.lanes || 1 }, () => {
    for (;;) {
      const column = operands.map((operand) => BigInt.asIntN(operand.bits, drawLane(operand)));
      if (operands[1] === operands[0] && drawn++ % 7 === 0) column[1] = column[0];
      if (evaluateScalar(op, type, operands[0], attribute, column) !== undefined) return column;
    }
  });
  return operands.map((operand, i) => lanesOf(operand, (lane) => columns[lane][i]));
}

function isIndex(op: Op, operand: number) {
  return op === Op.extractElement && operand === 1 || op === Op.insertElement && operand === 2;
}

/** Blurs what the operation leaves open. */
function observed({ op, type, operands }: Operation, value: Lanes) {
  if (op === Op.reduce) return BigInt.asIntN(operands[0].bits, value.lanes[0]);
  if (op !== Op.fsub && (op < Op.minnum || op > Op.maximum)) return value.lanes;
  const holds = (condition: Condition, lane: bigint) => evaluateScalar(Op.setcc, i1, type, condition, [lane, 0n]);
  const isSignOpen = op === Op.minnum || op === Op.maxnum;
  return value.lanes.map((lane) =>
    holds(Condition.funo, lane) ? "NaN" : isSignOpen && holds(Condition.foeq, lane) ? 0n : lane
  );
}

function checkRun(operation: Operation, dag: Dag, inputs: Lanes[]) {
  const { op, type, operands, attribute = 0, data } = operation;
  const [bits] = interpretDag(dag, inputs.map((input) => pack(input)), new World(true));
  if (inputs.some((input, i) => isIndex(op, i) && input.lanes[0] >= operands[0].lanes)) return;
  assert.deepEqual(
    observed(operation, unpack(type, bits)),
    observed(operation, apply(op, type, inputs, attribute, data as number[], true)),
    `${Op[op]} ${attribute} to ${type.name} of ${
      inputs.map((input) => `${input.type.name} ${input.lanes}`).join("; ")
    }`,
  );
}

function legalized(dag: Dag, lowering: Lowering) {
  const after = legalizeOperations(dag, lowering), { legality } = lowering.target;
  for (const node of after.blocks.flatMap((block) => block.nodes)) assert.equal(actionOf(legality, node), "legal");
  return after;
}

/** Checks the operation on variables, and with a constant for its last operand. */
function check(operation: Operation, runs: number, lower: (make: (b: DagBuilder, values: Node[]) => Node) => Dag) {
  const { op, type, operands, attribute, data } = operation;
  const dag = lower((b, values) => b.node(op, type, values, attribute, data));
  for (let run = 0; run < runs; run++) checkRun(operation, dag, drawInputs(operation));

  const inputs = drawInputs(operation).map((input, i) =>
    i === 0 && operands.length > 1 && op >= Op.select ? input : lanesOf(input.type, () => input.lanes[0])
  );
  const last = inputs.at(-1)!;
  const withConstant = lower((b, values) =>
    b.node(op, type, values.with(-1, b.constant(last.type, last.lanes[0])), attribute, data)
  );
  checkRun(operation, withConstant, inputs);
}

function checkLegalized(operations: Operation[], runs: number) {
  for (const lowering of LOWERINGS) {
    for (const operation of operations) {
      check(
        operation,
        runs,
        (make) => legalized(functionOf(operation.operands, (b, values) => [make(b, values)]), lowering),
      );
    }
  }
}

Deno.test("integer operations keep their meaning, whatever the target lacks", () =>
  checkLegalized([...INTEGERS.flatMap((type) => integerOperations(type)), ...SCALAR_EXTRAS], 8));

Deno.test("float operations keep their meaning, whatever the target lacks", () =>
  checkLegalized(FLOATS.flatMap(floatOperations), 16));

for (const type of VECTORS) {
  Deno.test(`operations on ${type.name} keep their meaning, whatever the target lacks`, () =>
    checkLegalized(
      [...(type.kind === "float" ? floatOperations : integerOperations)(type), ...laneOperations(type)],
      1,
    ));
}

Deno.test("expansions hold for widths that no target has", () => {
  let expanded = 0;
  for (const type of [1, 3, 17, 24, 48, 128, 264].map(integer)) {
    for (const operation of integerOperations(type, i1)) {
      // The interpreter has no runtime library.
      if (operation.op <= Op.ashr) continue;
      check(operation, 6, (make) =>
        functionOf(operation.operands, (b, values) => {
          const node = make(b, values), expansion = expand(node, b, LOWERINGS[0], booleanOfAnyType);
          assert(expansion || node.op === Op.setcc, `${Op[node.op]} on ${type.name}`);
          if (expansion) expanded++;
          return [expansion ?? node];
        }));
    }
  }
  assert(expanded > 0);
});

for (const littleEndian of [true, false]) {
  Deno.test(`loads and stores of any width touch only their bytes (${littleEndian ? "little" : "big"}-endian)`, () => {
    for (const stock of LOWERINGS) {
      const lowering = { ...stock, layout: Object.create(stock.layout, { littleEndian: { value: littleEndian } }) };
      for (const bits of [1, 8, 13, 16, 24, 32, 40, 56, 63]) {
        const dag = functionOf([i64, i64], (b, [value, address]) => {
          b.node(Op.truncStore, none, [value, address], bits, ACCESS);
          return [Op.zextLoad, Op.sextLoad].map((op) => b.node(op, i64, [address], bits, ACCESS));
        });
        const world = new World(littleEndian), bytes = Math.ceil(bits / 8), address = world.allocate(bytes, 1);
        const value = 0xf1e2d3c4b5a69787n, low = BigInt.asUintN(bits, value);
        assert.deepEqual(
          interpretDag(legalized(dag, lowering), [value, address], world),
          [low, BigInt.asUintN(64, BigInt.asIntN(bits, value))],
        );
        assert.equal(pack(world.load(integer(bytes * 8), address)), low);
      }
    }
  });
}
