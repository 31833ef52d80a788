/**
 * What the meanings of a machine's instructions are written with. The compiler never loads this.
 *
 * @module
 */

export * as bits from "../../core/meaning/bits.ts";
export { type Bits, NotExpressible } from "../../core/meaning/bits.ts";
export * from "../../core/meaning/meanings.ts";
export { groupIn, holeIn, type Line, type Token, type Tokens, wordOf } from "../../core/machine/line.ts";
