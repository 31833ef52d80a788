/**
 * Puts a line's operands in their fields. A register may be a hole, be spelled out, or be a bare number.
 *
 * @module
 */

import type { Displacement, Operand } from "../../../core/machine/code.ts";
import { type CodeBuffer, labelOf } from "../../../core/machine/encoding.ts";
import { groupIn, type Hole, type Tokens, wordOf } from "../../../core/machine/line.ts";
import { indexOf, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { misfit, signedField, unsignedField } from "../../../core/machine/variants.ts";
import { conditionText } from "../patterns/control.ts";
import { GENERAL } from "../registers.ts";
import { type Field, insert } from "./rows.ts";

type NumberReader = (all: readonly Operand[]) => number;
/** Sets one field's bits. What makes one gives `undefined` for an operand of the wrong kind. */
export type Filler = (all: readonly Operand[], bytes: number[]) => void;

function numberReader(tokens: Tokens): NumberReader | undefined {
  const [only] = tokens;
  if (tokens.length !== 1) return undefined;
  if (only.kind === "number") return () => Number(only.text);
  if (only.kind !== "hole") return undefined;
  const { holds, index, modifier } = only;
  if (holds === "condition") return (all) => Number(conditionText(all[index] as number, modifier));
  return holds === "immediate" ? (all) => Number(all[index]) : undefined;
}

/** `letter` is that of the registers' names. A float register is part of a vector one, so it can stand for that. */
function registerReader(tokens: Tokens, letter: string): NumberReader | undefined {
  const [first] = tokens;
  if (first?.kind === "hole" && first.holds === "register" && tokens.length === 1) {
    const suits = first.class!.bank === GENERAL.bank ? letter === "r" : letter === "f" || letter === "v";
    return suits ? (all) => indexOf(all[first.index] as Register) : undefined;
  }
  const [, written, digits] = /^%([rfvac])(\d*)$/.exec(wordOf(first) ?? "") ?? [];
  if (written === undefined) return numberReader(tokens);
  if (written !== letter && !(written === "f" && letter === "v")) return undefined;
  return digits === "" ? numberReader(tokens.slice(1)) : tokens.length === 1 ? () => Number(digits) : undefined;
}

/** A vector register's fifth bit lies apart, in an order of its own. */
const FIFTH_BITS: Readonly<Record<number, number>> = { 8: 36, 12: 37, 16: 38, 32: 39 };

function putRegister(bytes: number[], kind: string, at: number, number: number): void {
  if (kind === "R" && number & 1 || kind === "F" && number & 2) misfit();
  insert(bytes, at, 4, unsignedField(number, kind === "v" ? 5 : 4));
  if (number > 15) insert(bytes, FIFTH_BITS[at], 1, 1);
}

/** A long offset has its low twelve bits first. */
function putOffset(bytes: number[], at: number, isLong: boolean, offset: number): void {
  const bits = isLong ? signedField(offset, 20) : unsignedField(offset, 12);
  insert(bytes, at, 12, bits);
  if (isLong) insert(bytes, at + 12, 8, bits >> 12);
}

/** r0 would be taken for no register. */
function addressRegister(register: Register): number {
  return register === NO_REGISTER ? 0 : indexOf(register) || misfit();
}

function addressFiller({ kind, bits, at }: Field, { index }: Hole): Filler | undefined {
  if (kind !== "b" && kind !== "x") return undefined;
  return (all, bytes) => {
    const added = addressRegister(all[index + 1] as Register);
    const { offset, scale, symbol, constant } = all[index + 2] as Displacement;
    if (symbol || constant || added > 0 && (kind === "b" || scale !== 1)) misfit();
    insert(bytes, at - 4, 4, added);
    insert(bytes, at, 4, addressRegister(all[index] as Register));
    putOffset(bytes, at + 4, bits === 20, offset);
  };
}

const NONE: NumberReader = () => 0;

/** An offset, and then in parentheses an index or a length, and a base. Either of those may be left out. */
function memoryFiller(field: Field, tokens: Tokens): Filler | undefined {
  const { kind, bits, at, alsoAt } = field;
  const [first] = tokens;
  if (first?.kind === "hole" && first.holds === "address") return addressFiller(field, first);
  const inside = groupIn(tokens)?.operands ?? [];
  const isPlain = kind === "b" || kind === "x";
  const [added = [], base = []] = isPlain && inside.length === 1 ? [[], inside[0]] : inside;
  if (inside.length > (kind === "b" ? 1 : 2) || !isPlain && added.length === 0) return undefined;
  const readOffset = numberReader(inside.length > 0 ? tokens.slice(0, -1) : tokens);
  const readBase = base.length > 0 ? registerReader(base, "r") : NONE;
  const readAdded = added.length === 0
    ? NONE
    : kind === "l"
    ? numberReader(added)
    : registerReader(added, kind === "e" ? "v" : "r");
  if (!readOffset || !readBase || !readAdded) return undefined;
  return (all, bytes) => {
    if (kind === "l") insert(bytes, alsoAt!, bits, unsignedField(readAdded(all) - 1, bits));
    else putRegister(bytes, kind === "e" ? "v" : "r", alsoAt ?? at - 4, readAdded(all));
    putRegister(bytes, "r", at, readBase(all));
    putOffset(bytes, at + 4, bits === 20, readOffset(all));
  };
}

/** For any field but a label's. */
export function fillerFor(field: Field, tokens: Tokens): Filler | undefined {
  const { kind, bits, at, alsoAt } = field;
  if ("bxelk".includes(kind)) return memoryFiller(field, tokens);
  const isNumber = "usmj".includes(kind);
  const read = isNumber ? numberReader(tokens) : registerReader(tokens, kind.toLowerCase());
  if (read === undefined) return undefined;
  if (isNumber) {
    return (all, bytes) => insert(bytes, at, bits, (kind === "s" ? signedField : unsignedField)(read(all), bits));
  }
  return (all, bytes) => {
    putRegister(bytes, kind, at, read(all));
    if (alsoAt !== undefined) putRegister(bytes, kind, alsoAt, read(all));
  };
}

/** An operand that names a place. */
export interface Place {
  /** The `PLT` of `f@PLT`, or empty. */
  readonly modifier: string;
  /** Requires: nothing of the instruction has been written. */
  readonly read: (all: readonly Operand[], out: CodeBuffer) => readonly [label: string, offset: number];
}

/** A label, a symbol with any modifier, or `.` and an offset. */
export function placeIn([first, ...rest]: Tokens): Place | undefined {
  const [, modifier = "", offset = "0"] = /^(?:@(\w+)|\+?(-?\d+))?$/.exec(rest.map(wordOf).join("")) ?? [, "?"];
  const place = (read: Place["read"]): Place => ({ modifier: modifier.toUpperCase(), read });
  if (first?.kind === "localLabel") return place((_, out) => [out.numbered(first.text), Number(offset)]);
  if (first?.kind === "name" && first.text[0] !== "%") {
    return place((_, out) => [first.text === "." ? out.here() : first.text, Number(offset)]);
  }
  if (first?.kind !== "hole") return undefined;
  const { holds, index } = first;
  if (holds === "block" || holds === "table") return place((all, { names }) => [names[holds](all[index] as number), 0]);
  if (holds !== "symbol") return undefined;
  return place((all, out) => [labelOf(all[index] as Displacement, out), (all[index] as Displacement).offset]);
}
