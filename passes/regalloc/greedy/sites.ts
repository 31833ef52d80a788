/**
 * Reads the code once: lists where each value is defined and used, and reserves the registers that
 * instructions take for themselves.
 *
 * @module
 */

import { type Code, type Instruction, unwindEdgeOf } from "../../../core/machine/code.ts";
import { bankOf, FIRST_VIRTUAL, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Banks } from "./banks.ts";
import { type Constraint, readsTiedCopy, receivedRegisters, receiverIn } from "./constraints.ts";
import { DEF, FOLDABLE_USE, MOVED_DEF, MOVED_USE, type Site, type SiteKind, USE, type Value } from "./ranges.ts";
import { AFTER, BEFORE, type Edge, type Point, READ, type Timeline, WRITE } from "./timeline.ts";

/** A tied instruction whose operands commute. Until one is chosen for the tie, both are ordinary uses. */
export interface OpenTie {
  readonly def: Site;
  readonly tied: Site;
  readonly other: Site;
}

interface EarlyArgument {
  readonly value: Value;
  readonly remat: Instruction;
}

export interface Sites {
  /** By number, less `FIRST_VIRTUAL`. */
  readonly values: readonly Value[];
  /** In the order of their steps. */
  readonly sites: readonly Site[];
  readonly openTies: readonly OpenTie[];
  /**
   * Rematerializations that are made before a branch only to be its edge's arguments, which can save the edge a block.
   * They pass for ordinary values, and get their rematerializations back unless they are coalesced.
   */
  readonly earlyArguments: readonly EarlyArgument[];
}

export function findSites(code: Code, timeline: Timeline, banks: Banks): Sites {
  const finder = new SiteFinder(code, timeline, banks);
  for (let block = 0; block < code.blocks.length; block++) finder.readBlock(block);
  return finder;
}

/** The form reads this use from a slot, and no more of it than a spill writes. */
export function canFold({ form }: Instruction, constraint: Constraint, value: Value): boolean {
  return form.folded !== undefined && form.folded.operand === constraint.index && value.remat === undefined &&
    constraint.class.bytes <= value.class.bytes;
}

class SiteFinder implements Sites {
  readonly values: Value[];
  readonly sites: Site[] = [];
  readonly openTies: OpenTie[] = [];
  readonly earlyArguments: EarlyArgument[] = [];
  /** The current instruction's sites, by operand. */
  private readonly operandSites: (Site | undefined)[] = [];
  /** A bit for each bank that some value is in. */
  private usedBanks = 0;
  private frequency = 0.5;

  constructor(code: Code, private readonly timeline: Timeline, private readonly banks: Banks) {
    this.values = listOf(code.virtuals.length);
    for (let i = 0; i < code.virtuals.length; i++) {
      const { class: registers, remat } = code.virtuals[i];
      // deno-fmt-ignore
      this.values[i] = {
        class: registers, remat, from: -1, to: -1, lastUse: undefined, segments: NO_SEGMENTS, bundle: undefined,
        cached: undefined, needsHome: true,
      };
      this.usedBanks |= 1 << registers.bank;
    }
  }

  readBlock(index: number): void {
    const { blocks, starts, incoming, outgoing } = this.timeline;
    const { parameters, instructions, frequency, landingPad } = blocks[index];
    const start = starts[index];
    for (let i = 0; i < parameters.length; i++) {
      const value = this.valueOf(parameters[i])!;
      value.from = value.to = start;
      for (let k = 0, edges = incoming[index]; k < edges.length; k++) {
        this.add(MOVED_DEF, value, start, start + 1, edges[k].frequency).partner = this.valueOf(edges[k].arguments[i]);
      }
    }
    if (index === 0 || landingPad !== undefined) this.reserveReceived(index);
    this.frequency = frequency;
    for (let i = 0; i < instructions.length; i++) this.readInstruction(instructions[i], start + 4 * (i + 1));
    for (let i = 0; i < outgoing[index].length; i++) this.readEdge(outgoing[index][i]);
  }

  private reserveReceived(block: number): void {
    const { blocks, starts, incoming } = this.timeline;
    const { instructions } = blocks[block];
    const named = starts[block] + 4 * (receiverIn(instructions) + 1) + WRITE;
    for (const register of receivedRegisters(instructions)) {
      this.reserve(register, starts[block], named);
      // The unwinder overwrites it before the edge's moves run, even if calls preserve it.
      for (const { point } of incoming[block]) this.reserve(register, point, point + 1);
    }
  }

  private readEdge({ source, target, arguments: values, point, frequency }: Edge): void {
    if (values.length === 0) return;
    const { blocks, starts } = this.timeline;
    const branches = blocks[source].edges.length > 1 && !unwindEdgeOf(blocks[source]);
    for (let i = 0; i < values.length; i++) {
      const value = this.valueOf(values[i]);
      if (branches && value?.remat !== undefined && value.lastUse === undefined && value.from >= starts[source]) {
        this.earlyArguments.push({ value, remat: value.remat });
        value.remat = undefined;
        this.add(DEF, value, value.from, value.to = value.from + 1, this.frequency);
      }
      if (value === undefined || value.remat !== undefined) continue;
      const site = this.add(MOVED_USE, value, point, point + 1, frequency);
      site.partner = this.valueOf(blocks[target].parameters[i]);
    }
  }

  private readInstruction(instruction: Instruction, step: Point): void {
    const { form, operands } = instruction;
    const constraints = this.timeline.constraints[step >> 2];
    const { operandSites } = this;
    const openTie = form.commutes === undefined ? undefined : this.openTieOf(instruction, constraints);
    while (operandSites.length < operands.length) operandSites.push(undefined);
    for (let i = 0; i < constraints.length; i++) {
      const constraint = constraints[i];
      const { index, fixed, tie, isDef } = constraint;
      if (fixed !== NO_REGISTER) {
        this.reserve(fixed, step + (isDef && !constraint.isEarly ? WRITE : READ), step + (isDef ? AFTER : WRITE));
      }
      const value = this.valueOf(operands[index] as Register);
      const site = operandSites[index] = value === undefined
        ? undefined
        : isDef
        ? this.readDef(constraint, value, step)
        : this.readUse(instruction, constraint, value, step, constraint === openTie);
      if (site === undefined || isDef || fixed !== NO_REGISTER || constraint === openTie) continue;
      if (tie >= 0) pair(operandSites[tie], site);
      else if (form.isCopy ? index === 1 : form.prefersTie !== undefined && sharesByPreference(instruction, index)) {
        pair(operandSites[0], site);
      }
    }
    if (openTie !== undefined) {
      const { index, tie } = openTie;
      const other = form.commutes![0] + form.commutes![1] - index;
      this.openTies.push({ def: operandSites[tie]!, tied: operandSites[index]!, other: operandSites[other]! });
    }
    if (form.clobbers !== undefined) {
      for (let bank = 0; bank < form.clobbers.length; bank++) {
        if ((this.usedBanks >> bank & 1) === 0) continue;
        this.banks.occupancy(bank).reserve(step + WRITE, step + AFTER, form.clobbers[bank]);
      }
    }
  }

  /** The tied use, if it is simple to exchange for the operand that it commutes with. */
  private openTieOf({ form, operands }: Instruction, constraints: readonly Constraint[]): Constraint | undefined {
    if (constraints.length !== 3) return undefined;
    const def = constraints[0];
    const a = constraints[1];
    const b = constraints[2];
    const commutes = form.commutes!;
    if (def.tie < 0 || def.fixed !== NO_REGISTER || a.fixed !== b.fixed || a.class !== b.class) return undefined;
    if (commutes[0] + commutes[1] !== a.index + b.index || operands[a.index] === operands[b.index]) return undefined;
    for (let i = 0; i < 3; i++) {
      const value = this.valueOf(operands[constraints[i].index] as Register);
      if (value === undefined || value.remat !== undefined) return undefined;
    }
    return def.tie === a.index ? a : b;
  }

  private readDef(constraint: Constraint, value: Value, step: Point): Site | undefined {
    if (constraint.fixed !== NO_REGISTER) {
      value.from = value.to = step + AFTER;
      const site = this.add(MOVED_DEF, value, step + AFTER, step + AFTER + 1, this.frequency);
      site.fixed = constraint.fixed;
      return site;
    }
    value.from = value.to = step + (constraint.isEarly ? READ : WRITE);
    // A rematerialization's def is kept only if a register happens to be there for it.
    if (value.remat !== undefined) return undefined;
    const site = this.add(DEF, value, value.from, value.to = step + AFTER, this.frequency);
    site.mask = this.banks.maskOf(constraint.class);
    return site;
  }

  private readUse(
    instruction: Instruction,
    constraint: Constraint,
    value: Value,
    step: Point,
    isOpen: boolean,
  ): Site | undefined {
    if (!isOpen && (constraint.fixed !== NO_REGISTER || constraint.tie >= 0)) {
      if (value.remat !== undefined) return undefined;
      const site = this.add(MOVED_USE, value, step + BEFORE, step + READ, this.frequency);
      site.fixed = constraint.fixed;
      return site;
    }
    if (readsTiedCopy(instruction, constraint)) return undefined;
    const kind = canFold(instruction, constraint, value) ? FOLDABLE_USE : USE;
    const site = this.add(kind, value, step + READ, step + WRITE, this.frequency);
    site.mask = this.banks.maskOf(constraint.class);
    return site;
  }

  private add(kind: SiteKind, value: Value, from: Point, to: Point, frequency: number): Site {
    const previous = value.lastUse;
    const site = { from, to, kind, value, frequency, mask: -1, fixed: NO_REGISTER, partner: undefined, previous };
    if (kind < DEF) value.lastUse = site;
    this.sites.push(site);
    return site;
  }

  private reserve(register: Register, from: Point, to: Point): void {
    this.banks.occupancy(bankOf(register)).reserve(from, to, 1 << register);
  }

  private valueOf(register: Register): Value | undefined {
    return register < FIRST_VIRTUAL ? undefined : this.values[register - FIRST_VIRTUAL];
  }
}

const NO_SEGMENTS: Value["segments"] = listOf(0);

function sharesByPreference({ form: { prefersTie, commutes } }: Instruction, index: number): boolean {
  return prefersTie === index || commutes !== undefined && commutes[0] + commutes[1] === prefersTie! + index;
}

export function pair(def: Site | undefined, use: Site): void {
  if (def === undefined) return;
  def.partner ??= use.value;
  use.partner = def.value;
}
