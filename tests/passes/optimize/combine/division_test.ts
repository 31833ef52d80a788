import { Dice } from "../../../../api/testing/dice.ts";
import { openBuilder, show, valueOf } from "../../../../api/testing/expressions.ts";
import { Condition } from "../../../../core/dag/condition.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Flag } from "../../../../core/dag/flags.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i1, i32, i8, integer, type ValueType, vector } from "../../../../core/dag/value_type.ts";
import { simplifierFor } from "../../../../passes/optimize/combine/combine.ts";
import { assert } from "../../../deps.ts";
import { toyLowering } from "./toy_lowering.ts";

const DIVISIONS = [Op.udiv, Op.sdiv, Op.urem, Op.srem];
const divides = (node: Node): boolean => DIVISIONS.includes(node.op) || node.operands.some(divides);

function check(widths: number[], type: ValueType, divisor: bigint, dividends: bigint[], mask = -1n) {
  const simplify = simplifierFor(toyLowering(widths), "early");
  for (const [op, flags] of [...DIVISIONS.map((op) => [op, 0]), [Op.udiv, Flag.exact], [Op.sdiv, Flag.exact]]) {
    const [before, after] = [openBuilder(), openBuilder(simplify)].map((b) =>
      b.binary(op, b.binary(Op.and, b.parameter(0, type), mask), divisor, flags)
    );
    assert.ok(!divides(after), show(after));
    for (const dividend of dividends) {
      const input = () => BigInt.asIntN(type.bits, dividend), expected = valueOf(before, input);
      if (expected === undefined || valueOf(after, input) === expected) continue;
      assert.fail(`${show(before)} became ${show(after)}, wrong for ${dividend}`);
    }
  }
}

for (const widths of [[8], [8, 16], [32]]) {
  Deno.test(`every division of bytes is right, with ${widths.join(" and ")}-bit registers`, () => {
    const bytes = Array.from({ length: 256 }, (_, i) => BigInt(i));
    for (const divisor of bytes.slice(1)) check(widths, i8, divisor, bytes);
  });
}

Deno.test("wide divisions are right around the divisor's largest multiples", () => {
  const dice = new Dice(3);
  for (let i = 0; i < 600; i++) {
    const type = dice.pick([...[16, 24, 32, 33, 64].map(integer), vector(4, i32)]), top = 1n << BigInt(type.bits);
    const divisor = (dice.below(2) ? dice.bits(1 + dice.below(type.bits)) : dice.value(type)) || 7n;
    const mask = dice.below(2) ? -1n : (top >> BigInt(dice.below(type.bits))) - 1n;
    const edges = [0n, top, top / 2n, -top / 2n, mask, dice.bits(type.bits)].flatMap((
      edge,
    ) => [edge, edge - edge % divisor]);
    check([32, 64], type, divisor, edges.flatMap((edge) => [edge - 1n, edge, edge + 1n]), mask);
  }
});

Deno.test("a remainder reuses its quotient, unless that is exact", () => {
  for (const flags of [0, Flag.exact]) {
    const b = openBuilder(simplifierFor(toyLowering([32]), "early")), x = b.parameter(0, i32), y = b.parameter(0, i32);
    b.binary(Op.sdiv, x, y, flags);
    assert.equal(show(b.binary(Op.urem, x, y)), "urem.i32(%0, %1)");
    assert.equal(
      show(b.binary(Op.srem, x, y)),
      flags ? "srem.i32(%0, %1)" : "sub.i32(%0, mul.i32(sdiv.i32(%0, %1), %1))",
    );
  }
});

Deno.test("every test of a byte's divisibility is right, and computes no remainder", () => {
  const simplify = simplifierFor(toyLowering([8]), "early");
  for (let divisor = 1; divisor < 256; divisor++) {
    for (const op of [Op.urem, Op.srem]) {
      const [before, after] = [openBuilder(), openBuilder(simplify)].map((b) => {
        const rest = b.binary(op, b.parameter(0, i8), divisor);
        return b.node(Op.setcc, i1, [rest, b.constant(i8, 0)], divisor % 3 ? Condition.eq : Condition.ne);
      });
      if (divisor < 128) assert.doesNotMatch(show(after), /mulh|sub/);
      for (let dividend = -128n; dividend < 128n; dividend++) {
        const expected = valueOf(before, () => dividend);
        if (expected !== undefined && valueOf(after, () => dividend) !== expected) assert.fail(show(after));
      }
    }
  }
});
