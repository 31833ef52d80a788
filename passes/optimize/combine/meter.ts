/**
 * Counts rewrites and stops them at a limit, so that a miscompile can be bisected to one rule.
 *
 * The count runs through a module's functions in order. A rewrite takes its number before those that
 * its result sets off, and gives it back if it turns out not to apply.
 *
 * @module
 */

import type { Module } from "../../../core/ir/module.ts";
import type { RewriteEvent } from "../../../core/target/options.ts";
import type { Transform } from "./context.ts";
import { nameOfTransform } from "./transforms.ts";

interface Meter {
  reported: number;
  /** The rewrites that the outermost one has set off so far, itself first. */
  readonly pending: string[];
}

const meters = new WeakMap<Module, Meter>();

/** `isRules` says that it is the matcher, which leaves the name of its rule in the context. */
export function metered(apply: Transform["apply"], isRules: boolean): Transform["apply"] {
  return (node, context) => {
    const { module, options: { rewriteLimit = Infinity, observeRewrite }, function: owner, tracer } = context.lowering;
    if (!meters.has(module)) meters.set(module, { reported: 0, pending: [] });
    const meter = meters.get(module)!;
    const { pending } = meter;
    if (meter.reported + pending.length >= rewriteLimit) return undefined;
    const place = pending.push("") - 1;
    const firstId = context.b.nextId;
    const result = apply(node, context);
    if (result === undefined) pending.length = place;
    else {
      pending[place] = isRules ? context.lastRule : nameOfTransform({ apply });
      tracer?.rewrote(pending[place], node, result, firstId);
    }
    for (const rule of place === 0 ? pending.splice(0) : []) {
      const event: RewriteEvent = { number: ++meter.reported, rule, functionName: owner.name };
      observeRewrite?.(event);
    }
    return result;
  };
}
