/**
 * Thread-local variables on ELF, for a target that has an instruction sequence for each model.
 *
 * @module
 */

import type { Node } from "../../core/dag/dag.ts";
import { defineOp, Op } from "../../core/dag/op.ts";
import { none } from "../../core/dag/value_type.ts";
import type { Form } from "../../core/machine/form.ts";
import { type Output, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import { tree } from "../../core/pattern/term.ts";
import { callRuntime } from "../../core/target/runtime_call.ts";
import type { Abi } from "../../core/target/target.ts";
import { threadLocalModel } from "../../core/target/thread_local.ts";
import { s, x } from "./vocabulary.ts";

/** The address that the running thread's own storage is found from. */
export const THREAD_POINTER = defineOp("threadPointer");

/** For each model, the operation that its sequence is selected for. Its last operand is the variable's symbol. */
export const THREAD_MODELS = {
  localexec: defineOp("linkedOffset"),
  initialexec: defineOp("loadedOffset"),
  generaldynamic: defineOp("dynamicLookUp"),
};

/** The instructions that read the thread pointer, and those for each model, which are about the symbol `s`. */
export interface ThreadSequences {
  /** Gives the thread pointer. */
  readonly pointer: Output;
  /** Gives the offset from the thread pointer that the linker knows, unless `ThreadResults` says otherwise. */
  readonly localexec: Output;
  /** Gives the offset from the thread pointer that the loader left in the GOT, unless `ThreadResults` says otherwise. */
  readonly initialexec: Output;
  /** Gives the argument for `__tls_get_addr`, unless `ThreadResults` says otherwise. */
  readonly generaldynamic?: Output;
}

/** Which sequences give something else than is usual: the variable's `address`, or its `offset` from the thread pointer. */
export interface ThreadResults {
  /** A `sum` is the address too, but starts from the thread pointer, as `x`. All models then read that pointer first. */
  readonly localexec?: "address" | "sum";
  /** Set if the initial-exec sequence adds the thread pointer itself. */
  readonly initialexec?: "address";
  /** A form is a call that takes the symbol and gives the address, and needs no pattern. */
  readonly generaldynamic?: "offset" | Form;
}

/** The patterns that `threadLocals` needs. */
export function threadLocalPatterns(sequences: ThreadSequences, gives: ThreadResults = {}): Pattern[] {
  return [
    pattern(tree(THREAD_POINTER, []), sequences.pointer),
    pattern(tree(THREAD_MODELS.localexec, gives.localexec === "sum" ? [x, s] : [s]), sequences.localexec),
    pattern(tree(THREAD_MODELS.initialexec, [s]), sequences.initialexec),
    ...sequences.generaldynamic ? [pattern(tree(THREAD_MODELS.generaldynamic, [s]), sequences.generaldynamic)] : [],
  ];
}

/** An ABI's `lowerThreadLocal`. */
export function threadLocals(gives: ThreadResults = {}): Abi["lowerThreadLocal"] {
  return (b, variable, lowering) => {
    const { pointer } = lowering;
    const model = threadLocalModel(variable, lowering);
    const result = gives[model];
    const readPointer = (): Node => b.node(THREAD_POINTER, pointer, []);
    const thread = gives.localexec === "sum" ? readPointer() : undefined;
    const name = b.leaf(Op.symbol, pointer, 0, variable);
    if (typeof result === "object") {
      return b.node(Op.result, pointer, [b.node(Op.call, none, [name], 0, { form: result })]);
    }
    if (result === "sum") return b.node(THREAD_MODELS[model], pointer, [thread!, name]);
    const found = b.node(THREAD_MODELS[model], pointer, [name]);
    if (result === "address") return found;
    if (model === "generaldynamic" && result !== "offset") {
      return callRuntime(b, lowering, "__tls_get_addr", [found], [pointer])[0];
    }
    return b.binary(Op.add, thread ?? readPointer(), found);
  };
}
