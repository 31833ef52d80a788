/**
 * SVE as bytes. A line is reduced to its _shape_, which is its text with a letter for each register and a `#` for each
 * number, and the shape is looked up.
 *
 * @module
 */

import { f64 } from "../../../core/dag/value_type.ts";
import type { Operand } from "../../../core/machine/code.ts";
import type { LineEncoder } from "../../../core/machine/encoding.ts";
import type { Line, Token, Tokens } from "../../../core/machine/line.ts";
import { signedField, unsignedField } from "../../../core/machine/variants.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { floatFromNumber } from "../../../core/support/float.ts";
import { logicalImmediate } from "../encoding/integer.ts";
import { type Field, OPCODES } from "./opcodes.ts";

/** One of the instruction's operands, or what the line spells out. */
type Source<T> = (operands: readonly Operand[]) => T;

interface Reading {
  readonly registers: Source<number>[];
  readonly numbers: Source<string>[];
}

/** Gives the bits for a line's numbers. `size` is that of a lane's bytes, as an exponent. */
type FieldEncoder = (numbers: readonly string[], size: number) => number;

interface Entry {
  readonly word: number;
  /** For each register, the bits at which its number goes. */
  readonly places: readonly (readonly number[])[];
  readonly size: number;
  readonly field: FieldEncoder | undefined;
}

const SIZES = "bhsd";

/** Seven bits, whose highest one tells the lanes' size. */
function sized(value: number, low: number): number {
  return value >> 5 << 22 | (value & 31) << low;
}

const FIELDS: Readonly<Record<Field, FieldEncoder>> = {
  aboveHalf: ([value]) => Number(value) > 0.5 ? 1 << 5 : 0,
  bound: ([value]) => unsignedField(Number(value), 7) << 14,
  byte: ([value]) => (Number(value) & 0xff) << 5,
  count: ([value]) => (value === "16" ? 9 : Number(value)) << 5,
  float([value]): number {
    const bits = BigInt.asUintN(64, floatFromNumber(f64, Number(value)));
    return Number(bits >> 63n << 7n | bits >> 48n & 0x7fn) << 5;
  },
  governedShift: ([count], size) => sized((16 << size) - Number(count), 5),
  lane: ([index = "0"], size) => sized((2 * Number(index) + 1) << size, 16),
  leftShift: ([count], size) => sized((8 << size) + Number(count), 16),
  lengths: ([count]) => signedField(Number(count), 6) << 5,
  logical: ([value], size) => logicalImmediate(BigInt(value) * (lowMask(64) / lowMask(8 << size)), 64) >> 5,
  multiple: ([count]) => unsignedField(Number(count) - 1, 4) << 16,
  position([value]): number {
    const bits = signedField(Number(value), 9);
    return bits >> 3 << 16 | (bits & 7) << 10;
  },
  rightShift: ([count], size) => sized((16 << size) - Number(count), 16),
  scale: ([count]) => unsignedField(Number(count), 2) << 10,
  series: ([start, stride], size) => FIELDS.start([start], size) | FIELDS.stride([stride], size),
  start: ([value]) => signedField(Number(value), 5) << 5,
  stride: ([value]) => signedField(Number(value), 5) << 16,
};

const REGISTER = /(?<![.\w/])([zpxwdrf])\b((?:@\d+)*)/g;

function entries(): Map<string, Entry> {
  const table = new Map<string, Entry>();
  for (const [operands, words, field] of OPCODES) {
    const places = Array.from(operands.matchAll(REGISTER), ([, , at]) => at.split("@").slice(1).map(Number));
    for (let size = 0; size < (/\.[Tt]/.test(operands) ? SIZES.length : 1); size++) {
      const letters: Record<string, string> = { r: size === 3 ? "x" : "w", f: SIZES[size] };
      const shape = operands.replace(REGISTER, (_, letter: string) => letters[letter] ?? letter)
        .replace(/\.[Tt]/g, `.${SIZES[size]}`).replaceAll(".H", `.${SIZES[size - 1]}`).replaceAll(" ", "");
      for (const [mnemonic, word] of Object.entries(words)) {
        const sizeBits = operands.includes(".T") ? size << 22 : 0;
        table.set(`${mnemonic} ${shape}`, { word: word | sizeBits, places, size, field: field && FIELDS[field] });
      }
    }
  }
  return table;
}

const TABLE = entries();

const ACCESS = /^(ld|st)([1-4])(s?)([bhwd]) \{z\.([bhsd]).*\},p(?:\/z)?,\[(.*)\]$/;
const INDEXED = /^x,z\.([sd])(?:,(lsl|sxtw|uxtw)(#?))?$/;

/** The loads and stores of lanes, whose fields follow from the sizes in memory and in the register. */
function accessEntry(shape: string): Entry | undefined {
  const [, way, fields, sign, inMemory, inRegister, address] = ACCESS.exec(shape) ?? [];
  if (!way) return undefined;
  const isLoad = way === "ld";
  const count = Number(fields);
  const memorySize = "bhwd".indexOf(inMemory);
  const size = SIZES.indexOf(inRegister);
  const first = [[0], ...Array.from({ length: count - 1 }, () => []), [10], [5], [16]];
  const entry = (word: number, field?: FieldEncoder): Entry => ({ word, places: first, size, field });
  const zeroExtends = isLoad && !sign ? 1 << 14 : 0;
  if (address === "z.d,#") {
    return entry(
      (isLoad ? 0xc4208000 : 0xe440a000) | memorySize << 23 | zeroExtends,
      ([offset]) => Number(offset) >> memorySize << 16,
    );
  }
  const [, indices, extension, isScaled] = INDEXED.exec(address) ?? [];
  if (indices) {
    const common = memorySize << 23 | (isScaled ? 1 << 21 : 0) | zeroExtends;
    if (!extension || extension === "lsl") return entry((isLoad ? 0xc4408000 : 0xe400a000) | common);
    const isSigned = Number(extension === "sxtw");
    if (isLoad) return entry((indices === "d" ? 0xc4000000 : 0x84000000) | common | isSigned << 22);
    return entry((indices === "d" ? 0xe4008000 : 0xe4408000) | common | isSigned << 14);
  }
  const sizes = count > 1 ? memorySize << 2 | count - 1 : (memorySize << 2 | size) ^ (sign ? 15 : 0);
  const word = (isLoad ? 0xa4000000 : 0xe4000000) | sizes << 21;
  if (address.startsWith("x,x")) return entry(word | (count === 1 ? 0x4000 : isLoad ? 0xc000 : 0x6000));
  const kind = count === 1 ? isLoad ? 0xa000 : 0xe000 : isLoad ? 0xe000 : 0x10e000;
  return entry(word | kind, ([steps = "0"]) => signedField(Number(steps) / count, 4) << 16);
}

function shapeOfToken(token: Token, { registers, numbers }: Reading): string {
  if (token.kind === "group") {
    return token.bracket + shapeOf(token.operands, { registers, numbers }) + (token.bracket === "[" ? "]" : "}");
  }
  if (token.kind === "hole") {
    if (token.holds === "immediate") numbers.push((operands) => String(operands[token.index]));
    else registers.push((operands) => (operands[token.index] as number) & 31);
    return token.holds === "immediate" ? "#" : token.modifier || "x";
  }
  const [, prefix, number] = /^(vl)?(-?\d.*)$/.exec(token.text) ?? [];
  if (number) numbers.push(() => number);
  if (token.text === "xzr" || token.text === "sp") registers.push(() => 31);
  return number
    ? `${prefix ?? ""}#`
    : token.text === "xzr" || token.text === "sp"
    ? "x"
    : token.text === "#"
    ? ""
    : token.text;
}

function shapeOf(operands: readonly Tokens[], reading: Reading): string {
  return operands.map((tokens) => tokens.map((token) => shapeOfToken(token, reading)).join("")).join();
}

export function encoderFor({ mnemonic, operands }: Line): LineEncoder | undefined {
  const reading: Reading = { registers: [], numbers: [] };
  const shape = `${mnemonic} ${shapeOf(operands, reading)}`;
  const entry = TABLE.get(shape) ?? accessEntry(shape);
  return entry && ((all, out) => {
    let word = entry.word | (entry.field?.(reading.numbers.map((number) => number(all)), entry.size) ?? 0);
    reading.registers.forEach((register, i) => entry.places[i].forEach((at) => word |= register(all) << at));
    out.number(4, word);
  });
}
