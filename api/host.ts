/**
 * The runtime's files, streams and processes, by Deno's names for them.
 *
 * Deno has Node's modules too, but loading one adds a third to the time that it takes to start.
 *
 * @module
 */

import type { WasmFile, WasmFiles } from "./jit/wasm/libc/host.ts";
import { nodeHost } from "./node_host.ts";

export interface FileInfo {
  readonly isFile: boolean;
  readonly size: number;
  readonly mtime: Date | null;
  readonly dev: number;
  readonly ino: number | null;
  readonly mode: number | null;
  readonly uid: number | null;
  readonly gid: number | null;
}

export type OpenMode = Partial<Parameters<WasmFiles["openSync"]>[1]>;

export interface CommandOptions {
  readonly args: string[];
  readonly stdin?: "piped";
  readonly stdout?: "piped";
}

/** It has a stream only if that was piped. */
export interface Child {
  readonly stdin: WritableStream<Uint8Array>;
  readonly stdout: ReadableStream<Uint8Array<ArrayBuffer>>;
  readonly status: Promise<{ readonly code: number }>;
}

type Permission = { name: "read"; path?: URL } | { name: "env"; variable: string };

export interface Host {
  readonly build: { readonly os: string; readonly arch: string; readonly target: string };
  readonly args: readonly string[];
  readonly env: { get(name: string): string | undefined };
  readonly permissions: { querySync(permission: Permission): { readonly state: string } };
  readonly stdin: Pick<WasmFile, "readSync"> & { readonly readable: ReadableStream<Uint8Array> };
  readonly stdout: Pick<WasmFile, "writeSync"> & { write(bytes: Uint8Array): Promise<number> };
  readonly stderr: Pick<WasmFile, "writeSync"> & { isTerminal(): boolean };
  readonly Command: new (program: string, options: CommandOptions) => { spawn(): Child };
  consoleSize(): { readonly columns: number };
  exit(status: number): void;
  statSync(path: string): FileInfo;
  lstatSync(path: string): FileInfo;
  openSync(path: string, mode?: OpenMode): WasmFile;
  readFileSync(path: string): Uint8Array;
  readTextFileSync(path: string): string;
  writeFileSync(path: string, bytes: Uint8Array, options?: { createNew?: boolean; mode?: number }): void;
  chmodSync(path: string, mode: number): void;
  chownSync(path: string, user: number | null, group: number | null): void;
  renameSync(from: string, to: string): void;
  removeSync(path: string, options?: { recursive: true }): void;
  makeTempDirSync(options: { prefix: string }): string;
}

export const IS_DENO: boolean = "Deno" in globalThis;

/** Bun counts as Node. */
export const IS_NODE: boolean = !IS_DENO && globalThis.process?.versions?.node !== undefined;

/** Requires: `IS_DENO` or `IS_NODE`. A browser has none. */
export const host: Host = IS_NODE ? nodeHost() : globalThis.Deno;

export function coreCount(): number {
  return IS_NODE
    ? globalThis.process.getBuiltinModule("node:os").availableParallelism()
    : navigator.hardwareConcurrency;
}
