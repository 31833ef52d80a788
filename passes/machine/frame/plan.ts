/**
 * Decides what a frame saves and where each slot lies.
 *
 * Outgoing arguments come first, at the stack pointer. Locals and spills follow, when optimizing in order of uses
 * for each byte, so the busy ones get short offsets; where the frame pointer is the cheaper base, the
 * busiest go next to that instead. A slot that nothing names takes no room.
 *
 * @module
 */

import {
  ANCHORED,
  type Code,
  type Displacement,
  type Instruction,
  type MachineBlock,
  NO_SLOT,
} from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import type { Frame } from "../../../core/machine/machine.ts";
import {
  addAll,
  addRegister,
  emptySet,
  hasRegister,
  type Register,
  type RegisterSet,
} from "../../../core/machine/register.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { floatTable, listOf } from "../../../core/support/tables.ts";
import { type NativeLowering, optimizes } from "../../../core/target/target.ts";
import { type FrameNeeds, type FrameShape, frameShape, needsBasePointer } from "./reserved.ts";
import { stackAlignOf } from "./stack_alignment.ts";

export interface SlotAddress {
  readonly base: Register;
  readonly offset: number;
}

/** The part of a frame whose size is a multiple of `vscale`. */
export interface ScaledArea {
  /** What follows the usual prologue, and what comes before the usual epilogue. */
  readonly prologue: readonly Instruction[];
  readonly epilogue: readonly Instruction[];
  /** Gives the blocks without any mention of a scaled slot. */
  readonly resolve: (blocks: readonly MachineBlock[]) => readonly MachineBlock[];
}

export interface FramePlan {
  readonly frame: Frame;
  /** By slot; only for those that are used. */
  readonly addresses: readonly SlotAddress[];
  /** Set if some slots are scaled. Those have no address above. */
  readonly scaled?: ScaledArea;
  /** Set if the function does without a register window: the names that its registers then have. */
  readonly renaming?: ReadonlyMap<Register, Register>;
}

export function planFrame(code: Code, lowering: NativeLowering, usage: Usage = survey(code)): FramePlan {
  const { machine } = lowering.target;
  const stackAlign = stackAlignOf(lowering);
  const { registers } = machine;
  const { stackPointer, framePointer, basePointer, prologueScratch } = registers;
  const { written, useWeights } = usage;
  const { slots } = code;
  const shape = frameShape(usage, code, lowering);
  const { hasCalls, hasFramePointer, isDynamic, realign } = shape;
  // A reserved register is the program's own, so what is written to it stays.
  const saved = registers.calleeSaved.filter((register) =>
    register === framePointer && hasFramePointer || lowering.target.abi.reserved?.includes(register)
      ? false
      : hasRegister(written, register) || register === basePointer && needsBasePointer(shape) ||
        register === prologueScratch
  );

  const locals: number[] = [];
  const isFrameless = machine.frame.linksFrames && liesInRedZone(code, { ...shape, registers, saved }, usage, lowering);
  const isLinked = machine.frame.linksFrames && !isFrameless &&
    (hasFramePointer || saved.length > 0 || useWeights.some((weight) => weight > 0));
  let outgoingBytes = hasCalls || isLinked ? alignUp(machine.frame.calleeBytes ?? 0, stackAlign) : 0;
  let incomingBytes = 0;
  let homeBytes = 0;
  let hasTiers = false;
  for (let slot = 0; slot < slots.length; slot++) {
    const { kind, offset, size, tier } = slots[slot];
    // A callee owns all of its arguments' bytes, even those that we leave undefined.
    if (kind === "outgoing") outgoingBytes = Math.max(outgoingBytes, alignUp(offset + size, stackAlign));
    if (kind === "incoming") incomingBytes = Math.max(incomingBytes, offset + size);
    if (offset < 0) homeBytes = Math.max(homeBytes, alignUp(-offset, lowering.target.abi.stackAlign));
    if (useWeights[slot] > 0 && (kind === "local" || kind === "spill")) locals.push(slot);
    if (tier) hasTiers = true;
    useWeights[slot] /= size || 1;
  }
  // Arguments that came in registers then have their homes in the spare bytes.
  const spareBytes = usage.leastPopped < 0 ? Math.max(homeBytes, -usage.leastPopped) : 0;
  if (spareBytes > 0) homeBytes = 0;
  incomingBytes += spareBytes;
  const saveBytes = machine.frame.saveAreaBytes({ registers, saved, hasCalls, hasFramePointer, homeBytes });
  if (optimizes(lowering)) locals.sort((a, b) => useWeights[b] - useWeights[a]);
  // Whichever register addresses the locals should have the busy ones next to it.
  const reach = hasFramePointer && !realign ? machine.frame.shortReach : undefined;
  if (isDynamic && !realign) locals.reverse();
  else if (reach) {
    let count = 0;
    let room = reach - saveBytes;
    for (; count < locals.length && slots[locals[count]].size <= room; count++) room -= slots[locals[count]].size;
    for (const slot of locals.splice(0, count).reverse()) locals.push(slot);
  }
  if (hasTiers) locals.sort((a, b) => (slots[a].tier ?? 0) - (slots[b].tier ?? 0));

  const heights = listOf<number>(slots.length);
  let top = outgoingBytes;
  for (let i = 0; i < locals.length; i++) {
    const slot = locals[i];
    heights[slot] = alignUp(top, Math.min(slots[slot].align, realign || stackAlign));
    top = heights[slot] + slots[slot].size;
  }
  const depth = top > 0 || locals.length > 0 || hasCalls || isDynamic
    ? alignUp(saveBytes + top, stackAlign)
    : saveBytes;
  const isLeaf = !hasCalls && !isDynamic && !realign && outgoingBytes === 0;
  const given = machine.frame.givenBytes?.(lowering);
  if (given !== undefined && (depth > given || realign)) {
    const what = realign ? `aligned to ${realign} bytes` : `of ${depth} bytes`;
    refuse(
      `Cannot lay out a stack frame ${what}: the machine gives ${given}, aligned to ${lowering.target.abi.stackAlign}`,
      lowering.function.position,
    );
  }
  /** How much of the frame lies below the stack pointer. */
  const sunk = isFrameless || given !== undefined
    ? depth
    : isLeaf && fitsRedZone(code, depth - saveBytes, lowering)
    ? depth - saveBytes
    : 0;
  const limit = 2 ** (Math.min(lowering.pointer.bits, 32) - 1);
  if (depth + realign + incomingBytes >= limit) {
    refuse(
      `Cannot lay out a stack frame of ${depth + incomingBytes} bytes: the limit is ${
        limit < 2 ** 30 ? `${limit} bytes` : "2 GB"
      }`,
      lowering.function.position,
    );
  }

  const localBytes = depth - saveBytes - sunk;
  const frame = {
    registers,
    saved,
    saveBytes,
    homeBytes,
    spareBytes,
    localBytes,
    outgoingBytes,
    hasCalls,
    hasFramePointer,
    isDynamic,
    realign,
  };
  const pointerDepth = hasFramePointer ? machine.frame.framePointerDepth(frame) : 0;
  const addressOf = (slot: number): SlotAddress => {
    const { kind, offset } = slots[slot];
    if (kind === "outgoing") return { base: stackPointer, offset };
    if (kind === "incoming") {
      return isDynamic || realign || reach
        ? { base: framePointer, offset: pointerDepth + spareBytes + offset }
        : { base: stackPointer, offset: depth - sunk + spareBytes + offset };
    }
    const below = pointerDepth - depth + heights[slot];
    // Realignment only lowers the other locals, so it leaves this place free.
    if (realign && slots[slot].tier === ANCHORED) return { base: framePointer, offset: below };
    if (isDynamic ? !realign : reach && (below >= -reach || heights[slot] - sunk >= reach)) {
      return { base: framePointer, offset: below };
    }
    return { base: isDynamic ? basePointer : stackPointer, offset: heights[slot] - sunk };
  };
  const addresses = listOf<SlotAddress>(slots.length);
  const { stackBias } = machine.frame;
  for (let slot = 0; slot < slots.length; slot++) {
    if (useWeights[slot] === 0) continue;
    const address = addressOf(slot);
    addresses[slot] = stackBias === undefined ? address : { base: address.base, offset: address.offset + stackBias };
  }
  return { frame, addresses };
}

/** Whether all that a function saves and keeps fits below the stack pointer, in any order. */
function liesInRedZone(
  code: Code,
  frame: FrameShape & Pick<Frame, "registers" | "saved">,
  { useWeights }: Usage,
  lowering: NativeLowering,
): boolean {
  const { redZoneBytes, saveAreaBytes } = lowering.target.machine.frame;
  if (redZoneBytes === undefined || frame.hasCalls || frame.hasFramePointer) return false;
  const bytes = code.slots.reduce(
    (sum, { kind, size, align }, slot) => useWeights[slot] > 0 && kind !== "incoming" ? sum + size + align - 1 : sum,
    saveAreaBytes({ ...frame, homeBytes: 0 }),
  );
  return bytes === 0 || fitsRedZone(code, alignUp(bytes, stackAlignOf(lowering)), lowering);
}

function fitsRedZone({ blocks }: Code, bytes: number, { target, function: owner }: NativeLowering): boolean {
  const { redZoneBytes = 0 } = target.machine.frame;
  if (bytes === 0 || bytes > redZoneBytes || owner.signature.attributes.has("noredzone")) return false;
  return !blocks.some(({ instructions }) => instructions.some(({ form }) => form.isInlineAssembly || form.usesStack));
}

export interface Usage extends FrameNeeds {
  readonly written: RegisterSet;
  /** By slot: how often it is named. */
  readonly useWeights: Float64Array;
  /** The least `popsBytes` of any tail call, or zero. */
  readonly leastPopped: number;
}

export function survey({ blocks, slots }: Code): Usage {
  const written = emptySet();
  const useWeights = floatTable(slots.length);
  let hasCalls = false;
  let isDynamic = false;
  let leastPopped = 0;
  for (let block = 0; block < blocks.length; block++) {
    // A short offset saves bytes, so how often the code runs counts for little.
    const { instructions, frequency } = blocks[block];
    const weight = 4 + Math.min(frequency, 4);
    for (let i = 0; i < instructions.length; i++) {
      const { form, operands } = instructions[i];
      const { clobbers, control } = form;
      for (let k = 0; k < form.defCount; k++) addRegister(written, operands[form.registers[k]] as Register);
      for (let k = form.firstDisplacement; k >= 0; k = nextDisplacement(form, k)) {
        const { slot } = operands[k] as Displacement;
        if (slot !== NO_SLOT) useWeights[slot] += weight;
      }
      if (control === "call") hasCalls = true;
      else if (control === "return") leastPopped = Math.min(leastPopped, form.popsBytes ?? 0);
      if (form.needsFramePointer) isDynamic = true;
      if (clobbers !== undefined && control !== "return") addAll(written, form.overwrites ?? clobbers);
    }
  }
  return { hasCalls, isDynamic, written, useWeights, leastPopped };
}

/** The index of the form's next displacement, or -1. Only inline assembly has several. */
export function nextDisplacement({ operands }: Form, after: number): number {
  for (let k = after + 3; k < operands.length; k++) if (operands[k].kind === "displacement") return k;
  return -1;
}
