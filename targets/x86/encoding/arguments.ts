/**
 * Reads the operands of a line of AT&T syntax. Their shapes are `r` for a general register, `x` for a vector register,
 * `k` for a mask, `s` for one of the x87's, `m` for memory, `v` for memory with a vector of indices, `i` for an immediate, `j` for a label in the function, and `f` for a symbol
 * that is jumped to.
 *
 * @module
 */

import type { Displacement, Operand } from "../../../core/machine/code.ts";
import { type CodeBuffer, labelOf } from "../../../core/machine/encoding.ts";
import {
  type Group,
  groupIn,
  type Hole,
  holeIn,
  numberIn,
  type Token,
  type Tokens,
  wordOf,
} from "../../../core/machine/line.ts";
import { bankOf, indexOf, NO_REGISTER, type Register, type RegisterClass } from "../../../core/machine/register.ts";
import { always, misfit, type Reader } from "../../../core/machine/variants.ts";
import type { FixupKind } from "../../../core/object/fixup.ts";
import { avoidsStub } from "../../../core/object/symbol.ts";
import { GPR, MASK_BANK, registerName, RSP, XMM } from "../registers.ts";

/** Every kind has every field, so that encoders see one layout. */
export interface Argument {
  /** The hardware's number for a register or a base, or `NO_REGISTER`. */
  readonly register: number;
  /** Of a register. Anything else has none. */
  readonly bytes: number;
  readonly index: number;
  /** With 0, an address that has no registers is absolute, and not relative to the instruction pointer. */
  readonly scale: number;
  readonly offset: number;
  readonly label: string | undefined;
  /** How the label is relocated, as written after its `@`. Also `high` for ah, and `vector` for such an index. */
  readonly mode: string;
  /** The prefix byte of the segment register that the address is an offset from, or zero. */
  readonly segment: number;
  readonly value: bigint;
  /** Set for memory in 32-bit mode, where no address counts from the instruction pointer: what its label needs. */
  readonly fixup: FixupKind | undefined;
}

export function argument(parts: Partial<Argument>): Argument {
  const { register = NO_REGISTER, bytes = 0, index = NO_REGISTER, scale = 1, offset = 0 } = parts;
  const { label, mode = "", segment = 0, value = 0n, fixup } = parts;
  return { register, bytes, index, scale, offset, label, mode, segment, value, fixup };
}

const SEGMENTS: Readonly<Record<string, number | undefined>> = { "%fs": 0x64, "%gs": 0x65, "%ss": 0x36 };

const BYTES_BY_MODIFIER: Readonly<Record<string, number | undefined>> = { b: 1, w: 2, k: 4 };

function registerBytes(bank: number, modifier: string): number {
  if (bank !== XMM.bank) return BYTES_BY_MODIFIER[modifier] ?? 8;
  return modifier === "g" ? 64 : modifier === "t" ? 32 : 16;
}

function registerArgument(register: Register, modifier: string): Argument {
  return argument({ register: indexOf(register), bytes: registerBytes(bankOf(register), modifier) });
}

/** The size of an operand's register, or of its vector of indices. Anything else has 0. */
export function sizeOf(operand: Tokens, shape: string): number {
  if (!"rxv".includes(shape)) return 0;
  const found = holeIn(shape === "v" ? groupIn(operand)!.operands[1] : operand);
  return found ? registerBytes(found.class!.bank, found.modifier) : 0;
}

export function isInBraces(token: Token): token is Group {
  return token.kind === "group" && token.bracket === "{";
}

function namedRegister(text: string): Reader<Argument> | undefined {
  for (const modifier of ["q", "k", "w", "b"]) {
    const register = GPR.registers.concat(RSP).find((each) => registerName(each, modifier) === text);
    if (register !== undefined) return always("r", registerArgument(register, modifier));
  }
  return undefined;
}

function place(
  { offset, scale, mode }: Displacement,
  label: string | undefined,
  base: Register,
  index: Register,
): Argument {
  return { register: base, bytes: 0, index, scale, offset, label, mode, segment: 0, value: 0n, fixup: undefined };
}

function address(operands: readonly Operand[], at: number, out: CodeBuffer): Argument {
  const rest = operands[at + 2] as Displacement;
  const label = rest.symbol || rest.constant ? labelOf(rest, out) : undefined;
  return place(rest, label, operands[at] as Register, operands[at + 1] as Register);
}

/** A class without AVX-512's registers promises that VEX or an older encoding will do. */
function reachable(register: Argument, { registers }: RegisterClass): Argument {
  return register.register < 16 || registers.some((each) => indexOf(each) > 15) ? register : misfit();
}

function hole({ index, modifier, holds, class: registers }: Hole): Reader<Argument> {
  if (holds === "address") {
    if (modifier !== "H") return { shape: "m", read: (all, out) => address(all, index, out) };
    const upperHalf = (whole: Argument): Argument => argument({ ...whole, offset: whole.offset + 8 });
    return { shape: "m", read: (all, out) => upperHalf(address(all, index, out)) };
  }
  if (registers !== undefined) {
    const known: Argument[] = [];
    const read = (all: readonly Operand[]): Argument =>
      known[all[index] as Register] ??= reachable(registerArgument(all[index] as Register, modifier), registers);
    return { shape: registers.bank === XMM.bank ? "x" : registers.bank === MASK_BANK ? "k" : "r", read };
  }
  if (holds === "immediate") return { shape: "i", read: (all) => argument({ value: all[index] as bigint }) };
  if (holds === "block" || holds === "table") {
    return {
      shape: "j",
      read: (all, { names }) => argument({ label: names[holds](all[index] as number) }),
    };
  }
  return {
    shape: "f",
    read(all, out): Argument {
      const target = all[index] as Displacement;
      const found = place(target, labelOf(target, out), NO_REGISTER, NO_REGISTER);
      const isInTable = modifier === "callee" && target.offset === 0 && avoidsStub(target.symbol!);
      return isInTable ? { ...found, mode: "GOTPCREL" } : found;
    },
  };
}

/** A register, a number or a label, in a hole or spelled out. */
function simple(tokens: Tokens): Reader<Argument> {
  if (wordOf(tokens.at(-2)) === "@") {
    const { read } = simple(tokens.slice(0, -2));
    const mode = wordOf(tokens.at(-1));
    return { shape: "f", read: (all, out) => argument({ ...read(all, out), mode }) };
  }
  const found = holeIn(tokens);
  if (found) return hole(found);
  const number = numberIn(tokens);
  if (number !== undefined) return always("i", argument({ value: BigInt(number) }));
  const name = wordOf(tokens[0])!;
  if (name === "$") return simple(tokens.slice(1));
  if (tokens[0].kind === "localLabel") return { shape: "j", read: (_, out) => argument({ label: out.numbered(name) }) };
  return namedRegister(name) ?? always("f", argument({ label: name }));
}

/** `start(base,index,scale)`, of which any part may be missing. */
function memory(
  start: Tokens,
  [first = [], second = [], third = []]: readonly Tokens[],
  segment: number,
): Reader<Argument> {
  const scale = Number(numberIn(third) ?? 1);
  const nothing = argument({});
  const [outer, base, index] = [start, first, second]
    .map((part) => part.length > 0 && wordOf(part[0]) !== "%rip" ? simple(part).read : () => nothing);
  const isGathered = holeIn(second)?.class?.bank === XMM.bank;
  return {
    shape: isGathered ? "v" : "m",
    read(all, out): Argument {
      const { value, offset, label, mode } = outer(all, out);
      return {
        register: base(all, out).register,
        bytes: 0,
        index: index(all, out).register,
        scale,
        offset: offset + Number(value),
        label,
        mode: isGathered ? "vector" : mode,
        segment,
        value: isGathered ? BigInt(index(all, out).bytes) : 0n,
        fixup: undefined,
      };
    },
  };
}

export function readerOf(operand: Tokens): Reader<Argument> {
  // A star only marks a jump as indirect.
  const tokens = wordOf(operand[0]) === "*" ? operand.slice(1) : operand;
  const name = wordOf(tokens[0]) ?? "";
  const inside = groupIn(tokens)?.operands;
  if (name === "%st") return always("s", argument({ register: inside ? Number(numberIn(inside[0])) : 0, bytes: 10 }));
  const segment = SEGMENTS[name];
  if (segment === undefined && inside === undefined) return simple(tokens);
  const start = tokens.slice(segment === undefined ? 0 : 2, inside === undefined ? tokens.length : -1);
  return memory(start, inside ?? [], segment ?? 0);
}
