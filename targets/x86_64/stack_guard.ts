/**
 * The stack protector's secret, which Linux's C libraries keep in the thread's control block.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { def, form } from "../../core/machine/form.ts";
import { i64, none } from "../../core/value_type.ts";
import { GPR } from "./registers.ts";

const LOAD_GUARD = form("movq %fs:40, {0}", [def(GPR)]);

export function loadStackGuard(b: DagBuilder): Node {
  return b.node(Op.result, i64, [b.node(Op.assembly, none, [], 0, { form: LOAD_GUARD })]);
}
