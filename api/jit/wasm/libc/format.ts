/**
 * C's `printf` formats. Text here has a character for each byte.
 *
 * @module
 */

/** The arguments that follow a format. */
export interface Arguments {
  /** The width of `long` and `size_t`. */
  readonly longBits: number;
  integer(bits: 32 | 64): bigint;
  double(): number;
  pointer(): number;
  /** At most `limit` bytes of the string that the next one points to, unless it is null. */
  string(limit: number): string | undefined;
  /** Writes an integer where the next one points. */
  store(bits: number, value: number): void;
}

const CONVERSION = /%([-+ #0']*)(\*|\d*)(?:\.(\*|\d*))?(hh|ll|I64|[hljztLq]?)(.?)|[^%]+/gs;
const BITS: Readonly<Record<string, number | undefined>> = { "": 32, "hh": 8, "h": 16 };
const RADIXES: Readonly<Record<string, number | undefined>> = { d: 10, i: 10, u: 10, o: 8, x: 16, p: 16 };

/** What glibc converts and this does not, besides `long double` and wide strings. It prints any other letter as it is. */
const UNSUPPORTED = /[$mbBCSI]/;

/** `size` is a conversion's length modifier. */
export function integerBits(size: string, longBits: number): number {
  return BITS[size] ?? (["l", "z", "t"].includes(size) ? longBits : 64);
}

/** `value * 10 ** places` to the nearest integer, exactly and with ties to even, which `toFixed` does not give. */
function scaled(value: number, places: number): bigint {
  let divisor = 10n ** BigInt(Math.max(-places, 0));
  for (; !Number.isInteger(value); value *= 2) divisor *= 2n;
  const dividend = BigInt(value) * 10n ** BigInt(Math.max(places, 0));
  const quotient = dividend / divisor;
  const twiceRest = dividend % divisor * 2n;
  return twiceRest > divisor || twiceRest === divisor && quotient % 2n ? quotient + 1n : quotient;
}

function withPoint(digits: bigint, places: number, keepsPoint: boolean): string {
  const text = String(digits).padStart(places + 1, "0");
  const point = text.length - places;
  return `${text.slice(0, point)}${places > 0 || keepsPoint ? "." : ""}${text.slice(point)}`;
}

/** The power of ten that the value has once it is rounded to so many places after its first digit. */
function exponentOf(value: number, places: number): number {
  const exponent = Number(value.toExponential(30).split("e")[1]);
  return String(scaled(value, places - exponent)).length > places + 1 ? exponent + 1 : exponent;
}

function formatFloat(value: number, letter: string, places: number, keepsPoint: boolean): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : "inf";
  if (letter === "f") return withPoint(scaled(value, places), places, keepsPoint);
  if (letter === "e") {
    const exponent = exponentOf(value, places);
    const digits = withPoint(scaled(value, places - exponent), places, keepsPoint);
    return `${digits}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
  }
  const after = Math.max(places - 1, 0);
  const exponent = exponentOf(value, after);
  const isPlain = exponent >= -4 && exponent <= after;
  const text = formatFloat(value, isPlain ? "f" : "e", isPlain ? after - exponent : after, keepsPoint);
  return keepsPoint ? text : text.replace(/(\.\d*[1-9])0*(?=e|$)|\.0*(?=e|$)/, "$1");
}

const FRACTION_DIGITS = 13;

/** For `%a`, without the `0x`. With `places` below zero, it has as many as it needs. */
function formatHexadecimal(value: number, places: number, keepsPoint: boolean): string {
  const [bits] = new BigUint64Array(Float64Array.of(value).buffer);
  const biased = Number(bits >> 52n);
  let digits = BigInt.asUintN(52, bits) | BigInt(biased > 0) << 52n;
  const kept = places < 0 ? FRACTION_DIGITS : Math.min(places, FRACTION_DIGITS);
  const dropped = BigInt(4 * (FRACTION_DIGITS - kept));
  if (dropped) digits = digits + (1n << dropped - 1n) - 1n + (digits >> dropped & 1n) >> dropped;
  const text = digits.toString(16).padStart(kept + 1, "0");
  const fraction = places < 0 ? text.slice(1).replace(/0+$/, "") : text.slice(1).padEnd(places, "0");
  const exponent = value === 0 ? 0 : Math.max(biased, 1) - 1023;
  return `${text[0]}${fraction || keepsPoint ? "." : ""}${fraction}p${exponent < 0 ? "" : "+"}${exponent}`;
}

export function format(template: string, args: Arguments): string {
  const count = (text: string): number => text === "*" ? Number(BigInt.asIntN(32, args.integer(32))) : Number(text);
  let output = "";
  for (const [whole, flags, widthText, placesText, size, given] of template.matchAll(CONVERSION)) {
    if (given === undefined || given === "%") {
      output += given ?? whole;
      continue;
    }
    const width = count(widthText);
    const places = placesText === undefined ? -1 : count(placesText);
    const letter = given.toLowerCase();
    const radix = RADIXES[given === "X" ? letter : given];
    const isAlternate = flags.includes("#");
    const signOf = (isNegative: boolean): string =>
      isNegative ? "-" : ["+", " "].find((flag) => flags.includes(flag)) ?? "";
    let prefix = "";
    let body: string;
    let padsWithZeros = false;
    if (given === "c") body = String.fromCharCode(Number(args.integer(32) & 0xffn));
    else if (given === "s" && size === "") {
      const limit = places < 0 ? Infinity : places;
      body = args.string(limit) ?? (limit < "(null)".length ? "" : "(null)");
    } else if (radix) {
      const bits = integerBits(size, args.longBits);
      const isSigned = letter === "d" || letter === "i";
      const value = (isSigned ? BigInt.asIntN : BigInt.asUintN)(bits, args.integer(bits > 32 ? 64 : 32));
      const digits = value === 0n && places === 0 ? "" : (value < 0n ? -value : value).toString(radix);
      body = letter === "p" && value === 0n ? "(nil)" : digits.padStart(places, "0");
      if (isAlternate && radix === 8 && body[0] !== "0") body = `0${body}`;
      prefix = isSigned ? signOf(value < 0n) : (letter === "p" || isAlternate && radix === 16) && value ? "0x" : "";
      padsWithZeros = flags.includes("0") && places < 0;
    } else if (/[aefg]/.test(letter) && size !== "L") {
      const value = args.double();
      const isHexadecimal = letter === "a" && Number.isFinite(value);
      prefix = signOf(value < 0 || Object.is(value, -0)) + (isHexadecimal ? "0x" : "");
      body = isHexadecimal
        ? formatHexadecimal(Math.abs(value), places, isAlternate)
        : formatFloat(Math.abs(value), letter, places < 0 ? 6 : places, isAlternate);
      padsWithZeros = flags.includes("0") && Number.isFinite(value);
    } else if (given === "n") {
      args.store(integerBits(size, args.longBits), output.length);
      continue;
    } else if (size !== "" || UNSUPPORTED.test(given)) {
      throw new RangeError(`Cannot print the format ${JSON.stringify(whole)} in WebAssembly`);
    } else {
      if (given !== "") output += whole;
      continue;
    }
    const text = flags.includes("-") || width < 0
      ? (prefix + body).padEnd(Math.abs(width))
      : (prefix + body.padStart(padsWithZeros ? width - prefix.length : 0, "0")).padStart(width);
    output += given === letter ? text : text.toUpperCase();
  }
  return output;
}
