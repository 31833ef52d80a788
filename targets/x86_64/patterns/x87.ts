/**
 * Arithmetic, conversions and memory access for 80-bit floats.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { address as memory, def, earlyDef, type Form, form, use } from "../../../core/machine/form.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import { at, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, ofType, tree, typed } from "../../../core/pattern/term.ts";
import { load, store } from "../../../core/pattern/trees.ts";
import { f32, f64, f80, i32, i64, type ValueType } from "../../../core/value_type.ts";
import { popExtended, pushExtended, SCRATCH, x87Binary } from "../instructions/x87.ts";
import { GPR, XMM } from "../registers.ts";
import { a, address, c, x, y } from "./operands.ts";

const CONTROL_WORD = "-20(%rsp)", CHOPPING = "-18(%rsp)";

/** Stores the top of the stack as an integer, rounding toward zero for that one instruction. */
function truncating(suffix: string, move: string): Form {
  const lines = [
    pushExtended(1),
    `fnstcw ${CONTROL_WORD}`,
    `fnstcw ${CHOPPING}`,
    `orw $0xc00, ${CHOPPING}`,
    `fldcw ${CHOPPING}`,
    `fistp${suffix} ${SCRATCH}`,
    `fldcw ${CONTROL_WORD}`,
    move,
  ];
  return form(lines.join("\n"), [def(GPR), use(XMM)], { writesFlags: true });
}

function widening(move: string, from: RegisterClass, push: string): Form {
  return form(`${move}, ${SCRATCH}\n${push} ${SCRATCH}\n${popExtended(0)}`, [def(XMM), use(from)]);
}

function narrowing(pop: string, move: string): Form {
  return form(`${pushExtended(1)}\n${pop} ${SCRATCH}\n${move} ${SCRATCH}, {0}`, [def(XMM), use(XMM)]);
}

export function x87Patterns(): Pattern[] {
  const loading = form("movq {1}, {0}\npinsrw $4, {1:H}, {0}", [def(XMM), memory(GPR)]);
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
    ...operations.map(([op, name]) => pattern(typed(f80, tree(op, [x, y])), emit(x87Binary(name), x, y))),
    convert(Op.sqrt, f80, f80, form(`${pushExtended(1)}\nfsqrt\n${popExtended(0)}`, [def(XMM), use(XMM)])),
    convert(Op.fpext, f32, f80, widening("movss {1}", XMM, "flds")),
    convert(Op.fpext, f64, f80, widening("movsd {1}", XMM, "fldl")),
    convert(Op.sitofp, i32, f80, widening("movl {1:k}", GPR, "fildl")),
    convert(Op.sitofp, i64, f80, widening("movq {1}", GPR, "fildll")),
    convert(Op.fptrunc, f80, f32, narrowing("fstps", "movss")),
    convert(Op.fptrunc, f80, f64, narrowing("fstpl", "movsd")),
    convert(Op.fptosi, f80, i32, truncating("l", `movl ${SCRATCH}, {0:k}`)),
    convert(Op.fptosi, f80, i64, truncating("ll", `movq ${SCRATCH}, {0}`)),
  ];
}
