/** Float arithmetic, and the instructions that take any type: comparisons, selections and conversions. */

import { type Decoder, laneOf, type Meanings, PRED, type Type } from "./decode.ts";
import * as float from "./float.ts";
import { saturate } from "./integer_instructions.ts";
import { fault } from "./syntax.ts";
import type { Thread } from "./thread.ts";

const { fromNumber, signOf, toNumber } = float;
const ROUNDINGS: float.Rounding[] = ["rn", "rz", "rm", "rp"];

export function flush(format: float.Format, bits: bigint) {
  return float.isSubnormal(format, bits) ? bits & signOf(format) : bits;
}

/** What `.sat` and `.relu` do to a result. */
function clamper(d: Decoder, format: float.Format) {
  const limit = d.oneOf("sat", "relu");
  return (bits: bigint) => {
    if (!limit) return bits;
    const x = Math.max(toNumber(format, bits), 0);
    return fromNumber(format, limit === "sat" ? Math.min(x || 0, 1) : x);
  };
}

function onBits(d: Decoder, count: number, operate: (format: float.Format, ...bits: bigint[]) => bigint) {
  const type = d.type(), format = type.format!, clamp = clamper(d, format);
  const tidy = d.has("ftz") ? (bits: bigint) => flush(format, bits) : (bits: bigint) => bits;
  return d.lanewise(type, count, (...bits) => clamp(tidy(operate(format, ...bits.map(tidy)))));
}

/** An approximation is given its exact value, which lies within any bound on its error. */
function rounded(operate: (format: float.Format, mode: float.Rounding, ...values: number[]) => bigint) {
  return (d: Decoder) => {
    const mode = d.oneOf(...ROUNDINGS) ?? "rn";
    d.oneOf("approx", "full");
    return onBits(
      d,
      operate.length - 2,
      (format, ...bits) => operate(format, mode, ...bits.map((a) => toNumber(format, a))),
    );
  };
}

const approximate = (operate: (x: number) => number) => rounded((format, _, a) => fromNumber(format, operate(a)));
const fused = rounded(float.fusedMultiplyAdd);

function extreme(choose: (...values: number[]) => number) {
  return (d: Decoder) => {
    const keepsNaN = d.has("NaN");
    return onBits(d, d.operands.length - 1, (format, ...bits) => {
      const values = bits.map((a) => toNumber(format, a)).filter((x) => keepsNaN || !Number.isNaN(x));
      return fromNumber(format, values.length ? choose(...values) : NaN);
    });
  };
}

export const FLOAT: Meanings = {
  add: rounded((format, mode, a, b) => float.fusedMultiplyAdd(format, mode, a, 1, b)),
  sub: rounded((format, mode, a, b) => float.fusedMultiplyAdd(format, mode, b, -1, a)),
  mul: rounded(float.multiply),
  fma: fused,
  mad: fused,
  div: rounded(float.divide),
  rcp: rounded((format, mode, a) => float.divide(format, mode, 1, a)),
  sqrt: rounded(float.squareRoot),
  rsqrt: approximate((x) => 1 / Math.sqrt(x)),
  sin: approximate(Math.sin),
  cos: approximate(Math.cos),
  tanh: approximate(Math.tanh),
  lg2: approximate(Math.log2),
  ex2: approximate((x) => 2 ** x),
  min: extreme(Math.min),
  max: extreme(Math.max),
  abs: (d) => onBits(d, 1, (format, a) => a & ~signOf(format)),
  neg: (d) => onBits(d, 1, (format, a) => a ^ signOf(format)),
  copysign: (d) => onBits(d, 2, (format, sign, a) => sign & signOf(format) | a & ~signOf(format)),
  testp(d) {
    const test = d.need("finite", "infinite", "number", "notanumber", "normal", "subnormal"), type = d.type();
    return d.compute(PRED, [type], (a) => {
      const x = toNumber(type.format!, a), finite = Number.isFinite(x), number = !Number.isNaN(x);
      const subnormal = float.isSubnormal(type.format!, a), normal = finite && !subnormal;
      return { finite, infinite: number && !finite, number, notanumber: !number, normal, subnormal }[test];
    });
  },
};

/** The outcomes for which each comparison holds, with "?" for unordered. */
// deno-fmt-ignore
const COMPARISONS: Record<string, string> = {
  eq: "=", ne: "<>", lt: "<", le: "<=", gt: ">", ge: ">=", lo: "<", ls: "<=", hi: ">", hs: ">=",
  equ: "=?", neu: "<>?", ltu: "<?", leu: "<=?", gtu: ">?", geu: ">=?", num: "<=>", nan: "?",
};

/** Reads the sources of `set` or `setp`, and gives the outcome for a lane, or its opposite. */
function comparison(d: Decoder, type: Type) {
  const holds = COMPARISONS[d.need(...Object.keys(COMPARISONS))], join = d.oneOf("and", "or", "xor");
  const flushes = d.has("ftz"), { format } = type;
  const reads = [d.source(type), d.source(type)], other = join && d.source(PRED);
  const valueOf = (bits: bigint) => format ? toNumber(format, flushes ? flush(format, bits) : bits) : bits;
  return (t: Thread, lane: number, opposite = false) => {
    const [a, b] = reads.map((read) => valueOf(type.lanes > 1 ? laneOf(type, read(t), lane) : read(t)));
    const outcome = BigInt(holds.includes(a < b ? "<" : a > b ? ">" : a === b ? "=" : "?") !== opposite);
    return other ? { and: outcome & other(t), or: outcome | other(t), xor: outcome ^ other(t) }[join] : outcome;
  };
}

function converter(d: Decoder, to: Type, from: Type): (value: bigint) => bigint {
  const { format: source } = from, { format: result } = to;
  if (!source && !result) return d.has("sat") ? (a) => saturate(to, a) : (a) => a;
  const integral = d.oneOf("rni", "rzi", "rmi", "rpi")?.slice(0, 2) as float.Rounding | undefined;
  const mayRound = result && (!source || source.fraction > result.fraction), flushes = d.has("ftz");
  const mode = mayRound ? d.need(...ROUNDINGS) : d.oneOf(...ROUNDINGS);
  const tidy = (format: float.Format, bits: bigint) => flushes && format.bits === 32 ? flush(format, bits) : bits;
  const read = (bits: bigint) => {
    const x = toNumber(source!, tidy(source!, bits));
    return integral ? float.toIntegral(integral, x) : x;
  };
  if (result) {
    const clamp = clamper(d, result);
    return (a) => clamp(tidy(result, source ? fromNumber(result, read(a), mode) : float.round(result, mode!, a, 0)));
  }
  if (!integral) fault("Expected an integer rounding");
  d.has("sat");
  const ofNaN = from.bits === 64 || to.bits === 64 ? 1n << BigInt(to.bits - 1) : 0n;
  return (a) => Number.isNaN(read(a)) ? ofNaN : saturate(to, BigInt(Math.max(-1e30, Math.min(read(a), 1e30))));
}

export const ANY_TYPE: Meanings = {
  setp(d) {
    const type = d.type(), [first, second] = d.list().map((each) => d.target(PRED, each)), test = comparison(d, type);
    return (t) => {
      const outcome = test(t, 0);
      second?.(t, type.lanes > 1 ? test(t, 1) : test(t, 0, true));
      first(t, outcome);
    };
  },
  set(d) {
    const result = d.type(), type = d.type(), write = d.target(result), test = comparison(d, type);
    const truth = result.format ? fromNumber(result.format, 1) : type.lanes > 1 ? 0xffffn : -1n;
    return (t) => write(t, test(t, 0) * truth | (type.lanes > 1 ? test(t, 1) * truth << 16n : 0n));
  },
  selp(d) {
    const type = d.type();
    return d.compute(type, [type, type, PRED], (a, b, first) => first ? a : b);
  },
  slct(d) {
    const type = d.type(), test = d.type();
    return d.compute(type, [type, type, test], (a, b, c) => (test.format ? toNumber(test.format, c) : c) >= 0 ? a : b);
  },
  cvt(d) {
    const to = d.type(), from = d.type(), convert = converter(d, to, from), write = d.target(to, d.operand(), true);
    const [first, second] = Array.from({ length: to.lanes }, () => d.source(from, d.operand(), true));
    return (t) => write(t, second ? convert(first(t)) << 16n | convert(second(t)) : convert(first(t)));
  },
};
