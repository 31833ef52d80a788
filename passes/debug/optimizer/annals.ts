/**
 * What each variable is at each instruction of a function as it was written, before the optimizer has touched it.
 *
 * A scalar that lives in an `alloca`, and that only loads and stores reach, is about to leave memory. So it is taken to
 * be what was last stored there or loaded from there, as LLVM's LowerDbgDeclare has it.
 *
 * @module
 */

import type { BodyDebugInfo, DebugRecord, SourceLocation } from "../../../core/ir/debug/info.ts";
import type { DebugExpression, DebugNode } from "../../../core/ir/debug/node.ts";
import type { Body, Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { dominates } from "../../../core/support/control_flow.ts";
import { isLifetimeMarker } from "../../lower/build/calls.ts";
import { recipeOf } from "../variables/expressions.ts";
import { DW_OP } from "../../emit/dwarf/constants.ts";
import { after, before, NO_STEP, type Step, stepAt, Steps } from "../variables/steps.ts";
import { type Event, Timeline } from "../variables/timeline.ts";

/** A record, whose values are those of the annals at these indices. */
export interface Fact {
  readonly record: DebugRecord;
  readonly values: readonly number[];
}

/** The fact holds just before each of these steps. */
export interface Stretch {
  readonly from: Step;
  readonly to: Step;
  readonly fact: Fact;
}

/** The records of each variable of each inlined call. */
function byVariable(records: readonly DebugRecord[]): DebugRecord[][] {
  const byCall = groupBy(records.filter(({ kind }) => kind !== "label"), ({ location }) => location.inlinedAt);
  return [...byCall.values()].flatMap((inCall) => [...groupBy(inCall, ({ variable }) => variable).values()]);
}

/** Where a record's bits start and end. */
function fragmentOf(expression: DebugExpression): readonly [number, number] {
  const { offset, width } = recipeOf(expression, false).fragment ?? { offset: 0, width: Infinity };
  return [offset, offset + width];
}

function dereferences(expression: DebugExpression): boolean {
  const { isAddress, operations } = recipeOf(expression, false);
  return isAddress || operations.some(({ code }) => code === DW_OP.deref || code === DW_OP.deref_size);
}

/** The records of each piece. Pieces that overlap give none. */
function byPiece(records: readonly DebugRecord[]): DebugRecord[][] {
  const pieces = [...groupBy(records, ({ expression }) => fragmentOf(expression).join()).values()];
  const ranges = pieces.map(([{ expression }]) => fragmentOf(expression)).sort(([a], [b]) => a - b);
  return ranges.every(([from], i) => i === 0 || ranges[i - 1][1] <= from) ? pieces : [];
}

export class Annals {
  readonly steps: Steps;
  readonly subprogram: DebugNode;
  readonly locations: ReadonlyMap<number, SourceLocation>;
  /** All that the facts name. */
  readonly values: Value[] = [];
  /** Of the variables that stay in memory. */
  readonly homes: Fact[] = [];
  /** For each other variable, or piece of one. */
  readonly histories: Stretch[][] = [];
  readonly #indices = new Map<Value, number>();

  constructor(body: Body, { subprogram, locations, records }: BodyDebugInfo) {
    this.steps = new Steps(body, records.length);
    this.subprogram = subprogram;
    this.locations = locations;
    if (records.length === 0) return;
    const accesses = this.#accessesOfScalars();
    for (const piece of byVariable(records).flatMap(byPiece)) {
      const [first] = piece;
      if (piece.length > 1 || first.kind !== "declare") this.#addHistory(this.#assignmentsIn(piece));
      else if (first.expression.length === 0 && accesses.has(first.values[0])) {
        this.#addHistory(this.#accessEvents(first, accesses.get(first.values[0])!));
      } else if (first.values.length > 0) this.homes.push(this.#factFor(first, first.values));
    }
  }

  #factFor(record: DebugRecord, values: readonly Value[]): Fact {
    for (const value of values) if (!this.#indices.has(value)) this.#indices.set(value, this.values.push(value) - 1);
    return { record, values: values.map((value) => this.#indices.get(value)!) };
  }

  /** For each `alloca` that is only loaded and stored whole: the steps that do so. */
  #accessesOfScalars(): Map<Value, Step[]> {
    const { instructions, definitions } = this.steps;
    const accesses = new Map<Value, Step[]>();
    instructions.forEach((instruction, step) => {
      if (instruction.opcode === "alloca") accesses.set(instruction.result!, []);
      instruction.operands.forEach((operand, i) => {
        const definition = operand.kind === "local" ? definitions[operand.index] : undefined;
        if (definition?.opcode !== "alloca" || isLifetimeMarker(instruction)) return;
        if (valueMovedBy(instruction, i)?.type === definition.allocated) accesses.get(operand)?.push(step);
        else accesses.delete(operand);
      });
    });
    // A phi comes before the `alloca` that it takes from a later block.
    for (const { opcode, operands } of instructions) {
      if (opcode === "phi") operands.forEach((each) => accesses.delete(each));
    }
    return accesses;
  }

  #accessEvents(declaration: DebugRecord, accesses: readonly Step[]): Event<Fact>[] {
    const record: DebugRecord = { ...declaration, kind: "value" };
    const events: Event<Fact>[] = [];
    const stores: Event<Fact>[] = [];
    for (const step of accesses) {
      const { opcode, operands, result } = this.steps.instructions[step];
      const event = { moment: after(step), held: this.#factFor(record, [opcode === "store" ? operands[0] : result!]) };
      if (opcode === "store") stores.push(event);
      events.push(event);
    }
    // A load on one path would make the paths differ where they meet, so it counts only where no store is known.
    const stored = new Timeline(this.steps, stores);
    const isStore = new Set(stores);
    return events.filter((event) => isStore.has(event) || stored.at(event.moment) === undefined);
  }

  /** Memory may change without a record, so what depends on it is unknown. */
  #assignmentsIn(records: readonly DebugRecord[]): Event<Fact>[] {
    if (records.some(({ kind, home }) => kind === "declare" || home?.address.kind === "local")) return [];
    const events = records.flatMap((record) => {
      const step = this.steps.at(record.before);
      const isKnown = record.values.length > 0 && !dereferences(record.expression);
      const held = isKnown ? this.#factFor({ ...record, kind: "value", home: undefined }, record.values) : undefined;
      return step === NO_STEP ? [] : [{ moment: before(step), held }];
    });
    return events.sort((a, b) => a.moment - b.moment);
  }

  #addHistory(events: readonly Event<Fact>[]): void {
    if (events.length === 0) return;
    const { steps, steps: { flow, blockOf, firstOf } } = this;
    const timeline = new Timeline(steps, events);
    // Nothing is known outside the part of the dominator tree that holds all the events.
    let top = blockOf[stepAt(events[0].moment)];
    while (!dominates(flow, top, blockOf[stepAt(events.at(-1)!.moment)])) top = flow.dominator[top];
    const blocks = flow.order.slice(flow.rank[top], flow.lastDominated[top] + 1);
    if (!steps.spend(blocks.length)) return;
    const end = firstOf[flow.order[flow.lastDominated[top] + 1]] ?? blockOf.length;
    const changes = [...blocks.map((block) => firstOf[block]), ...events.map(({ moment }) => stepAt(moment + 1)), end];
    const stretches: Stretch[] = [];
    changes.sort((a, b) => a - b).forEach((to, i) => {
      const from = changes[i - 1] ?? to;
      const fact = from < to ? timeline.at(before(from)) : undefined;
      const last = stretches.at(-1);
      if (fact === undefined) return;
      if (last?.fact === fact && last.to === from) stretches[stretches.length - 1] = { from: last.from, to, fact };
      else stretches.push({ from, to, fact });
    });
    this.histories.push(stretches);
  }
}

/** What a plain load or store moves, if this operand is its address. */
function valueMovedBy(instruction: Instruction, operand: number): Value | undefined {
  if (instruction.opcode !== "load" && instruction.opcode !== "store" || instruction.access.volatile) return undefined;
  return instruction.opcode === "load" ? instruction.result : operand === 1 ? instruction.operands[0] : undefined;
}
