/**
 * The encodings of arithmetic on general registers. An alias passes its operands on to the instruction that it stands for.
 *
 * @module
 */

import { family, misfit, unsignedField } from "../../../core/machine/variants.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { identity } from "../../../core/support/deps.ts";
import { isLogicalImmediate } from "../immediates.ts";
import { STACK_POINTER } from "../registers.ts";
import type { Argument } from "./arguments.ts";
import { type Encoder, general, immediate, orStack, orZero, relocated, type Variants, width, ZERO } from "./fields.ts";
import { Fixup } from "./fixups.ts";

export const SUBTRACTS = 1 << 30;
export const SETS_FLAGS = 1 << 29;
const INVERTS = 1 << 21;
export const SHIFTED_BY_12 = 1 << 22;
const SHIFTS = ["lsl", "lsr", "asr", "ror"];
const EXTENSIONS = ["uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"];
const ADDED_PARTS = {
  low: Fixup.addLow,
  tprel_hi12: Fixup.localExecHigh,
  tprel_lo12: Fixup.localExecSmall,
  tprel_lo12_nc: Fixup.localExecLow,
  tlsdesc_lo12: Fixup.descriptorAdd,
};

const bitsOf = ({ isWide }: Argument): number => isWide ? 64 : 32;
const bitNumber = (value: number, { isWide }: Argument): number => unsignedField(value, isWide ? 6 : 5);

export function shifted(base: number, d: Argument, n: Argument, m: Argument, { word, amount }: Argument): number {
  const shift = SHIFTS.indexOf(word || "lsl");
  const isSum = (base & 1 << 24) !== 0;
  if (shift < 0 || isSum && word === "ror") misfit();
  return base | width(m) | general(d, n, m) | shift << 22 | bitNumber(amount, m) << 10;
}

/** The forms that may involve the stack pointer. */
function fromStack(base: number, d: Argument, n: Argument): number {
  return base | width(n) | (base & SETS_FLAGS ? orZero(d) : orStack(d)) | orStack(n) << 5;
}

export function addImmediate(kind: number, d: Argument, n: Argument, value: number): number {
  if (value < 0) return addImmediate(kind ^ SUBTRACTS, d, n, -value);
  const field = value < 4096 ? value << 10 : unsignedField(value / 4096, 12) << 10 | SHIFTED_BY_12;
  return fromStack(0x11000000 | kind, d, n) | field;
}

function addRegister(kind: number, d: Argument, n: Argument, m: Argument, change: Argument): number {
  const hasStack = d.register === STACK_POINTER || n.register === STACK_POINTER;
  const { word, amount } = change;
  const isWhole = hasStack && (word === "" || word === "lsl");
  const option = EXTENSIONS.indexOf(isWhole ? (m.isWide ? "uxtx" : "uxtw") : word);
  if (option < 0) return shifted(0x0b000000 | kind, d, n, m, change);
  if (n.isWide && m.isWide !== ((option & 3) === 3)) misfit();
  return fromStack(0x0b200000 | kind, d, n) | orZero(m) << 16 | option << 13 |
    (amount > 4 ? misfit() : unsignedField(amount, 3)) << 10;
}

function sums(): Variants {
  const kinds = { add: 0, adds: SETS_FLAGS, sub: SUBTRACTS, subs: SUBTRACTS | SETS_FLAGS };
  const tests = { cmn: kinds.adds, cmp: kinds.subs };
  return [
    ...family(kinds, "wwi|xxi", (kind): Encoder => (d, n, { value }) => addImmediate(kind, d, n, Number(value))),
    ...family(
      kinds,
      "(www|xxx)<?|(www|xx[wx])\\+",
      (kind): Encoder => (d, n, m, change) => addRegister(kind, d, n, m, change),
    ),
    ...family(tests, "[wx]i", (kind): Encoder => (n, { value }) => addImmediate(kind, ZERO, n, Number(value))),
    ...family(
      tests,
      "(ww|xx)<?|(ww|x[wx])\\+",
      (kind): Encoder => (n, m, change) => addRegister(kind, ZERO, n, m, change),
    ),
    ...family(
      { neg: kinds.sub, negs: kinds.subs },
      "(ww|xx)<?",
      (kind): Encoder => (d, m, shift) => shifted(0x0b000000 | kind, d, ZERO, m, shift),
    ),
    [
      "add",
      "wwl|xxl",
      (d, n, label, _, out) =>
        fromStack(0x11000000, d, n) | relocated(label, ADDED_PARTS, out) |
        (label.word === "tprel_hi12" ? SHIFTED_BY_12 : 0),
    ],
  ];
}

/** Whether the bits above the register's are all zeros, or all ones. */
function fitsRegister(value: bigint, width: number): boolean {
  const above = value >> BigInt(width);
  return above === 0n || above === -1n;
}

/** N, immr and imms: the length of the unit that repeats, how many ones it has, and how far they are rotated. */
export function logicalImmediate(value: bigint, width: number): number {
  if (!fitsRegister(value, width) || !isLogicalImmediate(value, width)) misfit();
  let bits = width;
  let unit = BigInt.asUintN(bits, value);
  while (unit >> BigInt(bits / 2) === (unit & lowMask(bits / 2))) {
    bits /= 2;
    unit &= lowMask(bits);
  }
  const digits = unit.toString(2).padStart(bits, "0");
  const ones = digits.replaceAll("0", "").length;
  const rotation = ((digits + digits).indexOf("10") + 1) % bits;
  return (bits === 64 ? 1 << 22 : 0) | rotation << 16 | (-2 * bits & 63 | ones - 1) << 10;
}

export const AND = 0;
export const ORR = 1 << 29;
export const EOR = 2 << 29;
export const ANDS = 3 << 29;

export function logical(kind: number, d: Argument, n: Argument, value: bigint, sized: Argument): number {
  const registers = (kind === ANDS ? orZero(d) : orStack(d)) | orZero(n) << 5;
  return 0x12000000 | kind | width(sized) | registers | logicalImmediate(value, bitsOf(sized));
}

/** As `movz` if it can be, or else `movn`, or else `orr`. */
function moveImmediate(d: Argument, { value }: Argument): number {
  if (!fitsRegister(value, bitsOf(d))) misfit();
  for (const [base, wanted] of [[0x52800000, value], [0x12800000, ~value]] as const) {
    const bits = BigInt.asUintN(bitsOf(d), wanted);
    for (let piece = 0; piece < bitsOf(d) / 16; piece++) {
      const shift = BigInt(16 * piece);
      const part = bits >> shift & 0xffffn;
      if (part << shift === bits) return base | width(d) | piece << 21 | Number(part) << 5 | orZero(d);
    }
  }
  return logical(ORR, d, ZERO, value, d);
}

function logic(): Variants {
  const kinds = { and: AND, orr: ORR, eor: EOR, ands: ANDS };
  const inverting = { bic: INVERTS | AND, orn: INVERTS | ORR, eon: INVERTS | EOR, bics: INVERTS | ANDS };
  return [
    ...family(kinds, "wwi|xxi", (kind): Encoder => (d, n, { value }) => logical(kind, d, n, value, d)),
    ...family(
      { ...kinds, ...inverting },
      "(www|xxx)<?",
      (kind): Encoder => (d, n, m, shift) => shifted(0x0a000000 | kind, d, n, m, shift),
    ),
    ["tst", "[wx]i", (n, { value }) => logical(ANDS, ZERO, n, value, n)],
    ["tst", "(ww|xx)<?", (n, m, shift) => shifted(0x0a000000 | ANDS, ZERO, n, m, shift)],
    ["mvn", "(ww|xx)<?", (d, m, shift) => shifted(0x0a000000 | inverting.orn, d, ZERO, m, shift)],
    [
      "mov",
      "ww|xx",
      (d, m) =>
        d.register === STACK_POINTER || m.register === STACK_POINTER
          ? addImmediate(0, d, m, 0)
          : shifted(0x0a000000 | ORR, d, ZERO, m, ZERO),
    ],
    ["mov", "[wx]i", moveImmediate],
    [
      "movk",
      "[wx]i",
      (d, piece) => 0x72800000 | width(d) | piece.amount / 16 << 21 | immediate(piece, 16) << 5 | orZero(d),
    ],
  ];
}

const SBFM = 0x13000000;
export const BFM = 0x33000000;
export const UBFM = 0x53000000;
const EXTR = 0x13800000;

function bitField(base: number, d: Argument, n: Argument, rotation: number, top: number): number {
  return base | width(d) | (d.isWide ? 1 << 22 : 0) | general(d, n) | bitNumber(rotation, d) << 16 |
    bitNumber(top, d) << 10;
}

export function extract(base: number, d: Argument, n: Argument, low: number, count: number): number {
  return bitField(base, d, n, low, count < 1 ? misfit() : low + count - 1);
}

export function insert(base: number, d: Argument, n: Argument, low: number, count: number): number {
  return bitField(base, d, n, -bitNumber(low, d) & bitsOf(d) - 1, low + count > bitsOf(d) ? misfit() : count - 1);
}

function bitFields(): Variants {
  const withTwo = (encode: typeof bitField) => (base: number): Encoder => (d, n, first, second) =>
    encode(base, d, n, Number(first.value), Number(second.value));
  const shift = (encode: typeof bitField, base: number): Encoder => (d, n, { value }) =>
    encode(base, d, n, Number(value), bitsOf(d) - Number(value));
  const join: Encoder = (d, n, m, { value }) => bitField(EXTR, d, n, 0, Number(value)) | orZero(m) << 16;
  return [
    ...family({ sbfm: SBFM, bfm: BFM, ubfm: UBFM }, "(ww|xx)ii", withTwo(bitField)),
    ...family({ sbfx: SBFM, bfxil: BFM, ubfx: UBFM }, "(ww|xx)ii", withTwo(extract)),
    ...family({ sbfiz: SBFM, bfi: BFM, ubfiz: UBFM }, "(ww|xx)ii", withTwo(insert)),
    ...family({ lsl: shift(insert, UBFM), lsr: shift(extract, UBFM), asr: shift(extract, SBFM) }, "wwi|xxi", identity),
    ...family({ sxtb: 8, sxth: 16 }, "[wx]w", (count): Encoder => (d, n) => extract(SBFM, d, n, 0, count)),
    ["sxtw", "xw", (d, n) => extract(SBFM, d, n, 0, 32)],
    ["extr", "wwwi|xxxi", join],
    ["ror", "wwi|xxi", (d, n, count, _, out) => join(d, n, n, count, out)],
  ];
}

export function onGeneral(base: number): Encoder {
  return (d, n, m) => base | width(d) | general(d, n, m);
}

function onRegisters(): Variants {
  // deno-fmt-ignore
  const binary = {
    adc: 0x1a000000, adcs: 0x3a000000, sbc: 0x5a000000, sbcs: 0x7a000000, udiv: 0x1ac00800, sdiv: 0x1ac00c00, lsl: 0x1ac02000,
    lsr: 0x1ac02400, asr: 0x1ac02800, ror: 0x1ac02c00,
  };
  // Without a fourth operand, they add to zero.
  const product = (base: number): Encoder => (d, n, m, a) => base | width(d) | general(d, n, m) | orZero(a) << 10;
  return [
    ...family(binary, "www|xxx", onGeneral),
    ...family({ smulh: 0x1b407c00, umulh: 0x1bc07c00 }, "xxx", onGeneral),
    ...family(
      { rbit: 0x5ac00000, rev16: 0x5ac00400, clz: 0x5ac01000, cls: 0x5ac01400 },
      "ww|xx",
      (base): Encoder => (d, n) => base | width(d) | general(d, n),
    ),
    ["rev", "ww|xx", (d, n) => (d.isWide ? 0xdac00c00 : 0x5ac00800) | general(d, n)],
    ...family({ madd: 0x1b000000, msub: 0x1b008000 }, "wwww|xxxx", product),
    ...family({ mul: 0x1b000000, mneg: 0x1b008000 }, "www|xxx", product),
    ...family({ smaddl: 0x1b200000, smsubl: 0x1b208000, umaddl: 0x1ba00000, umsubl: 0x1ba08000 }, "xwwx", product),
    ...family({ smull: 0x1b200000, smnegl: 0x1b208000, umull: 0x1ba00000, umnegl: 0x1ba08000 }, "xww", product),
  ];
}

function conditionals(): Variants {
  const selects = { csel: 0x1a800000, csinc: 0x1a800400, csinv: 0x5a800000, csneg: 0x5a800400 };
  const select = (base: number, d: Argument, n: Argument, m: Argument, code: number): number =>
    base | width(d) | general(d, n, m) | code << 12;
  const compare = (base: number, n: Argument, flags: Argument, { amount }: Argument): number =>
    base | width(n) | orZero(n) << 5 | amount << 12 | immediate(flags, 4);
  // The two codes that mean "always" have no opposite.
  const inverse = (code: number): number => code < 14 ? code ^ 1 : misfit();
  const comparisons = { ccmn: 0x3a400000, ccmp: 0x7a400000 };
  return [
    ...family(selects, "wwwc|xxxc", (base): Encoder => (d, n, m, { amount }) => select(base, d, n, m, amount)),
    ...family(
      { cset: selects.csinc, csetm: selects.csinv },
      "[wx]c",
      (base): Encoder => (d, { amount }) => select(base, d, ZERO, ZERO, inverse(amount)),
    ),
    ...family(
      { cinc: selects.csinc, cinv: selects.csinv, cneg: selects.csneg },
      "wwc|xxc",
      (base): Encoder => (d, n, { amount }) => select(base, d, n, n, inverse(amount)),
    ),
    ...family(
      comparisons,
      "(ww|xx)ic",
      (base): Encoder => (n, m, flags, code) => compare(base, n, flags, code) | orZero(m) << 16,
    ),
    ...family(
      comparisons,
      "[wx]iic",
      (base): Encoder => (n, m, flags, code) => compare(base | 0x800, n, flags, code) | immediate(m, 5) << 16,
    ),
  ];
}

export function integerVariants(): Variants {
  return [...sums(), ...logic(), ...bitFields(), ...onRegisters(), ...conditionals()];
}
