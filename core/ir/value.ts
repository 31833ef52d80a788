/**
 * What an instruction's operands can be.
 *
 * @module
 */

import type { Flags } from "../dag/flags.ts";
import type { Global } from "./module.ts";
import type { Type } from "./type.ts";

/** An argument, or an instruction's result. One object stands for all its mentions. */
export interface Local {
  readonly kind: "local";
  readonly type: Type;
  /** Below the body's `localCount`. */
  readonly index: number;
}

export interface ScalarConstant {
  readonly kind: "scalar";
  /** An integer or a float type. */
  readonly type: Type;
  /** The bit pattern, read as a signed number of the type's width: `true` is -1. */
  readonly value: bigint;
}

/** `zero` is both `null` and `zeroinitializer`. */
export interface BlankConstant {
  readonly kind: "zero" | "undef" | "poison";
  readonly type: Type;
}

/** A struct, an array or a vector, member by member. */
export interface AggregateConstant {
  readonly kind: "aggregate";
  readonly type: Type;
  readonly members: readonly Constant[];
}

/** An array of `i8`, written `c"..."`. */
export interface BytesConstant {
  readonly kind: "bytes";
  readonly type: Type;
  readonly bytes: Uint8Array;
}

export interface GlobalAddress {
  readonly kind: "global";
  readonly type: Type;
  readonly global: Global;
}

export interface BlockAddress {
  readonly kind: "blockaddress";
  readonly type: Type;
  readonly function: Global;
  /** The block's `name`. */
  readonly block: string;
}

/** An instruction over constants, worked out by the compiler or the linker. */
export interface ConstantExpression {
  readonly kind: "expression";
  readonly type: Type;
  readonly operation: Operation;
}

/** A value that is known before the program runs. */
export type Constant =
  | ScalarConstant
  | BlankConstant
  | AggregateConstant
  | BytesConstant
  | GlobalAddress
  | BlockAddress
  | ConstantExpression;

/** A metadata argument of an intrinsic. Only a string is kept, be it bare or a tuple's one member. */
export interface MetadataValue {
  readonly kind: "metadata";
  readonly type: Type;
  readonly text: string | undefined;
}

export interface InlineAssembly {
  readonly kind: "asm";
  readonly type: Type;
  readonly template: string;
  readonly constraints: string;
  readonly sideEffects: boolean;
  /** It may call, so the stack must be aligned as for a call. */
  readonly alignsStack: boolean;
  readonly intelDialect: boolean;
}

/** Whatever can be an operand. */
export type Value = Local | Constant | MetadataValue | InlineAssembly;

export type BinaryOpcode =
  | "add"
  | "sub"
  | "mul"
  | "udiv"
  | "sdiv"
  | "urem"
  | "srem"
  | "shl"
  | "lshr"
  | "ashr"
  | "and"
  | "or"
  | "xor"
  | "fadd"
  | "fsub"
  | "fmul"
  | "fdiv"
  | "frem";

/** The instructions that convert a value. */
export type CastOpcode =
  | "trunc"
  | "zext"
  | "sext"
  | "fptrunc"
  | "fpext"
  | "fptoui"
  | "fptosi"
  | "uitofp"
  | "sitofp"
  | "ptrtoint"
  | "inttoptr"
  | "bitcast"
  | "addrspacecast";

/** A computation without effects. Instructions and constant expressions share it. */
export interface Operation {
  readonly opcode:
    | BinaryOpcode
    | CastOpcode
    | "fneg"
    | "freeze"
    | "icmp"
    | "fcmp"
    | "select"
    | "getelementptr"
    | "extractelement"
    | "insertelement"
    | "shufflevector"
    | "extractvalue"
    | "insertvalue";
  /** The result's type. */
  readonly type: Type;
  /** In the order of the text. A shuffle has its two vectors here. */
  readonly operands: readonly Value[];
  readonly flags: Flags;
  /**
   * A comparison's `Condition`, a shuffle's mask (-1 for any lane), or the path to an aggregate's member. A select may
   * have its two values' weights, which are equal if it is `!unpredictable`.
   */
  readonly indices: readonly number[];
  /** The type that `getelementptr` steps through. */
  readonly sourceType: Type | undefined;
}
