/**
 * Every rule. A rule's result is never worse than what it matches, and may be less poisonous.
 *
 * @module
 */

import type { Rule } from "../../../../core/pattern/rule.ts";
import { addressRules, floatRules, productRules, sumRules } from "./arithmetic.ts";
import { logicRules, rotateRules, shiftRules } from "./bitwise.ts";
import { castRules } from "./casts.ts";
import { comparisonRules, equalityRules, joinedComparisonRules } from "./conditions.ts";
import { carryRules, extremeRules } from "./extremes.ts";
import { fieldRules } from "./fields.ts";
import { factoringRules, regroupingRules } from "./reassociation.ts";
import { bitValueRules, constantChoiceRules, selectRules } from "./selects.ts";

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
    equalityRules,
    joinedComparisonRules,
    selectRules,
    constantChoiceRules,
    bitValueRules,
    extremeRules,
    carryRules,
    regroupingRules,
    factoringRules,
    fieldRules,
  ].flatMap((group) => group());
}
