/**
 * Moves frame slots into registers. Each slot is cut into variables, and a walk down the dominator
 * tree keeps the value that each has: a store sets it, a load reads it, and a join takes it as a
 * parameter. A copy travels as its separate variables, never as one wide value.
 *
 * @module
 */

import { type Access, accessAt } from "../../../core/dag/access.ts";
import type { Simplifier } from "../../../core/dag/builder.ts";
import type { Dag, Edge, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer, storeBytes } from "../../../core/dag/value_type.ts";
import { Walk } from "../../../core/dag/walk.ts";
import { intTable } from "../../../core/support/tables.ts";
import type { Lowering } from "../../../core/target/target.ts";
import type { PromotionLog } from "../../debug/follow/promotions.ts";
import { DWARF } from "../../parts.ts";
import { assemble, type Fragment } from "./fragments.ts";
import { findJoins, type Lists } from "./joins.ts";
import { partition, type Variables } from "./partition.ts";
import { NOWHERE, type Survey, surveySlots } from "./survey.ts";

/** Gives `dag` itself if no slot can move. */
export function slotsToRegisters(dag: Dag, lowering: Lowering, simplify?: Simplifier, survey = surveySlots(dag)): Dag {
  if (survey === undefined) return dag;
  const variables = partition(survey, lowering.pointer);
  const joins = findJoins(dag, survey, variables);
  return joins ? new Renamer(dag, simplify, lowering, survey, variables, joins).run() : dag;
}

class Renamer extends Walk {
  /** By variable; `undefined` before its first store. */
  readonly #values: (Node | undefined)[];
  /** The values to put back on leaving a subtree of the dominator tree, and for which variables. */
  readonly #formerValues: (Node | undefined)[] = [];
  readonly #changed: number[] = [];
  /** By block: how many changes there were at its end. */
  readonly #heights: Int32Array;
  #block = 0;
  /** By the id of a copy's load. */
  readonly #carried = new Map<number, readonly Fragment[]>();
  readonly #log: PromotionLog | undefined;

  constructor(
    dag: Dag,
    simplify: Simplifier | undefined,
    readonly lowering: Lowering,
    readonly survey: Survey,
    readonly variables: Variables,
    readonly joins: Lists,
  ) {
    super(dag, simplify);
    this.#values = new Array(variables.types.length);
    this.#heights = intTable(dag.blocks.length);
    this.#log = dag.lineage && new (DWARF.get().PromotionLog)(dag, this.b, survey, variables);
  }

  protected override enter(block: number): void {
    const { b, dag } = this;
    const changed = this.#changed;
    const joined = this.joins[block];
    this.#heights[this.#block] = changed.length;
    this.#block = block;
    const height = block === 0 ? 0 : this.#heights[dag.flow.dominator[block]];
    while (changed.length > height) this.#values[changed.pop()!] = this.#formerValues.pop();
    if (joined === undefined) return;
    b.position = dag.blocks[block].nodes[0].position;
    const added = joined.map((variable) => b.parameter(block, this.variables.types[variable]));
    b.setParameters(block, dag.blocks[block].parameters.concat(added));
    joined.forEach((variable, i) => this.#set(variable, added[i]));
    this.#log?.joined(block, joined, added);
  }

  protected override argumentsOf(edge: Edge): readonly Node[] {
    const joined = this.joins[edge.target];
    if (joined === undefined) return super.argumentsOf(edge);
    const values = super.argumentsOf(edge).slice();
    for (const variable of joined) {
      values.push(this.#values[variable] ?? this.b.leaf(Op.undef, this.variables.types[variable]));
    }
    return values;
  }

  protected override visit(old: Node): Node | undefined {
    return old.op === Op.load ? this.#load(old) : old.op === Op.store ? this.#store(old) : this.keep(old);
  }

  #load(load: Node): Node | undefined {
    const { b, survey: { places, copies } } = this;
    const { id, type } = load;
    const stores = copies.get(id);
    if (stores !== undefined) {
      this.#carried.set(id, places[id] === NOWHERE ? this.#loadInParts(load, stores) : this.#read(load));
      return undefined;
    }
    if (places[id] === NOWHERE) return this.keep(load);
    return assemble(b, this.#read(load), 0, type, this.lowering) ?? b.constant(type, 0n);
  }

  #store(store: Node): Node | undefined {
    const { b, variables: { at, starts, types } } = this;
    const place = this.survey.places[store.id];
    const stored = store.operands[0];
    const carried = this.#carried.get(stored.id);
    if (place !== NOWHERE) {
      const fragments = carried ?? [{ offset: 0, value: this.replace(stored) }];
      for (let variable = at[place]; variable <= at[place + storeBytes(stored.type) - 1]; variable++) {
        this.#set(variable, assemble(b, fragments, starts[variable] - place, types[variable], this.lowering));
        this.#log?.stored(store, variable, this.#values[variable]);
      }
    } else if (carried === undefined) return this.keep(store);
    else {
      const address = this.replace(store.operands[1]);
      for (const { offset, value } of carried) {
        b.store(value, b.offset(address, offset), accessAt(store.data as Access, offset));
      }
    }
    return undefined;
  }

  /** The defined bytes that a load from a slot covers. */
  #read({ id, type }: Node): Fragment[] {
    const { at, starts } = this.variables;
    const place = this.survey.places[id];
    const bytes = storeBytes(type);
    const fragments: Fragment[] = [];
    for (let variable = at[place]; variable <= at[place + bytes - 1]; variable++) {
      const value = this.#values[variable];
      const offset = starts[variable] - place;
      if (value === undefined) continue;
      const start = Math.max(offset, 0);
      const size = Math.min(offset + storeBytes(value.type), bytes) - start;
      const part = size === storeBytes(value.type) ? value.type : size === bytes ? type : integer(size * 8);
      fragments.push({ offset: start, value: assemble(this.b, [{ offset, value }], start, part, this.lowering)! });
    }
    return fragments;
  }

  /** Loads from memory each of the variables of the destination that is cut the finest. */
  #loadInParts({ type, operands, data }: Node, stores: readonly Node[]): Fragment[] {
    const { b, variables: { at, starts, types } } = this;
    const address = this.replace(operands[0]);
    const cutsAt = (start: number): number => start === NOWHERE ? -1 : at[start + storeBytes(type) - 1] - at[start];
    const place = stores.map(({ id }) => this.survey.places[id]).reduce((x, y) => cutsAt(y) > cutsAt(x) ? y : x);
    const fragments: Fragment[] = [];
    for (let variable = at[place]; variable <= at[place + storeBytes(type) - 1]; variable++) {
      const offset = starts[variable] - place;
      const value = b.load(types[variable], b.offset(address, offset), accessAt(data as Access, offset));
      fragments.push({ offset, value });
    }
    return fragments;
  }

  #set(variable: number, value: Node | undefined): void {
    this.#changed.push(variable);
    this.#formerValues.push(this.#values[variable]);
    this.#values[variable] = value;
  }
}
