/**
 * A function's entry and its ways out, by a convention with registers and a stack.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { none, type ValueType } from "../../../core/dag/value_type.ts";
import { type LinkSymbol, needsStub } from "../../../core/object/symbol.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { TypedRegister } from "../../../core/target/convention.ts";
import { passed } from "../../../core/target/runtime_call.ts";
import type { FunctionEntry, Passed } from "../../../core/target/target.ts";
import type { Pinned } from "./call_likes.ts";
import { checkSupported, type Context, type Contexts, isResultPointer, resultPointer, resultsOf } from "./context.ts";
import { storeMembers } from "./in_memory.ts";
import { isDirect, lowerCall, withResultPointer } from "./lower_call.ts";
import type { Caller } from "./may_jump.ts";
import { gather, scatter } from "./move_values.ts";
import { CallLikeKind, type Plan } from "./plans.ts";
import { type Held, joinHeld, receivePreserved } from "./preserved.ts";
import { lowerSiblingCall } from "./sibling_calls.ts";
import { homeForError, loadError } from "./swift_error.ts";

const NO_VALUES: readonly never[] = [];

export function lowerEntry(
  context: Context,
  declared: readonly Passed<ValueType>[],
  result: Passed<ValueType>,
  contexts: Contexts,
  forwardsVarargs: boolean,
): FunctionEntry {
  const { b, convention, planner, lowering } = context;
  const { variadic } = lowering.function.signature.type;
  checkSupported(context, declared, result, variadic);
  const planFor = (all: readonly Passed<ValueType>[]): Plan =>
    planner.plan(all, result, lowering, variadic ? all.length : undefined);
  const direct = planFor(declared);
  const parameters = direct.result ? declared : [resultPointer(lowering.pointer), ...declared];
  const plan = direct.result ? direct : planFor(parameters);
  const pointerIndex = parameters.findIndex(isResultPointer);
  const returnsPointer = convention.returnsResultPointer && pointerIndex >= 0 && !plan.result?.pins.length;
  /** Where what the function returns goes. */
  const exit = plan.result && !returnsPointer
    ? plan
    : planner.plan(NO_VALUES, passed(returnsPointer ? [lowering.pointer] : []), lowering);

  const { received, kept, varargs, forwarded } = variadic
    ? receiveVariadic(context, plan, exit, forwardsVarargs)
    : receive(context, plan, exit, plan.arguments.pins);
  const values = gather(context, parameters, plan.incoming, received);
  const vaStart = varargs
    ? convention.saveVarargs(b, varargs, plan.arguments, lowering)
    : (): never => refuse("Cannot compile va_start: the function is not variadic", b.position);
  const { error } = plan;
  if (error) values[error.index] = [homeForError(b, values[error.index][0])];
  const pointer = values[pointerIndex]?.[0];
  const returnedPointer = returnsPointer ? pointer : undefined;
  const caller: Caller = { convention, plan, parameters, values, returnedPointer, kept, forwarded };
  return {
    parameters: plan.result ? values : values.slice(1),
    lowerVaStart: vaStart,
    vaListBytes: convention.vaListBytes,
    lowerReturn(members): void {
      if (!plan.result) storeMembers(b, members, pointer, lowering, result.type);
      const value = exit === plan
        ? { members, type: result.type, attributes: result.attributes }
        : passed(returnedPointer ? [returnedPointer] : []);
      const besides = error
        ? joinHeld({ pins: [error.pin], values: [loadError(b, values[error.index][0])] }, kept)
        : kept;
      lowerReturn(context, exit, value, besides, plan.poppedBytes ?? plan.droppedBytes);
    },
    lowerTailCall(site): readonly Node[] | undefined {
      const callees = contexts(b, site.convention, lowering);
      checkSupported(callees, site.arguments, site.result, site.namedCount !== undefined);
      // A jump that is promised is made even if the result is in memory: the callee fills ours.
      const isPromised = site.mustJump || plan.poppedBytes !== undefined;
      const handsOnPointer = !plan.result && isPromised && site.convention === lowering.function.signature.convention;
      const jump = handsOnPointer ? withResultPointer(site, pointer) : site;
      const losesStub = callees.convention.stubsNeedFrame === true && mayTakeStub(site.callee);
      const jumps = (isPromised || !losesStub) &&
        lowerSiblingCall(callees, caller, jump, !losesStub && isDirect(site, callees));
      return jumps ? undefined : lowerCall(callees, site);
    },
  };
}

function mayTakeStub({ op, data }: Node): boolean {
  return op === Op.symbol && needsStub(data as LinkSymbol);
}

/** What a function finds in registers. */
interface Receipt {
  /** The values of the registers that were asked for. */
  readonly received: readonly Node[];
  /** What the function must give back unchanged. */
  readonly kept?: Held;
  /** The values of the registers that may hold varargs. */
  readonly varargs?: readonly Node[];
  /** What a `musttail` call hands on for its `...`. */
  readonly forwarded?: Held;
}

function receive(context: Context, plan: Plan, exit: Plan, pins: readonly Pinned[]): Receipt {
  const { b, convention, callLikes, lowering } = context;
  if (convention.preserves) {
    return receivePreserved(context, pins, convention.preserves(exit.result!.registers, lowering));
  }
  const callLike = pins === plan.arguments.pins
    ? plan.callLikes[CallLikeKind.receive] ??= callLikes.receive(pins, lowering)
    : callLikes.receive(pins, lowering);
  return { received: resultsOf(b, b.node(Op.receive, none, [], 0, callLike), pins) };
}

/** A subtarget may lack some of the registers that the convention lists. */
function pinned({ lowering }: Context, registers: readonly TypedRegister[]): Pinned[] {
  return registers.filter(([, type]) => lowering.target.legality.classes.has(type)).map(([register, type]) => ({
    register,
    type,
  }));
}

function receiveVariadic(context: Context, plan: Plan, exit: Plan, forwards: boolean): Receipt {
  const { varargRegisters, forwardedRegisters = varargRegisters } = context.convention;
  const unnamed = pinned(context, varargRegisters(plan.arguments));
  const handedOn = forwards ? pinned(context, forwardedRegisters(plan.arguments)) : [];
  const others = handedOn.filter(({ register }) => !unnamed.some((pin) => pin.register === register));
  const pins = [...plan.arguments.pins, ...unnamed, ...others];
  const { received, kept } = receive(context, plan, exit, pins);
  const valueOf = ({ register }: Pinned): Node => received[pins.findLastIndex((pin) => pin.register === register)];
  const forwarded = forwards ? { pins: handedOn, values: handedOn.map(valueOf) } : undefined;
  return { received, kept, varargs: unnamed.map(valueOf), forwarded };
}

/** `besides` is what the function gives back other than its result. */
function lowerReturn(
  context: Context,
  plan: Plan,
  value: Passed<Node>,
  besides: Held | undefined,
  poppedBytes: number | undefined,
): void {
  const { b, callLikes, lowering } = context;
  const { pins } = plan.result!;
  const operands = listOf<Node>(pins.length);
  scatter(context, [value], plan.result!, { operands, first: 0, area: "outgoing" });
  if (besides || poppedBytes !== undefined) {
    const all = joinHeld({ pins, values: operands }, besides);
    b.terminate(Op.return, all.values, [], callLikes.return(all.pins, lowering, poppedBytes));
  } else {
    b.terminate(Op.return, operands, [], plan.callLikes[CallLikeKind.return] ??= callLikes.return(pins, lowering));
  }
}
