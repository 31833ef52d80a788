/**
 * Tests for rules and phases of your own: random programs, and an interpreter to judge them. This loads fast-check, which
 * `mod.ts` never does.
 *
 * @module
 */

import "./targets/preload.ts";

export { checkPlugin, interpret, type PluginCheckOptions } from "./api/testing/check_plugin.ts";
export { checkRule, type RuleCheckOptions } from "./api/testing/check_rule.ts";
export { type ProgramFeatures, programs, programsWith, type RandomProgram, sourceOf } from "./api/testing/programs.ts";
