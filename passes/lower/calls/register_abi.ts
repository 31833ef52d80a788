/**
 * Function entry, return and calls for any machine that passes values in registers and on a stack.
 *
 * Stack arguments become ordinary loads and stores. Register arguments become the operands and results
 * of one node, whose instruction fixes each to its register; the allocator does the moving.
 *
 * @module
 */

import type { CallLike, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { none } from "../../../core/dag/value_type.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Convention } from "../../../core/target/convention.ts";
import type { Abi } from "../../../core/target/target.ts";
import type { ArgumentAssigner } from "./assign.ts";
import { checkSupported, contextsFor, conventionsFor, resultsOf } from "./context.ts";
import { jumpInsteadOf } from "./helper_jumps.ts";
import { lowerCall } from "./lower_call.ts";
import { lowerEntry } from "./lower_entry.ts";
import { lowerAggregateVaArg, lowerVaArg } from "./va_arg.ts";
import { ownConvention } from "./variants.ts";

/**
 * The ABI that a convention describes. Its `va_list` is one pointer, and it has no thread-local variables. An `assigner`
 * takes the place of the rules for arguments.
 */
export function registerAbi(convention: Convention, assigner?: ArgumentAssigner): Abi {
  const conventions = conventionsFor(convention, assigner);
  const contexts = contextsFor(conventions);
  return {
    stackAlign: convention.stackAlign,
    vaListBytes: convention.stackSlotBytes,
    lowerThreadLocal: (b, _, { target }) =>
      refuse(`Cannot reach a thread-local variable on ${target.name}`, b.position),
    lowerEntry(b, parameters, result, lowering, forwardsVarargs = false): ReturnType<Abi["lowerEntry"]> {
      const context = contexts(b, ownConvention(lowering.function.signature), lowering);
      return lowerEntry(context, parameters, result, contexts, forwardsVarargs);
    },
    registersOf(lowering): Convention["registers"] {
      const { signature, position } = lowering.function;
      return conventions(ownConvention(signature), lowering, position).planner.convention.registers;
    },
    lowerCall(b, site, lowering): readonly Node[] {
      const context = contexts(b, site.convention, lowering);
      checkSupported(context, site.arguments, site.result, site.namedCount !== undefined);
      return lowerCall(context, site);
    },
    jumpInsteadOf(call, exit, lowering): CallLike | undefined {
      const own = conventions(ownConvention(lowering.function.signature), lowering, call.position);
      return jumpInsteadOf(call, exit, own, conventions("ccc", lowering, call.position), lowering);
    },
    lowerVaArg: (b, list, type, lowering) =>
      lowerVaArg(contexts(b, lowering.function.signature.convention, lowering), list, type),
    lowerAggregateVaArg: (b, list, type, members, lowering) =>
      lowerAggregateVaArg(contexts(b, lowering.function.signature.convention, lowering), list, type, members),
    lowerLandingPad: (b, lowering) => {
      const { callLikes } = contexts(b, "ccc", lowering);
      const pins = convention.exceptionRegisters.map((register) => ({ register, type: lowering.pointer }));
      return resultsOf(b, b.node(Op.receive, none, [], 0, callLikes.receive(pins, lowering)), pins);
    },
  };
}
