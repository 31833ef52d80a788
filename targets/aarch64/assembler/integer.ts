/**
 * The instructions and aliases on general registers that only assembly uses.
 *
 * @module
 */

import type { CodeBuffer } from "../../../core/machine/encoding.ts";
import { family, misfit, unsignedField } from "../../../core/machine/variants.ts";
import type { Argument } from "../encoding/arguments.ts";
import { type Encoder, general, immediate, orZero, relocated, type Variants, width, ZERO } from "../encoding/fields.ts";
import { Fixup, PIECE_FIXUPS, pieceNumber } from "../encoding/fixups.ts";
import {
  addImmediate,
  AND,
  ANDS,
  BFM,
  EOR,
  extract,
  insert,
  logical,
  onGeneral,
  ORR,
  SETS_FLAGS,
  SHIFTED_BY_12,
  SUBTRACTS,
  UBFM,
} from "../encoding/integer.ts";

/** The amount of an `lsl`, or of no shift at all. */
function leftShift({ word, amount }: Argument): number {
  return word === "" || word === "lsl" ? amount : misfit();
}

function addShifted(kind: number, d: Argument, n: Argument, { value }: Argument, shift: Argument): number {
  const isHigh = unsignedField(leftShift(shift) / 12, 1) === 1;
  if (!isHigh) return addImmediate(kind, d, n, Number(value));
  return value > -4096n && value < 4096n ? addImmediate(kind, d, n, Number(value)) | SHIFTED_BY_12 : misfit();
}

function arithmetic(): Variants {
  const sums = { add: 0, adds: SETS_FLAGS, sub: SUBTRACTS, subs: SUBTRACTS | SETS_FLAGS };
  const shifts = { lslv: 0x1ac02000, lsrv: 0x1ac02400, asrv: 0x1ac02800, rorv: 0x1ac02c00 };
  const checksums = [["crc32", 0x1ac04000], ["crc32c", 0x1ac05000]] as const;
  return [
    ...family(sums, "(ww|xx)i<", (kind): Encoder => (d, n, value, shift) => addShifted(kind, d, n, value, shift)),
    ...family(
      { cmn: sums.adds, cmp: sums.subs },
      "[wx]i<",
      (kind): Encoder => (n, value, shift) => addShifted(kind, ZERO, n, value, shift),
    ),
    [
      "add",
      "xxl<",
      (d, n, label, shift, out) =>
        leftShift(shift) === 12
          ? addImmediate(0, d, n, 0) | SHIFTED_BY_12 | relocated(label, { tprel_hi12: Fixup.localExecHigh }, out)
          : misfit(),
    ],
    ...family(
      { ngc: 0x5a000000, ngcs: 0x7a000000 },
      "ww|xx",
      (base): Encoder => (d, m) => base | width(d) | general(d, ZERO, m),
    ),
    ...family(shifts, "www|xxx", onGeneral),
    ...checksums.flatMap(([name, base]) =>
      [..."bhwx"].map((size, i): Variants[number] => [
        name + size,
        size === "x" ? "wwx" : "www",
        (d, n, m) => base | width(m) | i << 10 | general(d, n, m),
      ])
    ),
  ];
}

function bits(): Variants {
  const inverting = { bic: AND, orn: ORR, eon: EOR, bics: ANDS };
  return [
    ...family(inverting, "wwi|xxi", (kind): Encoder => (d, n, { value }) => logical(kind, d, n, ~value, d)),
    ["bfc", "[wx]ii", (d, low, count) => insert(BFM, d, ZERO, Number(low.value), Number(count.value))],
    ...family(
      { uxtb: 8, uxth: 16 },
      "[wx]w",
      (count): Encoder => (d, n) => extract(UBFM, { ...d, isWide: false }, n, 0, count),
    ),
    ["uxtw", "xw", (d, n) => extract(UBFM, d, n, 0, 32)],
    ...family({ rev32: 0xdac00800, rev64: 0xdac00c00 }, "xx", (base): Encoder => (d, n) => base | general(d, n)),
  ];
}

function moves(): Variants {
  const kinds = { movn: 0x12800000, movz: 0x52800000, movk: 0x72800000 };
  const at = (base: number, d: Argument, piece: number): number =>
    base | width(d) | unsignedField(piece, d.isWide ? 2 : 1) << 21 | orZero(d);
  const ofAddress = (base: number, d: Argument, label: Argument, out: CodeBuffer): number => {
    // An offset from the thread pointer has a sign, so the linker turns a `movn` into a `movz` if need be.
    const isSigned = /^tprel_g\d$/.test(label.word) && base === kinds.movz;
    return relocated(label, PIECE_FIXUPS, out) | at(isSigned ? kinds.movn : base, d, pieceNumber(label.word));
  };
  return [
    ...family(
      kinds,
      "[wx]i<?",
      (base): Encoder => (d, piece, shift) => at(base, d, leftShift(shift) / 16) | immediate(piece, 16) << 5,
    ),
    ...family(kinds, "[wx]l", (base): Encoder => (d, label, _, __, out) => ofAddress(base, d, label, out)),
  ];
}

export function integerVariants(): Variants {
  return [...arithmetic(), ...bits(), ...moves()];
}
