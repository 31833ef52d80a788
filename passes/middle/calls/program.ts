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
import { E } from "../../../core/support/deps.ts";
import { attempt } from "../../../core/support/refusal.ts";
import type { Lowering, Unit } from "../../../core/target/target.ts";
import { isEmitted } from "../../emit/globals.ts";
import type { Parsed } from "../../inspectors.ts";
import { loweringFor, parse } from "../../pipeline.ts";
import { type Outcome, prepare, simplify } from "../steps.ts";
import { componentsFrom } from "./components.ts";
import { inferFacts } from "./infer.ts";
import { type Callee, type Decision, Inliner, type Surroundings } from "./inline.ts";
import { traitsOf } from "./legality.ts";
import { changed, isExact, isLocal } from "./linkage.ts";
import { sizeOfBody } from "./size.ts";
import { type Mentions, Uses } from "./uses.ts";

/** A function that is ready for the last phases. */
export interface Optimized extends Callee {
  /** Its place in the order of the work. */
  readonly turn: number;
  readonly decisions: readonly Decision[];
  /** It has the function as it was written. With it and `surroundings`, the same steps give the same body again. */
  readonly lowering: Lowering;
  readonly surroundings: Surroundings;
}

/** By index. It lacks the functions that are refused, and those that a collector must see as they were written. */
export type Program = readonly (Optimized | undefined)[];

export interface WholeUnit extends Unit {
  readonly program?: Program;
}

/** Within a cycle, a function up to this size goes before its callers, so that they can inline it. */
const SMALL = 150;

/** Such a function does more than its body says, or may be replaced while it runs. */
const OPAQUE = [
  "optnone",
  "naked",
  "presplitcoroutine",
  "patchable-function",
  "instrument-function-entry",
  "instrument-function-exit",
];

function surroundingsAt(turn: number, program: Program, isRecursive: boolean): Surroundings {
  function calleeOf({ index, isDeclaration }: GlobalFunction): Callee | undefined {
    const callee = isDeclaration ? undefined : program[index];
    return callee && callee.turn < turn ? callee : undefined;
  }
  return { calleeOf, isRecursive };
}

/** Whether the function's body tells all that a call of it does. */
function isTransparent({ function: owner, module }: Lowering): boolean {
  return isExact(owner, module) && owner.prologue === undefined &&
    !OPAQUE.some((name) => owner.signature.attributes.has(name));
}

class ModuleOptimizer {
  readonly #unwatched: Unit;
  readonly #uses: Uses;
  /** These tables are by index. */
  readonly #prepared: (Parsed | undefined)[] = [];
  readonly #mentions: Mentions[] = [];
  readonly #callCounts: Int32Array;
  readonly #isTaken: Uint8Array;
  readonly #program: (Optimized | undefined)[];
  /** They stay, so that compiling them says what is wrong. */
  readonly #refused: Global[] = [];
  #turn = 0;

  constructor(private readonly unit: Unit, private readonly kept: readonly Global[]) {
    const { length } = unit.module.globals;
    this.#unwatched = { ...unit, options: { ...unit.options, observe: undefined, stopAfter: undefined } };
    this.#uses = new Uses(unit.module);
    this.#callCounts = new Int32Array(length);
    this.#isTaken = new Uint8Array(length);
    this.#program = new Array<Optimized | undefined>(length).fill(undefined);
  }

  run(): WholeUnit {
    const { module } = this.unit;
    for (const global of module.globals) this.#survey(global);
    const roots = [...this.#uses.roots(), ...this.kept];
    const isReached = this.#uses.reachedFrom(roots, ({ index }) => this.#mentions[index]);
    const reached = module.globals.filter(({ index }) => isReached[index]);
    for (const { index } of roots) this.#isTaken[index] = 1;
    for (const global of reached) this.#count(this.#mentions[global.index]);

    const mentioned = ({ index }: Global): Global[] => this.#mentions[index].called.concat(this.#mentions[index].taken);
    for (const component of componentsFrom(reached, mentioned)) this.#optimizeAll(component);
    return { ...this.unit, module: this.#withoutUnused(roots), program: this.#program };
  }

  #loweringFor(owner: GlobalFunction): Lowering {
    return loweringFor(this.#unwatched, owner);
  }

  #survey(global: Global): void {
    const written = global.kind === "function" && global.readBody &&
      this.#orRefused(global, () => E.right(parse(global)));
    let prepared: Parsed | undefined;
    if (written && this.#isOptimized(global, written)) {
      prepared = this.#orRefused(global, () => prepare(written, this.#loweringFor(global)));
    }
    this.#prepared.push(prepared);
    this.#mentions.push(this.#uses.mentionsOf(global, (prepared ?? (written || undefined))?.body));
  }

  #isOptimized(owner: GlobalFunction, { body }: Parsed): boolean {
    if (owner.collector !== undefined) return false;
    return !owner.signature.attributes.has("optnone") ||
      this.#uses.mentionsOf(owner, body).called.some((callee) =>
        callee.kind === "function" && callee.signature.attributes.has("alwaysinline")
      );
  }

  #orRefused(global: Global, work: () => Outcome): Parsed | undefined {
    const outcome = attempt(work);
    if (E.isRight(outcome) && E.isRight(outcome.right)) return outcome.right.right;
    this.#refused.push(global);
    return undefined;
  }

  #count({ called, taken }: Mentions): void {
    for (const { index } of called) this.#callCounts[index]++;
    for (const { index } of taken) this.#isTaken[index] = 1;
  }

  #hasOneCall(global: Global): boolean {
    return isLocal(global) && this.#callCounts[global.index] === 1 && !this.#isTaken[global.index];
  }

  #optimizeAll(component: readonly Global[]): void {
    if (component.length === 1) {
      return this.#optimize(component[0], this.#mentions[component[0].index].called.includes(component[0]));
    }
    const members = new Set(component);
    const calledAmong = (among: ReadonlySet<Global>) => ({ index }: Global): Global[] =>
      this.#mentions[index].called.filter((callee) => among.has(callee));
    // Addresses close many more cycles than calls do.
    for (const cycle of componentsFrom(component, calledAmong(members))) {
      const candidates = new Set(cycle.filter((global) => this.#isCandidate(global)));
      const isRecursive = cycle.length > 1 || this.#mentions[cycle[0].index].called.includes(cycle[0]);
      for (const global of componentsFrom(cycle, calledAmong(candidates)).flat()) this.#optimize(global, isRecursive);
    }
  }

  #isCandidate(global: Global): boolean {
    const prepared = this.#prepared[global.index];
    if (prepared === undefined || global.kind !== "function") return global.kind === "alias";
    const { attributes } = global.signature;
    return !attributes.has("noinline") &&
      (attributes.has("alwaysinline") || this.#hasOneCall(global) || sizeOfBody(prepared.body) <= SMALL);
  }

  #optimize(global: Global, isRecursive: boolean): void {
    const prepared = this.#prepared[global.index];
    if (prepared === undefined || global.kind !== "function") return;
    this.#prepared[global.index] = undefined;
    const turn = this.#turn++;
    const lowering = this.#loweringFor(global);
    const surroundings = surroundingsAt(turn, this.#program, isRecursive);
    const inliner = new Inliner(lowering, surroundings);
    const parsed = this.#orRefused(global, () => simplify(prepared, inliner));
    if (parsed === undefined) return;
    const { depth, decisions, lowering: { function: owner } } = inliner;
    const mentions = this.#mentions[global.index] = this.#uses.mentionsOf(owner, parsed.body);
    this.#program[global.index] = {
      ...traitsOf(parsed.body, lowering),
      owner,
      parsed,
      size: sizeOfBody(parsed.body),
      facts: isTransparent(lowering) ? inferFacts(parsed, global) : undefined,
      callsItself: mentions.called.includes(global),
      hasOneCall: this.#hasOneCall(global),
      depth,
      turn,
      decisions,
      lowering,
      surroundings,
    };
  }

  /** A global that is dropped keeps its place, as a definition that is not emitted. */
  #withoutUnused(roots: readonly Global[]): Module {
    const { module } = this.unit;
    const isUsed = this.#uses.reachedFrom(
      [...roots, ...this.#refused],
      (global) =>
        global.kind === "function" && !isEmitted(global) ? { called: [], taken: [] } : this.#mentions[global.index],
    );
    const globals = module.globals.map((global) =>
      isUsed[global.index] || !isEmitted(global)
        ? this.#program[global.index]?.owner ?? global
        : changed(global, { linkage: "available_externally" })
    );
    const addressedBlocks = new Map(module.addressedBlocks);
    for (const [{ index }, names] of module.addressedBlocks) addressedBlocks.set(globals[index], names);
    return { ...module, globals, addressedBlocks };
  }
}

/** A global that `isKept` stays even if it is unused. */
export function optimizeModule(unit: Unit, isKept?: (global: Global) => boolean): WholeUnit {
  return new ModuleOptimizer(unit, isKept ? unit.module.globals.filter(isKept) : []).run();
}
