/**
 * What the C library gets from whoever runs a WebAssembly program. It reaches nothing else outside the program.
 *
 * @module
 */

/** A file that a WebAssembly program has opened. `Deno.FsFile` is one. */
export interface WasmFile {
  /** Gives the number of bytes read, or null at the end. */
  readSync(buffer: Uint8Array): number | null;
  /** Gives the number of bytes written. */
  writeSync(bytes: Uint8Array): number;
  /** Moves from the start (0), from here (1) or from the end (2), and gives the new position. */
  seekSync(offset: number, whence: 0 | 1 | 2): number;
  /** Called once. */
  close(): void;
}

/** The files that a WebAssembly program may reach. `Deno` is one such. An error's `code`, such as `ENOENT`, sets `errno`. */
export interface WasmFiles {
  /** For `fopen`. */
  openSync(
    path: string,
    mode: Readonly<Record<"read" | "write" | "append" | "truncate" | "create" | "createNew", boolean>>,
  ): WasmFile;
  /** For `remove`. */
  removeSync?(path: string): void;
  /** For `rename`. */
  renameSync?(from: string, to: string): void;
}

/** What a WebAssembly program's C library may do outside its memory. */
export interface WasmHost {
  /** Receives the program's standard output. By default, each line goes to the console. */
  readonly write?: (bytes: Uint8Array) => void;
  /** The same for standard error. */
  readonly writeError?: (bytes: Uint8Array) => void;
  /** Fills the buffer's start from standard input, and gives the count, or null at the end. By default there is none. */
  readonly read?: (buffer: Uint8Array) => number | null;
  /** Without it, no file can be opened. */
  readonly files?: WasmFiles;
  /** Answers `getenv`. By default no variable is set. */
  readonly environment?: (name: string) => string | undefined;
  /** Waits. By default the thread spins, since a page's own thread may not block. */
  readonly sleep?: (milliseconds: number) => void;
}

/** Thrown when a WebAssembly program calls `exit`. `run` turns it into the status. */
export class ProgramExit extends Error {
  /** `status` is what `exit` was given. */
  constructor(readonly status: number) {
    super(`The program exited with status ${status}`);
  }
}
