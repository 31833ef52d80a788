/**
 * Decides what a frame saves and where each slot lies.
 *
 * Outgoing arguments come first, at the stack pointer. Locals and spills follow in order of uses for
 * each byte, so the busy ones get short offsets; where the frame pointer is the cheaper base, the
 * busiest go next to that instead. A slot that nothing names takes no room.
 *
 * @module
 */

import { alignUp } from "../../core/bits.ts";
import { type Code, type Displacement, NO_SLOT } from "../../core/machine/code.ts";
import type { Frame } from "../../core/machine/machine.ts";
import { BANK_COUNT, bankOf, hasRegister, type Register } from "../../core/machine/register.ts";
import { refuse } from "../../core/refusal.ts";
import type { Lowering } from "../../core/target.ts";
import { frameShape, needsBasePointer } from "./reserved.ts";

/** Offsets are signed 32-bit numbers. */
const FRAME_LIMIT = 2 ** 31;

export interface SlotAddress {
  readonly base: Register;
  readonly offset: number;
}

export interface FramePlan {
  readonly frame: Frame;
  /** By slot; only for those that are used. */
  readonly addresses: readonly SlotAddress[];
}

export function planFrame(code: Code, lowering: Lowering): FramePlan {
  const { abi: { stackAlign }, machine } = lowering.target,
    { stackPointer, framePointer, basePointer } = machine.registers;
  const shape = frameShape(code, lowering), { hasCalls, hasFramePointer, isDynamic, realign } = shape;
  const { written, heat } = survey(code), { slots } = code;
  const saved = machine.registers.calleeSaved.filter((register) =>
    register === framePointer && hasFramePointer
      ? false
      : hasRegister(written, register) || register === basePointer && needsBasePointer(shape)
  );
  const saveBytes = machine.frame.saveAreaBytes({ saved, hasCalls, hasFramePointer });

  const used: number[] = [], locals: number[] = [];
  let outgoingBytes = 0, incomingBytes = 0;
  slots.forEach(({ kind, offset, size }, slot) => {
    // A callee owns all of its arguments' bytes, even those that we leave undefined.
    if (kind === "outgoing") outgoingBytes = Math.max(outgoingBytes, alignUp(offset + size, stackAlign));
    if (kind === "incoming") incomingBytes = Math.max(incomingBytes, offset + size);
    if (heat[slot] > 0) (kind === "local" || kind === "spill" ? locals : used).push(slot);
  });
  const density = (slot: number): number => heat[slot] / (slots[slot].size || 1);
  locals.sort((a, b) => density(b) - density(a));
  // Whichever register addresses the locals should have the busy ones next to it.
  const reach = hasFramePointer && !realign ? machine.frame.shortReach : undefined;
  if (isDynamic && !realign) locals.reverse();
  else if (reach) {
    let count = 0, room = reach - saveBytes;
    while (count < locals.length && (room -= slots[locals[count]].size) >= 0) count++;
    locals.push(...locals.splice(0, count).reverse());
  }
  locals.sort((a, b) => (slots[a].tier ?? 0) - (slots[b].tier ?? 0));

  const heights = new Array<number>(slots.length);
  let top = outgoingBytes;
  for (const slot of locals) {
    heights[slot] = alignUp(top, Math.min(slots[slot].align, realign || stackAlign));
    top = heights[slot] + slots[slot].size;
  }
  const depth = top > 0 || locals.length > 0 || hasCalls || isDynamic
    ? alignUp(saveBytes + top, stackAlign)
    : saveBytes;
  const isLeaf = !hasCalls && !isDynamic && !realign && outgoingBytes === 0;
  /** How much of the frame lies below the stack pointer. */
  const sunk = isLeaf && fitsRedZone(code, depth - saveBytes, lowering) ? depth - saveBytes : 0;
  if (depth + realign + incomingBytes >= FRAME_LIMIT) {
    refuse(
      `Cannot lay out a stack frame of ${depth + incomingBytes} bytes: the limit is 2 GB`,
      lowering.function.position,
    );
  }

  const localBytes = depth - saveBytes - sunk;
  const frame = { saved, saveBytes, localBytes, outgoingBytes, hasCalls, hasFramePointer, isDynamic, realign };
  const pointerDepth = hasFramePointer ? machine.frame.framePointerDepth(frame) : 0;
  const addressOf = (slot: number): SlotAddress => {
    const { kind, offset } = slots[slot];
    if (kind === "outgoing") return { base: stackPointer, offset };
    if (kind === "incoming") {
      return isDynamic || realign || reach
        ? { base: framePointer, offset: pointerDepth + offset }
        : { base: stackPointer, offset: depth - sunk + offset };
    }
    const below = pointerDepth - depth + heights[slot];
    if (isDynamic ? !realign : reach && (below >= -reach || heights[slot] - sunk >= reach)) {
      return { base: framePointer, offset: below };
    }
    return { base: isDynamic ? basePointer : stackPointer, offset: heights[slot] - sunk };
  };
  const addresses = new Array<SlotAddress>(slots.length);
  for (const slot of used.concat(locals)) addresses[slot] = addressOf(slot);
  return { frame, addresses };
}

function fitsRedZone({ blocks }: Code, bytes: number, { target, function: owner }: Lowering): boolean {
  const { redZone } = target.machine.frame;
  if (!redZone || bytes === 0 || bytes > redZone.bytes || owner.signature.attributes.has("noredzone")) return false;
  return !blocks.some(({ instructions }) =>
    instructions.some(({ form }) => form.isInlineAssembly || redZone.isUsedBy(form))
  );
}

/** The registers that the code writes, and how often it names each slot. */
function survey(code: Code): { readonly written: readonly number[]; readonly heat: readonly number[] } {
  const written = new Array<number>(BANK_COUNT).fill(0), heat = new Array<number>(code.slots.length).fill(0);
  for (const { instructions, frequency } of code.blocks) {
    for (let i = 0; i < instructions.length; i++) {
      const { form, operands } = instructions[i], { clobbers } = form;
      for (let k = 0; k < operands.length; k++) {
        const { kind } = form.operands[k];
        if (kind === "def" || kind === "earlyDef") {
          written[bankOf(operands[k] as Register)] |= 1 << (operands[k] as Register);
        } else if (kind === "displacement" && (operands[k] as Displacement).slot !== NO_SLOT) {
          // A short offset saves bytes, so how often the code runs counts for little.
          heat[(operands[k] as Displacement).slot] += 4 + Math.min(frequency, 4);
        }
      }
      if (clobbers === undefined || form.control === "return") continue;
      for (let bank = 0; bank < clobbers.length; bank++) written[bank] |= clobbers[bank];
    }
  }
  return { written, heat };
}
