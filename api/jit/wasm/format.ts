/**
 * C's `printf` formats. Text here has a character for each byte.
 *
 * @module
 */

/** The arguments that follow a format. */
export interface Arguments {
  integer(bits: 32 | 64): bigint;
  double(): number;
  /** At most `limit` bytes of the string that the next one points to. */
  string(limit: number): string;
}

const CONVERSION = /%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|ll|[hljztL]?)(.?)/gs;
const BITS: Readonly<Record<string, number | undefined>> = { hh: 8, h: 16, ll: 64, j: 64 };
const RADIXES: Readonly<Record<string, number | undefined>> = { d: 10, i: 10, u: 10, o: 8, x: 16, p: 16 };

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

export function format(template: string, args: Arguments): string {
  const count = (text: string): number => text === "*" ? Number(BigInt.asIntN(32, args.integer(32))) : Number(text);
  return template.replace(
    CONVERSION,
    (whole, flags: string, widthText: string, placesText: string | undefined, size: string, given: string) => {
      const width = count(widthText);
      const places = placesText === undefined ? -1 : count(placesText);
      const letter = given.toLowerCase();
      const radix = RADIXES[given === "X" ? letter : given];
      const isAlternate = flags.includes("#");
      const signOf = (isNegative: boolean): string =>
        isNegative ? "-" : ["+", " "].find((flag) => flags.includes(flag)) ?? "";
      let prefix = "";
      let body: string;
      let padsWithZeros = flags.includes("0");
      if (given === "%") return given;
      if (given === "c") body = String.fromCharCode(Number(args.integer(32) & 0xffn));
      else if (given === "s" && size === "") body = args.string(places < 0 ? Infinity : places);
      else if (radix) {
        const bits = BITS[size] ?? 32;
        const isSigned = letter === "d" || letter === "i";
        const value = (isSigned ? BigInt.asIntN : BigInt.asUintN)(bits, args.integer(bits > 32 ? 64 : 32));
        body = (value === 0n && places === 0 ? "" : (value < 0n ? -value : value).toString(radix)).padStart(
          places,
          "0",
        );
        if (isAlternate && radix === 8 && body[0] !== "0") body = `0${body}`;
        prefix = isSigned ? signOf(value < 0n) : letter === "p" || isAlternate && radix === 16 && value ? "0x" : "";
        padsWithZeros &&= places < 0;
      } else if (/[efg]/.test(letter) && size !== "L") {
        const value = args.double();
        prefix = signOf(value < 0 || Object.is(value, -0));
        body = formatFloat(Math.abs(value), letter, places < 0 ? 6 : places, isAlternate);
        padsWithZeros &&= Number.isFinite(value);
      } else throw new RangeError(`Cannot print the format ${JSON.stringify(whole)} in WebAssembly`);
      const text = flags.includes("-") || width < 0
        ? (prefix + body).padEnd(Math.abs(width))
        : (prefix + body.padStart(padsWithZeros ? width - prefix.length : 0, "0")).padStart(width);
      return given === letter ? text : text.toUpperCase();
    },
  );
}
