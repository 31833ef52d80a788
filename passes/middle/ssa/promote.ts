/**
 * Promotes allocas to SSA values (mem2reg), where they are only loaded and stored, whole and with one type.
 *
 * @module
 */

import { blankConstant } from "../../../core/ir/drafts.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { isAggregate, type Type } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Parsed } from "../../inspectors.ts";
import { isLifetimeMarker } from "../../lower/build/calls.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { isSingle, marksWhole } from "./markers.ts";
import { SsaUpdater } from "./updater.ts";

class Slot {
  /** The block of its last access so far, and the value that it holds there, if that is known. */
  block = NO_BLOCK;
  value: Value | undefined = undefined;
  readonly definingBlocks: number[] = [];
  readonly definitions: Value[] = [];
  /** The loads that come first in their blocks. */
  readonly loadingBlocks: number[] = [];
  readonly loads: Local[] = [];

  constructor(readonly address: Local, readonly type: Type) {}

  define(block: number, value: Value): void {
    if (this.definingBlocks.at(-1) === block) this.definitions[this.definitions.length - 1] = value;
    else {
      this.definingBlocks.push(block);
      this.definitions.push(value);
    }
    this.block = block;
    this.value = value;
  }
}

/** By the index of the alloca's result. */
type Slots = (Slot | undefined)[];

function isWholeAccess(instruction: Instruction, operand: number, type: Type, layout: DataLayout): boolean {
  switch (instruction.opcode) {
    case "load":
      return instruction.type === type && !instruction.access.volatile;
    case "store":
      return operand === 1 && instruction.operands[0].type === type && !instruction.access.volatile;
    default:
      return isLifetimeMarker(instruction) && marksWhole(instruction, layout.sizeOf(type));
  }
}

function findSlots({ body, flow }: Parsed, layout: DataLayout): Slots | undefined {
  let slots: Slots | undefined;
  let count = 0;
  for (const block of flow.order) {
    const { instructions } = body.blocks[block];
    for (let at = 0; at < instructions.length; at++) {
      const instruction = instructions[at];
      if (instruction.opcode === "alloca" && isSingle(instruction) && !isAggregate(instruction.allocated)) {
        slots ??= listOf(body.localCount);
        slots[instruction.result!.index] = new Slot(instruction.result!, instruction.allocated);
        count++;
      }
    }
  }
  for (let block = 0; count > 0 && block < body.blocks.length; block++) {
    const { instructions } = body.blocks[block];
    for (let at = 0; at < instructions.length; at++) {
      const instruction = instructions[at];
      const { operands } = instruction;
      for (let i = 0; i < operands.length; i++) {
        const slot = slotAt(operands[i], slots!);
        if (slot === undefined || isWholeAccess(instruction, i, slot.type, layout)) continue;
        slots![slot.address.index] = undefined;
        count--;
      }
    }
  }
  return count > 0 ? slots : undefined;
}

function slotAt(address: Value, slots: Slots): Slot | undefined {
  return address.kind === "local" ? slots[address.index] : undefined;
}

/** Takes the accesses out of a block, and settles the loads that follow another access in it. */
function promoteWithin(editor: Editor, block: number, slots: Slots): void {
  const kept: Instruction[] = [];
  const { instructions } = editor.blocks[block];
  for (let i = 0; i < instructions.length; i++) {
    const instruction = instructions[i];
    const { opcode, operands } = instruction;
    const mayAccess = opcode === "load" || opcode === "store" || opcode === "call";
    const slot = mayAccess ? slotAt(operands[operands.length - 1], slots) : undefined;
    if (slot === undefined) {
      kept.push(instruction);
      continue;
    }
    if (opcode === "store") slot.define(block, operands[0]);
    else if (opcode === "call") slot.define(block, blankConstant("undef", slot.type));
    else if (slot.block === block) editor.replace(instruction.result!, slot.value!);
    else {
      slot.loadingBlocks.push(block);
      slot.loads.push(instruction.result!);
      slot.block = block;
      slot.value = instruction.result!;
    }
  }
  editor.blocks[block].instructions = kept;
}

function promoteAcross(updater: SsaUpdater, slot: Slot): void {
  const variable = updater.variable(slot.type);
  slot.definingBlocks.forEach((block, i) => variable.define(block, slot.definitions[i]));
  slot.loadingBlocks.forEach((block, i) => updater.editor.replace(slot.loads[i], variable.atStart(block)));
}

export function promoteAllocas(parsed: Parsed, context: Context): Parsed {
  const slots = findSlots(parsed, context.lowering.layout);
  if (slots === undefined) return parsed;
  const editor = new Editor(parsed, context);
  for (const block of parsed.flow.order) promoteWithin(editor, block, slots);
  const updater = new SsaUpdater(editor, parsed.flow);
  for (const slot of slots) if (slot !== undefined && slot.loads.length > 0) promoteAcross(updater, slot);
  updater.finish();
  return editor.finish();
}
