/**
 * Counts rewrites and stops them at a limit, so that a miscompile can be bisected to one rule.
 *
 * The count runs through a module's functions in order. A rewrite takes its number before those that
 * its result sets off, and gives it back if it turns out not to apply.
 *
 * @module
 */

import type { Transform } from "./context.ts";
import { nameOfTransform } from "./transforms.ts";

/** `isRules` says that it is the matcher, which leaves the name of its rule in the context. */
export function metered(apply: Transform["apply"], isRules: boolean): Transform["apply"] {
  return (node, context) => {
    const { meter, options: { rewriteLimit = Infinity, observeRewrite }, function: owner, tracer } = context.lowering;
    const pending = context.pendingRewrites;
    if (meter.count + pending.length >= rewriteLimit) return undefined;
    const place = pending.push("") - 1;
    const firstId = context.b.nextId;
    const result = apply(node, context);
    if (result === undefined) pending.length = place;
    else {
      pending[place] = isRules ? context.lastRule : nameOfTransform({ apply });
      tracer?.rewrote(pending[place], node, result, firstId);
    }
    for (const rule of place === 0 ? pending.splice(0) : []) {
      meter.count++;
      observeRewrite?.({ number: meter.count, rule, functionName: owner.name });
    }
    return result;
  };
}
