/** Holds the meanings of a target's own primitives and operations against the functions that the compiler calls. */

import { Dice } from "../../../api/testing/dice.ts";
import { obligationsOf } from "../../../api/testing/prove/selection/obligations.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { i32, i64, i8, totalBits } from "../../../core/dag/value_type.ts";
import * as v from "../../../core/meaning/bits.ts";
import { NUMBER_BITS } from "../../../core/meaning/meanings.ts";
import { assert } from "../../deps.ts";

function applicationsIn(output) {
  if (typeof output !== "object") return [];
  const parts = output.inputs ?? output.operands ?? [output.base, output.index, output.scale, output.offset];
  return [...output.kind === "apply" ? [output] : [], ...parts.flatMap(applicationsIn)];
}

/** Edge values, runs of ones that repeat, and small fields at any place. */
function someConstant(dice) {
  const period = dice.pick([2, 4, 8, 16, 32, 64]);
  const run = v.operation(Op.rotl, [
    v.literal((1n << BigInt(dice.below(period))) - 1n, period),
    dice.below(period),
  ]);
  const repeated = v.packed(Array(64 / period).fill(run)).value;
  const field = dice.value(i8) * BigInt(dice.pick([1, 17, 257])) << BigInt(dice.below(56));
  return BigInt.asIntN(dice.pick([32, 64]), dice.pick([dice.value(i32), dice.value(i64), repeated, field]));
}

function someOperand(expression, dice) {
  if (typeof expression !== "object") return BigInt(expression);
  return expression.question === "width" ? dice.pick([8n, 16n, 32n, 64n]) : someConstant(dice);
}

export function assertPrimitivesAgree({ targets, meanings }) {
  const dice = new Dice(3);
  const patterns = [...obligationsOf(targets(), meanings).values()].flat().map(({ pattern }) => pattern);
  const applications = patterns.flatMap(({ when, outputs }) => [when, ...outputs].flatMap(applicationsIn));
  for (const [name, meaning] of Object.entries(meanings.primitives ?? {})) {
    const uses = applications.filter(({ primitive }) => primitive.name === name);
    assert(uses.length > 0, `No pattern has ${name}`);
    for (let round = 0; round < 1000; round++) {
      const { primitive, operands } = dice.pick(uses);
      const values = operands.map((each) => someOperand(each, dice));
      const meant = meaning(...values.map((value) => v.literal(value, NUMBER_BITS)));
      const given = v.widthOf(meant) === 1 ? v.unsignedValue(meant) : meant.value;
      assert.equal(given, BigInt(primitive.apply(...values)), `${name}(${values})`);
    }
  }
}

export function assertOperationsAgree({ meanings }) {
  const dice = new Dice(4);
  const someValue = ({ lanes, element }) =>
    v.packed(Array.from({ length: lanes || 1 }, () => v.literal(dice.value(element), element.bits)));
  for (const { name, evaluate } of OPS.filter(({ name, evaluate }) => evaluate && meanings.operations?.[name])) {
    const { shapes, apply } = meanings.operations[name];
    for (const { type, operands, attributes = [0] } of shapes) {
      for (let round = 0; round < Math.min(10, 100 / shapes.length); round++) {
        const attribute = dice.pick(attributes);
        const values = operands.map(someValue);
        const expected = evaluate(values.map(v.unsignedValue), type.bits, attribute);
        const meant = v.unsignedValue(
          apply(values, { type, operands, attribute }, () => v.literal(0, totalBits(type))),
        );
        assert.equal(meant, BigInt.asUintN(totalBits(type), expected), `${name} at ${type.name}, ${attribute}`);
      }
    }
  }
}
