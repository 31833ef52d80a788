/**
 * Every rule that the compiler can apply: the shared ones, the optimizer's, and each stock target's.
 *
 * @module
 */

import "../../targets/preload.ts";
import type { Rule } from "../../core/pattern/rule.ts";
import { NO_POSITION } from "../../core/support/refusal.ts";
import { rulesOnlyForIr } from "../../passes/middle/simplify/rules.ts";
import { allRules } from "../../passes/optimize/combine/rules/rules.ts";
import { vectorRules } from "../../passes/optimize/vectors/rules.ts";
import { ARCHITECTURES, targetFor } from "../../targets/registry.ts";

export function everyRule(): Rule[] {
  const targets = ARCHITECTURES.map((architecture) => targetFor(architecture, NO_POSITION));
  return [
    ...new Set([...allRules(), ...rulesOnlyForIr(), ...vectorRules(), ...targets.flatMap(({ rules }) => rules ?? [])]),
  ];
}
