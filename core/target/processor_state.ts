/**
 * The registers that only intrinsics reach: the floating-point environment, counters and the thread pointer.
 *
 * @module
 */

import type { DagBuilder } from "../dag/builder.ts";
import type { Condition } from "../dag/condition.ts";
import type { Node } from "../dag/dag.ts";
import type { Op } from "../dag/op.ts";
import type { ValueType } from "../dag/value_type.ts";
import type { Lowering } from "./target.ts";

/** A control or status register of the floating-point unit. Its value is an `i32`. */
export interface FloatRegister {
  /** How many of its low bits mean something. */
  readonly bits: number;
  /** Its value when a program starts. */
  readonly initial: number;
  /** The mask of the bits that control operations. The others report on them. */
  readonly modes: number;
  /** The field with the rounding mode. Its `codes` are in the order of C's `FLT_ROUNDS`, toward zero first. */
  readonly rounding?: { readonly at: number; readonly bits: number; readonly codes: readonly number[] };
  /** Reads it, as an effect. */
  readonly read: (b: DagBuilder) => Node;
  /** Writes it, with a form that `writesFlags`, so that machine CSE merges no comparisons across it. */
  readonly write: (b: DagBuilder, value: Node) => void;
}

/** The whole environment as bytes in memory. */
export interface SavedEnvironment {
  readonly bytes: number;
  readonly save: (b: DagBuilder, address: Node) => void;
  readonly restore: (b: DagBuilder, address: Node) => void;
  readonly reset: (b: DagBuilder) => void;
}

/**
 * Rounding modes and exception flags. A constrained operation is selected by the patterns of the ordinary one, so where
 * that is `legal`, they must round in the current mode and raise just the exceptions that IEEE 754 asks for.
 */
export interface FloatEnvironment {
  /** In the order in which C's `fenv_t` has them. */
  readonly registers: readonly FloatRegister[];
  /** Set if the environment is more than its registers. */
  readonly saved?: SavedEnvironment;
  /** The operations whose patterns hide an exception. The math library does them instead. */
  readonly silenced?: readonly Op[];
  /** The patterns for `<` and `<=` raise the invalid exception for any NaN. Otherwise all comparisons are quiet. */
  readonly orderingSignals?: boolean;
  /** A result underflows only if it is still tiny after rounding. */
  readonly roundsBeforeUnderflow?: boolean;
  /** Compares two `float`s or `double`s, only to raise the invalid exception if either is a NaN. */
  readonly signalUnordered?: (b: DagBuilder, left: Node, right: Node) => void;
  /** Does an operation as effects, where the target has instructions for it although it is not `legal`. */
  readonly operate?: (b: DagBuilder, op: Op, type: ValueType, operands: readonly Node[]) => Node | undefined;
  /** Compares two vectors, as effects, and gives a mask. With `undefined`, they are compared lane by lane. */
  readonly compareVectors?: (
    b: DagBuilder,
    condition: Condition,
    operands: readonly Node[],
    signals: boolean,
  ) => Node | undefined;
}

/** What a processor keeps besides the registers that hold values. */
export interface ProcessorState {
  /** Without it, floats always round to nearest, and raise no exceptions. */
  readonly floats?: FloatEnvironment;
  /** Why all that depends on the environment is refused, if it is. */
  readonly obstacleToFloats?: string;
  /** Reads an `i64` for `llvm.readcyclecounter`, which otherwise gives zero. */
  readonly cycleCounter?: (b: DagBuilder) => Node;
  /** Reads an `i64` for `llvm.readsteadycounter`, which otherwise gives zero. */
  readonly steadyCounter?: (b: DagBuilder) => Node;
  /** Reads the address that the running thread's own storage is found from. */
  readonly threadPointer?: (b: DagBuilder) => Node;
  /** Reads a system register in which a kernel may keep an address, or gives `undefined` if it has none of that name. */
  readonly taskPointer?: (b: DagBuilder, register: string) => Node | undefined;
  /** Lets the processor run code that was stored between the two addresses. By default, `__clear_cache` does. */
  readonly clearCache?: (b: DagBuilder, range: readonly Node[], lowering: Lowering) => void;
}
