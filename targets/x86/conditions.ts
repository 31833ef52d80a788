/**
 * What an instruction can ask of the flags.
 *
 * @module
 */

import { Condition } from "../../core/dag/condition.ts";

/** Numbered as in the encoding, where the low bit negates. */
export enum Cc {
  o,
  no,
  b,
  ae,
  e,
  ne,
  be,
  a,
  s,
  ns,
  p,
  np,
  l,
  ge,
  le,
  g,
}

export function invertCc(cc: Cc): Cc {
  return cc ^ 1;
}

/**
 * What holds after `cmp` or `ucomis`. Unordered floats set the zero, parity and carry flags together,
 * so the float conditions that are missing here need their operands exchanged, or two tests.
 */
export const CC_AFTER_COMPARE: Readonly<Partial<Record<Condition, Cc>>> = {
  [Condition.eq]: Cc.e,
  [Condition.ne]: Cc.ne,
  [Condition.ugt]: Cc.a,
  [Condition.uge]: Cc.ae,
  [Condition.ult]: Cc.b,
  [Condition.ule]: Cc.be,
  [Condition.sgt]: Cc.g,
  [Condition.sge]: Cc.ge,
  [Condition.slt]: Cc.l,
  [Condition.sle]: Cc.le,
  [Condition.fogt]: Cc.a,
  [Condition.foge]: Cc.ae,
  [Condition.fone]: Cc.ne,
  [Condition.ford]: Cc.np,
  [Condition.funo]: Cc.p,
  [Condition.fueq]: Cc.e,
  [Condition.fult]: Cc.b,
  [Condition.fule]: Cc.be,
};

/** The predicates of `cmpss` and its kin, and whether each takes its operands exchanged. */
export const MASK_PREDICATES: readonly (readonly [Condition, name: string, exchanged: boolean])[] = [
  [Condition.foeq, "eq", false],
  [Condition.folt, "lt", false],
  [Condition.fole, "le", false],
  [Condition.fogt, "lt", true],
  [Condition.foge, "le", true],
  [Condition.funo, "unord", false],
  [Condition.ford, "ord", false],
  [Condition.fune, "neq", false],
  [Condition.fuge, "nlt", false],
  [Condition.fugt, "nle", false],
  [Condition.fule, "nlt", true],
  [Condition.fult, "nle", true],
];
