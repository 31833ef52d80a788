/**
 * Turns a variable's records into a timeline for each of its cells, which says what gives that cell at each moment.
 *
 * An `assign` record is for LLVM's _assignment tracking_. It gives a value, and also the variable's home in memory, and
 * it shares an ID with the stores that make the same assignment. The optimizer may have moved those or deleted them. So
 * the home is right only while the last store to it and the last record have the same ID:
 *
 *     assign x = 1, ID 7        x is 1: its store is gone
 *     store 2 to x, ID 8        x is still 1: this store came early
 *     assign x = 2, ID 8        x is in memory, where others may change it
 *
 * @module
 */

import type { BodyDebugInfo, DebugRecord } from "../../../core/ir/debug/info.ts";
import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { Value } from "../../../core/ir/value.ts";
import { DW_OP } from "../../emit/dwarf/constants.ts";
import type { Addresses, Write } from "./addresses.ts";
import { cellsOf, covers, overlap, type Range } from "./cells.ts";
import { AS_ADDRESS, type Recipe, recipeOf } from "./expressions.ts";
import { after, before, type Moment, NO_STEP, type Step, type Steps } from "./steps.ts";
import { type Event, Timeline, type Unite } from "./timeline.ts";

/** What gives some bits of a variable. Equal ones of one variable are one object. */
export interface Binding {
  readonly values: readonly Value[];
  readonly recipe: Recipe;
  /** Where in the variable the value starts, or the address points. An address may point before it. */
  readonly start: number;
  /** How many bits a value stands for. */
  readonly width: number;
}

export interface Cell extends Range {
  /** Either one for all of the function, or one for each moment. */
  readonly binding: Binding | undefined;
  readonly timeline: Timeline<Binding> | undefined;
}

/** A record, as its variable sees it. */
interface Entry extends Range {
  readonly kind: DebugRecord["kind"];
  readonly step: Step;
  readonly binding: Binding | undefined;
  readonly home: Binding | undefined;
  readonly id: DebugNode | undefined;
}

/** How many of a variable's bindings with the same first value are compared with a new one. */
const MOST_COMPARED = 8;

export class Histories {
  /** The variable's bindings, by their first value. */
  #bindings = new Map<Value | bigint | string, Binding[]>();

  constructor(
    private readonly debug: BodyDebugInfo,
    private readonly steps: Steps,
    private readonly addresses: Addresses,
  ) {}

  /** For the records of one variable of `size` bits. */
  cellsFor(records: readonly DebugRecord[], size: number): Cell[] {
    if (records.length === 1 && records[0].kind === "value") return this.#cellsForOne(records[0], size);
    this.#bindings = new Map();
    const all = records.map((record) => this.#entryFor(record, size));
    // A `declare` holds wherever it stands, unless it has a rival.
    if (all.every(({ kind }) => kind === "declare")) {
      const known = all.filter(({ binding }) => binding !== undefined);
      if (known.length === 0) return [];
      return cellsOf(known).map((cell) => {
        const entries = this.#within(known, cell);
        const isSettled = entries.every(({ binding }) => binding === entries[0].binding);
        return isSettled ? fixed(cell, entries[0]?.binding) : this.#varying(cell, eventsOf(inOrder(entries)));
      });
    }
    const entries = inOrder(all);
    if (entries.length === 0) return [];
    const home = entries.find(({ home }) => home !== undefined)?.home;
    if (home === undefined) {
      return cellsOf(entries).map((cell) => this.#varying(cell, eventsOf(this.#within(entries, cell))));
    }
    const writes = home.recipe === AS_ADDRESS ? this.addresses.writesTo(home.values[0]) : [];
    if (this.#staysHome(entries, home, writes)) return [fixed(hullOf(entries), home)];
    return cellsOf(entries).map((cell) => this.#track(cell, this.#within(entries, cell), home, writes));
  }

  /** Most are parameters of inlined calls, which are set once. */
  #cellsForOne({ values, expression, before: position }: DebugRecord, size: number): Cell[] {
    const recipe = recipeOf(expression, false);
    const step = this.steps.at(position);
    const start = recipe.fragment?.offset ?? 0;
    const width = recipe.fragment?.width ?? size;
    const held = this.#bind(values, recipe, start, width);
    if (step === NO_STEP || held === undefined) return [];
    return [this.#varying({ from: start, to: Math.min(start + width, size) }, [{ moment: before(step), held }])];
  }

  #within(entries: readonly Entry[], cell: Range): readonly Entry[] {
    return this.steps.spend(entries.length) ? entries.filter((entry) => overlap(entry, cell)) : [];
  }

  #varying({ from, to }: Range, events: readonly Event<Binding>[]): Cell {
    return { from, to, binding: undefined, timeline: new Timeline(this.steps, events, this.#asPhi.bind(this)) };
  }

  /** The optimizer often makes a phi of a variable's values, and no record for it. */
  #asPhi(block: number, heldAfter: Parameters<Unite<Binding>>[1]): Binding | undefined {
    const { steps } = this;
    const { rank, predecessors } = steps.flow;
    const first = heldAfter(predecessors[block][0]);
    if (first?.values.length !== 1) return undefined;
    for (let step = steps.firstOf[block];; step++) {
      const phi = steps.instructions[step];
      if (phi.opcode !== "phi") return undefined;
      const isOfVariable = phi.blocks.every((from, i) => {
        if (rank[from] < 0) return true;
        const held = steps.spend(1) ? heldAfter(from) : undefined;
        return held?.values.length === 1 && haveSameKey(held.values[0], phi.operands[i]) && isSameUse(held, first);
      });
      if (isOfVariable && phi.result) return this.#intern({ ...first, values: [phi.result] });
    }
  }

  #entryFor({ kind, values, expression, home, before }: DebugRecord, size: number): Entry {
    const recipe = recipeOf(expression, kind === "declare");
    const from = recipe.fragment?.offset ?? 0;
    const width = recipe.fragment?.width ?? size;
    const hasHome = home !== undefined && home.address.kind !== "undef" && home.address.kind !== "poison";
    return {
      kind,
      from,
      to: Math.min(from + width, size),
      step: this.steps.at(before),
      binding: this.#intern(this.#bind(values, recipe, from, width)),
      home: hasHome
        ? this.#intern(this.#bind([home.address], recipeOf(home.expression, true), from, width))
        : undefined,
      id: home?.id,
    };
  }

  #bind(values: readonly Value[], recipe: Recipe, start: number, width: number): Binding | undefined {
    if (values.length === 0 || !recipe.isUnderstood) return undefined;
    const { operations } = recipe;
    // All the fragments that lie in one home get one binding, so that they can be shown as a whole.
    if (recipe.isAddress && values.length === 1 && operations.every(({ code }) => code === DW_OP.plus_uconst)) {
      const { base, offset } = this.addresses.split(values[0]);
      const isLocalMemory = !Number.isNaN(offset) && base.kind === "local" &&
        (this.steps.definitions[base.index]?.opcode ?? "alloca") === "alloca";
      const added = operations.reduce((sum, { first }) => sum + Number(BigInt.asIntN(64, first)), 0);
      if (isLocalMemory) values = [base];
      recipe = AS_ADDRESS;
      start -= 8 * (isLocalMemory ? offset + added : added);
      width = Infinity;
    }
    return { values, recipe, start, width };
  }

  #intern(binding: Binding | undefined): Binding | undefined {
    if (binding === undefined) return undefined;
    const key = keyOf(binding.values[0]);
    const known = this.#bindings.get(key);
    if (known === undefined) this.#bindings.set(key, [binding]);
    else {
      const equal = known.find((other) => areEqual(other, binding));
      if (equal !== undefined) return equal;
      if (known.unshift(binding) > MOST_COMPARED) known.pop();
    }
    return binding;
  }

  #idAt(step: Step): DebugNode | undefined {
    return this.debug.assignments.get(this.steps.instructions[step].position);
  }

  /** The usual case for what stays in memory: each record directly follows its store, and each store has its record. */
  #staysHome(entries: readonly Entry[], home: Binding, writes: readonly Write[]): boolean {
    const [base] = home.values;
    const allocation = base.kind === "local" ? this.steps.definitions[base.index] : undefined;
    const first = allocation && this.debug.assignments.get(allocation.position);
    const stores = new Set<Step>();
    for (const { step, id, home: own } of entries) {
      if (own !== home) return false;
      if (id === first) continue;
      if (step === 0 || this.#idAt(step - 1) !== id) return false;
      stores.add(step - 1);
    }
    const ids = new Set(entries.map(({ id }) => id));
    return this.steps.spend(writes.length) &&
      writes.every(({ step }) => stores.has(step) || !ids.has(this.#idAt(step)));
  }

  #track(cell: Range, entries: readonly Entry[], home: Binding, all: readonly Write[]): Cell {
    const { steps } = this;
    const bits = { from: cell.from - home.start, to: cell.to - home.start };
    const writes = all.filter(({ kind, bits: written }) =>
      kind !== "start" && kind !== "end" && overlap(written, bits)
    );
    if (!steps.spend(all.length) || entries.length === 0) return fixed(cell, undefined);
    const ids = new Set(entries.map(({ id }) => id));
    const tagOf = (step: Step): DebugNode | undefined => ids.has(this.#idAt(step)) ? this.#idAt(step) : undefined;
    const stores = writes.filter(({ step, kind, bits: written }) =>
      tagOf(step) !== undefined || kind === "store" && covers(written, bits)
    ).map(({ step }) => ({ moment: after(step), held: tagOf(step) }));
    const [base] = home.values;
    const allocation = base.kind === "local" ? steps.definitions[base.index] : undefined;
    const made = allocation ? steps.at(allocation.position) : NO_STEP;
    const first = made === NO_STEP ? [] : [{ moment: after(made), held: tagOf(made) }];
    const stored = new Timeline(steps, merged(first, stores));
    const untagged = stores.filter(({ held }) => held === undefined);
    const assigned = new Timeline(
      steps,
      merged(untagged, entries.map(({ step, id }) => ({ moment: before(step), held: id }))),
    );
    const values = new Timeline(steps, merged<Binding>(untagged.map(({ moment }) => lost(moment)), eventsOf(entries)));
    const events = merged(
      stores.map(({ moment, held: id }) => ({
        moment,
        held: id === undefined || assigned.at(moment) === id ? home : values.at(moment),
      })),
      entries.map(({ step, id, binding, home: own }) => ({
        moment: before(step),
        held: own === home && stored.at(before(step)) === id ? home : binding,
      })),
    );
    // What else may write to the home leaves a value that was not stored there in doubt.
    const tracked = this.#varying(cell, events);
    const known = new Set(stores.map(({ moment }) => moment));
    const doubts = writes.map(({ step }) => after(step)).filter((moment) => {
      const binding = tracked.timeline!.at(moment);
      return !known.has(moment) && binding !== undefined && binding !== home;
    });
    return doubts.length === 0 ? tracked : this.#varying(cell, merged(doubts.map(lost), events));
  }
}

function lost(moment: Moment): Event<never> {
  return { moment, held: undefined };
}

function fixed({ from, to }: Range, binding: Binding | undefined): Cell {
  return { from, to, binding, timeline: undefined };
}

function hullOf(ranges: readonly Range[]): Range {
  return ranges.reduce((a, b) => ({ from: Math.min(a.from, b.from), to: Math.max(a.to, b.to) }));
}

/** Leaves out those in blocks that cannot be reached. */
function inOrder(entries: readonly Entry[]): Entry[] {
  return entries.filter(({ step }) => step !== NO_STEP).sort((a, b) => a.step - b.step);
}

function eventsOf(entries: readonly Entry[]): Event<Binding>[] {
  return entries.map(({ step, binding }) => ({ moment: before(step), held: binding }));
}

function merged<Held>(some: readonly Event<Held>[], others: readonly Event<Held>[]): Event<Held>[] {
  return some.concat(others).sort((a, b) => a.moment - b.moment);
}

/** Equal for equal values of one type. */
function keyOf(value: Value): Value | bigint | string {
  return value.kind === "scalar" ? value.value : value.kind === "zero" ? value.kind : value;
}

/** Numbers are compared by their bits, and all else but zeros by identity. */
function haveSameKey(a: Value, b: Value): boolean {
  return keyOf(a) === keyOf(b) && a.type === b.type;
}

/** Whether they differ in their values at most. */
function isSameUse(a: Binding, b: Binding): boolean {
  const first = a.recipe.operations;
  const second = b.recipe.operations;
  return a.start === b.start && a.width === b.width && a.recipe.isAddress === b.recipe.isAddress &&
    first.length === second.length &&
    first.every((operation, i) =>
      operation.code === second[i].code && operation.first === second[i].first && operation.second === second[i].second
    );
}

function areEqual(a: Binding, b: Binding): boolean {
  return isSameUse(a, b) && a.values.length === b.values.length &&
    a.values.every((value, i) => haveSameKey(value, b.values[i]));
}
