/**
 * What a pseudo-instruction expands with. It knows which registers are still wanted, so it can lend out a dead one.
 *
 * Only r16 to r31 take constants, yet the allocator is never told so: a constant on its way to a lower register goes
 * through an upper one, which is pushed if none is dead.
 *
 * @module
 */

import {
  type Displacement,
  type Features,
  type Form,
  form,
  type Instruction,
  makeAt,
  NO_POSITION,
  type Operand,
  type OperandSpec,
  type Register,
  type Traits,
  type UnitMask,
  unitsOf,
} from "../../kit/mod.ts";
import type { FrameAccess } from "../frame.ts";
import { Branch, bundle, LDI, LDI_SYMBOL, MOV, POP, PUSH } from "../instructions.ts";
import { bytesOf, CALLER_SAVED, isUpper, TEMPORARY, ZERO } from "../registers.ts";
import type { Live } from "./liveness.ts";

/** One byte of a value: a register, a constant from 0 to 255, or a part of a symbol's address, as its `mode` says. */
export type Byte = Register | bigint | Displacement;

/** Writes the machine's instructions for a pseudo-instruction with these operands. */
export type Expansion = (w: ByteWriter, operands: readonly Operand[]) => void;

/** Declares an instruction on whole values, which is expanded once it has its registers. */
export function pseudo(
  name: string,
  specs: readonly (OperandSpec | readonly OperandSpec[])[],
  expand: Expansion,
  traits: Traits = {},
): Form {
  let next = 0;
  const holes = specs.map((spec) => `{${(next += [spec].flat().length) - [spec].flat().length}}`);
  return form(`${name} ${holes.join(", ")}`, specs, { ...traits, targetTraits: { ...traits.targetTraits, expand } });
}

export function expansionOf({ targetTraits }: Form): Expansion | undefined {
  return targetTraits && "expand" in targetTraits ? targetTraits.expand as Expansion : undefined;
}

/** So many bytes of a register, a number or a symbol's address, the lowest first. */
export function split(operand: Operand, count: number): Byte[] {
  if (typeof operand === "number") return bytesOf(operand).slice(0, count);
  if (typeof operand === "object") return ["lo8", "hi8"].map((mode) => ({ ...operand, mode }));
  return Array.from({ length: count }, (_, i) => operand >> BigInt(8 * i) & 0xffn);
}

export function registersOf(operand: Operand): Register[] {
  return bytesOf(operand as Register);
}

export class ByteWriter {
  /** The block so far. */
  out: Instruction[] = [];
  position = NO_POSITION;
  /** What is wanted after the pseudo-instruction. */
  live: Live = { units: 0, flags: false };
  /** The registers that the pseudo-instruction names, or has borrowed. */
  taken: UnitMask = 0;

  constructor(readonly features: Features, readonly frame: FrameAccess, readonly favorsSize: boolean) {}

  emit(form: Form, ...operands: Operand[]): void {
    this.out.push(makeAt(this.position, form, ...operands));
  }

  /** The same instruction on each register. */
  each(form: Form, registers: readonly Register[]): void {
    for (const register of registers) this.emit(form, register);
  }

  /** Whether nothing wants what the register holds afterwards, and writing it costs no push. */
  isFree(register: Register): boolean {
    return (this.live.units & unitsOf(register)) === 0 &&
      bytesOf(register).every((each) => CALLER_SAVED.includes(each));
  }

  /** Lends out an upper register, without touching the flags. */
  withUpper(work: (scratch: Register) => void): void {
    const { taken } = this;
    const unnamed = CALLER_SAVED.filter((each) => (taken & unitsOf(each)) === 0);
    const free = unnamed.find((each) => this.isFree(each));
    const scratch = free ?? unnamed[0];
    this.taken |= unitsOf(scratch);
    if (free === undefined) this.emit(PUSH, scratch);
    work(scratch);
    if (free === undefined) this.emit(POP, scratch);
    this.taken = taken;
  }

  /** Gives `work` a register that holds the byte. */
  inRegister(byte: Byte, work: (register: Register) => void): void {
    if (typeof byte === "number" || byte === 0n) return work(byte === 0n ? ZERO : byte);
    this.withUpper((scratch) => {
      this.set(scratch, byte);
      work(scratch);
    });
  }

  /** It keeps the flags. */
  set(target: Register, byte: Byte): void {
    if (byte === target) return;
    if (typeof byte === "number" || byte === 0n || !isUpper(target)) {
      this.inRegister(byte, (source) => this.emit(MOV, target, source));
    } else this.emit(typeof byte === "bigint" ? LDI : LDI_SYMBOL, target, byte);
  }

  /** Sets all the targets at once. A cycle among them is broken through r0. */
  move(targets: readonly Register[], bytes: readonly Byte[]): void {
    let pending = targets.map((target, i) => ({ target, byte: bytes[i] })).filter(({ target, byte }) =>
      target !== byte
    );
    while (pending.length > 0) {
      const ready = pending.find(({ target }) => !pending.some(({ byte }) => byte === target));
      if (ready) {
        this.set(ready.target, ready.byte);
        pending = pending.filter((each) => each !== ready);
        continue;
      }
      const aside = pending[0].target;
      this.set(TEMPORARY, aside);
      pending = pending.map(({ target, byte }) => ({ target, byte: byte === aside ? TEMPORARY : byte }));
    }
  }

  /** Gives what `write` emits, instead of adding it to the block. */
  capture(write: () => void): Instruction[] {
    const { out } = this;
    const captured: Instruction[] = this.out = [];
    write();
    this.out = out;
    return captured;
  }

  /** Keeps the way that takes the fewest instructions, and of those the first. */
  shortest(ways: readonly (() => void)[]): void {
    const size = (code: readonly Instruction[]): number => code.reduce((sum, { form }) => sum + form.size!, 0);
    this.out.push(
      ...ways.map((way) => this.capture(way)).reduce((best, next) => size(next) < size(best) ? next : best),
    );
  }

  /** What `write` emits runs only if the condition holds. */
  when(code: Branch, write: () => void): void {
    const body = this.capture(write);
    if (body.length > 0) this.out.push(bundle([`br${Branch[code ^ 1]} 1f`, ...body, "1:"], true));
  }
}
