/**
 * Program memory, which only `lpm` and `elpm` read. Address space 1 is its first 64 KiB, `__flash` in C, and spaces 2 to
 * 6 are the banks that follow, `__flash1` to `__flash5`.
 *
 * @module
 */

import {
  def,
  execute,
  type Features,
  type Form,
  immediate,
  integer,
  type Node,
  Op,
  refuse,
  type Register,
  type SeparateSpace,
  storeBytes,
  totalBits,
  use,
  type ValueType,
} from "../kit/mod.ts";
import { type ByteWriter, pseudo } from "./bytes/writer.ts";
import { Port } from "./features.ts";
import { addToPointer } from "./frame.ts";
import { ELPM, kept, LPM, OUT, POP, PUSH } from "./instructions.ts";
import { bytesOf, CLASSES, INTEGERS, PAIR, TEMPORARY, Z, ZERO } from "./registers.ts";

const BANK_COUNT = 6;

/** The bank that an address space is, or `undefined` if it is ordinary memory. */
export function bankOfSpace(space: number): number | undefined {
  return space >= 1 && space <= BANK_COUNT ? space - 1 : undefined;
}

/** Fills the target from the address in Z. */
export function readProgram(w: ByteWriter, target: Register, bank: number, isVolatile = false): void {
  const targets = bytesOf(target);
  const pointer = bytesOf(Z);
  const { toTemporary, toAny, stepping } = bank > 0 ? ELPM : LPM;
  const emit = (form: Form, ...operands: Register[]): void => w.emit(isVolatile ? kept(form) : form, ...operands);
  if (bank > 0) w.inRegister(BigInt(bank), (number) => w.emit(OUT, BigInt(Port.RAMPZ), number));
  targets.forEach((byte, i) => {
    const isLast = i === targets.length - 1;
    const waits = target === Z && !isLast;
    if (!w.features.has(bank > 0 ? "elpmx" : "lpmx")) {
      emit(toTemporary, TEMPORARY);
      if (waits) w.emit(PUSH, TEMPORARY);
      else w.set(byte, TEMPORARY);
      if (!isLast) addToPointer(w, pointer, 1);
      else if (target === Z) w.emit(POP, targets[0]);
    } else if (!isLast) emit(stepping, waits ? TEMPORARY : byte, Z);
    else {
      emit(toAny, byte);
      if (target === Z) w.set(targets[0], TEMPORARY);
    }
  });
  if (target !== Z && !w.isFree(Z)) addToPointer(w, pointer, 1 - targets.length);
  // There, RAMPZ also extends Z for data.
  if (bank > 0 && w.features.has("ramp")) w.emit(OUT, BigInt(Port.RAMPZ), ZERO);
}

export function programMemory(features: Features): (space: number) => SeparateSpace | undefined {
  const reads = new Map(INTEGERS.map((type) => [
    type,
    pseudo(
      "load-program",
      [def(CLASSES.get(type)!), use(PAIR, Z), immediate, immediate],
      (w, [target, , bank, isVolatile]) => readProgram(w, target as Register, Number(bank), isVolatile === 1n),
    ),
  ]));
  const inBank = (bank: number): SeparateSpace => ({
    load(b, type, address, { volatile }): Node {
      if (bank > 0 && !features.has("elpm")) {
        refuse(`Cannot read address space ${bank + 1}: this device has no "elpm"`, b.position);
      }
      const whole = integer(8 * storeBytes(type));
      const from = (done: number): Node => {
        const piece: ValueType = INTEGERS.findLast(({ bits }) => 8 * done + bits <= whole.bits)!;
        const read = b.resize(
          execute(b, reads.get(piece)!, piece, b.offset(address, done), bank, Number(volatile)),
          whole,
        );
        const next = done + piece.bits / 8;
        return 8 * next === whole.bits ? read : b.binary(Op.or, read, b.binary(Op.shl, from(next), piece.bits));
      };
      return b.reinterpret(b.resize(from(0), integer(totalBits(type))), type);
    },
    store: (b) => refuse(`Cannot store to address space ${bank + 1}: it is program memory`, b.position),
  });
  const banks = Array.from({ length: BANK_COUNT }, (_, bank) => inBank(bank));
  return (space) => banks[bankOfSpace(space) ?? BANK_COUNT];
}
