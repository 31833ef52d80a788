/**
 * Tests and proofs for rules, phases and targets of your own: random programs, an interpreter to judge them, and Z3. This
 * loads fast-check, which `mod.ts` never does.
 *
 * @module
 */

import "./targets/preload.ts";

export { checkPlugin, interpret, type PluginCheckOptions } from "./api/testing/check_plugin.ts";
export { checkRule, type RuleCheckOptions } from "./api/testing/check_rule.ts";
export { type ProgramFeatures, programs, programsWith, type RandomProgram, sourceOf } from "./api/testing/programs.ts";
export { type LegalizationOptions, proveLegalizations } from "./api/testing/prove/legalization/prove_legalizations.ts";
export { proveRules } from "./api/testing/prove/rules/prove_rules.ts";
export { type PatternProofOptions, provePatterns } from "./api/testing/prove/selection/prove_patterns.ts";
export { meaningsOf } from "./api/testing/prove/stock_meanings.ts";
export type { Finding, Verdict } from "./api/testing/prove/verdict.ts";
/** What the meanings of instructions are written with. */
export * as meaning from "./targets/kit/meanings.ts";
