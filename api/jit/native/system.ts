/**
 * What the native JIT asks of Linux and its C library.
 *
 * @module
 */

import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import type { Permission } from "./image.ts";

const SYMBOLS = {
  dlopen: { parameters: ["buffer", "i32"], result: "pointer" },
  dlsym: { parameters: ["pointer", "buffer"], result: "usize" },
  dlvsym: { parameters: ["pointer", "buffer", "buffer"], result: "usize" },
  dlerror: { parameters: [], result: "pointer" },
  getpagesize: { parameters: [], result: "i32" },
  getauxval: { parameters: ["usize"], result: "u64" },
  calloc: { parameters: ["usize", "usize"], result: "usize" },
  aligned_alloc: { parameters: ["usize", "usize"], result: "usize" },
  strlen: { parameters: ["usize"], result: "usize" },
  free: { parameters: ["usize"], result: "void" },
  mmap: { parameters: ["usize", "usize", "i32", "i32", "i32", "isize"], result: "isize" },
  mprotect: { parameters: ["usize", "usize", "i32"], result: "i32" },
  munmap: { parameters: ["usize", "usize"], result: "i32" },
  fflush: { parameters: ["usize"], result: "i32" },
  __cxa_atexit: { parameters: ["usize", "usize", "usize"], result: "i32" },
} as const;

const PROTECTIONS: Readonly<Record<Permission, number>> = { read: 1, write: 3, execute: 5 };
const PRIVATE_AND_ANONYMOUS = 0x22;
const FIXED = 0x10;
export const BIND_NOW = 2;

/** Searched in turn after the process itself, and opened only when one before lacks a name. */
const USUAL_LIBRARIES = ["libm.so.6", "libgcc_s.so.1", "libatomic.so.1", "libstdc++.so.6"];

/** What `__builtin_cpu_supports` needs. A linker takes these from an archive, so the shared library hides them. */
const OLD_VERSIONS: ReadonlyMap<string, string> = new Map([
  ["__cpu_model", "GCC_4.8.0"],
  ["__cpu_indicator_init", "GCC_4.8.0"],
]);

export type Library = Deno.PointerObject;

let opened: Deno.DynamicLibrary<typeof SYMBOLS>["symbols"] | undefined;
const usual = new Map<string, Library | null>();

/** The library that has `dlopen` brings the C library with it. */
export function libc(): Deno.DynamicLibrary<typeof SYMBOLS>["symbols"] {
  return opened ??= Deno.dlopen("libdl.so.2", SYMBOLS).symbols;
}

export function cString(text: string): Uint8Array<ArrayBuffer> {
  return new TextEncoder().encode(`${text}\0`);
}

export function pointerTo(address: number): Deno.PointerObject {
  return Deno.UnsafePointer.create(BigInt(address))!;
}

export function addressOf(pointer: Deno.PointerValue): number {
  return Number(Deno.UnsafePointer.value(pointer));
}

export function bytesAt(address: number, size: number): ArrayBuffer {
  return Deno.UnsafePointerView.getArrayBuffer(pointerTo(address), size);
}

/** A library stays open for as long as the process runs. */
export function openLibrary(path: string): Library {
  return libc().dlopen(cString(path), BIND_NOW) ??
    refuse(`Cannot open the library: ${Deno.UnsafePointerView.getCString(libc().dlerror()!)}`, NO_POSITION);
}

/** Zero if no library has it. */
export function findSymbol(name: string, first: readonly Library[] = []): number {
  const { dlsym, dlvsym, dlopen } = libc();
  const bytes = cString(name);
  let address = 0n;
  for (const library of [...first, null]) address ||= dlsym(library, bytes);
  for (const path of USUAL_LIBRARIES) {
    if (address) break;
    if (!usual.has(path)) usual.set(path, dlopen(cString(path), BIND_NOW));
    const version = OLD_VERSIONS.get(name);
    address = version ? dlvsym(usual.get(path)!, bytes, cString(version)) : dlsym(usual.get(path)!, bytes);
  }
  return Number(address);
}

/** Calls a function whose arguments are all addresses or counts, and which gives nothing. */
export function callAt(address: number, ...args: number[]): void {
  const parameters = args.map(() => "usize" as const);
  new Deno.UnsafeFnPointer(pointerTo(address) as Deno.PointerObject<never>, { parameters, result: "void" }).call(
    ...args.map(BigInt),
  );
}

/** A copy in the C library's heap, which outlives the engine's when the process exits. */
export function copyToHeap(data: ArrayBufferView): number {
  const address = Number(libc().calloc(BigInt(data.byteLength), 1n));
  new Uint8Array(bytesAt(address, data.byteLength)).set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  return address;
}

const AT_HWCAP = 16n;
const AT_HWCAP2 = 26n;
const HAS_SECOND_ARGUMENT = 1n << 62n;
let capabilities: number | undefined;

/** What an ifunc's resolver is told of the processor. On AArch64, the second is a record that starts with its size. */
export function resolverArguments(): bigint[] {
  if (Deno.build.arch !== "aarch64") return [];
  const [first, second] = [AT_HWCAP, AT_HWCAP2].map((key) => libc().getauxval(key));
  capabilities ??= copyToHeap(BigUint64Array.of(24n, first, second));
  return [first | HAS_SECOND_ARGUMENT, BigInt(capabilities)];
}

/** Fresh zeros, which can be read and written. */
export function mapMemory(size: number): number {
  const address = Number(libc().mmap(0n, BigInt(size), PROTECTIONS.write, PRIVATE_AND_ANONYMOUS, -1, 0n));
  return address !== -1 ? address : refuse(`Cannot load the module: the system refuses ${size} bytes`, NO_POSITION);
}

export function protect(address: number, size: number, permission: Permission): void {
  if (libc().mprotect(BigInt(address), BigInt(size), PROTECTIONS[permission]) !== 0) {
    refuse(`Cannot load the module: the system refuses the permission to ${permission} it`, NO_POSITION);
  }
}

/** Gives the memory back, but lets nothing else have its addresses. Any access to them faults. */
export function retireMemory(address: number, size: number): void {
  libc().mmap(BigInt(address), BigInt(size), 0, PRIVATE_AND_ANONYMOUS | FIXED, -1, 0n);
}

export function unmapMemory(address: number, size: number): void {
  libc().munmap(BigInt(address), BigInt(size));
}

/** Whether it is one of Deno's pointers, which have no prototype. */
export function isPointer(value: unknown): value is Deno.PointerObject {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === null;
}

export function isBuffer(value: unknown): value is BufferSource {
  return ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
}
