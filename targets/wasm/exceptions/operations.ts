/**
 * What funclets are made of. Each operation is a call in the IR, so that it can unwind, and then one instruction.
 *
 * A caught exception is no value of the DAG's. It is _held_ in a local that all pads with as many pads around them
 * share. That is safe, since control enters one of them only when it has left the others.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Edge, type Node } from "../../../core/dag/dag.ts";
import { i32, none } from "../../../core/dag/value_type.ts";
import { displacement } from "../../../core/machine/code.ts";
import { type Form, immediate } from "../../../core/machine/form.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { type Position, refuse } from "../../../core/support/refusal.ts";
import type { CallSite, TargetIntrinsic } from "../../../core/target/target.ts";
import { declare } from "../../../passes/lower/build/body_writer.ts";
import { perform, resultOf } from "../../kit/legal.ts";
import { transferTo } from "../abi.ts";
import { effect } from "../instructions.ts";
import type { Out } from "../output/routine.ts";
import { wasmTraits } from "../traits.ts";

/** By the numbers that LLVM's intrinsics give them. */
const TAGS = ["__cpp_exception", "__c_longjmp"];

/** For a pad that names no tag, or that holds nothing. */
export const NONE = -1;

export function checkTag(tag: bigint | undefined, position: Position): number {
  if (tag !== undefined && TAGS[Number(tag)]) return Number(tag);
  return refuse("Cannot compile this exception's tag: it must be 0 for C++, or 1 for longjmp", position);
}

export function writeTag(tag: number, { gap }: Out): void {
  gap("tag", displacement({ symbol: runtimeSymbol(TAGS[tag]) }));
}

/** Starts a pad. It says which tag the pad catches, whether it catches all others too, and which local holds them. */
export const CATCH: Form = effect("catch", none, [immediate, immediate, immediate]);
/** These follow `CATCH`: the pointer that was thrown with the tag, and whether it was that tag which was caught. */
export const [PAYLOAD, IS_TAGGED]: readonly Form[] = ["payload", "is_tagged"].map((name) => effect(name, i32, []));
/** Throws what the local of this number holds. */
export const RETHROW: Form = effect("rethrow", none, [immediate], { control: "call" });

const THROWS = TAGS.map((_, tag) =>
  effect("throw", none, [i32], { control: "call", ...wasmTraits({ write: (_, out) => writeTag(tag, out) }) })
);

export const OPERATIONS = {
  catch: declare("declare void @catch(i32, i32, i32)"),
  payload: declare("declare ptr @payload()"),
  isTagged: declare("declare i32 @is_tagged()"),
  rethrow: declare("declare void @rethrow(i32)"),
  throw: declare("declare void @throw(i32, ptr)"),
} as const;

function lowerThrow(b: DagBuilder, [tag, payload]: readonly Node[], unwind?: Edge): readonly Node[] {
  transferTo(b, THROWS[checkTag(constantOf(tag), b.position)], [payload], unwind);
  return [];
}

export const THROW_INTRINSIC: TargetIntrinsic = {
  signature: "void i32 p0",
  build: (b, operands) => lowerThrow(b, operands),
};

/** The results, or `undefined` if it is an ordinary call. */
export function lowerOperation(b: DagBuilder, site: CallSite): readonly Node[] | undefined {
  const operands = (): Node[] => site.arguments.map(({ members }) => members[0]);
  switch (site.callee.data) {
    case OPERATIONS.catch:
      perform(b, CATCH, ...operands());
      return [];
    case OPERATIONS.payload:
      return [resultOf(b, perform(b, PAYLOAD), i32)];
    case OPERATIONS.isTagged:
      return [resultOf(b, perform(b, IS_TAGGED), i32)];
    case OPERATIONS.rethrow:
      transferTo(b, RETHROW, operands(), site.unwind);
      return [];
    case OPERATIONS.throw:
      return lowerThrow(b, operands(), site.unwind);
    default:
      return undefined;
  }
}
