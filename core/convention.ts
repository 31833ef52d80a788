/**
 * A calling convention as data: for each type, the first rule that lists it says where it goes.
 *
 * Values are first cut into parts of legal types: narrow integers are widened, wide ones split.
 * The parts of one wide integer, or of one array, form a group.
 *
 * @module
 */

import type { DagBuilder } from "./dag/builder.ts";
import type { Node } from "./dag/dag.ts";
import type { Form, OperandSpec, Traits } from "./machine/form.ts";
import type { Register, RegisterSet } from "./machine/register.ts";
import type { Lowering } from "./target.ts";
import type { ValueType } from "./value_type.ts";

/** Where an argument stands. */
export interface Situation {
  /** The callee takes unnamed arguments. */
  readonly isVariadic: boolean;
  /** This is one of those. */
  readonly isUnnamed: boolean;
  /** None of the rule's registers is left. */
  readonly isFull: boolean;
}

/** For registers that hold either one value or two of half its size. */
export interface Halves {
  readonly half: ValueType;
  readonly whole: ValueType;
  readonly join: (b: DagBuilder, lower: Node, upper: Node) => Node;
  readonly split: (b: DagBuilder, whole: Node, isUpper: boolean) => Node;
}

/** Which registers some types take. */
export interface ConventionRule {
  readonly types: readonly ValueType[];
  /** Only for an argument with this attribute, such as `sret`. */
  readonly keyword?: string;
  /** If this is false, the next rule is tried. Without any, the part goes on the stack. */
  readonly when?: (situation: Situation) => boolean;
  /** These floats go where integers with their bits would. */
  readonly asIntegers?: boolean;
  /** Taken in order; when none is left the part goes on the stack. Rules that share a list share its count. */
  readonly registers: readonly Register[];
  /** A narrow value then takes the lowest half that is free. */
  readonly halves?: Halves;
  /** A group of these kinds goes in registers whole, or else on the stack whole. A struct is one of up to four like fields. */
  readonly keepsTogether?: readonly ("integer" | "array" | "struct")[];
  /** Unless it has at most so many parts and is the first to reach the stack: it then starts in the registers that are left. */
  readonly splitsUpTo?: number;
  /** A `byval` copy is such a group of words. The callee stores them just below its stack arguments. */
  readonly takesCopies?: boolean;
  /** A group that went on the stack leaves none of these registers for later arguments. */
  readonly exhausts?: boolean;
  /** An unnamed argument of these types goes on the stack. */
  readonly isForNamed?: boolean;
  /** On the stack these are aligned to their size, even beyond the stack's own alignment. */
  readonly alignsToSize?: boolean;
  /** An integer of two parts starts at an even register: any, or an unnamed one. */
  readonly alignsPairs?: boolean | "unnamed";
}

/** What the named parameters of a variadic function have taken. */
export interface NamedUse {
  readonly registers: readonly Register[];
  readonly stackBytes: number;
}

/** How a target's functions take and give values. */
export interface Convention {
  readonly arguments: readonly ConventionRule[];
  /** Results that do not fit are written through a pointer, passed as `sret`. */
  readonly results: readonly ConventionRule[];
  /** A function with an `sret` parameter returns it. */
  readonly returnsResultPointer: boolean;
  /** Stack arguments take a multiple of this many bytes. */
  readonly stackSlotBytes: number;
  readonly stackAlign: number;
  /** How far above the stack pointer they start. */
  readonly stackStart?: number;
  /** Narrower integers travel as this one. */
  readonly widensTo?: ValueType;
  /** Whoever receives a `signext` or `zeroext` value may rely on that. */
  readonly trustsExtension?: boolean;
  /** Such a value is passed as the address of a copy, and returned through memory. */
  readonly isIndirect?: (type: ValueType) => boolean;
  /** What IR may call it besides `ccc`. */
  readonly alias?: string;
  /** Named arguments on the stack take only their own size and alignment. */
  readonly packsStack?: boolean;
  /** Unnamed arguments go on the stack, a lone float as a double, even while registers remain. */
  readonly stacksUnnamed?: boolean;
  readonly clobbers: RegisterSet;
  /** Where a tail call's computed callee waits while the epilogue runs. If an argument is there, the call is no jump. */
  readonly tailCallRegister: Register;
  /** Where a landing pad finds the exception and its selector. */
  readonly exceptionRegisters: readonly [Register, Register];
  /**
   * The instruction for a transfer, given its operands. The callee is operand number `callee`: a symbol
   * if `direct`, else a register.
   */
  readonly call: (
    operands: readonly OperandSpec[],
    traits: Traits,
    callee: number,
    direct: boolean,
    tail: boolean,
  ) => Form;
  readonly return: (operands: readonly OperandSpec[], traits: Traits) => Form;
  /** Why a vector of this type cannot be passed as the function's features demand, if it cannot. */
  readonly obstacleToPassing?: (type: ValueType, lowering: Lowering) => string | undefined;
  /** A hidden argument of variadic calls, given the registers that the others took. */
  readonly variadicCount?: (taken: readonly Register[]) => { readonly register: Register; readonly value: number };
  /** The registers that may hold unnamed arguments, and the type to receive each in. */
  readonly unnamedRegisters: (named: NamedUse) => readonly (readonly [Register, ValueType])[];
  /** Steps a `va_list` over an argument of `count` parts, and gives its address. `onStack` does so given the list's cursor. */
  readonly findUnnamed?: (
    b: DagBuilder,
    list: Node,
    part: ValueType,
    count: number,
    onStack: (cursor: Node) => Node,
  ) => Node;
  /** Saves those registers' values on entry, and gives the function that lowers `va_start`. */
  readonly saveUnnamed: (
    b: DagBuilder,
    values: readonly Node[],
    named: NamedUse,
    lowering: Lowering,
  ) => (list: Node) => void;
}
