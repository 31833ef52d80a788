/**
 * How code reaches globals on Windows, which has no GOT.
 *
 * Most globals lie in the same image as the code. The others are selected as if they were in a GOT, and then read through
 * a word that holds their address:
 *
 * - A `dllimport` global has one in the import table, named `__imp_` and its own name.
 * - A weak reference may be null, which is out of an instruction's reach. The word is a pooled constant.
 * - So it is for a variable that MinGW's linker may find in a DLL, and whose address the runtime then patches in.
 * - So it is for MinGW's weak definitions, since GNU as adds their offsets twice to a distance from the instruction.
 *
 * @module
 */

import { defineOp, Op } from "../../../core/dag/op.ts";
import { i64 } from "../../../core/dag/value_type.ts";
import type { Global } from "../../../core/ir/module.ts";
import type { Displacement, Instruction, Operand } from "../../../core/machine/code.ts";
import { address, def, form, use } from "../../../core/machine/form.ts";
import type { CoffFlavor } from "../../../core/object/coff.ts";
import { bindsLocally } from "../../../core/object/symbol.ts";
import { at, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { tree } from "../../../core/pattern/term.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Abi } from "../../../core/target/target.ts";
import { isWeakDefinition } from "../../../passes/emit/coff/sections.ts";
import { prefixedName } from "../../../passes/emit/text.ts";
import { symbol, x } from "../patterns/operands.ts";
import { GPR } from "../registers.ts";
import { staticSymbol } from "./runtime.ts";

/** The global, marked as near or as reached through a word. */
export function fitGlobal(global: Global, flavor: CoffFlavor): Global {
  if (global.dllStorage === "dllimport" || global.linkage === "extern_weak") return { ...global, isBoundEagerly: true };
  if (flavor === "mingw" && isWeakDefinition(global, flavor)) {
    return { ...global, dsoLocal: false, visibility: "default", isBoundEagerly: true };
  }
  const isElsewhere = global.isDeclaration || global.linkage === "available_externally";
  const mayBeImported = flavor === "mingw" && global.kind === "variable" && isElsewhere;
  return mayBeImported || bindsLocally(global) ? global : { ...global, dsoLocal: true };
}

function isInGot(operand: Operand): operand is Displacement {
  return typeof operand === "object" && operand.mode === "GOTPCREL";
}

function wordFor(place: Displacement): Displacement {
  const global = place.symbol as Global;
  return global.dllStorage === "dllimport"
    ? { ...place, mode: "", symbol: staticSymbol(`__imp_${prefixedName(global, "")}`) }
    : { ...place, mode: "", symbol: undefined, constant: { symbol: global, bits: 0n, bytes: 8 } };
}

/** The instruction, with a word in place of any entry of the GOT. */
export function withoutGot(instruction: Instruction): Instruction {
  const { form, operands, position } = instruction;
  if (!operands.some(isInGot)) return instruction;
  return { form, operands: operands.map((operand) => isInGot(operand) ? wordFor(operand) : operand), position };
}

const THREAD_LOCAL_ADDRESS = defineOp("x86.windowsThreadLocal");

/** A thread's environment block leads to an array with each image's data, and the loader gives the image an index. */
export function threadLocalPattern(): Pattern {
  const array = emit(form("movq %gs:88, {0}", [def(GPR)]));
  const index = emit(form("movl _tls_index(%rip), {0:k}", [def(GPR)]));
  const data = emit(form("movq ({1},{2},8), {0}", [def(GPR), use(GPR), use(GPR)]), array, index);
  const sum = form("leaq {1}, {0}", [def(GPR), address(GPR)]);
  return pattern(tree(THREAD_LOCAL_ADDRESS, [symbol]), emit(sum, at({ base: data, symbol: x, mode: "SECREL32" })));
}

export const lowerThreadLocal: Abi["lowerThreadLocal"] = (b, variable) => {
  if ((variable as Global).dllStorage === "dllimport") {
    refuse("Cannot reach a thread-local variable in another DLL: Windows has no way to", b.position);
  }
  return b.node(THREAD_LOCAL_ADDRESS, i64, [b.leaf(Op.symbol, i64, 0, variable)]);
};
