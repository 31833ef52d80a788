/**
 * What a call may do, by the attributes on it and on its callee.
 *
 * What is inferred of a callee is written on its calls as attributes too, so a pass needs to ask nothing else.
 *
 * @module
 */

import type { Call } from "../../../core/ir/instruction.ts";
import type { FunctionAttributes, GlobalFunction } from "../../../core/ir/module.ts";
import { calleeOf, hasAttribute } from "../../lower/build/calls.ts";
import { type CallEffects, Touch, touchOf, UNKNOWN_EFFECTS } from "../effects.ts";
import { knownIntrinsic } from "./intrinsics.ts";

type Memory = Pick<CallEffects, "argumentMemory" | "hiddenMemory" | "otherMemory">;

/** In the order of `Touch`. */
const TOUCH_NAMES = ["none", "read", "write", "readwrite"];

/** Reads the argument of `memory`, such as `read, argmem: readwrite`. */
function parseMemory(text: string): Memory {
  const touches = new Map<string, Touch>();
  for (const entry of text.split(",")) {
    const [name, place = ""] = entry.split(":").map((word) => word.trim()).reverse();
    touches.set(place, TOUCH_NAMES.includes(name) ? TOUCH_NAMES.indexOf(name) : Touch.both);
  }
  const otherwise = touches.get("") ?? Touch.none;
  let otherMemory = otherwise;
  for (const [place, touch] of touches) if (place !== "argmem" && place !== "inaccessiblemem") otherMemory |= touch;
  return {
    argumentMemory: touches.get("argmem") ?? otherwise,
    hiddenMemory: touches.get("inaccessiblemem") ?? otherwise,
    otherMemory,
  };
}

/** The argument of `memory` that says this. */
export function printMemory({ argumentMemory, hiddenMemory, otherMemory }: Memory): string {
  const entries = [TOUCH_NAMES[otherMemory]];
  if (argumentMemory !== otherMemory) entries.push(`argmem: ${TOUCH_NAMES[argumentMemory]}`);
  if (hiddenMemory !== otherMemory) entries.push(`inaccessiblemem: ${TOUCH_NAMES[hiddenMemory]}`);
  return entries.join(", ");
}

/** The attributes that `memory` replaced in LLVM 16. */
const OLDER_MEMORY: Readonly<Record<string, string>> = {
  readnone: "none",
  readonly: "read",
  writeonly: "write",
  argmemonly: "argmem: readwrite",
  inaccessiblememonly: "inaccessiblemem: readwrite",
  inaccessiblemem_or_argmemonly: "argmem: readwrite, inaccessiblemem: readwrite",
};

/** What is left when both descriptions of a call are true. */
export function meet(a: CallEffects, b: CallEffects): CallEffects {
  if (a === UNKNOWN_EFFECTS || b === UNKNOWN_EFFECTS) return a === UNKNOWN_EFFECTS ? b : a;
  return {
    argumentMemory: a.argumentMemory & b.argumentMemory,
    hiddenMemory: a.hiddenMemory & b.hiddenMemory,
    otherMemory: a.otherMemory & b.otherMemory,
    mayUnwind: a.mayUnwind && b.mayUnwind,
    willReturn: a.willReturn || b.willReturn,
    isSpeculatable: a.isSpeculatable || b.isSpeculatable,
  };
}

const promises = new WeakMap<FunctionAttributes, CallEffects>();

export function promisedBy(attributes: FunctionAttributes): CallEffects {
  let effects = promises.get(attributes);
  if (effects !== undefined) return effects;
  effects = {
    ...UNKNOWN_EFFECTS,
    mayUnwind: !attributes.has("nounwind"),
    willReturn: attributes.has("willreturn"),
    isSpeculatable: attributes.has("speculatable"),
  };
  for (const [key, value] of attributes) {
    const text = key === "memory" ? value : Object.hasOwn(OLDER_MEMORY, key) ? OLDER_MEMORY[key] : "";
    if (text !== "") effects = meet(effects, { ...UNKNOWN_EFFECTS, ...parseMemory(text) });
  }
  promises.set(attributes, effects);
  return effects;
}

function declaredEffects(callee: GlobalFunction): CallEffects {
  const known = callee.isIntrinsic ? knownIntrinsic(callee) : undefined;
  return promisedBy(known?.attributes ?? callee.signature.attributes);
}

/** Its place matters for reasons that memory does not show: other threads, the rounding mode, or the machine. */
function isPinned(call: Call): boolean {
  const callee = call.operands[0];
  return callee.kind === "asm" && callee.sideEffects || hasAttribute(call, "convergent") ||
    hasAttribute(call, "strictfp");
}

export function isVolatileTransfer(call: Call): boolean {
  const callee = calleeOf(call);
  if (!callee?.isIntrinsic || !knownIntrinsic(callee)?.isTransfer) return false;
  const flag = call.operands.at(-1)!;
  return flag.kind !== "scalar" || flag.value !== 0n;
}

function findEffects(call: Call, callee: GlobalFunction | undefined): CallEffects {
  const promised = meet(promisedBy(call.signature.attributes), callee ? declaredEffects(callee) : UNKNOWN_EFFECTS);
  if (hasAttribute(call, "returns_twice")) return { ...UNKNOWN_EFFECTS, mayUnwind: promised.mayUnwind };
  const effects = { ...promised };
  if (isPinned(call)) effects.hiddenMemory = Touch.both;
  // The caller makes the copy.
  if (call.signature.parameters.some(({ byval }) => byval)) effects.argumentMemory |= Touch.read;
  effects.willReturn &&= !hasAttribute(call, "noreturn");
  effects.isSpeculatable &&= touchOf(effects) === Touch.none && effects.willReturn && !effects.mayUnwind;
  return effects;
}

const VOLATILE: CallEffects = { ...UNKNOWN_EFFECTS, mayUnwind: false };

/** By the call's signature, and then by its callee, or by the signature again if it has none. */
const found = new WeakMap<object, WeakMap<object, CallEffects>>();

export function effectsOf(call: Call): CallEffects {
  const callee = calleeOf(call);
  if (call.operands[0].kind === "asm") return findEffects(call, undefined);
  if (isVolatileTransfer(call)) return VOLATILE;
  let byCallee = found.get(call.signature);
  if (byCallee === undefined) found.set(call.signature, byCallee = new WeakMap());
  let effects = byCallee.get(callee ?? call.signature);
  if (effects === undefined) byCallee.set(callee ?? call.signature, effects = findEffects(call, callee));
  return effects;
}

/** Whether the call or its callee says this of an argument. They count from 0, so this is `operands[index + 1]`. */
export function argumentHas(call: Call, index: number, keyword: string): boolean {
  if (call.signature.parameters[index].keywords.has(keyword)) return true;
  const callee = calleeOf(call);
  if (callee === undefined || callee.signature.type !== call.signature.type) return false;
  return callee.signature.parameters[index]?.keywords.has(keyword) ||
    callee.isIntrinsic && knownIntrinsic(callee)?.parameters[index]?.includes(keyword) === true;
}

/** Whether a copy of the pointer may outlive the call, in memory or in the result. */
export function mayCapture(call: Call, index: number): boolean {
  return call.signature.parameters[index].byval === undefined && !argumentHas(call, index, "nocapture");
}

/** What the call may do through that one pointer. It may still reach the same memory by another way. */
export function touchThrough(call: Call, index: number): Touch {
  if (call.signature.parameters[index].byval) return Touch.read;
  if (argumentHas(call, index, "readnone")) return Touch.none;
  const allowed = argumentHas(call, index, "readonly")
    ? Touch.read
    : argumentHas(call, index, "writeonly")
    ? Touch.write
    : Touch.both;
  return allowed & effectsOf(call).argumentMemory;
}

/** Whether the result points to a new object, as that of `malloc` does. */
export function returnsFresh(call: Call): boolean {
  return call.signature.result.keywords.has("noalias") ||
    calleeOf(call)?.signature.result.keywords.has("noalias") === true;
}
