/**
 * `<string.h>`, `<strings.h>` and `<ctype.h>`, in the C locale.
 *
 * @module
 */

import { errorMessage } from "./errors.ts";
import { type Entry, typed, type Work } from "./functions.ts";
import type { Process } from "./process.ts";

const tolower = (byte: number): number => byte >= 65 && byte <= 90 ? byte + 32 : byte;
const toupper = (byte: number): number => byte >= 97 && byte <= 122 ? byte - 32 : byte;

/** In the order of their bits in glibc's table, which `<ctype.h>`'s macros read. */
const CLASSES: Readonly<Record<string, RegExp>> = {
  isblank: /[ \t]/,
  iscntrl: /[^ -~]/,
  ispunct: /[!-/:-@[-`{-~]/,
  isalnum: /[a-z\d]/i,
  isupper: /[A-Z]/,
  islower: /[a-z]/,
  isalpha: /[a-z]/i,
  isdigit: /\d/,
  isxdigit: /[\da-f]/i,
  isspace: /\s/,
  isprint: /[ -~]/,
  isgraph: /[!-~]/,
};

/** The table leaves bits 4 to 7 unused. */
const bitOf = (index: number): number => 1 << (index < 4 ? index : index + 4);
const isascii = (byte: number): boolean => byte >= 0 && byte < 128;

/** Its bit if the byte is of the class, as glibc's functions give. */
const TESTS: Readonly<Record<string, (byte: number) => number>> = Object.fromEntries(
  Object.entries(CLASSES).map(([name, members], i) => [
    name,
    (byte: number): number => isascii(byte) && members.test(String.fromCharCode(byte)) ? bitOf(i) : 0,
  ]),
);

/** The tables are indexed by any `char`, signed or not. */
const LEAST_CHARACTER = -128, CHARACTERS = 384;

function characters(process: Process): Entry[] {
  const { memory } = process;
  /** Gives the address of a pointer to the entry for zero. */
  const table = (name: string, size: number, entryFor: (byte: number) => number): Work => () =>
    process.variable(name, 8 + CHARACTERS * size, (address) => {
      memory.setInteger(address, 8, address + 8 - LEAST_CHARACTER * size);
      for (let i = 0; i < CHARACTERS; i++) {
        memory.setInteger(address + 8 + i * size, size, entryFor(i + LEAST_CHARACTER));
      }
    });
  return [
    ...typed("i32 i32", { ...TESTS, isascii, tolower, toupper, toascii: (byte) => byte & 0x7f }),
    ...typed("ptr", {
      __ctype_b_loc: table("classes", 2, (byte) => Object.values(TESTS).reduce((bits, test) => bits | test(byte), 0)),
      __ctype_tolower_loc: table("lower", 4, tolower),
      __ctype_toupper_loc: table("upper", 4, toupper),
    }),
  ];
}

function copying(process: Process): Entry[] {
  const { memory } = process;
  const strlen = (text: number, limit = Infinity): number => memory.string(text, limit).length;
  const memmove = (to: number, from: number, size: number): number => (
    memory.block(to, size).set(memory.block(from, size)), to
  );
  const memset = (to: number, byte: number, size: number): number => (memory.block(to, size).fill(byte), to);

  /** Copies at most `limit` bytes and a NUL, and gives that NUL's address. */
  function stpcpy(to: number, from: number, limit = Infinity): number {
    const length = strlen(from, limit);
    return memset(memmove(to, from, length) + length, 0, 1);
  }

  function strncpy(to: number, from: number, size: number): number {
    const length = strlen(from, size);
    memset(memmove(to, from, length) + length, 0, size - length);
    return to;
  }

  function strndup(from: number, limit = Infinity): number {
    const address = process.allocate(strlen(from, limit) + 1);
    if (address) stpcpy(address, from, limit);
    return address;
  }

  const strncat: Work = (to, from, limit = Infinity) => (stpcpy(to + strlen(to), from, limit), to);
  const strlcpy: Work = (to, from, room) => (room > 0 && stpcpy(to, from, room - 1), strlen(from));
  return [
    ...typed("size ptr", { strlen }),
    ...typed("size ptr size", { strnlen: strlen }),
    // A finished module has its own `memcpy`, `memmove` and `memset`, unless they are declared with other types.
    ...typed("ptr ptr ptr size", { memcpy: memmove, memmove, strncpy, strncat }),
    ...typed("ptr ptr i32 size", { memset }),
    ...typed("void ptr size", { bzero: (to, size) => memset(to, 0, size) }),
    ...typed("ptr ptr ptr", { stpcpy, strcpy: (to, from) => (stpcpy(to, from), to), strcat: strncat }),
    ...typed("size ptr ptr size", { strlcpy }),
    ...typed("ptr ptr", { strdup: strndup }),
    ...typed("ptr ptr size", { strndup }),
    ...typed("ptr i32", { strerror: (number) => process.constant(errorMessage(number, process.model.isWasi)) }),
  ];
}

function comparing({ memory }: Process): Entry[] {
  const comparison = (fold: (byte: number) => number): Work => (left, right, limit = Infinity) => {
    const { view } = memory;
    for (let i = 0; i < limit; i++) {
      const byte = view.getUint8(left + i);
      const difference = fold(byte) - fold(view.getUint8(right + i));
      if (difference !== 0 || byte === 0) return difference;
    }
    return 0;
  };

  function memcmp(left: number, right: number, size: number): number {
    const a = memory.block(left, size);
    const b = memory.block(right, size);
    const at = a.findIndex((byte, i) => byte !== b[i]);
    return at < 0 ? 0 : a[at] - b[at];
  }

  const strcmp = comparison((byte) => byte);
  const strcasecmp = comparison(tolower);
  return [
    ...typed("i32 ptr ptr", { strcmp, strcoll: strcmp, strcasecmp, _stricmp: strcasecmp }),
    ...typed("i32 ptr ptr size", { memcmp, bcmp: memcmp, strncmp: strcmp, strncasecmp: strcasecmp }),
  ];
}

function finding(process: Process): Entry[] {
  const { memory, model } = process;
  const found = (start: number, index: number): number => index < 0 ? 0 : start + index;

  /** The length of the run of bytes that are in the set, or that are not. */
  const span = (isMember: boolean) => (text: number, set: number): number => {
    const members = memory.string(set);
    const { bytes } = memory;
    let end = text;
    while (bytes[end] && members.includes(bytes[end]) === isMember) end++;
    return end - text;
  };
  const strspn = span(true);
  const strcspn = span(false);

  function strchr(text: number, byte: number): number {
    const { view } = memory;
    for (; view.getUint8(text) !== (byte & 0xff); text++) if (view.getUint8(text) === 0) return 0;
    return text;
  }

  function strstr(text: number, wanted: number): number {
    const needle = memory.string(wanted);
    const { bytes } = memory;
    for (; !needle.every((byte, i) => bytes[text + i] === byte); text++) if (!bytes[text]) return 0;
    return text;
  }

  function strpbrk(text: number, set: number): number {
    const end = text + strcspn(text, set);
    return memory.bytes[end] ? end : 0;
  }

  /** Ends the token at `start`, and gives what follows its delimiter, or zero if it has none. */
  function cut(start: number, set: number): number {
    const end = strpbrk(start, set);
    return end && memory.setString(end, "") + 1;
  }

  function strsep(place: number, set: number): number {
    const start = memory.pointer(place);
    if (start) memory.setInteger(place, model.pointerBytes, cut(start, set));
    return start;
  }

  function strtok(text: number, set: number, place = process.variable("strtok", 8)): number {
    const rest = text || memory.pointer(place);
    const start = rest && rest + strspn(rest, set);
    const hasToken = start !== 0 && memory.bytes[start] !== 0;
    memory.setInteger(place, model.pointerBytes, hasToken ? cut(start, set) : 0);
    return hasToken ? start : 0;
  }

  const strrchr: Work = (text, byte) =>
    found(text, memory.block(text, memory.string(text).length + 1).lastIndexOf(byte & 0xff));
  const memchr: Work = (start, byte, size) =>
    found(start, memory.bytes.subarray(start, start + size).indexOf(byte & 0xff));
  return [
    ...typed("ptr ptr i32", { strchr, strrchr }),
    ...typed("ptr ptr i32 size", { memchr }),
    ...typed("size ptr ptr", { strspn, strcspn }),
    ...typed("ptr ptr ptr", { strstr, strpbrk, strsep, strtok }),
    ...typed("ptr ptr ptr ptr", { strtok_r: strtok, strtok_s: strtok }),
  ];
}

export function strings(process: Process): Entry[] {
  return [characters, copying, comparing, finding].flatMap((part) => part(process));
}
