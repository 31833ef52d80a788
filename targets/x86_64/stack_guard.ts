/**
 * The stack protector's secret, on systems that keep it in the thread's control block.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { i64, none } from "../../core/dag/value_type.ts";
import { def, type Form, form } from "../../core/machine/form.ts";
import { codeModelOf } from "../../core/target/code_model.ts";
import type { Abi } from "../../core/target/target.ts";
import { guardOffset } from "../../passes/lower/build/stack_protector.ts";
import { GPR } from "./registers.ts";

/** By address. */
const loads = new Map<string, Form>();

export function guardInSegment(offset: number): Abi["loadStackGuard"] {
  return (b, lowering) => {
    const { module } = lowering;
    const usual = codeModelOf(module) === "kernel" ? "gs" : "fs";
    const segment = (module.flags.get("stack-protector-guard-reg") || usual) === "gs" ? "gs" : "fs";
    const address = `%${segment}:${guardOffset(lowering) ?? offset}`;
    if (!loads.has(address)) loads.set(address, form(`movq ${address}, {0}`, [def(GPR)]));
    return b.node(Op.result, i64, [b.node(Op.assembly, none, [], 0, { form: loads.get(address)! })]);
  };
}
