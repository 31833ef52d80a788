/**
 * Register allocation in one forward pass, for code that is not optimized. Its contract is that of
 * `passes/regalloc/greedy/`.
 *
 * Registers last for a _run_: consecutive blocks, each reached only from the one before. A value that
 * outlives its run is stored as soon as it is made, and loaded where it is needed.
 *
 * Each parameter has a slot, its _inbox_, which a block fills for all of its edges before it leaves by any.
 * So unwinding and indirect edges need no splitting, and no moves are simultaneous. Only an edge that leads
 * back can overwrite a parameter that is still wanted, so a loop's top empties its inboxes on entry.
 *
 * Requires: SSA form, and each block follows its dominator.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  jumpTo,
  type MachineBlock,
  type MachineEdge,
  NO_SLOT,
  throwingCallOf,
} from "../../../core/machine/code.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import { NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { E } from "../../../core/support/deps.ts";
import { attempt } from "../../../core/support/refusal.ts";
import { allocate, type Allocation } from "../greedy/allocate.ts";
import { enforceConstraints } from "../greedy/check_constraints.ts";
import { receiverIn } from "../greedy/constraints.ts";
import { demandsOf, maskOf } from "./demands.ts";
import { OperandAssigner, valueOf } from "./operands.ts";
import { Places } from "./places.ts";
import { type Survey, survey } from "./survey.ts";

const NONE: readonly never[] = [];

/** Unless `mayShare`, no two values have the same stack slot. */
export function allocateInOnePass(
  code: Code,
  registers: RegisterFile,
  reserved: readonly Register[],
  mayShare = true,
): Allocation {
  const allocation = attempt(() => new Walk(code, registers, reserved, mayShare).run());
  // Operands never give a register back, so inline assembly that mixes narrow and wide classes can run out.
  if (E.isLeft(allocation)) return allocate(code, registers, reserved, mayShare);
  enforceConstraints(code, allocation.right, registers);
  return allocation.right;
}

class Walk {
  private readonly ahead: Survey;
  private readonly places: Places;
  private readonly operands: OperandAssigner;
  /** By block with parameters: the first of their inboxes, which are consecutive. */
  private readonly inboxes: number[];
  /** By block: the latest edge that filled its inboxes, and that edge's source. */
  private readonly fillers: (MachineEdge | undefined)[];
  private readonly filledFrom: number[];
  private readonly added: MachineBlock[] = [];
  private readonly origins: Allocation["origins"][number][] = [];

  constructor(
    private readonly code: Code,
    file: RegisterFile,
    private readonly reserved: readonly Register[],
    private readonly mayShare: boolean,
  ) {
    this.ahead = survey(code);
    this.places = new Places(code, file, reserved, this.ahead.lastUses, mayShare);
    this.operands = new OperandAssigner(this.places, this.ahead);
    this.inboxes = new Array<number>(code.blocks.length).fill(NO_SLOT);
    this.fillers = new Array<MachineEdge | undefined>(code.blocks.length).fill(undefined);
    this.filledFrom = new Array<number>(code.blocks.length).fill(-1);
  }

  run(): Allocation {
    const { code, operands, origins, reserved } = this;
    const blocks: MachineBlock[] = [];
    for (let first = 0, end = 0; first < code.blocks.length; first = end) {
      do operands.runEnd += code.blocks[end++].instructions.length + 1; while (this.continuesRun(end));
      for (let block = first; block < end; block++) blocks.push(this.writeBlock(block));
      // What is left in registers is clean, so this stores nothing.
      this.places.evictAll();
    }
    const allocated = { ...code, blocks: blocks.concat(this.added), virtuals: NONE, slots: this.places.frame };
    return { code: allocated, origins, reserved };
  }

  private continuesRun(index: number): boolean {
    const { blocks } = this.code;
    if (index === blocks.length || this.ahead.arrivals[index] > 1 || blocks[index].landingPad) return false;
    const { edges } = blocks[index - 1];
    for (let i = 0; i < edges.length; i++) if (edges[i].target === index) return true;
    return false;
  }

  private writeBlock(index: number): MachineBlock {
    const { places, operands } = this;
    const block = this.code.blocks[index];
    const count = block.instructions.length;
    const { frequency, loopDepth, label, landingPad } = block;
    const instructions: Instruction[] = places.output = [];
    const kept: number[] = [];
    if (count > 0) places.position = block.instructions[0].position;
    const receiver = index === 0 || landingPad !== undefined ? receiverIn(block.instructions) : -1;
    const withheld = receiver < 0 ? NONE : this.withholdResults(block.instructions[receiver]);
    if (block.parameters.length > 0) this.receiveParameters(index);

    const control = count > 0 ? block.instructions[count - 1].form.control : undefined;
    const exit = control === undefined || control === "call" ? count : count - 1;
    const thrower = throwingCallOf(block);
    let { edges } = block;
    for (let i = 0; i <= count; i++, operands.step++) {
      if (i === receiver) withheld.forEach((mask, bank) => places.withheld[bank] = mask);
      if (i === thrower) this.fillInboxes(block.edges[1]);
      if (i === exit) edges = this.leave(index, thrower >= 0);
      if (i < count) kept.push(operands.write(block.instructions[i]));
    }
    if (edges !== block.edges) this.releaseArguments(block.edges);
    this.origins.push({ kept, edgeMoves: 0 });
    return { parameters: NONE, instructions, edges, frequency, loopDepth, label, landingPad };
  }

  /** Gives what was withheld before. */
  private withholdResults({ form }: Instruction): readonly number[] {
    const { withheld } = this.places;
    const before = withheld.slice();
    for (const { fixed } of demandsOf(form).defs) withheld[fixed >> 5] |= 1 << fixed;
    return before;
  }

  private receiveParameters(block: number): void {
    const { places, ahead } = this;
    const { parameters } = this.code.blocks[block];
    const first = this.inboxesOf(block);
    // After a second return from `setjmp`, any edge may have been passed again.
    const staysInInbox = this.mayShare && !ahead.isLoopTop[block];
    for (let i = 0; i < parameters.length; i++) {
      const value = valueOf(parameters[i]);
      const registers = places.virtuals[value].class;
      if (staysInInbox) places.slots[value] = first + i;
      else if (ahead.lastUses[value] >= 0) {
        const register = places.take(registers, maskOf(registers), ahead.hints[value]);
        places.transfer("load", registers, register, first + i);
        this.operands.define(value, register, false);
      }
    }
  }

  /** Gives the block's new edges. */
  private leave(index: number, hasThrown: boolean): readonly MachineEdge[] {
    const { edges } = this.code.blocks[index];
    let allocated: MachineEdge[] | undefined;
    for (let i = 0; i < edges.length; i++) {
      const edge = edges[i];
      const { arguments: passed, probability } = edge;
      let { target } = edge;
      if (passed.length === 0) continue;
      if (this.filledFrom[target] !== index) {
        this.filledFrom[target] = index;
        this.fillers[target] = edge;
        if (!hasThrown || i !== 1) this.fillInboxes(edge);
      } else if (this.fillers[target]!.arguments.some((other, k) => other !== passed[k])) {
        target = this.split(index, edge);
      }
      (allocated ??= edges.slice())[i] = { kind: edge.kind, target, arguments: NONE, probability };
    }
    return allocated ?? edges;
  }

  private fillInboxes({ target, arguments: passed }: MachineEdge): void {
    const { places } = this;
    const { parameters } = this.code.blocks[target];
    for (let i = 0; i < passed.length; i++) {
      const value = valueOf(passed[i]);
      const parameter = valueOf(parameters[i]);
      if (!places.isDefined(value) || this.ahead.lastUses[parameter] < 0) continue;
      const registers = places.virtuals[value].class;
      if (places.registers[value] === NO_REGISTER) {
        places.move(value, places.take(registers, maskOf(registers), NO_REGISTER));
      }
      places.transfer("store", places.virtuals[parameter].class, places.registers[value], this.inboxesOf(target) + i);
    }
  }

  /** A second edge to the same block, with other arguments, fills the inboxes again in a block of its own. */
  private split(source: number, edge: MachineEdge): number {
    const { places, code: { blocks } } = this;
    const { target, probability } = edge;
    places.evictAll();
    const { output } = places;
    const instructions: Instruction[] = places.output = [];
    this.fillInboxes(edge);
    places.evictAll();
    places.output = output;
    return blocks.length - 1 + this.added.push({
      parameters: NONE,
      instructions,
      edges: [jumpTo(target)],
      frequency: blocks[source].frequency * probability,
      loopDepth: Math.min(blocks[source].loopDepth, blocks[target].loopDepth),
      label: undefined,
      landingPad: undefined,
    });
  }

  private releaseArguments(edges: readonly MachineEdge[]): void {
    for (const edge of edges) {
      for (const passed of edge.arguments) {
        const value = valueOf(passed);
        if (value >= 0 && this.ahead.lastUses[value] < this.operands.step) this.places.release(value);
      }
    }
  }

  private inboxesOf(block: number): number {
    const { places, inboxes } = this;
    if (inboxes[block] !== NO_SLOT) return inboxes[block];
    inboxes[block] = places.frame.length;
    for (const parameter of this.code.blocks[block].parameters) {
      places.addSlot(places.virtuals[valueOf(parameter)].class, false);
    }
    return inboxes[block];
  }
}
