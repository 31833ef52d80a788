/**
 * What a machine adds so that its code can be written as bytes.
 *
 * An encoder is given each line of a form's template once, as an opcode and operands with holes, and gives a function
 * from the instruction's operands to bytes. No text is made for an instruction. Numeric labels (`1:`), `.byte` and
 * comments are the shared encoder's business.
 *
 * @module
 */

import type { Module } from "../ir/module.ts";
import type { Displacement, Operand } from "./code.ts";
import type { Line } from "./line.ts";
import type { Names } from "./machine.ts";
import type { Register } from "./register.ts";

/** Receives one function's code. */
export interface CodeBuffer {
  readonly names: Names;
  byte(value: number): void;
  /** Little-endian, in up to four bytes. */
  number(bytes: number, value: number): void;
  /** The label that a template means by `1f` or `2b`. */
  numbered(reference: string): string;
  /** A new label on what is written next. */
  here(): string;
  /** Says that the field or instruction that is written next refers to the label. `kind` is an ELF number. */
  fixup(kind: number, label: string, addend: number): void;
  /** A jump within the function, in the first of these sizes that reaches. */
  jump(sizes: readonly JumpSize[], label: string): void;
}

/** Of the displacement's symbol or pooled constant, without its offset. */
export function labelOf({ symbol, constant }: Displacement, { names }: CodeBuffer): string {
  return symbol ? names.symbol(symbol) : names.constant(constant!);
}

export interface JumpSize {
  /** With zeros for the distance. */
  readonly bytes: readonly number[];
  /** The relocation that fills the distance in, where in the bytes it applies, and its addend. */
  readonly kind: number;
  readonly at: number;
  readonly addend: number;
  /** The distance must be less than this, and at least its negative. */
  readonly reach: number;
}

export type LineEncoder = (operands: readonly Operand[], out: CodeBuffer) => void;

/** On every machine, the relocation that changes nothing. It keeps its symbol's section in the link. */
export const NO_RELOCATION = 0;

export interface RelocationType {
  /**
   * It leads to the symbol itself, to a word that holds its address, to code that calls it, into a thread's data, or to
   * the instruction whose relocation it completes.
   */
  readonly via: "address" | "got" | "call" | "thread" | "partner";
  /** It depends only on the distance, so within one section it needs no linker. */
  readonly isRelative: boolean;
  /**
   * Fills in the field at `bytes[at]`, which is loaded at `place`. `target` includes the addend.
   * False if it is out of range. Those that only a linker can apply have none.
   */
  readonly apply?: (bytes: DataView, at: number, target: number, place: number) => boolean;
}

export const ABSOLUTE: RelocationType = { via: "address", isRelative: false };
export const THREAD: RelocationType = { via: "thread", isRelative: false };

export const WHOLE_ADDRESS: RelocationType = {
  via: "address",
  isRelative: false,
  apply(bytes, at, target): boolean {
    bytes.setBigInt64(at, BigInt(target), true);
    return true;
  },
};

/** A relocation that stores the distance in so many bytes. */
export function distanceIn(size: 1 | 2 | 4 | 8, via: RelocationType["via"] = "address"): RelocationType {
  return {
    via,
    isRelative: via !== "got",
    apply(bytes, at, target, place): boolean {
      const distance = target - place;
      if (size === 8) bytes.setBigInt64(at, BigInt(distance), true);
      else if (size === 4) bytes.setInt32(at, distance, true);
      else if (size === 2) bytes.setInt16(at, distance, true);
      else bytes.setInt8(at, distance);
      return isSigned(distance, 8 * size);
    },
  };
}

export function isSigned(value: number, bits: number): boolean {
  return value >= -(2 ** (bits - 1)) && value < 2 ** (bits - 1);
}

/** What DWARF's call frame information assumes about the machine. */
export interface Unwinding {
  readonly codeAlign: number;
  readonly dataAlign: number;
  readonly returnColumn: number;
  /** The rules at a function's first instruction, as DWARF's bytes. */
  readonly initial: readonly number[];
  /** DWARF's number for a register that is a directive's operand. */
  readonly column: (register: Register) => number;
}

export interface Encoding {
  /** `e_machine` and `e_flags` in the header of a 64-bit, little-endian ELF file. */
  readonly elfMachine: number;
  readonly elfFlags: (module: Module) => number;
  /** `undefined` if the machine has no such instruction. */
  readonly encoderFor: (line: Line) => LineEncoder | undefined;
  /** By ELF's number. */
  readonly relocations: ReadonlyMap<number, RelocationType>;
  /** The relocations for data, by its bytes. */
  readonly absolute: Readonly<Record<number, number | undefined>>;
  readonly relative: Readonly<Record<number, number | undefined>>;
  /** So many bytes of instructions that do nothing. */
  readonly padding: (bytes: number) => readonly number[];
  readonly unwinding: Unwinding;
  /** For a loader: 8 bytes of code that jump to the address in the 8 after them. */
  readonly farJump?: readonly number[];
}
