/**
 * The addresses of thread-local variables, in the sequences that ELF linkers know how to relax.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { i64, none } from "../../core/dag/value_type.ts";
import { def, form, symbol as symbolOperand } from "../../core/machine/form.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import type { Lowering } from "../../core/target/target.ts";
import { threadLocalModel } from "../../core/target/thread_local.ts";
import { CALL_CLOBBERS } from "./abi.ts";
import { INITIAL_EXEC, LOCAL_EXEC } from "./ops.ts";
import { GPR, RAX } from "./registers.ts";

/** The prefixes pad it to the sixteen bytes that the linker may overwrite. */
const GENERAL_DYNAMIC = form(
  ".byte 0x66\nleaq {1}@TLSGD(%rip), %rdi\n.byte 0x66, 0x66, 0x48\ncall __tls_get_addr@PLT",
  [def(GPR, RAX), symbolOperand],
  { control: "call", clobbers: CALL_CLOBBERS, writesFlags: true, usesStack: true },
);

export function lowerThreadLocal(b: DagBuilder, symbol: LinkSymbol, lowering: Lowering): Node {
  const name = b.leaf(Op.symbol, i64, 0, symbol);
  const model = threadLocalModel(symbol, lowering);
  if (model === "localexec") return b.node(LOCAL_EXEC, i64, [name]);
  if (model === "initialexec") return b.node(INITIAL_EXEC, i64, [name]);
  return b.node(Op.result, i64, [b.node(Op.call, none, [name], 0, { form: GENERAL_DYNAMIC })]);
}
