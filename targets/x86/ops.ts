/**
 * The operations that custom lowering adds to the DAG, with their meaning.
 *
 * @module
 */

import { defineOp } from "../../core/dag/op.ts";

/** Logic on the bits of floats, without leaving the SSE registers. */
export const FLOAT_AND = defineOp("x86.floatAnd", { commutative: true, evaluate: ([a, b]) => a & b });
export const FLOAT_OR = defineOp("x86.floatOr", { commutative: true, evaluate: ([a, b]) => a | b });
export const FLOAT_XOR = defineOp("x86.floatXor", { commutative: true, evaluate: ([a, b]) => a ^ b });

/** `atomicRmw` for the two operations that have an instruction. */
export const EXCHANGE = defineOp("x86.exchange", { effect: true });
export const EXCHANGE_ADD = defineOp("x86.exchangeAdd", { effect: true });
/** A fence that the hardware's own ordering satisfies, so that it only holds back the compiler. */
export const BARRIER = defineOp("x86.barrier", { effect: true });
