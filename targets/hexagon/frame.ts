/**
 * Frames. `allocframe` pushes a record of the return address and the caller's frame pointer, points r30 at it, and lowers
 * the stack pointer further; `deallocframe` undoes all that. Callee-saved registers lie below the record, a pair to a
 * slot. A leaf that saves nothing has no record.
 *
 * @module
 */

import {
  def,
  type Displacement,
  type Form,
  form,
  type Frame,
  groupBy,
  i32,
  immediate,
  type Instruction,
  make,
  NO_REGISTER,
  offsetFrom,
  type Register,
  type StandardFrame,
  standardFrame,
  unwindInstruction,
  use,
} from "../kit/mod.ts";
import {
  FRAME_POINTER,
  GENERAL,
  LINK,
  type OwnTraits,
  PAIR,
  pairOf,
  REGISTERS,
  SCRATCH,
  STACK_POINTER,
} from "./registers.ts";

const RECORD_BYTES = 8;
const RECORD = [STACK_POINTER, FRAME_POINTER, LINK];

/** A leaf may go a quarter of a page below the last word that was touched, and a frame with a record the rest. */
const MOST_UNPROBED = { leaf: 1024, recorded: 3072 };

const ALLOCATE = form("allocframe(#{0})", [immediate], {
  targetTraits: { reads: RECORD, writes: [STACK_POINTER, FRAME_POINTER] } satisfies OwnTraits,
});
export const RELEASING: OwnTraits = { reads: [FRAME_POINTER], writes: RECORD };
export const RELEASE: Form = form("deallocframe", [], { targetTraits: RELEASING });

const WITH_CONSTANT = [def(GENERAL), use(GENERAL), immediate];
export const ADD_CONSTANT: Form = form("{0} = add({1},#{2})", WITH_CONSTANT, { isPure: true, addsImmediate: 1 });
/** It is not pure, so no access to the frame moves past it. */
const MOVE_STACK = form("{0} = add({1},#{2})", WITH_CONSTANT);
const AND = form("{0} = and({1},#{2})", WITH_CONSTANT);
const SUBTRACT = form("{0} = sub({1},{2})", [def(GENERAL), use(GENERAL), use(GENERAL)], { isPure: true });

/** Lowers the stack pointer to r28, and touches each page on the way. Nothing lives just below that pointer. */
const DESCEND = form(
  [
    "1:",
    "memw(r29+#-4) = r28",
    "r29 = add(r29,#-2048)",
    "p3 = cmp.gtu(r29,r28)",
    "if (p3) jump:t 1b",
    "r29 = r28",
    "memw(r29+#-4) = r28",
  ].join("\n"),
  [],
);

function addOffset(target: Register, base: Register, offset: number): Instruction[] {
  return [make(target === STACK_POINTER ? MOVE_STACK : ADD_CONSTANT, target, base, BigInt(offset))];
}

function alignDown(target: Register, align: number, source: Register): Instruction[] {
  return [make(AND, target, source, BigInt(-align))];
}

type Saves = Pick<Frame, "saved" | "hasCalls" | "hasFramePointer">;

function hasRecord({ saved, hasCalls, hasFramePointer }: Saves): boolean {
  return hasCalls || hasFramePointer || saved.length > 0;
}

/** For each slot of 8 bytes below the record: the one or two registers that it holds. */
function slotsOf({ saved }: Saves): Register[][] {
  return [...groupBy(saved, pairOf).values()];
}

/** From the stack pointer before the call. */
function slotOffset(slot: number): number {
  return -RECORD_BYTES - 8 * (slot + 1);
}

/** Moves a slot's registers. `base` lies `depth` below the stack pointer before the call. */
function transfer(
  way: "load" | "store",
  held: readonly Register[],
  slot: number,
  base: Register,
  depth: number,
): Instruction {
  const [registers, register] = held.length === 2 ? [PAIR, pairOf(held[0])] : [GENERAL, held[0]];
  return make(REGISTERS.movesFor(registers)[way], register, ...offsetFrom(base, depth + slotOffset(slot)));
}

function anchor(register: Register, offset: number): Instruction {
  return unwindInstruction({ kind: "cfa", register, offset });
}

function savedAt(register: Register, offset: number): Instruction {
  return unwindInstruction({ kind: "saved", register, offset });
}

function depthOf({ saveBytes, localBytes }: Frame): number {
  return saveBytes + localBytes;
}

function needsProbing(frame: Frame): boolean {
  return depthOf(frame) + frame.realign > MOST_UNPROBED[hasRecord(frame) ? "recorded" : "leaf"];
}

/** Whether `allocframe` alone makes the frame. */
function isOneStep(frame: Frame): boolean {
  return !frame.realign && !needsProbing(frame);
}

/** Lowers the stack pointer over the locals. Without a record, the unwinder goes by r28 while that is on its way. */
function lower(frame: Frame): Instruction[] {
  const { localBytes, realign } = frame;
  const tell = (register: Register): Instruction[] => hasRecord(frame) ? [] : [anchor(register, localBytes)];
  const bottom = needsProbing(frame) ? SCRATCH : STACK_POINTER;
  return [
    ...addOffset(bottom, STACK_POINTER, -localBytes),
    ...realign ? alignDown(bottom, realign, bottom) : [],
    ...tell(bottom),
    ...bottom === SCRATCH ? [make(DESCEND), ...tell(STACK_POINTER)] : [],
  ];
}

function prologue(frame: Frame): Instruction[] {
  if (!hasRecord(frame)) return frame.localBytes === 0 ? [] : lower(frame);
  const depth = isOneStep(frame) ? depthOf(frame) : frame.saveBytes;
  const saves = slotsOf(frame).flatMap((held, slot) => [
    transfer("store", held, slot, STACK_POINTER, depth),
    ...held.map((register, i) => savedAt(register, slotOffset(slot) + 4 * i)),
  ]);
  return [
    make(ALLOCATE, BigInt(depth - RECORD_BYTES)),
    anchor(FRAME_POINTER, RECORD_BYTES),
    savedAt(LINK, -4),
    savedAt(FRAME_POINTER, -8),
    ...saves,
    ...isOneStep(frame) ? [] : lower(frame),
    ...frame.realign && frame.isDynamic ? addOffset(REGISTERS.basePointer, STACK_POINTER, 0) : [],
  ];
}

function resetUnwinding(frame: Frame): Instruction[] {
  const saved = hasRecord(frame) ? [LINK, FRAME_POINTER, ...frame.saved] : [];
  return [anchor(STACK_POINTER, 0), ...saved.map((register) => unwindInstruction({ kind: "restored", register }))];
}

function epilogue(frame: Frame): Instruction[] {
  if (depthOf(frame) === 0) return [];
  // A duplex can load from the stack pointer, but not from the frame pointer.
  const [base, depth] = isOneStep(frame) && !frame.isDynamic
    ? [STACK_POINTER, depthOf(frame)]
    : [FRAME_POINTER, RECORD_BYTES];
  return [
    ...slotsOf(frame).map((held, slot) => transfer("load", held, slot, base, depth)),
    unwindInstruction({ kind: "beginEpilogue" }),
    ...hasRecord(frame) ? [make(RELEASE)] : addOffset(STACK_POINTER, STACK_POINTER, frame.localBytes),
    ...resetUnwinding(frame),
  ];
}

/** An access that cannot hold its slot's offset leaves all of it to the scratch register. */
function keptOffset({ form: { offsets, firstDisplacement: last }, operands }: Instruction): number | undefined {
  const { offset, symbol } = operands[last] as Displacement;
  if (!offsets || symbol || offset === 0) return undefined;
  const isInRange = offset >= offsets.least && offset <= offsets.most && offset % offsets.step! === 0;
  return isInRange && operands[last - 1] === NO_REGISTER ? undefined : 0;
}

export function frames(): StandardFrame {
  const standard = standardFrame({
    registers: REGISTERS,
    general: GENERAL,
    pointer: i32,
    stackAlign: 8,
    scratch: SCRATCH,
    saveAreaBytes: (frame) => hasRecord(frame) ? RECORD_BYTES + 8 * slotsOf(frame).length : 0,
    framePointerDepth: () => RECORD_BYTES,
    returnAddressAt: () => 4,
    // `allocframe` does too much at once for the standard prologue.
    save: () => ({ move: [] }),
    restore: () => [],
    addOffset,
    addsZero: true,
    alignDown,
    subtract: (target, amount, source) => make(SUBTRACT, target, source, amount),
    keptOffset,
    probes: { descend: () => make(DESCEND) },
  });
  return { ...standard, lowering: { ...standard.lowering, cfaBias: 0, prologue, epilogue, resetUnwinding } };
}
