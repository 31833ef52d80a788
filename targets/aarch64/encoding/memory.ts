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

const LOADS = 1 << 22;
const IS_VECTOR = 1 << 26;
const SCALED_OFFSET = 1 << 24;
const REGISTER_OFFSET = 0x200800;
const INDEX_OPTIONS: Readonly<Record<string, number>> = { uxtw: 2, "": 3, sxtw: 6 };
const WRITE_BACK: Readonly<Record<string, number>> = { "": 0, post: 1, pre: 3 };
const LOW_PARTS = ACCESS_LOW.map((low) => ({
  low,
  gotLow: Fixup.gotLow,
  gottprel_lo12: Fixup.initialExecLow,
  tlsdesc_lo12: Fixup.descriptorLoad,
}));

/** All but the register that is transferred. `size` is the exponent of its bytes. */
function access(kind: number, size: number, place: Argument, out: CodeBuffer): number {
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

function pair(kind: number, size: number, first: number, second: number, place: Argument): number {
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
      { ldrsb: 0, ldrsh: 1, ldrsw: 2 },
      "[wx]m",
      (size): Encoder => (t, place, _, __, out) => access((t.isWide ? 2 : 3) << 22, size, place, out) | orZero(t),
    ),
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
    ["prfm", "km", ({ word }, place, _, __, out) => {
      const purpose = ["pld", "pli", "pst"].indexOf(word.slice(0, 3));
      const level = Number(word[4]) - 1;
      return access(2 << 22, 3, place, out) | purpose << 3 | level << 1 | (word.endsWith("strm") ? 1 : 0);
    }],
  ];
}

/** For the instructions that take no offset. */
function baseAlone(place: Argument): number {
  return place.offset === 0 && place.index === NO_REGISTER ? orStack(place) << 5 : misfit();
}

function atomics(): Variants {
  return ([["b", 0], ["h", 1], ["", undefined]] as const).flatMap(([suffix, size]): Variants => {
    const transfer = (base: number): Encoder => (t, place) =>
      base | (size ?? t.size) << 30 | baseAlone(place) | orZero(t);
    const store = transfer(0x0800fc00);
    return [
      [`ldaxr${suffix}`, "[wx]m", transfer(0x085ffc00)],
      [`ldar${suffix}`, "[wx]m", transfer(0x08dffc00)],
      [`stlr${suffix}`, "[wx]m", transfer(0x089ffc00)],
      [`stlxr${suffix}`, "w[wx]m", (status, t, place, _, out) => store(t, place, _, _, out) | orZero(status) << 16],
    ];
  });
}

function exclusivePairs(): Variants {
  const transfer = (base: number, first: Argument, second: Argument, place: Argument): number =>
    base | orZero(second) << 10 | baseAlone(place) | orZero(first);
  return [
    ["ldaxp", "xxm", (first, second, place) => transfer(0xc87f8000, first, second, place)],
    [
      "stlxp",
      "wxxm",
      (status, first, second, place) => transfer(0xc8208000, first, second, place) | orZero(status) << 16,
    ],
  ];
}

function structures(): Variants {
  const whole = {
    ld2: 0x0c408000,
    ld3: 0x0c404000,
    ld4: 0x0c400000,
    st2: 0x0c008000,
    st3: 0x0c004000,
    st4: 0x0c000000,
  };
  return [
    ...family(
      { ...whole, ld1r: 0x0d40c000 },
      "tm",
      (base): Encoder => ({ register, size, isWide }, place) =>
        base | Number(isWide) << 30 | size << 10 | baseAlone(place) | register,
    ),
    ...family({ st1: 0x0d000000, ld1: 0x0d400000 }, "em", (base): Encoder => ({ register, size, amount }, place) => {
      const byte = unsignedField(amount * 2 ** size, 4) | (size === 3 ? 1 : 0);
      return base | byte >> 3 << 30 | Math.min(size, 2) << 14 | (byte & 7) << 10 | baseAlone(place) | register;
    }),
  ];
}

export function memoryVariants(): Variants {
  return [...plain(), ...atomics(), ...exclusivePairs(), ...structures()];
}
