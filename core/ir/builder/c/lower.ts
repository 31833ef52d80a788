/**
 * Makes a module of plain IR, for one target, of one that has C's types or passes structs as C does.
 *
 * @module
 */

import { NO_POSITION, Refusal, refuse } from "../../../support/refusal.ts";
import { type Draft, draftConstant } from "../../drafts.ts";
import type { DataLayout } from "../../layout.ts";
import type { Global, GlobalFunction, Module } from "../../module.ts";
import { pointerType } from "../../type.ts";
import type { GlobalAddress } from "../../value.ts";
import type { Notes } from "../debug/graph.ts";
import { BodyLowering, type Context } from "./body.ts";
import { resolveConstant } from "./constants.ts";
import { holdsC } from "./forms.ts";
import { rulesOfFunction } from "./needs.ts";
import type { CTarget } from "./part.ts";
import { planFor, resolvePassing } from "./plan.ts";
import { Shapes } from "./shapes.ts";

export interface Lowered {
  readonly module: Module;
  /** By a global's index. */
  readonly notes: ReadonlyMap<number, Notes>;
  /** For the types that the notes mention. */
  readonly shapes: Shapes;
}

export function lowerModule(
  draft: Module,
  oldNotes: ReadonlyMap<number, Notes>,
  target: CTarget,
  layout: DataLayout,
): Lowered {
  const shapes = new Shapes(target, layout);
  const notes = new Map(oldNotes);
  const addresses = draft.globals.map(({ addressSpace }) =>
    draftConstant<GlobalAddress>("global", pointerType(addressSpace))
  );
  const context: Context = {
    shapes,
    constant: (value) => resolveConstant(value, shapes, addresses),
    signature: (written) => ({
      ...written,
      type: shapes.resolve(written.type) as typeof written.type,
      parameters: written.parameters.map((each) => resolvePassing(each, shapes)),
    }),
    // Without a C compiler to agree with, plain structs go as LLVM has it.
    applied: (rules) => rules === "structs" && target.abi === undefined ? "llvm" : rules,
  };

  function lowerFunction(old: GlobalFunction): GlobalFunction {
    const asked = rulesOfFunction(old);
    if (asked === "structs" && old.isDeclaration && target.lacksRules) {
      const cure = `if the function is not C's, say structs: "llvm"`;
      refuse(
        `Cannot pass a struct as C does on ${target.name}, whose rules we lack for this system: ${cure}`,
        NO_POSITION,
      );
    }
    const rules = context.applied(asked);
    const plan = rules === "llvm" ? undefined : planFor(old.signature, old.signature.type.parameters, rules, shapes);
    const signature = plan?.signature ?? context.signature(old.signature);
    if (old.readBody === undefined) return { ...old, signature };
    const lowered = new BodyLowering(old, old.readBody(), signature, plan, context).lower(notes.get(old.index));
    if (lowered.notes) notes.set(old.index, lowered.notes);
    const personality = old.personality && context.constant(old.personality);
    return { ...old, signature, personality, readBody: () => lowered.body };
  }

  function lowerGlobal(old: Global): Global {
    if (old.kind === "function") return lowerFunction(old);
    const copy: Draft<Global> = { ...old, valueType: shapes.resolve(old.valueType) };
    if (copy.kind !== "variable") return copy;
    copy.initializer &&= context.constant(copy.initializer);
    if (holdsC(old.valueType)) {
      copy.align ||= Math.max(
        shapes.of(old.valueType).align,
        layout.alignOfVariable(copy.valueType, !copy.isDeclaration),
      );
    }
    return copy;
  }

  const globals = draft.globals.map((old) => {
    try {
      return addresses[old.index].global = lowerGlobal(old);
    } catch (error) {
      // There is no text yet to have a line in.
      throw error instanceof Refusal ? new Refusal(`${error.message} (in "@${old.name}")`, NO_POSITION) : error;
    }
  });
  const abiName = target.abi?.abiName;
  return { module: { ...draft, globals, flags: new Map(abiName ? [["target-abi", abiName]] : []) }, notes, shapes };
}
