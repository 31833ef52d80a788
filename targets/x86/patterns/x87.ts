/**
 * Arithmetic, conversions and memory access for 80-bit floats.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { f32, f64, f80, i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { address as memory, def, earlyDef, type Form, form, use } from "../../../core/machine/form.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import { at, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, ofType, tree, typed } from "../../../core/pattern/term.ts";
import { load, store } from "../../../core/pattern/trees.ts";
import { underAvx } from "../instructions/traits.ts";
import type { X87 } from "../instructions/x87.ts";
import { GPR, XMM } from "../registers.ts";
import { a, address, c, x, y } from "./operands.ts";

/** Stores the top of the stack as an integer, rounding toward zero for that one instruction. */
function truncating(x87: X87, suffix: string, move: string): Form {
  const controlWord = x87.scratchAt(16);
  const chopping = x87.scratchAt(18);
  const lines = [
    ...x87.push(1),
    `fnstcw ${controlWord}`,
    `fnstcw ${chopping}`,
    `orw $0xc00, ${chopping}`,
    `fldcw ${chopping}`,
    `fistp${suffix} ${x87.scratch}`,
    `fldcw ${controlWord}`,
    move,
  ];
  return x87.form(lines, [def(GPR), use(XMM)], { writesFlags: true });
}

export function x87Patterns(x87: X87, word: ValueType): Pattern[] {
  const { scratch } = x87;
  const widening = (move: string, from: RegisterClass, push: string): Form =>
    x87.form([`${move}, ${scratch}`, `${push} ${scratch}`, ...x87.pop(0)], [def(XMM), use(from)]);
  const narrowing = (pop: string, move: string): Form =>
    x87.form([...x87.push(1), `${pop} ${scratch}`, `${move} ${scratch}, {0}`], [def(XMM), use(XMM)]);
  const loading = form(
    "movq {1}, {0}\npinsrw $4, {1:H}, {0}",
    [def(XMM), memory(GPR)],
    underAvx("vmovq {1}, {0}\nvpinsrw $4, {1:H}, {0}, {0}"),
  );
  const storing = form("movq {1}, {2}\npextrw $4, {1}, {0:k}\nmovw {0:w}, {2:H}", [
    earlyDef(GPR),
    use(XMM),
    memory(GPR),
  ]);
  const convert = (op: Op, from: ValueType, to: ValueType, how: Form): Pattern =>
    pattern(typed(to, tree(op, [ofType(from, x)])), emit(how, x));
  const operations = [[Op.fadd, "fadd"], [Op.fsub, "fsub"], [Op.fmul, "fmul"], [Op.fdiv, "fdiv"]] as const;
  return [
    pattern(typed(f80, constant(c)), emit(loading, at({ symbol: c }))),
    pattern(typed(f80, load(address(a))), emit(loading, a)),
    pattern(store(ofType(f80, x), address(a)), emit(storing, x, a)),
    ...operations.map(([op, name]) => pattern(typed(f80, tree(op, [x, y])), emit(x87.binary(name), x, y))),
    convert(Op.sqrt, f80, f80, x87.form([...x87.push(1), "fsqrt", ...x87.pop(0)], [def(XMM), use(XMM)])),
    convert(Op.fpext, f32, f80, widening("movss {1}", XMM, "flds")),
    convert(Op.fpext, f64, f80, widening("movsd {1}", XMM, "fldl")),
    convert(Op.sitofp, i32, f80, widening("movl {1:k}", GPR, "fildl")),
    convert(Op.fptrunc, f80, f32, narrowing("fstps", "movss")),
    convert(Op.fptrunc, f80, f64, narrowing("fstpl", "movsd")),
    convert(Op.fptosi, f80, i32, truncating(x87, "l", `movl ${scratch}, {0:k}`)),
    ...word !== i64 ? [] : [
      convert(Op.sitofp, i64, f80, widening("movq {1}", GPR, "fildll")),
      convert(Op.fptosi, f80, i64, truncating(x87, "ll", `movq ${scratch}, {0}`)),
    ],
  ];
}
