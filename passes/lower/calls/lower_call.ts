/**
 * A call that comes back, by a convention with registers and a stack.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { edgeTo } from "../../../core/dag/structured.ts";
import { none } from "../../../core/dag/value_type.ts";
import { avoidsStub, bindsLocally, type LinkSymbol } from "../../../core/object/symbol.ts";
import { listOf } from "../../../core/support/tables.ts";
import { passed } from "../../../core/target/runtime_call.ts";
import type { CallSite } from "../../../core/target/target.ts";
import { type Context, resultPointer, resultsOf, withHiddenArguments } from "./context.ts";
import { loadMembers, slotFor } from "./in_memory.ts";
import { gather, scatter } from "./move_values.ts";
import { CallLikeKind } from "./plans.ts";
import { storeError, withErrorLoaded } from "./swift_error.ts";

const NO_VALUES: readonly never[] = [];

export function isDirect({ callee }: CallSite, { convention, lowering }: Context): boolean {
  if (callee.op !== Op.symbol || callee.attribute !== 0 || lowering.target.abi.callsByAddress) return false;
  if (convention.isLostInStubs) return bindsLocally(callee.data as LinkSymbol);
  return convention.callsThroughTable || !avoidsStub(callee.data as LinkSymbol);
}

export function lowerCall(context: Context, site: CallSite): readonly Node[] {
  const { b, callLikes, planner, lowering } = context;
  const { callee, result, unwind, namedCount } = site;
  const plan = planner.plan(site.arguments, result, lowering, namedCount);
  if (!plan.result) return callThroughMemory(context, site);
  const { error, ownedBytes } = plan;
  const poppedBytes = plan.poppedBytes ?? plan.droppedBytes;
  if (ownedBytes > 0) b.newSlot(lowering.pointer, { kind: "outgoing", size: ownedBytes, align: 1, offset: 0 });
  const operands = listOf<Node>(1 + plan.arguments.pins.length);
  operands[0] = callee;
  const values = error ? withErrorLoaded(b, site.arguments, error) : site.arguments;
  scatter(context, values, plan.arguments, { operands, first: 1, area: "outgoing" });
  const pins = withHiddenArguments(context, plan.arguments, namedCount !== undefined, operands);

  const results = error ? [...plan.result.pins, error.pin] : plan.result.pins;
  const kind = (isDirect(site, context) ? CallLikeKind.direct : CallLikeKind.call) +
    (unwind ? CallLikeKind.unwinding : 0);
  const callLike = (site.tracking ? undefined : plan.callLikes[kind]) ??
    callLikes.call(isDirect(site, context), pins, results, unwind !== undefined, lowering, poppedBytes, site.tracking);
  if (!site.tracking) plan.callLikes[kind] = callLike;
  const call = b.node(Op.call, none, operands, 0, callLike);
  if (unwind) {
    const onward = b.newBlock();
    b.terminate(Op.jump, [], [edgeTo(onward), unwind]);
    b.continueIn(onward);
  }
  if (results.length === 0) return NO_VALUES;
  const received = resultsOf(b, call, results);
  if (error) storeError(b, received.at(-1)!, site.arguments[error.index].members[0]);
  return gather(context, [result], plan.result, received)[0];
}

/** The same call, by a callee that writes its result where `pointer` says. */
export function withResultPointer(site: CallSite, pointer: Node): CallSite {
  return {
    ...site,
    arguments: [resultPointer(pointer), ...site.arguments],
    namedCount: site.namedCount === undefined ? undefined : site.namedCount + 1,
    result: passed([]),
  };
}

/** For results too large for registers: the callee writes them to a slot of ours. */
function callThroughMemory(context: Context, site: CallSite): readonly Node[] {
  const { b, lowering } = context;
  const { members, type } = site.result;
  const pointer = slotFor(b, members, lowering, type);
  lowerCall(context, withResultPointer(site, pointer));
  return loadMembers(b, members, pointer, lowering, type);
}
