/**
 * Optimizes a module as a whole, bottom up over its call graph.
 *
 * Each function is prepared, and then, after its callees, takes some of them in and is simplified. What nothing mentions
 * in the end is dropped. The last phases and the back end are left to whichever thread compiles the function.
 *
 * Parsed IR cannot be shared, so each thread does all this for itself, and comes to the same result.
 *
 * @module
 */

import type { Global, GlobalFunction, Module } from "../../../core/ir/module.ts";
import type { Lowering, Unit } from "../../../core/target/target.ts";
import { isEmitted } from "../../emit/globals.ts";
import type { Parsed } from "../../inspectors.ts";
import { loweringFor } from "../../pipeline.ts";
import { simplify, takeCallees } from "../steps.ts";
import { CallGraph, hasOneCall, type Vertex } from "./call_graph.ts";
import { type FixedArguments, isOwnVariable } from "./constants.ts";
import { type Callee, type Decision, Inliner, ONE_CALL, type Surroundings } from "./inline.ts";
import { traitsOf } from "./legality.ts";
import { changed, isExact } from "./linkage.ts";
import { sizeOfBody } from "./size.ts";
import type { Mentions } from "./uses.ts";

/** A function that is ready for the last phases. */
export interface Optimized extends Callee {
  /** Its place in the order of the work. */
  readonly turn: number;
  /** It has not been simplified, as it was to live on only within its callers. */
  readonly isDeferred: boolean;
  readonly decisions: readonly Decision[];
  readonly fixedArguments: FixedArguments;
  /** The variables that it mentions, and that nothing writes. */
  readonly constants: readonly Global[];
  /** It has the function as it was written. With it and `surroundings`, the same steps give the same body again. */
  readonly lowering: Lowering;
  readonly surroundings: Surroundings;
}

/** By index. It lacks the functions that are unused or refused, or that must be compiled as they were written. */
export type Program = readonly (Optimized | undefined)[];

export interface WholeUnit extends Unit {
  readonly program?: Program;
}

/** Such a function does more than its body says, or may be replaced while it runs. */
const OPAQUE = [
  "optnone",
  "naked",
  "presplitcoroutine",
  "patchable-function",
  "instrument-function-entry",
  "instrument-function-exit",
];

const NO_MENTIONS: Mentions = { called: [], taken: [] };

/** Whether the function's body tells all that a call of it does. */
function isTransparent({ function: owner, module }: Lowering): boolean {
  return isExact(owner, module) && owner.prologue === undefined &&
    !OPAQUE.some((name) => owner.signature.attributes.has(name));
}

/** In instructions. A function between these must be simplified to tell whether its callers are small enough to inline. */
const ABSORBED = { tiny: 6, large: 150 };

/** Whether it is all but sure to be inlined everywhere, so that simplifying it by itself would be work done twice. */
function willBeAbsorbed(vertex: Vertex, { body }: Parsed): boolean {
  const { global, takenCount } = vertex;
  if (takenCount > 0 || (global as GlobalFunction).signature.attributes.has("noinline")) return false;
  const size = sizeOfBody(body);
  if (body.blocks.length === 1 && body.blocks[0].instructions.length <= ABSORBED.tiny) return true;
  return hasOneCall(vertex) && size >= ABSORBED.large && size <= ONE_CALL.mostSize;
}

function calleesBefore(turn: number, program: Program): Surroundings["calleeOf"] {
  return ({ index, isDeclaration }) => {
    const callee = isDeclaration ? undefined : program[index];
    return callee && callee.turn < turn ? callee : undefined;
  };
}

function optimizeVertex(
  vertex: Vertex,
  lowering: Lowering,
  turn: number,
  graph: CallGraph,
  program: Program,
): Optimized | undefined {
  const { global, prepared, isRecursive, fixedArguments } = vertex;
  const surroundings = { calleeOf: calleesBefore(turn, program), targets: graph.targets, isRecursive };
  const inliner = new Inliner(lowering, surroundings);
  const whole = graph.attempt(global, () => takeCallees(prepared!, inliner));
  if (whole === undefined) return undefined;
  const isDeferred = willBeAbsorbed(vertex, whole);
  const parsed = isDeferred ? whole : graph.attempt(global, () => simplify(whole, inliner.lowering, inliner));
  if (parsed === undefined) return undefined;
  const { depth, decisions, lowering: { function: owner } } = inliner;
  const constants = vertex.mentions.taken.filter((each) =>
    isOwnVariable(each) && !isOwnVariable(lowering.module.globals[each.index])
  );
  vertex.prepared = undefined;
  vertex.mentions = graph.uses.mentionsOf(owner, parsed.body);
  return {
    traits: traitsOf(parsed, lowering),
    owner,
    parsed,
    size: sizeOfBody(parsed.body),
    isTransparent: isTransparent(lowering),
    callsItself: vertex.mentions.called.includes(global),
    hasOneCall: hasOneCall(vertex),
    depth,
    turn,
    isDeferred,
    decisions,
    fixedArguments,
    constants,
    lowering,
    surroundings,
  };
}

/** A global that is dropped keeps its place, as a definition that is not emitted. */
function withoutUnused(module: Module, { uses, roots, vertices }: CallGraph, program: Program): Module {
  const isUsed = uses.reachedFrom(
    roots,
    (global) => global.kind === "function" && !isEmitted(global) ? NO_MENTIONS : vertices[global.index].mentions,
  );
  const globals = module.globals.map((global) =>
    isUsed[global.index] || !isEmitted(global)
      ? program[global.index]?.owner ?? global
      : changed(global, { linkage: "available_externally" })
  );
  const addressedBlocks = new Map(module.addressedBlocks);
  for (const [{ index }, names] of module.addressedBlocks) addressedBlocks.set(globals[index], names);
  return { ...module, globals, addressedBlocks };
}

/** A global that `isKept` stays even if it is unused. */
export function optimizeModule(unit: Unit, isKept?: (global: Global) => boolean): WholeUnit {
  const { module, options } = unit;
  const unwatched = { ...unit, options: { ...options, observe: undefined, stopAfter: undefined } };
  const graph = new CallGraph(unwatched, isKept ? module.globals.filter(isKept) : []);
  const known = { ...unwatched, module: graph.withConstants() };
  graph.fixArguments();
  const program = new Array<Optimized | undefined>(module.globals.length).fill(undefined);
  graph.bottomUp().forEach((vertex, turn) => {
    if (vertex.prepared === undefined) return;
    const owner = vertex.global as GlobalFunction;
    program[owner.index] = optimizeVertex(vertex, loweringFor(known, owner), turn, graph, program);
  });
  return { ...unit, module: withoutUnused(module, graph, program), program };
}
