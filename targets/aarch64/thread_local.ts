/**
 * The address of a thread-local variable on ELF: the thread pointer, plus an offset that the linker
 * knows, that the loader left in the GOT, or that a descriptor's function returns.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { defineOp, Op } from "../../core/dag/op.ts";
import { i64 } from "../../core/dag/value_type.ts";
import { def, form, symbol } from "../../core/machine/form.ts";
import { registerSet } from "../../core/machine/register.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import { emit, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import { tree } from "../../core/pattern/term.ts";
import type { Lowering } from "../../core/target/target.ts";
import { threadLocalModel } from "../../core/target/thread_local.ts";
import { THREAD_POINTER } from "../kit/thread_local.ts";
import { s, x } from "./patterns/vocabulary.ts";
import { GENERAL } from "./registers.ts";
import { pure, X } from "./views.ts";

const ADD_LINKED_OFFSET = defineOp("aarch64.addLinkedOffset");
const LOADED_OFFSET = defineOp("aarch64.loadedOffset");
const DESCRIBED_OFFSET = defineOp("aarch64.describedOffset");

export function lowerThreadLocal(b: DagBuilder, variable: LinkSymbol, lowering: Lowering): Node {
  const model = threadLocalModel(variable, lowering);
  const thread = b.node(THREAD_POINTER, i64, []);
  const name = b.leaf(Op.symbol, i64, 0, variable);
  if (model === "localexec") return b.node(ADD_LINKED_OFFSET, i64, [thread, name]);
  return b.binary(Op.add, thread, b.node(model === "initialexec" ? LOADED_OFFSET : DESCRIBED_OFFSET, i64, [name]));
}

export function threadLocalPatterns(): Pattern[] {
  const linked = pure("add {0}, {1}, :tprel_hi12:{2}\nadd {0}, {0}, :tprel_lo12_nc:{2}", [X.def, X.use, symbol]);
  const loaded = form("adrp {0}, :gottprel:{1}\nldr {0}, [{0}, :gottprel_lo12:{1}]", [X.def, symbol]);
  // Linkers rewrite these four instructions, and expect these registers. The function keeps all others.
  const described = form(
    "adrp x0, :tlsdesc:{1}\nldr x1, [x0, :tlsdesc_lo12:{1}]\nadd x0, x0, :tlsdesc_lo12:{1}\n.tlsdesccall {1}\nblr x1",
    [def(GENERAL, 0), symbol],
    { control: "call", clobbers: registerSet([0, 1]), writesFlags: true },
  );
  return [
    pattern(tree(THREAD_POINTER, []), emit(pure("mrs {0}, tpidr_el0", [X.def]))),
    pattern(tree(ADD_LINKED_OFFSET, [x, s]), emit(linked, x, s)),
    pattern(tree(LOADED_OFFSET, [s]), emit(loaded, s)),
    pattern(tree(DESCRIBED_OFFSET, [s]), emit(described, s)),
  ];
}
