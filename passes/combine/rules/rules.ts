/**
 * Every rule. A rule's result is never worse than what it matches, and may be less poisonous.
 *
 * @module
 */

import type { Rule } from "../../../core/pattern/rule.ts";
import { addressRules, floatRules, productRules, sumRules } from "./arithmetic.ts";
import { logicRules, rotateRules, shiftRules } from "./bitwise.ts";
import { castRules } from "./casts.ts";
import { comparisonRules, selectRules } from "./conditions.ts";

let rules: readonly Rule[] | undefined;

export function allRules(): readonly Rule[] {
  return rules ??= [
    sumRules,
    addressRules,
    productRules,
    floatRules,
    logicRules,
    shiftRules,
    rotateRules,
    castRules,
    comparisonRules,
    selectRules,
  ].flatMap((group) => group());
}
