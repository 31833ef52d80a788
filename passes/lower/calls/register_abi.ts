/**
 * Function entry, return and calls for any machine that passes values in registers and on a stack.
 *
 * Stack arguments become ordinary loads and stores. Register arguments become the operands and results
 * of one node, whose instruction fixes each to its register; the allocator does the moving.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { edgeTo } from "../../../core/dag/structured.ts";
import { none, type ValueType } from "../../../core/dag/value_type.ts";
import { avoidsStub, bindsLocally, type LinkSymbol } from "../../../core/object/symbol.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Convention } from "../../../core/target/convention.ts";
import { passed } from "../../../core/target/runtime_call.ts";
import type { Abi, CallSite, FunctionEntry, Passed } from "../../../core/target/target.ts";
import type { Pinned } from "./call_likes.ts";
import {
  checkSupported,
  type Context,
  type Contexts,
  contextsFor,
  isResultPointer,
  resultPointer,
  resultsOf,
  withVariadicCount,
} from "./context.ts";
import { loadMembers, slotFor, storeMembers } from "./in_memory.ts";
import { gather, scatter } from "./move_values.ts";
import { CallLikeKind, type Plan } from "./plans.ts";
import { type Held, receivePreserved } from "./preserved.ts";
import { type Caller, lowerSiblingCall } from "./sibling_calls.ts";
import { lowerVaArg } from "./va_arg.ts";

const NO_VALUES: readonly never[] = [];

/** The ABI that a convention describes. Its `va_list` is one pointer, and it has no thread-local variables. */
export function registerAbi(convention: Convention): Abi {
  const contexts = contextsFor(convention);
  return {
    stackAlign: convention.stackAlign,
    vaListBytes: convention.stackSlotBytes,
    lowerThreadLocal: (b, _, { target }) =>
      refuse(`Cannot reach a thread-local variable on ${target.name}`, b.position),
    lowerEntry: (b, parameters, result, lowering) =>
      lowerEntry(contexts(b, lowering.function.signature.convention, lowering), parameters, result, contexts),
    lowerCall(b, site, lowering): readonly Node[] {
      const context = contexts(b, site.convention, lowering);
      checkSupported(context, site.arguments, site.result);
      return lowerCall(context, site);
    },
    lowerVaArg: (b, list, type, lowering) =>
      lowerVaArg(contexts(b, lowering.function.signature.convention, lowering), list, type),
    lowerLandingPad: (b, lowering) => {
      const { callLikes } = contexts(b, "ccc", lowering);
      const pins = convention.exceptionRegisters.map((register) => ({ register, type: lowering.pointer }));
      return resultsOf(b, b.node(Op.receive, none, [], 0, callLikes.receive(pins, lowering)), pins);
    },
  };
}

function lowerEntry(
  context: Context,
  declared: readonly Passed<ValueType>[],
  result: Passed<ValueType>,
  contexts: Contexts,
): FunctionEntry {
  const { b, convention, planner, lowering } = context;
  checkSupported(context, declared, result);
  const { variadic } = lowering.function.signature.type;
  const planFor = (all: readonly Passed<ValueType>[]): Plan =>
    planner.plan(all, result, lowering, variadic ? all.length : undefined);
  const direct = planFor(declared);
  const parameters = direct.result ? declared : [resultPointer(lowering.pointer), ...declared];
  const plan = direct.result ? direct : planFor(parameters);

  const { received, kept } = receive(context, plan, variadic);
  const values = gather(context, parameters, plan.arguments, received);
  const vaStart = variadic
    ? convention.saveVarargs(b, received.slice(plan.arguments.pins.length), plan.arguments, lowering)
    : (): never => refuse("Cannot compile va_start: the function is not variadic", b.position);
  const pointer = values[parameters.findIndex(isResultPointer)]?.[0];
  const returnedPointer = convention.returnsResultPointer && !plan.result?.pins.length ? pointer : undefined;
  const caller: Caller = { plan, parameters, values, returnedPointer };
  return {
    parameters: plan.result ? values : values.slice(1),
    lowerVaStart: vaStart,
    lowerReturn(members): void {
      if (!plan.result) storeMembers(b, members, pointer, lowering, result.type);
      if (plan.result && !returnedPointer) {
        return lowerReturn(context, plan, { members, type: result.type, attributes: result.attributes }, kept);
      }
      const returned = planner.plan(NO_VALUES, passed(returnedPointer ? [lowering.pointer] : []), lowering);
      lowerReturn(context, returned, passed(returnedPointer ? [returnedPointer] : []), kept);
    },
    lowerTailCall(site): readonly Node[] | undefined {
      const callees = contexts(b, site.convention, lowering);
      checkSupported(callees, site.arguments, site.result);
      if (!kept && lowerSiblingCall(callees, caller, site, isDirect(site, callees))) return undefined;
      return lowerCall(callees, site);
    },
  };
}

/** A subtarget may lack some of the registers that the convention lists. */
function varargPins({ convention, lowering }: Context, plan: Plan): Pinned[] {
  const pins = convention.varargRegisters(plan.arguments).map(([register, type]) => ({ register, type }));
  return pins.filter(({ type }) => lowering.target.legality.classes.has(type));
}

/** The values of the arguments' registers, then of those that may hold varargs, and what must be given back. */
function receive(
  context: Context,
  plan: Plan,
  isVariadic: boolean,
): { readonly received: readonly Node[]; readonly kept?: Held } {
  const { b, convention, callLikes, lowering } = context;
  const named = plan.arguments.pins;
  const pins = isVariadic ? [...named, ...varargPins(context, plan)] : named;
  if (convention.preserves) {
    return receivePreserved(context, pins, convention.preserves(plan.result?.registers ?? [], lowering));
  }
  if (!isVariadic) plan.callLikes[CallLikeKind.receive] ??= callLikes.receive(pins, lowering);
  const callLike = isVariadic ? callLikes.receive(pins, lowering) : plan.callLikes[CallLikeKind.receive];
  return { received: resultsOf(b, b.node(Op.receive, none, [], 0, callLike), pins) };
}

function lowerReturn(context: Context, plan: Plan, value: Passed<Node>, kept: Held | undefined): void {
  const { b, callLikes, lowering } = context;
  const { pins } = plan.result!;
  const operands = listOf<Node>(pins.length);
  scatter(context, [value], plan.result!, { operands, first: 0, area: "outgoing" });
  if (!kept) plan.callLikes[CallLikeKind.return] ??= callLikes.return(pins, lowering);
  const callLike = kept ? callLikes.return([...pins, ...kept.pins], lowering) : plan.callLikes[CallLikeKind.return];
  b.terminate(Op.return, kept ? [...operands, ...kept.values] : operands, [], callLike);
}

function isDirect({ callee }: CallSite, { convention, lowering }: Context): boolean {
  if (callee.op !== Op.symbol || callee.attribute !== 0 || lowering.target.abi.callsByAddress) return false;
  if (convention.isLostInStubs) return bindsLocally(callee.data as LinkSymbol);
  return convention.callsThroughTable || !avoidsStub(callee.data as LinkSymbol);
}

function lowerCall(context: Context, site: CallSite): readonly Node[] {
  const { b, callLikes, planner, lowering } = context;
  const { callee, result, unwind, namedCount } = site;
  const plan = planner.plan(site.arguments, result, lowering, namedCount);
  if (!plan.result) return callThroughMemory(context, site);
  const operands = listOf<Node>(1 + plan.arguments.pins.length);
  operands[0] = callee;
  scatter(context, site.arguments, plan.arguments, { operands, first: 1, area: "outgoing" });
  const pins = withVariadicCount(context, plan.arguments, namedCount !== undefined, operands);

  const results = plan.result.pins;
  const kind = (isDirect(site, context) ? CallLikeKind.direct : CallLikeKind.call) +
    (unwind ? CallLikeKind.unwinding : 0);
  const callLike = (site.tracking ? undefined : plan.callLikes[kind]) ??
    callLikes.call(isDirect(site, context), pins, results, unwind !== undefined, lowering, site.tracking);
  if (!site.tracking) plan.callLikes[kind] = callLike;
  const call = b.node(Op.call, none, operands, 0, callLike);
  if (unwind) {
    const onward = b.newBlock();
    b.terminate(Op.jump, [], [edgeTo(onward), unwind]);
    b.continueIn(onward);
  }
  return results.length === 0 ? NO_VALUES : gather(context, [result], plan.result, resultsOf(b, call, results))[0];
}

/** For results too large for registers: the callee writes them to a slot of ours. */
function callThroughMemory(context: Context, site: CallSite): readonly Node[] {
  const { b, lowering } = context;
  const { members, type } = site.result;
  const pointer = slotFor(b, members, lowering, type);
  lowerCall(context, {
    ...site,
    arguments: [resultPointer(pointer), ...site.arguments],
    namedCount: site.namedCount === undefined ? undefined : site.namedCount + 1,
    result: passed([]),
  });
  return loadMembers(b, members, pointer, lowering, type);
}
