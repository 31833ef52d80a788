/**
 * POPCNT, LZCNT, BMI1 and BMI2. These patterns come first, and so win ties with the baseline's.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { address as memory, def, type Form, form, immediate, use } from "../../../core/machine/form.ts";
import { bitAnd, minus } from "../../../core/pattern/expressions.ts";
import { emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { add, and, neg, not, shl, xor } from "../../../core/pattern/trees.ts";
import type { Has } from "../features.ts";
import { GPR } from "../registers.ts";
import { c, count32, count64, x, y, z } from "./operands.ts";

export function bitManipulationPatterns(has: Has): Pattern[] {
  return [...sized(i32, "l", "k", has), ...has("32bit-mode") ? [] : sized(i64, "q", "q", has)];
}

function sized(type: ValueType, suffix: string, m: string, has: Has): Pattern[] {
  const out = def(GPR);
  const input = use(GPR);
  const writesFlags = true;
  const last = type.bits - 1;
  const on = (match: Tree, output: Output): Pattern => pattern(typed(type, match), output, { overrides: true });
  const unary = (name: string): Form =>
    form(`${name}${suffix} {1:${m}}, {0:${m}}`, [out, input], {
      writesFlags,
      folded: { operand: 1, form: form(`${name}${suffix} {1}, {0:${m}}`, [out, memory(GPR)], { writesFlags }) },
    });
  const binary = (name: string, writesFlags: boolean): Form =>
    form(`${name}${suffix} {2:${m}}, {1:${m}}, {0:${m}}`, [out, input, input], { writesFlags });
  const rotate = form(`rorx${suffix} {2}, {1:${m}}, {0:${m}}`, [out, input, immediate]);
  const count = (type === i32 ? count32 : count64)(z);
  const lessOne = add(x, constant(-1));
  const shift = (op: Op, name: string): Pattern => on(tree(op, [x, count]), emit(binary(name, false), x, z));
  // Unlike a shift, `bzhi` reads eight bits of its count.
  const keepLow = emit(binary("bzhi", true), x, y);
  return [
    ...has("popcnt") ? [on(tree(Op.ctpop, [x]), emit(unary("popcnt"), x))] : [],
    ...has("lzcnt") ? [on(tree(Op.ctlz, [x]), emit(unary("lzcnt"), x))] : [],
    ...has("bmi")
      ? [
        on(tree(Op.cttz, [x]), emit(unary("tzcnt"), x)),
        on(and(not(x), y), emit(binary("andn", true), x, y)),
        on(and(x, lessOne), emit(unary("blsr"), x)),
        on(and(x, neg(x)), emit(unary("blsi"), x)),
        on(xor(x, lessOne), emit(unary("blsmsk"), x)),
      ]
      : [],
    ...has("bmi2")
      ? [
        shift(Op.shl, "shlx"),
        shift(Op.lshr, "shrx"),
        shift(Op.ashr, "sarx"),
        on(tree(Op.rotr, [x, constant(c)]), emit(rotate, x, bitAnd(c, last))),
        on(tree(Op.rotl, [x, constant(c)]), emit(rotate, x, bitAnd(minus(0, c), last))),
        on(and(x, add(shl(constant(1), y), constant(-1))), keepLow),
        on(and(x, not(shl(constant(-1), y))), keepLow),
      ]
      : [],
  ];
}
