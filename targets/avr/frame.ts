/**
 * Frames. The stack pointer is an I/O register that points to the next free byte, and no access can name it. So a
 * function with slots copies it to Y, once it has made room:
 *
 *     incoming arguments
 *     return address
 *     saved registers, and then Y
 *     where the stack pointer stood, if the frame is realigned
 *     locals and spills
 *     outgoing arguments         from Y + 1
 *
 * An access reaches 63 bytes from Y. For more, Y is moved, and stays there for the accesses that follow.
 *
 * The prologue is written last, when it is known which registers the function writes, and whether it needs Y.
 *
 * @module
 */

import {
  type Features,
  form,
  type FrameLowering,
  immediate,
  type Instruction,
  make,
  type Register,
} from "../kit/mod.ts";
import type { ByteWriter } from "./bytes/writer.ts";
import { Port } from "./features.ts";
import { CLI, IN, LDD, OUT, POP, PUSH, RESTORE_FLAGS, SAVE_FLAGS, SBCI, SUBI } from "./instructions.ts";
import { bytesOf, FRAME_POINTER, STACK_POINTER, TEMPORARY, Y, ZERO } from "./registers.ts";

export const MOST_DISPLACEMENT = 63;
const Y_BYTES = bytesOf(Y);

/** What laying out the frame has decided. */
export interface Layout {
  /** Of the locals, spills and outgoing arguments. */
  readonly bytes: number;
  /** From the stack pointer to the first byte above the outgoing arguments. */
  readonly outgoingBytes: number;
  readonly realign: number;
  readonly isDynamic: boolean;
  /** The registers that the offsets of incoming arguments allow for. */
  readonly saved: readonly Register[];
}

/** Stands for the prologue, and carries the layout to it. The saved registers follow these operands. */
const OPEN = form("prologue", [immediate, immediate, immediate, immediate]);

export function layoutIn([{ operands }]: readonly Instruction[]): Layout {
  const [bytes, outgoingBytes, realign, isDynamic, ...saved] = operands.map(Number);
  return { bytes, outgoingBytes, realign, isDynamic: isDynamic === 1, saved };
}

/** Frames count the free byte at the stack pointer as the callee's, and so do not count it among the saved ones. */
export function frameLowering(features: Features): FrameLowering {
  const returnAddressBytes = features.has("eijmpcall") ? 3 : 2;
  return {
    saveAreaBytes: ({ saved }) => returnAddressBytes + saved.length + Y_BYTES.length - 1,
    calleeBytes: 1,
    linksFrames: true,
    framePointerDepth: ({ saveBytes, localBytes }) => saveBytes + localBytes,
    prologue: ({ localBytes, outgoingBytes, realign, isDynamic, saved }) => [
      make(OPEN, ...[Math.max(localBytes - 1, 0), outgoingBytes, realign, Number(isDynamic), ...saved].map(BigInt)),
    ],
    epilogue: () => [],
    finish: () => undefined,
  };
}

export function readStackPointer(w: ByteWriter, [low, high]: readonly Register[]): void {
  w.emit(IN, low, BigInt(Port.SP_L));
  if (w.features.has("smallstack")) w.set(high, ZERO);
  else w.emit(IN, high, BigInt(Port.SP_H));
}

/** No interrupt may see half of it. One more instruction runs after they are enabled, and an XMEGA waits by itself. */
export function writeStackPointer(w: ByteWriter, [low, high]: readonly Register[]): void {
  const isNew = w.features.has("newcore");
  if (!isNew && !w.features.has("smallstack")) {
    w.emit(SAVE_FLAGS, TEMPORARY);
    w.emit(CLI);
    w.emit(OUT, BigInt(Port.SP_H), high);
    w.emit(RESTORE_FLAGS, TEMPORARY);
  }
  w.emit(OUT, BigInt(Port.SP_L), low);
  if (isNew) w.emit(OUT, BigInt(Port.SP_H), high);
}

/** Requires: the registers are upper ones. */
export function addToPointer(w: ByteWriter, [low, high]: readonly Register[], amount: number): void {
  if (amount === 0) return;
  w.emit(SUBI, low, BigInt(-amount & 0xff));
  w.emit(SBCI, high, BigInt(-amount >> 8 & 0xff));
}

/** Reaches slots through Y, in one function. */
export class FrameAccess {
  /** Some instruction has needed Y. */
  isUsed = false;
  /** How far Y is from where the prologue left it. */
  #bias = 0;

  constructor(readonly layout: Layout) {}

  #step(w: ByteWriter, amount: number, keepsFlags: boolean): void {
    const saves = keepsFlags && amount !== 0;
    if (saves) w.emit(SAVE_FLAGS, TEMPORARY);
    addToPointer(w, Y_BYTES, amount);
    if (saves) w.emit(RESTORE_FLAGS, TEMPORARY);
  }

  /** Brings Y back to where the prologue left it. */
  settle(w: ByteWriter, keepsFlags: boolean): void {
    this.#step(w, -this.#bias, keepsFlags);
    this.#bias = 0;
  }

  /** Points Y so that `base + offset` is at most `most` bytes further on, and gives that distance to `work`. */
  reach(w: ByteWriter, base: Register, offset: number, most: number, work: (displacement: number) => void): void {
    const { isDynamic, realign, bytes } = this.layout;
    const keepsFlags = w.live.flags;
    this.isUsed = true;
    if (!(base === STACK_POINTER && isDynamic || base === FRAME_POINTER && realign > 0)) {
      const bias = nearest(this.#bias, offset, most);
      this.#step(w, bias - this.#bias, keepsFlags);
      this.#bias = bias;
      return work(offset - bias);
    }
    // These two are at no fixed distance from Y, which stands in for them for a moment.
    const bias = this.#bias;
    const distance = base === STACK_POINTER ? Y_BYTES.length : -bytes;
    w.each(PUSH, Y_BYTES);
    if (base === STACK_POINTER) readStackPointer(w, Y_BYTES);
    else this.loadUnaligned(w);
    const moved = nearest(0, offset + distance, most);
    this.#step(w, moved, keepsFlags);
    work(offset + distance - moved);
    w.each(POP, Y_BYTES.toReversed());
    this.#bias = bias;
  }

  /** Sets Y to where the stack pointer stood before a realigned frame was made. */
  loadUnaligned(w: ByteWriter): void {
    const [low, high] = Y_BYTES;
    this.reach(w, Y, this.layout.bytes + 1, MOST_DISPLACEMENT - 1, (at) => {
      w.emit(LDD, TEMPORARY, Y, BigInt(at));
      w.emit(LDD, high, Y, BigInt(at + 1));
      w.set(low, TEMPORARY);
    });
    this.#bias = 0;
  }
}

/** Where Y is to be, for `offset` to lie at most `most` further on. One `adiw` moves it by up to 63. */
function nearest(bias: number, offset: number, most: number): number {
  const reaches = (each: number): boolean => offset >= each && offset <= each + most;
  return [bias, 0, bias + MOST_DISPLACEMENT, bias - MOST_DISPLACEMENT].find(reaches) ?? offset - (most >> 1);
}
