/**
 * i386 as bytes. An instruction has those of its twin in 64-bit mode, which needs no REX prefix for these registers. But an
 * address without registers is absolute, fixups differ, and a few instructions have shorter encodings.
 *
 * @module
 */

import type { CodeBuffer, Encoding, LineEncoder } from "../../../core/machine/encoding.ts";
import { holeIn, type Line, numberIn, type Tokens, wordOf } from "../../../core/machine/line.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { family, finderOf, misfit, type Reader } from "../../../core/machine/variants.ts";
import { DataFixup } from "../../../core/object/fixup.ts";
import { onDemand } from "../../../core/support/on_demand.ts";
import { type Argument, argument, readerOf as readInLongMode } from "../encoding/arguments.ts";
import { findEncoder, joinPrefix, paddedWith, reading } from "../encoding/encoding.ts";
import { Fixup, GOT_NAME } from "../encoding/fixups.ts";
import {
  DIGITS,
  type Encoder,
  inOpcode,
  legacy,
  LOCKED,
  MAP_0F,
  type Variants,
  WORD,
  writeOpcode,
} from "../encoding/formats.ts";
import { alone, isAccumulator, SIZES } from "../encoding/integer.ts";
import { addressFixup, ELF_MACHINE, FIXUPS, OwnFixup } from "./fixups.ts";
import { GENERAL, RETURN_COLUMN } from "./registers.ts";
import { bytesPast } from "./syntax.ts";

export const DIALECT = onDemand(() => import("./dialect.ts"), "rare");

function writeAddress(out: CodeBuffer, { label, offset, fixup }: Argument): void {
  if (label !== undefined) out.fixup(fixup ?? DataFixup.absolute32, label, offset);
  out.number(4, label === undefined ? offset : 0);
}

/** The accumulator moves to and from a whole address without ModRM. */
function moves(): Variants {
  return SIZES.slice(0, 3).flatMap(({ suffix, step }): Variants => {
    const move = (out: CodeBuffer, short: number, long: number, register: Argument, place: Argument): void => {
      const isShort = isAccumulator(register) && place.register === NO_REGISTER && place.index === NO_REGISTER;
      if (!isShort) return legacy(out, long + step, register, place);
      writeOpcode(out, short + step, DIGITS[0], place);
      writeAddress(out, place);
    };
    return [
      [`mov${suffix}`, "mr", (out, source, target) => move(out, 0xa0, 0x8a, target, source)],
      [`mov${suffix}`, "rm", (out, source, target) => move(out, 0xa2, 0x88, source, target)],
    ];
  });
}

/** The encodings that assemblers prefer in 32-bit mode. 64-bit mode has other uses for most of them. */
export function shorterVariants(): Variants {
  const steps = { incl: 0x40, decl: 0x48, incw: WORD | 0x40, decw: WORD | 0x48 };
  return [...moves(), ...family(steps, "r", (code): Encoder => (out, only) => inOpcode(out, code, only))];
}

/** The field counts from the start of its instruction. */
const addGotAddress: Encoder = (out, { label, offset }, target) => {
  if (label !== GOT_NAME) misfit();
  legacy(out, 0x81, DIGITS[0], target);
  out.fixup(OwnFixup.gotStart, label, offset + 2);
  out.number(4, 0);
};

const push: Encoder = (out, { value }) => {
  const number = Number(BigInt.asIntN(32, value));
  const isShort = number >= -128 && number < 128;
  out.byte(isShort ? 0x6a : 0x68);
  out.number(isShort ? 1 : 4, number);
};

const findOwn = finderOf((): Variants => [
  ...shorterVariants(),
  ...family({ pushl: 0x50, popl: 0x58 }, "r", (code): Encoder => (out, only) => inOpcode(out, code, only)),
  ["pushl", "m", alone(0xff, 6)],
  ["pushl", "i", push],
  ["pushl", "f", (out, pushed) => {
    out.byte(0x68);
    writeAddress(out, pushed);
  }],
  ["popl", "m", alone(0x8f, 0)],
  ["movl", "f[rm]", (out, source, target) => {
    if (target.bytes === 0) legacy(out, 0xc7, DIGITS[0], target);
    else inOpcode(out, 0xb8, target);
    writeAddress(out, source);
  }],
  ["addl", "fr", addGotAddress],
  ...family({ call: 0xe8, jmp: 0xe9 }, "f", (code): Encoder => (out, { label, offset, mode }) => {
    out.byte(code);
    out.fixup(mode === "PLT" ? OwnFixup.stub : Fixup.call, label!, offset - 4);
    out.number(4, 0);
  }),
  ["call", "j", (out, { label }) => {
    out.byte(0xe8);
    out.fixup(Fixup.call, label!, -4);
    out.number(4, 0);
  }],
  ["endbr32", "", (out) => out.number(4, 0xfb1e0ff3)],
  ["lock cmpxchg8b", "m", alone(LOCKED | MAP_0F | 0xc7, 1)],
]);

function readerOf(operand: Tokens, mnemonic: string, isSource: boolean): Reader<Argument> {
  if (wordOf(operand[1]) === GOT_NAME || wordOf(operand[0]) === `$${GOT_NAME}`) {
    const start = argument({ label: GOT_NAME, offset: Number(numberIn(operand.slice(-1))) });
    return { shape: "f", read: () => start };
  }
  const hole = holeIn(wordOf(operand[0]) === "*" ? operand.slice(1) : operand);
  const isAddress = hole?.holds === "address";
  const past = isAddress ? bytesPast(hole.modifier) : 0;
  // A whole register has 32 bits. Other modifiers that 64-bit mode would misread are dealt with here.
  const isWhole = hole?.holds === "register" && hole.class!.bank === GENERAL.bank && hole.modifier === "";
  const isPlain = past !== 0 || hole?.modifier === "callee";
  const { shape, read } = readInLongMode(isWhole || isPlain ? [{ ...hole!, modifier: isWhole ? "k" : "" }] : operand);
  if (shape !== "m") return { shape, read };
  return {
    shape,
    read(all, out): Argument {
      const place = read(all, out);
      const offset = place.offset + past | 0;
      const fixup = addressFixup(place.mode, mnemonic, isSource, place.label) ?? misfit();
      return argument({ ...place, offset, fixup });
    },
  };
}

function encoderFor(line: Line): LineEncoder | undefined {
  const { mnemonic, operands } = joinPrefix(line);
  const readers = operands.map((operand, index) => readerOf(operand, mnemonic, index === 0));
  return reading(findOwn(mnemonic, readers) ?? findEncoder(mnemonic, readers), readers);
}

/** By their length. Each is a `nop`, or moves esi to itself, since the longer `nop`s came only with the Pentium Pro. */
const NO_OPERATIONS: readonly (readonly number[])[] = [
  [],
  [0x90],
  [0x66, 0x90],
  [0x8d, 0x76, 0],
  [0x8d, 0x74, 0x26, 0],
  [0x2e, 0x8d, 0x74, 0x26, 0],
  [0x8d, 0xb6, 0, 0, 0, 0],
  [0x8d, 0xb4, 0x26, 0, 0, 0, 0],
  [0x2e, 0x8d, 0xb4, 0x26, 0, 0, 0, 0],
];

export const ENCODING: Encoding = {
  encoderFor,
  fixups: FIXUPS,
  padding: (bytes) => paddedWith(NO_OPERATIONS, bytes),
  cie: { codeAlign: 1, dataAlign: -4, returnColumn: RETURN_COLUMN, pushedBytes: 4 },
  elf: ELF_MACHINE,
  dialect: (out) => new (DIALECT.get().I386Dialect)(out),
};
