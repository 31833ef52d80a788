/**
 * Predicates: comparisons, selects and branches.
 *
 * @module
 */

import { Condition, FLOAT_CONDITIONS, INTEGER_CONDITIONS, isSignedCondition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { f16, f32, f64, i1, i32, type ValueType } from "../../../core/dag/value_type.ts";
import { block, type Form, form, table } from "../../../core/machine/form.ts";
import type { Branching } from "../../../core/machine/machine.ts";
import { type Emit, emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { fragment, ofType, tree } from "../../../core/pattern/term.ts";
import { branch, not, select, setcc, trunc } from "../../../core/pattern/trees.ts";
import { bitsSource, bitsSuffix, input, operation, output, pure, source, typeSuffix } from "../instructions.ts";
import { CLASSES, INTEGERS } from "../registers.ts";
import { flushing } from "./float.ts";
import { giving, n, x, y, z } from "./vocabulary.ts";

/** Those whose answer depends on the operands. */
export const FLOAT_TESTS: readonly Condition[] = FLOAT_CONDITIONS.slice(1, -1);

const [IF, UNLESS]: Form[] = ["@", "@!"].map((guard) =>
  form(`${guard}{0} bra {1};`, [input(i1), block], { control: "branch" })
);

export const BRANCHING: Branching = {
  jump: form("bra.uni {0};", [block]),
  invert: (taken) => ({ ...taken, form: taken.form === IF ? UNLESS : IF }),
  instructionBytes: undefined,
};

function testName(condition: Condition): string {
  if (condition === Condition.ford || condition === Condition.funo) return condition === Condition.ford ? "num" : "nan";
  const name = Condition[condition];
  return name.slice(-2) + (name.startsWith("fu") ? "u" : "");
}

function comparisons(type: ValueType): Pattern[] {
  return (type.kind === "float" ? FLOAT_TESTS : INTEGER_CONDITIONS).map((condition) => {
    const suffix = flushing(type) + typeSuffix(type, isSignedCondition(condition) ? "s" : "u");
    const compare = operation(`setp.${testName(condition)}${suffix}`, i1, type, type);
    return pattern(setcc(condition, ofType(type, x), y), emit(compare, x, y));
  });
}

function booleansAsIntegers(type: ValueType): Pattern[] {
  const suffix = bitsSuffix(type);
  const predicate = ofType(i1, x);
  const widened = (truth: number): Emit =>
    emit(pure(`selp${suffix} {0}, ${truth}, 0, {1};`, [output(type), input(i1)]), x);
  const lowBit: Output = emit(pure(`and${suffix} {0}, {1}, 1;`, [output(type), source(type)]), x);
  return [
    ...[Op.zext, Op.anyext].map((op) => giving(type, tree(op, [predicate]), widened(1))),
    giving(type, tree(Op.sext, [predicate]), widened(-1)),
    giving(i1, trunc(ofType(type, x)), emit(pure(`setp.ne${suffix} {0}, {1}, 0;`, [output(i1), input(type)]), lowBit)),
  ];
}

function choices(type: ValueType): Pattern[] {
  const choose = pure(`selp${bitsSuffix(type)} {0}, {1}, {2}, {3};`, [
    output(type),
    bitsSource(type),
    bitsSource(type),
    input(i1),
  ]);
  return [
    giving(type, select(z, x, y), emit(choose, x, y, z)),
    giving(type, select(not(z), x, y), emit(choose, y, x, z)),
  ];
}

export function controlPatterns(): Pattern[] {
  const throughTable = form("brx.idx {0}, {1};", [input(i32), table], { control: "indirect" });
  return [
    ...[...INTEGERS, f16, f32, f64].flatMap(comparisons),
    ...INTEGERS.flatMap(booleansAsIntegers),
    ...[...CLASSES.keys()].filter((type) => type !== i1).flatMap(choices),
    pattern(branch(x), emit(IF, x)),
    pattern(branch(not(x)), emit(UNLESS, x), { recompute: true }),
    pattern(tree(Op.jumpTable, [fragment("count")(n)]), emit(throughTable, n)),
    pattern(tree(Op.trap, []), emit(form("trap;", [], { control: "trap" }))),
    pattern(tree(Op.debugTrap, []), emit(form("brkpt;", []))),
  ];
}
