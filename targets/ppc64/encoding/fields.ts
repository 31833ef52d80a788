/**
 * The fields of an instruction, each by a letter. A field gives its bits, and notes any fixup that it needs.
 *
 * @module
 */

import { type CodeBuffer, type FixupKind, misfit, signedField, unsignedField } from "../../kit/mod.ts";
import { Fixup, HALFWORDS } from "./fixups.ts";
import type { Argument, Reference } from "./operands.ts";

type Field = (argument: Argument, out: CodeBuffer) => number;

export function asNumber(argument: Argument): number {
  return typeof argument === "number" ? argument : misfit();
}

/** So many bits, whose lowest is at this place from the least significant. */
function plain(bits: number, place: number): Field {
  return (argument) => unsignedField(asNumber(argument), bits) << place;
}

/** Six bits, the highest of which lies apart. */
function split(place: number, highPlace: number): Field {
  return (argument) => {
    const value = unsignedField(asNumber(argument), 6);
    return (value & 31) << place | value >> 5 << highPlace;
  };
}

function note(kind: FixupKind | undefined, { label, addend }: Reference, out: CodeBuffer): number {
  out.fixup(kind ?? misfit(), label, addend);
  return 0;
}

const RELATIVE: Readonly<Record<string, Fixup>> = {
  "relative@ha": Fixup.relativeHigh,
  "relative@l": Fixup.relativeLow,
};

function halfword(encode: (value: number) => number): Field {
  return (argument, out) =>
    typeof argument === "number"
      ? encode(argument)
      : note(RELATIVE[argument.operators] ?? HALFWORDS[argument.operators]?.[0], argument, out);
}

function multipleOf(step: number, value: number): number {
  return value % step === 0 ? signedField(value, 16) : misfit();
}

const MARKERS: Readonly<Record<string, Fixup>> = { tlsgd: Fixup.generalDynamicCall, tlsld: Fixup.localDynamicCall };

function target(kind: Fixup): Field {
  return (argument, out) => {
    if (typeof argument === "number" || argument.operators !== "") misfit();
    if (argument.marker) note(MARKERS[argument.marker.operators], argument.marker, out);
    return note(kind, argument, out);
  };
}

const THREAD_POINTER = 13;
const second = plain(5, 11);

export const FIELDS: Readonly<Record<string, Field>> = {
  // Five bits, mostly for registers. `x@tls` stands for the thread pointer.
  t: plain(5, 21),
  a: plain(5, 16),
  b: (argument, out) =>
    typeof argument !== "number" && argument.operators === "tls"
      ? note(Fixup.threadSum, argument, out) | second(THREAD_POINTER, out)
      : second(argument, out),
  c: plain(5, 6),
  e: plain(5, 1),
  // VSRs.
  T: split(21, 0),
  A: split(16, 2),
  B: split(11, 1),
  C: split(6, 3),
  // Halfwords: signed, of either kind, unsigned, and the offsets of the DS and DQ forms.
  i: halfword((value) => signedField(value, 16)),
  I: halfword((value) => value < 0 ? signedField(value, 16) : unsignedField(value, 16)),
  u: halfword((value) => unsignedField(value, 16)),
  d: (argument, out) =>
    typeof argument === "number" ? multipleOf(4, argument) : note(HALFWORDS[argument.operators]?.[1], argument, out),
  q: (argument) => multipleOf(16, asNumber(argument)),
  // Where a jump and a conditional branch go.
  J: target(Fixup.jump),
  K: target(Fixup.branch),
  // A doubleword's rotation, and an end of its mask.
  s: split(11, 1),
  m: split(6, 5),
  // Fields of the condition register, and whether a comparison is of doublewords.
  f: plain(3, 23),
  g: plain(3, 18),
  l: plain(1, 21),
  // Masks of the condition register's fields and of the FPSCR's, the kind of a `sync`, and a special register.
  M: plain(8, 12),
  F: plain(8, 17),
  L: plain(2, 21),
  R(argument): number {
    const value = unsignedField(asNumber(argument), 10);
    return (value & 31) << 16 | value >> 5 << 11;
  },
  // Vectors' immediates: a value for all lanes, counts of bytes and of words, and the choices of a SHA-2 function.
  v: (argument) => signedField(asNumber(argument), 5) << 16,
  h: plain(4, 6),
  w: plain(2, 8),
  x: plain(1, 15),
  y: plain(4, 11),
};
