/**
 * The variables and phrases that the rules share.
 *
 * @module
 */

import { invertCondition, isEquality, isFloatCondition, unsignedCondition } from "../../../../core/dag/condition.ts";
import * as e from "../../../../core/pattern/expressions.ts";
import { constant, type Expression, primitive, type Variable, variables } from "../../../../core/pattern/term.ts";

/** `x`, `y` and `z` are values, and `c`, `d` and `k` constants. `root`, `inner` and `other` name parts of the match. */
export const { x, y, z, c, d, k, root, inner, other } = variables(
  "x",
  "y",
  "z",
  "c",
  "d",
  "k",
  "root",
  "inner",
  "other",
);
/** Attributes: a condition, and a number of bits. */
export const { cc, bits } = variables("cc", "bits");

export const ZERO = constant(0);
export const ONE = constant(1);
export const ALL_ONES = constant(-1);

export const negated = (value: Expression): Expression => e.minus(0, value);
export const lowOnes = (count: Expression): Expression => e.minus(e.shiftLeft(1, count), 1);
export const topBit = (node: Variable): Expression => e.minus(e.width(node), 1);
export const asUnsigned = (value: Variable): Expression => e.unsigned(value, e.width(value));
export const sameWidth = (a: Variable, b: Variable): Expression => e.equal(e.width(a), e.width(b));
export const isNarrower = (a: Variable, b: Variable): Expression => e.less(e.width(a), e.width(b));
export const isScalar = (node: Variable): Expression => e.isFalse(e.lanes(node));
/** A shift by this constant is not poison. */
export const isCount = (count: Variable): Expression => e.less(asUnsigned(count), e.width(count));
/** The node dies with the match. */
export const usedOnce = (node: Variable): Expression => e.equal(e.uses(node), 1);
export const bothUsedOnce: Expression = e.all(usedOnce(inner), usedOnce(other));

/** An unsigned mask of the bits that may be one, which also bounds the value. */
export const possibleOnes = (node: Variable): Expression => e.unsigned(e.bitXor(e.knownZeros(node), -1), e.width(node));
export const isNonNegative = (node: Variable): Expression => e.shiftRight(e.knownZeros(node), topBit(node));

const truthFor = primitive("truthFor", (width, lanes) => width === 1n || lanes !== 0n ? -1n : 1n);
/** What a boolean of the node's type holds for true. */
export const truth = (node: Variable): Expression => truthFor(e.width(node), e.lanes(node));

export const inverse = primitive("inverse", (condition) => BigInt(invertCondition(Number(condition))));
export const withoutSign = primitive("withoutSign", (condition) => BigInt(unsignedCondition(Number(condition))));
export const testsEquality = primitive("testsEquality", (condition) => isEquality(Number(condition)));
export const testsIntegers = primitive("testsIntegers", (condition) => !isFloatCondition(Number(condition)));
