/**
 * What a comparison asks. A condition is the set of outcomes for which it holds, one bit each, so
 * inverting it or swapping its operands is bit arithmetic.
 *
 * @module
 */

const EQUAL = 1, GREATER = 2, LESS = 4, UNORDERED = 8, FLOAT = 16, SIGNED = 32;

/** Float conditions are IR's with an `f` in front. */
export enum Condition {
  // The bits above, as literals: the declarations that `deno pack` writes cannot name a constant here.
  eq = 0b000_001,
  ne = 0b000_110,
  ugt = 0b000_010,
  uge = 0b000_011,
  ult = 0b000_100,
  ule = 0b000_101,
  sgt = 0b100_010,
  sge = 0b100_011,
  slt = 0b100_100,
  sle = 0b100_101,
  ffalse = 0b010_000,
  foeq,
  fogt,
  foge,
  folt,
  fole,
  fone,
  ford,
  funo,
  fueq,
  fugt,
  fuge,
  fult,
  fule,
  fune,
  ftrue,
}

export type Outcome = "equal" | "greater" | "less" | "unordered";

const OUTCOME_BITS: Readonly<Record<Outcome, number>> = {
  equal: EQUAL,
  greater: GREATER,
  less: LESS,
  unordered: UNORDERED,
};

const ALL = Object.values(Condition).filter((value) => typeof value === "number");
/** All that compare integers. */
export const INTEGER_CONDITIONS: readonly Condition[] = ALL.filter((condition) => !isFloatCondition(condition));
export const FLOAT_CONDITIONS: readonly Condition[] = ALL.filter(isFloatCondition);

export function isFloatCondition(condition: Condition): boolean {
  return (condition & FLOAT) !== 0;
}

export function isSignedCondition(condition: Condition): boolean {
  return (condition & SIGNED) !== 0;
}

export function isEquality(condition: Condition): boolean {
  return condition === Condition.eq || condition === Condition.ne;
}

export function holdsWhen(condition: Condition, outcome: Outcome): boolean {
  return (condition & OUTCOME_BITS[outcome]) !== 0;
}

/** Holds exactly when `condition` does not. */
export function invertCondition(condition: Condition): Condition {
  return condition ^ (EQUAL | GREATER | LESS | (condition & FLOAT ? UNORDERED : 0));
}

/** The same question with the operands exchanged. */
export function swapCondition(condition: Condition): Condition {
  return condition & ~(GREATER | LESS) | (condition & GREATER) << 1 | (condition & LESS) >> 1;
}

export function unsignedCondition(condition: Condition): Condition {
  return condition & ~SIGNED;
}
