/**
 * The encodings of arithmetic on single floats.
 *
 * @module
 */

import { family, misfit } from "../../../core/machine/variants.ts";
import type { Argument } from "./arguments.ts";
import { type Encoder, immediate, orZero, type Variants, vectors, width } from "./fields.ts";

const isUpperHalf = ({ size, amount }: Argument): boolean => size === 3 && amount === 1;
/** 0 for a float, 1 for a double, and 3 for a half. */
const format = ({ size }: Argument): number => size - 2 & 3;
const precision = (value: Argument): number => format(value) << 22;

// deno-fmt-ignore
export function floatVariants(): Variants {
  const unary = {
    fmov: 0, fabs: 1, fneg: 2, fsqrt: 3, frintn: 8, frintp: 9, frintm: 10, frintz: 11, frinta: 12, frintx: 14, frinti: 15,
  };
  const binary = { fmul: 0, fdiv: 1, fadd: 2, fsub: 3, fmax: 4, fmin: 5, fmaxnm: 6, fminnm: 7, fnmul: 8 };
  const fused = { fmadd: 0x1f000000, fmsub: 0x1f008000, fnmadd: 0x1f200000, fnmsub: 0x1f208000 };
  const toInteger = {
    fcvtns: 0, fcvtnu: 1, fcvtas: 4, fcvtau: 5, fcvtps: 8, fcvtpu: 9, fcvtms: 16, fcvtmu: 17, fcvtzs: 24,
    fcvtzu: 25,
  };
  const toGeneral = (code: number): Encoder => (d, n) =>
    0x1e200000 | width(d) | precision(n) | code << 16 | n.register << 5 | orZero(d);
  const fromGeneral = (code: number): Encoder => (d, n) =>
    0x1e200000 | width(n) | precision(d) | code << 16 | orZero(n) << 5 | d.register;
  // The second of each also signals for a quiet NaN.
  const comparisons = { fcmp: 0x1e202000, fcmpe: 0x1e202010 };
  const conditionals = { fccmp: 0x1e200400, fccmpe: 0x1e200410 };
  return [
    ...family(unary, "hh|ss|dd", (code): Encoder => (d, n) => 0x1e204000 | precision(n) | code << 15 | vectors(d, n)),
    ["fcvt", "h[sd]|s[hd]|d[hs]", (d, n) => 0x1e224000 | precision(n) | format(d) << 15 | vectors(d, n)],
    ...family(binary, "hhh|sss|ddd", (code): Encoder => (d, n, m) =>
      0x1e200800 | precision(d) | code << 12 | vectors(d, n, m)),
    ["fabd", "sss|ddd", (d, n, m) => 0x7ea0d400 | precision(d) | vectors(d, n, m)],
    ...family(fused, "hhhh|ssss|dddd", (base): Encoder => (d, n, m, a) =>
      base | precision(d) | vectors(d, n, m) | a.register << 10),
    ...family(toInteger, "[wx][hsd]", toGeneral),
    ...family({ scvtf: 2, ucvtf: 3 }, "[hsd][wx]", fromGeneral),
    ["fmov", "ws|xd|[wx]h", toGeneral(6)],
    ["fmov", "sw|dx|h[wx]", fromGeneral(7)],
    ["fmov", "xe", (d, n) => isUpperHalf(n) ? 0x9eae0000 | n.register << 5 | orZero(d) : misfit()],
    ["fmov", "ex", (d, n) => isUpperHalf(d) ? 0x9eaf0000 | orZero(n) << 5 | d.register : misfit()],
    ["fmov", "[hsd]i", (d, bits) => 0x1e201000 | precision(d) | immediate(bits, 8) << 13 | d.register],
    ...family(comparisons, "hh|ss|dd", (base): Encoder => (n, m) =>
      base | precision(n) | m.register << 16 | n.register << 5),
    ...family(comparisons, "[hsd]i", (base): Encoder => (n, zero) =>
      base | 8 | precision(n) | immediate(zero, 0) | n.register << 5),
    ...family(conditionals, "(hh|ss|dd)ic", (base): Encoder => (n, m, flags, { amount }) =>
      base | precision(n) | m.register << 16 | amount << 12 | n.register << 5 | immediate(flags, 4)),
    ["fcsel", "(hhh|sss|ddd)c", (d, n, m, { amount }) => 0x1e200c00 | precision(d) | amount << 12 | vectors(d, n, m)],
  ];
}
