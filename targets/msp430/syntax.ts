/**
 * How operands and directives are written.
 *
 * @module
 */

import { type Displacement, NO_REGISTER, plainSyntax, type Register, symbolText, type Syntax } from "../kit/mod.ts";
import { REGISTERS } from "./registers.ts";

/** Flipping the lowest bit gives the opposite. */
// deno-fmt-ignore
export enum Jump { eq, ne, hs, lo, ge, l }

/** Only a source, which has the modifier `from`, can be a bare register or step it. */
export const SYNTAX: Syntax = plainSyntax({
  comment: ";",
  functionAlign: 1,
  hasAbsoluteTables: true,
  directives: { openFrame: () => "", closeFrame: () => "" },
  register: REGISTERS.nameOf,
  condition: (code) => Jump[code],
  address(operands, index, modifier, names): string {
    const base = operands[index] as Register;
    const place = operands[index + 2] as Displacement;
    const offset = place.symbol ? symbolText(place, names) : place.offset;
    if (base === NO_REGISTER) return `&${offset}`;
    if (place.mode === "post") return `@r${base}+`;
    return modifier === "from" && offset === 0 ? `@r${base}` : `${offset}(r${base})`;
  },
});

/** Jumps count words in ten bits. */
export const REACH = 1022;
