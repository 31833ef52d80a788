/**
 * A line's _shape_ is its text without spaces or parentheses, with `r` or `w` for each register, `N` for each number and
 * `L` for each label: `w0 = *(u8 *)(r1 - 4)` has the shape `w=*u8*rN`, and the values 0, 1 and -4.
 *
 * @module
 */

import type { Hole, Token } from "../../../core/machine/line.ts";
import { type CodeBuffer, type Displacement, labelOf, type Line, type Operand, parseOperands } from "../../kit/mod.ts";
import { registerNamed } from "../inline_assembly.ts";
import { JUMP_SIGNS, numberOf, offsetOf } from "../syntax.ts";

/** A label, and an offset from it. */
export type Target = readonly [label: string, offset: number];
export type Value = bigint | Target;

export interface Shaped {
  readonly shape: string;
  readonly values: readonly Value[];
}

function flattened(tokens: readonly Token[]): Exclude<Token, { kind: "group" }>[] {
  return tokens.flatMap((token) => token.kind === "group" ? flattened(token.operands.flat()) : [token]);
}

function filled({ index, holds, modifier }: Hole, operands: readonly Operand[], out: CodeBuffer): [string, ...Value[]] {
  const operand = operands[index];
  switch (holds) {
    case "register":
      return [modifier || "r", BigInt(operand as number)];
    case "address":
      return ["rN", BigInt(operand as number), BigInt(offsetOf(operands[index + 2] as Displacement))];
    case "condition":
      return [JUMP_SIGNS[operand as number]];
    case "block":
      return ["L", [out.names.block(operand as number), 0]];
    case "symbol": {
      const place = operand as Displacement;
      const number = numberOf(place, modifier);
      return number === undefined ? ["L", [labelOf(place, out), place.offset]] : ["N", number];
    }
    default:
      return ["N", operand as bigint];
  }
}

/** Gives the function that fills the line's holes in. `isSymbol` picks the names that a template spells out. */
export function shaperOf(
  line: Line,
  isSymbol: (name: string) => boolean,
): (operands: readonly Operand[], out: CodeBuffer) => Shaped {
  const tokens = flattened([...parseOperands(line.opcode), ...line.operands].flat());
  return (operands, out) => {
    const pieces = tokens.map((token): [string, ...Value[]] => {
      if (token.kind === "hole") return filled(token, operands, out);
      const { kind, text } = token;
      if (kind === "number") return ["N", BigInt(text)];
      if (isSymbol(text)) return ["L", [text, 0]];
      const register = registerNamed(text);
      return register === undefined ? [text] : [text[0], BigInt(register)];
    });
    const shape = pieces.map(([text]) => text).join("").replaceAll(/\)|\+(?=N)/g, "");
    return { shape, values: pieces.flatMap(([, ...values]) => values) };
  };
}
