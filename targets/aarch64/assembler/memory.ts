/**
 * The loads, stores and atomic updates that only assembly uses.
 *
 * @module
 */

import { NO_REGISTER } from "../../../core/machine/register.ts";
import { family, misfit, signedField } from "../../../core/machine/variants.ts";
import type { Argument } from "../encoding/arguments.ts";
import { LITERALS } from "../encoding/control.ts";
import { type Encoder, orStack, orZero, relocated, type Variants, ZERO } from "../encoding/fields.ts";
import { baseAlone, IS_VECTOR, LOADS, pair, prefetchOf, SUFFIXES } from "../encoding/memory.ts";

/** The base, and an offset in bytes. */
function unscaled(place: Argument): number {
  if (place.index !== NO_REGISTER || place.word !== "") misfit();
  return signedField(place.offset, 9) << 12 | orStack(place) << 5;
}

/** The accesses to general registers whose names start so, and that take an offset in bytes. */
function withByteOffsets(load: string, store: string, base: number): Variants {
  const encoder = (kind: number, size: number | undefined): Encoder => (t, place) =>
    base | kind | (size ?? t.size) << 30 | unscaled(place) | orZero(t);
  return SUFFIXES.flatMap(([suffix, size, register]): Variants => [
    [store + suffix, `${register}m`, encoder(0, size)],
    [load + suffix, `${register}m`, encoder(LOADS, size)],
    [`${load}s${suffix || "w"}`, "xm", encoder(2 << 22, size ?? 2)],
    ...suffix ? [[`${load}s${suffix}`, "wm", encoder(3 << 22, size)] as const] : [],
  ]);
}

function plain(): Variants {
  const nonTemporal = (kind: number, size: number, first: number, second: number, place: Argument): number =>
    place.word === "" ? pair(kind, size, first, second, place) & ~(3 << 23) : misfit();
  const pairs = { stnp: 0, ldnp: LOADS };
  return [
    ...withByteOffsets("ldur", "stur", 0x38000000),
    ...withByteOffsets("ldtr", "sttr", 0x38000800),
    ...withByteOffsets("ldapur", "stlur", 0x19000000),
    ...family(
      { stur: 0, ldur: LOADS },
      "[bhsdq]m",
      (kind): Encoder => ({ register, size }, place) =>
        0x38000000 | kind | IS_VECTOR | size << 30 | size >> 2 << 23 | unscaled(place) | register,
    ),
    ["prfum", "[ki]m", (hint, place) => 0xf8800000 | unscaled(place) | prefetchOf(hint)],
    ...family(
      pairs,
      "wwm|xxm",
      (kind): Encoder => (a, b, place) => nonTemporal(kind | a.size - 2 << 31, a.size, orZero(a), orZero(b), place),
    ),
    ...family(
      pairs,
      "ssm|ddm|qqm",
      (kind): Encoder => (a, b, place) =>
        nonTemporal(kind | IS_VECTOR | a.size - 2 << 30, a.size, a.register, b.register, place),
    ),
  ];
}

function literals(): Variants {
  const load = (fields: (t: Argument) => number): Encoder => (t, label, _, __, out) =>
    0x18000000 | fields(t) | relocated(label, LITERALS, out);
  return [
    ["ldr", "wl", load(orZero)],
    ["ldrsw", "xl", load((t) => 2 << 30 | orZero(t))],
    ["prfm", "[ki]l", load((hint) => 3 << 30 | prefetchOf(hint))],
  ];
}

const ORDERINGS = [["", 0, 0], ["a", 1, 0], ["l", 0, 1], ["al", 1, 1]] as const;
const UPDATES = ["add", "clr", "eor", "set", "smax", "smin", "umax", "umin"];

/** The Large System Extensions. `casp` is given only the first register of each pair. */
function updates(): Variants {
  return ORDERINGS.flatMap(([ordering, acquires, releases]): Variants => {
    const exchanging = acquires << 22 | releases << 15 | 0x7c00;
    const updating = 0x38200000 | acquires << 23 | releases << 22;
    const operands = (s: Argument, t: Argument, place: Argument): number =>
      orZero(s) << 16 | baseAlone(place) | orZero(t);
    const sized = SUFFIXES.flatMap(([suffix, size, register]): Variants => {
      const update = (base: number): Encoder => (s, t, place) => base | (size ?? s.size) << 30 | operands(s, t, place);
      const discard = (base: number): Encoder => (s, place, _, __, out) => update(base)(s, ZERO, place, _, out);
      const ending = ordering + suffix;
      const shapes = suffix ? "wwm" : "wwm|xxm";
      return [
        [`cas${ending}`, shapes, update(0x08a00000 | exchanging)],
        [`swp${ending}`, shapes, update(updating | 0x8000)],
        ...UPDATES.map((name, code) => [`ld${name}${ending}`, shapes, update(updating | code << 12)] as const),
        ...(acquires ? [] : UPDATES).map((name, code) =>
          [`st${name}${ending}`, `${register}m`, discard(updating | code << 12)] as const
        ),
      ];
    });
    const ofPairs: Encoder = (s, t, place) => 0x08200000 | exchanging | s.size - 2 << 30 | operands(s, t, place);
    return [...sized, [`casp${ordering}`, "wwm|xxm", ofPairs]];
  });
}

export function memoryVariants(): Variants {
  return [...plain(), ...literals(), ...updates()];
}
