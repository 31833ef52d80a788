/** What the prover of legalizations does to a term before Z3 sees it must keep the term's value. */

import { Dice } from "../../../api/testing/dice.ts";
import { byCounts, bySigns } from "../../../api/testing/prove/legalization/cases.ts";
import { IntBlaster } from "../../../api/testing/prove/legalization/int_blasting.ts";
import { NormalForms } from "../../../api/testing/prove/legalization/normal_form.ts";
import { ARITHMETIC } from "../../../api/testing/prove/legalization/refute.ts";
import { byExhaustion, evaluatorFor, unknownsIn } from "../../../api/testing/prove/legalization/trials.ts";
import { ask } from "../../../api/testing/prove/smt/z3.ts";
import { INTEGER_CONDITIONS } from "../../../core/dag/condition.ts";
import { Family, Op, OPS, opsOf } from "../../../core/dag/op.ts";
import { integer } from "../../../core/dag/value_type.ts";
import * as v from "../../../core/meaning/bits.ts";
import type { Bits } from "../../../core/meaning/bits.ts";
import { assert } from "../../deps.ts";
import { toolTest } from "../../support/toolchain.ts";

const OPERATIONS = [...opsOf(Family.integer).filter((op) => op !== Op.bswap), Op.and, Op.or, Op.xor, Op.mul, Op.sub];

/** With the shapes that the rules look for, which chance would hardly make. */
function randomTerm(dice: Dice, unknowns: Bits[], width: number, depth: number): Bits {
  const term = (bits = width) => randomTerm(dice, unknowns, bits, depth - 1 - dice.below(2));
  const constant = () => v.literal(dice.value(integer(width)), width);
  const part = 1 + dice.below(width);
  if (depth <= 0) return dice.oneIn(4) ? constant() : dice.pick([v.zext, v.sext])(dice.pick(unknowns), width);
  return dice.pick([
    () => v.slice(term(width + 4), dice.pick([0, 0, 1, 4]), width),
    () => dice.pick([v.zext, v.sext])(term(part), width),
    () => v.inserted(term(), term(part)),
    () => v.select(term(1), term(), term()),
    () => {
      const test = dice.pick([Op.setcc, Op.setcc, ...opsOf(Family.test)]);
      const left = term(part);
      const truth = v.operation(test, [left, term(part)], test === Op.setcc ? dice.pick(INTEGER_CONDITIONS) : 0);
      return dice.pick([v.zext, v.sext])(truth, width);
    },
    () => {
      const [a, b] = [term(), term()];
      return v.select(v.operation(Op.setcc, dice.oneIn(2) ? [a, b] : [b, a], dice.pick(INTEGER_CONDITIONS)), a, b);
    },
    () => {
      const [a, divisor] = [term(), v.or(constant(), 1)];
      return v.sub(dice.oneIn(4) ? term() : a, v.mul(v.operation(Op.udiv, [a, divisor]), divisor));
    },
    () => {
      const op = dice.pick([Op.mul, Op.smin, Op.umax]);
      return v.operation(op, [term(), v.operation(op, [term(), term()])]);
    },
    ...Array(5).fill(() => {
      const op = dice.pick(OPERATIONS);
      const rest = Array.from({ length: OPS[op].arity! - 1 }, () => dice.oneIn(3) ? constant() : term());
      // No divisor is zero or minus one.
      if (OPS[op].divides) return width < 3 ? term() : v.operation(op, [term(), v.or(v.and(rest[0], -2), 2)]);
      return v.operation(op, [term(), ...rest]);
    }),
  ])();
}

function samples(count: number, widths: number[]) {
  const dice = new Dice(7);
  const unknowns = widths.map((width, i) => v.unknown(`u${i}`, width));
  return Array.from({ length: count }, () => {
    const terms = new NormalForms();
    const raw = randomTerm(dice, unknowns, dice.pick([1, 5, 8, 16, 33]), 1 + dice.below(4));
    const evaluators = dice.some(4, 4, () => evaluatorFor(unknowns, unknowns.map(({ type }) => dice.value(type))));
    return { raw, terms, normal: terms.of(raw), evaluators };
  });
}

Deno.test("a term's normal form has its value", () => {
  const all = samples(4000, [1, 5, 8, 16, 33]);
  for (const [i, { raw, normal, evaluators }] of all.entries()) {
    for (const evaluate of evaluators) assert.equal(evaluate(normal), evaluate(raw), `sample ${i}`);
  }
  assert(all.filter(({ normal }) => normal.kind === "tree").length > all.length / 2);
});

Deno.test("a claim that can hold has a case that can", () => {
  let split = 0;
  for (const [i, { normal, terms, evaluators }] of samples(400, [3, 5]).entries()) {
    const whole = { claim: terms.of(v.eq(normal, evaluators[0](normal))), terms };
    for (const cases of [bySigns(whole), [...byCounts(whole)]].filter(({ length }) => length > 1)) {
      assert(cases.some(({ claim }) => byExhaustion(claim).kind === "possible"), `sample ${i}`);
      split++;
    }
  }
  assert(split > 50);
});

toolTest("each run of a term is a solution of its arithmetic", ["z3"], async () => {
  const questions = samples(400, [1, 5, 8, 16, 33]).map(({ normal, terms, evaluators: [evaluate] }) => {
    const blaster = new IntBlaster(normal, terms), { system } = blaster;
    for (const bits of [normal, ...unknownsIn(normal)]) {
      system.assume(system.compare("=", blaster.unsigned(bits), evaluate(bits)));
    }
    return { text: system.text, ...ARITHMETIC };
  });
  const outcomes = (await ask(questions)).map(({ outcome }) => outcome);
  assert.equal(outcomes.indexOf("unsat"), -1);
  assert(outcomes.filter((outcome) => outcome === "sat").length > 0.9 * outcomes.length);
});
