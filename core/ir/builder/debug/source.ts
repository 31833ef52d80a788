/**
 * A built module with debug information, as a module's source.
 *
 * Its metadata holds sizes and offsets, so it is made only once the target is known. It is then printed, and read as
 * text: workers could get it in no other form, and all threads must number its nodes alike. The metadata comes last, so a
 * position is the same offset whatever the layout.
 *
 * @module
 */

import { NO_POSITION } from "../../../support/refusal.ts";
import { DataLayout } from "../../layout.ts";
import type { Module } from "../../module.ts";
import { textSource } from "../../parse/source.ts";
import { printWithDebugInfo } from "../../print/debug/module.ts";
import type { Listing, ModuleSource } from "../../source.ts";
import { builtSource } from "../source.ts";
import { describeModule, type Notes, type Sizes } from "./graph.ts";

/** That of x86-64, AArch64 and RISC-V, as far as sizes and offsets go. */
const USUAL_LAYOUT = "e-i64:64-i128:128-f80:128";

/** The text states its layout if it was given one, or would be wrong for another. */
export function printDescribed(
  draft: Module,
  notes: ReadonlyMap<number, Notes>,
  given?: DataLayout,
  sizes?: Sizes,
): string {
  const layout = given ?? new DataLayout(USUAL_LAYOUT, NO_POSITION);
  const { module, usesLayout } = describeModule(draft, notes, sizes ?? layout);
  return printWithDebugInfo(given || usesLayout ? { ...module, layout } : module);
}

/** `sizes` stand in for the layout's. Requires: nothing in `draft` or `notes` changes any more. */
export function describedSource(draft: Module, notes: ReadonlyMap<number, Notes>, sizes?: Sizes): ModuleSource {
  const sources = new Map<string, ModuleSource>();
  let known: Listing | undefined;

  function sourceFor(layout: string): ModuleSource {
    if (!sources.has(layout)) {
      const { module } = describeModule(draft, notes, sizes ?? new DataLayout(layout, NO_POSITION));
      sources.set(layout, textSource(printWithDebugInfo(module)));
    }
    return sources.get(layout)!;
  }

  function listing(): Listing {
    const text = printDescribed(draft, notes, undefined, sizes);
    const [layoutLine] = /^target datalayout.*\n|/.exec(text)!;
    return { text, offsetOf: (position) => position + layoutLine.length };
  }

  return {
    size: builtSource(draft).size,
    awaitsTarget: true,
    triple: () => draft.triple,
    read({ layoutFor, amend, amendLayout = String }): Module {
      const layout = amendLayout(layoutFor(draft.triple, NO_POSITION));
      return sourceFor(layout).read({ layoutFor: () => layout, amend });
    },
    sizeOf: (owner, module) => sourceFor(module.layout.text).sizeOf(owner, module),
    listing: () => known ??= listing(),
    fingerprints: (module, intern) => sourceFor(module.layout.text).fingerprints(module, intern),
    toMessage: (module) => sourceFor(module!.layout.text).toMessage(),
  };
}
