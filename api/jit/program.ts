/**
 * What both JITs take and give.
 *
 * @module
 */

import type { Result } from "../../core/support/diagnostic.ts";
import type { IrType, Source } from "../../core/support/exported.ts";
import type { CompileOptions } from "../../core/target/options.ts";

/**
 * What crosses between TypeScript and compiled code. An `i1` is a boolean, a float or an integer of up to 32 bits is a
 * number, and an integer of up to 64 is a bigint. Integers are signed unless the IR says `zeroext`. A pointer is a
 * number in WebAssembly, and natively one of Deno's pointers; a native function also takes a typed array for one. A
 * struct that C's rules pass by value is as `MemoryHelpers` has it.
 */
export type JitValue = number | bigint | boolean | object | null;

/** A module's functions, when the caller gives no better type. */
export type Functions = Readonly<Record<string, (...args: JitValue[]) => JitValue | undefined>>;

/** A function of the user's that compiled code calls. Its declaration in the IR gives its types. */
export type Callback = (...args: never[]) => JitValue | void;

/**
 * What stands for a function or a variable that a module declares: a callback, or an address. Natively, an address is one
 * of Deno's pointers or a bigint, and a typed array is a variable that both sides see. In WebAssembly only a session takes
 * addresses, which are numbers.
 */
export type Import = Callback | object | bigint | number;

/** How to compile a module for running. */
export interface JitOptions
  extends Pick<CompileOptions, "optLevel" | "cpu" | "features" | "plugin" | "verify" | "fileName" | "onWarning"> {
  /** Functions and variables that the module declares, by name. They come before the C library's. */
  readonly imports?: Readonly<Record<string, Import | undefined>>;
  /** The program's name and its arguments, for native constructors, and for `run` if it is given none. */
  readonly args?: readonly string[];
}

/** The part of the options that is the compiler's. */
export function compileOptionsOf(options: JitOptions): CompileOptions {
  const { optLevel, cpu, features, plugin, verify, fileName, onWarning } = options;
  return { optLevel, cpu, features, plugin, verify, fileName, onWarning };
}

export const DEFAULT_ARGUMENTS: readonly string[] = ["program"];

/**
 * Allocates, reads and writes a program's memory, by a type of `ir` or `ir.c` as the program lays it out. Numbers and
 * pointers are as in calls. An array, a vector or a struct without names is an array, and a struct of `ir.c` is an object.
 * A union is read as all its members, and written as an object with one. A value of the wrong shape throws a `TypeError`,
 * and changes nothing. What is read is a copy.
 */
export interface MemoryHelpers<Pointer = JitValue> {
  /** The type's size in bytes, padding included. */
  sizeOf(type: IrType): number;
  /** A block that holds the value, or else zeros. It comes from `malloc`, so either side may free it. */
  allocate(type: IrType, value?: JitValue | string): Pointer;
  /** A block from `malloc` that holds the values, or so many elements of zeros. */
  allocateArray(element: IrType, values: ArrayLike<unknown> | number | bigint): Pointer;
  /** A block from `malloc` that holds the text in UTF-8, and a NUL. */
  allocateString(text: string): Pointer;
  /** Gives a block back, as C's `free` does. */
  free(pointer: JitValue | undefined): void;
  /** The pointer that lies so many bytes further on. */
  offset(pointer: JitValue | undefined, bytes: number): Pointer;
  /** The value at the pointer. */
  read<Value = JitValue>(type: IrType, pointer: JitValue | undefined): Value;
  /** So many elements, from the pointer on. */
  readArray<Value = JitValue>(element: IrType, pointer: JitValue | undefined, count: number | bigint): Value[];
  /** The UTF-8 text up to a NUL, or of just so many bytes. */
  readString(pointer: JitValue | undefined, byteCount?: number | bigint): string;
  /** Stores the value at the pointer. An array of bytes also takes a string. */
  write(type: IrType, pointer: JitValue | undefined, value: JitValue | string): void;
  /** Stores the values, from the pointer on. */
  writeArray(element: IrType, pointer: JitValue | undefined, values: ArrayLike<unknown>): void;
  /** Stores the text and a NUL in a buffer of `capacity` bytes, and gives the text's length in bytes. */
  writeString(pointer: JitValue | undefined, text: string, capacity: number | bigint): number;
}

/** A module that is ready to be called. Its constructors have run. */
export interface LoadedModule<Exports = Functions, Pointer = JitValue> extends MemoryHelpers<Pointer> {
  /** The functions that the module defines and does not keep to itself. */
  readonly functions: Exports;
  /** Where a variable or a function of the module lies. A lone WebAssembly program tells only of its variables. */
  addressOf(name: string): Pointer | undefined;
  /** Calls `main` with these arguments, the program's name first, and gives the exit status. */
  run(args?: readonly string[]): number;
}

/** A module that was loaded by itself. */
export interface Program<Exports = Functions, Pointer = JitValue> extends LoadedModule<Exports, Pointer>, Disposable {
  /** Runs the destructors and frees the program. No call may be under way, on any thread, and none can follow. */
  [Symbol.dispose](): void;
}

/** Modules that call each other and share variables, as the lines of a REPL do. */
export interface Session<Pointer = JitValue> extends MemoryHelpers<Pointer>, Disposable {
  /** The latest definition of each function that a module does not keep to itself. */
  readonly functions: Functions;
  /**
   * Compiles a module, links it to those before, and runs its constructors. A function that the session has already is
   * replaced, for all its callers. After an error, the session is as it was. `options` come before the session's own.
   */
  add<Exports = Functions>(module: Source, options?: JitOptions): Result<LoadedModule<Exports, Pointer>>;
  /** Where a variable or a function lies. A function keeps its address when it is redefined. */
  addressOf(name: string): Pointer | undefined;
  /** Runs the destructors, the last module's first, and frees all the modules. No call may be under way. */
  [Symbol.dispose](): void;
}

/** The options for one module of a session. */
export function mergedOptions<Options extends JitOptions>(session: Options, own: JitOptions = {}): Options {
  const imports = own.imports && session.imports
    ? { ...session.imports, ...own.imports }
    : own.imports ?? session.imports;
  return { ...session, ...own, imports };
}
