/**
 * Arithmetic on integers and floats, lane by lane. A splat becomes a scalar operand or an immediate, and extended
 * operands go to the widening instructions.
 *
 * @module
 */

import { type ByOperation, Condition, integer, type Node, Op } from "../../kit/mod.ts";
import { type Options, traitsOfNode, type VectorBuilder } from "./builder.ts";
import { compare } from "./masks.ts";
import type { Lowerings, VectorOperation } from "./operation.ts";
import { like } from "./shapes.ts";

/** The mnemonic, what it takes besides vectors, and the mnemonic that takes the operands the other way round. */
type Spelling = readonly [name: string, kinds: string, reversed?: string];

const commutes = (name: string, kinds: string): Spelling => [name, kinds, name];

const BINARY: ByOperation<Spelling> = {
  add: commutes("vadd", "xi"),
  sub: ["vsub", "x", "vrsub"],
  mul: commutes("vmul", "x"),
  mulhs: commutes("vmulh", "x"),
  mulhu: commutes("vmulhu", "x"),
  sdiv: ["vdiv", "x"],
  udiv: ["vdivu", "x"],
  srem: ["vrem", "x"],
  urem: ["vremu", "x"],
  and: commutes("vand", "xi"),
  or: commutes("vor", "xi"),
  xor: commutes("vxor", "xi"),
  shl: ["vsll", "xu"],
  lshr: ["vsrl", "xu"],
  ashr: ["vsra", "xu"],
  smin: commutes("vmin", "x"),
  smax: commutes("vmax", "x"),
  umin: commutes("vminu", "x"),
  umax: commutes("vmaxu", "x"),
  saddSat: commutes("vsadd", "xi"),
  uaddSat: commutes("vsaddu", "xi"),
  ssubSat: ["vssub", "x"],
  usubSat: ["vssubu", "x"],
  fadd: commutes("vfadd", "f"),
  fsub: ["vfsub", "f", "vfrsub"],
  fmul: commutes("vfmul", "f"),
  fdiv: ["vfdiv", "f", "vfrdiv"],
  minnum: commutes("vfmin", "f"),
  maxnum: commutes("vfmax", "f"),
  copysign: ["vfsgnj", "f"],
};

const WIDENING: ByOperation = { add: "vwadd", sub: "vwsub", mul: "vwmul" };

/** By the bits of a float: those of its fraction. */
const FRACTION_BITS: Readonly<Record<number, number>> = { 16: 10, 32: 23, 64: 52 };
/** The values of `frm`. */
const ROUNDINGS: ByOperation<number> = { roundeven: 0, ftrunc: 1, floor: 2, ceil: 3, round: 4 };

/** The vector of half the width whose extension the value is, if it is one. */
function unextended(v: VectorBuilder, value: Node, isSigned: boolean): Node | undefined {
  const bits = value.type.element.bits / 2;
  const half = like(value.type, integer(bits));
  const known = v.constantOf(value);
  if (known !== undefined) {
    return (isSigned ? BigInt.asIntN : BigInt.asUintN)(bits, known) === known ? v.constant(half, known) : undefined;
  }
  const [, sign, factor] = /^v([sz])ext\.vf(\d)$/.exec(traitsOfNode(value)?.name ?? "") ?? [];
  if (sign !== (isSigned ? "s" : "z")) return undefined;
  return factor === "2" ? value.operands[0] : v.run(`v${sign}ext.vf${Number(factor) / 2}`, half, value.operands);
}

function widening(v: VectorBuilder, op: Op, x: Node, y: Node): Node | undefined {
  const name = WIDENING[Op[op] as keyof typeof Op];
  if (name === undefined || x.type.element.bits === 8) return undefined;
  for (const isSigned of [true, false]) {
    const stem = isSigned ? name : `${name}u`;
    const [left, right] = [x, y].map((each) => unextended(v, each, isSigned));
    const [isLeftKnown, isRightKnown] = [x, y].map((each) => v.constantOf(each) !== undefined);
    if (left && right && !isLeftKnown) return v.binary(stem, "x", left, right, x.type);
    const [wide, narrow] = right && !isRightKnown ? [x, right] : [y, op === Op.add && !isLeftKnown ? left : undefined];
    if (narrow && op !== Op.mul) return v.run(`${stem}.wv`, x.type, [wide, narrow], { shape: narrow.type });
  }
  return undefined;
}

function accumulated(v: VectorBuilder, product: Node, sum: Node): Node | undefined {
  const name = v.fusableName(product);
  if (!name || !/^vw?mulu?\./.test(name) || v.scalarOf(sum)) return undefined;
  const [x, y] = product.operands;
  return v.run(name.replace("mul", "macc"), sum.type, [y, x], { shape: x.type, onto: sum });
}

/** Any operation of the table. */
export function arithmetic(v: VectorBuilder, op: Op, x: Node, y: Node | number | bigint): Node {
  if (typeof y !== "object") y = v.constant(x.type, y);
  const [name, kinds, reversed] = BINARY[Op[op] as keyof typeof Op]!;
  if (reversed && v.scalarOf(x) && !v.scalarOf(y)) {
    return reversed === name ? arithmetic(v, op, y, x) : v.binary(reversed, op === Op.sub ? "xi" : kinds, y, x);
  }
  const known = v.constantOf(y);
  if (op === Op.sub && known !== undefined) return arithmetic(v, Op.add, x, -known);
  if (op === Op.mul && known !== undefined && known > 0n && (known & known - 1n) === 0n) {
    return arithmetic(v, Op.shl, x, known.toString(2).length - 1);
  }
  const sum = op === Op.add ? accumulated(v, x, y) ?? accumulated(v, y, x) : undefined;
  return sum ?? widening(v, op, x, y) ?? v.binary(name, kinds, x, y);
}

function binary(v: VectorBuilder, { verb, type, operands: [x, y] }: VectorOperation): Node | undefined {
  const isHigh = verb === Op.mulhs || verb === Op.mulhu;
  return isHigh && type.element.bits === 64 && !v.unit.isComplete ? undefined : arithmetic(v, verb as Op, x, y);
}

function negative(value: Node): Node | undefined {
  const isNegation = traitsOfNode(value)?.name === "vfsgnjn.vv" && value.operands[0] === value.operands[1];
  return isNegation ? value.operands[0] : undefined;
}

function fused(v: VectorBuilder, { type, operands }: VectorOperation): Node {
  const [isXNegative, isYNegative, isSumNegative] = operands.map((each) => negative(each) !== undefined);
  const [x, y, sum] = operands.map((each) => negative(each) ?? each);
  const name = isXNegative === isYNegative
    ? (isSumNegative ? "vfmsac" : "vfmacc")
    : (isSumNegative ? "vfnmacc" : "vfnmsac");
  const [first, second] = v.scalarOf(y) ? [y, x] : [x, y];
  const [letter, source] = v.operand(first, "f");
  return v.run(`${name}.v${letter}`, type, [source, second], { onto: sum });
}

function absolute(v: VectorBuilder, x: Node): Node {
  return v.run("vfsgnjx.vv", x.type, [x, x]);
}

/** The lines that have an instruction round as this operation does, unless that is in the current mode. */
export function roundingAs(op: Op): Options["around"] {
  const mode = ROUNDINGS[Op[op] as keyof typeof Op];
  return mode === undefined ? undefined : [`fsrmi t6, ${mode}\n`, "\nfsrm t6"];
}

/** A float that is small enough to have a fraction goes to an integer and back. It keeps its sign, even as zero. */
function rounded(v: VectorBuilder, { verb, type, operands: [x] }: VectorOperation): Node {
  const { bits } = type.element;
  const fractionBits = FRACTION_BITS[bits];
  const bias = 2 ** (bits - fractionBits - 2) - 1;
  const leastWhole = v.constant(type, BigInt(bias + fractionBits) << BigInt(fractionBits));
  const mask = compare(v, Condition.folt, absolute(v, x), leastWhole);
  const whole = v.run("vfcvt.x.f.v", like(type, integer(bits)), [x], { mask, around: roundingAs(verb as Op) });
  return v.run("vfsgnj.vv", type, [v.run("vfcvt.f.x.v", type, [whole], { mask }), x], { mask, onto: x });
}

/** The instructions pass over a NaN, unless both operands are one. */
function keepingNaN(v: VectorBuilder, { verb, operands: [x, y] }: VectorOperation): Node {
  const unlessNaN = (own: Node, other: Node): Node => v.merge(compare(v, Condition.foeq, other, other), own, other);
  return arithmetic(v, verb === Op.minimum ? Op.minnum : Op.maxnum, unlessNaN(x, y), unlessNaN(y, x));
}

function each(names: readonly string[], lower: Lowerings[number]): Lowerings {
  return Object.fromEntries(names.map((name) => [Op[name as keyof typeof Op], lower]));
}

export const ARITHMETIC: Lowerings = {
  ...each(Object.keys(BINARY), binary),
  ...each([...Object.keys(ROUNDINGS), "rint", "nearbyint"], rounded),
  ...each(["minimum", "maximum"], keepingNaN),
  [Op.abs]: (v, { type, operands: [x] }) => arithmetic(v, Op.smax, x, v.run("vrsub.vi", type, [x, 0])),
  [Op.fneg]: (v, { type, operands: [x] }) => v.run("vfsgnjn.vv", type, [x, x]),
  [Op.fabs]: (v, { operands: [x] }) => absolute(v, x),
  [Op.sqrt]: (v, { type, operands }) => v.run("vfsqrt.v", type, operands),
  [Op.canonicalize]: (v, { type, operands: [x] }) => v.run("vfmin.vv", type, [x, x]),
  [Op.fma]: fused,
};
