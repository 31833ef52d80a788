/**
 * What a machine adds so that its code can be written as bytes.
 *
 * An encoder is given each line of a form's template once, as an opcode and operands with holes, and gives a function
 * from the instruction's operands to bytes. No text is made for an instruction. Numeric labels (`1:`), `.byte` and
 * comments are the shared encoder's business.
 *
 * @module
 */

import type { Assembler, Dialect } from "../assembler/dialect.ts";
import type { CoffMachine } from "../object/coff.ts";
import type { ElfMachine } from "../object/elf.ts";
import type { FixupKind, MachineFixups } from "../object/fixup.ts";
import type { Address } from "../object/writer.ts";
import type { Displacement, Operand } from "./code.ts";
import type { Line } from "./line.ts";
import type { Names } from "./machine.ts";

/** Receives one function's code. */
export interface CodeBuffer {
  readonly names: Names;
  byte(value: number): void;
  /** Writes up to four bytes, in the module's byte order. */
  number(bytes: number, value: number): void;
  /** The label that a template means by `1f` or `2b`. */
  numbered(reference: string): string;
  /** A new label on what is written next. */
  here(): string;
  /**
   * Says that the field or instruction that is written next refers to the label. With `minus`, another label of the
   * function, data holds the difference of the two, and a kind that holds a distance counts it from there.
   */
  fixup(kind: FixupKind, label: string, addend: number, minus?: string): void;
  /** A jump within the function, in the first of these sizes that reaches. */
  jump(sizes: readonly JumpSize[], label: string): void;
}

/** One of a machine's instruction sets, where an object must say which each byte of code is in. It is plain data. */
export interface InstructionSet {
  /** The name of the mapping symbol that starts a run of its instructions. */
  readonly symbol: string;
  /** What the address of one of its functions has added to it. */
  readonly tag: number;
}

/** The buffer that a `LineEncoder` is given, unless its own dialect gives it another. */
export interface SectionCode extends CodeBuffer {
  /** Pads to a multiple of a power of two. */
  align(bytes: number): void;
  /** Starts instructions of this set. They count on their addresses being their offsets, modulo `align`. */
  openCode(set: InstructionSet, align: number): void;
  /** Ends them. What lies outside all such runs is data. */
  closeCode(): void;
}

/** Of the displacement's symbol or pooled constant, without its offset. */
export function labelOf({ symbol, constant }: Displacement, { names }: CodeBuffer): string {
  return symbol ? names.symbol(symbol) : names.constant(constant!);
}

/** One of the encodings among which relaxation chooses for a jump. */
export interface JumpSize {
  /** With zeros for the distance. */
  readonly bytes: readonly number[];
  /** The fixup that fills the distance in. */
  readonly kind: FixupKind;
  /** Where in the bytes the fixup applies. */
  readonly at: number;
  readonly addend: number;
  /** The distance must be less than this, and at least its negative. Without it, the fixup's `apply` decides. */
  readonly reach?: number;
}

/** Writes one line of a form, given the instruction's operands. */
export type LineEncoder = (operands: readonly Operand[], out: CodeBuffer) => void;

/** Whether the value fits so many bits in two's complement. */
export function isSigned(value: number, bits: number): boolean {
  return value >= -(2 ** (bits - 1)) && value < 2 ** (bits - 1);
}

/** What a common information entry (CIE) of DWARF's call frame information says about the machine. */
export interface CieFields {
  /** What every instruction's address is a multiple of. */
  readonly codeAlign: number;
  /** What every saved register's offset is a multiple of. It is negative, as the offsets are. */
  readonly dataAlign: number;
  /** DWARF's number for the return address. */
  readonly returnColumn: number;
  /** The size of the return address if a call pushes it, and otherwise 0. */
  readonly pushedBytes: number;
}

/** How a machine's code is written as bytes. */
export interface Encoding {
  /** `undefined` if the machine has no such instruction. */
  readonly encoderFor: (line: Line) => LineEncoder | undefined;
  /** What each of the machine's own kinds of fixup means. */
  readonly fixups: MachineFixups;
  /** Writes an address by which code is called, where that is not the address of its bytes. */
  readonly codeAddress?: (bytes: number, address: Address, out: CodeBuffer) => void;
  /** So many bytes of instructions that do nothing. `set` is that of the code before them, if any was named. */
  readonly padding: (bytes: number, set?: InstructionSet) => readonly number[];
  /** The set that functions are in, on a machine whose encoder calls `openCode`. */
  readonly instructionSet?: InstructionSet;
  readonly cie: CieFields;
  /** Nothing unwinds at run time, so only debuggers get a description of frames. */
  readonly lacksUnwindTables?: boolean;
  /** The machine's numbers in ELF, if its objects can be saved in that format. */
  readonly elf?: ElfMachine;
  /** The same for COFF. */
  readonly coff?: CoffMachine;
  /** Makes the dialect for one piece of assembly, and may load it on demand. Without it, objects can have none. */
  readonly dialect?: (out: Assembler) => Dialect;
  /** For a loader: 8 bytes of code that jump to the address in the 8 after them. */
  readonly farJump?: readonly number[];
}
