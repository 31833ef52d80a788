/**
 * Whether a call in tail position can be a jump, as far as the two functions' conventions decide. Once it has jumped, the
 * callee returns in the caller's stead, and so must do all that the caller's own caller expects.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { alignUp } from "../../../core/support/bits.ts";
import type { Convention } from "../../../core/target/convention.ts";
import type { CallSite, Passed } from "../../../core/target/target.ts";
import type { Assignment } from "./assign.ts";
import { type Context, isResultPointer } from "./context.ts";
import type { Plan } from "./plans.ts";
import type { Held } from "./preserved.ts";

/** What the calling function has received. */
export interface Caller {
  readonly convention: Convention;
  readonly plan: Plan;
  readonly parameters: readonly Passed<ValueType>[];
  /** The members of each parameter. */
  readonly values: readonly (readonly Node[])[];
  /** The `sret` pointer, if the function must return it. */
  readonly returnedPointer: Node | undefined;
  /** What it must give back although its frame does not save it. */
  readonly kept: Held | undefined;
  /** What it must hand on for the `...` of a `musttail` call. */
  readonly forwarded: Held | undefined;
}

/** Whether the callee's return does all that ours would have. */
function keepsCallersPromises(
  { lowering }: Context,
  caller: Caller,
  site: CallSite,
  { result, poppedBytes }: Plan,
): boolean {
  const { extension } = lowering.function.signature.result;
  if (!result || extension !== "none" && extension !== site.result.attributes.extension) return false;
  if (caller.returnedPointer) {
    const handedOn = site.arguments.find(isResultPointer)?.members[0];
    // As with llc, a jump that is promised comes before the promise to return the pointer.
    const isPromised = site.mustJump === true || poppedBytes !== undefined;
    return result.pins.length === 0 && (handedOn === caller.returnedPointer || isPromised);
  }
  if (!caller.plan.result) {
    return site.arguments.find(isResultPointer)?.members[0] === caller.values[0][0] && !site.result.type;
  }
  return caller.plan.result.pins.every(({ register, type }, i) =>
    result.pins[i]?.register === register && result.pins[i].type === type
  );
}

/** Whether the callee keeps every register that we must, and gives back an error just if we must. */
function keepsCallersRegisters(
  { convention, lowering }: Context,
  caller: Caller,
  site: CallSite,
  { error }: Plan,
): boolean {
  const ours = caller.plan.error;
  if (ours || error) {
    const isHandedOn = ours && error && site.arguments[error.index].members[0] === caller.values[ours.index][0];
    if (!isHandedOn) return false;
  }
  if (caller.kept) return site.mustJump === true && site.convention === lowering.function.signature.convention;
  const { clobbers } = caller.convention;
  return convention.clobbers === clobbers ||
    convention.clobbers.every((units, bank) => (units & ~clobbers[bank]) === 0);
}

/** How far above the start of our stack arguments the callee's are to start, or `undefined` if they have no room. */
function shiftFor({ convention }: Context, caller: Caller, plan: Plan): number | undefined {
  const ours = caller.plan;
  if (ours.droppedBytes !== plan.droppedBytes) return undefined;
  if (ours.poppedBytes !== undefined && plan.poppedBytes !== undefined) return ours.poppedBytes - plan.poppedBytes;
  if (plan.arguments.stackAlign > Math.max(ours.arguments.stackAlign, convention.stackAlign)) return undefined;
  // Our caller has no frame pointer, so it could not be unwound after a callee that moves the arguments.
  if (ours.poppedBytes || plan.poppedBytes !== undefined) return undefined;
  const endOf = ({ stackStart = 0, stackSlotBytes }: Convention, { stackBytes }: Assignment): number =>
    stackStart + alignUp(stackBytes, stackSlotBytes);
  const fits = endOf(convention, plan.arguments) <= endOf(caller.convention, ours.arguments);
  return fits && (convention.stackStart === caller.convention.stackStart || plan.arguments.stackBytes === 0)
    ? 0
    : undefined;
}

/** As `shiftFor`, but `undefined` if anything rules out a jump. */
export function shiftOfJump(context: Context, caller: Caller, site: CallSite, plan: Plan): number | undefined {
  const mayJump = keepsCallersPromises(context, caller, site, plan) &&
    keepsCallersRegisters(context, caller, site, plan) &&
    !plan.arguments.pins.some(({ register }) => register === context.convention.lostInEpilogue);
  return mayJump ? shiftFor(context, caller, plan) : undefined;
}
