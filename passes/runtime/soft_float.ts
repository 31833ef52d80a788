/**
 * IEEE 754 arithmetic in integers, for any binary format, rounding to nearest even.
 *
 * A number is unpacked to a sign, an exponent and a wide significand. An operation is then exact, but for bits shifted
 * out at the bottom, which are jammed into the lowest. Packing rounds once. Infinity is a number with a huge exponent
 * and zero one with a tiny exponent, so they need few cases of their own. Every NaN becomes the usual quiet one.
 *
 * Requires: the significand has room for an exact product and four more bits.
 *
 * @module
 */

import * as ir from "../../core/ir/builder/mod.ts";
import type { FloatType, FunctionBuilder, IntegerType, Operand, Value } from "../../core/ir/builder/mod.ts";
import { lowMask } from "../../core/support/bits.ts";
import { formatOf, type Rounding } from "../../core/support/float.ts";
import { intrinsic, repeatWhile, type Workshop } from "./workshop.ts";

/** Stands for `significand * 2 ** exponent`. */
export interface Unpacked {
  readonly isNegative: Value;
  readonly exponent: Value;
  readonly significand: Value;
  readonly isNaN: Value;
}

/** Far beyond any format's range, even after a product or a quotient. */
const HUGE = 1 << 24, TINY = -(1 << 26);

export class SoftFloat {
  readonly #f: FunctionBuilder;
  readonly #wide: IntegerType;

  constructor(private readonly shop: Workshop, bits: number) {
    this.#f = shop.f;
    this.#wide = ir.integer(bits);
  }

  #widen(value: Value): Value {
    return this.#f.convert(value, this.#wide);
  }

  #pick(which: "smin" | "smax", left: Value, right: Operand): Value {
    return intrinsic(this.shop, which, left, right);
  }

  #isZero({ significand }: Unpacked): Value {
    return this.#f.icmp("eq", significand, 0);
  }

  #isInfinite({ exponent }: Unpacked): Value {
    return this.#f.icmp("sgt", exponent, HUGE / 2);
  }

  #choose(condition: Value, a: Unpacked, b: Unpacked): Unpacked {
    const field = (key: keyof Unpacked): Value => this.#f.select(condition, a[key], b[key]);
    return {
      isNegative: field("isNegative"),
      exponent: field("exponent"),
      significand: field("significand"),
      isNaN: field("isNaN"),
    };
  }

  /** Shifts right by any count that is not negative, and sets the lowest bit if any other was lost. */
  #jam(value: Value, count: Value): Value {
    const f = this.#f;
    const distance = this.#widen(this.#pick("smin", count, this.#wide.bits - 1));
    const kept = f.lshr(value, distance);
    return f.or(kept, this.#widen(f.icmp("ne", f.shl(kept, distance), value)));
  }

  /** Moves the leading bit up to `top`. */
  #normalize(x: Unpacked, top: number): Unpacked {
    const f = this.#f;
    const isZero = this.#isZero(x);
    const zeros = f.convert(intrinsic(this.shop, "ctlz", x.significand, ir.constant(ir.i1, false)), ir.i32);
    const shift = f.select(isZero, 0, f.sub(zeros, this.#wide.bits - 1 - top));
    return {
      ...x,
      exponent: f.select(isZero, TINY, f.sub(x.exponent, shift)),
      significand: f.shl(x.significand, this.#widen(shift)),
    };
  }

  unpack(value: Value): Unpacked {
    const f = this.#f;
    const { format } = value.type as FloatType;
    const { fractionBits, exponentBits, bias } = formatOf(format);
    const bits = f.cast("bitcast", value, ir.integer(format.bits));
    const fraction = f.and(bits, lowMask(fractionBits));
    const field = f.and(f.convert(f.lshr(bits, format.bits - 1 - exponentBits), ir.i32), lowMask(exponentBits));
    const isSpecial = f.icmp("eq", field, lowMask(exponentBits));
    return {
      isNegative: f.icmp("slt", bits, 0),
      exponent: f.select(isSpecial, HUGE, f.sub(this.#pick("smax", field, 1), bias + fractionBits)),
      significand: this.#widen(f.select(f.icmp("eq", field, 0), fraction, f.or(fraction, 1n << BigInt(fractionBits)))),
      isNaN: f.and(isSpecial, f.icmp("ne", fraction, 0)),
    };
  }

  pack(x: Unpacked, type: FloatType): Value {
    const f = this.#f;
    const { fractionBits, exponentBits, bias } = formatOf(type.format);
    const top = this.#wide.bits - 1;
    const whole = ir.integer(type.format.bits);
    const { exponent, significand } = this.#normalize(x, top);
    const field = f.add(exponent, top + bias);
    const normalField = this.#pick("smax", field, 1);
    // Two more bits than are kept: the half, and whether any follow it.
    const long = f.convert(this.#jam(significand, f.add(f.sub(normalField, field), top - fractionBits - 2)), whole);
    // The leading bit, and a carry out of the rounding, both add to the exponent's field.
    const finite = f.add(f.shl(f.convert(f.sub(normalField, 1), whole), fractionBits), this.#toNearestEven(long));
    const infinity = lowMask(exponentBits) << BigInt(fractionBits);
    const magnitude = f.select(f.icmp("sge", field, lowMask(exponentBits)), infinity, finite);
    const signed = f.or(magnitude, f.shl(f.convert(x.isNegative, whole), whole.bits - 1));
    const bits = f.select(x.isNaN, infinity | 1n << BigInt(fractionBits - 1), signed);
    return f.cast("bitcast", type === ir.x86_fp80 ? this.#withLeadingBit(bits) : bits, type);
  }

  /** The x87 stores the bit before the point, so its exponent lies one place higher. */
  #withLeadingBit(bits: Value): Value {
    const f = this.#f;
    const field = f.and(bits, lowMask(15) << 63n);
    const leading = f.shl(f.convert(f.icmp("ne", field, 0), ir.integer(80)), 63);
    return f.or(f.add(bits, field), leading);
  }

  #toNearestEven(quarters: Value): Value {
    const f = this.#f;
    return f.lshr(f.add(f.add(quarters, 1), f.and(f.lshr(quarters, 2), 1)), 2);
  }

  fromInteger(value: Value, isSigned: boolean): Unpacked {
    const f = this.#f;
    const no = ir.constant(ir.i1, false);
    const isNegative = isSigned ? f.icmp("slt", value, 0) : no;
    return {
      isNegative,
      exponent: ir.zero(ir.i32),
      significand: this.#widen(f.select(isNegative, f.neg(value), value)),
      isNaN: no,
    };
  }

  /** Rounds toward zero. What is out of range gives any number. */
  toInteger({ isNegative, exponent, significand }: Unpacked, type: IntegerType): Value {
    const f = this.#f;
    const by = (count: Value): Value =>
      this.#widen(this.#pick("smin", this.#pick("smax", count, 0), this.#wide.bits - 1));
    const magnitude = f.convert(f.lshr(f.shl(significand, by(exponent)), by(f.neg(exponent))), type);
    return f.select(isNegative, f.neg(magnitude), magnitude);
  }

  add(left: Unpacked, right: Unpacked): Unpacked {
    const f = this.#f;
    const [a, b] = [left, right].map((each) => this.#normalize(each, this.#wide.bits - 2));
    const isOrdered = f.select(
      f.icmp("eq", a.exponent, b.exponent),
      f.icmp("uge", a.significand, b.significand),
      f.icmp("sgt", a.exponent, b.exponent),
    );
    const large = this.#choose(isOrdered, a, b);
    const small = this.#choose(isOrdered, b, a);
    const aligned = this.#jam(small.significand, f.sub(large.exponent, small.exponent));
    const subtracts = f.xor(a.isNegative, b.isNegative);
    const significand = f.add(large.significand, f.select(subtracts, f.neg(aligned), aligned));
    return {
      isNegative: f.select(f.icmp("eq", significand, 0), f.and(a.isNegative, b.isNegative), large.isNegative),
      exponent: large.exponent,
      significand,
      isNaN: [a.isNaN, b.isNaN, f.and(subtracts, this.#isInfinite(small))].reduce((any, each) => f.or(any, each)),
    };
  }

  negate(x: Unpacked): Unpacked {
    return { ...x, isNegative: this.#f.not(x.isNegative) };
  }

  /** A NaN if either is one, or for any of these pairs of conditions. */
  #isInvalid(a: Unpacked, b: Unpacked, ...pairs: (readonly [Value, Value])[]): Value {
    const f = this.#f;
    return pairs.reduce((any, [one, other]) => f.or(any, f.and(one, other)), f.or(a.isNaN, b.isNaN));
  }

  multiply(a: Unpacked, b: Unpacked): Unpacked {
    const f = this.#f;
    return {
      isNegative: f.xor(a.isNegative, b.isNegative),
      exponent: f.add(a.exponent, b.exponent),
      significand: f.mul(a.significand, b.significand),
      isNaN: this.#isInvalid(a, b, [this.#isInfinite(a), this.#isZero(b)], [this.#isZero(a), this.#isInfinite(b)]),
    };
  }

  divide(left: Unpacked, right: Unpacked): Unpacked {
    const f = this.#f;
    const { bits } = this.#wide;
    const a = this.#normalize(left, bits - 1);
    const b = this.#normalize(right, bits / 2 - 3);
    const divisor = f.select(this.#isZero(b), 1, b.significand);
    const quotient = f.udiv(a.significand, divisor);
    return {
      isNegative: f.xor(a.isNegative, b.isNegative),
      exponent: f.sub(a.exponent, b.exponent),
      significand: f.or(quotient, this.#widen(f.icmp("ne", f.mul(quotient, divisor), a.significand))),
      isNaN: this.#isInvalid(a, b, [this.#isZero(a), this.#isZero(b)], [this.#isInfinite(a), this.#isInfinite(b)]),
    };
  }

  /** C's `fmod`: the dividend is brought down to the divisor's exponent, half a significand at a time. */
  remainder(left: Unpacked, right: Unpacked): Unpacked {
    const f = this.#f;
    const half = this.#wide.bits / 2;
    const [a, b] = [left, right].map((each) => this.#normalize(each, half - 1));
    const isNaN = f.or(this.#isInvalid(a, b), f.or(this.#isInfinite(a), this.#isZero(b)));
    const isKept = f.or(isNaN, f.icmp("slt", a.exponent, b.exponent));
    const [rest] = repeatWhile(f, f.not(isKept), [a.significand, f.sub(a.exponent, b.exponent)], (rest, gap) => {
      const step = this.#pick("smin", gap, half);
      const left = f.sub(gap, step);
      return [f.icmp("ne", left, 0), f.urem(f.shl(rest, this.#widen(step)), b.significand), left];
    });
    return { ...a, exponent: f.select(isKept, a.exponent, b.exponent), significand: rest, isNaN };
  }

  /** A bit of the root at a time. */
  squareRoot(operand: Unpacked): Unpacked {
    const f = this.#f;
    const { bits } = this.#wide;
    const x = this.#normalize(operand, bits - 2);
    const odd = f.and(x.exponent, 1);
    const start = [
      f.shl(x.significand, this.#widen(odd)),
      ir.zero(this.#wide),
      ir.constant(this.#wide, 1n << BigInt(bits - 2)),
    ];
    const [rest, root] = repeatWhile(f, ir.constant(ir.i1, true), start, (rest, root, bit) => {
      const trial = f.add(root, bit);
      const fits = f.icmp("uge", rest, trial);
      const halved = f.lshr(root, 1);
      const next = f.lshr(bit, 2);
      return [
        f.icmp("ne", next, 0),
        f.select(fits, f.sub(rest, trial), rest),
        f.select(fits, f.add(halved, bit), halved),
        next,
      ];
    });
    return {
      isNegative: x.isNegative,
      exponent: f.ashr(x.exponent, 1),
      significand: f.or(root, this.#widen(f.icmp("ne", rest, 0))),
      isNaN: f.or(x.isNaN, f.and(x.isNegative, f.not(this.#isZero(x)))),
    };
  }

  roundToIntegral(x: Unpacked, rounding: Rounding): Unpacked {
    const f = this.#f;
    const exponent = this.#pick("smax", x.exponent, 0);
    const quarters = this.#jam(f.shl(x.significand, 2), f.sub(exponent, x.exponent));
    const three = ir.constant(this.#wide, 3);
    const isAway = rounding === "up" ? f.not(x.isNegative) : x.isNegative;
    const nudge = rounding === "nearestAway" ? 2 : rounding === "towardZero" ? 0 : f.select(isAway, three, 0);
    const significand = rounding === "nearestEven" ? this.#toNearestEven(quarters) : f.lshr(f.add(quarters, nudge), 2);
    return { ...x, exponent, significand };
  }

  /** Multiplies by a power of two. */
  scale(x: Unpacked, power: Value): Unpacked {
    return {
      ...x,
      exponent: this.#f.add(x.exponent, this.#pick("smax", this.#pick("smin", power, HUGE / 4), -HUGE / 4)),
    };
  }
}
