/**
 * How operands are written, in LLVM's notation, which looks like C.
 *
 * @module
 */

import { type Displacement, NO_POSITION, plainSyntax, refuse, symbolText, type Syntax } from "../kit/mod.ts";
import { helperNumberOf } from "./abi.ts";
import { relocatableOf } from "./relocatable.ts";

/** Flipping the lowest bit gives the opposite, and flipping the next one exchanges an ordering's operands. */
// deno-fmt-ignore
export enum Jump { eq, ne, ugt = 4, ule, ult, uge, sgt, sle, slt, sge }

export const JUMP_SIGNS: readonly string[] = ["==", "!=", "", "", ">", "<=", "<", ">=", "s>", "s<=", "s<", "s>="];

/** The number that a symbol stands for, if it is no address. `modifier` is `value` where it must be relocatable. */
export function numberOf({ symbol }: Displacement, modifier: string): bigint | undefined {
  const helper = helperNumberOf(symbol);
  if (helper !== undefined) return BigInt(helper);
  const relocatable = relocatableOf(symbol);
  if (relocatable && modifier !== "value") refuse(`Cannot take the address of "${symbol!.name}"`, NO_POSITION);
  return relocatable?.value;
}

export function offsetOf(place: Displacement): number {
  return Number(numberOf(place, "value") ?? place.offset);
}

export const SYNTAX: Syntax = plainSyntax({
  comment: "#",
  functionAlign: 3,
  directives: { openFrame: () => "", closeFrame: () => "" },
  register: (register, modifier) => `${modifier || "r"}${register}`,
  condition: (code) => JUMP_SIGNS[code],
  symbol: (target, modifier, names) => String(numberOf(target, modifier) ?? symbolText(target, names)),
  address(operands, index): string {
    const offset = offsetOf(operands[index + 2] as Displacement);
    return `r${operands[index]} ${offset < 0 ? "-" : "+"} ${Math.abs(offset)}`;
  },
});
