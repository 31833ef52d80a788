/**
 * How large input may be. Each limit is far above real use, and keeps time, memory or the stack bounded.
 *
 * @module
 */

import { type Position, refuse } from "../support/refusal.ts";

export interface Limit {
  readonly what: string;
  readonly most: number;
}

export const LIMITS = {
  input: { what: "the size of the input, in characters", most: 500_000_000 },
  bitcode: { what: "the size of bitcode, in bytes", most: 250_000_000 },
  /** Bitcode mentions a part by its number, where text has to repeat it. */
  spelledOut: { what: "the parts of a type or a constant", most: 2 ** 26 },
  nesting: { what: "the nesting of types and constants", most: 256 },
  integerBits: { what: "the width of an integer", most: 65536 },
  integerDigits: { what: "the digits of an integer", most: 20_000 },
  vectorLength: { what: "the length of a vector", most: 4096 },
  vectorBits: { what: "the size of a vector, in bits", most: 2 ** 18 },
  /** Of an aggregate that is passed or returned whole; any other is bound by its size only. */
  valueMembers: { what: "the members of an aggregate value", most: 65536 },
  /** Each takes instructions of its own, at every call. */
  passedParts: { what: "the registers and stack slots that one argument or result takes", most: 2 ** 18 },
  objectBytes: { what: "the size of an object, in bytes", most: 2 ** 48 },
  /** Zero-filled sections take no bytes there, and are not bound by it. */
  sectionBytes: { what: "the size of a section in an object file, in bytes", most: 2 ** 30 },
  alignment: { what: "an alignment", most: 2 ** 30 },
  macroDepth: { what: "the nesting of macros and repetitions in assembly", most: 100 },
  expandedAssembly: { what: "the text that a module's macros and repetitions expand to, in characters", most: 2 ** 24 },
  frameDepth: { what: "how many callers up an intrinsic looks", most: 65535 },
  addressSpace: { what: "the number of an address space", most: 2 ** 24 - 1 },
} as const satisfies Record<string, Limit>;

/** Gives `amount` back, if it is allowed. */
export function within(limit: Limit, amount: number, position: Position): number {
  if (amount > limit.most) refuse(`Past the limit on ${limit.what}, which is ${limit.most}`, position);
  return amount;
}
