/**
 * A built module that needs C's rules, as a module's source. It becomes plain IR each time that it is read for another
 * target, and positions are those of the latest.
 *
 * @module
 */

import { NO_POSITION } from "../../../support/refusal.ts";
import { DataLayout } from "../../layout.ts";
import type { Global, Module, Signature } from "../../module.ts";
import { printModule } from "../../print.ts";
import type { ModuleSource } from "../../source.ts";
import type { Notes } from "../debug/graph.ts";
import { DESCRIBER } from "../debug/part.ts";
import { builtSource } from "../source.ts";
import { lowerModule } from "./lower.ts";
import { rulesOfFunction } from "./needs.ts";
import type { CTarget } from "./part.ts";

export { Shapes } from "./shapes.ts";

/** The text for one target, which states its layout. */
export function printLowered(draft: Module, notes: ReadonlyMap<number, Notes>, target: CTarget): string {
  const layout = new DataLayout(target.dataLayout, NO_POSITION);
  const lowered = lowerModule(draft, notes, target, layout);
  if (notes.size === 0) return printModule({ ...lowered.module, layout });
  return DESCRIBER.get().printDescribed(lowered.module, lowered.notes, layout, lowered.shapes);
}

/** Requires: nothing in `draft` or `notes` changes any more. */
export function loweredSource(draft: Module, notes: ReadonlyMap<number, Notes>): ModuleSource {
  const plain = builtSource(draft);
  let latest = plain;
  let functions: ReadonlyMap<string, Global> | undefined;
  let latestKey: string | undefined;

  function sourceFor(target: CTarget, layout: string): ModuleSource {
    const lowered = lowerModule(draft, notes, target, new DataLayout(layout, NO_POSITION));
    if (notes.size === 0) return builtSource(lowered.module);
    return DESCRIBER.get().describedSource(lowered.module, lowered.notes, lowered.shapes);
  }

  return {
    size: plain.size,
    awaitsTarget: true,
    triple: () => draft.triple,
    read({ layoutFor, amendLayout = String, cTarget, ...rest }): Module {
      const layout = amendLayout(layoutFor(draft.triple, NO_POSITION));
      const target = cTarget?.() ?? { name: "an unknown target", dataLayout: layout, abi: undefined };
      // A source serves one compile, which has one target, and may first be read with none.
      const key = `${layout} ${target.name}`;
      if (key !== latestKey) latest = sourceFor(target, layout);
      latestKey = key;
      return latest.read({ ...rest, layoutFor: () => layout });
    },
    prototypeOf(name): Signature | undefined {
      functions ??= new Map(draft.globals.map((global) => [global.name, global]));
      const owner = functions.get(name);
      return owner?.kind === "function" && rulesOfFunction(owner) !== "llvm" ? owner.signature : undefined;
    },
    sizeOf: (owner, module) => latest.sizeOf(owner, module),
    listing: () => latest.listing(),
    fingerprints: (module, intern) => latest.fingerprints(module, intern),
    toMessage: (module) => latest.toMessage(module),
  };
}
