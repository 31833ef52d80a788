/**
 * What AVX-512 adds for scalar floats: sixteen more registers, unsigned conversions, and choices under a mask.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { def, form, immediate, use } from "../../../core/machine/form.ts";
import { equal, isFalse, opOf } from "../../../core/pattern/expressions.ts";
import { at, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, ofType, tree, typed } from "../../../core/pattern/term.ts";
import { and, bitcast, load, select, setcc, store } from "../../../core/pattern/trees.ts";
import type { Has } from "../features.ts";
import { binary, loader, storer } from "../instructions/sse.ts";
import { vexPatterns } from "../instructions/vex.ts";
import { fusedMultiplyAdds } from "../patterns/float.ts";
import { a, address, c, cc, scalarMemory, x, y } from "../patterns/operands.ts";
import { XMM } from "../registers.ts";
import { plainRow } from "./arithmetic_rows.ts";
import { predicate } from "./mask_patterns.ts";
import { MASK, overwritten, read, writeMask, written, XMM32 } from "./registers.ts";
import { firstLane, mask, old, patternsOf, type Row } from "./rows.ts";

const SCALARS = [[f32, "ss", i32, "vmovd"], [f64, "sd", i64, "vmovq"]] as const;
const OPERATIONS = [[Op.fadd, "add"], [Op.fsub, "sub"], [Op.fmul, "mul"], [Op.fdiv, "div"]] as const;

export function inVex(patterns: readonly Pattern[]): readonly Pattern[] {
  return vexPatterns({ patterns, fragments: {} }).patterns;
}

/** The patterns of `firstLane`. */
export function firstLanePatterns(): Pattern[] {
  const fromBoolean = emit(form("kmovw {1}, {0}", [def(MASK), read(i32)]), x);
  return [
    ...SCALARS.map(([type, suffix]) => {
      const compare = form(`vcmp${suffix} {3}, {2}, {1}, {0}`, [def(MASK), use(XMM32), use(XMM32), immediate]);
      return pattern(setcc(cc, ofType(type, x), y), emit(compare, x, y, predicate), { recompute: true });
    }),
    pattern(and(x, constant(1)), fromBoolean, { recompute: true }),
    pattern(x, fromBoolean),
  ];
}

export function scalarPatterns(has: Has): Pattern[] {
  return SCALARS.flatMap(([type, suffix, bits, move]) => [
    ...([[i32, "l"], [i64, "q"]] as const).flatMap(([word, size]) => {
      const fromUnsigned = form(`vxorps {0}, {0}, {0}\nvcvtusi2${suffix}${size} {1}, {0}, {0}`, [def(XMM), read(word)]);
      const toUnsigned = form(`vcvtt${suffix}2usi {1}, {0}`, [written(word), read(type)]);
      return [
        pattern(typed(type, tree(Op.uitofp, [ofType(word, x)])), emit(fromUnsigned, x)),
        pattern(typed(word, tree(Op.fptoui, [ofType(type, x)])), emit(toUnsigned, x)),
      ];
    }),
    ...choices(type, suffix, has),
    pattern(typed(type, bitcast(ofType(bits, x))), emit(form(`${move} {1}, {0}`, [written(type), read(bits)]), x)),
    ...has("avx512vl") ? inVex(inAllRegisters(type, suffix)) : [],
  ]);
}

/** A choice needs no branch. */
function choices(type: ValueType, suffix: string, has: Has): Pattern[] {
  const fused = (digits: string, places: number[]): Row => ({
    ...plainRow(Op.fma, `vfmadd${digits}${suffix}`, type, 3),
    match: (...terms) => tree(Op.fma, places.map((place) => terms[place])),
    overwrites: true,
  });
  const rows = [
    ...OPERATIONS.map(([op, name]) => plainRow(op, `v${name}${suffix}`, type, 2)),
    fused("213", [0, 1, 2]),
    fused("213", [1, 0, 2]),
    fused("231", [1, 2, 0]),
  ];
  const merging = form(`vmov${suffix} {2}, {2}, {0} {{{3}}`, [written(type), overwritten(type), read(type), writeMask]);
  const zeroing = form(`vmov${suffix} {1}, {1}, {0} {{{2}} {{z}`, [written(type), read(type), writeMask]);
  const isCompared = equal(opOf(mask), Op.setcc);
  return [
    ...rows.flatMap((row) => patternsOf(type, { ...row, memory: "never" }, has).slice(1)),
    pattern(typed(type, select(firstLane(mask), x, constant(0))), emit(zeroing, x, mask), {
      when: isFalse(isCompared),
    }),
    pattern(typed(type, select(firstLane(mask), x, old)), emit(merging, old, x, mask)),
  ];
}

/** The scalar instructions that fill loops. The others keep to the first sixteen registers. */
function inAllRegisters(type: ValueType, suffix: string): Pattern[] {
  return [
    ...OPERATIONS.flatMap(([op, name]) => {
      const { rr, rm } = binary(name + suffix, op === Op.fadd || op === Op.fmul, XMM32);
      return [
        pattern(typed(type, tree(op, [x, scalarMemory(a)])), emit(rm, x, a)),
        pattern(typed(type, tree(op, [x, y])), emit(rr, x, y)),
      ];
    }),
    ...fusedMultiplyAdds(type, suffix, XMM32, scalarMemory),
    pattern(typed(type, constant(c)), emit(loader(`mov${suffix}`, XMM32), at({ symbol: c })), { when: c }),
    pattern(typed(type, load(address(a))), emit(loader(`mov${suffix}`, XMM32), a)),
    pattern(store(ofType(type, x), address(a)), emit(storer(`mov${suffix}`, XMM32), x, a)),
  ];
}
