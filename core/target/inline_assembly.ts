/**
 * What a target says about inline assembly: its constraint letters, its registers' names, and how
 * operands are written.
 *
 * @module
 */

import type { ValueType } from "../dag/value_type.ts";
import type { Register } from "../machine/register.ts";

export interface InRegister {
  readonly kind: "register";
  readonly bank: number;
  /** The registers that will do; by default, any of the bank's. */
  readonly among?: readonly Register[];
  /** For an output that is a condition: the template that sets operand `index` to it, after the template. */
  readonly setBy?: (index: number) => string;
}

/** One place that a constraint allows. A symbol goes in a register if it may, unless it `isPreferred`. */
export type Allowed =
  | InRegister
  | { readonly kind: "memory" }
  | { readonly kind: "constant"; readonly accepts: (value: bigint) => boolean }
  | { readonly kind: "symbol"; readonly isPreferred: boolean };

/** An operand in its place. `index` is the form's operand: for memory, the register with the address. */
export type PlacedOperand =
  | {
    readonly kind: "register";
    readonly index: number;
    readonly bank: number;
    readonly bits: number;
    /** `NO_REGISTER` if the allocator chooses. */
    readonly fixed: Register;
  }
  | { readonly kind: "memory" | "symbol"; readonly index: number }
  | { readonly kind: "constant"; readonly value: bigint };

/** How a target reads inline assembly's constraints, and spells its operands. */
export interface AssemblyRules {
  /** The places that a constraint allows: a letter, or a name in braces such as `{eax}`. */
  readonly allowedBy: (code: string) => readonly Allowed[] | undefined;
  /** What it costs to clobber this: a register, nothing, or as much of a frame as a call needs. */
  readonly clobbered: (name: string) => Register | "nothing" | "call" | undefined;
  /** As a template writes it; `undefined` if the modifier does not apply. */
  readonly spell: (operand: PlacedOperand, modifier: string, isIntel: boolean) => string | undefined;
  /** What an integer in a register is read as, where a narrower type promises something of its spare bits. */
  readonly word?: ValueType;
  /** The directives that enter and leave Intel's syntax, if the target has it. */
  readonly intel?: readonly [string, string];
}

/** What a constraint letter allows if it stands for an operand in memory. */
export const IN_MEMORY: Allowed = { kind: "memory" };

/** What a constraint letter allows if it stands for some constants. */
export function constantIf(accepts: (value: bigint) => boolean): readonly Allowed[] {
  return [{ kind: "constant", accepts }];
}

/** The letters that mean the same on every machine. */
export function commonLetters(general: InRegister, float: InRegister): Record<string, readonly Allowed[]> {
  const number = constantIf(() => true);
  const symbol: Allowed = { kind: "symbol", isPreferred: false };
  return {
    r: [general],
    p: [general],
    m: [IN_MEMORY],
    o: [IN_MEMORY],
    n: number,
    s: [symbol],
    i: [...number, symbol],
    g: [...number, general, IN_MEMORY],
    X: [...number, { kind: "symbol", isPreferred: true }, general, float, IN_MEMORY],
  };
}
