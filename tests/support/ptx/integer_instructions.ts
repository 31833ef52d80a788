/** Integer arithmetic, logic and bit fields. */

import { type Decoder, type Meanings, type Step, type Type, U32 } from "./decode.ts";
import { GARBAGE } from "./memory.ts";

const { asIntN, asUintN } = BigInt;
export const min = (a: bigint, b: bigint) => a < b ? a : b;
export const max = (a: bigint, b: bigint) => a > b ? a : b;
const abs = (a: bigint) => max(a, -a);
const digits = (a: bigint) => a ? a.toString(2) : "";
const ones = (count: bigint) => (1n << count) - 1n;

export function saturate({ bits, signed }: Type, value: bigint) {
  const most = ones(BigInt(bits - +signed));
  return min(max(value, signed ? ~most : 0n), most);
}

const plain = (operate: (...values: bigint[]) => bigint) => (d: Decoder) =>
  d.lanewise(d.type(), operate.length, operate);

/** Adds or subtracts two terms, with the carry flag if the mnemonic ends in "c". */
function sum(d: Decoder, type: Type, sign: bigint, sources: Type[], terms = (...values: bigint[]) => values): Step {
  const usesCarry = d.mnemonic.endsWith("c"), setsCarry = d.has("cc"), saturates = d.has("sat");
  const write = d.target(type), reads = sources.map((source) => d.source(source)), { bits } = type;
  return (t) => {
    const [a, b] = terms(...reads.map((read) => read(t))), carry = usesCarry ? t.frame.carry : 0n;
    if (setsCarry) t.frame.carry = asUintN(bits, a) + sign * (asUintN(bits, b) + carry) >> BigInt(bits) & 1n;
    write(t, saturates ? saturate(type, a + sign * b) : a + sign * (b + carry));
  };
}

const additive = (sign: bigint) => (d: Decoder) => {
  const type = d.type(), isPlain = d.mnemonic.length === 3 && !d.modifiers.length;
  return isPlain ? d.lanewise(type, 2, (a, b) => sign > 0 ? a + b : a - b) : sum(d, type, sign, [type, type]);
};

function multiply(d: Decoder) {
  const type = d.type(), part = d.need("lo", "hi", "wide"), isShort = d.mnemonic.endsWith("24");
  const result = part === "wide" ? { ...type, bits: 2 * type.bits } : type;
  const shift = BigInt(part !== "hi" ? 0 : isShort ? 16 : type.bits);
  const factor = (a: bigint) => isShort ? (type.signed ? asIntN : asUintN)(24, a) : a;
  const product = (a: bigint, b: bigint) => factor(a) * factor(b) >> shift;
  if (d.mnemonic.startsWith("mul")) return d.compute(result, [type, type], product);
  return sum(d, result, 1n, [type, type, result], (a, b, c) => [product(a, b), c]);
}

function extreme(choose: typeof min) {
  return (d: Decoder) => d.lanewise(d.type(), 2, d.has("relu") ? (a, b) => max(choose(a, b), 0n) : choose);
}

function shift(operate: (a: bigint, count: bigint) => bigint) {
  return (d: Decoder) => {
    const type = d.type();
    return d.compute(type, [type, U32], (a, count) => operate(a, min(count, BigInt(type.bits))));
  };
}

function counting(count: (a: bigint, bits: number) => number) {
  return (d: Decoder) => {
    const type = d.type();
    return d.compute(U32, [type], (a) => count(a, type.bits));
  };
}

/** How `.clamp` and `.wrap` keep a count within a word. */
function limiter(d: Decoder) {
  return d.need("clamp", "wrap") === "clamp" ? (count: bigint) => min(count, 32n) : (count: bigint) => count & 31n;
}

/** The selectors that each mode of `prmt` stands for. */
const PERMUTATIONS: Record<string, bigint[]> = {
  f4e: [0x3210n, 0x4321n, 0x5432n, 0x6543n],
  b4e: [0x5670n, 0x6701n, 0x7012n, 0x0123n],
  rc8: [0x0000n, 0x1111n, 0x2222n, 0x3333n],
  ecl: [0x3210n, 0x3211n, 0x3222n, 0x3333n],
  ecr: [0x0000n, 0x1110n, 0x2210n, 0x3210n],
  rc16: [0x1010n, 0x3232n, 0x1010n, 0x3232n],
};

function dotProduct(d: Decoder) {
  const lanes = Number(d.mnemonic[2]), skipped = lanes === 2 && d.need("lo", "hi") === "hi" ? 2 : 0;
  const [left, right] = [d.type(), d.type()];
  const part = ({ signed }: Type, bits: number, a: bigint, i: number) =>
    (signed ? asIntN : asUintN)(bits, a >> BigInt(bits * i));
  return d.compute(U32, [left, right, U32], (a, b, total) => {
    for (let i = 0; i < lanes; i++) total += part(left, 32 / lanes, a, i) * part(right, 8, b, skipped + i);
    return total;
  });
}

export const INTEGER: Meanings = {
  add: additive(1n),
  addc: additive(1n),
  sub: additive(-1n),
  subc: additive(-1n),
  mul: multiply,
  mad: multiply,
  madc: multiply,
  mul24: multiply,
  mad24: multiply,
  dp2a: dotProduct,
  dp4a: dotProduct,
  div: plain((a, b) => b ? a / b : GARBAGE),
  rem: plain((a, b) => b ? a % b : GARBAGE),
  sad: plain((a, b, c) => abs(a - b) + c),
  abs: plain(abs),
  neg: plain((a) => -a),
  min: extreme(min),
  max: extreme(max),
  and: plain((a, b) => a & b),
  or: plain((a, b) => a | b),
  xor: plain((a, b) => a ^ b),
  not: plain((a) => ~a),
  cnot: plain((a) => BigInt(!a)),
  lop3: plain((a, b, c, table) => {
    let result = 0n;
    for (let row = 0; row < 8; row++) {
      if (table >> BigInt(row) & 1n) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    }
    return result;
  }),
  shl: shift((a, count) => a << count),
  shr: shift((a, count) => a >> count),
  shf(d) {
    const isLeft = d.need("l", "r") === "l", limit = limiter(d);
    return d.lanewise(d.type(), 3, (low, high, n) => (high << 32n | low) >> (isLeft ? 32n - limit(n) : limit(n)));
  },
  popc: counting((a) => digits(a).replaceAll("0", "").length),
  clz: counting((a, bits) => bits - digits(a).length),
  bfind(d) {
    const asShift = d.has("shiftamt");
    return counting((a, bits) => {
      const position = digits(max(a, ~a)).length - 1;
      return asShift && position >= 0 ? bits - 1 - position : position;
    })(d);
  },
  brev(d) {
    const type = d.type();
    return d.lanewise(type, 1, (a) => BigInt(`0b${[...digits(a).padStart(type.bits, "0")].reverse().join("")}`));
  },
  bfe(d) {
    const type = d.type(), wrap = type.signed ? asIntN : asUintN;
    return d.compute(type, [type, U32, U32], (a, at, length) => wrap(Number(length & 255n), a >> (at & 255n)));
  },
  bfi(d) {
    const type = d.type();
    return d.compute(type, [type, type, U32, U32], (field, base, at, length) => {
      const mask = ones(length & 255n) << (at & 255n);
      return base & ~mask | field << (at & 255n) & mask;
    });
  },
  szext(d) {
    const type = d.type(), limit = limiter(d);
    return d.compute(type, [type, U32], (a, bits) => (type.signed ? asIntN : asUintN)(Number(limit(bits)), a));
  },
  bmsk(d) {
    const limit = limiter(d);
    return d.lanewise(d.type(), 2, (at, length) => ones(limit(length)) << limit(at));
  },
  prmt(d) {
    const mode = d.oneOf(...Object.keys(PERMUTATIONS));
    return d.lanewise(d.type(), 3, (low, high, control) => {
      const selectors = mode ? PERMUTATIONS[mode][Number(control & 3n)] : control;
      let result = 0n;
      for (let i = 0n; i < 4n; i++) {
        const selector = selectors >> 4n * i, byte = (high << 32n | low) >> 8n * (selector & 7n) & 255n;
        result |= (selector & 8n ? (byte >> 7n) * 255n : byte) << 8n * i;
      }
      return result;
    });
  },
};
