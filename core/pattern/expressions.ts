/**
 * The vocabulary of guards and computed constants.
 *
 * @module
 */

import { bitLength, fitsSigned } from "../bits.ts";
import { type Application, type Expression, primitive, type Query, type Variable } from "./term.ts";

type Builder = (...operands: Expression[]) => Application;

const query = (question: Query["question"]) => (subject: Variable): Query => ({ kind: "query", question, subject });

/** Of one lane. */
export const width = query("width");
export const lanes = query("lanes");
export const isInteger = query("isInteger");
export const opOf = query("op");
export const uses = query("uses");
/** An unsigned mask of the bits that are surely zero. */
export const knownZeros = query("knownZeros");
/** How many of the top bits surely equal the sign bit, itself included. */
export const signBits = query("signBits");
/** Of a `symbol` node. */
export const bindsLocally = query("bindsLocally");
export const isFunction = query("isFunction");
/** Of a `symbol` node's symbol, or of a load's or a store's access. */
export const alignment = query("alignment");
/** Of a load's or a store's access. */
export const isPlain = query("isPlain");
export const isAtomic = query("isAtomic");
export const isInvariant = query("isInvariant");
export const synchronizes = query("synchronizes");
export const addressSpace = query("addressSpace");

/** Stops at the first operand that is false, so later ones may rely on earlier ones. */
export const all: Builder = primitive("all", (...values) => values.every((value) => value !== 0n));
export const either: Builder = primitive("either", (...values) => values.some((value) => value !== 0n));
export const isFalse: Builder = primitive("isFalse", (a) => a === 0n);
export const equal: Builder = primitive("equal", (a, b) => a === b);
export const less: Builder = primitive("less", (a, b) => a < b);
/** `within(value, low, high)`, both included. */
export const within: Builder = primitive("within", (a, low, high) => low <= a && a <= high);
export const oneOf: Builder = primitive("oneOf", (a, ...choices) => choices.includes(a));
export const fits: Builder = primitive("fits", (a, bits) => fitsSigned(a, Number(bits)));
export const isPowerOfTwo: Builder = primitive("isPowerOfTwo", (a) => a > 0n && (a & a - 1n) === 0n);

export const plus: Builder = primitive("plus", (a, b) => a + b);
export const minus: Builder = primitive("minus", (a, b) => a - b);
export const times: Builder = primitive("times", (a, b) => a * b);
export const bitAnd: Builder = primitive("bitAnd", (a, b) => a & b);
export const bitOr: Builder = primitive("bitOr", (a, b) => a | b);
export const bitXor: Builder = primitive("bitXor", (a, b) => a ^ b);
/** The count must have been checked. */
export const shiftLeft: Builder = primitive("shiftLeft", (a, count) => a << count);
export const shiftRight: Builder = primitive("shiftRight", (a, count) => a >> count);
/** The low bits of a value, read as unsigned. */
export const unsigned: Builder = primitive("unsigned", (a, bits) => BigInt.asUintN(Number(bits), a));
export const signed: Builder = primitive("signed", (a, bits) => BigInt.asIntN(Number(bits), a));
export const log2: Builder = primitive("log2", (a) => BigInt(bitLength(a) - 1));
