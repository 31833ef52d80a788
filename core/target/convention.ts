/**
 * A calling convention as data.
 *
 * An argument or a result is a list of members: itself, or an aggregate's scalars and vectors. Each member is broken
 * down into parts of the types that registers hold: narrow integers are widened and wide ones split. The first rule
 * that suits a part says where it goes. _Varargs_ are the arguments that match a `...`, which C calls unnamed.
 *
 * @module
 */

import type { DagBuilder } from "../dag/builder.ts";
import type { Node } from "../dag/dag.ts";
import type { ValueType } from "../dag/value_type.ts";
import type { DataLayout } from "../ir/layout.ts";
import type { Type } from "../ir/type.ts";
import type { Form, OperandSpec, Traits } from "../machine/form.ts";
import type { RegisterFile } from "../machine/machine.ts";
import type { Register, RegisterSet } from "../machine/register.ts";
import type { CallTracking } from "./hardening.ts";
import type { Lowering } from "./target.ts";

/** What a convention's rule can ask about one part of an argument or a result. */
export interface Situation {
  /** The callee takes varargs. */
  readonly isVariadic: boolean;
  /** The argument is a vararg. */
  readonly isVararg: boolean;
  /** None of the rule's registers is left. */
  readonly isFull: boolean;
  /** Whether the earlier arguments have left this register free. */
  readonly isFree: (register: Register) => boolean;
  /** The whole argument's type. A call to the runtime library has none. */
  readonly type: Type | undefined;
  /** The types of all the argument's scalars and vectors. */
  readonly members: readonly ValueType[];
  /** The argument is an array, and all its members have one type. */
  readonly isUniformArray: boolean;
  /** The argument's `alignstack`, or zero. */
  readonly askedAlign: number;
  /** How many of the argument's parts come before this one. */
  readonly index: number;
  /** The type of the scalar or vector that the part is cut from. */
  readonly member: ValueType;
  /** The member's alignment in memory. */
  readonly align: number;
  /** The type of the member's parts, even where a rule takes them for integers. */
  readonly part: ValueType;
  /** How many parts the member has. */
  readonly count: number;
  /** The part is its member's first. */
  readonly isFirst: boolean;
}

/**
 * Says that a rule's parts go by position. Each takes the next slot of one area that has room for them all, and goes in
 * the register that stands for that slot, if there is one. The rule lists one for each slot, from the area's start on.
 */
export interface Positional {
  /** The size of the rule's slots. */
  readonly bytes: number;
  /** What a register holds. If it is wider than a slot, it is listed for each of its slots, and has them in memory order. */
  readonly type: ValueType;
}

/** The parts of one member, and their registers. Without those, they lie packed on the stack. */
export interface PlacedMember {
  readonly type: ValueType;
  readonly count: number;
  readonly registers?: readonly Register[];
}

/** Which registers some types take. */
export interface ConventionRule {
  /** The types of the parts that the rule is for. */
  readonly types: readonly ValueType[];
  /** Limits the rule to arguments with this attribute, such as `sret`. */
  readonly keyword?: string;
  /** Limits the rule to the parts of which it holds. A part that suits no rule goes on the stack. */
  readonly when?: (situation: Situation) => boolean;
  /** The rule's floats go where integers with their bits would, and its vectors go as words. */
  readonly asIntegers?: boolean;
  /** The wider float that the rule's floats are converted to. */
  readonly extendsTo?: ValueType;
  /** The member's parts are stored one after another, and their address is passed. */
  readonly isIndirect?: boolean;
  /** With `isIndirect`: each part has an address of its own. */
  readonly addressesEachPart?: boolean;
  /**
   * A part takes the first of these registers that is free, and else goes on the stack. The list may have registers of
   * several widths, which overlap: a part then takes only those that are as wide as its class's.
   */
  readonly registers: readonly Register[];
  /** Set if a part's position picks its register. `alignOnStack` then aligns its slot, and no groups are formed. */
  readonly positional?: Positional;
  /** Taking one of the rule's registers puts the one at the same index here out of use. */
  readonly shadows?: readonly Register[];
  /**
   * A group of these kinds goes in registers whole, or else on the stack whole and packed: the parts of a wide integer,
   * the first two of any member, or all of the argument's, which must be of one size and travel as the last does.
   */
  readonly keepsTogether?: readonly ("integer" | "pair" | "argument")[];
  /**
   * An exception to `keepsTogether`: a group of at most so many parts starts in the registers that are left and goes on
   * on the stack, if nothing is on the stack yet.
   */
  readonly splitsUpTo?: number;
  /**
   * A `byval` copy is passed as a group of words in the rule's registers. The callee stores them just below its stack
   * arguments.
   */
  readonly takesCopies?: boolean;
  /** Such a copy skips registers to keep its alignment, but only up to so many bytes of that. */
  readonly copiesAlignUpTo?: number;
  /** A `byval` is passed as the address of a copy, for as long as one of the rule's registers is free. */
  readonly takesCopyAddresses?: boolean;
  /** Once a group has gone on the stack, no later argument gets any of the rule's registers. */
  readonly exhausts?: boolean;
  /** A member of several parts starts at an even register, and the one that it skips stays empty. */
  readonly alignsPairs?: boolean;
  /**
   * Places all of a value's members at once, for a convention that cuts them by where they land. A list with such a rule
   * has no other. `earlier` is what the values before this one have taken.
   */
  readonly placesWhole?: (
    members: readonly ValueType[],
    earlier: Omit<NamedUse, "position">,
    isVariadic: boolean,
  ) => PlacedMember[];
  /** What a part is on the stack, if only its first lanes go there. */
  readonly typeOnStack?: (situation: Situation) => ValueType;
  /** How many bytes a part takes on the stack. By default it is its size, rounded up to a power of two. */
  readonly bytesOnStack?: number;
  /** The alignment of a part or a group on the stack. By default it is its size, up to `stackAlign`. */
  readonly alignOnStack?: (situation: Situation) => number;
}

/**
 * What other compilers for the machine take for its register types, where that differs from the target's legality.
 * `passes/lower/calls/breakdown.ts` has the algorithm.
 */
export interface PartTypes {
  /**
   * Types that other compilers have registers for and the target lacks. Each travels at the start of the narrowest
   * register type that has room for it.
   */
  readonly extra?: readonly ValueType[];
  /** The vector with more lanes that a short one prefers to one with wider lanes. */
  readonly widened?: (type: ValueType) => ValueType | undefined;
  /** The parts of a member that is an exception to the algorithm. A vector with other lanes takes its bits as they are. */
  readonly exception?: (member: ValueType) => { readonly type: ValueType; readonly count: number } | undefined;
  /** Whether a vector that is no part type goes as the words that it has in memory, and not lane by lane. */
  readonly goesInWords?: (type: ValueType) => boolean;
  /** Floats whose vectors are taken for vectors of integers. */
  readonly integerLanes?: readonly ValueType[];
}

/** A register, and the type that it is read or written in. */
export type TypedRegister = readonly [Register, ValueType];

/** A register that a function gives back unchanged. */
export interface Preserved {
  readonly register: Register;
  /** A type that fills the register. */
  readonly type: ValueType;
  /** Where the convention's `receive` code puts the register's value, if it moves it. */
  readonly receivedIn?: Register;
}

/** What the named parameters of a variadic function have taken. */
export interface NamedUse {
  readonly registers: readonly Register[];
  readonly stackBytes: number;
  /** Where the slots of `positional` rules end, from the start of their area. */
  readonly position: number;
}

/** How a convention differs from the one that it is derived from. */
export type Variant = (base: Convention) => Partial<Convention>;

/**
 * Variants by their names in IR. A few more names amend whichever convention a function or a call has: the attributes
 * `no_caller_saved_registers` and `no_callee_saved_registers`, `swifterror` and `nest` for a function with such a parameter,
 * `scalable` for one that takes or gives scalable vectors, `returns_twice` for a call with that attribute under register windows, and `tailcallopt` for what that option does to `fastcc`.
 */
export type Variants = Readonly<Record<string, Variant | undefined>>;

/** How a target's functions take and give values. */
export interface Convention {
  /** The rules for arguments. The first that suits a part applies. */
  readonly arguments: readonly ConventionRule[];
  /** The rules for results. Results that do not fit in registers are written through a pointer, passed as `sret`. */
  readonly results: readonly ConventionRule[];
  /** A function with an `sret` parameter returns it. */
  readonly returnsResultPointer: boolean;
  /** Stack arguments take a multiple of this many bytes. */
  readonly stackSlotBytes: number;
  /** What the stack pointer is a multiple of at a call. */
  readonly stackAlign: number;
  /** How many bytes above the stack pointer the stack arguments start. */
  readonly stackStart?: number;
  /** How far below `stackStart` the area of `positional` rules starts. The callee owns all of it. */
  readonly homeBytes?: number;
  /** On a machine with register windows, the rules name registers as a caller does. This gives a callee's name for one. */
  readonly inWindow?: (register: Register) => Register;
  /** The callee may overwrite the bytes before `stackStart`, so each call needs room for them. */
  readonly calleeOwnsStart?: boolean;
  /**
   * How many bytes a callee takes off the stack, given those of its arguments, unless it is variadic. Any two answers
   * must differ by a multiple of `stackAlign`. Such functions can jump to each other with any arguments.
   */
  readonly poppedBytes?: (stackBytes: number) => number;
  /**
   * How many bytes of its arguments a callee takes off the stack as it returns, given all their bytes, and whether they
   * start with an `sret` pointer. Unlike with `poppedBytes`, no tail call moves them: it needs a callee that pops as many.
   * The target's frame must take them back after each call that has `popsBytes`.
   */
  readonly droppedBytes?: (stackBytes: number, startsWithResultPointer: boolean) => number;
  /** The attributes that move an argument on other machines and mean nothing here, such as `inreg`. */
  readonly ignoredKeywords?: readonly string[];
  /** The type that narrower integers are passed as. */
  readonly widensTo?: ValueType;
  /** Whoever receives a `signext` or `zeroext` value may rely on its having been extended. */
  readonly trustsExtension?: boolean;
  /** The types that values are broken down into, where they are not the target's legal ones. */
  readonly partTypes?: PartTypes;
  /** The bits that a narrow float leaves over in a float register are all ones. */
  readonly boxesFloats?: boolean;
  /** The alignment of a `byval` that gives none, if that is not its type's. */
  readonly alignOfCopy?: (type: Type, layout: DataLayout) => number;
  /** Set if a `byval`'s copy takes no whole slots, but only its own alignment, and its size or `leastBytes`. */
  readonly packsCopies?: { readonly leastBytes: number };
  /** A `byval` is passed as the address of a copy in the caller's frame. */
  readonly passesCopiesByAddress?: boolean;
  /** How conventions other than `ccc` differ from it, by their names in IR. `fastcc` and `coldcc` need no entry. */
  readonly variants?: Readonly<Record<string, Partial<Convention> | undefined>>;
  /** The variants that few programs use. This is called only when one is wanted, so it may load them on demand. */
  readonly rareVariants?: () => Variants;
  /** The linker's stubs overwrite some argument registers, so a callee that may be in another library is called by address. */
  readonly isLostInStubs?: boolean;
  /**
   * The linker's stubs read a register that an epilogue overwrites. So a call to what may be in another library is no
   * jump, unless that is promised, and then it goes by address.
   */
  readonly stubsNeedFrame?: boolean;
  /**
   * Even the runtime's helpers take their arguments on the stack, and would overwrite another call's. So those are stored
   * once all are computed, the last first, and a large `byval` is copied by a loop.
   */
  readonly stacksHelperArguments?: boolean;
  /** Named arguments on the stack take only their own size and alignment. */
  readonly packsStack?: boolean;
  /** Varargs go on the stack even while registers remain, and `va_arg` finds a narrow float as a double. */
  readonly stacksVarargs?: boolean;
  /** The registers that a call may overwrite: the caller-saved ones. */
  readonly clobbers: RegisterSet;
  /** How a function's use of registers differs from the machine's usual one: above all, which its frame saves. */
  readonly registers?: Partial<RegisterFile>;
  /** The registers that a function must give back unchanged although no frame saves them, given where its result goes. */
  readonly preserves?: (results: readonly Register[], lowering: Lowering) => readonly Preserved[];
  /** Where a tail call's computed callee waits while the epilogue runs. */
  readonly tailCallRegister: Register;
  /**
   * Where a tail call's computed callee waits if an argument is in `tailCallRegister`. Without a free place, the call
   * is no jump.
   */
  readonly spareTailCallRegister?: TypedRegister;
  /**
   * Where callees pop, a computed callee that has no register can wait just below its arguments. This instruction pops
   * those `stackAlign` bytes and jumps, given the arguments' registers.
   */
  readonly jumpThroughStack?: (operands: readonly OperandSpec[], traits: Traits) => Form;
  /** A register that stands for another in calls, but that an epilogue overwrites. A call that uses it is no jump. */
  readonly lostInEpilogue?: Register;
  /** Where a landing pad finds the exception and its selector. */
  readonly exceptionRegisters: readonly [Register, Register];
  /**
   * The instruction for a call or a tail call, given its operands. The callee is operand number `callee`: a symbol if
   * `direct`, else a register. Only a target that tracks branches is given `tracking`.
   */
  readonly call: (
    operands: readonly OperandSpec[],
    traits: Traits,
    callee: number,
    direct: boolean,
    tail: boolean,
    tracking?: CallTracking,
  ) => Form;
  /** The instruction that returns, given the registers that hold the result. */
  readonly return: (operands: readonly OperandSpec[], traits: Traits) => Form;
  /** Code that runs before the prologue, to move values out of registers that the prologue may use. */
  readonly receive?: (operands: readonly OperandSpec[]) => string;
  /** Why a vector of this type cannot be passed as the function's features demand, if it cannot. */
  readonly obstacleToPassing?: (type: ValueType, lowering: Lowering) => string | undefined;
  /** Why a scalar of this type, or a vector of such, cannot be passed or returned, if it cannot. */
  readonly obstacleToScalar?: (type: ValueType, isResult: boolean) => string | undefined;
  /** A hidden argument of variadic calls, given the registers that the others took. */
  readonly variadicCount?: (taken: readonly Register[]) => { readonly register: Register; readonly value: number };
  /** The integer register in which a variadic call passes a float register's bits as well. */
  readonly variadicTwin?: (register: Register) => Register | undefined;
  /** No function of this convention can be variadic. */
  readonly lacksVarargs?: boolean;
  /** The size of a `va_list` in this convention's functions, if it is not the ABI's. */
  readonly vaListBytes?: number;
  /** The registers that a `musttail` call hands on for its `...`, if they are not just the `varargRegisters`. */
  readonly forwardedRegisters?: (named: NamedUse) => readonly TypedRegister[];
  /**
   * A direct call can go through the GOT, for a symbol that is bound eagerly. Without this, the address is loaded and a
   * register is called.
   */
  readonly callsThroughTable?: boolean;
  /** The registers that may hold varargs, and the type to receive each in. */
  readonly varargRegisters: (named: NamedUse) => readonly TypedRegister[];
  /** Steps a `va_list` over an argument of `count` parts, and gives its address. `onStack` does so given the list's cursor. */
  readonly findVararg?: (
    b: DagBuilder,
    list: Node,
    part: ValueType,
    count: number,
    onStack: (cursor: Node) => Node,
  ) => Node;
  /**
   * The same for an array of one type, if the rules keep that together. It gives each member's address, as `onStack`
   * does, or else `undefined`.
   */
  readonly findVarargBlock?: (
    b: DagBuilder,
    list: Node,
    part: ValueType,
    count: number,
    onStack: (cursor: Node) => readonly Node[],
  ) => readonly Node[] | undefined;
  /** Saves the values of the `varargRegisters` on entry, and gives the function that lowers `va_start`. */
  readonly saveVarargs: (
    b: DagBuilder,
    values: readonly Node[],
    named: NamedUse,
    lowering: Lowering,
  ) => (list: Node) => void;
}
