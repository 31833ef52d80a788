/**
 * VFPv3's instructions, the fused ones of VFPv4, and conversions of `half`.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i32, type ValueType } from "../../../core/dag/value_type.ts";
import { shiftRight, signed } from "../../../core/pattern/expressions.ts";
import { type Emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, fragment, ofType, primitive, type Term, tree, typed } from "../../../core/pattern/term.ts";
import { bitcast } from "../../../core/pattern/trees.ts";
import { floatImmediate } from "../../kit/arm_family.ts";
import { asm, imm, piece, type RegisterView } from "../../kit/asm.ts";
import { FROM_HALF, TO_HALF } from "../../kit/halves.ts";
import { accesses, c, operations, p, x, y, z } from "../../kit/vocabulary.ts";
import { type InstructionSet, poolable } from "../instruction_set.ts";
import { ALIGNED, D, R, S, STAYS_LOW } from "../registers.ts";
import type { Subtarget } from "../subtarget.ts";
import { moves, skipping } from "./leaves.ts";

export const FLOATS: readonly (readonly [ValueType, RegisterView])[] = [[f32, S], [f64, D]];

/** Those that the subtarget computes with. */
export function floatsOf({ hasFloatUnit, hasDoubles }: Subtarget): typeof FLOATS {
  return FLOATS.slice(0, hasDoubles ? 2 : hasFloatUnit ? 1 : 0);
}

const isSmallFloat = primitive("isFloatImmediate", (value, bits) => floatImmediate(value, Number(bits)) !== undefined);

function transfers([type, F]: typeof FLOATS[number]): Pattern[] {
  const at = R.at(p, ALIGNED);
  return accesses(type, type.bits, fragment("aligned")(p), {
    load: asm`vldr ${F.out}, ${at}`,
    store: asm`vstr ${F(x)}, ${at}`,
  });
}

function arithmetic([type, F]: typeof FLOATS[number]): Pattern[] {
  const { name } = type;
  // An integer is converted from a single register: the result's own, or its first half.
  const staged = F === S ? S.out : piece`${D.as("s0").out}${STAYS_LOW}`;
  const product = tree(Op.fmul, [y, z]);
  return [
    pattern(typed(type, constant(c)), asm`vmov.${name} ${F.out}, #${imm(c, name)}`, {
      when: isSmallFloat(c, type.bits),
    }),
    ...operations(
      type,
      [x, y],
      { fadd: "vadd", fsub: "vsub", fmul: "vmul", fdiv: "vdiv" },
      (op) => asm`${op}.${name} ${F.out}, ${F(x)}, ${F(y)}`,
    ),
    ...operations(
      type,
      [x],
      { fneg: "vneg", fabs: "vabs", sqrt: "vsqrt" },
      (op) => asm`${op}.${name} ${F.out}, ${F(x)}`,
    ),
    ...[tree(Op.fneg, [tree(Op.fmul, [x, y])]), tree(Op.fmul, [tree(Op.fneg, [x]), y])].map((match) =>
      pattern(typed(type, match), asm`vnmul.${name} ${F.out}, ${F(x)}, ${F(y)}`)
    ),
    // These round the product, so they are not fused.
    ...operations(
      type,
      [x, product],
      { fadd: "vmla", fsub: "vmls" },
      (op) => asm`${op}.${name} ${F.tied(x)}, ${F(y)}, ${F(z)}`,
    ),
    ...operations(
      type,
      [ofType(i32, x)],
      { sitofp: "s32", uitofp: "u32" },
      (from) => asm`vmov ${staged}, ${R(x)}\nvcvt.${name}.${from} ${F.out}, ${staged}`,
    ),
    ...operations(
      i32,
      [ofType(type, x)],
      // These saturate, and give zero for NaN.
      { fptosi: "s32", fptoui: "u32", fptosiSat: "s32", fptouiSat: "u32" },
      (to) => asm`vmov ${R.out}, ${S(asm`vcvt.${to}.${name} ${S.out}, ${F(x)}`)}`,
    ),
  ];
}

function fusedMultiplyAdds([type, F]: typeof FLOATS[number]): Pattern[] {
  const negated = (value: Term): Term => tree(Op.fneg, [value]);
  const fused = (name: string, ...operands: Term[]): Pattern =>
    pattern(typed(type, tree(Op.fma, operands)), asm`${name}.${type.name} ${F.tied(z)}, ${F(x)}, ${F(y)}`);
  return [
    fused("vfma", x, y, z),
    fused("vfms", negated(x), y, z),
    fused("vfnms", x, y, negated(z)),
    fused("vfnma", negated(x), y, negated(z)),
  ];
}

/** The floats that an instruction rounds to `half`. */
export function narrowedToHalf({ features, hasDoubles }: Subtarget): ValueType[] {
  return hasDoubles && features.has("fp-armv8d16") ? [f32, f64] : features.has("fp16") ? [f32] : [];
}

/** A half's bits stay in a single register if they come from one, or go to one. */
function halves(subtarget: Subtarget): Pattern[] {
  const widened = (bits: Output): Emit => asm`vcvtb.f32.f16 ${S.out}, ${S(bits)}`;
  return FLOATS.filter(([type]) => narrowedToHalf(subtarget).includes(type)).flatMap(([type, F]) => {
    const half = tree(TO_HALF, [x], type.bits);
    const narrowed = asm`vcvtb.f16.${type.name} ${S.out}, ${F(x)}`;
    return [
      pattern(half, asm`vmov ${R.out}, ${S(narrowed)}`),
      pattern(typed(f32, bitcast(half)), narrowed),
      pattern(tree(FROM_HALF, [half]), widened(narrowed)),
      ...type === f64 ? [] : [
        pattern(tree(FROM_HALF, [x]), widened(asm`vmov ${S.out}, ${R(x)}`)),
        pattern(tree(FROM_HALF, [bitcast(ofType(f32, x))]), widened(x), { recompute: true }),
      ],
    ];
  });
}

/** A unit without double precision finds a double's sign in its upper single. */
function signChanges(): Pattern[] {
  const high = D.as("s1");
  return operations(f64, [x], { fneg: "vneg", fabs: "vabs" }, (op) => asm`${op}.f32 ${high.tied(x)}, ${high.out}`);
}

function constants(set: InstructionSet): Pattern[] {
  const words = piece`.word ${imm(signed(c, 32))}\n.word ${imm(shiftRight(c, 32))}`;
  return [
    ...moves(set, piece`ip`, c).map(([text, when]) =>
      pattern(typed(f32, constant(c)), asm`${text}\nvmov ${S.out}, ip${when ? "" : poolable("single")}`, { when })
    ),
    pattern(typed(f64, constant(0)), asm`mov ip, #0\nvmov ${D.out}, ip, ip`),
    pattern(typed(f64, constant(c)), asm`vldr ${D.out}, 2f\n${skipping(set, words)}${poolable("double")}`),
  ];
}

export function floatPatterns(subtarget: Subtarget, set: InstructionSet): Pattern[] {
  const floats = floatsOf(subtarget);
  return [
    ...FLOATS.flatMap(transfers),
    ...floats.flatMap(arithmetic),
    ...subtarget.fuses ? floats.flatMap(fusedMultiplyAdds) : [],
    ...halves(subtarget),
    ...constants(set),
    ...subtarget.hasDoubles
      ? [
        pattern(typed(f64, tree(Op.fpext, [ofType(f32, x)])), asm`vcvt.f64.f32 ${D.out}, ${S(x)}`),
        pattern(typed(f32, tree(Op.fptrunc, [ofType(f64, x)])), asm`vcvt.f32.f64 ${S.out}, ${D(x)}`),
      ]
      : signChanges(),
    pattern(typed(i32, bitcast(ofType(f32, x))), asm`vmov ${R.out}, ${S(x)}`),
    pattern(typed(f32, bitcast(ofType(i32, x))), asm`vmov ${S.out}, ${R(x)}`),
  ];
}
