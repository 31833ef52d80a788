/**
 * The stack protector's secret, on systems that keep it in the thread's control block.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { i64, none } from "../../core/dag/value_type.ts";
import { def, type Form, form, use } from "../../core/machine/form.ts";
import { codeModelOf } from "../../core/target/code_model.ts";
import { type LinkSymbol, runtimeSymbol } from "../../core/object/symbol.ts";
import type { Abi, Lowering } from "../../core/target/target.ts";
import { guardOffset } from "../../passes/lower/build/stack_protector.ts";
import { GPR } from "./registers.ts";

/** By address. */
const loads = new Map<string, Form>();

/** Its address is the secret's offset in the segment. A kernel has no GOT to find that in. */
function guardSymbol(name: string, { module, options }: Lowering): LinkSymbol {
  return { ...runtimeSymbol(name), dsoLocal: options.relocationModel === "static" || !module.flags.get("PIC Level") };
}

export function guardInSegment(offset: number): Abi["loadStackGuard"] {
  return (b, lowering) => {
    const { module } = lowering;
    const usual = codeModelOf(module) === "kernel" ? "gs" : "fs";
    const segment = (module.flags.get("stack-protector-guard-reg") || usual) === "gs" ? "gs" : "fs";
    const name = lowering.module.flags.get("stack-protector-guard-symbol");
    const bases = name ? [b.leaf(Op.symbol, i64, 0, guardSymbol(`${name}`, lowering))] : [];
    const address = `%${segment}:${name ? "({1})" : guardOffset(lowering) ?? offset}`;
    if (!loads.has(address)) loads.set(address, form(`movq ${address}, {0}`, [def(GPR), bases.map(() => use(GPR))]));
    return b.node(Op.result, i64, [b.node(Op.assembly, none, bases, 0, { form: loads.get(address)! })]);
  };
}
