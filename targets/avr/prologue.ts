/**
 * Prologues and epilogues, for the frames that `frame.ts` describes. A handler keeps all that it writes, the flags
 * included, and cannot count on r1 being zero.
 *
 * @module
 */

import { type Instruction, type Lowering, type MachineBlock, refuse, type Register, unitsOf } from "../kit/mod.ts";
import { isForeign, unitsAmong, unitsMentioned, unitsWritten } from "./bytes/liveness.ts";
import type { ByteWriter } from "./bytes/writer.ts";
import { Port } from "./features.ts";
import { addToPointer, MOST_DISPLACEMENT, readStackPointer, writeStackPointer } from "./frame.ts";
import { ANDI, CLR, IN, opcodeOf, OUT, POP, PUSH, RESTORE_FLAGS, SAVE_FLAGS, SEI, STD } from "./instructions.ts";
import { bytesOf, CALLEE_SAVED, CALLER_SAVED, TEMPORARY, X, Y, Z, ZERO } from "./registers.ts";

const Y_BYTES = bytesOf(Y);
/** Up to so many pushes are shorter than setting the stack pointer. */
const MOST_PUSHED = 6;

/** A `signal` handler runs with interrupts masked, and an `interrupt` handler unmasks them. */
export function handlerKind({ function: { signature } }: Lowering): "signal" | "interrupt" | undefined {
  const { convention, attributes } = signature;
  if (convention === "avr_intrcc" || attributes.has("interrupt")) return "interrupt";
  return convention === "avr_signalcc" || attributes.has("signal") ? "signal" : undefined;
}

/** The code that goes round a function's body. */
export interface Ends {
  readonly prologue: readonly Instruction[];
  readonly epilogue: readonly Instruction[];
}

function makeFrame(w: ByteWriter): void {
  const { bytes, realign } = w.frame.layout;
  const isPushed = realign === 0 && bytes <= MOST_PUSHED;
  if (isPushed) w.each(PUSH, new Array(bytes).fill(TEMPORARY));
  readStackPointer(w, Y_BYTES);
  if (isPushed) return;
  if (realign > 0) w.move(bytesOf(Z), Y_BYTES);
  addToPointer(w, Y_BYTES, realign > 0 ? -bytes - 2 : -bytes);
  if (realign > 0) {
    Y_BYTES.forEach((byte, i) => i < 1 + Number(realign > 256) && w.emit(ANDI, byte, BigInt(-realign >> 8 * i & 0xff)));
  }
  writeStackPointer(w, Y_BYTES);
  if (realign === 0) return;
  w.frame.reach(w, Y, bytes + 1, MOST_DISPLACEMENT - 1, (at) => {
    bytesOf(Z).forEach((byte, i) => w.emit(STD, Y, BigInt(at + i), byte));
  });
  w.frame.settle(w, false);
}

function releaseFrame(w: ByteWriter): void {
  const { bytes, realign, isDynamic } = w.frame.layout;
  if (realign > 0) w.frame.loadUnaligned(w);
  else if (!isDynamic && bytes <= MOST_PUSHED) return w.each(POP, new Array(bytes).fill(TEMPORARY));
  else addToPointer(w, Y_BYTES, bytes);
  writeStackPointer(w, Y_BYTES);
}

/** The registers that extend pointers, where a handler may change them or needs them to be zero. */
function extensionsUsed(w: ByteWriter, code: readonly Instruction[], mentioned: number): Port[] {
  const isAny = code.some(isForeign);
  if (!w.features.has("ramp")) {
    const writesIt = ({ form, operands }: Instruction): boolean => form === OUT && operands[0] === BigInt(Port.RAMPZ);
    return w.features.has("elpm") && (isAny || code.some(writesIt)) ? [Port.RAMPZ] : [];
  }
  const pointers = [[X, Port.RAMPX], [Y, Port.RAMPY], [Z, Port.RAMPZ]];
  return [Port.RAMPD, ...pointers.filter(([pointer]) => isAny || mentioned & unitsOf(pointer)).map(([, port]) => port)];
}

/** Adds what a handler does besides saving registers. `code` is all that runs in between. */
function asHandler(w: ByteWriter, ends: Ends, code: readonly Instruction[], unmasks: boolean): Ends {
  const mentioned = code.reduce((all, each) => all | unitsMentioned(each) | unitsWritten(each), 0);
  const ports = extensionsUsed(w, code, mentioned).map(BigInt);
  const clearsPorts = w.features.has("ramp");
  const needsZero = clearsPorts || code.some(isForeign) || (mentioned & unitsOf(ZERO)) !== 0;
  const savesFlags = needsZero || code.some(({ form }) => form.writesFlags);
  const needsTemporary = savesFlags || ports.length > 0 || (mentioned & unitsOf(TEMPORARY)) !== 0;
  const pushed = [...needsZero ? [ZERO] : [], ...needsTemporary ? [TEMPORARY] : []];
  const opening = w.capture(() => {
    if (unmasks) w.emit(SEI);
    w.each(PUSH, pushed);
    if (savesFlags) w.emit(SAVE_FLAGS, TEMPORARY);
    if (savesFlags) w.emit(PUSH, TEMPORARY);
    if (needsZero) w.emit(CLR, ZERO);
    for (const port of ports) {
      w.emit(IN, TEMPORARY, port);
      w.emit(PUSH, TEMPORARY);
      if (clearsPorts) w.emit(OUT, port, ZERO);
    }
  });
  const closing = w.capture(() => {
    for (const port of ports.toReversed()) {
      w.emit(POP, TEMPORARY);
      w.emit(OUT, port, TEMPORARY);
    }
    if (savesFlags) w.emit(POP, TEMPORARY);
    if (savesFlags) w.emit(RESTORE_FLAGS, TEMPORARY);
    w.each(POP, pushed.toReversed());
  });
  return { prologue: [...opening, ...ends.prologue], epilogue: [...ends.epilogue, ...closing] };
}

/** `hasIncoming` says that arguments on the stack have been given offsets, which fixes how much is saved. */
export function endsFor(
  w: ByteWriter,
  blocks: readonly MachineBlock[],
  hasIncoming: boolean,
  lowering: Lowering,
): Ends {
  const { layout, isUsed } = w.frame;
  const hasFrame = isUsed || layout.bytes > 0 || layout.isDynamic;
  const body = blocks.flatMap(({ instructions }) => instructions).filter(({ form }) => !form.receives);
  const borrower = body.find((each) => !opcodeOf(each.form) && isForeign(each) && unitsMentioned(each) & unitsOf(Y));
  if (borrower && hasFrame) {
    refuse("Cannot compile this inline assembly: it takes Y, which the frame needs", borrower.position);
  }

  const [making, releasing] = [makeFrame, releaseFrame].map((write) => hasFrame ? w.capture(() => write(w)) : []);
  const code = [...making, ...body, ...releasing];
  const written = code.reduce((all, each) => all | unitsWritten(each), 0);
  const kind = handlerKind(lowering);
  const kept = kind ? [...CALLEE_SAVED, ...CALLER_SAVED] : CALLEE_SAVED;
  const isWritten = (register: Register): boolean => (written & unitsAmong([register])) !== 0;
  const saved = [...hasIncoming && isUsed ? layout.saved : kept.filter(isWritten), ...Y_BYTES.filter(isWritten)];
  const ends = {
    prologue: [...w.capture(() => w.each(PUSH, saved)), ...making],
    epilogue: [...releasing, ...w.capture(() => w.each(POP, saved.toReversed()))],
  };
  return kind ? asHandler(w, ends, code, kind === "interrupt") : ends;
}
