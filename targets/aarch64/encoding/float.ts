/**
 * The encodings of arithmetic on single floats.
 *
 * @module
 */

import { family, misfit } from "../../../core/machine/variants.ts";
import type { Argument } from "./arguments.ts";
import { type Encoder, immediate, orZero, type Variants, vectors, width } from "./fields.ts";

/** Tells a double from a float. */
const isUpperHalf = ({ size, amount }: Argument): boolean => size === 3 && amount === 1;
const precision = ({ size }: Argument): number => size - 2 << 22;

// deno-fmt-ignore
export function floatVariants(): Variants {
  const unary = {
    fmov: 0, fabs: 1, fneg: 2, fsqrt: 3, frintn: 8, frintp: 9, frintm: 10, frintz: 11, frinta: 12, frintx: 14, frinti: 15,
  };
  const binary = { fmul: 0, fdiv: 1, fadd: 2, fsub: 3, fmax: 4, fmin: 5, fmaxnm: 6, fminnm: 7, fnmul: 8 };
  const fused = { fmadd: 0x1f000000, fmsub: 0x1f008000, fnmadd: 0x1f200000, fnmsub: 0x1f208000 };
  const toInteger = {
    fcvtns: 0, fcvtnu: 1, fcvtas: 4, fcvtau: 5, fmov: 6, fcvtps: 8, fcvtpu: 9, fcvtms: 16, fcvtmu: 17, fcvtzs: 24,
    fcvtzu: 25,
  };
  return [
    ...family(unary, "ss|dd", (code): Encoder => (d, n) => 0x1e204000 | precision(n) | code << 15 | vectors(d, n)),
    ["fcvt", "sd|ds", (d, n) => 0x1e224000 | precision(n) | d.size - 2 << 15 | vectors(d, n)],
    ...family(binary, "sss|ddd", (code): Encoder => (d, n, m) =>
      0x1e200800 | precision(d) | code << 12 | vectors(d, n, m)),
    ["fabd", "sss|ddd", (d, n, m) => 0x7ea0d400 | precision(d) | vectors(d, n, m)],
    ...family(fused, "ssss|dddd", (base): Encoder => (d, n, m, a) =>
      base | precision(d) | vectors(d, n, m) | a.register << 10),
    ...family(toInteger, "[wx][sd]", (code): Encoder => (d, n) =>
      0x1e200000 | width(d) | precision(n) | code << 16 | n.register << 5 | orZero(d)),
    ...family({ scvtf: 2, ucvtf: 3, fmov: 7 }, "[sd][wx]", (code): Encoder => (d, n) =>
      0x1e200000 | width(n) | precision(d) | code << 16 | orZero(n) << 5 | d.register),
    ["fmov", "xe", (d, n) => isUpperHalf(n) ? 0x9eae0000 | n.register << 5 | orZero(d) : misfit()],
    ["fmov", "ex", (d, n) => isUpperHalf(d) ? 0x9eaf0000 | orZero(n) << 5 | d.register : misfit()],
    ["fmov", "[sd]i", (d, bits) => 0x1e201000 | precision(d) | immediate(bits, 8) << 13 | d.register],
    ["fcmp", "ss|dd", (n, m) => 0x1e202000 | precision(n) | m.register << 16 | n.register << 5],
    ["fcmpe", "ss|dd", (n, m) => 0x1e202010 | precision(n) | m.register << 16 | n.register << 5],
    ["fcmp", "[sd]i", (n, zero) => 0x1e202008 | precision(n) | immediate(zero, 0) | n.register << 5],
    ["fccmp", "(ss|dd)ic", (n, m, flags, { amount }) =>
      0x1e200400 | precision(n) | m.register << 16 | amount << 12 | n.register << 5 | immediate(flags, 4)],
    ["fcsel", "(sss|ddd)c", (d, n, m, { amount }) => 0x1e200c00 | precision(d) | amount << 12 | vectors(d, n, m)],
  ];
}
