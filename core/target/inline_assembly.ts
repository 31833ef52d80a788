/**
 * What a target says about inline assembly: its constraint letters, its registers' names, and how
 * operands are written.
 *
 * @module
 */

import type { ValueType } from "../dag/value_type.ts";
import type { Form } from "../machine/form.ts";
import type { Register, RegisterClass } from "../machine/register.ts";

export type RegisterPair = readonly [first: Register, second: Register];

export interface InRegister {
  readonly kind: "register";
  readonly bank: number;
  /** The registers that will do; by default, any of the bank's. */
  readonly among?: readonly Register[];
  /** Limits it to some of the types that the bank has room for. */
  readonly holds?: (type: ValueType) => boolean;
  /** The class that will do, given that of the operand's type, if it has fewer registers. */
  readonly narrowed?: (registers: RegisterClass) => RegisterClass;
  /** The pairs that will do for a value of two words. The first of each takes the word at the lower address. */
  readonly pairs?: readonly RegisterPair[];
  /** Is handed on to `spell`, where the constraint decides how the register is written. */
  readonly modifier?: string;
  /** For an output that is a condition: the template that sets operand `index` to it, after the template. */
  readonly setBy?: (index: number) => string;
}

/** A place in a stack of registers: so far from its top, or without a `depth`, anywhere. */
export interface OnStack {
  readonly kind: "stacked";
  readonly depth?: number;
}

/** Registers that form a stack, as x87's do. It is empty outside inline assembly, and the allocator does not know it. */
export interface RegisterStack {
  /** What it holds. Narrower floats are extended to this. */
  readonly type: ValueType;
  /** How many values inline assembly may have there at once. */
  readonly room: number;
  /** Operands: the value. */
  readonly push: Form;
  /** Operands: the result. */
  readonly pop: Form;
  /** Pops a value that nobody wants. */
  readonly drop: Form;
  readonly spell: (depth: number, isIntel: boolean) => string;
}

/**
 * One place that a constraint allows. An `address` is written as the memory that it points to. A symbol goes in a register
 * if it may, unless it `isPreferred`.
 */
export type Allowed =
  | InRegister
  | OnStack
  | { readonly kind: "memory" | "address" }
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
    /** That of its constraint. */
    readonly modifier?: string;
    /** The form's operand for the second register of a pair. */
    readonly second?: number;
  }
  | {
    readonly kind: "memory" | "symbol";
    readonly index: number;
    /** The number of the separate space that the memory is in, if it is in one. */
    readonly space?: number;
  }
  | { readonly kind: "constant"; readonly value: bigint };

/** How a target reads inline assembly's constraints, and spells its operands. */
export interface AssemblyRules {
  /** The places that a constraint allows: a letter, or a name in braces such as `{eax}`. */
  readonly allowedBy: (code: string) => readonly Allowed[] | undefined;
  /** What it costs to clobber this: a register, even a reserved one; nothing; or as much of a frame as a call needs. */
  readonly clobbered: (name: string) => Register | "nothing" | "call" | undefined;
  /** The classes that are allocated although no type has them. Their registers can be clobbered, but take no operand. */
  readonly otherClasses?: readonly RegisterClass[];
  /** As a template writes it; `undefined` if the modifier does not apply. */
  readonly spell: (operand: PlacedOperand, modifier: string, isIntel: boolean) => string | undefined;
  /** What an integer in a register is read as, where a narrower type promises something of its spare bits. */
  readonly word?: ValueType;
  /** A float in a wider register has all ones above it. */
  readonly boxesFloats?: boolean;
  /** The registers that can point to an operand in memory, given the class of pointers, if not all can. */
  readonly addresses?: (registers: RegisterClass) => RegisterClass;
  /** The modifiers under which memory that is a symbol's is written as that symbol, and not through a register. */
  readonly symbolModifiers?: readonly string[];
  readonly stack?: () => RegisterStack;
  /** The text that reads a special register into operand 0, or writes it from that operand or from a `constant`. */
  readonly specialRegister?: (name: string, isWritten: boolean, constant: bigint | undefined) => string | undefined;
  /** The directives that go before and after the program's text, where that expects other modes than ours does. */
  readonly around?: readonly [string, string];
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
    p: [{ kind: "address" }],
    m: [IN_MEMORY],
    o: [IN_MEMORY],
    V: [IN_MEMORY],
    n: number,
    s: [symbol],
    i: [...number, symbol],
    g: [...number, general, IN_MEMORY],
    X: [...number, { kind: "symbol", isPreferred: true }, general, float, IN_MEMORY],
  };
}
