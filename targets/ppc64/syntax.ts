/**
 * How operands are written.
 *
 * @module
 */

import {
  type Displacement,
  NO_REGISTER,
  type Operand,
  plainSyntax,
  type Register,
  symbolText,
  type Syntax,
} from "../kit/mod.ts";
import { numberOf } from "./registers.ts";

/** A condition is one of cr0's four bits, times two, plus one if it must be clear. */
// deno-fmt-ignore
export enum Test { lt, ge, gt, le, eq, ne, un, nu }

/** The modifier `bit` asks for the number of a condition's bit, and `rotation` for what brings that to the lowest place. */
export function bitOf(test: Test, modifier: string): number {
  return (test >> 1) + Number(modifier === "rotation");
}

/** The registers of the X form, whose first may be the number zero. */
export function indexedPair(operands: readonly Operand[], at: number): [first: number, second: number] {
  const [base, index] = [operands[at], operands[at + 1]] as Register[];
  return index === NO_REGISTER ? [0, base] : [base, index];
}

/** A symbol's modifier is its operators, such as `toc@ha`. An address with the modifier `x` has the X form. */
export const SYNTAX: Syntax = plainSyntax({
  comment: "#",
  functionAlign: 4,
  leastFunctionAlign: 2,
  register: (register, modifier) => `${numberOf(register, modifier)}`,
  condition: (test, modifier) => modifier === "" ? Test[test] : `${bitOf(test, modifier)}`,
  symbol: (target, modifier, names) => symbolText(target, names) + (modifier && `@${modifier}`),
  table: (label, modifier) => `${label}@${modifier}`,
  address(operands, at, modifier, names): string {
    if (modifier === "x") return indexedPair(operands, at).join(", ");
    const place = operands[at + 2] as Displacement;
    return `${place.mode ? `${symbolText(place, names)}@${place.mode}` : place.offset}(${operands[at]})`;
  },
  directives: { threadOffset: (name, bias) => `\t.quad\t${name}@DTPREL+${bias}\n` },
});
