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

export interface ConventionRule {
  readonly types: readonly ValueType[];
  /** Only for an argument with this attribute, such as `sret`. */
  readonly keyword?: string;
  /** Taken in order; when none is left the part goes on the stack. Rules that share a list share its count. */
  readonly registers: readonly Register[];
  /** A group of these kinds goes in registers whole, or else on the stack whole. */
  readonly keepsTogether?: readonly ("integer" | "array")[];
  /** A group that went on the stack leaves none of these registers for later arguments. */
  readonly exhausts?: boolean;
  /** An unnamed argument of these types goes on the stack. */
  readonly isForNamed?: boolean;
  /** On the stack these are aligned to their size, even beyond the stack's own alignment. */
  readonly alignsToSize?: boolean;
  /** An integer of two parts starts at an even register. */
  readonly alignsPairs?: boolean;
}

/** What the named parameters of a variadic function have taken. */
export interface NamedUse {
  readonly registers: readonly Register[];
  readonly stackBytes: number;
}

export interface Convention {
  readonly arguments: readonly ConventionRule[];
  /** Results that do not fit are written through a pointer, passed as `sret`. */
  readonly results: readonly ConventionRule[];
  /** A function with an `sret` parameter returns it. */
  readonly returnsResultPointer: boolean;
  /** Stack arguments take a multiple of this many bytes. */
  readonly stackSlotBytes: number;
  readonly stackAlign: number;
  /** Named arguments on the stack take only their own size and alignment. */
  readonly packsStack?: boolean;
  /** Unnamed arguments go on the stack, a lone float as a double, even while registers remain. */
  readonly stacksUnnamed?: boolean;
  readonly clobbers: RegisterSet;
  /** Where a tail call's computed callee waits while the epilogue runs. */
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
