/**
 * Arithmetic, comparisons and selects that keep the width of lanes.
 *
 * @module
 */

import { Condition, invertCondition, swapCondition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, f64, i64, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { all, equal, plus, unsigned, within } from "../../../core/pattern/expressions.ts";
import { type Emit, emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, ofType, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import {
  add,
  and,
  ashr,
  bitcast,
  lshr,
  mul,
  neg,
  not,
  or,
  select,
  setcc,
  shl,
  sub,
} from "../../../core/pattern/trees.ts";
import type { Features } from "../../../core/target/features.ts";
import { asm, imm, type RegisterView } from "../../kit/asm.ts";
import { type ByOperation, c, k, n, operations, w, x, y, z } from "../../kit/vocabulary.ts";
import { FUSING_UNIT } from "../features.ts";
import { inverted } from "../patterns/operands.ts";
import { D } from "../registers.ts";
import { D_VECTORS, VECTORS } from "../vector_types.ts";
import { isOneByte } from "./constants.ts";
import { selectForm } from "./select_bits.ts";
import { classFor, FLOAT_VECTORS, INTEGER_VECTORS, NARROW_LANES, Q, viewFor } from "./views.ts";

/** Writes patterns whose results and operands are all in registers of one size. */
class Writer {
  readonly V: RegisterView;

  constructor(readonly type: ValueType) {
    this.V = viewFor(type);
  }

  rule(match: Tree, output: Output, when?: Expression): Pattern {
    return pattern(typed(this.type, match), output, { when });
  }

  /** A mnemonic that ends in a dot or a letter after one gets the width of the lanes. */
  #sized(mnemonic: string): string {
    return /\.[a-z]?$/.test(mnemonic) ? mnemonic + this.type.bits : mnemonic;
  }

  unary(mnemonic: string, value: Output = x): Emit {
    return asm`${this.#sized(mnemonic)} ${this.V.out}, ${this.V(value)}`;
  }

  binary(mnemonic: string, left: Output = x, right: Output = y): Emit {
    return asm`${this.#sized(mnemonic)} ${this.V.out}, ${this.V(left)}, ${this.V(right)}`;
  }

  /** Its result starts out as `start`. */
  onto(mnemonic: string, start: Output, left: Output = x, right: Output = y): Emit {
    return asm`${this.#sized(mnemonic)} ${this.V.tied(start)}, ${this.V(left)}, ${this.V(right)}`;
  }

  select(mask: Output, yes: Output = x, no: Output = y): Emit {
    return emit(selectForm(classFor(this.type)), mask, yes, no);
  }

  shift(mnemonic: string, value: Output, count: Expression, start?: Output): Emit {
    return asm`${this.#sized(mnemonic)} ${start ? this.V.tied(start) : this.V.out}, ${this.V(value)}, #${imm(count)}`;
  }

  unaries(table: ByOperation): Pattern[] {
    return operations(this.type, [x], table, (mnemonic) => this.unary(mnemonic));
  }

  binaries(table: ByOperation): Pattern[] {
    return operations(this.type, [x, y], table, (mnemonic) => this.binary(mnemonic));
  }
}

function anyLanes(v: Writer): Pattern[] {
  const { bits } = v.type;
  // Counts for bytes, then sums of neighbours until the lanes are wide enough.
  const ones = [8, 16, 32].filter((each) => each < bits)
    .reduce((counts, each) => v.unary(`vpaddl.u${each}`, counts), v.unary("vcnt.8"));
  const withByte = (match: typeof and, mnemonic: string, byte: Expression): Pattern =>
    v.rule(match(x, constant(c)), asm`${mnemonic}.i${bits} ${v.V.tied(x)}, #${imm(byte, "hex")}`, isOneByte(byte));
  return [
    ...v.binaries({ add: "vadd.i", sub: "vsub.i", and: "vand", or: "vorr", xor: "veor", shl: "vshl.u" }),
    ...v.binaries({ saddSat: "vqadd.s", uaddSat: "vqadd.u", ssubSat: "vqsub.s", usubSat: "vqsub.u" }),
    v.rule(and(x, not(y)), v.binary("vbic")),
    v.rule(or(x, not(y)), v.binary("vorn")),
    v.rule(not(x), v.unary("vmvn")),
    v.rule(or(and(z, x), and(not(z), y)), v.select(z)),
    v.rule(tree(Op.ctpop, [x]), ones),
    ...bits > 8 ? v.unaries({ bswap: `vrev${bits}.8` }) : [],
    ...bits === 16 || bits === 32
      ? [withByte(and, "vbic", unsigned(inverted(c), bits)), withByte(or, "vorr", unsigned(c, bits))]
      : [],
  ];
}

/** The greater of `x` and `y` less the lesser, as signed or unsigned numbers. */
export function distanceBetween(sign: string): Tree {
  return sub(tree(sign === "s" ? Op.smax : Op.umax, [x, y]), tree(sign === "s" ? Op.smin : Op.umin, [x, y]));
}

function narrowLanes(v: Writer): Pattern[] {
  return [
    ...v.binaries({ mul: "vmul.i", smin: "vmin.s", smax: "vmax.s", umin: "vmin.u", umax: "vmax.u" }),
    ...v.unaries({ abs: "vabs.s", ctlz: "vclz.i" }),
    v.rule(neg(x), v.unary("vneg.s")),
    v.rule(add(mul(x, y), z), v.onto("vmla.i", z)),
    v.rule(sub(z, mul(x, y)), v.onto("vmls.i", z)),
    ...["s", "u"].flatMap((sign) => [
      v.rule(distanceBetween(sign), v.binary(`vabd.${sign}`)),
      v.rule(add(distanceBetween(sign), z), v.onto(`vaba.${sign}`, z)),
    ]),
  ];
}

/** No instruction multiplies lanes of 64 bits, so their products are made of those of their halves. */
function longProduct(v: Writer): Pattern {
  const crossed = v.unary("vpaddl.u32", v.binary("vmul.i32", v.unary("vrev64.32"), y));
  const [left, right] = [x, y].map((factor) => D(asm`vmovn.i64 ${D.out}, ${Q(factor)}`));
  return v.rule(mul(x, y), asm`vmlal.u32 ${Q.tied(v.shift("vshl.i", crossed, 32))}, ${left}, ${right}`);
}

/** A shift to the right by a register is one to the left by its negation, of which only the lowest byte counts. */
function shifts(v: Writer): Pattern[] {
  const { bits } = v.type;
  const isCount = within(k, 1, bits - 1);
  return [
    v.rule(shl(x, constant(k)), v.shift("vshl.i", x, k), isCount),
    v.rule(
      or(shl(x, constant(n)), lshr(y, constant(k))),
      v.shift("vsri.", y, k, v.shift("vshl.i", x, n)),
      all(isCount, equal(plus(n, k), bits)),
    ),
    ...([[lshr, "u"], [ashr, "s"]] as const).flatMap(([shift, sign]) => [
      v.rule(shift(x, y), v.binary(`vshl.${sign}`, x, v.unary("vneg.s8", y))),
      v.rule(shift(x, constant(k)), v.shift(`vshr.${sign}`, x, k), isCount),
      v.rule(add(shift(x, constant(k)), z), v.shift(`vsra.${sign}`, x, k, z), isCount),
    ]),
  ];
}

const { eq, ne, sgt, sge, slt, sle, ugt, uge, foeq, fogt, foge, folt, fole, fone, ford } = Condition;

type Comparison = readonly [Condition, (left: Output, right: Output) => Emit];

/** From the conditions that are given come those with the operands exchanged, and then their opposites. */
function comparisons(v: Writer, given: readonly Comparison[]): Pattern[] {
  const masks = new Map(
    given.flatMap(([condition, mask]) => [[swapCondition(condition), mask(y, x)], [condition, mask(x, y)]]),
  );
  const left = ofType(v.type, x);
  return [...masks].flatMap(([condition, mask]) => {
    const opposite = setcc(invertCondition(condition), left, y);
    return [
      pattern(setcc(condition, left, y), mask),
      ...masks.has(invertCondition(condition)) ? [] : [
        pattern(opposite, v.unary("vmvn", mask)),
        pattern(select(opposite, z, w), v.select(mask, w, z), { priority: 1 }),
      ],
    ];
  });
}

function directly(v: Writer, rows: readonly (readonly [Condition, string])[]): Comparison[] {
  return rows.map(([condition, mnemonic]) => [condition, (left, right) => v.binary(mnemonic, left, right)]);
}

function againstZero(v: Writer, sign: string, conditions: readonly Condition[]): Pattern[] {
  return ["vceq", "vcgt", "vcge", "vclt", "vcle"].map((mnemonic, index) =>
    pattern(setcc(conditions[index], ofType(v.type, x), constant(0)), v.shift(`${mnemonic}.${sign}`, x, 0))
  );
}

function narrowComparisons(v: Writer): Pattern[] {
  const left = ofType(v.type, x);
  return [
    ...comparisons(
      v,
      directly(v, [[eq, "vceq.i"], [sgt, "vcgt.s"], [sge, "vcge.s"], [ugt, "vcgt.u"], [uge, "vcge.u"]]),
    ),
    ...againstZero(v, "s", [eq, sgt, sge, slt, sle]),
    pattern(setcc(sgt, left, constant(-1)), v.shift("vcge.s", x, 0)),
    pattern(setcc(ne, left, constant(0)), v.binary("vtst.", x, x)),
    pattern(setcc(ne, and(left, y), constant(0)), v.binary("vtst.")),
  ];
}

/** Lanes of 64 bits are ordered by a difference that saturates, and are equal if both of their words are. */
function longComparisons(v: Writer): Pattern[] {
  const { V } = v;
  const signs = (value: Output): Emit => v.shift("vshr.s", value, 63);
  const bothWords = (mask: Emit): Emit =>
    asm`vrev64.32 ${V.early}, ${V(mask)}\nvand ${V.early}, ${V.early}, ${V(mask)}`;
  return [
    ...comparisons(v, [
      [eq, (left, right) => bothWords(v.binary("vceq.i32", left, right))],
      [slt, (left, right) => signs(v.binary("vqsub.s", left, right))],
      [ugt, (left, right) => signs(v.shift("vqshl.u", v.binary("vqsub.u", left, right), 63))],
    ]),
    pattern(setcc(slt, ofType(v.type, x), constant(0)), signs(x)),
  ];
}

function floats(v: Writer, features: Features): Pattern[] {
  const product = tree(Op.fmul, [x, y]);
  const negated = (value: Term): Tree => tree(Op.fneg, [value]);
  const integers = asInteger(v.type);
  const orLess = (mnemonic: string): Comparison[1] => (left, right) =>
    v.binary("vorr", v.binary(mnemonic, left, right), v.binary("vcgt.f", right, left));
  const roundings = {
    floor: "vrintm.f",
    ceil: "vrintp.f",
    ftrunc: "vrintz.f",
    round: "vrinta.f",
    roundeven: "vrintn.f",
  };
  return [
    ...v.binaries({ fadd: "vadd.f", fsub: "vsub.f", fmul: "vmul.f", minimum: "vmin.f", maximum: "vmax.f" }),
    // These round the product, so they are not fused.
    v.rule(tree(Op.fadd, [z, product]), v.onto("vmla.f", z)),
    v.rule(tree(Op.fsub, [z, product]), v.onto("vmls.f", z)),
    ...features.has(FUSING_UNIT)
      ? [
        v.rule(tree(Op.fma, [x, y, z]), v.onto("vfma.f", z)),
        v.rule(tree(Op.fma, [negated(x), y, z]), v.onto("vfms.f", z)),
      ]
      : [],
    ...features.has("v8") && features.has("fp-armv8d16") ? v.unaries({ ...roundings, rint: "vrintx.f" }) : [],
    ...operations(v.type, [ofType(integers, x)], { sitofp: "s", uitofp: "u" }, (sign) => v.unary(`vcvt.f32.${sign}`)),
    // These saturate, and give zero for NaN.
    ...operations(
      integers,
      [ofType(v.type, x)],
      { fptosi: "s", fptoui: "u", fptosiSat: "s", fptouiSat: "u" },
      (sign) => v.unary(`vcvt.${sign}32.f32`),
    ),
    ...comparisons(v, [
      ...directly(v, [[foeq, "vceq.f"], [fogt, "vcgt.f"], [foge, "vcge.f"]]),
      [fone, orLess("vcgt.f")],
      [ford, orLess("vcge.f")],
    ]),
    ...againstZero(v, "f", [foeq, fogt, foge, folt, fole]),
  ];
}

function each(types: readonly ValueType[], write: (v: Writer) => Pattern[]): Pattern[] {
  return types.flatMap((type) => write(new Writer(type)));
}

/** What no feature changes. */
export function arithmeticPatterns(): Pattern[] {
  return [
    ...each(INTEGER_VECTORS, (v) => [...anyLanes(v), ...shifts(v), ...v.type.bits === 64 ? longComparisons(v) : []]),
    ...each(NARROW_LANES, (v) => [...narrowLanes(v), ...narrowComparisons(v)]),
    longProduct(new Writer(vector(2, i64))),
    ...each(FLOAT_VECTORS, (v) => v.unaries({ fneg: "vneg.f", fabs: "vabs.f" })),
    ...each(
      VECTORS,
      (v) => [v.rule(select(ofType(asInteger(v.type), z), x, y), v.select(z)), v.rule(bitcast(x), x)],
    ),
    ...D_VECTORS.map((type) => pattern(typed(f64, bitcast(ofType(type, x))), x)),
  ];
}

/** These take subnormal numbers for zeros, round to nearest, and give one NaN, whatever the control register says. */
export function floatPatterns(features: Features): Pattern[] {
  return each(FLOAT_VECTORS, (v) => floats(v, features));
}
