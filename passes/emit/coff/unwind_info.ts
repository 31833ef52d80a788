/**
 * The unwind tables of Windows on x86-64.
 *
 * `.pdata` has an entry for each function: its start, its end, and its `UNWIND_INFO` in `.xdata`. That lists the
 * prologue's steps from the last to the first, each with the offset at which it is done. A handler's address and the
 * handler's own data may follow. A function that has no entry is taken to leave the stack pointer alone.
 *
 * @module
 */

import { indexOf } from "../../../core/machine/register.ts";
import type { UnwindRule, UnwindTables, UnwoundFunction } from "../../../core/object/file.ts";
import { type Section, SectionAttribute } from "../../../core/object/section.ts";
import { PrologueStep, type UnwindOp } from "../../../core/object/unwind.ts";
import type { Writer } from "../../../core/object/writer.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";

type Step = Extract<UnwindOp, { kind: "prologueStep" }>;

enum Code {
  push = 0,
  allocateLarge = 1,
  allocateSmall = 2,
  setFrame = 3,
  save = 4,
  saveVector = 8,
  machineFrame = 10,
}

const VERSION = 1;
/** The phases in which a handler is called: the search for a catch, and the unwinding. */
export const SEARCHES = 1, UNWINDS = 2;
const MOST_IN_SLOT = 0xffff;
const MOST_IN_BYTE = 0xff;

/** The section for a table about code in another. It has the code's suffix and comdat, so that a linker drops both. */
export function tableSection(stem: ".pdata" | ".xdata", { name, group }: Section): Section {
  return {
    name: name.includes("$") ? name.replace(/^("?)[^$]*/, `$1${stem}`) : stem,
    kind: "bytes",
    attributes: SectionAttribute.loaded,
    group: group && { ...group, isAssociated: true },
  };
}

/** A step's 16-bit slots. The first holds the offset at which the step is done, the code, and four more bits. */
function slotsOf({ step, register, offset }: Step, doneAt: number): number[] {
  const first = (code: Code, info: number): number => doneAt | code << 8 | info << 12;
  const halves = [offset & MOST_IN_SLOT, offset >>> 16];
  // The next code is the same for an offset that takes two slots, and is not scaled.
  const saving = (code: Code, unit: number): number[] =>
    offset / unit <= MOST_IN_SLOT
      ? [first(code, indexOf(register)), offset / unit]
      : [first(code + 1, indexOf(register)), ...halves];
  switch (step) {
    case PrologueStep.push:
      return [first(Code.push, indexOf(register))];
    case PrologueStep.allocate:
      if (offset <= 128) return [first(Code.allocateSmall, offset / 8 - 1)];
      if (offset / 8 <= MOST_IN_SLOT) return [first(Code.allocateLarge, 0), offset / 8];
      return [first(Code.allocateLarge, 1), ...halves];
    case PrologueStep.setFrame:
      return [first(Code.setFrame, 0)];
    case PrologueStep.save:
      return saving(Code.save, 8);
    case PrologueStep.saveVector:
      return saving(Code.saveVector, 16);
    case PrologueStep.machineFrame:
      return [first(Code.machineFrame, offset)];
    case PrologueStep.end:
      return [];
  }
}

function isStep(op: UnwindRule): op is Step {
  return op.kind === "prologueStep";
}

/** An `UNWIND_INFO`, up to where its handler's address goes. `phases` are those in which the handler is called. */
export function unwindInfo(changes: UnwoundFunction["changes"], phases: number): number[] {
  const steps = changes.flatMap(({ offset, ops }) => ops.filter(isStep).map((op) => ({ op, doneAt: offset })));
  const slots = steps.toReversed().flatMap(({ op, doneAt }) => slotsOf(op, doneAt));
  const prologueBytes = steps.at(-1)?.doneAt ?? 0;
  if (Math.max(prologueBytes, slots.length) > MOST_IN_BYTE) {
    refuse(`Cannot describe a prologue of more than ${MOST_IN_BYTE} bytes to the unwinder`, NO_POSITION);
  }
  const frame = steps.find(({ op }) => op.step === PrologueStep.setFrame)?.op;
  const header = [
    VERSION | phases << 3,
    prologueBytes,
    slots.length,
    frame ? indexOf(frame.register) | frame.offset : 0,
  ];
  const padded = slots.length % 2 ? [...slots, 0] : slots;
  return [...header, ...padded.flatMap((slot) => [slot & 0xff, slot >> 8])];
}

function writeFunction(out: Writer, { label, size, handling, changes, section }: UnwoundFunction): void {
  const info = unwindInfo(changes, handling ? SEARCHES | UNWINDS : 0);
  const [, , slotCount] = info;
  if (slotCount === 0 && !handling) return;
  const infoLabel = `${label}_info`;
  out.section(tableSection(".pdata", section));
  out.align(4);
  out.address(4, { plus: label, origin: "image" });
  out.address(4, { plus: label, offset: BigInt(size), origin: "image" });
  out.address(4, { plus: infoLabel, origin: "image" });

  out.section(tableSection(".xdata", section));
  out.align(4);
  out.label(infoLabel);
  out.bytes(info);
  if (handling) out.address(4, { plus: handling.personality, origin: "image" });
}

export const UNWIND_INFO: UnwindTables = { writeShared: () => {}, writeFunction };
