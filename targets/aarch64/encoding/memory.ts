/**
 * The encodings of loads and stores.
 *
 * @module
 */

import type { CodeBuffer } from "../../../core/machine/encoding.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { family, misfit, signedField, unsignedField } from "../../../core/machine/variants.ts";
import type { Argument } from "./arguments.ts";
import { type Encoder, orStack, orZero, relocated, type Variants } from "./fields.ts";
import { ACCESS_LOW, Fixup } from "./fixups.ts";

export const LOADS = 1 << 22;
export const IS_VECTOR = 1 << 26;
const SCALED_OFFSET = 1 << 24;
const REGISTER_OFFSET = 0x200800;
const INDEX_OPTIONS: Readonly<Record<string, number>> = { uxtw: 2, "": 3, sxtw: 6, sxtx: 7 };
const WRITE_BACK: Readonly<Record<string, number>> = { "": 0, post: 1, pre: 3 };
const LOW_PARTS = ACCESS_LOW.map((low, size): Record<string, Fixup> => ({
  low,
  tprel_lo12_nc: Fixup.localExec8Low + size,
  ...size === 3 &&
    {
      gotLow: Fixup.gotLow,
      threadLow: Fixup.threadVariableLow,
      gottprel_lo12: Fixup.initialExecLow,
      tlsdesc_lo12: Fixup.descriptorLoad,
    },
}));

/** All but the register that is transferred. `size` is the exponent of its bytes. */
export function access(kind: number, size: number, place: Argument, out: CodeBuffer): number {
  const { index, amount, offset, word } = place;
  const base = 0x38000000 | kind | size << 30 | orStack(place) << 5;
  if (place.label !== undefined) return base | SCALED_OFFSET | relocated(place, LOW_PARTS[size], out);
  if (index !== NO_REGISTER) {
    const isScaled = amount === 0 ? 0 : amount === size ? 1 : misfit();
    return base | REGISTER_OFFSET | index << 16 | (INDEX_OPTIONS[word] ?? misfit()) << 13 | isScaled << 12;
  }
  const steps = offset / 2 ** size;
  if (word === "" && Number.isInteger(steps) && steps >= 0) {
    return base | SCALED_OFFSET | unsignedField(steps, 12) << 10;
  }
  return base | signedField(offset, 9) << 12 | (WRITE_BACK[word] ?? misfit()) << 10;
}

export function pair(kind: number, size: number, first: number, second: number, place: Argument): number {
  if (place.index !== NO_REGISTER || place.label !== undefined) misfit();
  const mode = (WRITE_BACK[place.word] ?? misfit()) || 2;
  const steps = signedField(place.offset / 2 ** size, 7);
  return 0x28000000 | kind | mode << 23 | steps << 15 | second << 10 | orStack(place) << 5 | first;
}

function plain(): Variants {
  const singles = { str: 0, ldr: LOADS };
  const pairs = { stp: 0, ldp: LOADS };
  const narrow = { strb: [0, 0], strh: [0, 1], ldrb: [LOADS, 0], ldrh: [LOADS, 1] };
  return [
    ...family(
      singles,
      "[wx]m",
      (kind): Encoder => (t, place, _, __, out) => access(kind, t.size, place, out) | orZero(t),
    ),
    ...family(
      singles,
      "[bhsdq]m",
      (kind): Encoder => (t, place, _, __, out) =>
        access(kind | IS_VECTOR | t.size >> 2 << 23, t.size, place, out) | t.register,
    ),
    ...family(
      narrow,
      "wm",
      ([kind, size]): Encoder => (t, place, _, __, out) => access(kind, size, place, out) | orZero(t),
    ),
    ...family(
      { ldrsb: 0, ldrsh: 1 },
      "[wx]m",
      (size): Encoder => (t, place, _, __, out) => access((t.isWide ? 2 : 3) << 22, size, place, out) | orZero(t),
    ),
    ["ldrsw", "xm", (t, place, _, __, out) => access(2 << 22, 2, place, out) | orZero(t)],
    ...family(
      pairs,
      "wwm|xxm",
      (kind): Encoder => (a, b, place) => pair(kind | (a.isWide ? 2 << 30 : 0), a.size, orZero(a), orZero(b), place),
    ),
    ...family(
      pairs,
      "ssm|ddm|qqm",
      (kind): Encoder => (a, b, place) =>
        pair(kind | IS_VECTOR | a.size - 2 << 30, a.size, a.register, b.register, place),
    ),
    ["ldpsw", "xxm", (a, b, place) => pair(LOADS | 1 << 30, 2, orZero(a), orZero(b), place)],
    [
      "prfm",
      "[ki]m",
      (hint, place, _, __, out) =>
        WRITE_BACK[place.word] ? misfit() : access(2 << 22, 3, place, out) | prefetchOf(hint),
    ],
  ];
}

/** The field for a name such as `pldl1keep`, or for a number. */
export function prefetchOf({ word, value }: Argument): number {
  if (word === "") return unsignedField(Number(value), 5);
  const [, purpose, level, policy] = /^p(ld|li|st)l([123])(keep|strm)$/.exec(word) ?? misfit();
  return ["ld", "li", "st"].indexOf(purpose) << 3 | Number(level) - 1 << 1 | Number(policy === "strm");
}

/** For the instructions that take no offset. */
export function baseAlone(place: Argument): number {
  return place.offset === 0 && place.index === NO_REGISTER && place.word === "" ? orStack(place) << 5 : misfit();
}

/** For each suffix that gives a size: its exponent, unless the register gives that, and the register's shapes. */
export const SUFFIXES = [["b", 0, "w"], ["h", 1, "w"], ["", undefined, "[wx]"]] as const;
const ORDERED = 1 << 15;

function atomics(): Variants {
  const transfers = { ldxr: 0x085f7c00, ldaxr: 0x085ffc00, ldar: 0x08dffc00, stlr: 0x089ffc00, ldapr: 0x38bfc000 };
  const stores = { stxr: 0x08007c00, stlxr: 0x08007c00 | ORDERED };
  return SUFFIXES.flatMap(([suffix, size, register]): Variants => {
    const transfer = (base: number, t: Argument, place: Argument): number =>
      base | (size ?? t.size) << 30 | baseAlone(place) | orZero(t);
    const variants = [
      ...family(transfers, `${register}m`, (base): Encoder => (t, place) => transfer(base, t, place)),
      ...family(
        stores,
        `w${register}m`,
        (base): Encoder => (status, t, place) => transfer(base, t, place) | orZero(status) << 16,
      ),
    ];
    return variants.map(([name, shapes, encode]) => [name + suffix, shapes, encode]);
  });
}

function exclusivePairs(): Variants {
  const transfer = (base: number, first: Argument, second: Argument, place: Argument): number =>
    base | first.size << 30 | orZero(second) << 10 | baseAlone(place) | orZero(first);
  return [
    ...family(
      { ldxp: 0x087f0000, ldaxp: 0x087f0000 | ORDERED },
      "wwm|xxm",
      (base): Encoder => (first, second, place) => transfer(base, first, second, place),
    ),
    ...family(
      { stxp: 0x08200000, stlxp: 0x08200000 | ORDERED },
      "w(ww|xx)m",
      (base): Encoder => (status, first, second, place) => transfer(base, first, second, place) | orZero(status) << 16,
    ),
  ];
}

/** The base, and any step after an access of so many bytes: those bytes, or a register. */
function stepped(place: Argument, bytes: number): number {
  if (place.word !== "post") return baseAlone(place);
  const step = place.index === NO_REGISTER ? (place.offset === bytes ? 31 : misfit()) : place.index;
  return 1 << 23 | step << 16 | orStack(place) << 5;
}

/** `ld3` and its kin move structures of so many members: whole registers of them, one lane, or one for all lanes. */
function structuresOf(members: number): Variants {
  const kinds = { [`ld${members}`]: LOADS, [`st${members}`]: 0 };
  const single = 0x0d000000 | (members - 1 & 1) << 21 | members - 1 >> 1 << 13;
  const arrangement = ({ register, size, isWide }: Argument): number => Number(isWide) << 30 | size << 10 | register;
  return [
    ...family(kinds, "tm", (kind): Encoder => (list, place) => {
      const { amount, size, isWide } = list;
      if (members > 1 && (amount !== members || size === 3 && !isWide)) misfit();
      const opcode = members === 1 ? [7, 10, 6, 2][amount - 1] : 16 - 4 * members;
      return 0x0c000000 | kind | opcode << 12 | arrangement(list) | stepped(place, amount * (isWide ? 16 : 8));
    }),
    ...family(kinds, "em", (kind): Encoder => ({ register, size, amount, value }, place) => {
      if (Number(value) !== members - 1) misfit();
      const byte = unsignedField(amount * 2 ** size, 4) | (size === 3 ? 1 : 0);
      const lane = byte >> 3 << 30 | Math.min(size, 2) << 14 | (byte & 7) << 10;
      return single | kind | lane | stepped(place, members << size) | register;
    }),
    [
      `ld${members}r`,
      "tm",
      (list, place) =>
        list.amount === members
          ? single | LOADS | 0xc000 | arrangement(list) | stepped(place, members << list.size)
          : misfit(),
    ],
  ];
}

export function memoryVariants(): Variants {
  return [...plain(), ...atomics(), ...exclusivePairs(), ...[1, 2, 3, 4].flatMap(structuresOf)];
}
