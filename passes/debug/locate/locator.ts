/**
 * Finds where virtual registers and slots are in a function's final code, without changing that code.
 *
 * The allocator says where each value is born: at an instruction, or as a block starts. From there it is followed over
 * the final code alone, as LLVM's LiveDebugValues does when it refers to instructions.
 *
 *     marks       let the instructions be known again, whatever passes do to them
 *     fused       gives marks to instructions that a peephole has made of two
 *     reordered   keeps the starts of blocks where instructions have moved into packets
 *     values      are the virtual registers that are asked for, less their copies
 *     cells       are the registers and spill slots that can hold those
 *     effects     are what the final instructions do to the cells
 *     holdings    solves for which cell has which value when
 *
 * @module
 */

import type { BodyDebugInfo } from "../../../core/ir/debug/info.ts";
import { type Code, type Instruction, type MachineBlock, withBlocks, withExits } from "../../../core/machine/code.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register, type RegisterClass } from "../../../core/machine/register.ts";
import { controlFlowOf } from "../../../core/support/control_flow.ts";
import { NO_POSITION, type Position, Refusal } from "../../../core/support/refusal.ts";
import { listOf, NO_ITEMS } from "../../../core/support/tables.ts";
import { type Halt, type NativeLowering, optimizes } from "../../../core/target/target.ts";
import type { FrameWatcher } from "../../machine/frame/lay_out_frame.ts";
import type { FramePlan } from "../../machine/frame/plan.ts";
import type { Wrapping } from "../../machine/frame/shrink_wrap.ts";
import type { NoteMerge } from "../../machine/place/same_code.ts";
import type { Allocation } from "../../regalloc/allocation.ts";
import type { PlacedSpan, Whereabouts } from "../places.ts";
import { Cells } from "./cells.ts";
import { type Arrival, effectsOf } from "./effects.ts";
import { placeOfSlot } from "./frame_places.ts";
import { withFusedOrigins } from "./fused.ts";
import { Holdings, type Stays } from "./holdings.ts";
import { type Mark, markOf, Marks, movedTo, NO_MARK } from "./marks.ts";
import { withArrivalsFirst } from "./reordered.ts";
import { NO_VALUE, Values } from "./values.ts";

/** Watches one function from its allocation on. Its methods are called in the order in which they stand. */
export class Locator implements FrameWatcher {
  whereabouts: Whereabouts | undefined;
  /** Unoptimized code merges no instructions, so it needs marks only if values are followed. */
  readonly #marks: Marks | undefined;
  readonly #followsValues: boolean;
  readonly #arrivals = new Map<Mark, readonly Arrival[]>();
  #scheduled!: Code;
  #allocation!: Allocation;
  #marked!: Code;
  #plan!: FramePlan;
  #wrapping: Wrapping | undefined;

  constructor(
    private readonly debug: BodyDebugInfo,
    private readonly wanted: readonly Register[],
    private readonly lowering: NativeLowering,
  ) {
    this.#followsValues = (wanted.length > 0 || lowering.options.verify === true) &&
      !lowering.target.machine.hidesValues;
    this.#marks = this.#followsValues || optimizes(lowering) ? new Marks() : undefined;
  }

  /** Gives the allocated code to go on with. */
  afterAllocation(scheduled: Code, allocation: Allocation): Code {
    this.#scheduled = scheduled;
    this.#allocation = allocation;
    this.#marked = this.#marks?.markAll(scheduled, allocation) ?? allocation.code;
    return this.#marked;
  }

  notePlan(plan: FramePlan, wrapping: Wrapping | undefined): void {
    this.#plan = plan;
    this.#wrapping = wrapping;
  }

  get noteMerge(): NoteMerge {
    return (kept, lost) => this.#marks?.merge(kept, lost);
  }

  /** A statement such as `break` is no more than its jump. */
  get positionOfJump(): (block: number) => Position {
    return (block) => {
      const position = this.#scheduled.origin?.jumps?.get(block);
      return position === undefined ? NO_POSITION : this.#marks?.standIn(position) ?? position;
    };
  }

  /** An epilogue belongs to its return, so that a breakpoint on that line still finds the frame. */
  epilogueFor(exit: Instruction, epilogue: readonly Instruction[]): readonly Instruction[] {
    return epilogue.map((instruction) => movedTo(instruction, exit.position));
  }

  /** Of what replaces an instruction, the part that gives its result takes over its mark. */
  replacementFor(original: Instruction, parts: readonly Instruction[]): readonly Instruction[] {
    const { form, operands, position } = original;
    if (form.control === "return") return this.epilogueFor(original, parts);
    const givesResult = (part: Instruction): boolean =>
      part.form === form || form.defCount === 1 && part.form.defCount === 1 && part.operands[0] === operands[0];
    const heir = parts.findLastIndex(givesResult);
    const marks = this.#marks;
    return parts.map((part, index) =>
      marks && index !== heir ? marks.addLike(part, markOf(original), undefined) : movedTo(part, position)
    );
  }

  /** Marks fused instructions, and the starts of blocks with parameters, while blocks still have their numbers. */
  afterFrame(code: Code): Code {
    if (!this.#followsValues) return code;
    const blocks = code.blocks.slice();
    for (let index = 0; index < this.#scheduled.blocks.length; index++) {
      const { instructions, edges } = blocks[index];
      const named = withFusedOrigins(this.#marked.blocks[index].instructions, instructions, this.#marks!);
      if (named !== instructions) blocks[index] = withExits(blocks[index], named, edges);
      if (this.#scheduled.blocks[index].parameters.length === 0) continue;
      if (this.#allocation.origins[index].edgeMoves > 0) continue;
      this.#markStart(blocks, index, index);
      const copy = this.#wrapping?.detours.get(index);
      if (copy !== undefined && copy !== this.#wrapping!.start) this.#markStart(blocks, copy, index);
    }
    return withBlocks(code, blocks);
  }

  /** Changes `blocks`. The one at `index` is the scheduled block `original`, or a copy of it. */
  #markStart(blocks: MachineBlock[], index: number, original: number): void {
    const marks = this.#marks!;
    const { instructions, edges } = blocks[index];
    if (instructions.length === 0) return;
    // The old mark may also be in a copy of the block, or on a later instruction that gives the results.
    const old = markOf(instructions[0]);
    const origin = old === NO_MARK ? undefined : marks.origins[old];
    const isPrelude = origin?.form.control !== "return" &&
      instructions.findLastIndex((each) => markOf(each) === old) > 0;
    const first = marks.addLike(instructions[0], old, isPrelude ? undefined : origin);
    blocks[index] = withExits(blocks[index], instructions.with(0, first), edges);

    // Before a late prologue, other registers stand in for those that it saves.
    const renamed: readonly Register[] = this.#wrapping?.isBare[index] ? this.#plan.frame.saved : NO_ITEMS;
    const arrivals = this.#scheduled.blocks[original].parameters.map((parameter, i): Arrival => {
      const { register, slot } = this.#allocation.homeOf(original, i);
      const home = this.#plan.renaming?.get(register) ?? register;
      return { parameter, register: renamed.includes(register) ? NO_REGISTER : home, slot };
    });
    this.#arrivals.set(markOf(first), arrivals);
  }

  /** The code as a tracer is to see it. */
  withPositions(marked: Code): Code {
    return this.#marks?.unmark(marked, controlFlowOf(marked.blocks).rank, this.debug).code ?? marked;
  }

  /** Gives the code to go on with, once a packetizer has had it. */
  afterPacking(old: Code, packed: Code): Code {
    return packed === old || this.#arrivals.size === 0
      ? packed
      : withArrivalsFirst(old, packed, this.#marks!, this.#arrivals);
  }

  /** Gives the code with its real positions, and sets `whereabouts`. */
  afterPlacing(marked: Code): Code {
    const { debug, lowering: { target: { machine } } } = this;
    const plan = this.#plan;
    const { slots } = this.#scheduled;
    const slotPlace: Whereabouts["slotPlace"] = (slot) =>
      machine.hidesValues && optimizes(this.lowering)
        ? undefined
        : placeOfSlot(slot, slots[slot].size, false, plan, machine);
    if (this.#marks === undefined) {
      this.whereabouts = { debug, merged: new Map(), slotPlace, placesOf: () => NO_ITEMS };
      return marked;
    }
    const { order, rank } = controlFlowOf(marked.blocks);
    if (this.#followsValues && this.lowering.options.verify) this.#check(marked, order);
    const placesOf = this.#followsValues && this.wanted.length > 0 ? this.#placesIn(marked, order) : () => NO_ITEMS;
    const { code, ...positions } = this.#marks.unmark(marked, rank, debug);
    this.whereabouts = { ...positions, slotPlace, placesOf };
    return code;
  }

  /** A refusal of a marked instruction must name its real position. */
  unmarked(halt: Halt): Halt {
    if (halt.kind !== "refused" || markOf(halt.refusal) <= NO_MARK) return halt;
    const { message, notes } = halt.refusal;
    return { kind: "refused", refusal: new Refusal(message, this.#marks!.positionOf(markOf(halt.refusal)), notes) };
  }

  #follow(code: Code, order: readonly number[], values: Values, isChecked: boolean): Holdings {
    const { lowering } = this;
    const cells = new Cells(new Set(values.classes), this.#allocation.code.slots, this.#plan, lowering);
    const { machine } = lowering.target;
    const effects = effectsOf(code, {
      marks: this.#marks!,
      values,
      cells,
      arrivals: this.#arrivals,
      machine,
      isChecked,
    });
    return new Holdings(code.blocks, order, effects, cells, values.classes);
  }

  /** Follows every value, and holds the result against the code: no instruction may find another than it reads. */
  #check(code: Code, order: readonly number[]): void {
    const values = new Values(this.#scheduled, this.#scheduled.virtuals.map((_, index) => FIRST_VIRTUAL + index));
    for (const { time, expected, found } of this.#follow(code, order, values, true).faults) {
      if (values.mayBeEqual(expected, found)) continue;
      throw new Error(
        `Debug information misplaces a value in "${this.lowering.function.name}": instruction ${time / 2} reads ` +
          `${values.nameOf(expected)} where ${values.nameOf(found)} is said to be`,
      );
    }
  }

  #placesIn(code: Code, order: readonly number[]): Whereabouts["placesOf"] {
    const values = new Values(this.#scheduled, this.wanted);
    const { stays, cells } = this.#follow(code, order, values, false);
    const known = listOf<readonly PlacedSpan[] | undefined>(stays.length);
    return (register) => {
      const value = values.of(register);
      if (value === NO_VALUE) return NO_ITEMS;
      return known[value] ??= spansOf(stays[value] ?? NO_ITEMS, values.classes[value], cells);
    };
  }
}

function spansOf(stays: Readonly<Stays>, registers: RegisterClass, cells: Cells): readonly PlacedSpan[] {
  const spans: PlacedSpan[] = listOf(0);
  for (let i = 0; i < stays.length; i += 3) {
    const place = cells.placeOf(stays[i + 2], registers);
    if (place) spans.push({ from: stays[i] / 2, to: stays[i + 1] / 2, place });
  }
  return spans;
}
