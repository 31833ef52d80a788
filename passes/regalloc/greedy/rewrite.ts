/**
 * Writes the allocated code: physical operands, and the moves around instructions.
 *
 * @module
 */

import type { Instruction, MachineBlock, MachineEdge, Operand } from "../../../core/machine/code.ts";
import type { RegisterOperand } from "../../../core/machine/form.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { invariant } from "../../../core/support/invariant.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { listOf, NO_ITEMS } from "../../../core/support/tables.ts";
import { type BlockOrigin, droppedAt, type Fate, keptAt } from "../allocation.ts";
import { type Constraint, readsTiedCopy } from "../constraints.ts";
import type { EdgeWriter } from "./edge_moves.ts";
import { forgetClobbered, hold } from "./holdings.ts";
import { isUndefined, type Value } from "./live_ranges.ts";
import { inSlot, type Move } from "./locations.ts";
import type { ParallelMoves } from "./parallel_moves.ts";
import { AFTER, BEFORE, type Point, type ProgramPoints, READ, WRITE } from "./program_points.ts";
import type { Resolution } from "./resolution.ts";

export interface Rewritten {
  readonly blocks: readonly MachineBlock[];
  readonly origins: readonly BlockOrigin[];
}

export function rewrite(
  points: ProgramPoints,
  values: readonly Value[],
  resolution: Resolution,
  moves: ParallelMoves,
  edges: EdgeWriter,
): Rewritten {
  const rewriter = new Rewriter(points, values, resolution, moves, edges);
  const blocks = listOf<MachineBlock>(points.blocks.length);
  for (let block = 0; block < blocks.length; block++) blocks[block] = rewriter.writeBlock(block);
  return { blocks: edges.finish(blocks), origins: rewriter.origins };
}

class Rewriter {
  readonly origins: BlockOrigin[] = listOf(0);
  /** The moves into the current instruction's fixed and tied uses. */
  private readonly before: Move[] = listOf(0);
  /** The moves out of the current instruction's defs. */
  private readonly after: Move[] = listOf(0);

  constructor(
    private readonly points: ProgramPoints,
    private readonly values: readonly Value[],
    private readonly resolution: Resolution,
    private readonly moves: ParallelMoves,
    private readonly edges: EdgeWriter,
  ) {}

  writeBlock(index: number): MachineBlock {
    const { points, moves } = this;
    const block = points.blocks[index];
    const count = block.instructions.length;
    const fates = new Array<Fate>(count);
    moves.builder.position = count > 0 ? block.instructions[0].position : NO_POSITION;
    this.edges.enter(index);
    this.origins.push({ fates, edgeMoves: moves.output.length });

    const ending = this.endingOf(index);
    const hoisted = ending < count ? this.edges.hoistable(index, points.pointOf(index, ending)) : undefined;
    for (let i = 0; i < count; i++) {
      if (hoisted !== undefined && i === ending) this.edges.hoist(hoisted);
      fates[i] = this.writeInstruction(points.pointOf(index, i));
    }

    const edges = this.writeEdges(index);
    const { frequency, loopDepth, label, landingPad } = block;
    const instructions = moves.output.takeFrom(0);
    return { parameters: NO_ITEMS, instructions, edges, frequency, loopDepth, label, landingPad };
  }

  /** Gives the block's own list if nothing changes. */
  private writeEdges(index: number): readonly MachineEdge[] {
    const { edges } = this.points.blocks[index];
    let changed: MachineEdge[] | undefined;
    for (let i = 0; i < edges.length; i++) {
      const edge = edges[i];
      const target = this.edges.leave(this.points.outgoing[index][i], i === edges.length - 1);
      if (target === edge.target && edge.arguments.length === 0) continue;
      changed ??= edges.slice();
      changed[i] = { kind: edge.kind, target, arguments: NO_ITEMS, probability: edge.probability };
    }
    return changed ?? edges;
  }

  /** The index from which a block only compares and branches, and nothing moves; or the count of its instructions. */
  private endingOf(block: number): number {
    const { instructions } = this.points.blocks[block];
    const last = instructions.length - 1;
    if (last < 0 || instructions[last].form.control !== "branch" || !this.isInert(block, last)) return last + 1;
    return last > 0 && instructions[last - 1].form.writesFlags && this.isInert(block, last - 1) ? last - 1 : last;
  }

  /** Whether the instruction writes no register, and needs no moves. */
  private isInert(block: number, index: number): boolean {
    const at = this.points.pointOf(block, index);
    const constraints = this.points.constraintsAt(at);
    for (let i = 0; i < constraints.length; i++) {
      if (constraints[i].isDef || constraints[i].fixed !== NO_REGISTER) return false;
    }
    return this.resolution.movesBefore(at) === undefined && this.points.instructionAt(at)!.form.clobbers === undefined;
  }

  /** `at` is the instruction's first point. */
  private writeInstruction(at: Point): Fate {
    const { moves, resolution } = this;
    const instruction = this.points.instructionAt(at)!;
    const constraints = this.points.constraintsAt(at);
    const operands = instruction.operands.slice();
    const { position } = instruction;
    let { form } = instruction;

    // A value without a register is either a def that will be rematerialized, or a use that is read from its slot.
    let isDropped = false;
    let folded: Value | undefined;
    for (let i = 0; i < constraints.length; i++) {
      const constraint = constraints[i];
      const value = this.valueOf(operands[constraint.index]);
      const bundle = value?.bundle;
      if (constraint.followsValue && bundle !== undefined && !bundle.isSplit) {
        operands[constraint.index] = bundle.register;
        continue;
      }
      const register = constraint.isDef
        ? this.writeDef(constraint, value, operands, at)
        : this.writeUse(instruction, constraint, value, operands, at);
      operands[constraint.index] = register;
      if (register !== NO_REGISTER || value === undefined) continue;
      if (constraint.isDef) {
        invariant(value.remat !== undefined, "a def without a register can be rematerialized");
        isDropped = true;
      } else {
        invariant(form.folded?.operand === constraint.index, "a use without a register can be read from its slot");
        folded = value;
      }
    }
    if (folded !== undefined) form = moves.builder.foldLoad(form, operands, folded.bundle!.slot);
    else if (form.isCopy && operands[0] === operands[1]) isDropped = true;

    moves.builder.position = position;
    if (this.before.length > 0 || resolution.hasSplits) this.flush(this.before, resolution.movesBefore(at), at + READ);
    const fate = isDropped ? droppedAt(moves.output.length) : keptAt(moves.output.length);
    if (!isDropped) moves.output.push({ form, operands, position });

    if (form.clobbers !== undefined) forgetClobbered(moves.holdings, form.clobbers);
    for (let i = 0; i < constraints.length && constraints[i].isDef; i++) {
      const { index } = constraints[i];
      const register = operands[index] as Register;
      if (register !== NO_REGISTER) hold(moves.holdings, register, this.valueOf(instruction.operands[index]));
    }
    if (this.after.length > 0 || resolution.hasSplits) this.flush(this.after, resolution.movesAfter(at), at + AFTER);
    if (form.isInlineAssembly) this.forgetOutsideClasses(constraints);
    return fate;
  }

  /** Assembly may name a register outside a value's class, where a call need not keep all of the value. */
  private forgetOutsideClasses(constraints: readonly Constraint[]): void {
    for (const { fixed, class: { registers } } of constraints) {
      if (fixed !== NO_REGISTER && !registers.includes(fixed)) hold(this.moves.holdings, fixed, undefined);
    }
  }

  /** Writes an instruction's own moves, in parallel with those between live ranges, and empties their list. */
  private flush(own: Move[], others: readonly Move[] | undefined, point: Point): void {
    for (let i = 0; others !== undefined && i < others.length; i++) own.push(others[i]);
    if (own.length === 0) return;
    this.moves.write(own, point);
    while (own.length > 0) own.pop();
  }

  /** Gives the def's register, or `NO_REGISTER` for a value that is only ever rematerialized. */
  private writeDef({ index, fixed }: Constraint, value: Value | undefined, operands: Operand[], at: Point): Register {
    if (value === undefined) return fixed !== NO_REGISTER ? fixed : operands[index] as Register;
    const { resolution } = this;
    const point = at + (fixed === NO_REGISTER ? WRITE : AFTER);
    const register = resolution.registerAt(value, point);
    const from = fixed === NO_REGISTER ? register : fixed;
    if (value.lastUse === undefined) return from;
    if (register !== from && register !== NO_REGISTER) {
      this.after.push({ to: register, from, value, class: value.class });
    }
    if (resolution.isInSlot(value, point)) {
      this.after.push({ to: inSlot(value.bundle!.slot), from, value, class: value.class });
    }
    return from;
  }

  /** Gives the use's register, or `NO_REGISTER` if it is read from its slot. The defs in `operands` are physical. */
  private writeUse(
    instruction: Instruction,
    constraint: Constraint,
    value: Value | undefined,
    operands: Operand[],
    at: Point,
  ): Register {
    const { index, fixed, tie, sharesWith } = constraint;
    const given = operands[index] as Register;
    if (fixed !== NO_REGISTER || tie >= 0) {
      const to = fixed !== NO_REGISTER ? fixed : operands[tie] as Register;
      if (value !== undefined && !isUndefined(value)) {
        const from = this.resolution.locationAt(value, at + BEFORE);
        if (from !== to) this.before.push({ to, from, value, class: value.class });
      } else if (value === undefined && given !== NO_REGISTER && given !== to) {
        throw new Error(`A physical register is a fixed or tied operand of ${instruction.form.template.quoted}`);
      }
      return to;
    }
    if (value === undefined && (given !== NO_REGISTER || constraint.inAddress)) return given;
    if (value === undefined || isUndefined(value)) return constraint.class.registers[0];
    if (!readsTiedCopy(instruction, constraint)) return this.resolution.registerAt(value, at + READ);
    return operands[(instruction.form.operands[sharesWith] as RegisterOperand).tiedTo] as Register;
  }

  private valueOf(operand: Operand): Value | undefined {
    const index = (operand as Register) - FIRST_VIRTUAL;
    return index >= 0 ? this.values[index] : undefined;
  }
}
