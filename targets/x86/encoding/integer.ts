/**
 * The opcodes of the instructions on general registers.
 *
 * @module
 */

import { type CodeBuffer, isSigned, type JumpSize } from "../../../core/machine/encoding.ts";
import { family, misfit } from "../../../core/machine/variants.ts";
import { DataFixup } from "../../../core/object/fixup.ts";
import { Cc } from "../conditions.ts";
import { RAX, RCX } from "../registers.ts";
import type { Argument } from "./arguments.ts";
import {
  DIGITS,
  type Encoder,
  immediateOf,
  inOpcode,
  legacy,
  LOCKED,
  MAP_0F,
  MAP_38,
  MAP_3A,
  PREFIX_66,
  PREFIX_F2,
  PREFIX_F3,
  QUAD,
  type Variants,
  vex,
  WORD,
  writeOpcode,
} from "./formats.ts";
import { Fixup, GOT_NAME } from "./fixups.ts";

export interface Size {
  readonly suffix: string;
  readonly bytes: number;
  /** What an opcode needs for this size. */
  readonly prefix: number;
  /** Likewise, if the opcode is that of a byte operation and the next is for the wider ones. */
  readonly step: number;
}

export const SIZES: readonly Size[] = [
  { suffix: "b", bytes: 1, prefix: 0, step: 0 },
  { suffix: "w", bytes: 2, prefix: WORD, step: WORD | 1 },
  { suffix: "l", bytes: 4, prefix: 0, step: 1 },
  { suffix: "q", bytes: 8, prefix: QUAD, step: QUAD | 1 },
];

const CONDITIONS: readonly Cc[] = Array.from({ length: 16 }, (_, code) => code);

/** The destination is in ModRM's register field, or else the source is. */
export const toRegister = (opcode: number): Encoder => (out, source, target) => legacy(out, opcode, target, source);
export const fromRegister = (opcode: number): Encoder => (out, source, target) => legacy(out, opcode, source, target);
export const alone = (opcode: number, digit: number): Encoder => (out, only) =>
  legacy(out, opcode, DIGITS[digit], only);

export function withImmediate(
  out: CodeBuffer,
  opcode: number,
  reg: Argument,
  rm: Argument,
  bytes: number,
  value: number,
): void {
  legacy(out, opcode, reg, rm, bytes);
  out.number(bytes, value);
}

export function isAccumulator({ register, bytes }: Argument): boolean {
  return register === RAX && bytes !== 0;
}

function counted({ register }: Argument, opcode: number): number {
  return register === RCX ? opcode : misfit();
}

function arithmetic({ bytes, prefix, step }: Size): Variants {
  const digits = { add: 0, or: 1, adc: 2, sbb: 3, and: 4, sub: 5, xor: 6, cmp: 7 };
  const most = Math.min(bytes, 4);
  const fullImmediate = (short: number, long: number, digit: number): Encoder => (out, source, target) => {
    if (isAccumulator(target)) writeOpcode(out, short + step);
    else legacy(out, long + step, DIGITS[digit], target, most);
    out.number(most, immediateOf(source, bytes));
  };
  return [
    ...family(digits, "r[rm]", (digit) => fromRegister(8 * digit + step)),
    ...family(digits, "mr", (digit) => toRegister(8 * digit + 2 + step)),
    ...family(digits, "i[rm]", (digit): Encoder => {
      const full = fullImmediate(8 * digit + 4, 0x80, digit);
      return (out, source, target, c, d) => {
        const value = immediateOf(source, bytes);
        if (bytes > 1 && isSigned(value, 8)) withImmediate(out, prefix | 0x83, DIGITS[digit], target, 1, value);
        else full(out, source, target, c, d);
      };
    }),
    ["test", "i[rm]", fullImmediate(0xa8, 0xf6, 0)],
    ["test", "mr", toRegister(0x84 + step)],
    ["test", "r[rm]", fromRegister(0x84 + step)],
    ...family({ xchg: 0x86, xadd: MAP_0F | 0xc0, cmpxchg: MAP_0F | 0xb0 }, "rm", (code) => fromRegister(code + step)),
    ...family({ inc: 0, dec: 1 }, "[rm]", (digit) => alone(0xfe + step, digit)),
    ...family({ not: 2, neg: 3, mul: 4, imul: 5, div: 6, idiv: 7 }, "[rm]", (digit) => alone(0xf6 + step, digit)),
  ];
}

function locked(size: Size): Variants {
  return arithmetic({ ...size, prefix: size.prefix | LOCKED, step: size.step | LOCKED })
    .map(([stem, shapes, encode]) => [`lock ${stem}`, `(?=.*m$)(${shapes})`, encode]);
}

function moves({ bytes, prefix, step }: Size): Variants {
  const most = Math.min(bytes, 4);
  const extensions = SIZES.slice(0, 2).filter((from) => from.bytes < bytes).flatMap(({ suffix }, i) =>
    family(
      { [`movz${suffix}`]: 0xb6, [`movs${suffix}`]: 0xbe },
      "[rm]r",
      (code) => toRegister(prefix | MAP_0F | code + i),
    )
  );
  return [
    ["mov", "r[rm]", fromRegister(0x88 + step)],
    ["mov", "mr", toRegister(0x8a + step)],
    ["mov", "i[rm]", (out, source, target) => {
      if (target.bytes === 0 || bytes === 8) legacy(out, 0xc6 + step, DIGITS[0], target, most);
      else inOpcode(out, bytes === 1 ? 0xb0 : prefix | 0xb8, target);
      out.number(most, immediateOf(source, bytes));
    }],
    ...extensions,
  ];
}

export function shifts(
  { step }: Size,
  digits: Record<string, number> = { rol: 0, ror: 1, shl: 4, shr: 5, sar: 7 },
): Variants {
  return [
    ...family(
      digits,
      "r[rm]",
      (digit): Encoder => (out, count, target) => legacy(out, counted(count, 0xd2 + step), DIGITS[digit], target),
    ),
    ...family(digits, "i[rm]", (digit): Encoder => (out, count, target) => {
      if (count.value === 1n) legacy(out, 0xd0 + step, DIGITS[digit], target);
      else withImmediate(out, 0xc0 + step, DIGITS[digit], target, 1, immediateOf(count, 1));
    }),
  ];
}

/** Those that we use only on 32 and 64 bits. */
export function wideOnly({ bytes, prefix }: Size): Variants {
  const escaped = prefix | MAP_0F;
  const doubleShifts = { shld: 0xa4, shrd: 0xac };
  const bitTests = { bt: 4, bts: 5, btr: 6, btc: 7 };
  const multiply = (out: CodeBuffer, factor: Argument, source: Argument, target: Argument): void => {
    const value = immediateOf(factor, bytes);
    const isShort = isSigned(value, 8);
    withImmediate(out, prefix | (isShort ? 0x6b : 0x69), target, source, isShort ? 1 : Math.min(bytes, 4), value);
  };
  return [
    ["lea", "mr", toRegister(prefix | 0x8d)],
    ["imul", "i[rm]r", multiply],
    ["imul", "ir", (out, factor, target) => multiply(out, factor, target, target)],
    ["bswap", "r", (out, target) => inOpcode(out, escaped | 0xc8, target)],
    ...family({ imul: 0xaf, bsf: 0xbc, bsr: 0xbd }, "[rm]r", (code) => toRegister(escaped | code)),
    ...family(
      { popcnt: 0xb8, tzcnt: 0xbc, "rep bsf": 0xbc, lzcnt: 0xbd },
      "[rm]r",
      (code) => toRegister(PREFIX_F3 | escaped | code),
    ),
    ...CONDITIONS.map((cc): Variants[number] => [`cmov${Cc[cc]}`, "[rm]r", toRegister(escaped | 0x40 + cc)]),
    ...family(bitTests, "rr", (digit) => fromRegister(escaped | 0x83 + 8 * digit)),
    ...family(
      bitTests,
      "ir",
      (digit): Encoder => (out, bit, target) =>
        withImmediate(out, escaped | 0xba, DIGITS[digit], target, 1, immediateOf(bit, 1)),
    ),
    ...family(
      doubleShifts,
      "ir[rm]",
      (code): Encoder => (out, count, source, target) =>
        withImmediate(out, escaped | code, source, target, 1, immediateOf(count, 1)),
    ),
    ...family(
      doubleShifts,
      "rr[rm]",
      (code): Encoder => (out, count, source, target) =>
        legacy(out, counted(count, escaped | code + 1), source, target),
    ),
  ];
}

function bitManipulation({ prefix }: Size): Variants {
  const byCount = { bzhi: 0xf5, shlx: PREFIX_66 | 0xf7, sarx: PREFIX_F3 | 0xf7, shrx: PREFIX_F2 | 0xf7 };
  return [
    ["andn", "[rm]rr", (out, source, inverted, target) => vex(out, prefix | MAP_38 | 0xf2, target, inverted, source)],
    ...family(
      byCount,
      "r[rm]r",
      (code): Encoder => (out, count, source, target) => vex(out, prefix | MAP_38 | code, target, count, source),
    ),
    ...family(
      { blsr: 1, blsmsk: 2, blsi: 3 },
      "[rm]r",
      (digit): Encoder => (out, source, target) => vex(out, prefix | MAP_38 | 0xf3, DIGITS[digit], target, source),
    ),
    ["rorx", "i[rm]r", (out, count, source, target) => {
      vex(out, prefix | PREFIX_F2 | MAP_3A | 0xf0, target, DIGITS[0], source, 1);
      out.number(1, immediateOf(count, 1));
    }],
  ];
}

function jump(short: number, long: readonly number[]): Encoder {
  const sizes: JumpSize[] = [
    { bytes: [short, 0], kind: Fixup.pcRelative8, at: 1, addend: -1, reach: 2 ** 7 },
    { bytes: [...long, 0, 0, 0, 0], kind: Fixup.call, at: long.length, addend: -4, reach: 2 ** 31 },
  ];
  return (out, { label }) => out.jump(sizes, label!);
}

function control(): Variants {
  return [
    ["jmp", "j", jump(0xeb, [0xe9])],
    ...CONDITIONS.flatMap((cc): Variants => [
      [`j${Cc[cc]}`, "j", jump(0x70 + cc, [0x0f, 0x80 + cc])],
      [`j${Cc[cc]}`, "f", (out, { label }) => {
        out.byte(0x0f);
        out.byte(0x80 + cc);
        out.fixup(Fixup.call, label!, -4);
        out.number(4, 0);
      }],
      [`set${Cc[cc]}`, "[rm]", alone(MAP_0F | 0x90 + cc, 0)],
    ]),
    ...family({ call: 2, jmp: 4 }, "[rm]", (digit) => alone(0xff, digit)),
    ...family({ "notrack call": 2, "notrack jmp": 4 }, "[rm]", (digit): Encoder => (out, target) => {
      out.byte(0x3e);
      legacy(out, 0xff, DIGITS[digit], target);
    }),
    ["rdsspq", "r", alone(PREFIX_F3 | QUAD | MAP_0F | 0x1e, 1)],
    ["incsspq", "r", alone(PREFIX_F3 | QUAD | MAP_0F | 0xae, 5)],
    ...family({ call: 0xe8, jmp: 0xe9 }, "f", (code): Encoder => (out, target) => {
      const { label, offset, mode } = target;
      if (mode === "GOTPCREL") return legacy(out, 0xff, DIGITS[code === 0xe8 ? 2 : 4], target);
      out.byte(code);
      out.fixup(offset === 0 ? Fixup.call : Fixup.pcRelative32, label!, offset - 4);
      out.number(4, 0);
    }),
  ];
}

const WITHOUT_OPERANDS = {
  ret: [0xc3],
  nop: [0x90],
  endbr64: [0xf3, 0x0f, 0x1e, 0xfa],
  fldz: [0xd9, 0xee],
  int3: [0xcc],
  ud2: [0x0f, 0x0b],
  cltd: [0x99],
  cqto: [0x48, 0x99],
  pause: [0xf3, 0x90],
  rdtsc: [0x0f, 0x31],
  xgetbv: [0x0f, 0x01, 0xd0],
  lfence: [0x0f, 0xae, 0xe8],
  mfence: [0x0f, 0xae, 0xf0],
  sfence: [0x0f, 0xae, 0xf8],
  vzeroupper: [0xc5, 0xf8, 0x77],
  fsqrt: [0xd9, 0xfa],
  fninit: [0xdb, 0xe3],
};

/** The variants of each size, with its suffix. */
export function sized(sizes: readonly Size[], parts: readonly ((size: Size) => Variants)[]): Variants {
  return sizes.flatMap((size) =>
    parts.flatMap((part) => part(size)).map(([stem, shapes, encode]) => [stem + size.suffix, shapes, encode] as const)
  );
}

const WHOLE_ADDRESSES: Readonly<Record<string, number | undefined>> = {
  "": DataFixup.absolute64,
  "GOTOFF": Fixup.fromGot,
  "GOT": Fixup.withinGot,
};

function moveAddress(out: CodeBuffer, { label, mode, offset }: Argument, target: Argument): void {
  inOpcode(out, QUAD | 0xb8, target);
  // The GOT's distance counts from the start of the instruction, two bytes before the field.
  if (label === GOT_NAME) out.fixup(Fixup.gotStart64, label, offset + 2);
  else out.fixup(WHOLE_ADDRESSES[mode] ?? misfit(), label!, offset);
  out.number(4, 0);
  out.number(4, 0);
}

export function integerVariants(): Variants {
  return [
    ...sized(SIZES, [arithmetic, locked, moves, shifts]),
    ...sized(SIZES.slice(2), [wideOnly, bitManipulation]),
    ...control(),
    ["lock cmpxchg16b", "m", alone(LOCKED | QUAD | MAP_0F | 0xc7, 1)],
    ["movslq", "[rm]r", toRegister(QUAD | 0x63)],
    ["movabsq", "ir", (out, { value }, target) => {
      inOpcode(out, QUAD | 0xb8, target);
      for (const half of [value, value >> 32n]) out.number(4, Number(half & 0xffffffffn));
    }],
    ["movabsq", "fr", moveAddress],
    ["pushq", "m", alone(0xff, 6)],
    ["popq", "m", alone(0x8f, 0)],
    ["ret", "i", (out, { value }) => {
      out.byte(0xc2);
      out.number(2, Number(value));
    }],
    ...family({ pushq: 0x50, popq: 0x58 }, "r", (code): Encoder => (out, only) => inOpcode(out, code, only)),
    ...family(
      { prefetchnta: 0, prefetcht0: 1, prefetcht1: 2, prefetcht2: 3 },
      "m",
      (digit) => alone(MAP_0F | 0x18, digit),
    ),
    ...family(WITHOUT_OPERANDS, "", (bytes): Encoder => (out) => bytes.forEach((byte) => out.byte(byte))),
  ];
}
