/**
 * The host in Node and in Bun. Each built-in module is fetched when it is used, so a browser's bundler sees no import.
 *
 * @module
 */

// deno-lint-ignore-file no-process-global

import type { Child, CommandOptions, FileInfo, Host, OpenMode } from "./host.ts";
import type { WasmFile } from "./jit/wasm/libc/host.ts";

const STDIN = 0, STDOUT = 1, STDERR = 2;
const FROM_HERE = 1, FROM_END = 2;

/** A shell gives this plus the signal's number as the status of a program that was killed. */
const SIGNALLED = 128;

const ARCHITECTURES: Readonly<Record<string, string>> = {
  x64: "x86_64",
  arm64: "aarch64",
  ia32: "i686",
  arm: "armv7",
  ppc64: "powerpc64le",
};

const SYSTEMS: Readonly<Record<string, string>> = {
  linux: "unknown-linux-gnu",
  darwin: "apple-darwin",
  windows: "pc-windows-msvc",
};

function fs(): typeof import("node:fs") {
  return process.getBuiltinModule("node:fs");
}

function build(): Host["build"] {
  const os = process.platform === "win32" ? "windows" : process.platform;
  const arch = ARCHITECTURES[process.arch] ?? process.arch;
  const floatAbi = os === "linux" && process.arch === "arm" ? "eabihf" : "";
  return { os, arch, target: `${arch}-${SYSTEMS[os] ?? `unknown-${os}`}${floatAbi}` };
}

function infoOf(stats: import("node:fs").Stats): FileInfo {
  const { size, mtime, dev, ino, mode, uid, gid } = stats;
  return { isFile: stats.isFile(), size, mtime, dev, ino, mode, uid, gid };
}

/** Node puts a pipe or a terminal in a mode in which it fails rather than waits. */
function blocking(transfer: () => number): number {
  while (true) {
    try {
      return transfer();
    } catch (error) {
      if ((error as { code?: string }).code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

function read(descriptor: number, buffer: Uint8Array, position: number | null = null): number {
  return blocking(() => fs().readSync(descriptor, buffer, 0, buffer.length, position));
}

function write(descriptor: number, bytes: Uint8Array, position: number | null = null): number {
  return blocking(() => fs().writeSync(descriptor, bytes, 0, bytes.length, position));
}

/** Node queues what a pipe cannot take at once, and drops the queue on exit. */
function messagesWritten(): Promise<unknown> {
  // A reader that has gone is no fault of ours.
  return new Promise((resolve) => process.stderr.once("error", resolve).write("", resolve));
}

function flagsFor({ read, write, append, truncate, create, createNew }: OpenMode): number {
  const { O_RDONLY, O_WRONLY, O_RDWR, O_APPEND, O_TRUNC, O_CREAT, O_EXCL } = fs().constants;
  const access = write || append ? (read ? O_RDWR : O_WRONLY) : O_RDONLY;
  const creation = createNew ? O_CREAT | O_EXCL : create ? O_CREAT : 0;
  return access | creation | (append ? O_APPEND : 0) | (truncate ? O_TRUNC : 0);
}

function systemError(code: string): Error {
  return Object.assign(new Error(code), { code });
}

/** Node has no `lseek`, so the position is kept here. A pipe or a device has none. */
function openSync(path: string, mode: OpenMode = { read: true }): WasmFile {
  const descriptor = fs().openSync(path, flagsFor(mode));
  const size = (): number => fs().fstatSync(descriptor).size;
  let position = fs().fstatSync(descriptor).isFile() ? 0 : null;
  return {
    readSync(buffer: Uint8Array): number | null {
      const count = read(descriptor, buffer, position);
      if (position !== null) position += count;
      return count || null;
    },
    writeSync(bytes: Uint8Array): number {
      const count = write(descriptor, bytes, mode.append ? null : position);
      if (position !== null) position = mode.append ? size() : position + count;
      return count;
    },
    seekSync(offset: number, whence: number): number {
      if (position === null) throw systemError("ESPIPE");
      const next = offset + (whence === FROM_END ? size() : whence === FROM_HERE ? position : 0);
      if (next < 0) throw systemError("EINVAL");
      return position = next;
    },
    close: () => fs().closeSync(descriptor),
  };
}

function removeSync(path: string, options?: { recursive: true }): void {
  if (options) fs().rmSync(path, options);
  else if (fs().lstatSync(path).isDirectory()) fs().rmdirSync(path);
  else fs().unlinkSync(path);
}

function makeTempDirSync({ prefix }: { prefix: string }): string {
  return fs().mkdtempSync(`${process.getBuiltinModule("node:os").tmpdir()}/${prefix}`);
}

function webStreamOf(stream: import("node:stream").Readable): ReadableStream<Uint8Array<ArrayBuffer>> {
  return process.getBuiltinModule("node:stream").Readable.toWeb(stream) as ReadableStream<Uint8Array<ArrayBuffer>>;
}

class Command {
  constructor(private readonly program: string, private readonly options: CommandOptions) {}

  spawn(): Child {
    const { args, stdin, stdout } = this.options;
    const child = process.getBuiltinModule("node:child_process").spawn(this.program, args, {
      stdio: [stdin ? "pipe" : "inherit", stdout ? "pipe" : "inherit", "inherit"],
    });
    // Node reports this only later, as an event that would end the process if nobody listened.
    if (child.pid === undefined) {
      child.on("error", () => {});
      throw new Error(`Cannot run ${JSON.stringify(this.program)}: it is missing, or may not be run`);
    }
    const { signals } = process.getBuiltinModule("node:os").constants;
    return {
      stdin: (child.stdin && process.getBuiltinModule("node:stream").Writable.toWeb(child.stdin))!,
      stdout: (child.stdout && webStreamOf(child.stdout))!,
      status: new Promise((resolve) =>
        child.on("exit", (code, signal) => resolve({ code: code ?? SIGNALLED + signals[signal!] }))
      ),
    };
  }
}

export function nodeHost(): Host {
  return {
    build: build(),
    args: process.argv.slice(2),
    env: { get: (name) => Object.hasOwn(process.env, name) ? process.env[name] : undefined },
    // Node never stops to ask.
    permissions: { querySync: () => ({ state: "granted" }) },
    stdin: {
      readSync: (buffer) => read(STDIN, buffer) || null,
      get readable(): ReadableStream<Uint8Array> {
        return webStreamOf(process.stdin);
      },
    },
    stdout: {
      writeSync: (bytes) => write(STDOUT, bytes),
      write: (bytes) => messagesWritten().then(() => write(STDOUT, bytes)),
    },
    stderr: { writeSync: (bytes) => write(STDERR, bytes), isTerminal: () => process.stderr.isTTY === true },
    Command,
    consoleSize: () => ({ columns: process.stderr.columns }),
    exit: (status) => void messagesWritten().then(() => process.exit(status)),
    statSync: (path) => infoOf(fs().statSync(path)),
    lstatSync: (path) => infoOf(fs().lstatSync(path)),
    openSync,
    readFileSync(path: string): Uint8Array {
      // A `Buffer` differs from an array: its `slice` makes no copy.
      const { buffer, byteOffset, length } = fs().readFileSync(path);
      return new Uint8Array(buffer, byteOffset, length);
    },
    readTextFileSync: (path) => fs().readFileSync(path, "utf8"),
    writeFileSync: (path, bytes, { createNew, mode } = {}) =>
      fs().writeFileSync(path, bytes, { flag: createNew ? "wx" : "w", mode }),
    chmodSync: (path, mode) => fs().chmodSync(path, mode),
    chownSync: (path, user, group) => fs().chownSync(path, user ?? -1, group ?? -1),
    renameSync: (from, to) => fs().renameSync(from, to),
    removeSync,
    makeTempDirSync,
  };
}
