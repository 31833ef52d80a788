/**
 * Arithmetic on vectors of integers and of floats.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { signBits, unsignedBits } from "../../../core/dag/known_bits.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { bitAnd, bitXor, equal } from "../../../core/pattern/expressions.ts";
import { type Emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { add, and, mul, neg, not, or, xor } from "../../../core/pattern/trees.ts";
import { type ActionEntry, actions } from "../../../core/target/legality.ts";
import { asm, imm, type Piece, piece } from "../../kit/asm.ts";
import { c, k, operations, x, y, z } from "../../kit/vocabulary.ts";
import type { VectorLevel } from "../features.ts";
import { ROUNDINGS } from "../patterns/float.ts";
import { F, R } from "../registers.ts";
import {
  floatLetters,
  INTEGER_VECTORS,
  operate,
  sizeLetter,
  V,
  v16i8,
  v2f64,
  v2i64,
  v4f32,
  v4i32,
  v8i16,
  vectorial,
  withHalfwordSpelled,
} from "./types.ts";

type Row = readonly [match: Tree, output: Output];

function patternsOf(type: ValueType, rows: readonly Row[]): Pattern[] {
  return rows.map(([match, output]) => pattern(typed(type, match), output));
}

function logic(type: ValueType, { isZ14 }: VectorLevel): Pattern[] {
  const enhanced: Row[] = [
    [not(xor(x, y)), vectorial("vnx", x, y)],
    [not(and(x, y)), vectorial("vnn", x, y)],
    [or(x, not(y)), vectorial("voc", x, y)],
  ];
  return [
    ...operations(type, [x, y], { and: "vn", or: "vo", xor: "vx" }, (name) => vectorial(name, x, y)),
    ...patternsOf(type, [
      [not(x), vectorial("vno", x, x)],
      [not(or(x, y)), vectorial("vno", x, y)],
      [and(x, not(y)), vectorial("vnc", x, y)],
      [or(and(x, z), and(y, not(z))), vectorial("vsel", x, y, z)],
      [xor(and(xor(x, y), z), y), vectorial("vsel", x, y, z)],
      ...isZ14 ? enhanced : [],
    ]),
    pattern(typed(type, or(and(x, constant(c)), and(y, constant(k)))), vectorial("vsel", x, y, c), {
      when: equal(bitXor(c, k), -1),
    }),
  ];
}

function integerArithmetic(type: ValueType, { isZ14 }: VectorLevel): Pattern[] {
  const { bits } = type;
  const size = sizeLetter(bits);
  const binary = { add: "va", sub: "vs", smin: "vmn", smax: "vmx", umin: "vmnl", umax: "vmxl" };
  const unary = { abs: "vlp", ctlz: "vclz", cttz: "vctz", ...isZ14 && { ctpop: "vpopct" } };
  const products: Row[] = [
    [mul(x, y), vectorial(withHalfwordSpelled("vml", bits), x, y)],
    [add(mul(x, y), z), vectorial(withHalfwordSpelled("vmal", bits), x, y, z)],
    [tree(Op.mulhs, [x, y]), vectorial(`vmh${size}`, x, y)],
    [tree(Op.mulhu, [x, y]), vectorial(`vmlh${size}`, x, y)],
  ];
  return [
    ...operations(type, [x, y], binary, (stem) => vectorial(stem + size, x, y)),
    ...operations(type, [x], unary, (stem) => vectorial(stem + size, x)),
    ...patternsOf(type, [[neg(x), vectorial(`vlc${size}`, x)], ...bits < 64 ? products : []]),
    ...bits === 8 && !isZ14 ? patternsOf(type, [[tree(Op.ctpop, [x]), vectorial("vpopct; 0", x)]]) : [],
    ...bits > 8 ? patternsOf(type, [[tree(Op.bswap, [x]), swappedBytes(bits)]]) : [],
  ];
}

/** Exchanges the halves of ever wider fields. */
function swappedBytes(bits: number): Output {
  return bits === 8 ? x : vectorial(`verll${sizeLetter(bits)}; ${bits / 2}`, swappedBytes(bits / 2));
}

/** One count for all lanes is written as an address. Any count is taken modulo the width. */
function shifts(type: ValueType): Pattern[] {
  const size = sizeLetter(type.bits);
  const stems = { shl: "vesl", lshr: "vesrl", ashr: "vesra", rotl: "verll" };
  const byScalar = (count: Piece) => (stem: string): Emit => asm`${stem}${size} ${V.out}, ${V(x)}, ${count}`;
  return [
    ...operations(type, [x, y], stems, (stem) => vectorial(`${stem}v${size}`, x, y)),
    ...operations(type, [x, constant(c)], stems, byScalar(imm(bitAnd(c, type.bits - 1)))),
    ...operations(type, [x, tree(Op.splat, [y])], stems, byScalar(piece`0(${R(y)})`), { recompute: true }),
  ];
}

/** The last operand of `vfmin` and `vfmax`. */
const EXTREMA = { minnum: ["fmin", 4], maxnum: ["fmax", 4], minimum: ["fmin", 1], maximum: ["fmax", 1] };

function floatArithmetic(type: ValueType, { isZ14 }: VectorLevel): Pattern[] {
  const size = floatLetters(type);
  const fneg = (value: Term): Tree => tree(Op.fneg, [value]);
  const fma = (addend: Term): Tree => tree(Op.fma, [x, y, addend]);
  const binary = { fadd: "vfa", fsub: "vfs", fmul: "vfm", fdiv: "vfd" };
  const enhanced = [
    ...patternsOf(type, [
      [fneg(fma(z)), vectorial(`vfnma${size}`, x, y, z)],
      [fneg(fma(fneg(z))), vectorial(`vfnms${size}`, x, y, z)],
    ]),
    ...operations(type, [x, y], EXTREMA, ([stem, mode]) => vectorial(`v${stem}${size}; ${mode}`, x, y)),
    ...operations(
      type.element,
      [x, y],
      EXTREMA,
      ([stem, mode]) => asm`w${stem}${size} ${F.out}, ${F(x)}, ${F(y)}, ${mode}`,
    ),
  ];
  return [
    ...operations(type, [x, y], binary, (stem) => vectorial(stem + size, x, y)),
    ...operations(type, [x], { fneg: "vflc", fabs: "vflp", sqrt: "vfsq" }, (stem) => vectorial(stem + size, x)),
    ...operations(type, [x], ROUNDINGS, (mode) => vectorial(`vfi${size}; 4, ${mode}`, x)),
    ...patternsOf(type, [
      [fneg(tree(Op.fabs, [x])), vectorial(`vfln${size}`, x)],
      [fma(z), vectorial(`vfma${size}`, x, y, z)],
      [fma(fneg(z)), vectorial(`vfms${size}`, x, y, z)],
    ]),
    ...isZ14 ? enhanced : [],
  ];
}

export function arithmeticPatterns(level: VectorLevel): Pattern[] {
  return [
    ...INTEGER_VECTORS.flatMap((type) => [...logic(type, level), ...integerArithmetic(type, level), ...shifts(type)]),
    ...(level.isZ14 ? [v4f32, v2f64] : [v2f64]).flatMap((type) => floatArithmetic(type, level)),
  ];
}

/** No instruction multiplies 64-bit lanes, so their products are made of those of their halves. */
function multiplyLongs({ operands }: Node, b: DagBuilder): Node {
  const [left, right] = operands;
  if (operands.every((factor) => unsignedBits(factor) <= 32)) return operate(b, "vmlof", v2i64, left, right);
  if (operands.every((factor) => signBits(factor) > 32)) return operate(b, "vmof", v2i64, left, right);
  const crossed = b.binary(Op.mul, b.reinterpret(left, v4i32), b.reinterpret(b.binary(Op.rotl, right, 32), v4i32));
  const upper = b.binary(Op.shl, sumsOf(b, "vsumgf", v2i64, crossed), 32);
  return operate(b, "vmalof", v2i64, left, right, upper);
}

/** The instructions that add up neighbouring lanes also add some lanes of a second vector. */
export function sumsOf(b: DagBuilder, mnemonic: string, type: ValueType, value: Node): Node {
  return operate(b, mnemonic, type, value, b.constant(v16i8, 0));
}

/** The z13 counts only within bytes. */
function countOnes({ type, operands: [value] }: Node, b: DagBuilder): Node {
  const counts = b.reinterpret(b.node(Op.ctpop, v16i8, [b.reinterpret(value, v16i8)]), type);
  if (type === v8i16) return b.binary(Op.lshr, b.binary(Op.add, counts, b.binary(Op.shl, counts, 8)), 8);
  const ofWords = sumsOf(b, "vsumb", v4i32, counts);
  return type === v4i32 ? ofWords : sumsOf(b, "vsumgf", v2i64, ofWords);
}

export function arithmeticActions({ isZ14 }: VectorLevel): ActionEntry[] {
  return [
    actions(multiplyLongs, [Op.mul], [v2i64]),
    actions(countOnes, [Op.ctpop], isZ14 ? [] : [v8i16, v4i32, v2i64]),
  ];
}
