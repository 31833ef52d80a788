/**
 * What a global's linkage lets the optimizer assume of it.
 *
 * @module
 */

import { draftGlobal } from "../../../core/ir/drafts.ts";
import type { Call } from "../../../core/ir/instruction.ts";
import type { Global, GlobalFunction, Module } from "../../../core/ir/module.ts";
import { bindsLocally, hasLocalLinkage, type Linkage } from "../../../core/object/symbol.ts";

const REPLACEABLE: readonly Linkage[] = ["weak", "linkonce", "common", "extern_weak"];

/** Whether a definition that does something else may take its place. */
export function isInterposable(global: Global, { flags }: Module): boolean {
  return REPLACEABLE.includes(global.linkage) || Boolean(flags.get("SemanticInterposition")) && !bindsLocally(global);
}

/**
 * Whether this very body is the one that runs. Another module's copy of a `linkonce_odr` function means the same, but
 * may be optimized less, and so read what this one does not.
 */
export function isExact(global: Global, module: Module): boolean {
  return (hasLocalLinkage(global) || global.linkage === "external") && !isInterposable(global, module);
}

/** The function that a call names, directly or by an alias that nothing can replace. */
export function namedCallee({ operands: [callee] }: Call, module: Module): GlobalFunction | undefined {
  if (callee.kind !== "global") return undefined;
  const { global } = callee;
  if (global.kind === "function") return global;
  if (global.kind !== "alias" || global.aliasee.kind !== "global" || isInterposable(global, module)) return undefined;
  const aliasee = global.aliasee.global;
  // What is inferred of an exact function need not hold of another module's copy of the alias.
  return aliasee.kind === "function" && (isExact(global, module) || !isExact(aliasee, module)) ? aliasee : undefined;
}

/** A call that disagrees with its callee means whatever the calling convention makes of it, so it stays as it is. */
export function agreesWith({ signature: site }: Call, { signature }: GlobalFunction): boolean {
  return site.type === signature.type && site.convention === signature.convention &&
    signature.parameters.every(({ byval }, i) => byval === site.parameters[i].byval);
}

/** A copy of a global, with the layout that all globals share. */
export function changed<Kind extends Global>(global: Kind, change: Partial<Kind>): Kind {
  const { name, index, addressSpace, position } = global;
  return Object.assign(draftGlobal(name, index, addressSpace, position), global, change);
}
