/**
 * The vocabulary of guards and computed constants.
 *
 * @module
 */

import { bitLength, fitsSigned } from "../support/bits.ts";
import { type Application, type Expression, primitive, type Query, type Variable } from "./term.ts";

type Builder = (...operands: Expression[]) => Application;
type Question = (subject: Variable) => Query;

const query = (question: Query["question"]): Question => (subject) => ({ kind: "query", question, subject });

/** A node's bits, in one lane. */
export const width: Question = query("width");
/** A vector's lanes; zero for a scalar. */
export const lanes: Question = query("lanes");
/** Whether a node is an integer, or a vector of them. */
export const isInteger: Question = query("isInteger");
/** A node's `Op`. */
export const opOf: Question = query("op");
/** How many times a node is used. */
export const uses: Question = query("uses");
/** An unsigned mask of the bits that are surely zero. */
export const knownZeros: Question = query("knownZeros");
/** How many of the top bits surely equal the sign bit, itself included. */
export const signBits: Question = query("signBits");
/** Whether a `symbol` node's definition is in this very library or program. */
export const bindsLocally: Question = query("bindsLocally");
/** Whether no other module can name a `symbol` node's symbol. */
export const isInternal: Question = query("isInternal");
/** Whether a `symbol` node names a function. */
export const isFunction: Question = query("isFunction");
/** Whether a `symbol` node's symbol lies at no short, fixed distance from the code. */
export const isRemote: Question = query("isRemote");
/** The alignment of a `symbol` node's symbol, or of a load's or a store's access. */
export const alignment: Question = query("alignment");
/** Whether a load or a store is neither volatile nor atomic. */
export const isPlain: Question = query("isPlain");
/** Whether a load or a store is atomic. */
export const isAtomic: Question = query("isAtomic");
/** Whether a load reads memory that never changes. */
export const isInvariant: Question = query("isInvariant");
/** Whether a load or a store acquires or releases. */
export const synchronizes: Question = query("synchronizes");
/** A load's or a store's address space. */
export const addressSpace: Question = query("addressSpace");

/** Stops at the first operand that is false, so later ones may rely on earlier ones. */
export const all: Builder = primitive("all", (...values) => values.every((value) => value !== 0n));
/** Whether any operand holds. */
export const either: Builder = primitive("either", (...values) => values.some((value) => value !== 0n));
/** Whether the operand is zero. */
export const isFalse: Builder = primitive("isFalse", (a) => a === 0n);
/** `a === b`. */
export const equal: Builder = primitive("equal", (a, b) => a === b);
/** `a < b`, of unbounded integers. */
export const less: Builder = primitive("less", (a, b) => a < b);
/** `within(value, low, high)`, both included. */
export const within: Builder = primitive("within", (a, low, high) => low <= a && a <= high);
/** `oneOf(value, ...choices)`. */
export const oneOf: Builder = primitive("oneOf", (a, ...choices) => choices.includes(a));
/** `fits(value, bits)`, as a signed number. */
export const fits: Builder = primitive("fits", (a, bits) => fitsSigned(a, Number(bits)));
/** Whether the operand is positive and has one bit set. */
export const isPowerOfTwo: Builder = primitive("isPowerOfTwo", (a) => a > 0n && (a & a - 1n) === 0n);

/** `a + b`, without wrapping. */
export const plus: Builder = primitive("plus", (a, b) => a + b);
/** `a - b`, without wrapping. */
export const minus: Builder = primitive("minus", (a, b) => a - b);
/** `a * b`, without wrapping. */
export const times: Builder = primitive("times", (a, b) => a * b);
/** `a & b`. */
export const bitAnd: Builder = primitive("bitAnd", (a, b) => a & b);
/** `a | b`. */
export const bitOr: Builder = primitive("bitOr", (a, b) => a | b);
/** `a ^ b`. */
export const bitXor: Builder = primitive("bitXor", (a, b) => a ^ b);
/** `a << count`. The count must have been checked. */
export const shiftLeft: Builder = primitive("shiftLeft", (a, count) => a << count);
/** `a >> count`, keeping the sign. The count must have been checked. */
export const shiftRight: Builder = primitive("shiftRight", (a, count) => a >> count);
/** The low bits of a value, read as unsigned. */
export const unsigned: Builder = primitive("unsigned", (a, bits) => BigInt.asUintN(Number(bits), a));
/** The low bits of a value, read as signed. */
export const signed: Builder = primitive("signed", (a, bits) => BigInt.asIntN(Number(bits), a));
/** The place of a positive value's highest bit. */
export const log2: Builder = primitive("log2", (a) => BigInt(bitLength(a) - 1));
