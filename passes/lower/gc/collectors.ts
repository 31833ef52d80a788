/**
 * Functions that name a garbage collector. This file adds what a shadow stack needs to their module: the head of the
 * chain, a frame map for each function with roots, and a personality for those that must clean up.
 *
 * @module
 */

import type { Global, GlobalFunction, GlobalVariable, Module } from "../../../core/ir/module.ts";
import type { Draft } from "../../../core/ir/drafts.ts";
import { integerType, pointerType, structType } from "../../../core/ir/type.ts";
import type { Constant, GlobalAddress } from "../../../core/ir/value.ts";
import { verifyBody } from "../../../core/ir/verify.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { emittedFunctions } from "../../emit/globals.ts";
import { addressOf, declare, scalar } from "../build/body_writer.ts";
import { mayUnwind, type Root, rootsOf } from "./roots.ts";
import { CHAIN, frameMapName, SHADOW_STACK } from "./shadow_stack.ts";

export { describeChain, lowerCollector } from "./shadow_stack.ts";

/** These have only statepoints to describe, and so nothing is written for them. */
const SILENT = ["statepoint-example", "coreclr"];
const PERSONALITY = declare("declare i32 @__gcc_personality_v0(...)");
const EMPTY_CHAIN: Partial<GlobalVariable> = {
  linkage: "linkonce",
  isDeclaration: false,
  initializer: { kind: "zero", type: pointerType() },
};

/** Reads the module anew, with some of its globals changed. */
type Rereading = (amend: (global: Global) => Global) => Module;

function usesShadowStack({ collector, position }: GlobalFunction): boolean {
  if (collector === undefined || SILENT.includes(collector)) return false;
  if (collector === SHADOW_STACK) return true;
  return refuse(`Cannot compile for the garbage collector ${JSON.stringify(collector)}: not supported`, position);
}

function survey(owner: GlobalFunction): { readonly roots: readonly Root[]; readonly needsPersonality: boolean } {
  const body = owner.readBody!();
  const roots = rootsOf(body, verifyBody(owner, body).order);
  const unwinds = !owner.signature.attributes.has("nounwind") &&
    body.blocks.some(({ instructions }) => instructions.some(mayUnwind));
  return { roots, needsPersonality: roots.length > 0 && unwinds && !owner.personality };
}

/** The number of roots, how many of them have metadata, and that metadata. */
function frameMap(owner: GlobalFunction, roots: readonly Root[]): GlobalVariable {
  const metadata = roots.flatMap(({ metadata }) => metadata ?? []);
  const members = [...[roots.length, metadata.length].map((count) => scalar(integerType(32), count)), ...metadata];
  const valueType = structType(members.map(({ type }) => type));
  const initializer: Constant = { kind: "aggregate", type: valueType, members };
  const blank = declare<GlobalVariable>("@map = private constant i8 0");
  return { ...blank, name: frameMapName(owner), valueType, initializer };
}

function withChanges(readAgain: Rereading, needsPersonality: (global: Global) => boolean, align: number): Module {
  const personality = addressOf(PERSONALITY) as Draft<GlobalAddress>;
  const module = readAgain((global) => {
    if (needsPersonality(global)) return { ...global as GlobalFunction, personality };
    if (global.name !== CHAIN) return global;
    if (global.kind === "function") {
      refuse(`Cannot compile the function "@${CHAIN}": it must be a variable`, global.position);
    }
    const isUndefined = global.isDeclaration && global.linkage === "external";
    return isUndefined ? { ...global as GlobalVariable, ...EMPTY_CHAIN, valueType: pointerType(), align } : global;
  });
  // All functions must know their personality by one object.
  personality.global = module.globals.find(({ name }) => name === PERSONALITY.name) ?? PERSONALITY;
  return module;
}

/** The module with those additions. */
export function withCollectors(written: Module, readAgain: Rereading): Module {
  const surveys = new Map(
    emittedFunctions(written).filter(usesShadowStack).map((owner) => [owner.index, survey(owner)]),
  );
  if (surveys.size === 0) return written;
  const align = written.layout.alignOf(pointerType());
  const module = withChanges(readAgain, ({ index }) => surveys.get(index)?.needsPersonality === true, align);
  const { globals } = module;

  const added = [...surveys].filter(([, { roots }]) => roots.length > 0).map(([index, { roots }]) => {
    const owner = globals[index] as GlobalFunction;
    // Metadata must name the globals of this reading.
    return frameMap(owner, roots[0].metadata ? survey(owner).roots : roots);
  });
  const maps = new Set(added.map(({ name }) => name));
  const clash = globals.find(({ name }) => maps.has(name));
  if (clash) refuse(`Cannot compile "@${clash.name}": the shadow stack needs that name`, clash.position);
  if (!globals.some(({ name }) => name === CHAIN)) added.push(declare(`@${CHAIN} = linkonce global ptr null`));
  // A source may measure a function by the position of the next global.
  const { position } = globals.at(-1)!;
  const placed = added.map((global, i) => ({ ...global, index: globals.length + i, align, position }));
  return { ...module, globals: [...globals, ...placed] };
}
