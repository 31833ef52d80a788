/**
 * Where a module's code and data are written. One writer prints assembly, and another makes an object's bytes, so what
 * lies in a file is decided once for both, and in the same terms for every file format.
 *
 * Names are spelled as in assembly. Each function has a writer of its own, as do the module's header and its trailer.
 *
 * @module
 */

import type { Instruction } from "../machine/code.ts";
import type { Names } from "../machine/machine.ts";
import type { Position } from "../support/refusal.ts";
import type { FixupKind } from "./fixup.ts";
import type { Section } from "./section.ts";
import type { ExceptionHandling, UnwindOp } from "./unwind.ts";

/** The address of what is written next. */
export const HERE = ".";

/**
 * What an address is counted from, if not from zero: in 4 bytes, the start of the loaded image or of its own section
 * there; in a pointer's bytes, the start of the image's thread-local data. The last takes no offset.
 */
export type Origin = "image" | "section" | "thread";

/** One label's address, plus a number, less another's. */
export interface Address {
  readonly plus: string;
  readonly offset?: bigint;
  readonly minus?: string;
  /** How many bytes after `minus` the field lies, if that is known. */
  readonly pastMinus?: number;
  /** `plus` stands for a word that the linker makes, and that holds the label's address. Only for 4 bytes, less `HERE`. */
  readonly isGotEntry?: boolean;
  /** If there is a `minus` too, that is the origin's label, for an assembler that can only subtract. */
  readonly origin?: Origin;
  /** The program calls it or jumps to it, which on some machines takes another number than a load would. */
  readonly isCode?: boolean;
}

/**
 * Who sees a symbol. A `weak` definition is global, and gives way to another. A `weakReference` is null if nothing
 * defines it. No other library sees a `hidden` symbol, or can replace a `protected` one. Only ELF has `variant`, for a function
 * whose convention lazy binding would break, and `twoEntries`, for one whose own image enters it two instructions further on.
 */
export type Scope = "global" | "weak" | "weakReference" | "hidden" | "protected" | "variant" | "twoEntries";

/** What a symbol names. The loader calls an `indirectFunction` to learn the real function's address. */
export type SymbolType = "function" | "object" | "indirectFunction";

/** Where in the source some code came from. */
export interface SourceRow {
  readonly file: number;
  readonly line: number;
  readonly column: number;
  readonly endsPrologue: boolean;
  /** A debugger stops only at a statement. */
  readonly isStatement: boolean;
  readonly discriminator: number;
}

/** Receives one function, or what lies before or after all of them. */
export interface Writer {
  /** Adds whole lines that only an assembler can read. */
  text(lines: string, position?: Position): void;
  /** Adds whole lines that tell an assembler what an object says in another way. A writer of bytes lacks this. */
  directive?(lines: string): void;
  /** Adds one line for people to read. A writer of bytes lacks this. */
  comment?(text: string): void;
  /** Goes on at the end of a section. */
  section(section: Section): void;
  /** Gives the section that it is in. A writer that only records its calls lacks this. */
  currentSection?(): Section | undefined;
  /** Pads to a multiple of a power of two. */
  align(bytes: number): void;
  /** Defines a label that only this writer mentions. */
  label(name: string): void;
  /** Defines a label that any writer may mention. */
  define(name: string): void;

  bytes(values: readonly number[]): void;
  string(bytes: Uint8Array): void;
  /** Writes an integer of any size, as a store would leave it. */
  integer(bytes: number, bits: bigint): void;
  zeros(count: number): void;
  /** Writes an address, or the difference of two, in 1, 2, 4 or 8 bytes. */
  address(bytes: number, value: Address): void;
  /** Says that the field that is written next refers to the label, in a way of the machine's own. Only a writer of bytes can. */
  fixup?(kind: FixupKind, label: string, addend: number, minus?: string): void;
  /** Writes the distance between two of this writer's labels, less a number, in unsigned LEB128. */
  distance(from: string, to: string, less?: number): void;
  /** Gives the distance between two labels in the code of a frame that has been closed. Only a writer of bytes can. */
  measure?(from: string, to: string): number;

  scope(name: string, scope: Scope): void;
  type(name: string, type: SymbolType): void;
  /** Gives a symbol's size. Without `bytes`, the symbol ends here. */
  size(name: string, bytes?: number): void;
  /** Defines zeros that the linker merges by name. */
  common(name: string, bytes: number, align: number): void;
  /** Defines zeros in another section, without leaving the current one. */
  reserve(section: Section, name: string, bytes: number, align: number): void;
  /** Defines a symbol at a fixed distance from another. */
  alias(name: string, value: Address): void;
  /** Gives another spelling to `name`, which need not be defined. */
  standIn(standIn: string, name: string): void;
  /** Makes the linker keep a symbol, at least for as long as it keeps the current section. */
  keep(name: string): void;

  /** Says that the addresses of no other symbols matter, so the linker may fold those with their equals. */
  listSignificant(names: readonly string[]): void;
  /** Passes an option to the linker, in a format that keeps those outside its sections. */
  linkerOption(words: readonly string[]): void;
  /** Lets the linker cut the module's sections at their symbols. */
  divideAtSymbols(): void;

  instruction(instruction: Instruction, names: Names): void;
  /** Starts the code that one entry of the unwind tables describes. `name` is its symbol, unless it describes itself. */
  openFrame(handling?: ExceptionHandling, name?: string): void;
  /** Gives all the unwind operations that take effect here. */
  unwind(ops: readonly UnwindOp[]): void;
  /** The same for `.debug_frame`, which describes only the frames that call this. The first call is at the frame's start. */
  unwindForDebuggers(ops: readonly UnwindOp[]): void;
  /** Ends the code that `openFrame` started. `isOpaque` is the format's answer for it. */
  closeFrame(isOpaque?: boolean): void;
  /** Where a handler's data is part of the unwind tables, goes on after the entry of the frame that has just been closed. A frame with `handling` must have this. */
  openHandlerData(): void;
  /** Ends the handler's data. Requires: the writer is back at the end of the frame's code. */
  closeHandlerData(): void;
  /**
   * Numbers a source file, in order: from 1, or for DWARF 5 from 0. Paths have a character for each byte. Relative ones
   * start from the `directory` that file 0 is given.
   */
  sourceFile(number: number, path: string, directory?: string): void;
  /** Says where the next instructions came from. */
  sourceLine(row: SourceRow): void;
}
