import { Dice } from "../../../api/testing/dice.ts";
import { openBuilder, randomExpression, randomInputs, show, valueOf } from "../../../api/testing/expressions.ts";
import { plainAccess } from "../../../core/dag/access.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { knownZeros, signBits } from "../../../core/dag/known_bits.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, vector } from "../../../core/dag/value_type.ts";
import { fitsSigned } from "../../../core/support/bits.ts";
import { assert } from "../../deps.ts";

Deno.test("what is known holds for every input", () => {
  const dice = new Dice(7);
  for (let i = 0; i < 8000; i++) {
    const node = randomExpression(dice, openBuilder(), [1, 3, 8, 32, 65], 1 + i % 4);
    const zeros = knownZeros(node), significant = node.type.bits - signBits(node) + 1;
    for (let round = 0; round < 6; round++) {
      const value = valueOf(node, randomInputs(dice)) ?? 0n;
      if ((value & zeros) !== 0n || !fitsSigned(value, significant)) assert.fail(`${show(node)} gives ${value}`);
    }
  }
});

Deno.test("parameters, assertions, extending loads and booleans are known", () => {
  const b = openBuilder(), x = b.parameter(0, i32), lanes = b.parameter(0, vector(4, i32));
  const facts = (node: Node) => [knownZeros(node), signBits(node)];
  assert.deepEqual(facts(b.parameter(0, i32, 8)), [0xffffff00n, 24]);
  assert.deepEqual(facts(b.node(Op.assertZext, i32, [x], 1)), [0xfffffffen, 31]);
  assert.deepEqual(facts(b.node(Op.assertSext, i32, [x], 16)), [0n, 17]);
  assert.deepEqual(facts(b.node(Op.zextLoad, i32, [x], 16, plainAccess(1))), [0xffff0000n, 16]);
  assert.deepEqual(facts(b.node(Op.sextLoad, i32, [x], 8, plainAccess(1))), [0n, 25]);
  assert.deepEqual(facts(b.node(Op.setcc, i32, [x, x], Condition.eq)), [0xfffffffen, 31]);
  assert.deepEqual(facts(b.node(Op.setcc, lanes.type, [lanes, lanes], Condition.eq)), [0n, 32]);
  assert.equal(knownZeros(b.binary(Op.add, b.binary(Op.shl, b.binary(Op.and, x, 15), 4), 3)), 0xffffff0cn);
  assert.deepEqual(facts(b.node(Op.freeze, i32, [b.binary(Op.and, x, 15)])), [0n, 1]);
});
