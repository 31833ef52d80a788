/**
 * Local register allocation in one forward pass, for code that is not optimized. It is of the kind of LLVM's fast
 * allocator. `../allocation.ts` has the contract.
 *
 * Registers last for a _run_: consecutive blocks, each reached only from the one before. A value that
 * outlives its run is stored as soon as it is made, and loaded where it is needed:
 *
 *     before          after
 *
 *     v = make        r0 = make
 *                     store r0, slot     v is used beyond this run
 *     use v           use r0
 *     join:           join:              a new run starts, with every register empty
 *                     r0 = load slot
 *     use v           use r0
 *
 * Each parameter has a _phi slot_, which a block fills for all of its edges before it leaves by any.
 * So unwinding and indirect edges need no splitting, and no moves are simultaneous. Only an edge that leads
 * back can overwrite a parameter that is still wanted, so a loop's top empties its phi slots on entry.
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
  unwindEdgeOf,
} from "../../../core/machine/code.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import { addRegister, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { E } from "../../../core/support/deps.ts";
import { attempt, NO_POSITION } from "../../../core/support/refusal.ts";
import { listOf, listWith, NO_ITEMS } from "../../../core/support/tables.ts";
import { GREEDY_ALLOCATOR } from "../../parts.ts";
import type { Allocation, BlockOrigin, Fate, Home } from "../allocation.ts";
import { enforceConstraints } from "../check/operands.ts";
import { maskOfClass } from "../class_masks.ts";
import { receiverIn } from "../constraints.ts";
import { demandsOf } from "./demands.ts";
import { OperandAssigner, valueOf } from "./operands.ts";
import { Places } from "./places.ts";
import { type Survey, survey } from "./survey.ts";

/** Unless `mayShare`, no two values have the same stack slot. */
export function allocateInOnePass(
  code: Code,
  registers: RegisterFile,
  reserved: readonly Register[],
  mayShare = true,
): Allocation {
  const allocation = attempt(() => new Walk(code, registers, reserved, mayShare).run());
  // Operands never give a register back, so inline assembly that mixes narrow and wide classes can run out.
  if (E.isLeft(allocation)) return GREEDY_ALLOCATOR.get().allocate(code, registers, reserved, mayShare);
  enforceConstraints(code, allocation.right, registers);
  return allocation.right;
}

class Walk {
  private readonly ahead: Survey;
  private readonly places: Places;
  private readonly operands: OperandAssigner;
  /** By block with parameters: the first of their phi slots, which are consecutive. */
  private readonly phiSlots: (number | undefined)[];
  /** By block: the latest edge that filled its phi slots, and that edge's source. */
  private readonly fillers: ({ readonly edge: MachineEdge; readonly source: number } | undefined)[];
  private readonly added: MachineBlock[] = [];
  private readonly origins: BlockOrigin[] = [];

  constructor(
    private readonly code: Code,
    file: RegisterFile,
    private readonly reserved: readonly Register[],
    private readonly mayShare: boolean,
  ) {
    this.ahead = survey(code);
    this.places = new Places(code, file, reserved, this.ahead.lastUses, mayShare);
    this.operands = new OperandAssigner(this.places, this.ahead);
    this.phiSlots = listOf(code.blocks.length);
    this.fillers = listOf(code.blocks.length);
  }

  run(): Allocation {
    const { code, operands, origins, reserved } = this;
    const blocks: MachineBlock[] = NO_ITEMS.slice();
    while (blocks.length < code.blocks.length) {
      const first = blocks.length;
      let end = first + 1;
      while (this.continuesRun(end)) end++;
      for (let block = first; block < end; block++) operands.runEnd += code.blocks[block].instructions.length + 1;
      for (let block = first; block < end; block++) blocks.push(this.writeBlock(block));
      // What is left in registers is clean, so this stores nothing.
      this.places.evictAll();
    }
    for (const block of this.added) blocks.push(block);
    const { slots } = this.places.builder;
    const homeOf = this.homeOf.bind(this);
    return { code: { blocks, virtuals: NO_ITEMS, slots, tables: code.tables }, origins, reserved, homeOf };
  }

  private homeOf(block: number, index: number): Home {
    const isFilled = this.ahead.lastUses[valueOf(this.code.blocks[block].parameters[index])] >= 0;
    return { register: NO_REGISTER, slot: isFilled ? this.phiSlots[block]! + index : NO_SLOT };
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
    const instructions: Instruction[] = NO_ITEMS.slice();
    const fates = listOf<Fate>(count);
    places.output = instructions;
    places.builder.position = count > 0 ? block.instructions[0].position : NO_POSITION;
    const receiver = index === 0 || landingPad !== undefined ? receiverIn(block.instructions) : -1;
    const { withheld } = places;
    if (receiver >= 0) this.withholdResults(block.instructions[receiver]);
    if (block.parameters.length > 0) this.receiveParameters(index);

    const control = count > 0 ? block.instructions[count - 1].form.control : undefined;
    const exit = control === undefined || control === "call" ? count : count - 1;
    const thrower = throwingCallOf(block);
    let { edges } = block;
    for (let i = 0; i <= count; i++, operands.step++) {
      if (i === receiver) places.withheld = withheld;
      if (i === thrower) this.fillPhiSlots(unwindEdgeOf(block)!);
      if (i === exit) edges = this.leave(index);
      if (i < count) fates[i] = operands.write(block.instructions[i]);
    }
    if (edges !== block.edges) this.releaseArguments(block.edges);
    this.origins.push({ fates, edgeMoves: 0 });
    return { parameters: NO_ITEMS, instructions, edges, frequency, loopDepth, label, landingPad };
  }

  /** Keeps other values out of the registers that arrive with a block, until this instruction has named them. */
  private withholdResults({ form }: Instruction): void {
    const withheld = this.places.withheld.slice();
    const { defs } = demandsOf(form);
    for (let i = 0; i < defs.length; i++) addRegister(withheld, defs[i].fixed);
    this.places.withheld = withheld;
  }

  private receiveParameters(block: number): void {
    const { places, ahead } = this;
    const { parameters } = this.code.blocks[block];
    const first = this.phiSlotsOf(block);
    // After a second return from `setjmp`, any edge may have been passed again.
    const staysInPhiSlot = this.mayShare && !ahead.isLoopTop[block];
    for (let i = 0; i < parameters.length; i++) {
      const value = valueOf(parameters[i]);
      const registers = places.virtuals[value].class;
      if (staysInPhiSlot) places.slots[value] = first + i;
      else if (ahead.lastUses[value] >= 0) {
        const register = places.take(registers, maskOfClass(registers), ahead.hints[value]);
        places.output.push(places.builder.load(registers, register, first + i));
        this.operands.define(value, register, false);
      }
    }
  }

  /** Gives the block's new edges. */
  private leave(index: number): readonly MachineEdge[] {
    const { edges } = this.code.blocks[index];
    let allocated: MachineEdge[] | undefined;
    for (let i = 0; i < edges.length; i++) {
      const edge = edges[i];
      const { arguments: passed, probability } = edge;
      let { target } = edge;
      if (passed.length === 0) continue;
      const filler = this.fillers[target];
      if (filler?.source !== index) {
        this.fillers[target] = { edge, source: index };
        // Those of an unwind edge were filled before its call.
        if (edge.kind !== "unwind") this.fillPhiSlots(edge);
      } else if (!passAlike(filler.edge, edge)) {
        target = this.split(index, edge);
      }
      allocated ??= edges.slice();
      allocated[i] = { kind: edge.kind, target, arguments: NO_ITEMS, probability };
    }
    return allocated ?? edges;
  }

  private fillPhiSlots({ target, arguments: passed }: MachineEdge): void {
    const { places } = this;
    const { parameters } = this.code.blocks[target];
    for (let i = 0; i < passed.length; i++) {
      const value = valueOf(passed[i]);
      const parameter = valueOf(parameters[i]);
      if (!places.isDefined(value) || this.ahead.lastUses[parameter] < 0) continue;
      const registers = places.virtuals[value].class;
      if (places.registers[value] === NO_REGISTER) {
        places.move(value, places.take(registers, maskOfClass(registers), NO_REGISTER));
      }
      const slot = this.phiSlotsOf(target) + i;
      places.output.push(places.builder.store(places.virtuals[parameter].class, places.registers[value], slot));
    }
  }

  /** A second edge to the same block, with other arguments, fills the phi slots again in a block of its own. */
  private split(source: number, edge: MachineEdge): number {
    const { places, code: { blocks } } = this;
    const { target, probability } = edge;
    places.evictAll();
    const { output } = places;
    const instructions: Instruction[] = NO_ITEMS.slice();
    places.output = instructions;
    this.fillPhiSlots(edge);
    places.evictAll();
    places.output = output;
    this.added.push({
      parameters: NO_ITEMS,
      instructions,
      edges: listWith(jumpTo(target)),
      frequency: blocks[source].frequency * probability,
      loopDepth: Math.min(blocks[source].loopDepth, blocks[target].loopDepth),
      label: undefined,
      landingPad: undefined,
    });
    return blocks.length + this.added.length - 1;
  }

  private releaseArguments(edges: readonly MachineEdge[]): void {
    for (let i = 0; i < edges.length; i++) {
      const passed = edges[i].arguments;
      for (let k = 0; k < passed.length; k++) {
        const value = valueOf(passed[k]);
        if (value >= 0 && this.ahead.lastUses[value] < this.operands.step) this.places.release(value);
      }
    }
  }

  private phiSlotsOf(block: number): number {
    const { places, phiSlots } = this;
    if (phiSlots[block] !== undefined) return phiSlots[block];
    phiSlots[block] = places.builder.slots.length;
    for (const parameter of this.code.blocks[block].parameters) {
      places.addSlot(places.virtuals[valueOf(parameter)].class, false);
    }
    return phiSlots[block];
  }
}

function passAlike(one: MachineEdge, other: MachineEdge): boolean {
  return one.arguments.every((value, i) => value === other.arguments[i]);
}
