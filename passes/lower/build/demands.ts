/**
 * Refuses the attributes, module flags, metadata and features that ask for code we do not make.
 * `core/ir/requests.ts` says which those are.
 *
 * @module
 */

import type { Call } from "../../../core/ir/instruction.ts";
import {
  CODE_MODELS,
  type FunctionAttributes,
  type Global,
  type GlobalFunction,
  type Module,
} from "../../../core/ir/module.ts";
import { type RequestKind, treatmentOf } from "../../../core/ir/requests.ts";
import { NO_POSITION, type Position, refuse } from "../../../core/support/refusal.ts";
import { cpuOf, featuresOf } from "../../../core/target/features.ts";
import type { Lowering, Target, Unit } from "../../../core/target/target.ts";

/** The values with which an attribute or a flag asks for nothing. */
const OFF = ["0", "false", "none", "skip", "xray-never"];

/** The requests that are honoured only with some values. */
const HONOURED_VALUES = new Map<string, (value: string) => boolean>([
  ["frame-pointer", (value) => ["all", "non-leaf", "non-leaf-no-reserve", "none", "reserved"].includes(value)],
  // Rust's function, Zig's and Apple's do what the inline probes do.
  ["probe-stack", (value) => /^(inline-asm|__rust_probestack|__zig_probe_stack|___?chkstk_darwin)$/.test(value)],
  ["stack-probe-size", (value) => Number(value) >= 4096],
  ["Code Model", (value) => CODE_MODELS[Number(value)] !== undefined],
]);

function unsupported(what: string, position: Position): never {
  refuse(`Cannot compile ${what}: not supported`, position);
}

function isRefused(kind: RequestKind, name: string, { format, machine, honours }: Target, value = ""): boolean {
  const treatment = treatmentOf(kind, name);
  if (treatment === "honoured") return HONOURED_VALUES.get(name)?.(value) === false;
  if (treatment === "byFormat") return !format?.honours?.some((prefix) => name.startsWith(prefix));
  if (treatment === "native" && machine || treatment === "byTarget" && honours?.includes(name)) return false;
  return treatment !== "informative" && !OFF.includes(value);
}

/** For all that is not part of a function. */
export function checkModuleDemands({ module, target }: Unit): void {
  const flagsPosition = module.namedMetadata.get("llvm.module.flags") ?? NO_POSITION;
  for (const [name, value] of module.flags) {
    if (isRefused("moduleFlag", name, target, `${value}`)) unsupported(`with the module flag "${name}"`, flagsPosition);
  }
  for (const [name, position] of module.namedMetadata) {
    const isUnmet = isRefused("namedMetadata", name, target) && module.namedStrings(name).length > 0;
    if (isUnmet) unsupported(`the metadata "!${name}" for ${target.name}`, position);
  }
  for (const global of module.globals) if (!global.isDeclaration) checkGlobal(global, target);
}

function checkGlobal({ name, kind, attachments, position }: Global, target: Target): void {
  if (kind === "variable" && isRefused("variable", name, target)) unsupported(`the variable "@${name}"`, position);
  if (!attachments) return;
  for (const attachment of Object.keys(attachments)) {
    const belongsOn = attachment === "func_sanitize" ? "function" : "variable";
    if (kind === belongsOn && !isRefused("attachment", attachment, target)) continue;
    unsupported(`a ${kind} with the metadata "!${attachment}" for ${target.name}`, position);
  }
}

/** A module's functions share a few lists of attributes. Each maps to the last function that it passed for. */
const passed = new WeakMap<Module, Map<FunctionAttributes, Lowering>>();

export function checkDemands(lowering: Lowering): void {
  const { function: { signature: { attributes } }, module, target, options } = lowering;
  const { prefix, prologue, position } = lowering.function;
  if ((prefix || prologue) && !lowering.target.format?.honours?.includes("prefix")) {
    unsupported(`${prefix ? "prefix" : "prologue"} data for ${lowering.target.name}`, position);
  }

  const known = passed.get(module) ?? passed.set(module, new Map()).get(module)!;
  const earlier = known.get(attributes);
  if (earlier?.target === target && earlier.options === options) return;
  refuseDemands(lowering);
  known.set(attributes, lowering);
}

function refuseDemands(lowering: Lowering): void {
  const { function: { signature, position }, target } = lowering;
  for (const [name, value] of signature.attributes) {
    if (!isRefused("attribute", name, target, value)) continue;
    unsupported(`a function with the attribute "${name}"${HONOURED_VALUES.has(name) ? `="${value}"` : ""}`, position);
  }
  const cpu = cpuOf(lowering);
  if (target.refusedProcessors?.test(cpu)) unsupported(`for the processor "${cpu}"`, position);
  const features = featuresOf(lowering);
  for (const feature of features) {
    if (!target.refusedFeatures?.test(feature)) continue;
    const last = features.findLast((other) => other.slice(1) === feature.slice(1));
    if (last === feature) unsupported(`with the feature "${feature}"`, position);
  }
}

/** The lists of attributes that ask nothing unusual of a call. */
const callable = new WeakSet<FunctionAttributes>();

/** The attribute with which a callee keeps fewer registers than its convention says. */
const KEEPS_NOTHING = "no_callee_saved_registers";

/** With register windows, the second return from such a call finds other values in the caller's registers. */
const RETURNS_TWICE = "returns_twice";

/** Gives the attribute that amends the call's convention, if it has one. */
export function checkCallDemands(
  call: Call,
  callee: GlobalFunction | undefined,
  { target }: Lowering,
): string | undefined {
  const own = call.signature.attributes;
  const declared = callee?.signature.attributes;
  if (callable.has(own) && (declared === undefined || callable.has(declared))) return undefined;
  checkCallAttributes(own, call, callee, target);
  if (declared !== undefined) checkCallAttributes(declared, call, callee, target);
  const has = (name: string): boolean => own.has(name) || declared?.has(name) === true;
  if (has(KEEPS_NOTHING)) return KEEPS_NOTHING;
  return has(RETURNS_TWICE) && target.machine?.frame.window ? RETURNS_TWICE : undefined;
}

function checkCallAttributes(
  attributes: FunctionAttributes,
  { position }: Call,
  callee: GlobalFunction | undefined,
  target: Target,
): void {
  for (const [name, value] of attributes) {
    if (isRefused("callAttribute", name, target, value)) unsupported(`a call with the attribute "${name}"`, position);
  }
  if (attributes.has("dontcall-error")) {
    if (attributes === callee?.signature.attributes) refuse(objection(callee, "dontcall-error"), position);
  } else if (!attributes.has(KEEPS_NOTHING) && !attributes.has(RETURNS_TWICE)) callable.add(attributes);
}

/** What a function that must not be called has to say about a call. */
export function objection({ name, signature }: GlobalFunction, attribute: "dontcall-error" | "dontcall-warn"): string {
  const reason = signature.attributes.get(attribute);
  return `The function "@${name}" is called, but is marked "${attribute}"${reason ? `: ${reason}` : ""}`;
}
