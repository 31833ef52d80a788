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

/** The number of roots, how many of them have metadata, and that metadata. */
function frameMap(owner: GlobalFunction, roots: readonly Root[], { layout }: Module): GlobalVariable {
  const metadata = roots.flatMap(({ metadata }) => metadata ?? []);
  const members = [...[roots.length, metadata.length].map((count) => scalar(integerType(32), count)), ...metadata];
  const valueType = structType(members.map(({ type }) => type));
  const initializer: Constant = { kind: "aggregate", type: valueType, members };
  const blank = declare<GlobalVariable>("@map = private constant i8 0");
  const align = Math.max(layout.alignOf(valueType), layout.alignOf(pointerType()));
  return { ...blank, name: frameMapName(owner), valueType, initializer, align, position: owner.position };
}

/** The module with those additions. `readAgain` reads it anew, with some of its globals changed. */
export function withCollectors(module: Module, readAgain: (amend: (global: Global) => Global) => Module): Module {
  const added: Global[] = [];
  const cleansUp = new Set<number>();
  let first: GlobalFunction | undefined;
  for (const owner of emittedFunctions(module)) {
    const { collector, position } = owner;
    if (collector === undefined || SILENT.includes(collector)) continue;
    if (collector !== SHADOW_STACK) {
      refuse(`Cannot compile for the garbage collector ${JSON.stringify(collector)}: not supported`, position);
    }
    first ??= owner;
    const body = owner.readBody!();
    const roots = rootsOf(body, verifyBody(owner, body).order);
    if (roots.length === 0) continue;
    added.push(frameMap(owner, roots, module));
    const unwinds = !owner.signature.attributes.has("nounwind") &&
      body.blocks.some(({ instructions }) => instructions.some(mayUnwind));
    if (unwinds && !owner.personality) cleansUp.add(owner.index);
  }
  if (first === undefined) return module;

  const taken = new Map(module.globals.map((global) => [global.name, global]));
  const chain = taken.get(CHAIN);
  const clash = chain?.kind === "function" ? chain : taken.get(added.find(({ name }) => taken.has(name))?.name ?? "");
  if (clash) refuse(`Cannot compile "@${clash.name}": the shadow stack needs that name`, clash.position);
  const align = module.layout.alignOf(pointerType());
  if (!chain) {
    added.push({ ...declare<GlobalVariable>(`@${CHAIN} = linkonce global ptr null`), align, position: first.position });
  }

  const personality = addressOf(PERSONALITY) as Draft<GlobalAddress>;
  const again = readAgain((global) => {
    if (cleansUp.has(global.index)) return { ...global as GlobalFunction, personality };
    const isUndefinedChain = global.name === CHAIN && global.isDeclaration && global.linkage === "external";
    return isUndefinedChain ? { ...global as GlobalVariable, ...EMPTY_CHAIN, valueType: pointerType(), align } : global;
  });
  // All functions must know their personality by one object.
  personality.global = again.globals.find(({ name }) => name === PERSONALITY.name) ?? PERSONALITY;
  const numbered = added.map((global, i) => ({ ...global, index: again.globals.length + i }));
  return { ...again, globals: [...again.globals, ...numbered] };
}
