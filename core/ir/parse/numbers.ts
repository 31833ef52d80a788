/**
 * Reads integer and floating-point literals.
 *
 * @module
 */

import { lowMask } from "../../support/bits.ts";
import { scalarConstant } from "../drafts.ts";
import { LIMITS, within } from "../limits.ts";
import type { FloatType, IntegerType } from "../type.ts";
import type { ScalarConstant } from "../value.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";

/** Shared between its mentions. */
export function integerConstant(reader: Reader, type: IntegerType, value: number): ScalarConstant {
  const known = reader.integers[type.bits] ??= new Map();
  let constant = known.get(value);
  if (constant === undefined) {
    constant = scalarConstant(type, BigInt(value));
    known.set(value, constant);
  }
  return constant;
}

/** A literal that is too wide for its type wraps, as it does in LLVM. */
export function readInteger(reader: Reader, type: IntegerType): ScalarConstant {
  const constant = reader.token === Token.integer && Number.isSafeInteger(reader.number)
    ? integerConstant(reader, type, reader.number)
    : scalarConstant(type, longInteger(reader));
  reader.next();
  return constant;
}

function longInteger(reader: Reader): bigint {
  within(LIMITS.integerDigits, reader.end - reader.start, reader.start);
  if (reader.is(Token.integer)) return BigInt(reader.text());
  if (!/^[us]0x[\da-fA-F]+$/.test(reader.word)) reader.expected(`a constant of an integer type`);
  const value = BigInt(reader.word.slice(1));
  // The sign of an `s0x` literal is its highest set bit.
  return reader.word[0] === "s" ? BigInt.asIntN(value.toString(2).length, value) : value;
}

/** The forms that give a type's own bits. */
const OWN_BITS: Partial<Record<FloatType["name"], RegExp>> = {
  half: /^0xH([\da-fA-F]{1,4})()$/,
  bfloat: /^0xR([\da-fA-F]{1,4})()$/,
  x86_fp80: /^0xK([\da-fA-F]{20})()$/,
  // The low half comes first.
  fp128: /^0xL([\da-fA-F]{16})([\da-fA-F]{16})$/,
  ppc_fp128: /^0xM([\da-fA-F]{16})([\da-fA-F]{16})$/,
};

const FRACTION_BITS: Partial<Record<FloatType["name"], number>> = { half: 10, bfloat: 7, float: 23, double: 52 };

export function readFloat(reader: Reader, type: FloatType): ScalarConstant {
  const text = reader.text();
  const own = OWN_BITS[type.name]?.exec(text);
  const constant = scalarConstant(type, own ? BigInt(`0x${own[2]}${own[1]}`) : bitsFromDouble(reader, text, type));
  reader.next();
  return constant;
}

const doubleView = new DataView(new ArrayBuffer(8));

/** Decimal and plain hexadecimal literals are doubles, whatever their type. */
function bitsFromDouble(reader: Reader, text: string, type: FloatType): bigint {
  const fractionBits = FRACTION_BITS[type.name];
  if (fractionBits === undefined) reader.expected(`a constant of type ${type.name}, in its hexadecimal form`);
  if (/^0x[\da-fA-F]{1,16}$/.test(text)) doubleView.setBigUint64(0, BigInt(text));
  else if (/^[-+]?\d+\.\d*([eE][-+]?\d+)?$/.test(text)) doubleView.setFloat64(0, Number(text));
  else reader.expected(`a constant of type ${type.name}, such as 1.0`);
  const bits = doubleView.getBigUint64(0);
  if (type.name === "double") return bits;
  return narrow(bits, type.format.bits, fractionBits) ?? reader.fail(`A ${type.name} cannot hold ${text} exactly`);
}

/** A double's value in a narrower format, if that is exact. A NaN keeps its payload. */
function narrow(double: bigint, width: number, fractionBits: number): bigint | undefined {
  const sign = double >> 63n << BigInt(width - 1);
  const infinite = (1 << width - 1 - fractionBits) - 1;
  if ((double & lowMask(63)) === 0n) return sign;
  const wideExponent = Number(double >> 52n) & 0x7ff;
  let fraction = double & lowMask(52);
  let dropped = 52 - fractionBits;
  let exponent = wideExponent - 1023 + (infinite >> 1);
  if (wideExponent === 0x7ff) exponent = infinite;
  else if (exponent >= infinite) return undefined;
  else if (exponent <= 0) {
    fraction |= 1n << 52n;
    dropped += 1 - exponent;
    exponent = 0;
  }
  if (fraction & lowMask(dropped)) return undefined;
  return sign | BigInt(exponent) << BigInt(fractionBits) | fraction >> BigInt(dropped);
}
