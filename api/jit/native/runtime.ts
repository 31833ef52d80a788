/**
 * What the modules of one native program or session share: their callbacks, their exit handlers and their end.
 *
 * @module
 */

import type { Global, GlobalFunction } from "../../../core/ir/module.ts";
import { printType } from "../../../core/ir/print/type.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { adapt, type Crossing, type Crossings, type RawFunction, wrongValue } from "../crossing.ts";
import type { Callback } from "../program.ts";
import { Callbacks, type Shape } from "./border.ts";
import { Handlers } from "./handlers.ts";
import { finish } from "./lifetime.ts";
import { checkReplacements, isReplacement } from "./replacements.ts";
import { copyToHeap, libc } from "./system.ts";

export const POINTER: Crossing = {
  carrier: "pointer",
  toCode: (value) =>
    ArrayBuffer.isView(value) || value instanceof ArrayBuffer
      ? Deno.UnsafePointer.of(value as BufferSource)
      : typeof value === "object"
      ? value
      : wrongValue("a pointer, a typed array or null", value),
  fromCode: (raw) => raw,
};

export function shapeOf({ parameters, result }: Crossings): Shape {
  return { parameters: parameters.map(({ carrier }) => carrier), result: result.carrier };
}

/** Two declarations with the same key cross alike. */
function keyOf({ signature: { type, parameters, result } }: GlobalFunction): string {
  return `${printType(type)} ${[result, ...parameters].map(({ extension }) => extension)}`;
}

export class Runtime {
  /** What compiled code points to, and so must outlive it. */
  readonly kept: DisposableStack = new DisposableStack();
  readonly handlers: Handlers;
  /** Whether the code can reach anything that writes to C's streams. */
  mayBuffer = false;
  /** The address of each callback, for each type that it is declared with. */
  readonly #callbacks = new Map<Callback, Map<string, number>>();
  readonly #fromLibraries = new Set<string>();
  readonly #replacements: Global[] = [];
  #endsOnUnload = false;
  #depth = 0;
  #isDisposed = false;

  /** `handle` is an address by which the C library is to know the exit handlers. */
  constructor(handle?: number) {
    this.handlers = this.kept.use(new Handlers(handle ?? this.keep(new Uint8Array(1))));
  }

  /** C's buffered output goes out before TypeScript can write its own. */
  #flush(): void {
    if (this.mayBuffer) libc().fflush(0n);
  }

  checkRunning(): void {
    if (this.#isDisposed) throw new TypeError("Cannot call a program that has been disposed of");
  }

  enter<T>(call: () => T): T {
    this.checkRunning();
    this.#depth++;
    try {
      return call();
    } finally {
      this.#depth--;
      this.#flush();
    }
  }

  /** The address of a copy that lasts as long as the code does. */
  keep(data: ArrayBufferView): number {
    return this.kept.adopt(copyToHeap(data), (address) => libc().free(BigInt(address)));
  }

  /** The address at which native code calls each callback, with its declaration's type. */
  open(wanted: readonly (readonly [Callback, GlobalFunction])[]): number[] {
    const fresh = wanted.flatMap(([callback, declared]) => {
      const adapted = adapt(callback, declared, POINTER);
      if (!this.#callbacks.has(callback)) this.#callbacks.set(callback, new Map());
      const [known, key] = [this.#callbacks.get(callback)!, keyOf(declared)];
      const work: RawFunction = (...raw) => {
        this.#flush();
        return adapted.raw(...raw);
      };
      return known.has(key) ? [] : [{ known, key, shape: shapeOf(adapted), work }];
    });
    if (fresh.length > 0) {
      const { addresses } = this.kept.use(new Callbacks(fresh));
      fresh.forEach(({ known, key }, i) => known.set(key, addresses[i]));
      this.endOnUnload();
    }
    return wanted.map(([callback, declared]) => this.#callbacks.get(callback)!.get(keyOf(declared))!);
  }

  /** The C library would run the destructors when there is no engine left to call back, or to hold a typed array. */
  endOnUnload(): void {
    if (this.#endsOnUnload) return;
    this.#endsOnUnload = true;
    const onUnload = (): void => this.enter(() => finish(this.handlers));
    addEventListener("unload", onUnload);
    this.kept.defer(() => removeEventListener("unload", onUnload));
  }

  /** Notes what a module takes from libraries. It refuses one that, with those before, replaces a part of them. */
  admit(globals: readonly Global[], fromLibraries: readonly string[], hasOtherLibraries: boolean): void {
    const replacements = globals.filter(isReplacement);
    if (replacements.length + this.#replacements.length > 0) {
      const used = [...this.#fromLibraries, ...fromLibraries];
      checkReplacements([...replacements, ...this.#replacements], used, hasOtherLibraries);
    }
    this.#replacements.push(...replacements.map((global) => ({ ...global, position: NO_POSITION })));
    for (const name of fromLibraries) this.#fromLibraries.add(name);
    this.mayBuffer ||= fromLibraries.length > 0;
  }

  dispose(): void {
    if (this.#isDisposed) return;
    if (this.#depth > 0) throw new TypeError("Cannot dispose of a program while it runs");
    try {
      this.enter(() => finish(this.handlers));
    } finally {
      this.#isDisposed = true;
      this.kept.dispose();
    }
  }
}
