/**
 * Prologues, epilogues, and frame offsets too far for their instructions.
 *
 * The save area is filled from its low end, where the frame record (x29, x30) lies if there is one.
 * The first store lowers the stack pointer over the whole area, and the last load raises it again.
 *
 * No frame steps over a guard page: at a call, the stack has been touched within `UNPROBED` bytes of its
 * pointer, and larger moves go a page at a time.
 *
 * @module
 */

import { type Displacement, displacement, type Instruction, make, type Operand } from "../../core/machine/code.ts";
import { type Form, form, immediate } from "../../core/machine/form.ts";
import type { Frame, FrameLowering } from "../../core/machine/machine.ts";
import { bankOf, indexOf, NO_REGISTER, type Register } from "../../core/machine/register.ts";
import { alignUp } from "../../core/support/bits.ts";
import { isAccessOffset, planMove } from "./immediates.ts";
import {
  ADD_IMMEDIATE,
  ADDRESS_OF,
  ALLOCATE_STACK,
  COPY,
  moveImmediate,
  singleAccessOf,
  SUB_IMMEDIATE,
  transfersOf,
} from "./instructions.ts";
import { BASE_POINTER, FRAME_POINTER, GENERAL_BANK, LINK, SCRATCH, STACK_POINTER } from "./registers.ts";
import { binary, D, pure, X } from "./views.ts";

const ADD = binary("add", X);
const SUB = binary("sub", X);
const AND = pure("and {0}, {1}, #{2}", [X.def, X.use, immediate]);

const PAGE = 4096;
const UNPROBED = 1024;
const TOUCH = form("ldr xzr, [sp]", []);
/** Lowers the stack pointer to the scratch register, touching each page on the way. */
const PROBE = form(
  `ldr xzr, [sp]\nsub sp, sp, #${PAGE}\ncmp sp, x16\nb.hi .-12\nmov sp, x16\nldr xzr, [sp]`,
  [],
  { writesFlags: true },
);

const directive = (text: string, count: number): Form => form(text, Array(count).fill(immediate), { size: 0 });
const CFA = directive(".cfi_def_cfa {0}, {1}", 2);
const CFA_OFFSET = directive(".cfi_def_cfa_offset {0}", 1);
const SAVED_AT = directive(".cfi_offset {0}, {1}", 2);
const RESTORED = directive(".cfi_restore {0}", 1);
const REMEMBER = directive(".cfi_remember_state", 0);

function note(form: Form, ...values: number[]): Instruction {
  return make(form, ...values.map(BigInt));
}

function dwarfNumber(register: Register): number {
  return bankOf(register) === GENERAL_BANK ? register : 64 + indexOf(register);
}

/** `target = base + offset`. The base is not the scratch register. */
function addOffset(target: Register, base: Register, offset: number): Instruction[] {
  if (offset === 0) return target === base ? [] : [make(COPY, target, base)];
  const distance = Math.abs(offset);
  if (distance >= 1 << 24) {
    const value = BigInt(offset);
    return [
      make(moveImmediate(X, planMove(value, 64).patches.length), SCRATCH, value),
      make(ADD, target, base, SCRATCH),
    ];
  }
  return [distance & ~0xfff, distance & 0xfff].filter((part) => part !== 0).map((part, i) =>
    make(offset < 0 ? SUB_IMMEDIATE : ADD_IMMEDIATE, target, i === 0 ? base : target, BigInt(part))
  );
}

function savedRegisters(frame: Pick<Frame, "saved" | "hasCalls" | "hasFramePointer">): readonly Register[] {
  const record = frame.hasFramePointer ? [FRAME_POINTER, LINK] : frame.hasCalls ? [LINK] : [];
  return [...record, ...frame.saved];
}

/** Stores or loads the save area, in pairs where it can, from the low end up. */
function transferSaved(frame: Frame, storing: boolean): Instruction[] {
  const registers = savedRegisters(frame);
  const transfers: Instruction[] = [];
  for (let i = 0; i < registers.length;) {
    const bank = bankOf(registers[i]);
    const forms = transfersOf(bank === GENERAL_BANK ? X : D);
    const paired = i + 1 < registers.length && bankOf(registers[i + 1]) === bank;
    const place = i > 0
      ? { offset: i * 8 }
      : storing
      ? { offset: -frame.saveBytes, mode: "pre" }
      : { offset: frame.saveBytes, mode: "post" };
    const form = paired ? (storing ? forms.storePair : forms.loadPair) : (storing ? forms.store : forms.load);
    transfers.push(
      make(form, ...registers.slice(i, i += paired ? 2 : 1), STACK_POINTER, NO_REGISTER, displacement(place)),
    );
  }
  return transfers;
}

function prologue(frame: Frame): readonly Instruction[] {
  const { saveBytes, localBytes, hasFramePointer, realign } = frame;
  const code = transferSaved(frame, true);
  if (saveBytes > 0) code.splice(1, 0, note(CFA_OFFSET, saveBytes));
  savedRegisters(frame).forEach((register, i) => code.push(note(SAVED_AT, dwarfNumber(register), i * 8 - saveBytes)));
  if (hasFramePointer) code.push(make(COPY, FRAME_POINTER, STACK_POINTER), note(CFA, FRAME_POINTER, saveBytes));
  if (localBytes + realign > PAGE - UNPROBED) {
    code.push(...addOffset(SCRATCH, STACK_POINTER, -localBytes));
    if (realign) code.push(make(AND, SCRATCH, SCRATCH, BigInt(-realign)));
    const depth = saveBytes + localBytes;
    if (hasFramePointer) code.push(make(PROBE));
    else code.push(note(CFA, SCRATCH, depth), make(PROBE), note(CFA, STACK_POINTER, depth));
  } else if (realign) {
    code.push(...addOffset(SCRATCH, STACK_POINTER, -localBytes), make(AND, STACK_POINTER, SCRATCH, BigInt(-realign)));
  } else if (localBytes > 0) {
    code.push(...addOffset(STACK_POINTER, STACK_POINTER, -localBytes));
    if (!hasFramePointer) code.push(note(CFA_OFFSET, saveBytes + localBytes));
  }
  if (localBytes + realign > UNPROBED && localBytes + realign <= PAGE - UNPROBED) code.push(make(TOUCH));
  if (realign && frame.isDynamic) code.push(make(COPY, BASE_POINTER, STACK_POINTER));
  return code;
}

/** Two additions may be needed, and the unwinder must also find the frame between them. */
function releaseLocals({ saveBytes, localBytes }: Frame): Instruction[] {
  const steps = addOffset(STACK_POINTER, STACK_POINTER, localBytes);
  if (steps.length < 2 || steps[0].form !== ADD_IMMEDIATE) return steps;
  return [steps[0], note(CFA_OFFSET, saveBytes + localBytes % PAGE), steps[1]];
}

function epilogue(frame: Frame): readonly Instruction[] {
  const { saveBytes, localBytes } = frame;
  if (saveBytes + localBytes === 0) return [];
  const release = frame.isDynamic || frame.realign || frame.hasFramePointer && localBytes > 0
    ? [make(COPY, STACK_POINTER, FRAME_POINTER)]
    : releaseLocals(frame);
  const code = [make(REMEMBER), ...release, note(CFA, STACK_POINTER, saveBytes)];
  if (saveBytes === 0) return code;
  return [...code, ...transferSaved(frame, false).reverse(), ...forget(frame)];
}

function forget(frame: Frame): readonly Instruction[] {
  return [note(CFA, STACK_POINTER, 0), ...savedRegisters(frame).map((each) => note(RESTORED, dwarfNumber(each)))];
}

/** The new space lies above the outgoing arguments, which move down with the stack pointer. */
function allocateStack([space, size, align]: readonly Operand[], { outgoingBytes }: Frame): Instruction[] {
  return [
    ...addOffset(SCRATCH, STACK_POINTER, outgoingBytes),
    make(SUB, space, SCRATCH, size),
    ...(align as bigint > 16n ? [make(AND, space, space, -(align as bigint))] : []),
    ...addOffset(SCRATCH, space as Register, -outgoingBytes),
    make(PROBE),
  ];
}

function finish({ form, operands, position }: Instruction, frame: Frame): readonly Instruction[] | undefined {
  if (form === ALLOCATE_STACK) return allocateStack(operands, frame);
  const at = operands.length - 3;
  if (form.firstDisplacement < 0 || form.operands[at + 2].kind !== "displacement") return undefined;
  const base = operands[at] as Register;
  const index = operands[at + 1];
  const place = operands[at + 2] as Displacement;
  const { offset } = place;
  if (form === ADDRESS_OF) return addOffset(operands[0] as Register, base, offset);
  const access = singleAccessOf(form);
  if (!access || offset === 0 || place.symbol) return undefined;
  if (index === NO_REGISTER && isAccessOffset(offset, access.bytes)) return undefined;
  const kept = index === NO_REGISTER && isAccessOffset(offset & 0xfff, access.bytes) ? offset & 0xfff : 0;
  const near = [...operands.slice(0, at), SCRATCH, index, displacement({ ...place, offset: kept })];
  return [...addOffset(SCRATCH, base, offset - kept), { form, operands: near, position }];
}

export const FRAME: FrameLowering = {
  saveAreaBytes: (frame) => alignUp(savedRegisters(frame).length * 8, 16),
  framePointerDepth: (frame) => frame.saveBytes,
  prologue,
  epilogue,
  forget,
  finish,
};
