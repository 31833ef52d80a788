import { Dice } from "../../../api/testing/dice.ts";
import { Condition, INTEGER_CONDITIONS } from "../../../core/dag/condition.ts";
import { evaluateScalar } from "../../../core/dag/evaluate.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, i16, i32, i8 } from "../../../core/dag/value_type.ts";
import * as e from "../../../core/pattern/expressions.ts";
import { type Rule, rule } from "../../../core/pattern/rule.ts";
import { constant, flagged, ofType, primitive, tree, typed } from "../../../core/pattern/term.ts";
import * as t from "../../../core/pattern/trees.ts";
import { c, d, isCount, k, ONE, x, y, z, ZERO } from "../../../passes/optimize/combine/rules/vocabulary.ts";
import { assert } from "../../deps.ts";
import { toolTest } from "../../support/toolchain.ts";
import { proveRules as prove } from "../../../api/testing/prove/rules/prove_rules.ts";

const proverTest = (name: string, fn: () => Promise<void>) => toolTest(name, ["z3"], fn);

async function assertAll(status: string, rules: Rule[]) {
  const verdicts = await prove(rules);
  const others = verdicts.flatMap((verdict, i) => verdict.status === status ? [] : [[rules[i].name, verdict]]);
  assert.deepEqual(others, []);
}

proverTest("a wrong rule gets a counterexample", async () => {
  const [{ status, detail }] = await prove([
    rule("halve", typed(i8, t.sdiv(x, constant(2))), { to: t.ashr(x, ONE) }),
  ]);
  assert.equal(status, "wrong");
  const value = BigInt.asIntN(8, BigInt(/x = (0x\w+)/.exec(detail!)![1]));
  assert.notEqual(value / 2n, value >> 1n);
});

proverTest("new poison, undefined behaviour, wrong types and unchecked counts are wrong", async () => {
  const byte = ofType(i8, x);
  const stage = "early";
  await assertAll("wrong", [
    rule("unfrozen", typed(i1, t.select(z, x, ZERO)), { stage, to: t.and(z, x) }),
    rule("promises", t.add(byte, y), { to: flagged(Flag.nsw, t.add(x, y)) }),
    rule("unpromised", t.setcc(Condition.sgt, t.add(byte, ONE), x), { stage, to: constant(-1) }),
    rule("shifts-too-far", t.shl(t.shl(byte, constant(c)), constant(k)), { to: t.shl(x, constant(e.plus(c, k))) }),
    rule("moves-other-bits", t.lshr(t.shl(byte, y), y), { to: x }),
    rule("traps", t.sub(byte, x), { to: t.urem(ZERO, x) }),
    rule("open-bits", t.zext(byte), { to: t.anyext(x) }),
    rule("thaws", tree(Op.freeze, [byte]), { stage, to: x }),
    rule("ill-typed", t.trunc(t.zext(byte)), { to: x }),
    rule("unchecked", t.shl(byte, constant(k)), { when: e.all(e.shiftLeft(1, k), e.equal(k, 0)), to: x }),
    rule("only-at-64-bits", t.and(x, constant(0xffffffff)), { to: x }),
  ]);
  await assertAll("proved", [
    rule("promised", t.setcc(Condition.sgt, flagged(Flag.nsw, t.add(byte, ONE)), x), { stage, to: constant(-1) }),
    rule("checked", t.shl(byte, constant(k)), { when: e.all(isCount(k), e.equal(e.shiftLeft(1, k), 1)), to: x }),
  ]);
});

proverTest("floats and unknown primitives are not expressible", () =>
  assertAll("not expressible", [
    rule("float", tree(Op.fneg, [tree(Op.fneg, [x])]), { to: x }),
    rule("unknown", t.add(x, constant(c)), { when: primitive("isZero", (value) => value === 0n)(c), to: x }),
  ]));

proverTest("operations mean to the prover what they mean to the interpreter", async () => {
  const dice = new Dice(5);
  const rules: Rule[] = [];
  const ops = Array.from({ length: Op.fadd - Op.add }, (_, i) => Op.add + i);
  for (const op of [...ops, Op.setcc, Op.zext, Op.sext, Op.trunc, Op.sextInReg]) {
    for (let round = 0; round < (op === Op.setcc ? 40 : 8); round++) {
      const arity = op === Op.fshl || op === Op.fshr ? 3 : op >= Op.abs && op <= Op.bitreverse || op > Op.setcc ? 1 : 2;
      const isTest = op >= Op.saddOverflow && op <= Op.setcc;
      const type = isTest ? i1 : op === Op.trunc ? i8 : op === Op.zext || op === Op.sext ? i32 : i16;
      const attribute = op === Op.setcc ? INTEGER_CONDITIONS[round % 10] : op === Op.sextInReg ? 1 + round : 0;
      const inputs = Array.from({ length: arity }, () => dice.value(i16));
      const value = evaluateScalar(op, type, i16, attribute, inputs);
      if (value === undefined) continue;
      const term = typed(type, tree(op, inputs.map((input) => typed(i16, constant(input))), attribute));
      // From the constant to the operation, so that it cannot pass by being poison.
      rules.push(rule(`${Op[op]} ${inputs}`, typed(type, constant(value)), { stage: "early", to: term }));
    }
  }
  await assertAll("proved", rules);
});

proverTest("primitives mean to the prover what they mean to the matcher", async () => {
  const dice = new Dice(6);
  const rules: Rule[] = [];
  const counting = [e.shiftLeft, e.shiftRight, e.unsigned, e.signed, e.fits];
  const binary = [e.all, e.either, e.equal, e.less, e.oneOf, e.plus, e.minus, e.times, e.bitAnd, e.bitOr, e.bitXor];
  for (const builder of [...counting, ...binary, e.within, e.isFalse, e.isPowerOfTwo, e.log2]) {
    for (let round = 0; round < 6; round++) {
      const first = builder === e.log2 ? dice.value(i8) & 127n : dice.value(i8);
      const second = counting.includes(builder) ? BigInt(dice.below(12)) : dice.value(i8);
      const third = builder === e.within ? [9n] : [];
      const term = builder(c, d, ...third);
      const isOther = e.isFalse(e.equal(term, BigInt(term.primitive.apply(first, second, ...third))));
      rules.push(rule(`${term.primitive.name} ${first} ${second}`, typed(i8, t.sub(constant(c), constant(d))), {
        when: e.all(e.equal(c, first), e.equal(d, second), isOther),
        to: constant(e.plus(e.minus(c, d), 1)),
      }));
    }
  }
  await assertAll("proved", rules);
});
