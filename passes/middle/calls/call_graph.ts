/**
 * Reads and prepares all of a module's functions, and finds what only the whole module can tell of each.
 *
 * @module
 */

import type { Global, GlobalFunction, Module } from "../../../core/ir/module.ts";
import { usesScalables } from "../../../core/ir/rare_types.ts";
import { hasLocalLinkage } from "../../../core/object/symbol.ts";
import { E } from "../../../core/support/deps.ts";
import { attempt } from "../../../core/support/refusal.ts";
import type { Unit } from "../../../core/target/target.ts";
import type { Parsed } from "../../inspectors.ts";
import { loweringFor, parse } from "../../pipeline.ts";
import { contextFor, type Outcome, prepare } from "../steps.ts";
import { componentsFrom } from "./components.ts";
import {
  ArgumentSurvey,
  callsIn,
  type FixedArguments,
  isOwnVariable,
  readingMentions,
  withFixedArguments,
} from "./constants.ts";
import { changed } from "./linkage.ts";
import { sizeOfBody } from "./size.ts";
import { Targets } from "./targets.ts";
import { type Mentions, Uses } from "./uses.ts";

/** A global of the module, in the graph of what mentions what. */
export interface Vertex {
  readonly global: Global;
  /** Only a function that is to be optimized has one. */
  prepared: Parsed | undefined;
  mentions: Mentions;
  callCount: number;
  /** How often it is mentioned other than to be called. A root has one more. */
  takenCount: number;
  fixedArguments: FixedArguments;
  /** It lies on a cycle of calls. */
  isRecursive: boolean;
}

/** Within a cycle, a function up to this size goes before its callers, so that they can inline it. */
const SMALL = 150;

export function hasOneCall({ global, callCount, takenCount }: Vertex): boolean {
  return hasLocalLinkage(global) && callCount === 1 && takenCount === 0;
}

function isCandidate(vertex: Vertex): boolean {
  const { global, prepared } = vertex;
  if (prepared === undefined || global.kind !== "function") return global.kind === "alias";
  const { attributes } = global.signature;
  return !attributes.has("noinline") &&
    (attributes.has("alwaysinline") || hasOneCall(vertex) || sizeOfBody(prepared.body) <= SMALL);
}

export class CallGraph {
  readonly uses: Uses;
  /** By index. */
  readonly vertices: readonly Vertex[];
  /** What is refused joins them, so that compiling it says what is wrong. */
  readonly roots: Global[];
  readonly targets: Targets;
  /** Those that the roots lead to. */
  readonly #reached: readonly Vertex[];

  constructor(private readonly unit: Unit, kept: readonly Global[]) {
    this.uses = new Uses(unit.module);
    this.roots = [...this.uses.roots(), ...kept];
    this.vertices = unit.module.globals.map((global) => this.#read(global));
    const isReached = this.uses.reachedFrom(this.roots, ({ index }) => this.vertices[index].mentions);
    this.#reached = this.vertices.filter((_, index) => isReached[index]);
    for (const { mentions: { called, taken } } of this.#reached) {
      for (const { index } of called) this.vertices[index].callCount++;
      for (const { index } of taken) this.vertices[index].takenCount++;
    }
    const taken = this.#reached.filter(({ takenCount }) => takenCount > 0).map(({ global }) => global);
    this.targets = new Targets(unit.module, taken.filter((global) => global.kind === "function"));
    for (const { index } of this.roots) this.vertices[index].takenCount++;
  }

  /** Gives what the work does, unless that is refused. */
  attempt(global: Global, work: () => Outcome): Parsed | undefined {
    const outcome = attempt(work);
    if (E.isRight(outcome) && E.isRight(outcome.right)) return outcome.right.right;
    this.roots.push(global);
    return undefined;
  }

  /** The module, with the variables that nothing writes as constants. */
  withConstants(): Module {
    const { module } = this.unit;
    const reads = new Int32Array(module.globals.length);
    for (const { prepared, mentions } of this.#reached) {
      if (prepared && mentions.taken.some(isOwnVariable)) {
        for (const { index } of readingMentions(prepared)) reads[index]++;
      }
    }
    const globals = this.vertices.map(({ global, callCount, takenCount }, index) =>
      reads[index] > 0 && reads[index] === callCount + takenCount ? changed(global, { isConstant: true }) : global
    );
    return { ...module, globals };
  }

  /** Goes from the callers down, so that a constant is handed on through any number of calls. */
  fixArguments(): void {
    const survey = new ArgumentSurvey();
    const called = ({ mentions }: Vertex): Vertex[] => this.#verticesOf(mentions.called);
    for (const vertex of componentsFrom(this.#reached, called).flat().reverse()) {
      const { global, prepared, callCount, takenCount, mentions } = vertex;
      if (prepared === undefined || global.kind !== "function") continue;
      const isOpen = hasLocalLinkage(global) && takenCount === 0 && !global.signature.attributes.has("optnone");
      if (isOpen) vertex.fixedArguments = survey.fixedFor(global, prepared.body, callCount);
      if (mentions.called.some(hasLocalLinkage)) survey.addCalls(global, prepared.body, vertex.fixedArguments);
      if (!vertex.fixedArguments.some(Boolean)) continue;
      vertex.prepared = withFixedArguments(prepared, vertex.fixedArguments, contextFor(loweringFor(this.unit, global)));
      vertex.mentions = this.uses.mentionsOf(global, vertex.prepared.body);
    }
  }

  /** Each comes after all that it mentions, or is likely to call, as far as cycles allow. */
  bottomUp(): Vertex[] {
    const mentioned = (vertex: Vertex): Vertex[] =>
      this.#verticesOf(vertex.mentions.called.concat(vertex.mentions.taken, this.#likelyCallees(vertex)));
    return componentsFrom(this.#reached, mentioned).flatMap((component) => {
      // Addresses close many more cycles than calls do.
      const cycles = component.length > 1 ? componentsFrom(component, this.#calledAmong(component)) : [component];
      return cycles.flatMap((cycle) => {
        const [{ global, mentions }] = cycle;
        for (const vertex of cycle) vertex.isRecursive = cycle.length > 1 || mentions.called.includes(global);
        return cycle.length > 1 ? componentsFrom(cycle, this.#calledAmong(cycle.filter(isCandidate))).flat() : cycle;
      });
    });
  }

  #verticesOf(globals: readonly Global[]): Vertex[] {
    return globals.map(({ index }) => this.vertices[index]);
  }

  #calledAmong(vertices: readonly Vertex[]): (caller: Vertex) => Vertex[] {
    const among = new Set(vertices);
    return ({ mentions }) => this.#verticesOf(mentions.called).filter((callee) => among.has(callee));
  }

  #likelyCallees({ prepared }: Vertex): GlobalFunction[] {
    return prepared ? callsIn(prepared.body).flatMap((call) => this.targets.likelyFor(call, prepared.body) ?? []) : [];
  }

  #read(global: Global): Vertex {
    let written: Parsed | undefined;
    let prepared: Parsed | undefined;
    if (global.kind === "function" && global.readBody) {
      const parsed = written = this.attempt(global, () => E.right(parse(global)));
      if (parsed && this.#isOptimized(global, parsed)) {
        prepared = this.attempt(global, () => prepare(parsed, loweringFor(this.unit, global)));
      }
    }
    const mentions = this.uses.mentionsOf(global, (prepared ?? written)?.body);
    return { global, prepared, mentions, callCount: 0, takenCount: 0, fixedArguments: [], isRecursive: false };
  }

  /** An `optnone` function only takes in the callees that insist. */
  #isOptimized(owner: GlobalFunction, { body }: Parsed): boolean {
    const insists = (callee: Global): boolean =>
      callee.kind === "function" && callee.signature.attributes.has("alwaysinline");
    return owner.collector === undefined && !usesScalables(body) &&
      (!owner.signature.attributes.has("optnone") || this.uses.mentionsOf(owner, body).called.some(insists));
  }
}
