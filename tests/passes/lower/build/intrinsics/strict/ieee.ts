/**
 * What IEEE 754 asks of each operation, in every rounding mode and with its exceptions, by exact arithmetic on
 * fractions. It shares no code with the compiler. An outcome has `flags`, and `bits` unless any NaN or value will do.
 */

export const [TOWARD_ZERO, NEAREST, UPWARD, DOWNWARD] = [0, 1, 2, 3];
export const [INVALID, BY_ZERO, OVERFLOW, UNDERFLOW, INEXACT] = [1, 2, 4, 8, 16];

function format(exponentBits, precision, storesOne = false) {
  const at = BigInt(storesOne ? precision : precision - 1), bias = 2 ** (exponentBits - 1) - 1;
  const one = 1n << BigInt(precision - 1), sign = 1n << at + BigInt(exponentBits), stored = storesOne ? one : 0n;
  return { precision, bias, at, one, sign, stored, infinity: sign - (1n << at) | stored };
}

export const FORMATS = {
  half: format(5, 11),
  bfloat: format(8, 8),
  float: format(8, 24),
  double: format(11, 53),
  x86_fp80: format(15, 64, true),
  fp128: format(15, 113),
};

const abs = (n) => n < 0n ? -n : n;
const lengthOf = (n) => n.toString(2).length;

/** A finite value is `top / bottom * 2 ** exponent`, with the sign apart. */
export function unpack({ precision, bias, at, one, sign, infinity }, bits) {
  const isNegative = bits >= sign, magnitude = bits % sign, field = Number(magnitude >> at);
  if (magnitude > infinity) return { isNaN: true, signals: (bits & one >> 1n) === 0n };
  if (magnitude === infinity) return { isInfinite: true, isNegative };
  const top = bits % one + (field ? one : 0n);
  return { isNegative, top, bottom: 1n, exponent: Math.max(field, 1) - bias - precision + 1 };
}

export const whole = (n) => ({ isNegative: n < 0n, top: abs(n), bottom: 1n, exponent: 0 });

/** How many steps of two to the `step` the magnitude rounds to, and whether that changed it. */
function steps({ isNegative, top, bottom, exponent }, step, mode) {
  const [n, d] = exponent > step ? [top << BigInt(exponent - step), bottom] : [top, bottom << BigInt(step - exponent)];
  const count = n / d, twice = n % d * 2n;
  const goesUp = mode === NEAREST
    ? twice > d || twice === d && count % 2n === 1n
    : mode === "away"
    ? twice >= d
    : twice > 0n && mode === (isNegative ? DOWNWARD : UPWARD);
  return [count + BigInt(goesUp), twice > 0n];
}

/** `how` has the `mode`, and whether the machine `roundsBeforeUnderflow`. */
export function round(to, value, how) {
  const { precision, bias, at, one, infinity, stored } = to, { mode } = how, sign = value.isNegative ? to.sign : 0n;
  if (value.isNaN) return { flags: value.signals ? INVALID : 0, isNaN: true };
  if (value.isInfinite || value.top === 0n) return { flags: 0, bits: sign | (value.isInfinite ? infinity : 0n) };
  const guess = lengthOf(value.top) - lengthOf(value.bottom) + value.exponent;
  const leading = steps(value, guess, TOWARD_ZERO)[0] > 0n ? guess : guess - 1;
  const scale = Math.max(leading, 1 - bias);
  const [count, isInexact] = steps(value, scale - precision + 1, mode);
  const field = BigInt(scale + bias - 1) + count / one;
  if (field >= infinity >> at) {
    const isInfinite = mode === NEAREST || mode === (value.isNegative ? DOWNWARD : UPWARD);
    return { flags: OVERFLOW | INEXACT, bits: sign | (isInfinite ? infinity : infinity - stored - 1n) };
  }
  const carries = how.roundsBeforeUnderflow && steps(value, leading - precision + 1, mode)[0] === 2n * one;
  const flags = !isInexact ? 0 : leading + Number(carries) < 1 - bias ? INEXACT | UNDERFLOW : INEXACT;
  return { flags, bits: sign | field << at | count % one | (field ? stored : 0n) };
}

const INVALID_NAN = { isNaN: true, signals: true };
const isZero = ({ top }) => top === 0n;
const negated = (x) => ({ ...x, isNegative: !x.isNegative });

function nanAmong(...values) {
  return values.some((x) => x.isNaN) ? { isNaN: true, signals: values.some((x) => x.signals) } : undefined;
}

function sum(x, y, mode) {
  if (nanAmong(x, y)) return nanAmong(x, y);
  if (x.isInfinite) return y.isInfinite && x.isNegative !== y.isNegative ? INVALID_NAN : x;
  if (y.isInfinite) return y;
  const exponent = Math.min(x.exponent, y.exponent);
  const [a, b] = [x, y].map((each) => (each.isNegative ? -each.top : each.top) << BigInt(each.exponent - exponent));
  const isNegative = a + b !== 0n ? a + b < 0n : x.isNegative === y.isNegative ? x.isNegative : mode === DOWNWARD;
  return { isNegative, top: abs(a + b), bottom: 1n, exponent };
}

function product(x, y) {
  const isNegative = x.isNegative !== y.isNegative;
  if (nanAmong(x, y)) return nanAmong(x, y);
  if (x.isInfinite || y.isInfinite) return isZero(x) || isZero(y) ? INVALID_NAN : { isInfinite: true, isNegative };
  return { isNegative, top: x.top * y.top, bottom: x.bottom * y.bottom, exponent: x.exponent + y.exponent };
}

function reciprocal(x) {
  if (x.isNaN) return x;
  if (x.isInfinite) return { ...whole(0n), isNegative: x.isNegative };
  return isZero(x)
    ? { isInfinite: true, isNegative: x.isNegative }
    : { ...x, top: 1n, bottom: x.top, exponent: -x.exponent };
}

/** Far more bits than any format has, and one more if they are not all. */
function root(x) {
  if (x.isNaN || isZero(x)) return x;
  if (x.isNegative || x.isInfinite) return x.isNegative ? INVALID_NAN : x;
  const extra = 300 + (x.exponent & 1), square = x.top << BigInt(extra);
  let top = 1n << BigInt(lengthOf(square) + 1 >> 1);
  while (top * top > square) top = top + square / top >> 1n;
  return { ...x, top: 2n * top + BigInt(top * top !== square), exponent: (x.exponent - extra) / 2 - 1 };
}

function order(x, y) {
  if (nanAmong(x, y)) return "unordered";
  const difference = sum(x, negated(y));
  return difference.isNaN || isZero(difference) ? "eq" : difference.isNegative ? "lt" : "gt";
}

export function compare(predicate, signals, x, y) {
  const found = order(x, y);
  const holding = { eq: "eq", ne: "lt gt", lt: "lt", le: "lt eq", gt: "gt", ge: "gt eq", rd: "lt eq gt", no: "" };
  const holds = found === "unordered" ? predicate[0] === "u" : holding[predicate.slice(1)].includes(found);
  return { bits: BigInt(holds), flags: x.signals || y.signals || signals && found === "unordered" ? INVALID : 0 };
}

/** Out of range, the value is poison. It is inexact only where the machine's own conversions are. */
export function toInteger(x, bits, isSigned, mode = TOWARD_ZERO) {
  if (x.isNaN || x.isInfinite) return { flags: INVALID, mayRaise: INEXACT };
  const [count, isInexact] = steps(x, 0, mode), n = x.isNegative ? -count : count;
  if (n !== (isSigned ? BigInt.asIntN : BigInt.asUintN)(bits, n)) return { flags: 0, mayRaise: INVALID | INEXACT };
  return {
    bits: BigInt.asUintN(bits, n),
    flags: isInexact && mode !== "away" ? INEXACT : 0,
    mayRaise: isInexact ? INEXACT : 0,
  };
}

function integral(modeOf, raises = false) {
  return (to, how, x) => {
    if (x.isNaN || x.isInfinite) return round(to, x, how);
    const [top, isInexact] = steps(x, 0, modeOf(how.mode));
    return { ...round(to, { ...x, top, exponent: 0 }, how), flags: raises && isInexact ? INEXACT : 0 };
  };
}

function extremum(wanted) {
  return (to, how, x, y) => {
    const found = order(x, y);
    const isFirst = found === "eq" ? x.isNegative === (wanted === "lt") : found === wanted;
    return round(to, nanAmong(x, y) ?? (isFirst ? x : y), how);
  };
}

/** Each takes the result's format, how to round, and the operands. */
export const OPERATIONS = {
  fadd: (to, how, x, y) => round(to, sum(x, y, how.mode), how),
  fsub: (to, how, x, y) => round(to, sum(x, negated(y), how.mode), how),
  fmul: (to, how, x, y) => round(to, product(x, y), how),
  fdiv: (to, how, x, y) => ({
    ...round(to, product(x, reciprocal(y)), how),
    ...isZero(y) && x.top > 0n ? { flags: BY_ZERO } : {},
  }),
  // With a quiet NaN to add, an invalid product need not be reported.
  fma: (to, how, x, y, z) =>
    z.isNaN && !nanAmong(x, y, z).signals
      ? { isNaN: true, flags: 0, mayRaise: INVALID }
      : round(to, sum(product(x, y), z, how.mode), how),
  sqrt: (to, how, x) => round(to, root(x), how),
  rint: integral((mode) => mode, true),
  nearbyint: integral((mode) => mode),
  floor: integral(() => DOWNWARD),
  ceil: integral(() => UPWARD),
  trunc: integral(() => TOWARD_ZERO),
  round: integral(() => "away"),
  minimum: extremum("lt"),
  maximum: extremum("gt"),
};
