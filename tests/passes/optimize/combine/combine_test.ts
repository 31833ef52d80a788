import { Dice } from "../../../../api/testing/dice.ts";
import { openBuilder, randomExpression, randomInputs, show, valueOf } from "../../../../api/testing/expressions.ts";
import type { DagBuilder } from "../../../../core/dag/builder.ts";
import { Condition } from "../../../../core/dag/condition.ts";
import { constantLanes, type Node } from "../../../../core/dag/dag.ts";
import { Flag } from "../../../../core/dag/flags.ts";
import { Op } from "../../../../core/dag/op.ts";
import { SnapshotBuilder } from "../../../../core/dag/snapshot_builder.ts";
import { edgeTo } from "../../../../core/dag/structured.ts";
import { f32, i1, i16, i32, i64, i8, vector } from "../../../../core/dag/value_type.ts";
import { runtimeSymbol } from "../../../../core/object/symbol.ts";
import { rule } from "../../../../core/pattern/rule.ts";
import { constant } from "../../../../core/pattern/term.ts";
import { add, mul } from "../../../../core/pattern/trees.ts";
import { analyzeControlFlow } from "../../../../core/support/control_flow.ts";
import { floatFromNumber } from "../../../../core/support/float.ts";
import { simplifierFor } from "../../../../passes/optimize/combine/combine.ts";
import { x } from "../../../../passes/optimize/combine/rules/vocabulary.ts";
import { assert } from "../../../deps.ts";
import { LEGAL_OPS, toyLowering } from "./toy_lowering.ts";

const early = (order = "e") => openBuilder(simplifierFor(toyLowering([32, 64], { order }), "early"));
const opsIn = (node: Node): Op[] => [node.op, ...node.operands.flatMap(opsIn)];

for (const [stage, widths, boolean] of [["early", [1, 5, 8, 32, 64, 100], i1], ["late", [32, 64], i32]] as const) {
  Deno.test(`the ${stage} stage keeps the value of random expressions`, () => {
    const ops: Op[] = LEGAL_OPS.filter((op) => op !== Op.mulhs),
      simplify = simplifierFor(toyLowering([32, 64], { ops }), stage);
    let shrunk = 0;
    for (let seed = 0; seed < Number(Deno.env.get("EXPRESSIONS") ?? 4000); seed++) {
      const [before, after] = [undefined, simplify].map((simplifier) =>
        randomExpression(new Dice(seed), openBuilder(simplifier), widths, 2 + seed % 3, boolean)
      );
      const had = opsIn(before), has = opsIn(after), dice = new Dice(seed);
      if (has.length < had.length) shrunk++;
      const illegal = has.filter((op) => op !== Op.constant && !ops.includes(op) && !had.includes(op));
      if (stage === "late") assert.deepEqual(illegal, [], show(after));
      for (let round = 0; round < 8; round++) {
        const input = randomInputs(dice), expected = valueOf(before, input);
        if (expected === undefined || valueOf(after, input, -1n) === expected) continue;
        assert.fail(`seed ${seed}: ${show(before)} became ${show(after)}`);
      }
    }
    assert.ok(shrunk > 1000);
  });
}

Deno.test("constants go to the right, and offsets to the outside or into a symbol", () => {
  const b = early(), base = b.parameter(0, i64), index = b.parameter(0, i64);
  assert.equal(
    show(b.node(Op.setcc, i1, [b.constant(i64, 5), base], Condition.slt)),
    `setcc.i1[${Condition.sgt}](%0, 5)`,
  );
  const scaled = b.binary(Op.mul, b.constant(i64, 8), b.binary(Op.or, index, 1, Flag.disjoint));
  assert.equal(show(b.binary(Op.sub, b.binary(Op.add, scaled, base), 2)), "add.i64(add.i64(%0, shl.i64(%1, 3)), 6)");
  const symbol = runtimeSymbol("table");
  assert.equal(b.offset(b.leaf(Op.symbol, i64, 4, symbol), 8), b.leaf(Op.symbol, i64, 12, symbol));
});

Deno.test("vector constants fold lane by lane, and are cast in memory order", () => {
  for (const [order, whole] of [["e", 0x0b0a0201n], ["E", 0x01020a0bn]] as const) {
    const b = early(order), type = vector(4, i8);
    const sum = b.binary(Op.add, b.vectorConstant(type, [0n, 1n, 9n, 10n]), 1);
    assert.deepEqual(constantLanes(sum), [1n, 2n, 10n, 11n]);
    assert.equal(b.node(Op.bitcast, i32, [sum]).data, whole);
    assert.equal(b.node(Op.bitcast, type, [b.constant(i32, whole)]), sum);
    assert.deepEqual(constantLanes(b.node(Op.shuffle, vector(2, i8), [sum, b.constant(type, 7)], 0, [5, 2])), [
      7n,
      10n,
    ]);
  }
});

Deno.test("a lane is followed through inserts and shuffles", () => {
  const b = early(), type = vector(4, i16), lanes = b.parameter(0, type), scalar = b.parameter(0, i16);
  const extract = (from: Node, lane: number, as = i16) => b.node(Op.extractElement, as, [from, b.constant(i64, lane)]);
  const inserted = b.node(Op.insertElement, type, [lanes, scalar, b.constant(i64, 2)]);
  const shuffled = b.node(Op.shuffle, type, [lanes, inserted], 0, [6, 7, 0, -1]);
  assert.equal(extract(shuffled, 0), scalar);
  assert.equal(extract(shuffled, 1), extract(lanes, 3));
  assert.equal(b.node(Op.shuffle, type, [lanes, inserted], 0, [6, 6, -1, 6]), b.node(Op.splat, type, [scalar]));
  assert.equal(b.node(Op.buildVector, type, [0, 1, 2, 3].map((lane) => extract(lanes, lane))), lanes);
  const insert = (into: Node, value: Node) => b.node(Op.insertElement, type, [into, value, b.constant(i64, 2)]);
  assert.equal(insert(lanes, extract(lanes, 2)), lanes);
  assert.equal(insert(insert(lanes, extract(lanes, 1)), scalar), inserted);
  const permuted = (from: Node, mask: number[]) => b.node(Op.shuffle, type, [from, b.leaf(Op.undef, type)], 0, mask);
  assert.equal(permuted(permuted(lanes, [1, 2, 3, 0]), [3, 0, 1, 2]), lanes);
  assert.deepEqual(permuted(permuted(lanes, [1, 2, 3, 0]), [1, 0, -1, 2]).data, [2, 1, -1, 3]);
  const wide = b.parameter(0, i32);
  assert.equal(extract(b.node(Op.splat, type, [wide]), 1, i32), b.binary(Op.and, wide, 0xffff));
  assert.equal(extract(b.constant(type, -1), 1, i32).data, 0xffffn);
});

Deno.test("a float is divided by multiplying only when that is exact", () => {
  const b = early(),
    x = b.parameter(0, f32),
    by = (op: Op, value: number) => b.binary(op, x, floatFromNumber(f32, value));
  assert.equal(by(Op.fdiv, 4), by(Op.fmul, 0.25));
  assert.equal(by(Op.fdiv, 0.5), b.binary(Op.fadd, x, x));
  assert.equal(by(Op.fdiv, 1), x);
  assert.equal(by(Op.fdiv, 3).op, Op.fdiv);
});

Deno.test("a branch on a constant jumps, and one on an inverted condition swaps its edges", () => {
  function targets(condition: (b: DagBuilder) => Node) {
    const b = new SnapshotBuilder(analyzeControlFlow([[1, 2], [], []]), simplifierFor(toyLowering([32]), "early"));
    b.open(0);
    b.terminate(Op.branch, [condition(b)], [edgeTo(1), edgeTo(2)]);
    for (const block of [1, 2]) b.open(block), b.terminate(Op.unreachable, [], []);
    return b.finish().blocks[0].edges.map(({ target }) => target);
  }
  assert.deepEqual(targets((b) => b.constant(i1, 1)), [1]);
  assert.deepEqual(targets((b) => b.constant(i1, 0)), [2]);
  assert.deepEqual(targets((b) => b.binary(Op.xor, b.node(Op.trunc, i1, [b.leaf(Op.slot, i32)]), 1)), [2, 1]);
});

Deno.test("a target's own rule comes before a shared one, and only for that target", () => {
  const plain = toyLowering([32]), rules = [rule("double", mul(x, constant(2)), { to: add(x, x) })];
  const doubled = [{ ...plain, target: { ...plain.target, rules } }, plain].map((lowering) => {
    const b = openBuilder(simplifierFor(lowering, "late"));
    return show(b.binary(Op.mul, b.parameter(0, i32), 2));
  });
  assert.deepEqual(doubled, ["add.i32(%0, %0)", "shl.i32(%0, 1)"]);
});

Deno.test("a byte swap is found among shifts and masks, and nothing else is", () => {
  const dice = new Dice(2);
  for (let round = 0; round < 300; round++) {
    const type = dice.pick([i16, i32, i64]), size = type.bits / 8, spoiled = round % 2 ? dice.below(size) : -1;
    const down = dice.pick([Op.lshr, Op.ashr]), slip = dice.pick([1, 8]);
    const [before, after] = [openBuilder(), early()].map((b) => {
      const value = b.parameter(0, type);
      return Array.from({ length: size }, (_, i) => {
        const byte = b.binary(Op.and, b.binary(down, value, i === spoiled ? i * 8 ^ slip : i * 8), 255);
        return b.binary(Op.shl, byte, type.bits - 8 - i * 8);
      }).reduce((all, byte) => b.binary(Op.or, all, byte));
    });
    if (spoiled < 0) assert.equal(show(after), `bswap.${type.name}(%0)`);
    const value = dice.bits(type.bits);
    assert.equal(valueOf(after, () => value), valueOf(before, () => value), show(after));
  }
});
