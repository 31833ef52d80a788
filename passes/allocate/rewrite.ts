/**
 * Writes the allocated code: physical operands, the moves around instructions, and the moves on edges.
 *
 * An edge's moves go at the end of its source if it is the only way out, else at the start of its target
 * if it is the only way in, else in a new block.
 *
 * @module
 */

import type { Code, Instruction, MachineBlock, MachineEdge, Operand } from "../../core/machine/code.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register, type RegisterSet } from "../../core/machine/register.ts";
import { NO_POSITION, refuse } from "../../core/refusal.ts";
import { type Constraint, constraintsOf, readsTiedCopy } from "./constraints.ts";
import { type Homes, isUndefined } from "./homes.ts";
import { FIRST_SLOT, type Move, type MoveWriter, slotAddress } from "./parallel_moves.ts";
import type { Value } from "./ranges.ts";
import { AFTER, BEFORE, type Edge, type Point, READ, type Timeline, WRITE } from "./timeline.ts";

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
  code: Code,
  timeline: Timeline,
  values: readonly Value[],
  homes: Homes,
  writer: MoveWriter,
): Rewritten {
  const rewriter = new Rewriter(code, timeline, values, homes, writer);
  for (let block = 0; block < code.blocks.length; block++) rewriter.writeBlock(block);
  return rewriter.finish();
}

class Rewriter {
  private readonly blocks: MachineBlock[] = [];
  private readonly edgeBlocks: MachineBlock[] = [];
  private readonly origins: BlockOrigin[] = [];
  /** Blocks whose address has passed to a block on the edge that jumps to it. */
  private readonly unlabelled: number[] = [];
  private readonly tableBlocks: ReadonlySet<number>;
  private before: Move[] = [];
  private after: Move[] = [];

  constructor(
    code: Code,
    private readonly timeline: Timeline,
    private readonly values: readonly Value[],
    private readonly homes: Homes,
    private readonly writer: MoveWriter,
  ) {
    this.tableBlocks = new Set(code.tables.map(({ block }) => block));
  }

  finish(): Rewritten {
    for (const block of this.unlabelled) this.blocks[block] = { ...this.blocks[block], label: undefined };
    return { blocks: this.blocks.concat(this.edgeBlocks), origins: this.origins };
  }

  writeBlock(index: number): void {
    const { timeline, writer, homes: { movesOn } } = this,
      block = timeline.blocks[index],
      start = timeline.starts[index];
    const instructions: Instruction[] = writer.output = [], kept: number[] = [], entries = timeline.incoming[index];
    writer.holds.fill(undefined);
    if (block.instructions.length > 0) writer.position = block.instructions[0].position;
    if (entries.length === 1 && movesOn[entries[0].id] !== undefined && !this.isPlainJump(entries[0].source)) {
      writer.write(movesOn[entries[0].id]!, start);
      if (block.parameters.length > 0) writer.holds.fill(undefined);
    }
    this.origins.push({ kept, edgeMoves: instructions.length });
    for (let step = start + 4; step < timeline.starts[index + 1]; step += 4) kept.push(this.writeInstruction(step));

    const edges: MachineEdge[] = [];
    for (let i = 0; i < block.edges.length; i++) {
      const edge = timeline.outgoing[index][i], moves = movesOn[edge.id];
      let { target } = edge;
      if (moves !== undefined && this.isPlainJump(index)) writer.write(moves, timeline.starts[target]);
      else if (moves !== undefined && timeline.incoming[target].length > 1) target = this.splitEdge(edge, moves);
      edges.push({ target, arguments: NONE, probability: block.edges[i].probability });
    }
    const { frequency, loopDepth, label, unwinds, landingPad } = block;
    this.blocks.push({ parameters: NONE, instructions, edges, frequency, loopDepth, label, unwinds, landingPad });
  }

  private isPlainJump(index: number): boolean {
    const { edges, instructions } = this.timeline.blocks[index];
    if (edges.length !== 1) return false;
    const control = instructions.at(-1)?.form.control;
    return control === undefined || control === "call";
  }

  private jumpsToAddress(index: number): boolean {
    return this.timeline.blocks[index].instructions.at(-1)?.form.control === "indirect" && !this.tableBlocks.has(index);
  }

  /** The new block stands in for its target as a landing pad, or as the address that is jumped to. */
  private splitEdge(edge: Edge, moves: readonly Move[]): number {
    const { writer, timeline: { blocks, incoming, starts } } = this, { source, target, frequency } = edge;
    const takesLabel = this.jumpsToAddress(source);
    if (takesLabel) {
      if (incoming[target].some((other) => other !== edge && this.jumpsToAddress(other.source))) {
        const position = blocks[source].instructions.at(-1)?.position ?? NO_POSITION;
        refuse("Cannot allocate registers: values differ between several indirect jumps to one block", position);
      }
      this.unlabelled.push(target);
    }
    const instructions: Instruction[] = writer.output = [];
    writer.holds.fill(undefined);
    writer.write(moves, starts[target]);
    return blocks.length - 1 + this.edgeBlocks.push({
      parameters: NONE,
      instructions,
      edges: [{ target, arguments: NONE, probability: 1 }],
      frequency,
      loopDepth: Math.min(blocks[source].loopDepth, blocks[target].loopDepth),
      label: takesLabel ? blocks[target].label : undefined,
      unwinds: false,
      landingPad: blocks[target].landingPad,
    });
  }

  /** Gives the instruction's entry in `kept`. */
  private writeInstruction(step: Point): number {
    const { homes, writer } = this, instruction = this.timeline.instructions[step >> 2]!;
    const constraints = constraintsOf(instruction.form), operands = instruction.operands.slice();
    let { form } = instruction, isDropped = false, folded: Value | undefined;
    if (homes.movesAt.size > 0) {
      this.before = homes.movesAt.get(step + READ) ?? this.before;
      this.after = homes.movesAt.get(step + AFTER) ?? this.after;
    }
    for (let i = 0; i < constraints.length; i++) {
      const constraint = constraints[i], value = this.valueOf(operands[constraint.index]);
      const register = constraint.isDef
        ? this.writeDef(constraint, value, operands, step)
        : this.writeUse(instruction, constraint, value, operands, step);
      operands[constraint.index] = register;
      if (register !== NO_REGISTER || value === undefined) continue;
      if (constraint.isDef) isDropped = true;
      else folded = value;
    }
    if (folded !== undefined) {
      operands.splice(form.folded!.operand, 1, ...slotAddress(folded.bundle!.slot));
      form = form.folded!.form;
    } else if (form.isCopy && operands[0] === operands[1]) isDropped = true;

    const position = writer.position = instruction.position;
    if (this.before.length > 0) {
      writer.write(this.before, step + READ);
      this.before = [];
    }
    const index = isDropped ? ~writer.output.length : writer.output.push({ form, operands, position }) - 1;
    if (form.clobbers !== undefined) this.forget(form.clobbers);
    for (let i = 0; i < constraints.length && constraints[i].isDef; i++) {
      const register = operands[constraints[i].index] as Register;
      if (register !== NO_REGISTER) writer.holds[register] = this.valueOf(instruction.operands[constraints[i].index]);
    }
    if (this.after.length > 0) {
      writer.write(this.after, step + AFTER);
      this.after = [];
    }
    return index;
  }

  /** `NO_REGISTER` for a recipe that is not wanted here. */
  private writeDef({ index, fixed }: Constraint, value: Value | undefined, operands: Operand[], step: Point): Register {
    if (value === undefined) return fixed !== NO_REGISTER ? fixed : operands[index] as Register;
    const { homes } = this, point = step + (fixed === NO_REGISTER ? WRITE : AFTER);
    const register = homes.registerAt(value, point), from = fixed === NO_REGISTER ? register : fixed;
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
      const to = fixed !== NO_REGISTER ? fixed : operands[tie] as Register, given = operands[index] as Register;
      if (value !== undefined && !isUndefined(value)) {
        const from = this.homes.locationAt(value, step + BEFORE);
        if (from !== to) this.before.push({ to, from, value, class: value.class });
      } else if (value === undefined && given !== NO_REGISTER && given !== to) {
        throw new Error(`A physical register is a fixed or tied operand of "${instruction.form.syntax}"`);
      }
      return to;
    }
    if (value === undefined && (operands[index] !== NO_REGISTER || constraint.inAddress)) {
      return operands[index] as Register;
    }
    if (value === undefined || isUndefined(value)) return constraint.class.registers[0];
    if (!readsTiedCopy(instruction, constraint)) return this.homes.registerAt(value, step + READ);
    return operands[constraintsOf(instruction.form).find((tied) => tied.index === sharesWith)!.tie] as Register;
  }

  private forget(clobbers: RegisterSet): void {
    for (let bank = 0; bank < clobbers.length; bank++) {
      for (let rest = clobbers[bank]; rest !== 0; rest &= rest - 1) {
        this.writer.holds[32 * bank + 31 - Math.clz32(rest & -rest)] = undefined;
      }
    }
  }

  private valueOf(operand: Operand): Value | undefined {
    return (operand as Register) < FIRST_VIRTUAL ? undefined : this.values[(operand as Register) - FIRST_VIRTUAL];
  }
}
