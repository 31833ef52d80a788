/**
 * Lays a function's slots out on the stack in memory, whose pointer is a global. One local holds the frame's address.
 * Nothing interrupts a function, so one that calls no other leaves the global alone.
 *
 * @module
 */

import { make } from "../../../core/machine/code.ts";
import { type Code, type Displacement, displacement, type Instruction, NO_SLOT } from "../../../core/machine/code.ts";
import { FIRST_VIRTUAL } from "../../../core/machine/register.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { STACK_ALIGN } from "../abi.ts";
import {
  bare,
  FRAME,
  GET,
  GET_STACK,
  integer,
  MOVE_STACK,
  RECLAIM_STACK,
  SET,
  SET_STACK,
  SLOT_ADDRESS,
  TEE,
} from "../instructions.ts";
import { I32 } from "../types.ts";

const FRAME_LIMIT = 2 ** 30;
const [ADD, SUBTRACT, AND] = ["add", "sub", "and"].map((name) => bare(`i32.${name}`));

function plus(offset: number): Instruction[] {
  return offset === 0 ? [] : [integer(offset | 0), ADD];
}

export function layOutFrame(code: Code, lowering: Lowering): Code {
  const mentions = new Map<number, number>();
  let hasFrame = false;
  let hasCalls = false;
  let isDynamic = false;
  let catches = false;
  for (const { form, operands } of code.blocks.flatMap(({ instructions }) => instructions)) {
    const slot = (operands[form.firstDisplacement] as Displacement | undefined)?.slot ?? NO_SLOT;
    if (slot !== NO_SLOT) mentions.set(slot, (mentions.get(slot) ?? 0) + 1);
    hasFrame ||= form === FRAME;
    hasCalls ||= form.control === "call";
    isDynamic ||= form.needsFramePointer === true;
    catches ||= form === RECLAIM_STACK;
  }
  if (!hasFrame && !isDynamic && !catches) return code;

  // The busiest get the shortest offsets.
  const { slots } = code;
  const heat = (slot: number): number => mentions.get(slot)! / (slots[slot].size || 1);
  const offsets: number[] = [];
  let size = 0;
  let align = STACK_ALIGN;
  for (
    const slot of [...mentions.keys()].sort((a, b) => (slots[a].tier ?? 0) - (slots[b].tier ?? 0) || heat(b) - heat(a))
  ) {
    offsets[slot] = alignUp(size, slots[slot].align);
    size = offsets[slot] + slots[slot].size;
    align = Math.max(align, slots[slot].align);
  }
  size = alignUp(size, STACK_ALIGN);
  if (size + align > FRAME_LIMIT) {
    refuse(`Cannot lay out a stack frame of ${size} bytes: the limit is 1 GB`, lowering.function.position);
  }

  const frame = FIRST_VIRTUAL + code.virtuals.length;
  const entered = frame + 1;
  const isRealigned = align > STACK_ALIGN;
  const movesStack = hasCalls && hasFrame || isDynamic;
  // A handler needs to know how far the stack has been moved.
  const top = catches && isDynamic ? entered + Number(isRealigned) : frame;
  const noteTop = top === frame ? [] : [make(TEE, top)];
  const prologue = [
    make(GET_STACK),
    ...isRealigned ? [make(TEE, entered)] : [],
    ...size > 0 ? [integer(size), SUBTRACT] : [],
    ...isRealigned ? [integer(-align), AND] : [],
    ...movesStack ? [make(TEE, frame), ...noteTop, make(SET_STACK)] : [make(SET, frame)],
  ];
  const epilogue = [...isRealigned ? [make(GET, entered)] : [make(GET, frame), ...plus(size)], make(SET_STACK)];

  function settle(instruction: Instruction): Instruction | Instruction[] {
    const { form, operands } = instruction;
    const place = operands[form.firstDisplacement] as Displacement | undefined;
    if (form === FRAME) return make(GET, frame);
    if (form === MOVE_STACK) return [...noteTop, instruction];
    if (form === RECLAIM_STACK) return [make(GET, top), make(SET_STACK)];
    if (form.control === "return" && movesStack) return [...epilogue, instruction];
    if (place === undefined || place.slot === NO_SLOT) return instruction;
    const offset = offsets[place.slot] + place.offset;
    if (form === SLOT_ADDRESS) return plus(offset);
    return { ...instruction, operands: operands.with(form.firstDisplacement, displacement({ offset })) };
  }

  return {
    ...code,
    blocks: code.blocks.map((block, index) => ({
      ...block,
      instructions: (index === 0 ? prologue : []).concat(block.instructions.flatMap(settle)),
    })),
    virtuals: code.virtuals.concat(
      Array((isRealigned ? 2 : 1) + noteTop.length).fill({ class: I32, remat: undefined }),
    ),
  };
}
