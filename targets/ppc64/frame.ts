/**
 * ELFv2's frames. Each starts with a _back chain_, the address of the caller's, which the instruction that lowers the
 * stack pointer stores at once. So they are not `standardFrame`'s, which moves that pointer freely.
 *
 *     +16  the link register          in the caller's frame
 *      +8  the condition register
 *       0  the caller's back chain    <- r31, if there is a frame pointer
 *          floats, integers, vectors  saved; the first two kinds before the stack pointer moves, in the red zone
 *          locals
 *          outgoing arguments
 *          32 bytes as at the top     <- r1
 *
 * @module
 */

import {
  add,
  address,
  alignUp,
  asm,
  at,
  bankOf,
  c,
  constant,
  def,
  type Displacement,
  emit,
  fits,
  type Form,
  form,
  type Frame,
  type FrameLowering,
  having,
  i64,
  immediate,
  type Instruction,
  isSigned,
  make,
  makeAt,
  n,
  named,
  offsetFrom,
  type OffsetRange,
  Op,
  type Operand,
  type Pattern,
  pattern,
  type Register,
  s,
  type Tree,
  tree,
  typed,
  unwindInstruction,
  use,
  viewOf,
  x,
} from "../kit/mod.ts";
import {
  BASE_POINTER,
  DOUBLE,
  FRAME_POINTER,
  GENERAL,
  LINK,
  numberOf,
  REGISTERS,
  SCRATCH,
  SPECIAL_BANK,
  STACK_POINTER,
  VECTOR,
  VECTOR_BANK,
} from "./registers.ts";
import { NEAR_ADDRESS, resolvingIfunc } from "./toc.ts";

/** The fixed start of every frame, and the places in it. */
export const HEADER_BYTES = 32;
export const LINK_AT = 16;
export const TOC_AT = 24;
const CONDITIONS_AT = 8;

/** No step of the stack pointer is longer, so none passes over a guard page. */
const PAGE = 4096;

function withImmediate(mnemonic: string): Form {
  return form(`${mnemonic} {0}, {1}, {2}`, [def(GENERAL), use(GENERAL), immediate]);
}

const [ADD, ADD_HIGH, CLEAR_LOW] = ["addi", "addis", "clrrdi"].map(withImmediate);
const SUBTRACT = form("sub {0}, {1}, {2}", [def(GENERAL), use(GENERAL), use(GENERAL)]);
const PUSH_FRAME = form("stdu 1, {0}(1)", [immediate]);
const SAVE_LINK = form(`mflr 0\nstd 0, ${LINK_AT}(1)`, []);
const RESTORE_LINK = form(`ld 0, ${LINK_AT}(1)\nmtlr 0`, []);
const SAVE_CONDITIONS = form(`mfcr 0\nstw 0, ${CONDITIONS_AT}(1)`, []);
const RESTORE_FIELD = form(`lwz 0, ${CONDITIONS_AT}(1)\nmtocrf {0}, 0`, [immediate]);
const [SAVE_VECTOR, RESTORE_VECTOR] = ([["stvx", use], ["lvx", def]] as const).map(([mnemonic, role]) =>
  form(`li 0, {2}\n${mnemonic} {0}, {1}, 0`, [role(VECTOR), use(GENERAL), immediate])
);

/** Adds r12, which is not positive, to the stack pointer. Each step stores r0 as the back chain. */
const DESCEND = form(
  `1:\ncmpdi 12, -${PAGE}\nbge 0, 2f\nstdu 0, -${PAGE}(1)\naddi 12, 12, ${PAGE}\nb 1b\n2:\nstdux 0, 1, 12`,
  [],
);

const { copy: COPY, load: LOAD } = REGISTERS.movesFor(GENERAL);
const ADDRESS_OF = form("address {0}, {1}", [def(GENERAL), address(GENERAL)], { takesAddress: true });
const ALLOCATE = form("allocate {0}, {1}, {2}", [def(GENERAL), use(GENERAL), immediate], {
  needsFramePointer: true,
  writesFlags: true,
  allocatesStack: true,
});

/** `target = base + offset`. */
function addOffset(target: Register, base: Register, offset: number): Instruction[] {
  if (isSigned(offset, 16)) return [make(ADD, target, base, BigInt(offset))];
  const high = Math.min(Math.floor((offset + 0x8000) / 0x10000), 0x7fff);
  const rest = offset - high * 0x10000;
  const first = make(ADD_HIGH, target, base, BigInt(high));
  // Only just below 2 GB is the rest too large for one addition.
  const steps = rest > 0x7fff ? [0x4000, 0x4000, rest - 0x8000] : rest === 0 ? [] : [rest];
  return [first, ...steps.map((step) => make(ADD, target, target, BigInt(step)))];
}

function alignDown(target: Register, align: number): Instruction {
  return make(CLEAR_LOW, target, target, BigInt(Math.log2(align)));
}

/** Registers, each with its offset from the stack pointer before the call. */
type Places = readonly (readonly [Register, number])[];

interface SaveArea {
  readonly scalars: Places;
  readonly vectors: Places;
  readonly fields: Places;
  readonly link: Places;
  readonly bytes: number;
}

function saveAreaOf(
  { saved, hasCalls, hasFramePointer }: Pick<Frame, "saved" | "hasCalls" | "hasFramePointer">,
): SaveArea {
  const inBank = (bank: number): Register[] => saved.filter((register) => bankOf(register) === bank);
  const scalars = [...saved.filter((each) => bankOf(each) < VECTOR_BANK), ...hasFramePointer ? [FRAME_POINTER] : []];
  const scalarBytes = alignUp(8 * scalars.length, 16);
  const vectors = inBank(VECTOR_BANK);
  return {
    scalars: scalars.map((register, i) => [register, -8 * (i + 1)]),
    vectors: vectors.map((register, i) => [register, -scalarBytes - 16 * (i + 1)]),
    fields: inBank(SPECIAL_BANK).map((register) => [register, CONDITIONS_AT]),
    link: hasCalls || hasFramePointer ? [[LINK, LINK_AT]] : [],
    bytes: scalarBytes + 16 * vectors.length,
  };
}

function depthOf({ saveBytes, localBytes }: Frame): number {
  return saveBytes + localBytes;
}

/** Tells the unwinder that the caller's frame is so far above this register. */
function anchor(register: Register, offset: number): Instruction {
  return unwindInstruction({ kind: "cfa", register, offset });
}

function tellSaved(places: Places): Instruction[] {
  return places.map(([register, offset]) => unwindInstruction({ kind: "saved", register, offset }));
}

function tellRestored(places: Places): Instruction[] {
  return places.map(([register]) => unwindInstruction({ kind: "restored", register }));
}

/** Requires: the stack pointer is as it was before the call. */
function moveScalars(places: Places, way: "load" | "store"): Instruction[] {
  return places.map(([register, offset]) => {
    const moves = REGISTERS.movesFor(bankOf(register) === GENERAL.bank ? GENERAL : DOUBLE);
    return make(moves[way], register, ...offsetFrom(STACK_POINTER, offset));
  });
}

/** Vectors may lie beyond the red zone, so they are moved while the frame stands. */
function moveVectors(places: Places, move: Form, frame: Frame): Instruction[] {
  const depth = depthOf(frame);
  const from = (base: Register, bias: number): Instruction[] =>
    places.map(([register, offset]) => make(move, register, base, BigInt(offset + bias)));
  if (frame.hasFramePointer) return from(FRAME_POINTER, 0);
  if (isSigned(depth, 16) || places.length === 0) return from(STACK_POINTER, depth);
  return [make(LOAD, SCRATCH, ...offsetFrom(STACK_POINTER, 0)), ...from(SCRATCH, 0)];
}

function pushFrame(frame: Frame): Instruction[] {
  const { hasFramePointer, realign } = frame;
  const depth = depthOf(frame);
  if (depth === 0) return [];
  const told = (op: Instruction): Instruction[] => hasFramePointer ? [] : [op];
  if (depth <= PAGE && !realign) {
    return [make(PUSH_FRAME, BigInt(-depth)), ...told(unwindInstruction({ kind: "cfaOffset", offset: depth }))];
  }
  return [
    make(COPY, 0, STACK_POINTER),
    ...told(anchor(0, 0)),
    ...addOffset(SCRATCH, STACK_POINTER, -depth),
    ...realign ? [alignDown(SCRATCH, realign)] : [],
    make(SUBTRACT, SCRATCH, SCRATCH, STACK_POINTER),
    make(DESCEND),
    ...told(anchor(STACK_POINTER, depth)),
  ];
}

function prologue(frame: Frame): Instruction[] {
  const { scalars, vectors, fields, link } = saveAreaOf(frame);
  return [
    ...link.length > 0 ? [make(SAVE_LINK)] : [],
    ...fields.length > 0 ? [make(SAVE_CONDITIONS)] : [],
    ...moveScalars(scalars, "store"),
    ...tellSaved([...link, ...fields, ...scalars]),
    ...frame.hasFramePointer ? [make(COPY, FRAME_POINTER, STACK_POINTER), anchor(FRAME_POINTER, 0)] : [],
    ...pushFrame(frame),
    ...moveVectors(vectors, SAVE_VECTOR, frame),
    ...tellSaved(vectors),
    ...frame.realign && frame.isDynamic ? [make(COPY, BASE_POINTER, STACK_POINTER)] : [],
  ];
}

function popFrame(frame: Frame): Instruction {
  const depth = depthOf(frame);
  if (frame.hasFramePointer) return make(COPY, STACK_POINTER, FRAME_POINTER);
  if (isSigned(depth, 16)) return make(ADD, STACK_POINTER, STACK_POINTER, BigInt(depth));
  return make(LOAD, STACK_POINTER, ...offsetFrom(STACK_POINTER, 0));
}

/** The unwinder may go on reading what lies in the red zone. */
function epilogue(frame: Frame): Instruction[] {
  const { scalars, vectors, fields, link } = saveAreaOf(frame);
  const release = [
    unwindInstruction({ kind: "beginEpilogue" }),
    ...tellRestored(vectors),
    popFrame(frame),
    anchor(STACK_POINTER, 0),
  ];
  return [
    ...moveVectors(vectors, RESTORE_VECTOR, frame),
    ...depthOf(frame) > 0 ? release : [],
    ...link.length > 0 ? [make(RESTORE_LINK)] : [],
    ...fields.map(([field]) => make(RESTORE_FIELD, BigInt(0x80 >> numberOf(field)))),
    ...moveScalars(scalars, "load"),
  ];
}

function resetUnwinding(frame: Frame): Instruction[] {
  const { scalars, vectors, fields, link } = saveAreaOf(frame);
  return [anchor(STACK_POINTER, 0), ...tellRestored([...link, ...fields, ...scalars, ...vectors])];
}

/** The new space lies above the header and the outgoing arguments, which move down with the stack pointer. */
function allocate([space, size, align]: readonly Operand[], { outgoingBytes }: Frame): Instruction[] {
  return [
    ...addOffset(SCRATCH, STACK_POINTER, outgoingBytes),
    make(SUBTRACT, space, SCRATCH, size),
    ...Number(align) > 16 ? [alignDown(space as Register, Number(align))] : [],
    make(SUBTRACT, SCRATCH, space, SCRATCH),
    make(LOAD, 0, ...offsetFrom(STACK_POINTER, 0)),
    make(DESCEND),
  ];
}

/** The part of an offset that an access can hold. */
function keptOffset(offset: number, { most, step = 1 }: OffsetRange): number {
  return most > 0 && offset % step === 0 ? offset << 16 >> 16 : 0;
}

function finish(instruction: Instruction, frame: Frame): readonly Instruction[] | undefined {
  const { form, operands, position } = instruction;
  if (form === NEAR_ADDRESS) return resolvingIfunc(instruction);
  if (form === ALLOCATE) return allocate(operands, frame);
  if (form.twoAddress && operands[0] === operands[1]) return [makeAt(position, form.twoAddress, ...operands)];
  const last = form.firstDisplacement;
  if (last < 0) return undefined;
  const base = operands[last - 2] as Register;
  const place = operands[last] as Displacement;
  if (form === ADDRESS_OF) return addOffset(operands[0] as Register, base, place.offset);
  if (!form.offsets || place.mode !== "") return undefined;
  const kept = keptOffset(place.offset, form.offsets);
  if (kept === place.offset) return undefined;
  const near = operands.with(last - 2, SCRATCH).with(last, { ...place, offset: kept });
  return [...addOffset(SCRATCH, base, place.offset - kept), makeAt(position, form, ...near)];
}

export const FRAME: FrameLowering = {
  saveAreaBytes: (frame) => saveAreaOf(frame).bytes,
  framePointerDepth: () => 0,
  calleeBytes: HEADER_BYTES,
  linksFrames: true,
  redZoneBytes: 288,
  cfaBias: 0,
  prologue,
  epilogue,
  resetUnwinding,
  finish,
};

export const slotLeaf: Tree = named(s, tree(Op.slot, []));

export function framePatterns(): Pattern[] {
  const R = viewOf(GENERAL);
  const framed = having({ needsFramePointer: true });
  const stackPointer = asm`mr ${R.out}, 1${framed}`;
  return [
    pattern(slotLeaf, emit(ADDRESS_OF, at({ base: s }))),
    pattern(add(slotLeaf, constant(c)), emit(ADDRESS_OF, at({ base: s, offset: c })), {
      when: fits(c, 31),
      priority: 2,
    }),
    pattern(typed(i64, tree(Op.dynamicAlloca, [x], n)), emit(ALLOCATE, x, n)),
    pattern(typed(i64, tree(Op.stackSave, [])), stackPointer),
    pattern(tree(Op.stackRestore, [x]), asm`ld 0, 0(1)\nstd 0, 0(${R(x)})\nmr 1, ${R(x)}${framed}`),
    pattern(typed(i64, tree(Op.frameAddress, [])), stackPointer),
    pattern(typed(i64, tree(Op.returnAddress, [])), asm`ld ${R.out}, ${LINK_AT}(${FRAME_POINTER})${framed}`),
  ];
}
