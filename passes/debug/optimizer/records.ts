/**
 * Gives an optimized body ordinary debug information again: a position and a location for each instruction, and records
 * wherever a variable differs from what it was at the instruction before.
 *
 * @module
 */

import { NO_VALUES } from "../../../core/ir/debug/gather.ts";
import type { DebugRecord, SourceLocation } from "../../../core/ir/debug/info.ts";
import { type Draft, redraft } from "../../../core/ir/drafts.ts";
import { type Body, type Instruction, terminatorOf } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { dominates } from "../../../core/support/control_flow.ts";
import { NO_POSITION, type Position } from "../../../core/support/refusal.ts";
import { intTable } from "../../../core/support/tables.ts";
import { NO_STEP, type Step, Steps } from "../variables/steps.ts";
import type { Fact, Stretch } from "./annals.ts";
import { FIRST_INVENTED, type Frame, type Provenance, type Site, siteAt } from "./provenance.ts";

/** An instruction of the new body, and the step of some frame's annals that it lies in. */
type Visit = readonly [written: Step, now: Step];

/** Puts locations into the calls that they were inlined at. */
class Locations {
  readonly #known = new Map<Frame, Map<SourceLocation | undefined, SourceLocation>>();

  /** Requires: each frame follows that of its call. */
  constructor(frames: readonly Frame[]) {
    for (const frame of frames) {
      const { call } = frame;
      const known = new Map<SourceLocation | undefined, SourceLocation>();
      this.#known.set(frame, known);
      if (call === undefined) continue;
      const nowhere = { line: 0, column: 0, scope: call.frame.annals.subprogram, inlinedAt: undefined };
      // Each call needs an object of its own, which is how they are told apart.
      known.set(undefined, { ...this.at(call) ?? this.within(call.frame, nowhere) });
    }
  }

  at({ frame, step }: Site): SourceLocation | undefined {
    const { locations, steps } = frame.annals;
    const written = locations.get(steps.instructions[step].position);
    return written && this.within(frame, written);
  }

  within(frame: Frame, written: SourceLocation): SourceLocation {
    if (frame.call === undefined) return written;
    const known = this.#known.get(frame)!;
    const missing: SourceLocation[] = [];
    for (let each: SourceLocation | undefined = written; !known.has(each); each = each!.inlinedAt) missing.push(each!);
    for (const each of missing.reverse()) known.set(each, { ...each, inlinedAt: known.get(each.inlinedAt) });
    return known.get(written)!;
  }
}

class RecordWriter {
  readonly records: DebugRecord[] = [];
  /** By local. */
  readonly #definedAt: Int32Array;

  constructor(
    private readonly body: Body,
    private readonly steps: Steps,
    private readonly provenance: Provenance,
    private readonly locations: Locations,
  ) {
    this.#definedAt = intTable(body.localCount, NO_STEP);
    steps.instructions.forEach(({ result }, step) => result && (this.#definedAt[result.index] = step));
  }

  /** The visits are in the order of their written steps. */
  addFrame(frame: Frame, visits: readonly Visit[]): void {
    for (const fact of frame.annals.homes) {
      const values = this.#valuesOf(frame, fact);
      this.#add(frame, fact, values.every((value) => this.#exists(value)) ? values as Value[] : NO_VALUES, 0);
    }
    for (const stretches of frame.annals.histories) this.#addHistory(frame, this.#factsAt(frame, stretches, visits));
  }

  #valuesOf({ index }: Frame, { values }: Fact): (Value | undefined)[] {
    return values.map((value) => this.provenance.values[index][value]);
  }

  #exists(value: Value | undefined): value is Value {
    if (value?.kind === "local") {
      return this.#definedAt[value.index] !== NO_STEP || this.body.parameters.includes(value);
    }
    return value !== undefined && value.kind !== "undef" && value.kind !== "poison";
  }

  #isDefinedBefore(value: Value, step: Step): boolean {
    const { flow, blockOf, instructions } = this.steps;
    const at = value.kind === "local" ? this.#definedAt[value.index] : NO_STEP;
    if (at === NO_STEP) return true;
    const definition = instructions[at];
    if (definition.opcode !== "invoke" && definition.opcode !== "callbr") {
      return at < step && dominates(flow, blockOf[at], blockOf[step]);
    }
    const [next] = definition.targets;
    return flow.predecessors[next].length === 1 && dominates(flow, next, blockOf[step]);
  }

  /** By the new body's step. */
  #factsAt(frame: Frame, stretches: readonly Stretch[], visits: readonly Visit[]): Map<Step, Fact> {
    const facts = new Map<Step, Fact>();
    for (const { from, to, fact } of stretches) {
      const values = this.#valuesOf(frame, fact);
      if (!values.every((value) => this.#exists(value))) continue;
      for (let i = firstFrom(visits, from); i < visits.length && visits[i][0] < to && this.steps.spend(1); i++) {
        const [, step] = visits[i];
        if (values.every((value) => this.#isDefinedBefore(value!, step))) facts.set(step, fact);
      }
    }
    return facts;
  }

  #addHistory(frame: Frame, facts: ReadonlyMap<Step, Fact>): void {
    const { flow, blockOf, firstOf, instructions } = this.steps;
    const { blocks } = this.body;
    const lastOf = (block: number): Step => firstOf[block] + blocks[block].instructions.length - 1;
    const startOf = (block: number): Step =>
      firstOf[block] + blocks[block].instructions.findIndex(({ opcode }) => opcode !== "phi");
    const ends = new Map<Step, Fact>();
    for (const [step, fact] of facts) {
      const block = blockOf[step];
      const isStart = step === firstOf[block] || instructions[step - 1].opcode === "phi";
      const earlier = isStart ? flow.predecessors[block].map(lastOf) : [step - 1];
      const later = step === lastOf(block) ? terminatorOf(blocks[block]).targets.map(startOf) : [step + 1];
      if (step === 0 || earlier.some((each) => facts.get(each) !== fact)) {
        this.#add(frame, fact, this.#valuesOf(frame, fact) as Value[], step);
      }
      for (const each of later) if (!facts.has(each)) ends.set(each, fact);
    }
    for (const [step, fact] of ends) this.#add(frame, fact, NO_VALUES, step);
  }

  #add(frame: Frame, { record }: Fact, values: readonly Value[], step: Step): void {
    this.records.push({
      ...record,
      values,
      location: this.locations.within(frame, record.location),
      before: this.steps.instructions[step].position,
    });
  }
}

function firstFrom(visits: readonly Visit[], step: Step): number {
  let low = 0;
  for (let high = visits.length; low < high;) {
    const middle = low + high >> 1;
    if (visits[middle][0] < step) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** By frame: the instructions that lie in it, or in a call that was inlined into it. */
function visitsOf(steps: Steps, sites: ReadonlyMap<Position, Site>): Map<Frame, Visit[]> {
  const visits = new Map<Frame, Visit[]>();
  steps.instructions.forEach(({ opcode, position }, step) => {
    if (opcode === "phi") return;
    for (let site = sites.get(position); site !== undefined && steps.spend(1); site = site.frame.call) {
      if (!visits.has(site.frame)) visits.set(site.frame, []);
      visits.get(site.frame)!.push([site.step, step]);
    }
  });
  for (const list of visits.values()) list.sort((a, b) => a[0] - b[0]);
  return visits;
}

/** Requires: the body's `debug` is a `Provenance`. */
export function withRecords(optimized: Body): Body {
  const provenance = optimized.debug as Provenance;
  const sites = new Map<Position, Site>();
  function placed(instruction: Instruction): Instruction {
    const site = siteAt(provenance, instruction.position);
    const draft: Draft<Instruction> = redraft(instruction, instruction.operands);
    // The assembler reports a fault once the module is joined, and by then knows no invented positions.
    const isAssembly = instruction.operands[0]?.kind === "asm";
    draft.position = site === undefined ? NO_POSITION : isAssembly ? site.position : FIRST_INVENTED + sites.size;
    while (sites.has(draft.position)) draft.position++;
    if (site) sites.set(draft.position, site);
    return draft as Instruction;
  }
  const blocks = optimized.blocks.map(({ name, instructions }) => ({ name, instructions: instructions.map(placed) }));
  const body = { ...optimized, blocks };

  const locator = new Locations(provenance.frames);
  const steps = new Steps(body, 0);
  const writer = new RecordWriter(body, steps, provenance, locator);
  for (const [frame, visits] of visitsOf(steps, sites)) writer.addFrame(frame, visits);
  const locations = new Map<Position, SourceLocation>();
  const sources = new Map<Position, Position>();
  for (const [position, site] of sites) {
    const location = locator.at(site);
    if (location) locations.set(position, location);
    sources.set(position, site.position);
  }
  const records = writer.records.sort((a, b) => steps.at(a.before) - steps.at(b.before));
  return { ...body, debug: { subprogram: provenance.subprogram, locations, assignments: new Map(), records, sources } };
}
