/**
 * The threads proposal, by the tool conventions. A thread's own variables lie in one block of memory, whose address its
 * instance keeps in the global `__tls_base`.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { i32 } from "../../../core/dag/value_type.ts";
import type { Displacement } from "../../../core/machine/code.ts";
import { symbol } from "../../../core/machine/form.ts";
import { type LinkSymbol, runtimeSymbol } from "../../../core/object/symbol.ts";
import { emit, pattern } from "../../../core/pattern/pattern.ts";
import { tree } from "../../../core/pattern/term.ts";
import type { Target, TargetIntrinsic } from "../../../core/target/target.ts";
import { perform, resultOf } from "../../kit/legal.ts";
import { globalGet, operation } from "../instructions.ts";
import { symbolLeaf } from "../patterns/memory.ts";
import { s } from "../patterns/vocabulary.ts";
import { wasmTraits } from "../traits.ts";
import { ATOMIC_ACTIONS, atomicPatterns, WAITING_INTRINSICS } from "./atomics.ts";

export { sharedMemory } from "./shared_memory.ts";

/** Where its operand, a symbol, lies in a thread's block. */
const THREAD_OFFSET = defineOp("wasm.threadOffset");

const GET_GLOBAL = globalGet(i32);
const OFFSET_OF = operation(
  "i32.const",
  i32,
  [symbol],
  wasmTraits({ write: ({ operands }, { gap }) => gap("threadLocal", operands[1] as Displacement) }),
);

/** It is an effect, since a call may give the thread its block. */
function readGlobal(b: DagBuilder, name: string): Node {
  return resultOf(b, perform(b, GET_GLOBAL, b.leaf(Op.symbol, i32, 0, runtimeSymbol(name))), i32);
}

function lowerThreadLocal(b: DagBuilder, variable: LinkSymbol): Node {
  return b.binary(
    Op.add,
    readGlobal(b, "__tls_base"),
    b.node(THREAD_OFFSET, i32, [b.leaf(Op.symbol, i32, 0, variable)]),
  );
}

function aboutBlock(what: string, signature: string): [string, TargetIntrinsic] {
  return [`llvm.wasm.tls.${what}`, { signature, build: (b) => readGlobal(b, `__tls_${what}`) }];
}

export function withThreads(target: Target): Target {
  const { legality, abi, selection, intrinsics } = target;
  const offsets = pattern(tree(THREAD_OFFSET, [symbolLeaf]), emit(OFFSET_OF, s));
  return {
    ...target,
    legality: { ...legality, actions: [...legality.actions, ...ATOMIC_ACTIONS], hasOneThread: false, atomicBits: 64 },
    abi: { ...abi, lowerThreadLocal },
    selection: { ...selection, patterns: [...selection.patterns, ...atomicPatterns(), offsets] },
    intrinsics: new Map([
      ...intrinsics!,
      ...WAITING_INTRINSICS,
      aboutBlock("base", "p0"),
      aboutBlock("size", "i32"),
      aboutBlock("align", "i32"),
    ]),
  };
}
