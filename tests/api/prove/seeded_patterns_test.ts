/** Spoils stock patterns, one fault each, and expects the prover to pass each original and refute each copy. */

import { nameOf } from "../../../api/testing/prove/selection/obligations.ts";
import { Op } from "../../../core/dag/op.ts";
import { form } from "../../../core/machine/form.ts";
import { spellRows } from "../../../core/machine/template.ts";
import * as e from "../../../core/pattern/expressions.ts";
import { compile } from "../../../mod.ts";
import { provePatterns } from "../../../testing.ts";
import { assert } from "../../deps.ts";
import { PROVED_MACHINES } from "../../prove/machines/machines.ts";
import { toolTest } from "../../support/toolchain.ts";

/** Changes the last instruction. */
const instruction = (change) => (pattern) => {
  const index = pattern.outputs.findLastIndex(({ kind }) => kind === "emit");
  return { ...pattern, outputs: pattern.outputs.with(index, change(pattern.outputs[index])) };
};
const reformed = (change) => instruction((emit) => ({ ...emit, form: change(emit.form) }));
const swapped = instruction(({ inputs: [a, b, ...rest], ...emit }) => ({ ...emit, inputs: [b, a, ...rest] }));
const respelled = (from, to) =>
  reformed((old) => form(spellRows(old.template.rows).replace(from, to), old.operands, old));
const withTraits = (traits) => reformed((old) => form(old.template, old.operands, { ...old, ...traits }));
const withInput = (index, input) => instruction((emit) => ({ ...emit, inputs: emit.inputs.with(index, input) }));
const giving = (value) => (pattern) => ({ ...pattern, outputs: pattern.outputs.with(-1, value) });
const untyped = (pattern) => ({ ...pattern, match: { ...pattern.match, type: undefined } });

/** The guard is given the tree's last constant. */
const guarded = (guard) => (pattern) => {
  const constants = (term) => term.kind === "constant" ? [term.value] : term.operands?.flatMap(constants) ?? [];
  return { ...pattern, when: guard(constants(pattern.match).at(-1), pattern) };
};
const unguarded = guarded(() => 1);

/** What the fault is, how its pattern's name starts, and how to make it. */
const FAULTS = {
  riscv64: [
    ["swapped operands", "sub(x, y): i64", swapped],
    ["an unsigned comparison for a signed one", "setcc(slt, x: i64, y)", respelled("slt", "sltu")],
    ["a branch on the opposite condition", "branch(setcc(sgt, x, constant(-1)))", withInput(0, 4)],
    ["a word that is not sign-extended", "trunc(x: i64): i32", respelled("sext.w", "mv")],
    ["a sum of words that is not sign-extended", "add(<low>, <low>): i32", respelled("addw", "add")],
    ["an extension that is free only for some values", "zext(x): i64 when", unguarded],
    ["a load with the wrong extension", "sextLoad(16, <address>): i64", respelled("lh", "lhu")],
    ["a store that is too wide", "truncStore(16, x: i64, <address>)", respelled("sh", "sw")],
    ["an immediate one too large", "add(x, constant(c)): i64 when fits", guarded((c) => e.within(c, -2048, 2048))],
    ["an offset one too small", "<address> add(x, constant(c))", guarded((c) => e.within(c, -2049, 2047))],
  ],
  x86_64: [
    ["swapped operands of a comparison", "<flags> setcc(cc, x: i32, y)", swapped],
    ["swapped operands of a conditional move", "select(<flags>, x, y): i64", swapped],
    ["overflow for carry", "<flags> usubOverflow(x: i32, y)", giving(0)],
    ["a missing sign extension", "sext(x): i64", respelled(/movslq.*/, "movl {1:k}, {0:k}")],
    [
      "a truncation taken to clear the upper half",
      "zext(x): i64 when",
      guarded((_, { match }) => e.equal(e.opOf(match.operands[0]), Op.trunc)),
    ],
    ["an immediate one too large", "add(x, constant(c)): i64 when fits", guarded((c) => e.within(c, 0, 2 ** 31))],
    ["a scale of 16", "<address> add(x, shl(y, constant(k)))", guarded((k) => e.within(k, 1, 4))],
    [
      "a mask that drops a bit of a count",
      "<count32> and(x, constant(c))",
      guarded((c) => e.equal(e.bitAnd(c, 15), 15)),
    ],
    ["a scalar pattern open to vectors", "sub(x, y): i64", untyped],
    ["lanes of the wrong width", "sub(x, y): v8i16", respelled("psubw", "psubd")],
    ["a signed minimum for an unsigned one", "umin(x, y): v16i8", respelled("pminub", "pminsb")],
    ["flags that are written in secret", "mul(x, y): i32", withTraits({ writesFlags: false })],
  ],
  aarch64: [
    ["swapped operands", "sub(x, y): v4i32", swapped],
    ["carry set for carry clear", "<compare> usubOverflow(x: i32, y)", giving(2)],
    ["unsigned lanes compared as signed", "setcc(ugt, x: v8i16, y)", respelled("cmhi", "cmgt")],
    ["an operand with the wrong extension", "add(x, zext(y: i32)): i64", respelled("uxtw", "sxtw")],
    ["a missing zero extension", "zext(x): i64 when", unguarded],
    ["a shift by zero, which has no encoding", "lshr(x, constant(k)): v4i32 when", guarded((k) => e.within(k, 0, 31))],
    [
      "an extended operand shifted too far",
      "add(x, shl(zext(y: i32), constant(k))): i64",
      guarded((k) => e.within(k, 0, 5)),
    ],
    ["any constant for a bit mask", "xor(x, constant(c)): i32 when", unguarded],
    ["a scalar pattern open to vectors", "mul(x, y): i64", untyped],
    ["a test of the wrong bit", "branch(setcc(sgt, x: i64, constant(-1)))", withInput(2, 62)],
  ],
};

for (const { name, targets, meanings } of PROVED_MACHINES) {
  toolTest(`each seeded fault in a pattern is caught (${name})`, ["z3"], async () => {
    const [target] = targets(), { patterns, fragments } = target.selection;
    const stock = [[undefined, patterns], ...Object.entries(fragments)]
      .flatMap(([fragment, list]) => list.map((pattern) => ({ fragment, pattern, name: nameOf(pattern, fragment) })));
    const faults = FAULTS[name].map(([what, start, spoil]) => {
      const original = stock.find((each) => each.name.startsWith(start));
      assert(original, `No pattern starts with ${start}`);
      const spoiled = spoil(original.pattern);
      return { what, original, spoiled, name: nameOf(spoiled, original.fragment) };
    });
    const added = (fragment) =>
      faults.filter(({ original }) => original.fragment === fragment).map((each) => each.spoiled);
    const selection = {
      patterns: [...patterns, ...added(undefined)],
      fragments: Object.fromEntries(Object.entries(fragments).map(([own, list]) => [own, [...list, ...added(own)]])),
    };
    const verdicts = async (subject, names) => {
      const findings = await provePatterns(subject, meanings, { only: (each) => names.includes(each) });
      return names.map((each) => findings.find((finding) => finding.name === each));
    };
    const before = await verdicts(target, faults.map(({ original }) => original.name));
    const after = await verdicts({ ...target, selection }, faults.map((fault) => fault.name));
    assert.deepEqual(
      faults.map(({ what }, i) => [what, before[i]?.status, after[i]?.status]),
      faults.map(({ what }) => [what, "proved", "wrong"]),
    );
    for (const { counterexample } of after) assert.equal(compile(counterexample)._tag, "Right", counterexample);
  });
}
