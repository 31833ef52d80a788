/**
 * The encodings of NEON. Each table gives an instruction's word for the smallest lanes in a 64-bit register.
 *
 * @module
 */

import { family, misfit, unsignedField } from "../../../core/machine/variants.ts";
import type { Argument } from "./arguments.ts";
import { type Encoder, immediate, orZero, type Variants, vectors } from "./fields.ts";

export type Words = Readonly<Record<string, number>>;

const UNSIGNED = 1 << 29;

export const whole = ({ isWide }: Argument): number => isWide ? 1 << 30 : 0;
export const integers = (vector: Argument): number => whole(vector) | vector.size << 22;
const floats = (vector: Argument): number => whole(vector) | vector.size - 2 << 22;

// An instruction on halves lies in another part of the opcode space than its twin on floats and doubles.
export const binaryFloats = (base: number): Encoder => (d, n, m) =>
  (d.size === 1 ? base & ~0x20c000 | 0x400000 | whole(d) : base | floats(d)) | vectors(d, n, m);
export const unaryFloats = (base: number): Encoder => (d, n, zero) =>
  base | (n.size === 1 ? 0x580000 | whole(n) : floats(n)) | immediate(zero, 0) | vectors(d, n);
const acrossFloats = (base: number): Encoder => (d, n) =>
  (n.size === 1 ? base & ~UNSIGNED | whole(n) : base | floats(n)) | vectors(d, n);

/** The last operand is one lane. Of halfwords, that takes a bit of the register's number. */
export function laneField({ register, size, amount }: Argument): number {
  const lane = unsignedField(amount * 2 ** (size - 1), 3);
  return lane >> 2 << 11 | (lane & 3) << 20 | unsignedField(register, size === 1 ? 4 : 5) << 16;
}

export const byLane = (base: number): Encoder => (d, n, m) => base | integers(n) | laneField(m) | vectors(d, n);
export const floatsByLane = (base: number): Encoder => (d, n, m) =>
  base | whole(d) | (m.size === 1 ? 0 : m.size << 22) | laneField(m) | vectors(d, n);

/** Each mnemonic has a `%` where an `s` or a `u` goes. */
export function eitherSign(words: Words): Words {
  return Object.fromEntries(
    Object.entries(words).flatMap((
      [name, word],
    ) => [[name.replace("%", "s"), word], [name.replace("%", "u"), word | UNSIGNED]]),
  );
}

/** With a `2`, the narrow operand is the upper half of its register. Its arrangement already says so. */
function eitherHalf(words: Words): Words {
  return Object.fromEntries(Object.entries(words).flatMap(([name, word]) => [[name, word], [`${name}2`, word]]));
}

// deno-fmt-ignore
function onIntegers(): Variants {
  const binary = {
    ...eitherSign({
      "%qadd": 0x0e200c00, "%qsub": 0x0e202c00, "%shl": 0x0e204400, "%max": 0x0e206400, "%min": 0x0e206c00,
      "%abd": 0x0e207400,
    }),
    add: 0x0e208400, sub: 0x2e208400, mul: 0x0e209c00, mla: 0x0e209400, mls: 0x2e209400,
    cmgt: 0x0e203400, cmhi: 0x2e203400, cmge: 0x0e203c00, cmhs: 0x2e203c00, cmtst: 0x0e208c00, cmeq: 0x2e208c00,
    and: 0x0e201c00, bic: 0x0e601c00, orr: 0x0ea01c00, orn: 0x0ee01c00, eor: 0x2e201c00, bsl: 0x2e601c00,
    bif: 0x2ee01c00, uzp1: 0x0e001800, trn1: 0x0e002800, zip1: 0x0e003800, uzp2: 0x0e005800, trn2: 0x0e006800,
    zip2: 0x0e007800,
  };
  const unary = {
    rev64: 0x0e200800, rev32: 0x2e200800, rev16: 0x0e201800, uaddlp: 0x2e202800, clz: 0x2e204800, cnt: 0x0e205800,
    mvn: 0x2e205800, rbit: 0x2e605800, abs: 0x0e20b800, neg: 0x2e20b800,
  };
  const withZero = { cmgt: 0x0e208800, cmge: 0x2e208800, cmeq: 0x0e209800, cmle: 0x2e209800, cmlt: 0x0e20a800 };
  const across = {
    ...eitherSign({ "%addlv": 0x0e303800, "%maxv": 0x0e30a800, "%minv": 0x0e31a800 }),
    addv: 0x0e31b800, addp: 0x5e31b800,
  };
  const fromSource = (base: number): Encoder => (d, n, zero) => base | integers(n) | immediate(zero, 0) | vectors(d, n);
  return [
    ...family(binary, "vvv", (base): Encoder => (d, n, m) => base | integers(d) | vectors(d, n, m)),
    ...family(unary, "vv", fromSource),
    ...family(withZero, "vvi", fromSource),
    ...family(across, "[bhsd]v", fromSource),
    ...family({ mul: 0x0f008000, mla: 0x2f000000, mls: 0x2f004000 }, "vve", byLane),
    ["mov", "vv", (d, n) => binary.orr | whole(d) | vectors(d, n, n)],
  ];
}

// deno-fmt-ignore
function onFloats(): Variants {
  const binary = {
    fmaxnm: 0x0e20c400, fminnm: 0x0ea0c400, fmla: 0x0e20cc00, fmls: 0x0ea0cc00, fadd: 0x0e20d400, fsub: 0x0ea0d400,
    faddp: 0x2e20d400, fabd: 0x2ea0d400, fmul: 0x2e20dc00, fcmeq: 0x0e20e400, fcmge: 0x2e20e400, fcmgt: 0x2ea0e400,
    fmax: 0x0e20f400, fmin: 0x0ea0f400, fdiv: 0x2e20fc00,
  };
  const unary = {
    ...eitherSign({
      "fcvtn%": 0x0e21a800, "fcvtm%": 0x0e21b800, "fcvta%": 0x0e21c800, "fcvtp%": 0x0ea1a800, "fcvtz%": 0x0ea1b800,
      "%cvtf": 0x0e21d800,
    }),
    frintn: 0x0e218800, frintm: 0x0e219800, frintp: 0x0ea18800, frintz: 0x0ea19800, frinta: 0x2e218800,
    frintx: 0x2e219800, frinti: 0x2ea19800, fabs: 0x0ea0f800, fneg: 0x2ea0f800, fsqrt: 0x2ea1f800,
  };
  const withZero = { fcmgt: 0x0ea0c800, fcmge: 0x2ea0c800, fcmeq: 0x0ea0d800, fcmle: 0x2ea0d800, fcmlt: 0x0ea0e800 };
  const across = {
    fmaxnmv: 0x2e30c800, fminnmv: 0x2eb0c800, fmaxv: 0x2e30f800, fminv: 0x2eb0f800,
    fmaxnmp: 0x7e30c800, fminnmp: 0x7eb0c800, fmaxp: 0x7e30f800, fminp: 0x7eb0f800, faddp: 0x7e30d800,
  };
  return [
    ...family(binary, "vvv", binaryFloats),
    ...family(unary, "vv", unaryFloats),
    ...family(withZero, "vvi", unaryFloats),
    ...family(across, "[hsd]v", acrossFloats),
    ...family({ fmla: 0x0f001000, fmls: 0x0f005000, fmul: 0x0f009000 }, "vve", floatsByLane),
    ["fmul", "(ss|dd)e", floatsByLane(0x5f009000)],
  ];
}

// deno-fmt-ignore
function resizing(): Variants {
  const widening = eitherSign({
    "%addl": 0x0e200000, "%addw": 0x0e201000, "%subl": 0x0e202000, "%subw": 0x0e203000, "%abdl": 0x0e207000,
    "%mlal": 0x0e208000, "%mlsl": 0x0e20a000, "%mull": 0x0e20c000,
  });
  const narrowing = { xtn: 0x0e212800, sqxtun: 0x2e212800, sqxtn: 0x0e214800, uqxtn: 0x2e214800 };
  const converting = (narrow: Argument): number => whole(narrow) | narrow.size - 1 << 22;
  const highHalves = { addhn: 0x0e204000, subhn: 0x0e206000 };
  return [
    ...family(eitherHalf(widening), "vvv", (base): Encoder => (d, n, m) => base | integers(m) | vectors(d, n, m)),
    ...family(eitherHalf(highHalves), "vvv", (base): Encoder => (d, n, m) => base | integers(d) | vectors(d, n, m)),
    ...family(eitherHalf(narrowing), "vv", (base): Encoder => (d, n) => base | integers(d) | vectors(d, n)),
    ...family(eitherHalf({ fcvtn: 0x0e216800 }), "vv", (base): Encoder => (d, n) => base | converting(d) | vectors(d, n)),
    ...family(eitherHalf({ fcvtl: 0x0e217800 }), "vv", (base): Encoder => (d, n) => base | converting(n) | vectors(d, n)),
  ];
}

/** A count's field also tells the size of the narrower lanes. */
function countField({ size }: Argument, count: number): number {
  return (8 << size) + unsignedField(count, size + 3) << 16;
}

export function toRight(base: number): Encoder {
  return (d, n, { value }) => base | whole(d) | countField(d, (8 << d.size) - Number(value)) | vectors(d, n);
}

export function toLeft(base: number): Encoder {
  return (d, n, { value }) => base | whole(n) | countField(n, Number(value)) | vectors(d, n);
}

function shifts(): Variants {
  const right = {
    ...eitherSign({ "%shr": 0x0f000400, "%sra": 0x0f001400 }),
    ...eitherHalf({ shrn: 0x0f008400, rshrn: 0x0f008c00 }),
    sri: 0x2f004400,
  };
  const left = { ...eitherHalf(eitherSign({ "%shll": 0x0f00a400, "%xtl": 0x0f00a400 })), shl: 0x0f005400 };
  return [
    ...family(right, "vvi", toRight),
    ["ushr", "ddi", toRight(0x7f000400)],
    ...family(left, "vvi?", toLeft),
  ];
}

export function firstByte({ size, amount }: Argument): number {
  return unsignedField(amount * 2 ** size, 4);
}

/** Tells both an element's lane and its size. */
export function element(at: Argument): number {
  return (2 * firstByte(at) | 1 << at.size) << 16;
}

function copies(): Variants {
  return [
    ["dup", "ve", (d, n) => 0x0e000400 | whole(d) | element(n) | vectors(d, n)],
    ["dup", "v[wx]", (d, n) => 0x0e000c00 | whole(d) | 1 << d.size + 16 | orZero(n) << 5 | d.register],
    ["mov", "e[wx]", (d, n) => 0x4e001c00 | element(d) | orZero(n) << 5 | d.register],
    ["mov", "ee", (d, n) => 0x6e000400 | element(d) | firstByte(n) << 11 | vectors(d, n)],
    ["mov", "[hsd]e", (d, n) => 0x5e000400 | element(n) | vectors(d, n)],
    ["umov", "[wx]e", (d, n) => 0x0e003c00 | whole(d) | element(n) | n.register << 5 | orZero(d)],
    [
      "ext",
      "vvvi",
      (d, n, m, start) => 0x2e000000 | whole(d) | immediate(start, d.isWide ? 4 : 3) << 11 | vectors(d, n, m),
    ],
    ["tbl", "vtv", (d, n, m) => 0x0e000000 | whole(d) | n.amount - 1 << 13 | vectors(d, n, m)],
  ];
}

/** An immediate that is a byte, spread over the lanes in the way that `mode` says. */
function spread(base: number, d: Argument, byte: Argument, mode: number): number {
  const bits = immediate(byte, 8);
  return 0x0f000400 | base | whole(d) | bits >> 5 << 16 | mode << 12 | (bits & 31) << 5 | d.register;
}

export function shiftedByte(base: number): Encoder {
  return (d, byte, { word, amount }) => {
    if (word === "msl") return spread(base, d, byte, d.size === 2 ? 12 + unsignedField(amount / 8 - 1, 1) : misfit());
    if (word !== "" && word !== "lsl") misfit();
    return spread(base, d, byte, (d.size === 1 ? 8 : 0) + 2 * unsignedField(amount / 8, d.size));
  };
}

function immediates(): Variants {
  const OTHER = 1 << 29;
  return [
    ...family({ movi: 0, mvni: OTHER }, "vi<", shiftedByte),
    ["movi", "[vd]i", (d, byte) => spread(d.size === 3 ? OTHER : d.size === 0 ? 0 : misfit(), d, byte, 14)],
    ["fmov", "vi", (d, byte) => spread(d.size === 3 ? OTHER : d.size === 1 ? 1 << 11 : 0, d, byte, 15)],
  ];
}

export function vectorVariants(): Variants {
  return [...onIntegers(), ...onFloats(), ...resizing(), ...shifts(), ...copies(), ...immediates()];
}
