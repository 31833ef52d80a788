/**
 * The `.seh` directives. Between `.seh_proc` and `.seh_endproc` they describe a function of the assembly's own, which gets
 * its entries in `.pdata` and `.xdata`.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { UnwoundFunction } from "../../../core/object/file.ts";
import { DataFixup } from "../../../core/object/fixup.ts";
import { PrologueStep } from "../../../core/object/unwind.ts";
import { SEARCHES, tableSection, unwindInfo, UNWINDS } from "../coff/unwind_info.ts";
import { writeOffset } from "./coff_sections.ts";
import { FRAME_DIRECTIVES } from "./frames.ts";
import type { Directives, ModuleAssembler } from "./module_assembler.ts";
import type { Sections } from "./sections.ts";

interface OpenFrame {
  readonly start: string;
  readonly location: Sections["current"];
  readonly changes: UnwoundFunction["changes"][number][];
  hasEndedPrologue?: boolean;
  handler?: { readonly label: string; readonly phases: number };
  /** The label of its `UNWIND_INFO`, once that is written. */
  info?: string;
}

const openFrames = new WeakMap<ModuleAssembler, OpenFrame>();

/** By the hardware's numbers. */
const GENERAL = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15".split(" ");
const VECTORS = GENERAL.map((_, number) => `xmm${number}`);
const MOST_FRAME_OFFSET = 240;

function frameOf(assembler: ModuleAssembler): OpenFrame {
  return openFrames.get(assembler) ?? mistake('it needs a frame that ".seh_proc" opened');
}

function readRegister(cursor: Cursor, names: readonly string[]): number {
  const name = cursor.match(/%?(\w+)/y)?.[1].toLowerCase() ?? cursor.expected("a register");
  const number = /^\d+$/.test(name) ? Number(name) : names.indexOf(name);
  cursor.accept(",");
  return number in names ? number : mistake(`it cannot take the register "${name}"`);
}

function readOffset(cursor: Cursor, assembler: ModuleAssembler, unit: number, most = 2 ** 31): number {
  const offset = Number(assembler.constant(cursor));
  const isRight = offset >= 0 && offset <= most && offset % unit === 0;
  return isRight ? offset : mistake(`it needs a multiple of ${unit} from 0 to ${most}`);
}

/** `read` gives the step's register and its offset. */
function stepping(
  step: PrologueStep,
  read: (cursor: Cursor, assembler: ModuleAssembler) => readonly [number, number],
): Directives[string] {
  return (cursor, assembler) => {
    const frame = frameOf(assembler);
    if (frame.hasEndedPrologue || frame.info) mistake("the prologue has ended");
    const [register, offset] = read(cursor, assembler);
    const doneAt = assembler.symbols.distance(frame.start, assembler.here()) ??
      mistake("the size of the prologue must be known by now");
    frame.hasEndedPrologue = step === PrologueStep.end;
    if (step === PrologueStep.allocate && offset === 0) return;
    frame.changes.push({ offset: doneAt, ops: [{ kind: "prologueStep", step, register, offset }] });
  };
}

/** Goes on in the frame's `.xdata`, after its `UNWIND_INFO`. */
function enterInfo(frame: OpenFrame, assembler: ModuleAssembler): void {
  const { handler, changes, location } = frame;
  if (frame.info) mistake("the handler's data has begun already");
  assembler.sections.enter(tableSection(".xdata", location.section));
  assembler.writer.align(4);
  frame.info = assembler.here();
  assembler.writer.bytes(unwindInfo(changes, handler?.phases ?? 0));
  if (handler) writeOffset(assembler, DataFixup.imageRelative32, handler.label);
}

function open(cursor: Cursor, assembler: ModuleAssembler): void {
  cursor.name();
  if (openFrames.has(assembler) || assembler.frames.hasPrologueSteps) mistake("a frame is open already");
  const frame: OpenFrame = { start: assembler.here(), location: assembler.sections.current, changes: [] };
  openFrames.set(assembler, frame);
  assembler.layout.afterward(assembler.origin, () => {
    if (openFrames.get(assembler) === frame) mistake('it has no ".seh_endproc"');
  });
}

function close(_: Cursor, assembler: ModuleAssembler): void {
  const { sections } = assembler;
  const frame = frameOf(assembler);
  openFrames.delete(assembler);
  sections.visit(frame.location, () => {
    const end = assembler.here();
    if (!frame.info) enterInfo(frame, assembler);
    assembler.layout.buffers.add(assembler.writer.buffer);
    sections.enter(tableSection(".pdata", frame.location.section));
    assembler.writer.align(4);
    for (const label of [frame.start, end, frame.info!]) writeOffset(assembler, DataFixup.imageRelative32, label);
    assembler.layout.buffers.add(assembler.writer.buffer);
  });
}

function setHandler(cursor: Cursor, assembler: ModuleAssembler): void {
  const frame = frameOf(assembler);
  const label = assembler.symbols.spelled(cursor.name());
  cursor.expect(",");
  const phases = cursor.list(() => cursor.match(/[@%](unwind|except)/y)?.[1] ?? cursor.expected("@unwind or @except"));
  frame.handler = {
    label,
    phases: (phases.includes("except") ? SEARCHES : 0) | (phases.includes("unwind") ? UNWINDS : 0),
  };
}

const needsFrame: Directives[string] = (_, assembler) => void frameOf(assembler);
const notOnWindows = (): never => mistake('Windows unwinds by the ".seh" directives');

export const SEH_DIRECTIVES: Directives = {
  ...Object.fromEntries(Object.keys(FRAME_DIRECTIVES).map((name) => [name, notOnWindows])),
  ".seh_proc": open,
  ".seh_endproc": close,
  ".seh_handler": setHandler,
  ".seh_handlerdata": (_, assembler) => enterInfo(frameOf(assembler), assembler),
  ".seh_pushreg": stepping(PrologueStep.push, (cursor) => [readRegister(cursor, GENERAL), 0]),
  ".seh_stackalloc": stepping(PrologueStep.allocate, (cursor, assembler) => [0, readOffset(cursor, assembler, 8)]),
  ".seh_setframe": stepping(
    PrologueStep.setFrame,
    (cursor, assembler) => [readRegister(cursor, GENERAL), readOffset(cursor, assembler, 16, MOST_FRAME_OFFSET)],
  ),
  ".seh_savereg": stepping(
    PrologueStep.save,
    (cursor, assembler) => [readRegister(cursor, GENERAL), readOffset(cursor, assembler, 8)],
  ),
  ".seh_savexmm": stepping(
    PrologueStep.saveVector,
    (cursor, assembler) => [readRegister(cursor, VECTORS), readOffset(cursor, assembler, 16)],
  ),
  ".seh_pushframe": stepping(PrologueStep.machineFrame, (cursor) => [0, cursor.match(/@?code/y) ? 1 : 0]),
  ".seh_endprologue": stepping(PrologueStep.end, () => [0, 0]),
  // The first version of the tables has no need of these.
  ".seh_startepilogue": needsFrame,
  ".seh_endepilogue": needsFrame,
};
