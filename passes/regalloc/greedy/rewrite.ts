/**
 * Writes the allocated code: physical operands, and the moves around instructions.
 *
 * @module
 */

import type { Instruction, MachineBlock, MachineEdge, Operand } from "../../../core/machine/code.ts";
import type { RegisterOperand } from "../../../core/machine/form.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import { type Constraint, readsTiedCopy } from "./constraints.ts";
import type { EdgeWriter } from "./edge_moves.ts";
import { type Homes, isUndefined } from "./homes.ts";
import { FIRST_SLOT, type Move, type MoveWriter } from "./parallel_moves.ts";
import type { Value } from "./ranges.ts";
import { AFTER, BEFORE, type Point, READ, type Timeline, WRITE } from "./timeline.ts";

/** How an allocated block relates to the block of the same number that it came from. */
export interface BlockOrigin {
  /** For each original instruction, its new index; if it was dropped, the complement of the one it would have had. */
  readonly kept: readonly number[];
  /** How many instructions at the start belong to the block's only incoming edge. */
  readonly edgeMoves: number;
}

export interface Rewritten {
  readonly blocks: readonly MachineBlock[];
  readonly origins: readonly BlockOrigin[];
}

const NONE: readonly never[] = [];

export function rewrite(
  timeline: Timeline,
  values: readonly Value[],
  homes: Homes,
  writer: MoveWriter,
  edges: EdgeWriter,
): Rewritten {
  const rewriter = new Rewriter(timeline, values, homes, writer, edges);
  const blocks: MachineBlock[] = [];
  for (let block = 0; block < timeline.blocks.length; block++) blocks.push(rewriter.writeBlock(block));
  return { blocks: edges.finish(blocks), origins: rewriter.origins };
}

class Rewriter {
  readonly origins: BlockOrigin[] = [];
  private readonly before: Move[] = [];
  private readonly after: Move[] = [];

  constructor(
    private readonly timeline: Timeline,
    private readonly values: readonly Value[],
    private readonly homes: Homes,
    private readonly writer: MoveWriter,
    private readonly edges: EdgeWriter,
  ) {}

  writeBlock(index: number): MachineBlock {
    const { timeline, writer } = this;
    const block = timeline.blocks[index];
    const end = timeline.starts[index + 1];
    const kept = new Array<number>(block.instructions.length);
    if (block.instructions.length > 0) writer.position = block.instructions[0].position;
    this.edges.enter(index);
    this.origins.push({ kept, edgeMoves: writer.output.length });
    const ending = this.endingOf(block, end);
    const early = ending < end ? this.edges.hoistable(index, ending) : undefined;
    for (let i = 0, step = timeline.starts[index] + 4; step < end; i++, step += 4) {
      if (early !== undefined && step === ending) this.edges.hoist(early);
      kept[i] = this.writeInstruction(step);
    }

    const edges = listOf<MachineEdge>(block.edges.length);
    for (let i = 0; i < block.edges.length; i++) {
      const target = this.edges.leave(timeline.outgoing[index][i], i === block.edges.length - 1);
      edges[i] = { kind: block.edges[i].kind, target, arguments: NONE, probability: block.edges[i].probability };
    }
    const { frequency, loopDepth, label, landingPad } = block;
    const instructions = writer.output.takeFrom(0);
    return { parameters: NONE, instructions, edges, frequency, loopDepth, label, landingPad };
  }

  /** The step from which a block only compares and branches, and nothing moves; `end` if there is none. */
  private endingOf({ instructions }: MachineBlock, end: Point): Point {
    const count = instructions.length;
    if (count === 0 || instructions[count - 1].form.control !== "branch" || !this.isInert(end - 4)) return end;
    return count > 1 && instructions[count - 2].form.writesFlags && this.isInert(end - 8) ? end - 8 : end - 4;
  }

  private isInert(step: Point): boolean {
    const constraints = this.timeline.constraints[step >> 2];
    for (let i = 0; i < constraints.length; i++) {
      if (constraints[i].isDef || constraints[i].fixed !== NO_REGISTER) return false;
    }
    return this.homes.movesAt(step + READ) === undefined &&
      this.timeline.instructions[step >> 2]!.form.clobbers === undefined;
  }

  /** Gives the instruction's entry in `kept`. */
  private writeInstruction(step: Point): number {
    const { writer } = this;
    const instruction = this.timeline.instructions[step >> 2]!;
    const constraints = this.timeline.constraints[step >> 2];
    const operands = instruction.operands.slice();
    let { form } = instruction;
    let isDropped = false;
    let folded: Value | undefined;
    for (let i = 0; i < constraints.length; i++) {
      const constraint = constraints[i];
      const value = this.valueOf(operands[constraint.index]);
      const register = constraint.isDef
        ? this.writeDef(constraint, value, operands, step)
        : this.writeUse(instruction, constraint, value, operands, step);
      operands[constraint.index] = register;
      if (register !== NO_REGISTER || value === undefined) continue;
      if (constraint.isDef) isDropped = true;
      else folded = value;
    }
    if (folded !== undefined) {
      operands.splice(
        form.folded!.operand,
        1,
        NO_REGISTER,
        NO_REGISTER,
        writer.addressOf(FIRST_SLOT + folded.bundle!.slot),
      );
      form = form.folded!.form;
    } else if (form.isCopy && operands[0] === operands[1]) isDropped = true;

    const position = writer.position = instruction.position;
    this.flush(this.before, step + READ);
    const index = isDropped ? ~writer.output.length : writer.output.length;
    if (!isDropped) writer.output.push({ form, operands, position });
    if (form.clobbers !== undefined) writer.forget(form.clobbers);
    for (let i = 0; i < constraints.length && constraints[i].isDef; i++) {
      const register = operands[constraints[i].index] as Register;
      if (register !== NO_REGISTER) {
        writer.holdings[register] = this.valueOf(instruction.operands[constraints[i].index]);
      }
    }
    this.flush(this.after, step + AFTER);
    return index;
  }

  /** Writes an instruction's own moves together with those between pieces. */
  private flush(moves: Move[], point: Point): void {
    const joins = this.homes.movesAt(point);
    for (let i = 0; joins !== undefined && i < joins.length; i++) moves.push(joins[i]);
    if (moves.length === 0) return;
    this.writer.write(moves, point);
    while (moves.length > 0) moves.pop();
  }

  /** `NO_REGISTER` for a rematerialization that is not wanted here. */
  private writeDef({ index, fixed }: Constraint, value: Value | undefined, operands: Operand[], step: Point): Register {
    if (value === undefined) return fixed !== NO_REGISTER ? fixed : operands[index] as Register;
    const { homes } = this;
    const point = step + (fixed === NO_REGISTER ? WRITE : AFTER);
    const register = homes.registerAt(value, point);
    const from = fixed === NO_REGISTER ? register : fixed;
    if (value.lastUse === undefined) return from;
    if (register !== from && register !== NO_REGISTER) {
      this.after.push({ to: register, from, value, class: value.class });
    }
    if (homes.isHome(value, point)) {
      this.after.push({ to: FIRST_SLOT + value.bundle!.slot, from, value, class: value.class });
    }
    return from;
  }

  /** `NO_REGISTER` for a value that is read from its slot. The defs in `operands` are physical by now. */
  private writeUse(
    instruction: Instruction,
    constraint: Constraint,
    value: Value | undefined,
    operands: Operand[],
    step: Point,
  ): Register {
    const { index, fixed, tie, sharesWith } = constraint;
    if (fixed !== NO_REGISTER || tie >= 0) {
      const to = fixed !== NO_REGISTER ? fixed : operands[tie] as Register;
      const given = operands[index] as Register;
      if (value !== undefined && !isUndefined(value)) {
        const from = this.homes.locationAt(value, step + BEFORE);
        if (from !== to) this.before.push({ to, from, value, class: value.class });
      } else if (value === undefined && given !== NO_REGISTER && given !== to) {
        throw new Error(`A physical register is a fixed or tied operand of ${instruction.form.template.quoted}`);
      }
      return to;
    }
    if (value === undefined && (operands[index] !== NO_REGISTER || constraint.inAddress)) {
      return operands[index] as Register;
    }
    if (value === undefined || isUndefined(value)) return constraint.class.registers[0];
    if (!readsTiedCopy(instruction, constraint)) return this.homes.registerAt(value, step + READ);
    return operands[(instruction.form.operands[sharesWith] as RegisterOperand).tiedTo] as Register;
  }

  private valueOf(operand: Operand): Value | undefined {
    return (operand as Register) < FIRST_VIRTUAL ? undefined : this.values[(operand as Register) - FIRST_VIRTUAL];
  }
}
