/**
 * How an assembler is told all that is not an instruction. Each function gives whole lines, or "" for none.
 *
 * @module
 */

import type { Section } from "../object/section.ts";
import type { ExceptionHandling, UnwindOp } from "../object/unwind.ts";
import type { Address, Scope, SymbolType } from "../object/writer.ts";
import type { Register } from "./register.ts";

/**
 * Names and expressions arrive as they are to be written. An optional directive is needed only by a format that asks its
 * writer for that.
 */
export interface Directives {
  /** Goes on in a section. */
  readonly section: (section: Section) => string;
  /** Pads to a multiple of a power of two. */
  readonly align: (bytes: number) => string;
  /** Defines a label here. */
  readonly label: (name: string) => string;
  /** A few bytes. */
  readonly bytes: (values: readonly number[]) => string;
  /** Up to 256 bytes that are mostly text. */
  readonly string: (bytes: Uint8Array) => string;
  /** A number or an address, in 1, 2, 4 or 8 bytes. */
  readonly value: (bytes: number, expression: string) => string;
  /** The distance from here to an address, for an assembler that subtracts only within a section. */
  readonly distanceTo?: (bytes: number, expression: string) => string;
  /** An address by which code is called, where that is not the address of its bytes. */
  readonly codeAddress?: (bytes: number, address: Address) => string;
  /** So many zero bytes. */
  readonly zeros: (count: number) => string;
  /** An expression in unsigned LEB128. Only exception tables and debug information have them. */
  readonly variableLength: (expression: string) => string;
  /** Says who sees a symbol. */
  readonly scope: (name: string, scope: Scope) => string;
  /** Says what a symbol is. */
  readonly type: (name: string, type: SymbolType) => string;
  /** Says how large a symbol is. Without `bytes`, it ends here. */
  readonly size: (name: string, bytes?: number) => string;
  /** Defines zeros that the linker merges by name. */
  readonly common: (name: string, bytes: number, align: number) => string;
  /** Defines zeros in another section, without leaving the current one. */
  readonly reserve?: (section: Section, name: string, bytes: number, align: number) => string;
  /** Defines a symbol by an expression. An interior one is not at the start of the symbol that it is counted from. */
  readonly alias: (name: string, expression: string, isInterior: boolean) => string;
  /** Gives another spelling to a name that need not be defined. */
  readonly standIn: (standIn: string, name: string) => string;
  /** Makes the linker keep a symbol. */
  readonly keep: (name: string) => string;
  /** Gives an expression, and no line: the distance from here to a word that the linker makes, and that holds the symbol's address. */
  readonly gotDistance?: (name: string) => string;
  /** Four bytes that hold an address's distance from the start of the loaded image, or of its section. */
  readonly offsetFrom?: (origin: "image" | "section", expression: string) => string;
  /** A pointer's worth of bytes that hold a variable's offset in its image's thread-local data, plus the format's bias. */
  readonly threadOffset?: (name: string, bias: bigint) => string;
  /** Passes an option to the linker. */
  readonly linkerOption?: (words: readonly string[]) => string;
  /** Lets the linker cut the module's sections at their symbols. */
  readonly divideAtSymbols?: () => string;
  /** Goes before a function's instructions. */
  readonly openFrame: (handling?: ExceptionHandling, name?: string) => string;
  /** Tells the unwinder of all the operations that take effect at one place. */
  readonly unwind: (ops: readonly UnwindOp[], dwarfNumber: (register: Register) => number) => string;
  /** Goes after a function's instructions. */
  readonly closeFrame: (handling?: ExceptionHandling, name?: string) => string;
  /** Go round the data for a function's handler, where that is part of the unwind tables. */
  readonly openHandlerData?: () => string;
  readonly closeHandlerData?: () => string;
  /** Numbers a source file, whose path is these bytes. */
  readonly sourceFile: (number: number, path: Uint8Array, directory?: Uint8Array) => string;
  /** Says where the next instructions came from. `isStatement` is given only where it changes. */
  readonly sourceLine: (
    file: number,
    line: number,
    column: number,
    endsPrologue: boolean,
    isStatement?: boolean,
    discriminator?: number,
  ) => string;
}
