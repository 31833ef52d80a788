/** IEEE arithmetic in every rounding mode: operands are numbers, which hold all formats exactly, and results are bits. */

export interface Format {
  bits: number;
  fraction: number;
}

export const FORMATS: Record<string, Format> = {
  f16: { bits: 16, fraction: 10 },
  bf16: { bits: 16, fraction: 7 },
  f32: { bits: 32, fraction: 23 },
  f64: { bits: 64, fraction: 52 },
};

export type Rounding = "rn" | "rz" | "rm" | "rp";

const scratch = new DataView(new ArrayBuffer(8));
const biasOf = ({ bits, fraction }: Format) => 2 ** (bits - fraction - 2) - 1;
const infinityOf = (format: Format) => BigInt(2 * biasOf(format) + 1) << BigInt(format.fraction);
export const signOf = ({ bits }: Format) => 1n << BigInt(bits - 1);
export const isNegative = (x: number) => x < 0 || Object.is(x, -0);

export function toNumber(format: Format, bits: bigint) {
  if (format.bits === 64) return scratch.setBigUint64(0, bits), scratch.getFloat64(0);
  scratch.setUint32(0, Number(bits) << 32 - format.bits);
  return format === FORMATS.f16 ? scratch.getFloat16(0) : scratch.getFloat32(0);
}

export function isSubnormal(format: Format, bits: bigint) {
  return (bits & infinityOf(format)) === 0n && (bits & ~signOf(format)) !== 0n;
}

/** A finite number as an integer and a power of two. */
function exactly(x: number): [bigint, number] {
  scratch.setFloat64(0, Math.abs(x));
  const bits = scratch.getBigUint64(0), exponent = Number(bits >> 52n);
  const whole = BigInt.asUintN(52, bits) | (exponent ? 1n << 52n : 0n);
  return [x < 0 ? -whole : whole, Math.max(exponent, 1) - 1075];
}

/** The bits of `whole` times two to the `power`. */
export function round(format: Format, mode: Rounding, whole: bigint, power: number) {
  if (whole === 0n) return 0n;
  const negative = whole < 0n, size = negative ? -whole : whole, least = 1 - biasOf(format) - format.fraction;
  const unit = Math.max(size.toString(2).length + power - 1 - format.fraction, least), dropped = BigInt(unit - power);
  const kept = size >> dropped, rest = size - (kept << dropped), half = 1n << dropped - 1n;
  const outwards = mode === (negative ? "rm" : "rp");
  const up = rest > 0n && (mode === "rn" ? rest > half || rest === half && kept % 2n === 1n : outwards);
  const bits = (BigInt(unit - least) << BigInt(format.fraction)) + kept + BigInt(up), infinity = infinityOf(format);
  const limit = mode === "rn" || outwards ? infinity : infinity - 1n;
  return (bits > limit ? limit : bits) | (negative ? signOf(format) : 0n);
}

export function fromNumber(format: Format, x: number, mode: Rounding = "rn") {
  if (Number.isNaN(x)) return signOf(format) - 1n;
  if (format.bits === 64) return scratch.setFloat64(0, x), scratch.getBigUint64(0);
  if (format.bits === 32 && mode === "rn") return scratch.setFloat32(0, x), BigInt(scratch.getUint32(0));
  if (isOrdinary(x)) return round(format, mode, ...exactly(x));
  return (x ? infinityOf(format) : 0n) | (isNegative(x) ? signOf(format) : 0n);
}

const isOrdinary = (x: number) => x !== 0 && Number.isFinite(x);

export function fusedMultiplyAdd(format: Format, mode: Rounding, a: number, b: number, c: number) {
  const isFinite = Number.isFinite(a) && Number.isFinite(b);
  if (!isFinite || !Number.isFinite(c)) return fromNumber(format, isFinite ? c : a * b + c);
  const [x, p] = exactly(a), [y, q] = exactly(b), [z, r] = exactly(c), power = Math.min(p + q, r);
  const sum = (x * y << BigInt(p + q - power)) + (z << BigInt(r - power));
  if (sum !== 0n) return round(format, mode, sum, power);
  const signsAgree = (isNegative(a) !== isNegative(b)) === isNegative(c);
  return (signsAgree ? isNegative(c) : mode === "rm") ? signOf(format) : 0n;
}

export function multiply(format: Format, mode: Rounding, a: number, b: number) {
  if (!isOrdinary(a) || !isOrdinary(b)) return fromNumber(format, a * b);
  const [x, p] = exactly(a), [y, q] = exactly(b);
  return round(format, mode, x * y, p + q);
}

// A quotient or a root is cut off far below the last place, where one more bit says whether anything was lost.

export function divide(format: Format, mode: Rounding, a: number, b: number) {
  if (!isOrdinary(a) || !isOrdinary(b)) return fromNumber(format, a / b);
  const [x, p] = exactly(Math.abs(a)), [y, q] = exactly(Math.abs(b));
  const quotient = (x << 128n) / y * 2n + BigInt((x << 128n) % y !== 0n);
  return round(format, mode, a < 0 !== b < 0 ? -quotient : quotient, p - q - 129);
}

export function squareRoot(format: Format, mode: Rounding, a: number) {
  if (!isOrdinary(a) || a < 0) return fromNumber(format, Math.sqrt(a));
  const [x, p] = exactly(a), shift = 128 + (p & 1), square = x << BigInt(shift);
  let root = BigInt(Math.ceil(Math.sqrt(Number(square)) * 1.001));
  while (root * root > square) root = (root + square / root) / 2n;
  return round(format, mode, root * 2n + BigInt(root * root !== square), (p - shift) / 2 - 1);
}

export function toIntegral(mode: Rounding, x: number) {
  if (mode !== "rn") return { rz: Math.trunc, rm: Math.floor, rp: Math.ceil }[mode](x);
  return Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x);
}
