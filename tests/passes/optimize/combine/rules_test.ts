import { Op } from "../../../../core/dag/op.ts";
import { rule } from "../../../../core/pattern/rule.ts";
import { constant, type Term } from "../../../../core/pattern/term.ts";
import { and, ashr, sdiv, select } from "../../../../core/pattern/trees.ts";
import { x, z, ZERO } from "../../../../passes/optimize/combine/rules/vocabulary.ts";
import { checkRule } from "../../../../testing.ts";
import { assert } from "../../../deps.ts";
import { everyRule } from "../../../prove/catalog.ts";

const instances = Number(Deno.env.get("RULE_INSTANCES") ?? 20);

for (const each of everyRule()) {
  Deno.test(`${each.name} keeps its value`, () =>
    // Only a rule that matches nothing but poison has no value to compare.
    checkRule(each, { instances, matchesOnlyPoison: each.name.endsWith("too-far") }));
}

Deno.test("the check catches a wrong value, new poison and a rule that never fires", () => {
  assert.throws(() => checkRule(rule("halve", sdiv(x, constant(2)), { to: ashr(x, constant(1)) })), /which gives/);
  assert.throws(() => checkRule(rule("unfrozen", select(z, x, ZERO), { stage: "early", to: and(z, x) })), /turns/);
  assert.throws(() => checkRule(rule("idle", and(x, x), { when: 0, to: x })), /never fires/);
});

Deno.test("rules have distinct names, and only early ones read flags or make a freeze", () => {
  assert.equal(new Set(everyRule().map(({ name }) => name)).size, everyRule().length);
  const needsEarly = (term: Term): boolean =>
    term.kind === "tree" && (Boolean(term.flags) || term.op === Op.freeze || term.operands.some(needsEarly));
  const misplaced = everyRule().filter(({ match, to, stage }) => stage !== "early" && [match, to].some(needsEarly));
  assert.deepEqual(misplaced.map(({ name }) => name), []);
});
