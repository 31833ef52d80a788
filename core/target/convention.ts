/**
 * A calling convention as data.
 *
 * An argument or a result is a list of members: itself, or an aggregate's scalars and vectors. Each member is broken
 * down into parts of the types that registers hold: narrow integers are widened and wide ones split. The first rule
 * that suits a part says where it goes.
 *
 * @module
 */

import type { DagBuilder } from "../dag/builder.ts";
import type { Node } from "../dag/dag.ts";
import type { ValueType } from "../dag/value_type.ts";
import type { Type } from "../ir/type.ts";
import type { Form, OperandSpec, Traits } from "../machine/form.ts";
import type { Register, RegisterSet } from "../machine/register.ts";
import type { Lowering } from "./target.ts";

/** Where a part stands. */
export interface Situation {
  /** The callee takes unnamed arguments. */
  readonly isVariadic: boolean;
  /** This is one of those. */
  readonly isVararg: boolean;
  /** None of the rule's registers is left. */
  readonly isFull: boolean;
  /** The whole argument's type. A call to the runtime library has none. */
  readonly type: Type | undefined;
  readonly members: readonly ValueType[];
  /** The argument is an array, and all its members have one type. */
  readonly isUniformArray: boolean;
  /** The argument's `alignstack`, or zero. */
  readonly askedAlign: number;
  /** How many of the argument's parts come before this one. */
  readonly index: number;
  /** What the part is cut from. */
  readonly member: ValueType;
  /** The member's alignment in memory. */
  readonly align: number;
  /** The type of the member's parts, even where a rule takes them for integers. */
  readonly part: ValueType;
  /** How many parts the member has. */
  readonly count: number;
  /** This is the first of them. */
  readonly isFirst: boolean;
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
  /** These floats are converted to a wider one. */
  readonly extendsTo?: ValueType;
  /** The member's parts are stored one after another, and their address is passed. */
  readonly isIndirect?: boolean;
  /** A part takes the first that is free, and else goes on the stack. */
  readonly registers: readonly Register[];
  /** A narrow value then takes the lowest half that is free. */
  readonly halves?: Halves;
  /**
   * A group of these kinds goes in registers whole, or else on the stack whole and packed: the parts of a wide integer,
   * the first two of any member, or all of the argument's, which must be of one size and travel as the last does.
   */
  readonly keepsTogether?: readonly ("integer" | "pair" | "argument")[];
  /** Unless it has at most so many parts and is the first to reach the stack: it then starts in the registers that are left. */
  readonly splitsUpTo?: number;
  /** A `byval` copy is such a group of words. The callee stores them just below its stack arguments. */
  readonly takesCopies?: boolean;
  /** A group that went on the stack leaves none of these registers for later arguments. */
  readonly exhausts?: boolean;
  /** A member of several parts starts at an even register, and the one that it skips stays empty. */
  readonly alignsPairs?: boolean;
  /** By default the stack aligns a part or a group to its size, up to `stackAlign`. */
  readonly alignOnStack?: (situation: Situation) => number;
}

/**
 * What other compilers for the machine take for its register types, where that differs from the target's legality.
 * `passes/lower/calls/breakdown.ts` has the algorithm.
 */
export interface PartTypes {
  /** Each travels at the start of the narrowest register type that has room for it. */
  readonly extra?: readonly ValueType[];
  /** The vector with more lanes that a short one prefers to one with wider lanes. */
  readonly widened?: (type: ValueType) => ValueType | undefined;
  /** Floats whose vectors are taken for vectors of integers. */
  readonly integerLanes?: readonly ValueType[];
}

/** A register, and the type that it is read or written in. */
export type TypedRegister = readonly [Register, ValueType];

/** A register that a function gives back unchanged. */
export interface Preserved {
  readonly register: Register;
  /** One that fills the register. */
  readonly type: ValueType;
  /** Where the convention's `receive` puts it, if elsewhere. */
  readonly receivedIn?: Register;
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
  readonly partTypes?: PartTypes;
  /** The bits that a narrow float leaves over in a float register are all ones. */
  readonly boxesFloats?: boolean;
  /** A `byval` is passed as the address of a copy in the caller's frame. */
  readonly passesCopiesByAddress?: boolean;
  /** How conventions other than `ccc` differ from it, by their names in IR. `fastcc` and `coldcc` need no entry. */
  readonly variants?: Readonly<Record<string, Partial<Convention> | undefined>>;
  /** The linker's stubs overwrite some argument registers, so a callee that may be in another library is called by address. */
  readonly isLostInStubs?: boolean;
  /** Named arguments on the stack take only their own size and alignment. */
  readonly packsStack?: boolean;
  /** Unnamed arguments go on the stack even while registers remain, and `va_arg` finds a narrow float as a double. */
  readonly stacksVarargs?: boolean;
  readonly clobbers: RegisterSet;
  /** Those of the clobbers that a function must give back unchanged after all, given where its result goes. */
  readonly preserves?: (results: readonly Register[], lowering: Lowering) => readonly Preserved[];
  /** Where a tail call's computed callee waits while the epilogue runs. */
  readonly tailCallRegister: Register;
  /** Where it waits if an argument is there. If there is no such place either, the call is no jump. */
  readonly spareTailCallRegister?: TypedRegister;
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
  /** Code that runs before the prologue, to move values out of registers that the prologue may use. */
  readonly receive?: (operands: readonly OperandSpec[]) => string;
  /** Why a vector of this type cannot be passed as the function's features demand, if it cannot. */
  readonly obstacleToPassing?: (type: ValueType, lowering: Lowering) => string | undefined;
  /** A hidden argument of variadic calls, given the registers that the others took. */
  readonly variadicCount?: (taken: readonly Register[]) => { readonly register: Register; readonly value: number };
  /** Its direct calls can go through the GOT, for a symbol that is bound eagerly. Otherwise a register is called. */
  readonly callsThroughTable?: boolean;
  /** The registers that may hold unnamed arguments, and the type to receive each in. */
  readonly varargRegisters: (named: NamedUse) => readonly TypedRegister[];
  /** Steps a `va_list` over an argument of `count` parts, and gives its address. `onStack` does so given the list's cursor. */
  readonly findVararg?: (
    b: DagBuilder,
    list: Node,
    part: ValueType,
    count: number,
    onStack: (cursor: Node) => Node,
  ) => Node;
  /** Saves those registers' values on entry, and gives the function that lowers `va_start`. */
  readonly saveVarargs: (
    b: DagBuilder,
    values: readonly Node[],
    named: NamedUse,
    lowering: Lowering,
  ) => (list: Node) => void;
}
