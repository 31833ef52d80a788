/**
 * The instruction set of RFC 9669, by shapes. An instruction has an opcode, two registers, a 16-bit offset and a 32-bit
 * immediate. The opcode's low three bits are its class.
 *
 * @module
 */

import { misfit } from "../../kit/mod.ts";
import { Fixup } from "./fixups.ts";
import type { Value } from "./shapes.ts";

export interface Fields {
  readonly opcode: number;
  readonly destination?: Value;
  readonly source?: Value;
  readonly offset?: Value;
  readonly immediate?: Value;
  /** It fills the field that holds a label. */
  readonly fixup?: Fixup;
  /** The immediate has 64 bits, and a second instruction holds its upper half. */
  readonly isWide?: boolean;
}

type Encoder = (...values: Value[]) => Fields;

// deno-fmt-ignore
enum Class { load, loadRegister, store, storeRegister, halves, jump, jumpOnHalves, words }

const FROM_REGISTER = 0x08;
const MOVE = 0xb0;
const SWAP = 0xd0;

// deno-fmt-ignore
const ARITHMETIC = {
  "+": 0x00, "-": 0x10, "*": 0x20, "/": 0x30, "s/": 0x30, "|": 0x40, "&": 0x50, "<<": 0x60, ">>": 0x70, "%": 0x90,
  "s%": 0x90, "^": 0xa0, "": MOVE, "s>>": 0xc0,
};
// deno-fmt-ignore
const JUMPS = {
  "==": 0x10, ">": 0x20, ">=": 0x30, "&": 0x40, "!=": 0x50, "s>": 0x60, "s>=": 0x70, "<": 0xa0, "<=": 0xb0, "s<": 0xc0,
  "s<=": 0xd0,
};
const SIZES = { 8: 0x10, 16: 0x08, 32: 0x00, 64: 0x18 };
const UPDATES = { add: "+", or: "|", and: "&", xor: "^" } as const;

/** The modes of an access. */
// deno-fmt-ignore
enum Mode { immediate = 0, absolute = 0x20, indirect = 0x40, memory = 0x60, signed = 0x80, atomic = 0xc0 }

/** For a register that the text names twice, or that the instruction fixes. */
function same(one: Value, other: Value): Value {
  return one === other ? one : misfit();
}

function arithmetic(r: string, kind: Class): [string, Encoder][] {
  return [
    ...Object.entries(ARITHMETIC).flatMap(([sign, code]): [string, Encoder][] => {
      const opcode = code | kind;
      const offset = sign === "s/" || sign === "s%" ? 1n : 0n;
      return [
        [
          `${r}${sign}=${r}`,
          (destination, source) => ({ opcode: opcode | FROM_REGISTER, destination, source, offset }),
        ],
        [`${r}${sign}=N`, (destination, immediate) => ({ opcode, destination, immediate, offset })],
      ];
    }),
    [`${r}=-${r}`, (to, from) => ({ opcode: 0x80 | kind, destination: same(to, from) })],
    ...[8n, 16n, ...kind === Class.words ? [32n] : []].map((offset): [string, Encoder] => [
      `${r}=s${offset}${r}`,
      (destination, source) => ({ opcode: MOVE | FROM_REGISTER | kind, destination, source, offset }),
    ]),
  ];
}

function swaps(): [string, Encoder][] {
  const opcodes = { le: SWAP | Class.halves, be: SWAP | FROM_REGISTER | Class.halves, bswap: SWAP | Class.words };
  return Object.entries(opcodes).flatMap(([name, opcode]) =>
    [16n, 32n, 64n].map((immediate): [string, Encoder] => [
      `r=${name}${immediate}r`,
      (to, from) => ({ opcode, destination: same(to, from), immediate }),
    ])
  );
}

function branches(r: string, kind: Class): [string, Encoder][] {
  return Object.entries(JUMPS).flatMap(([sign, code]) =>
    ["L", "N"].flatMap((to): [string, Encoder][] => [
      [
        `if${r}${sign}${r}goto${to}`,
        (destination, source, offset) => ({
          opcode: code | FROM_REGISTER | kind,
          destination,
          source,
          offset,
          fixup: Fixup.jump,
        }),
      ],
      [
        `if${r}${sign}Ngoto${to}`,
        (destination, immediate, offset) => ({
          opcode: code | kind,
          destination,
          immediate,
          offset,
          fixup: Fixup.jump,
        }),
      ],
    ])
  );
}

function transfers(): [string, Encoder][] {
  const call = 0x80 | Class.jump;
  return [
    ...["L", "N"].flatMap((to): [string, Encoder][] => [
      [`goto${to}`, (offset) => ({ opcode: Class.jump, offset, fixup: Fixup.jump })],
      [`may_goto${to}`, (offset) => ({ opcode: 0xe0 | Class.jump, offset, fixup: Fixup.jump })],
      [`gotol${to}`, (immediate) => ({ opcode: Class.jumpOnHalves, immediate, fixup: Fixup.longJump })],
    ]),
    ["callN", (immediate) => ({ opcode: call, immediate })],
    ["callL", (immediate) => ({ opcode: call, source: 1n, immediate, fixup: Fixup.call })],
    ["callxr", (destination) => ({ opcode: call | FROM_REGISTER, destination })],
    ["exit", () => ({ opcode: 0x90 | Class.jump })],
  ];
}

function accesses(bits: string, size: number, r: string): [string, Encoder][] {
  const loading = (mode: Mode): Encoder => (destination, source, offset) => ({
    opcode: mode | size | Class.loadRegister,
    destination,
    source,
    offset,
  });
  const packet = (mode: Mode, result: Value): number => (same(result, 0n), mode | size | Class.load);
  const narrow: [string, Encoder][] = [
    [`r=*s${bits}*rN`, loading(Mode.signed)],
    [`r=*u${bits}*skbN`, (result, immediate) => ({ opcode: packet(Mode.absolute, result), immediate })],
    [`r=*u${bits}*skbr`, (result, source) => ({ opcode: packet(Mode.indirect, result), source })],
  ];
  return [
    [`${r}=*u${bits}*rN`, loading(Mode.memory)],
    [
      `*u${bits}*rN=${r}`,
      (destination, offset, source) => ({
        opcode: Mode.memory | size | Class.storeRegister,
        destination,
        source,
        offset,
      }),
    ],
    [
      `*u${bits}*rN=N`,
      (destination, offset, immediate) => ({
        opcode: Mode.memory | size | Class.store,
        destination,
        offset,
        immediate,
      }),
    ],
    ...bits === "64" ? [] : narrow,
  ];
}

function atomics(bits: 32 | 64, r: string): [string, Encoder][] {
  const opcode = Mode.atomic | SIZES[bits] | Class.storeRegister;
  const update = (code: number, destination: Value, offset: Value, source: Value): Fields => ({
    opcode,
    destination,
    source,
    offset,
    immediate: BigInt(code),
  });
  const fetching = (code: number): Encoder => (old, base, offset, value) =>
    update(code | 1, base, offset, same(old, value));
  const suffix = bits === 64 ? "_64" : "32_32";
  return [
    ...Object.entries(UPDATES).flatMap(([name, sign]): [string, Encoder][] => [
      [`lock*u${bits}*rN${sign}=${r}`, (base, offset, value) => update(ARITHMETIC[sign], base, offset, value)],
      [`${r}=atomic_fetch_${name}u${bits}*rN${r}`, fetching(ARITHMETIC[sign])],
    ]),
    [`${r}=xchg${suffix}rN${r}`, fetching(0xe0)],
    [
      `${r}=cmpxchg${suffix}rN${r}${r}`,
      (old, base, offset, expected, value) => (same(same(old, expected), 0n), update(0xf1, base, offset, value)),
    ],
  ];
}

export function instructions(): ReadonlyMap<string, Encoder> {
  const wide = Mode.immediate | SIZES[64] | Class.load;
  return new Map([
    ...arithmetic("r", Class.words),
    ...arithmetic("w", Class.halves),
    ...swaps(),
    ...branches("r", Class.jump),
    ...branches("w", Class.jumpOnHalves),
    ...transfers(),
    ...Object.entries(SIZES).flatMap(([bits, size]) =>
      [...bits === "64" ? "r" : "rw"].flatMap((r) => accesses(bits, size, r))
    ),
    ...atomics(32, "w"),
    ...atomics(32, "r"),
    ...atomics(64, "r"),
    ...["N", "L"].map((value): [string, Encoder] => [
      `r=${value}ll`,
      (destination, immediate) => ({ opcode: wide, destination, immediate, isWide: true, fixup: Fixup.address }),
    ]),
  ]);
}
