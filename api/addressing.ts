/**
 * Fits a target to a module's code model and relocation model, and finds the globals that lie apart from the code.
 *
 * @module
 */

import type { Global, Module } from "../core/ir/module.ts";
import type { Area } from "../core/object/symbol.ts";
import { NO_POSITION, refuse } from "../core/support/refusal.ts";
import { type Addressing, codeModelOf, LARGE_SECTIONS, movesDataApart } from "../core/target/code_model.ts";
import { amended } from "../core/target/features.ts";
import type { CompileOptions } from "../core/target/options.ts";
import type { Target } from "../core/target/target.ts";

export interface Fitted {
  readonly target: Target;
  /** By the global's index. It is missing if all lie with the code. */
  readonly areas?: readonly (Area | undefined)[];
}

function asksForRoom(global: Global): boolean {
  return global.kind === "variable" && global.codeModel === "large" ||
    global.section !== undefined && LARGE_SECTIONS.test(global.section);
}

/** The variable or function that an alias points into. The module is not verified yet, so aliases may form a cycle. */
function baseOf(global: Global, known: Map<Global, Global>): Global {
  const passed: Global[] = [];
  while (global.kind === "alias" && !known.has(global)) {
    known.set(global, global);
    passed.push(global);
    let value = global.aliasee;
    while (value.kind === "expression") value = value.operation.operands[0] as typeof value;
    if (value.kind === "global") global = value.global;
  }
  const base = known.get(global) ?? global;
  for (const alias of passed) known.set(alias, base);
  return base;
}

export function fitToAddressing(base: Target, module: Module, options: CompileOptions): Fitted {
  const { relocationModel = "pic" } = options;
  const codeModel = codeModelOf(module);
  if (codeModel === "small" && !movesDataApart(relocationModel) && !module.globals.some(asksForRoom)) {
    return { target: base };
  }
  const position = options.codeModel ? NO_POSITION : module.namedMetadata.get("llvm.module.flags") ?? NO_POSITION;
  const cannot = (): never => refuse(`Cannot compile with the code model "${codeModel}" for ${base.name}`, position);
  const models = base.addressModels?.();
  if (!models) {
    // Without a native back end, addresses have no reach. Code for the small model serves for the tiny one.
    return !base.machine || codeModel === "tiny" || codeModel === "small" ? { target: base } : cannot();
  }
  const addressing: Addressing = { codeModel, relocationModel, module };
  const target = amended(base, models.amendmentFor(addressing, base) ?? cannot());
  const bases = new Map<Global, Global>();
  const areas = module.globals.map((global) => models.areaOf?.(baseOf(global, bases), addressing));
  return { target, areas: areas.some(Boolean) ? areas : undefined };
}
