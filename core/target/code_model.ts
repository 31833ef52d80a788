/**
 * Code models and relocation models: how far from the code a symbol may lie, and what may move after linking.
 *
 * @module
 */

import { CODE_MODELS, type CodeModel, type Global, type Module } from "../ir/module.ts";
import type { Area } from "../object/symbol.ts";
import type { Target } from "./target.ts";

/**
 * Only `pic` suits a shared library. With ARM's `ropi` the code and the constants may move together, and with `rwpi`
 * the variables may. On other machines those are `static`.
 */
export type RelocationModel = "pic" | "static" | "dynamic-no-pic" | "ropi" | "rwpi" | "ropi-rwpi";

/** What decides how a module reaches its symbols. */
export interface Addressing {
  readonly codeModel: CodeModel;
  readonly relocationModel: RelocationModel;
  readonly module: Module;
}

/** How a target reaches symbols where its usual ways do not. */
export interface AddressModels {
  /** Gives the parts of the record that the models replace, or `undefined` if the target lacks the code model. */
  readonly amendmentFor: (addressing: Addressing, target: Target) => ((target: Target) => Partial<Target>) | undefined;
  /** Where a variable or a function lies, if that is apart from the code. An alias lies where what it names does. */
  readonly areaOf?: (global: Global, addressing: Addressing) => Area | undefined;
}

/** x86-64's sections for large code and data, and those that extend their names. */
export const LARGE_SECTIONS = /^\.l(text|rodata|data|bss)(\.|$)/;

/** The model that a module names. Requires: the module flag is one of the models' numbers, if it is there. */
export function codeModelOf({ flags }: Module): CodeModel {
  return CODE_MODELS[flags.get("Code Model") as number] ?? "small";
}

/** Whether variables keep no fixed distance from the code. */
export function movesDataApart(relocationModel: RelocationModel | undefined): boolean {
  return relocationModel === "ropi" || relocationModel === "rwpi" || relocationModel === "ropi-rwpi";
}
