/**
 * Reads the operands of a line. A scalar register's shape is its letter. The others are `v` for a vector, `e` for one of
 * its elements, `t` for a list of vectors, `i` for an immediate, `c` for a condition, `<` for a shift, `+` for an
 * extension, `m` for memory, `l` for a label, `.` for a distance, and `k` for any other word.
 *
 * @module
 */

import type { Displacement, Operand } from "../../../core/machine/code.ts";
import { type CodeBuffer, labelOf } from "../../../core/machine/encoding.ts";
import { type Hole, holeIn, numberIn, type Tokens, wordOf } from "../../../core/machine/line.ts";
import { NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { always, misfit, type Reader } from "../../../core/machine/variants.ts";
import { Code, floatImmediate, opposite } from "../../kit/arm_family.ts";
import { planMove } from "../immediates.ts";
import { GENERAL_BANK, STACK_POINTER } from "../registers.ts";

/** Every kind has every field, so that encoders see one layout. */
export interface Argument {
  /** From 0 to 31, or `NO_REGISTER` for the zero register. Of memory, the base; of a list, the first. */
  readonly register: number;
  /** The bytes of a scalar or of a lane, as an exponent. */
  readonly size: number;
  /** An `x` register, or a vector of 128 bits. */
  readonly isWide: boolean;
  /** An immediate; for a float or a mask of bytes, the eight bits that stand for it. Of elements, how many follow the first. */
  readonly value: bigint;
  /** How far something is shifted, an element's lane, a list's length, or a condition. */
  readonly amount: number;
  readonly index: number;
  readonly offset: number;
  readonly label: string | undefined;
  /** Names a shift, an extension, a way of addressing, or the part of a label's address. */
  readonly word: string;
}

export function argument(parts: Partial<Argument>): Argument {
  const { register = NO_REGISTER, size = 0, isWide = false, value = 0n, amount = 0, index = NO_REGISTER } = parts;
  const { offset = 0, label, word = "" } = parts;
  return { register, size, isWide, value, amount, index, offset, label, word };
}

const MISNAMED = "?";
const SIZES: Readonly<Record<string, number>> = { b: 0, h: 1, s: 2, w: 2, d: 3, x: 3, q: 4 };

export function registerArgument(register: Register, view: string): Argument {
  const size = SIZES[view.at(-1)!] ?? 0;
  const isWide = view === "x" || parseInt(view) << size === 16;
  return argument({ register: register === NO_REGISTER ? register : register & 31, size, isWide });
}

function floatBits(pattern: bigint, bits: number): bigint {
  if (floatImmediate(pattern, bits) === undefined) misfit();
  return (pattern < 0n ? 0x80n : 0n) | pattern >> (bits === 16 ? 6n : bits === 32 ? 19n : 48n) & 0x7fn;
}

/** The modifiers are explained with the syntax. */
function immediateArgument(value: bigint, modifier: string): Argument {
  if (modifier.length === 1) return argument({ value: floatBits(value, 8 << SIZES[modifier]) });
  if (modifier.length < "move32".length) return argument({ value });
  const { seed, patches } = planMove(value, modifier.includes("32") ? 32 : 64);
  if (modifier.startsWith("move")) return argument({ value: seed });
  const shift = patches[Number(modifier.at(-1))] ?? misfit();
  return argument({ value: value >> shift & 0xffffn, amount: Number(shift) });
}

function address(operands: readonly Operand[], at: number, out: CodeBuffer): Argument {
  const rest = operands[at + 2] as Displacement;
  const label = rest.symbol && labelOf(rest, out);
  return {
    register: operands[at] as Register,
    size: 0,
    isWide: false,
    value: 0n,
    amount: 31 - Math.clz32(rest.scale),
    index: operands[at + 1] as Register,
    offset: rest.offset,
    label,
    word: label === undefined ? rest.mode : "low",
  };
}

/** `operator` is the `lo12` of `:lo12:label`. */
function hole({ index, modifier, holds, class: registers }: Hole, operator?: string): Reader<Argument> {
  if (holds === "address") return { shape: "m", read: (all, out) => address(all, index, out) };
  if (registers !== undefined) {
    const view = modifier || (registers.bank === GENERAL_BANK ? "x" : "v");
    const known: Argument[] = [];
    const read = (all: readonly Operand[]): Argument =>
      known[all[index] as Register + 1] ??= registerArgument(all[index] as Register, view);
    // No instruction takes a register by a name of the other bank.
    if ((view === "w" || view === "x") !== (registers.bank === GENERAL_BANK)) return { shape: MISNAMED, read };
    return { shape: view.length > 1 ? "v" : view, read };
  }
  const word = operator ?? modifier;
  switch (holds) {
    case "immediate":
      return { shape: "i", read: (all) => immediateArgument(all[index] as bigint, modifier) };
    case "condition":
      return {
        shape: "c",
        read: (all) => argument({ amount: modifier === "not" ? opposite(all[index] as Code) : all[index] as Code }),
      };
    case "block":
    case "table":
      return { shape: "l", read: (all, { names }) => argument({ label: names[holds](all[index] as number), word }) };
    default:
      return {
        shape: "l",
        read: (all, out) =>
          argument({
            label: labelOf(all[index] as Displacement, out),
            offset: (all[index] as Displacement).offset,
            word,
          }),
      };
  }
}

function spelledOut(tokens: Tokens): Reader<Argument> {
  const text = wordOf(tokens[0]) ?? "";
  const value = numberIn(tokens);
  if (text === ".") return always(".", argument({ offset: Number(value ?? 0) }));
  if (value !== undefined) return always("i", argument({ value: BigInt(Number(value)) }));
  const [, view, number] = /^([wx])(\d+|zr)$/.exec(text) ?? [];
  if (view) return always(view, registerArgument(number === "zr" ? NO_REGISTER : Number(number), view));
  if (text === "sp") return always("x", registerArgument(STACK_POINTER, "x"));
  if (text in Code) return always("c", argument({ amount: Code[text as keyof typeof Code] }));
  return always("k", argument({ word: text }));
}

/** One reader out of others. */
function combined(
  shape: string,
  operands: readonly Tokens[],
  make: (parts: Argument[]) => Partial<Argument>,
): Reader<Argument> {
  const readers = operands.map(readerOf);
  if (readers.some((reader) => reader.shape === MISNAMED)) return always(MISNAMED, argument({}));
  return { shape, read: (all, out) => argument(make(readers.map(({ read }) => read(all, out)))) };
}

function memory(parts: readonly Argument[]): Partial<Argument> {
  const [{ register }, second = argument({}), shift] = parts;
  const { label, word, offset, value } = second;
  return { register, index: second.register, amount: shift?.amount, offset: offset + Number(value), label, word };
}

function list(members: readonly Argument[]): Partial<Argument> {
  if (members.some(({ register }, i) => register !== (members[0].register + i & 31))) misfit();
  return { ...members[0], amount: members.length };
}

/** `v0.s[1]`, or `{ v0.s }[1]`. */
function element([first, second]: Tokens, lane: Tokens): Reader<Argument> {
  const [vector, suffix] = first.kind === "group" ? first.operands[0] : [first, second];
  // A dot product's lane, `.4b` or `.2h`, is a word.
  const size = SIZES[wordOf(suffix)!.slice(1)] ?? 2;
  const others = BigInt(first.kind === "group" ? first.operands.length - 1 : 0);
  return combined(
    "e",
    [[vector], lane],
    ([{ register }, { value }]) => ({ register, size, amount: Number(value), value: others }),
  );
}

export const SHIFTS: ReadonlySet<string> = new Set(["lsl", "lsr", "asr", "msl", "ror"]);
export const EXTENSIONS: ReadonlySet<string> = new Set([
  "uxtb",
  "uxth",
  "uxtw",
  "uxtx",
  "sxtb",
  "sxth",
  "sxtw",
  "sxtx",
]);
const NO_SHIFT: Tokens = [{ kind: "number", text: "0" }];

export function readerOf(tokens: Tokens): Reader<Argument> {
  const last = tokens[tokens.length - 1];
  if (last.kind === "group") {
    if (last.bracket === "{") return combined("t", last.operands, list);
    return tokens.length === 1 ? combined("m", last.operands, memory) : element(tokens, last.operands[0]);
  }
  const word = wordOf(tokens[0]) ?? "";
  if (SHIFTS.has(word) || EXTENSIONS.has(word)) {
    const count = tokens.length > 1 ? tokens.slice(1) : NO_SHIFT;
    return combined(SHIFTS.has(word) ? "<" : "+", [count], ([{ value }]) => ({ word, amount: Number(value) }));
  }
  const found = holeIn(tokens);
  return found ? hole(found, word === ":" ? wordOf(tokens[1]) : undefined) : spelledOut(tokens);
}
