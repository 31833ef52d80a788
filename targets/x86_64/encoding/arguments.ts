/**
 * Reads the operands of a line of AT&T syntax. Their shapes are `r` for a general register, `x` for a vector register,
 * `s` for one of the x87's, `m` for memory, `i` for an immediate, `j` for a label in the function, and `f` for a symbol
 * that is jumped to.
 *
 * @module
 */

import type { Displacement, Operand } from "../../../core/machine/code.ts";
import { type CodeBuffer, firstHole, type Hole, labelOf } from "../../../core/machine/encoding.ts";
import type { Form } from "../../../core/machine/form.ts";
import { NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { always, type Reader } from "../../../core/machine/variants.ts";
import { avoidsStub } from "../../../core/object/symbol.ts";
import { GPR, registerName, RSP, XMM } from "../registers.ts";

/** Every kind has every field, so that encoders see one layout. */
export interface Argument {
  /** The hardware's number for a register or a base, or `NO_REGISTER`. */
  readonly register: number;
  /** Of a register. Anything else has none. */
  readonly bytes: number;
  readonly index: number;
  readonly scale: number;
  readonly offset: number;
  readonly label: string | undefined;
  /** How the label is relocated, as written after its `@`. */
  readonly mode: string;
  /** The prefix byte of the segment register that the address is an offset from, or zero. */
  readonly segment: number;
  readonly value: bigint;
}

export function argument(parts: Partial<Argument>): Argument {
  const { register = NO_REGISTER, bytes = 0, index = NO_REGISTER, scale = 1, offset = 0 } = parts;
  const { label, mode = "", segment = 0, value = 0n } = parts;
  return { register, bytes, index, scale, offset, label, mode, segment, value };
}

const SEGMENTS: Readonly<Record<string, number | undefined>> = { "%fs:": 0x64, "%gs:": 0x65 };

const BYTES_BY_MODIFIER: Readonly<Record<string, number | undefined>> = { b: 1, w: 2, k: 4 };

function registerArgument(register: Register, modifier: string): Argument {
  const bytes = XMM.registers.includes(register) ? modifier === "t" ? 32 : 16 : BYTES_BY_MODIFIER[modifier] ?? 8;
  return argument({ register: register & 15, bytes });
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
  return { register: base, bytes: 0, index, scale, offset, label, mode, segment: 0, value: 0n };
}

function address(operands: readonly Operand[], at: number, out: CodeBuffer): Argument {
  const rest = operands[at + 2] as Displacement;
  const label = rest.symbol || rest.constant ? labelOf(rest, out) : undefined;
  return place(rest, label, operands[at] as Register, operands[at + 1] as Register);
}

function hole({ index, modifier }: Hole, { operands: specs }: Form): Reader<Argument> {
  const spec = specs[index];
  if (specs[index + 2]?.kind === "displacement") {
    if (modifier !== "H") return { shape: "m", read: (all, out) => address(all, index, out) };
    const upperHalf = (whole: Argument): Argument => argument({ ...whole, offset: whole.offset + 8 });
    return { shape: "m", read: (all, out) => upperHalf(address(all, index, out)) };
  }
  if ("class" in spec) {
    const known: Argument[] = [];
    const read = (all: readonly Operand[]): Argument =>
      known[all[index] as Register] ??= registerArgument(all[index] as Register, modifier);
    return { shape: spec.class.bank === XMM.bank ? "x" : "r", read };
  }
  if (spec.kind === "immediate") return { shape: "i", read: (all) => argument({ value: all[index] as bigint }) };
  if (spec.kind === "block" || spec.kind === "table") {
    return {
      shape: "j",
      read: (all, { names }) => argument({ label: names[spec.kind as "block" | "table"](all[index] as number) }),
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
function simple(text: string, form: Form): Reader<Argument> {
  const [name, mode] = text.split("@");
  const found = firstHole(name);
  if (mode !== undefined) {
    const { read } = simple(name, form);
    return { shape: "f", read: (all, out) => argument({ ...read(all, out), mode }) };
  }
  if (found) return hole(found, form);
  if (/^\d[bf]$/.test(text)) return { shape: "j", read: (_, out) => argument({ label: out.numbered(text) }) };
  if (/^\$?-?\d/.test(text)) return always("i", argument({ value: BigInt(text.replace("$", "")) }));
  if (text.startsWith("%st")) return always("s", argument({ register: Number(text[4] ?? 0), bytes: 10 }));
  return namedRegister(text) ?? always("f", argument({ label: text }));
}

/** `start(base,index,scale)`, of which any part may be missing. */
function memory(start: string, inside: string, segment: number, form: Form): Reader<Argument> {
  const [first, second, scale = "1"] = inside.split(",");
  const nothing = argument({});
  const [outer, base, index] = [start, first, second]
    .map((part) => part && part !== "%rip" ? simple(part, form).read : () => nothing);
  return {
    shape: "m",
    read(all, out): Argument {
      const { value, offset, label, mode } = outer(all, out);
      return {
        register: base(all, out).register,
        bytes: 0,
        index: index(all, out).register,
        scale: Number(scale),
        offset: offset + Number(value),
        label,
        mode,
        segment,
        value: 0n,
      };
    },
  };
}

export function readerOf(operand: string, form: Form): Reader<Argument> {
  const [, segment, start, inside] = /^\*?(%[fg]s:)?(%st.*|[^(]*)(?:\((.*)\))?$/.exec(operand)!;
  return segment || inside ? memory(start, inside ?? "", SEGMENTS[segment] ?? 0, form) : simple(start, form);
}
