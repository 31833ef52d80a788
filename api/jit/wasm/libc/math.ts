/**
 * `<math.h>`, from JavaScript's. A finished module has its own roundings, `sqrt`, `fmod` and a few more, unless they are
 * declared with other types.
 *
 * @module
 */

import { type Entry, typed, type Work } from "./functions.ts";
import type { Process } from "./process.ts";

type Real = (...args: number[]) => number;

// deno-fmt-ignore
const SHARED = [
  "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
  "exp", "expm1", "log", "log2", "log10", "log1p", "cbrt", "sqrt", "floor", "ceil", "trunc",
] as const;

const isNegative = (x: number): boolean => x < 0 || Object.is(x, -0);
const copysign: Real = (x, y) => isNegative(y) ? -Math.abs(x) : Math.abs(x);
const round: Real = (x) => copysign(Math.round(Math.abs(x)), x);
const rint: Real = (x) => Math.abs(x % 1) === 0.5 ? 2 * round(x / 2) : round(x);

function remainder(x: number, y: number): number {
  const divisor = Math.abs(y);
  const twice = Math.abs(x) % (2 * divisor);
  const rest = twice % divisor;
  const roundsUp = 2 * rest > divisor || 2 * rest === divisor && twice >= divisor;
  return (isNegative(x) ? -1 : 1) * (roundsUp ? rest - divisor : rest);
}

/** The power of two of a number that is finite and not zero. */
function exponentOf(x: number): number {
  const estimate = Math.floor(Math.log2(Math.abs(x)));
  return 2 ** estimate > Math.abs(x) ? estimate - 1 : estimate;
}

const UNARY: Readonly<Record<string, Real>> = {
  ...Object.fromEntries(SHARED.map((name) => [name, Math[name]])),
  round,
  rint,
  nearbyint: rint,
  fabs: Math.abs,
  exp2: (x) => 2 ** x,
  exp10: (x) => 10 ** x,
  logb: (x) => x && Number.isFinite(x) ? exponentOf(x) : Math.log2(Math.abs(x)),
};

const BINARY: Readonly<Record<string, Real>> = {
  atan2: Math.atan2,
  hypot: (x, y) => Math.hypot(x, y),
  // JavaScript gives a NaN for these powers of one.
  pow: (x, y) => x === 1 || x === -1 && Math.abs(y) === Infinity ? 1 : x ** y,
  fmod: (x, y) => x % y,
  fmin: (x, y) => x < y || Number.isNaN(y) ? x : y,
  fmax: (x, y) => x > y || Number.isNaN(y) ? x : y,
  fdim: (x, y) => x <= y ? 0 : x - y,
  copysign,
  remainder,
};

/** For `double`, and with an `f` for `float`. */
export function mathematics(process: Process): Entry[] {
  const { memory } = process;

  /** Sets `errno` if finite arguments give no finite result. */
  const checked = (works: Readonly<Record<string, Real>>): Record<string, Work> =>
    Object.fromEntries(
      Object.entries(works).map(([name, work]) => [name, (x: number, y = 0): number => {
        const result = work(x, y);
        if (Number.isFinite(result) || !Number.isFinite(x) || !Number.isFinite(y)) return result;
        return process.fail(Number.isNaN(result) ? "EDOM" : "ERANGE", result);
      }]),
    );

  function frexp(x: number, place: number): number {
    const exponent = x && Number.isFinite(x) ? exponentOf(x) + 1 : 0;
    memory.setInteger(place, 4, exponent);
    return exponent === 0 ? x : x / 2 ** (exponent - 1) / 2;
  }

  const toLong = (rounding: Real): Work => (x) => Math.abs(x) < 2 ** 63 ? BigInt(rounding(x)) : -(2n ** 63n);
  const isnan: Work = (x) => Number.isNaN(x);
  const isinf: Work = (x) => Math.abs(x) === Infinity ? Math.sign(x) : 0;
  return ([["", "double", "setFloat64"], ["f", "float", "setFloat32"]] as const).flatMap(([suffix, type, setter]) => {
    const store = (place: number, value: number): void => memory.view[setter](place, value, true);
    const modf: Work = (x, place) => (store(place, Math.trunc(x)), Math.abs(x) === Infinity ? copysign(0, x) : x % 1);
    const sincos: Work = (x, sine, cosine) => (store(sine, Math.sin(x)), store(cosine, Math.cos(x)));
    return [
      ...typed(`${type} ${type}`, checked(UNARY)),
      ...typed(`${type} ${type} ${type}`, checked(BINARY)),
      ...typed(`${type} ${type} ptr`, { frexp, modf }),
      ...typed(`void ${type} ptr ptr`, { sincos }),
      ...typed(`i64 ${type}`, { lround: toLong(round), lrint: toLong(rint) }),
      ...typed(`i32 ${type}`, { isnan, isinf, __isnan: isnan, __isinf: isinf }),
    ].map(([name, entry]): Entry => [name + suffix, entry]);
  });
}
