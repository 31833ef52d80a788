/**
 * Thread-local variables on ELF, for a target that has an instruction sequence for each model.
 *
 * @module
 */

import { defineOp, Op } from "../../core/dag/op.ts";
import { type Output, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import { tree } from "../../core/pattern/term.ts";
import { callRuntime } from "../../core/target/runtime_call.ts";
import type { Abi } from "../../core/target/target.ts";
import { threadLocalModel } from "../../core/target/thread_local.ts";
import { s } from "./vocabulary.ts";

/** The address that the running thread's own storage is found from. */
export const THREAD_POINTER = defineOp("threadPointer");
const MODELS = {
  localexec: defineOp("linkedOffset"),
  initialexec: defineOp("loadedOffset"),
  generaldynamic: defineOp("dynamicLookUp"),
};

/** Each but the first is about the symbol `s`. */
export interface ThreadSequences {
  /** The thread pointer. */
  readonly pointer: Output;
  /** The offset from that, which the linker knows; or, for `{ localexec: "address" }`, their sum. */
  readonly localexec: Output;
  /** The offset that the loader left in the GOT. */
  readonly initialexec: Output;
  /** The argument for `__tls_get_addr`; or, for `{ generaldynamic: "offset" }`, the offset itself. */
  readonly generaldynamic: Output;
}

/** The patterns that `threadLocals` needs. */
export function threadLocalPatterns(sequences: ThreadSequences): Pattern[] {
  const models = Object.entries(MODELS).map(([model, op]) =>
    pattern(tree(op, [s]), sequences[model as keyof typeof MODELS])
  );
  return [pattern(tree(THREAD_POINTER, []), sequences.pointer), ...models];
}

/** An ABI's `lowerThreadLocal`, given which sequences give something else than is usual. */
export function threadLocals(
  gives: { readonly localexec?: "address"; readonly generaldynamic?: "offset" } = {},
): Abi["lowerThreadLocal"] {
  return (b, variable, lowering) => {
    const { pointer } = lowering;
    const model = threadLocalModel(variable, lowering);
    const found = b.node(MODELS[model], pointer, [b.leaf(Op.symbol, pointer, 0, variable)]);
    if (model === "localexec" && gives.localexec) return found;
    if (model === "generaldynamic" && !gives.generaldynamic) {
      return callRuntime(b, lowering, "__tls_get_addr", [found], [pointer])[0];
    }
    return b.binary(Op.add, b.node(THREAD_POINTER, pointer, []), found);
  };
}
