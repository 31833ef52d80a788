/**
 * Which bodies can be inlined at all, and into which callers.
 *
 * @module
 */

import type { Draft } from "../../../core/ir/drafts.ts";
import { type Alloca, type Call, type Instruction, isFuncletPad, terminatorOf } from "../../../core/ir/instruction.ts";
import type { FunctionAttributes, GlobalFunction } from "../../../core/ir/module.ts";
import { treatmentOf } from "../../../core/ir/requests.ts";
import type { Type } from "../../../core/ir/type.ts";
import type { Lowering, Target } from "../../../core/target/target.ts";
import type { Parsed } from "../../inspectors.ts";
import { calleeOf, callsReturnTwice } from "../../lower/build/calls.ts";
import { isJumpPromised } from "../../lower/build/tail_calls.ts";
import { calledIntrinsic } from "./intrinsics.ts";
import { isInterposable } from "./linkage.ts";

/** What a body has that matters to where it may go. */
export interface Traits {
  readonly isInlinable: boolean;
  readonly subtarget: Target;
  /** What its landing pads give, if it has any. */
  readonly padType: Type | undefined;
  readonly hasLoops: boolean;
  /** It has an `alloca` that is no fixed part of the frame. */
  readonly growsStack: boolean;
  readonly frameBytes: number;
  readonly hasAssembly: boolean;
  /** It has assembly, or calls whose arguments go in other registers on another processor. */
  readonly dependsOnProcessor: boolean;
}

const NEVER_INLINED = [
  "noinline",
  "optnone",
  "naked",
  "returns_twice",
  "presplitcoroutine",
  "instrument-function-entry",
  "instrument-function-exit",
  "dontcall-error",
  "dontcall-warn",
];

/** The intrinsics whose meaning depends on which function they are in. */
const TIED_TO_FRAME = new RegExp(
  "^(va_start|frameaddress|returnaddress|addressofreturnaddress|sponentry|local(escape|recover|address)|gcroot|" +
    "init.trampoline|stackprotector|get.dynamic.area|icall|coro|seh|swift|eh.(?!typeid)|wasm.(re)?throw|" +
    "experimental.(deoptimize|guard|gc|stackmap|patchpoint|convergence))",
);

export function isFixedAlloca(instruction: Instruction, block: number): instruction is Alloca {
  return instruction.opcode === "alloca" && block === 0 && instruction.operands[0].kind === "scalar";
}

function bytesOf({ allocated, operands: [count] }: Alloca, { layout }: Lowering): number {
  return layout.sizeOf(allocated) * (count.kind === "scalar" ? Math.abs(Number(count.value)) : 1);
}

function isCopyable(call: Call, lowering: Lowering): boolean {
  return !isJumpPromised(call, lowering) && !TIED_TO_FRAME.test(calledIntrinsic(call) ?? "") &&
    !call.signature.attributes.has("noduplicate") && !calleeOf(call)?.signature.attributes.has("noduplicate");
}

function dependsOnProcessor(call: Call): boolean {
  if (call.operands[0].kind === "asm") return true;
  return calledIntrinsic(call) === undefined &&
    [call, ...call.operands].some(({ type: { kind } }) => kind === "vector" || kind === "struct" || kind === "array");
}

function hasInlinableHeader({ function: owner, module }: Lowering): boolean {
  const { type, attributes, parameters } = owner.signature;
  return !type.variadic && !isInterposable(owner, module) && !module.addressedBlocks.get(owner)?.size &&
    !owner.prologue && !NEVER_INLINED.some((name) => attributes.has(name)) &&
    !parameters.some(({ keywords }) => keywords.has("swifterror") || keywords.has("swiftasync"));
}

export function hasCycle({ body, flow }: Parsed): boolean {
  return body.blocks.some((block, from) => terminatorOf(block).targets.some((to) => flow.rank[to] <= flow.rank[from]));
}

export function traitsOf({ body, flow }: Parsed, lowering: Lowering): Traits {
  const traits: Draft<Traits> = {
    isInlinable: hasInlinableHeader(lowering) && !callsReturnTwice(body),
    subtarget: lowering.target,
    padType: undefined,
    hasLoops: hasCycle({ body, flow }),
    growsStack: false,
    frameBytes: 0,
    hasAssembly: false,
    dependsOnProcessor: false,
  };
  for (let block = 0; traits.isInlinable && block < body.blocks.length; block++) {
    for (const instruction of body.blocks[block].instructions) {
      const { opcode } = instruction;
      if (opcode === "call" || opcode === "invoke") {
        traits.isInlinable &&= isCopyable(instruction, lowering);
        traits.hasAssembly ||= instruction.operands[0].kind === "asm";
        traits.dependsOnProcessor ||= dependsOnProcessor(instruction);
      } else if (opcode === "alloca") {
        traits.frameBytes += bytesOf(instruction, lowering);
        traits.growsStack ||= !isFixedAlloca(instruction, block);
      } else if (opcode === "landingpad" || opcode === "resume") {
        const { type } = opcode === "resume" ? instruction.operands[0] : instruction;
        traits.isInlinable &&= type === (traits.padType ??= type);
      } else if (opcode === "indirectbr" || opcode === "callbr" || isFuncletPad(instruction)) {
        traits.isInlinable = false;
      }
    }
  }
  return traits;
}

/** What these ask for is a matter of the function's entry, exit or symbol, which its inlined copy does not have. */
const OF_THE_ROUTINE = new RegExp(
  "^(align|cold|minsize|optsize|nobuiltin|nocf_check|nomerge|nonlazybind|noreturn|nounwind|uwtable|frame-pointer|" +
    "disable-tail-calls|wasm-.*|nvvm\\..*|patchable-.*|.*-inlined|target-cpu|target-features|ssp.*)$",
);

/** These change what all of a function's code means, so both must have them or neither. */
const SYMMETRIC = /^(strictfp|sanitize_.*|denormal-fp-math.*|use-soft-float|disable_sanitizer_instrumentation)$/;

const PROTECTORS = ["ssp", "sspstrong", "sspreq"];

function protectionOf(attributes: FunctionAttributes): number {
  return PROTECTORS.findLastIndex((name) => attributes.has(name));
}

function grantsRequests(caller: FunctionAttributes, callee: FunctionAttributes): boolean {
  const isRequest = (name: string): boolean =>
    name === "null_pointer_is_valid" || SYMMETRIC.test(name) ||
    treatmentOf("attribute", name) !== "informative" && !OF_THE_ROUTINE.test(name);
  return [...callee].every(([name, value]) => caller.get(name) === value || !isRequest(name)) &&
    [...caller.keys()].every((name) => callee.has(name) || !SYMMETRIC.test(name));
}

function featuresIn(attributes: FunctionAttributes): string[] {
  return attributes.get("target-features")?.split(",") ?? [];
}

/** Whether the caller's processor has all that the callee's does. */
function hasProcessorOf(caller: FunctionAttributes, callee: FunctionAttributes): boolean {
  const [ours, theirs] = [caller, callee].map(featuresIn);
  return (callee.get("target-cpu") ?? caller.get("target-cpu")) === caller.get("target-cpu") &&
    theirs.every((feature) => feature[0] === "-" || ours.includes(feature)) &&
    ours.every((feature) => feature[0] === "+" || theirs.includes(feature));
}

enum Fit {
  none,
  /** The attributes do not show that the caller's processor has all of the callee's features. */
  other,
  /** The caller's processor has more features. */
  wider,
  same,
}

function findFit(caller: FunctionAttributes, callee: FunctionAttributes): Fit {
  if (!grantsRequests(caller, callee)) return Fit.none;
  if (["target-cpu", "target-features"].every((name) => caller.get(name) === callee.get(name))) return Fit.same;
  return hasProcessorOf(caller, callee) ? Fit.wider : Fit.other;
}

/** A module's functions share a few lists of attributes. */
const fits = new WeakMap<FunctionAttributes, WeakMap<FunctionAttributes, Fit>>();

function fitOf(caller: FunctionAttributes, callee: FunctionAttributes): Fit {
  if (!fits.has(caller)) fits.set(caller, new WeakMap());
  const known = fits.get(caller)!;
  if (!known.has(callee)) known.set(callee, findFit(caller, callee));
  return known.get(callee)!;
}

function holdsAllOf({ legality: { classes } }: Target, { legality }: Target): boolean {
  return [...legality.classes.keys()].every((type) => classes.has(type));
}

/** Whether the callee's code may be compiled with the caller's attributes. `isForced` is for `alwaysinline`. */
export function fitsInto(caller: Lowering, callee: GlobalFunction, traits: Traits, isForced: boolean): boolean {
  const [ours, theirs] = [caller.function.signature.attributes, callee.signature.attributes];
  const fit = fitOf(ours, theirs);
  // With the same features, other attributes may still give a function longer vector registers.
  const isUnlike = fit === Fit.wider || traits.subtarget !== caller.target;
  if (fit === Fit.none || isUnlike && traits.dependsOnProcessor && !isForced) return false;
  if (isUnlike && !isForced && !holdsAllOf(caller.target, traits.subtarget)) return false;
  if (fit === Fit.other && (traits.subtarget !== caller.target || traits.dependsOnProcessor)) return false;
  // A protector guards locals, and the caller's may be a weaker one.
  return traits.frameBytes === 0 || protectionOf(ours) >= protectionOf(theirs);
}

/** Whether the function's handlers also catch faults of the processor, as those of `__try` do. */
export function catchesFaults({ personality }: GlobalFunction): boolean {
  return personality?.kind === "global" && /^(__C_specific_handler|_except_handler\d)$/.test(personality.global.name);
}
