/**
 * The instructions on general registers that optional features add: memory tags, 64-byte accesses, the guarded control
 * stack, and a few more.
 *
 * @module
 */

import { NO_REGISTER } from "../../../core/machine/register.ts";
import { family, misfit, signedField, unsignedField } from "../../../core/machine/variants.ts";
import type { Argument } from "../encoding/arguments.ts";
import { type Encoder, immediate, orStack, orZero, type Variants } from "../encoding/fields.ts";
import { baseAlone, pair } from "../encoding/memory.ts";

/** The bytes that share one tag. */
const GRANULE = 16;
const TAG_WRITE_BACK: Readonly<Record<string, number>> = { post: 1, "": 2, pre: 3 };
const RANGE_PREFETCHES: Readonly<Record<string, number>> = { pldkeep: 0, pstkeep: 1, pldstrm: 4, pststrm: 5 };

function granuleAt(place: Argument): number {
  if (place.index !== NO_REGISTER || place.label !== undefined) misfit();
  return signedField(place.offset / GRANULE, 9) << 12 | orStack(place) << 5;
}

function tags(): Variants {
  const stores = { stg: 0xd9200000, stzg: 0xd9600000, st2g: 0xd9a00000, stz2g: 0xd9e00000 };
  return [
    ["irg", "xxx?", (d, n, m) => 0x9ac01000 | orZero(m) << 16 | orStack(n) << 5 | orStack(d)],
    ["gmi", "xxx", (d, n, m) => 0x9ac01400 | orZero(m) << 16 | orStack(n) << 5 | orZero(d)],
    ...family(
      { subp: 0x9ac00000, subps: 0xbac00000 },
      "xxx",
      (base): Encoder => (d, n, m) => base | orStack(m) << 16 | orStack(n) << 5 | orZero(d),
    ),
    ...family(
      { addg: 0x91800000, subg: 0xd1800000 },
      "xxii",
      (base): Encoder => (d, n, { value }, tag) =>
        base | unsignedField(Number(value) / GRANULE, 6) << 16 | immediate(tag, 4) << 10 | orStack(n) << 5 | orStack(d),
    ),
    ["ldg", "xm", (t, place) => place.word === "" ? 0xd9600000 | granuleAt(place) | orZero(t) : misfit()],
    ...family(
      stores,
      "xm",
      (base): Encoder => (t, place) => base | granuleAt(place) | TAG_WRITE_BACK[place.word] << 10 | orStack(t),
    ),
    ["stgp", "xxm", (a, b, place) => pair(1 << 30, Math.log2(GRANULE), orZero(a), orZero(b), place)],
  ];
}

/** Each names the first of eight registers. */
function wholeLines(): Variants {
  const eight = ({ register }: Argument, place: Argument): number =>
    register % 2 === 0 && register <= 22 ? baseAlone(place) | register : misfit();
  return [
    ...family({ ld64b: 0xf83fd000, st64b: 0xf83f9000 }, "xm", (base): Encoder => (t, place) => base | eight(t, place)),
    ...family(
      { st64bv: 0xf820b000, st64bv0: 0xf820a000 },
      "xxm",
      (base): Encoder => (status, t, place) => base | orZero(status) << 16 | eight(t, place),
    ),
  ];
}

export function scalarExtensionVariants(): Variants {
  const controlStack = { gcspushm: 0xd50b7700, gcspopm: 0xd52b7720, gcsss1: 0xd50b7740, gcsss2: 0xd52b7760 };
  return [
    ...tags(),
    ...wholeLines(),
    ...family(controlStack, "x", (base): Encoder => (t) => base | orZero(t)),
    ["fjcvtzs", "wd", (d, n) => 0x1e7e0000 | n.register << 5 | orZero(d)],
    [
      "rprfm",
      "kxm",
      ({ word }, m, place) => 0xf8a04818 | orZero(m) << 16 | baseAlone(place) | (RANGE_PREFETCHES[word] ?? misfit()),
    ],
  ];
}
