/**
 * What the modules of one native program or session share: their callbacks, their exit handlers and their end.
 *
 * @module
 */

import type { Global, GlobalFunction, Signature } from "../../../core/ir/module.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { SHIMS } from "../../parts.ts";
import { adapt, type Border, type Crossings } from "../crossing.ts";
import type { Callback } from "../program.ts";
import { Callbacks, type Shape } from "./border.ts";
import { Handlers } from "./handlers.ts";
import { finish } from "./lifetime.ts";
import type { Image } from "./loader.ts";
import { checkReplacements, isReplacement } from "./replacements.ts";
import { copyToHeap, libc } from "./system.ts";

export function shapeOf({ parameters, result }: Crossings): Shape {
  const carriers = parameters.map(({ carrier }) => carrier);
  return result.struct
    ? { parameters: [result.carrier, ...carriers], result: "void" }
    : { parameters: carriers, result: result.carrier };
}

/** A callback as native code calls it. */
interface Opened {
  /** As it was written. */
  readonly signature: Signature;
  readonly address: number;
}

function crossAlike(a: Signature, b: Signature): boolean {
  return a.type === b.type && a.result.extension === b.result.extension &&
    a.parameters.every(({ extension }, i) => extension === b.parameters[i].extension);
}

export class Runtime {
  /** What compiled code points to, and so must outlive it. */
  readonly kept: DisposableStack = new DisposableStack();
  readonly handlers: Handlers;
  /** Whether the code can reach anything that writes to C's streams. */
  mayBuffer = false;
  readonly #callbacks = new Map<Callback, Opened[]>();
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
  open(wanted: readonly (readonly [Callback, GlobalFunction])[], border: Border): number[] {
    const signatures = wanted.map(([, { name, signature }]) => border.source.prototypeOf?.(name) ?? signature);
    const adapted = wanted.map(([callback, declared]) => adapt(callback, declared, border));
    const addresses = wanted.map(([callback], i) =>
      this.#callbacks.get(callback)?.find(({ signature }) => crossAlike(signature, signatures[i]))?.address
    );
    const fresh = [...wanted.keys()].filter((i) => addresses[i] === undefined);
    if (fresh.length === 0) return addresses as number[];
    const callbacks = this.kept.use(
      new Callbacks(
        fresh.map((i) => ({ shape: shapeOf(adapted[i]), work: (...raw) => (this.#flush(), adapted[i].raw(...raw)) })),
      ),
    );
    fresh.forEach((i, place) => {
      const [[callback], { prototype }, flat] = [wanted[i], adapted[i], callbacks.addresses[place]];
      const address = prototype ? this.keepShim(SHIMS.get().prototypedShim(prototype, flat)) : flat;
      if (!this.#callbacks.has(callback)) this.#callbacks.set(callback, []);
      this.#callbacks.get(callback)!.push({ signature: signatures[i], address });
      addresses[i] = address;
    });
    this.endOnUnload();
    return addresses as number[];
  }

  /** The address of the image's function `shim`, which lasts as long as the code does. */
  keepShim(image: Image): number {
    this.kept.defer(() => image.free());
    return image.addressOf("shim")!;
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
