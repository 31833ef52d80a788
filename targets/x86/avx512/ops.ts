/**
 * AVX-512's own instructions as operations of the DAG. As in `vectors/ops.ts`, only the result's type says how wide the
 * lanes are, unless a comment says otherwise.
 *
 * @module
 */

import { defineOp } from "../../../core/dag/op.ts";

/** The operand's register at another size: a vector's or a mask's first lanes. Nothing may look at lanes that it gains. */
export const RESIZED = defineOp("x86.resized");
/** A 512-bit vector that starts with the operand, and goes on with zeros. */
export const ZERO_FILLED = defineOp("x86.zeroFilled");
/** The part of a 512-bit vector that the attribute numbers. */
export const EXTRACT = defineOp("x86.extractPart");
/** The first operand, with the second for the part that the attribute numbers. */
export const INSERT = defineOp("x86.insertPart");
/** A 512-bit vector whose every part is the operand. */
export const REPEAT = defineOp("x86.repeatPart");
/** Two 128-bit quarters of the first operand, and then two of the second. The attribute has two bits for each. */
export const PICK_QUARTERS = defineOp("x86.pickQuarters");
/** In each quarter, a double of the first operand and then one of the second. The attribute has a bit for each. */
export const PICK_DOUBLES = defineOp("x86.pickDoubles");
/** The first operand's lanes from the one that the attribute numbers, and then the second's. */
export const ALIGN_LANES = defineOp("x86.alignLanes");
/** Indices, and the vector whose lanes they number. */
export const PERMUTE_ONE = defineOp("x86.permuteOne");
/** A vector, indices, and another vector, whose lanes count on from the first's. */
export const PERMUTE_TWO = defineOp("x86.permuteTwo");

/** Each bit is the attribute's bit that the three operands' bits number, the first operand's being the highest. */
export const TERNARY = defineOp("x86.ternary");
/**
 * An `fma` that negates its product if bit 1 of the attribute is set, and its addend if bit 0 is. With 4 it negates the
 * addend of the even lanes, and with 5 that of the odd ones.
 */
export const FUSED = defineOp("x86.fused");

/** These convert as many lanes as both types have. The operand's type says how wide its lanes are. */
export const TRUNCATE = defineOp("x86.truncate");
export const SATURATE_SIGNED = defineOp("x86.saturateSigned");
export const SATURATE_UNSIGNED = defineOp("x86.saturateUnsigned");
export const FROM_SIGNED = defineOp("x86.fromSigned");
export const FROM_UNSIGNED = defineOp("x86.fromUnsigned");
export const TO_SIGNED = defineOp("x86.toSigned");
export const TO_UNSIGNED = defineOp("x86.toUnsigned");

/** A mask from two vectors of floats, where words stand for halves. The attribute is the predicate of `vcmp`. */
export const COMPARE = defineOp("x86.compareFloats");
/** A mask of an integer's low bits. */
export const FROM_BITS = defineOp("x86.maskFromBits");
/** An integer whose low bits are a mask's lanes. Nothing may look at the others. */
export const TO_BITS = defineOp("x86.maskToBits");
/** A mask's lanes from the one that the attribute numbers. */
export const LATER_LANES = defineOp("x86.laterLanes");
/** The first mask's lanes, and then the second's. */
export const JOIN_MASKS = defineOp("x86.joinMasks");
