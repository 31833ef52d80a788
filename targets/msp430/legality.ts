/**
 * Which types have registers, and which operations the machine does directly.
 *
 * @module
 */

import {
  actions,
  f64,
  i16,
  i8,
  type Legality,
  legalWhereMatched,
  Op,
  type PatternSet,
  splittingMisaligned,
} from "../kit/mod.ts";
import { GENERAL } from "./registers.ts";

/** These work on bytes by way of words. */
const WORD_OPERATIONS = [Op.mul, Op.sdiv, Op.udiv, Op.srem, Op.urem, Op.shl, Op.lshr, Op.ashr];

export function legality(patterns: PatternSet): Legality {
  return {
    classes: new Map([[i8, GENERAL], [i16, GENERAL]]),
    actions: [
      ...legalWhereMatched(patterns),
      actions({ promoteTo: i16 }, WORD_OPERATIONS, [i8]),
      splittingMisaligned([i16]),
    ],
    runtimeIntegerBits: 64,
    longDouble: f64,
    needsAlignment: true,
  };
}
