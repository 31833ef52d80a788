/**
 * Reads the code once: lists each value's use positions, defs included, and reserves the registers that instructions
 * take for themselves.
 *
 * A fixed or tied operand is never asked to live in its register. It is moved there or from there, and the register is
 * only a hint. So no two constraints on one value can conflict.
 *
 * @module
 */

import { type Code, type Instruction, unwindEdgeOf } from "../../../core/machine/code.ts";
import {
  ANY_REGISTER,
  bankOf,
  FIRST_VIRTUAL,
  NO_REGISTER,
  type Register,
  type RegisterSet,
  unitsOf,
} from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import {
  canFold,
  commute,
  commutingWith,
  type Constraint,
  readsTiedCopy,
  receivedRegisters,
  receiverIn,
} from "../constraints.ts";
import type { Banks } from "./banks.ts";
import {
  DEF,
  FOLDABLE_USE,
  MOVED_DEF,
  MOVED_USE,
  type Segment,
  type Site,
  USE,
  type UseKind,
  type UsePosition,
  type Value,
} from "./live_ranges.ts";
import { AFTER, BEFORE, type Edge, NO_POINT, type Point, type ProgramPoints, READ, WRITE } from "./program_points.ts";

/** A tied instruction whose operands commute. Until one is chosen for the tie, both are ordinary uses. */
export interface OpenTie {
  readonly def: UsePosition;
  readonly tied: UsePosition;
  readonly other: UsePosition;
}

/**
 * A constant that is made before a branch only to be an edge's argument. Keeping that def can save the edge a block of
 * its own, so it passes for an ordinary value. It gets its `remat` back unless it is coalesced.
 */
interface EarlyArgument {
  readonly value: Value;
  readonly remat: Instruction;
}

export interface UsePositions {
  /** By virtual register, less `FIRST_VIRTUAL`. */
  readonly values: readonly Value[];
  /** Those of all values, in the order of their steps. */
  readonly positions: readonly UsePosition[];
  readonly openTies: readonly OpenTie[];
  readonly earlyArguments: readonly EarlyArgument[];
}

const NO_SEGMENTS = listOf<Segment>(0);

export function findUsePositions(code: Code, points: ProgramPoints, banks: Banks): UsePositions {
  const finder = new Finder(code, points, banks);
  for (let block = 0; block < code.blocks.length; block++) finder.readBlock(block);
  return finder;
}

/** Notes that a def and a use are the two ends of a move. */
export function makePartners(def: UsePosition | undefined, use: UsePosition): void {
  if (def === undefined) return;
  def.partner ??= use.value;
  use.partner = def.value;
}

class Finder implements UsePositions {
  readonly values: Value[];
  readonly positions: UsePosition[] = listOf(0);
  readonly openTies: OpenTie[] = listOf(0);
  readonly earlyArguments: EarlyArgument[] = listOf(0);
  /** The current instruction's use positions, by operand. */
  private readonly byOperand: (UsePosition | undefined)[] = listOf(0);
  /** By bank: whether any value is in it. */
  private readonly isBankUsed = [false, false, false, false];
  /** The current block. */
  private site: Site;

  constructor(code: Code, private readonly points: ProgramPoints, private readonly banks: Banks) {
    this.site = code.blocks[0];
    this.values = listOf(code.virtuals.length);
    for (let i = 0; i < code.virtuals.length; i++) {
      const { class: registers, remat } = code.virtuals[i];
      this.values[i] = {
        class: registers,
        remat,
        from: NO_POINT,
        to: NO_POINT,
        lastUse: undefined,
        segments: NO_SEGMENTS,
        bundle: undefined,
        inRegisters: undefined,
        needsHome: true,
      };
      this.isBankUsed[registers.bank] = true;
    }
  }

  readBlock(index: number): void {
    const { points } = this;
    const { parameters, instructions, landingPad } = points.blocks[index];
    for (let i = 0; i < parameters.length; i++) this.readParameter(index, i);
    if (index === 0 || landingPad !== undefined) this.reserveReceived(index);
    this.site = points.blocks[index];
    for (let i = 0; i < instructions.length; i++) this.readInstruction(instructions[i], points.pointOf(index, i));
    const edges = points.outgoing[index];
    for (let i = 0; i < edges.length; i++) this.readEdge(edges[i]);
  }

  /** A parameter has one def for each edge into its block. */
  private readParameter(block: number, index: number): void {
    const { blocks, starts, incoming } = this.points;
    const value = this.valueOf(blocks[block].parameters[index])!;
    const edges = incoming[block];
    value.from = starts[block];
    value.to = starts[block];
    for (let i = 0; i < edges.length; i++) {
      const def = this.add(MOVED_DEF, value, value.from, value.from + 1, edges[i]);
      def.partner = this.valueOf(edges[i].arguments[index]);
    }
  }

  /** Arguments and exceptions hold their registers from the block's entry until an instruction names them. */
  private reserveReceived(block: number): void {
    const { points } = this;
    const { instructions } = points.blocks[block];
    const named = points.pointOf(block, receiverIn(instructions)) + WRITE;
    for (const register of receivedRegisters(instructions)) {
      this.reserve(register, points.starts[block], named);
      // The unwinder overwrites it before the edge's moves run, even if calls preserve it.
      for (const { point } of points.incoming[block]) this.reserve(register, point, point + 1);
    }
  }

  private readEdge(edge: Edge): void {
    const { source, target, arguments: passed, point } = edge;
    if (passed.length === 0) return;
    const { blocks, starts } = this.points;
    const branches = blocks[source].edges.length > 1 && unwindEdgeOf(blocks[source]) === undefined;
    for (let i = 0; i < passed.length; i++) {
      const value = this.valueOf(passed[i]);
      if (value === undefined) continue;
      if (branches && value.remat !== undefined && value.lastUse === undefined && value.from >= starts[source]) {
        this.earlyArguments.push({ value, remat: value.remat });
        value.remat = undefined;
        value.to = value.from + 1;
        this.add(DEF, value, value.from, value.to, this.site);
      }
      if (value.remat !== undefined) continue;
      const use = this.add(MOVED_USE, value, point, point + 1, edge);
      use.partner = this.valueOf(blocks[target].parameters[i]);
    }
  }

  /** `at` is the instruction's first point. */
  private readInstruction(instruction: Instruction, at: Point): void {
    const { form, operands } = instruction;
    const constraints = this.points.constraintsAt(at);
    const { byOperand } = this;
    const openTie = form.commutes === undefined ? undefined : this.openTieOf(instruction, constraints);
    while (byOperand.length < operands.length) byOperand.push(undefined);
    for (let i = 0; i < constraints.length; i++) {
      const constraint = constraints[i];
      const { index, fixed, tie } = constraint;
      if (fixed !== NO_REGISTER) this.reserveFixed(constraint, at);
      const value = this.valueOf(operands[index] as Register);
      if (value === undefined) byOperand[index] = undefined;
      else if (constraint.isDef) byOperand[index] = this.readDef(constraint, value, at);
      else {
        const use = this.readUse(instruction, constraint, value, at, constraint === openTie);
        byOperand[index] = use;
        if (use === undefined || fixed !== NO_REGISTER || constraint === openTie) continue;
        if (tie >= 0) makePartners(byOperand[tie], use);
        else if (constraint.prefersResult) makePartners(byOperand[0], use);
      }
    }
    if (openTie !== undefined) {
      const { index, tie } = openTie;
      const other = commutingWith(form, index);
      this.openTies.push({ def: byOperand[tie]!, tied: byOperand[index]!, other: byOperand[other]! });
    }
    if (form.clobbers !== undefined) this.reserveClobbers(form.clobbers, at);
  }

  /** The tied use, if it is simple to exchange for the operand that it commutes with. */
  private openTieOf({ form, operands }: Instruction, constraints: readonly Constraint[]): Constraint | undefined {
    // A predicate may come before the two.
    const first = constraints.length === 4 && constraints[2].index === form.commutes![0] ? 2 : 1;
    if (constraints.length !== first + 2) return undefined;
    const def = constraints[0];
    const a = constraints[first];
    const b = constraints[first + 1];
    if (first === 2 && constraints[1].class.bank === def.class.bank) return undefined;
    if (def.tie < 0 || def.fixed !== NO_REGISTER || a.fixed !== b.fixed || a.class !== b.class) return undefined;
    if (!commute(form, a.index, b.index) || operands[a.index] === operands[b.index]) return undefined;
    for (let i = 0; i < constraints.length; i++) {
      const value = this.valueOf(operands[constraints[i].index] as Register);
      if (value === undefined || value.remat !== undefined && (i === 0 || i >= first)) return undefined;
    }
    return def.tie === a.index ? a : b;
  }

  private readDef(constraint: Constraint, value: Value, at: Point): UsePosition | undefined {
    const isFixed = constraint.fixed !== NO_REGISTER;
    value.from = at + (isFixed ? AFTER : constraint.isEarly ? READ : WRITE);
    value.to = value.from;
    if (isFixed) {
      const def = this.add(MOVED_DEF, value, value.from, value.from + 1, this.site);
      def.fixed = constraint.fixed;
      return def;
    }
    // The def of a value that can be rematerialized is kept only if a register happens to be there for it.
    if (value.remat !== undefined) return undefined;
    value.to = at + AFTER;
    const def = this.add(DEF, value, value.from, value.to, this.site);
    def.mask = this.banks.allocatable.of(constraint.class);
    return def;
  }

  private readUse(
    instruction: Instruction,
    constraint: Constraint,
    value: Value,
    at: Point,
    isOpenTie: boolean,
  ): UsePosition | undefined {
    if (!isOpenTie && (constraint.fixed !== NO_REGISTER || constraint.tie >= 0)) {
      // It is rematerialized straight into the register, so it need not be live here.
      if (value.remat !== undefined) return undefined;
      const use = this.add(MOVED_USE, value, at + BEFORE, at + READ, this.site);
      use.fixed = constraint.fixed;
      return use;
    }
    if (!constraint.followsValue && readsTiedCopy(instruction, constraint)) return undefined;
    const isFoldable = value.remat === undefined && canFold(instruction.form, constraint, value.class);
    const use = this.add(isFoldable ? FOLDABLE_USE : USE, value, at + READ, at + WRITE, this.site);
    use.mask = this.banks.allocatable.of(constraint.class);
    return use;
  }

  private add(kind: UseKind, value: Value, from: Point, to: Point, site: Site): UsePosition {
    const position: UsePosition = {
      from,
      to,
      kind,
      value,
      site,
      mask: ANY_REGISTER,
      fixed: NO_REGISTER,
      partner: undefined,
      previous: value.lastUse,
    };
    if (kind !== DEF && kind !== MOVED_DEF) value.lastUse = position;
    this.positions.push(position);
    return position;
  }

  private reserveFixed({ fixed, isDef, isEarly }: Constraint, at: Point): void {
    if (isDef) this.reserve(fixed, at + (isEarly ? READ : WRITE), at + AFTER);
    else this.reserve(fixed, at + READ, at + WRITE);
  }

  private reserveClobbers(clobbers: RegisterSet, at: Point): void {
    for (let bank = 0; bank < clobbers.length; bank++) {
      if (this.isBankUsed[bank]) this.banks.interference(bank).reserve(at + WRITE, at + AFTER, clobbers[bank]);
    }
  }

  private reserve(register: Register, from: Point, to: Point): void {
    this.banks.interference(bankOf(register)).reserve(from, to, unitsOf(register));
  }

  private valueOf(register: Register): Value | undefined {
    return register >= FIRST_VIRTUAL ? this.values[register - FIRST_VIRTUAL] : undefined;
  }
}
