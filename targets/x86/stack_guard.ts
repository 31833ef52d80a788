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
import { GPR, LONG_MODE, type Mode } from "./registers.ts";

/** By template. */
const loads = new Map<string, Form>();

/** Its address is the secret's offset in the segment. A kernel has no GOT to find that in. */
function guardSymbol(name: string, { module, options }: Lowering): LinkSymbol {
  return { ...runtimeSymbol(name), dsoLocal: options.relocationModel === "static" || !module.flags.get("PIC Level") };
}

export function guardInSegment(offset: number, { word, suffix }: Mode = LONG_MODE): Abi["loadStackGuard"] {
  return (b, lowering) => {
    const { module } = lowering;
    const usual = codeModelOf(module) === "kernel" || word !== i64 ? "gs" : "fs";
    const segment = (module.flags.get("stack-protector-guard-reg") || usual) === "gs" ? "gs" : "fs";
    const name = lowering.module.flags.get("stack-protector-guard-symbol");
    const bases = name ? [b.leaf(Op.symbol, word, 0, guardSymbol(`${name}`, lowering))] : [];
    const address = `%${segment}:${name ? "({1})" : guardOffset(lowering) ?? offset}`;
    const text = `mov${suffix} ${address}, {0}`;
    if (!loads.has(text)) loads.set(text, form(text, [def(GPR), bases.map(() => use(GPR))]));
    return b.node(Op.result, word, [b.node(Op.assembly, none, bases, 0, { form: loads.get(text)! })]);
  };
}
