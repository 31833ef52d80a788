/**
 * Refuses the attributes, module flags and features that ask for code we do not make. Most others only
 * permit something, and are safe to ignore.
 *
 * @module
 */

import { cpuOf, featuresOf } from "../../core/features.ts";
import type { FunctionAttributes, Module } from "../../core/ir/module.ts";
import { refuse } from "../../core/refusal.ts";
import type { Lowering } from "../../core/target.ts";

const ATTRIBUTES = new RegExp(`^(${
  [
    "patchable-function.*|instrument-function-.*|fentry-call|function-instrument|xray-instruction-threshold",
    "split-stack|safestack|shadowcallstack|sanitize_memtag|stackrealign|alignstack",
    "sign-return-address|branch-target-enforcement|ptrauth-.*|speculative_load_hardening|fn_ret_thunk_extern",
    "zero-call-used-regs|interrupt|no_calle[er]_saved_registers|use-soft-float",
    "aarch64_(pstate_sm|new|in|out|inout|preserves|za_state)_.*",
  ].join("|")
})$`);

/** The values with which an attribute asks for nothing. */
const OFF = ["0", "false", "none", "skip", "xray-never"];

/** Each with the greatest value that asks for nothing. */
const MODULE_FLAGS = Object.entries({
  "cf-protection-branch": 0,
  "cf-protection-return": 0,
  "branch-target-enforcement": 0,
  "sign-return-address": 0,
  "kcfi": 0,
  "override-stack-alignment": 0,
  "Code Model": 1,
});

/** A module's functions share a few lists of attributes. Each maps to the last function that it passed for. */
const passed = new WeakMap<Module, Map<FunctionAttributes, Lowering>>();

export function checkDemands(lowering: Lowering): void {
  const { function: { signature: { attributes } }, module, target, options } = lowering;
  const known = passed.get(module) ?? passed.set(module, new Map()).get(module)!, earlier = known.get(attributes);
  if (earlier?.target === target && earlier.options === options) return;
  refuseDemands(lowering);
  known.set(attributes, lowering);
}

function refuseDemands(lowering: Lowering): void {
  const { function: { signature, position }, module, target } = lowering;
  const unsupported = (what: string): never => refuse(`Cannot compile ${what}: not supported`, position);
  for (const [name, value] of signature.attributes) {
    if (ATTRIBUTES.test(name) && !OFF.includes(value)) unsupported(`a function with the attribute "${name}"`);
  }
  for (const [name, most] of MODULE_FLAGS) {
    if (Number(module.flags.get(name)) > most) unsupported(`with the module flag "${name}"`);
  }
  const cpu = cpuOf(lowering);
  if (target.refusedProcessors?.test(cpu)) unsupported(`for the processor "${cpu}"`);
  const features = featuresOf(lowering);
  for (const feature of features) {
    if (!target.refusedFeatures?.test(feature)) continue;
    const last = features.findLast((other) => other.slice(1) === feature.slice(1));
    if (last === feature) unsupported(`with the feature "${feature}"`);
  }
}
