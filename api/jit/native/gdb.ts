/**
 * GDB's JIT interface: a list of symbol files in memory, and a function in which the debugger stops when the list changes.
 *
 * A debugger finds those two by name in the program or a shared library, and Deno has neither. So they are linked into a
 * library of their own, which is loaded from a file that exists only in memory. Each worker has its own, and needs no lock.
 *
 * @module
 */

import type { Module } from "../../../core/ir/module.ts";
import { textSource } from "../../../core/ir/parse/source.ts";
import { unwrap } from "../../../core/support/diagnostic.ts";
import { linkSources } from "../../link.ts";
import type { Image } from "./loader.ts";
import { type Range, symbolFileOf } from "./symbol_file.ts";
import { addressOf, BIND_NOW, bytesAt, callAt, copyToHeap, cString, findSymbol, libc, type Library } from "./system.ts";

const LIBRARY = `
@__jit_debug_descriptor = global { i32, i32, ptr, ptr } { i32 1, i32 0, ptr null, ptr null }
define void @__jit_debug_register_code() { ret void }`;

/** The 64-bit words of a `jit_descriptor`. The first holds the version, and in its upper half the action. */
enum Descriptor {
  changed = 1,
  first = 2,
  words = 3,
}

/** The 64-bit words of a `jit_code_entry`. The last two are the file's address and size. */
enum Entry {
  next = 0,
  previous = 1,
  words = 4,
}

enum Action {
  register = 1,
  unregister = 2,
}

const FILE_CALLS = {
  memfd_create: { parameters: ["buffer", "u32"], result: "i32" },
  write: { parameters: ["i32", "buffer", "usize"], result: "isize" },
  close: { parameters: ["i32"], result: "i32" },
  realpath: { parameters: ["buffer", "usize"], result: "pointer" },
} as const;

const CLOSE_ON_EXEC = 1;

/** `null` if the system will not run a file from memory, or has no `/proc`. The file stays open, for debuggers to read. */
function loadFromMemory(bytes: Uint8Array<ArrayBuffer>): Library | null {
  const calls = Deno.dlopen("libc.so.6", FILE_CALLS);
  const { memfd_create, write, close, realpath } = calls.symbols;
  const file = memfd_create(cString("seldag-debugging"), CLOSE_ON_EXEC);
  // The debugger opens the library by this path, so it cannot say "self".
  const folder = realpath(cString("/proc/self/fd"), 0n);
  const isWritten = Number(write(file, bytes, BigInt(bytes.length))) === bytes.length;
  const library = folder && isWritten
    ? libc().dlopen(cString(`${Deno.UnsafePointerView.getCString(folder)}/${file}`), BIND_NOW)
    : null;
  libc().free(BigInt(addressOf(folder)));
  if (library === null) close(file);
  calls.close();
  return library;
}

function wordsAt(address: bigint | number, count: number): BigUint64Array {
  return new BigUint64Array(bytesAt(Number(address), 8 * count));
}

class SymbolFiles {
  readonly #descriptor: BigUint64Array;
  readonly #breakpoint: number;

  constructor(library: Library) {
    this.#descriptor = wordsAt(findSymbol("__jit_debug_descriptor", [library]), Descriptor.words);
    this.#breakpoint = findSymbol("__jit_debug_register_code", [library]);
  }

  /** Gives the entry's address. */
  add(file: Uint8Array): bigint {
    const next = this.#descriptor[Descriptor.first];
    const entry = BigInt(copyToHeap(BigUint64Array.of(next, 0n, BigInt(copyToHeap(file)), BigInt(file.length))));
    if (next) wordsAt(next, Entry.words)[Entry.previous] = entry;
    this.#descriptor[Descriptor.first] = entry;
    this.#announce(Action.register, entry);
    return entry;
  }

  remove(entry: bigint): void {
    const [next, previous, file] = wordsAt(entry, Entry.words);
    if (next) wordsAt(next, Entry.words)[Entry.previous] = previous;
    if (previous) wordsAt(previous, Entry.words)[Entry.next] = next;
    else this.#descriptor[Descriptor.first] = next;
    this.#announce(Action.unregister, entry);
    libc().free(file);
    libc().free(entry);
  }

  #announce(action: Action, entry: bigint): void {
    new Uint32Array(this.#descriptor.buffer)[1] = action;
    this.#descriptor[Descriptor.changed] = entry;
    callAt(this.#breakpoint);
  }
}

function openSymbolFiles(): SymbolFiles | null {
  const source = { source: textSource(LIBRARY), fileName: undefined };
  const library = loadFromMemory(unwrap(linkSources([source], { triple: Deno.build.target, fileType: "shared" })));
  return library && new SymbolFiles(library);
}

let symbolFiles: SymbolFiles | null | undefined;

/**
 * Tells debuggers of a linked image, whether they are attached now or later, until the result is disposed of. It is
 * `undefined` if the system does not allow that. `entries` is as for `symbolFileOf`.
 */
export function registerCode(image: Image, module: Module, entries: readonly Range[]): Disposable | undefined {
  if (symbolFiles === undefined) symbolFiles = openSymbolFiles();
  const files = symbolFiles;
  if (files === null) return undefined;
  // gdb leaves its breakpoints in code that is unregistered, and would later write the old bytes over any new code there.
  image.keepsAddresses = true;
  const entry = files.add(symbolFileOf(image, module, entries));
  return { [Symbol.dispose]: () => files.remove(entry) };
}
