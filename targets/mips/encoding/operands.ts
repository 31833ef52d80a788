/**
 * Reads a line's operands, whether they are holes or spelled out.
 *
 * @module
 */

import { type CodeBuffer, type Displacement, labelOf, type Operand, type Tokens, wordOf } from "../../kit/mod.ts";
import { dwarfNumber, registerNamed } from "../registers.ts";
import { Fixup, highOf, lowOf, OPERATORS } from "./fixups.ts";

type Read<T> = (operands: readonly Operand[], out: CodeBuffer) => T;
type Place = readonly [label: string, offset: number];

/** One operand. A `field` is the 16 bits that an operator gives, which need no checking. */
export type Reader =
  | { readonly kind: "general" | "float" | "condition" | "number" | "field"; readonly read: Read<number> }
  | { readonly kind: "label"; readonly read: Read<Place> };

function textOf(tokens: Tokens): string {
  return tokens.map(wordOf).join("");
}

function labelReader([first, ...rest]: Tokens): Read<Place> | undefined {
  if (rest.length > 0 || first === undefined) return undefined;
  if (first.kind === "localLabel") return (_, out) => [out.numbered(first.text), 0];
  if (first.kind === "name") return () => [first.text, 0];
  if (first.kind !== "hole") return undefined;
  const { index, holds } = first;
  if (holds === "block" || holds === "table") return (all, out) => [out.names[holds](all[index] as number), 0];
  if (holds !== "symbol") return undefined;
  return (all, out) => [labelOf(all[index] as Displacement, out), (all[index] as Displacement).offset];
}

function relocated(kind: Fixup, place: Read<Place>): Reader {
  function read(all: readonly Operand[], out: CodeBuffer): number {
    out.fixup(kind, ...place(all, out));
    return 0;
  }
  return { kind: "field", read };
}

/** What is in the brackets may be a label, a number, or the distance from here, as in `{0}-.-4`. */
function operatorReader(kind: Fixup, tokens: Tokens): Reader | undefined {
  const part = kind === Fixup.high ? highOf : kind === Fixup.low ? lowOf : undefined;
  const [first, ...rest] = tokens;
  if (first?.kind === "number") return part && { kind: "field", read: () => part(Number(first.text)) };
  const place = first && labelReader([first]);
  if (!place || rest.length === 0) return place && relocated(kind, place);
  const [, offset] = /^-\.(-\d+)$/.exec(textOf(rest)) ?? [];
  if (offset === undefined || !part) return undefined;
  const distance = kind === Fixup.high ? Fixup.distanceHigh : Fixup.distanceLow;
  return relocated(distance, (all, out) => [place(all, out)[0], Number(offset)]);
}

function registerReader(name: string): Reader | undefined {
  if (/^\$fcc[0-7]$/.test(name)) return { kind: "condition", read: () => Number(name.at(-1)) };
  const register = registerNamed(name);
  if (register === undefined) return undefined;
  return { kind: register < 32 ? "general" : "float", read: () => register % 32 };
}

function simpleReader(tokens: Tokens): Reader | undefined {
  const [first, second] = tokens;
  const operator = OPERATORS.get(wordOf(first) ?? "");
  if (operator !== undefined) {
    return tokens.length === 2 && second.kind === "group" ? operatorReader(operator, second.operands[0]) : undefined;
  }
  if (wordOf(first) === "$") return registerReader(textOf(tokens));
  if (tokens.length === 1 && first.kind === "number") return { kind: "number", read: () => Number(first.text) };
  if (tokens.length === 1 && first.kind === "hole") {
    const { index, holds } = first;
    if (holds === "immediate") return { kind: "number", read: (all) => Number(all[index]) };
    const kind = first.class?.bank === 0 ? "general" : "float";
    if (first.class) return { kind, read: (all) => dwarfNumber(all[index] as number) % 32 };
  }
  const read = labelReader(tokens);
  return read && { kind: "label", read };
}

function offsetReader(index: number): Reader {
  function read(all: readonly Operand[], out: CodeBuffer): number {
    const place = all[index] as Displacement;
    if (place.mode !== "lo") return place.offset;
    out.fixup(Fixup.low, labelOf(place, out), place.offset);
    return 0;
  }
  return { kind: "number", read };
}

/** An address gives two: its offset, and then its base. What cannot be read is `undefined`. */
export function readersOf(tokens: Tokens): (Reader | undefined)[] {
  const [first] = tokens;
  if (first?.kind === "hole" && first.holds === "address") {
    return [offsetReader(first.index + 2), simpleReader(tokens)];
  }
  const last = tokens.at(-1);
  const isOperatorAlone = tokens.length === 2 && OPERATORS.has(wordOf(first) ?? "");
  if (last?.kind !== "group" || isOperatorAlone) return [simpleReader(tokens)];
  const offset: Reader | undefined = tokens.length === 1
    ? { kind: "number", read: () => 0 }
    : simpleReader(tokens.slice(0, -1));
  return [offset, simpleReader(last.operands[0])];
}
