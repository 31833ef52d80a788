/**
 * Calls into native code and back out of it, such that a callback's error reaches the nearest caller in TypeScript.
 *
 * The engine cannot throw through native frames, so they are left by a long jump. TypeScript enters through a _gate_,
 * which calls `setjmp`. Native code calls back through a stub, which calls `longjmp` if the engine comes back from a
 * callback that did not finish. Each entry has a gate of its own, so a jump never passes a frame of the engine's:
 *
 *     TypeScript -> gate -> f -> qsort -> stub -> callback, which throws
 *                    ^-----------------------'
 *
 * One program can be handed another's functions, so all the programs of a thread share the state here.
 *
 * @module
 */

import type { RawFunction } from "../crossing.ts";
import type { Crossing } from "../scalars.ts";
import type { Image } from "./loader.ts";
import { loadSupport } from "./support.ts";
import { addressOf, bytesAt, callAt, findSymbol, libc, pointerTo } from "./system.ts";

type Carrier = Crossing["carrier"];

export interface Shape {
  readonly parameters: readonly Carrier[];
  readonly result: Carrier;
}

const TYPES: Readonly<Record<Carrier, string>> = {
  void: "void",
  i32: "i32",
  i64: "i64",
  f32: "float",
  f64: "double",
  pointer: "ptr",
};

/** More than any C library's `jmp_buf` takes. */
const JUMP_BUFFER = "[64 x i64]";
const UNCAUGHT_STATUS = 1;

/** The words that native code shares with us. The first is the innermost gate's `jmp_buf`, and the others are flags. */
const LANDING = 0;
const FINISHED = 1;
const ABANDONED = 2;
let shared: { readonly address: number; readonly words: BigUint64Array } | undefined;

const gates = new Map<string, RawFunction>();
let openCallbacks = 0;
/** What a callback threw, while the jump is under way. */
let thrown: { readonly error: unknown } | undefined;

function sharedWords(): NonNullable<typeof shared> {
  if (shared) return shared;
  const address = Number(libc().calloc(3n, 8n));
  shared = { address, words: new BigUint64Array(bytesAt(address, 24)) };
  return shared;
}

function loadWithWords(source: string, known: Readonly<Record<string, number>> = {}): Image {
  const { address } = sharedWords();
  const words = {
    landing: address + 8 * LANDING,
    finished: address + 8 * FINISHED,
    abandoned: address + 8 * ABANDONED,
  };
  const declarations = Object.keys(words).map((name) => `@${name} = external global i64\n`).join("");
  return loadSupport(declarations + source, { ...words, ...known });
}

function callable(address: number, { parameters, result }: Shape): RawFunction {
  const definition = { parameters: parameters as Deno.NativeType[], result };
  const callee = new Deno.UnsafeFnPointer(pointerTo(address) as Deno.PointerObject<typeof definition>, definition);
  return (...raw) => (callee.call as RawFunction)(...raw);
}

/** The pieces of IR with which a function passes its arguments on to `callee`, and returns what that gives. */
function forwarding({ parameters, result }: Shape, callee: string): { list: string[]; call: string; ret: string } {
  const list = parameters.map((carrier, i) => `${TYPES[carrier]} %a${i}`);
  const call = `call ${TYPES[result]} ${callee}(${list})`;
  if (result === "void") return { list, call, ret: "ret void" };
  return { list, call: `%result = ${call}`, ret: `ret ${TYPES[result]} %result` };
}

/** A gate takes the callee's address after the callee's arguments. It stays loaded, for all functions of its shape. */
function gateFor(shape: Shape): RawFunction {
  const key = `${shape.parameters} ${shape.result}`;
  if (gates.has(key)) return gates.get(key)!;
  const { list, call, ret } = forwarding(shape, "%callee");
  const source = `declare i32 @_setjmp(ptr) returns_twice
    define ${TYPES[shape.result]} @gate(${[...list, "ptr %callee"]}) {
      %buffer = alloca ${JUMP_BUFFER}, align 16
      %jumped = call i32 @_setjmp(ptr %buffer)
      %isBack = icmp ne i32 %jumped, 0
      br i1 %isBack, label %back, label %enter
    enter:
      store ptr %buffer, ptr @landing
      ${call}
      ${ret}
    back:
      store i64 1, ptr @abandoned
      ${ret.replace("%result", "poison")}
    }`;
  const image = loadWithWords(source);
  const gate = callable(image.addressOf("gate")!, { ...shape, parameters: [...shape.parameters, "pointer"] });
  gates.set(key, gate);
  return gate;
}

function rethrow(error: unknown): never {
  throw error;
}

/**
 * A native function as TypeScript calls it. `onError` gets the error that cut a call short. While nothing can call back,
 * no gate is needed.
 */
export function nativeFunction(
  address: number,
  shape: Shape,
  onError: (error: unknown) => void = rethrow,
): RawFunction {
  const callee = pointerTo(address);
  let direct: RawFunction | undefined;
  let gate: RawFunction | undefined;
  return (...raw) => {
    if (openCallbacks === 0) {
      direct ??= callable(address, shape);
      return direct(...raw);
    }
    gate ??= gateFor(shape);
    const { words } = shared!;
    const outer = words[LANDING];
    try {
      const result = gate(...raw, callee);
      if (words[ABANDONED] === 0n) return result;
    } finally {
      words[LANDING] = outer;
      words[ABANDONED] = 0n;
    }
    // Only a full stack keeps a callback from even starting.
    const { error } = thrown ?? { error: new RangeError("Maximum call stack size exceeded") };
    thrown = undefined;
    return onError(error);
  };
}

/** Calls a function whose arguments are all addresses or counts, and gives the word that it returns. */
export function callWithWords(address: number, ...words: (number | bigint)[]): bigint {
  const shape: Shape = { parameters: words.map(() => "i64"), result: "i64" };
  return nativeFunction(address, shape)(...words.map(BigInt)) as bigint;
}

/** No caller waits for this error, and the native code must not go on. */
function endProcess(error: unknown): void {
  console.error("Uncaught, in a callback that no call from TypeScript led to:", error);
  callAt(findSymbol("_exit"), UNCAUGHT_STATUS);
}

function guarded(work: RawFunction, result: Carrier): RawFunction {
  const { words } = sharedWords();
  const unused = result === "pointer" ? null : result === "i64" ? 0n : 0;
  return (...raw) => {
    // Native code that the callback enters without a gate must not jump over the callback.
    const landing = words[LANDING];
    words[LANDING] = 0n;
    try {
      const value = work(...raw);
      words[FINISHED] = 1n;
      return value;
    } catch (error) {
      if (landing === 0n) endProcess(error);
      thrown = { error };
      return unused;
    } finally {
      words[LANDING] = landing;
    }
  };
}

function stubFor(shape: Shape, number: number): string {
  const { list, call, ret } = forwarding(shape, `@callback${number}`);
  return `declare ${TYPES[shape.result]} @callback${number}(${list})
    define ${TYPES[shape.result]} @stub${number}(${list}) {
      ${call}
      %finished = load i64, ptr @finished
      store i64 0, ptr @finished
      %buffer = load ptr, ptr @landing
      %failed = icmp eq i64 %finished, 0
      %hasGate = icmp ne ptr %buffer, null
      %jumps = and i1 %failed, %hasGate
      br i1 %jumps, label %abandon, label %resume
    abandon:
      call void @_longjmp(ptr %buffer, i32 1)
      unreachable
    resume:
      ${ret}
    }\n`;
}

/** Functions of TypeScript's as native code calls them. */
export class Callbacks implements Disposable {
  readonly addresses: readonly number[];
  readonly #close: () => void;

  constructor(functions: readonly { readonly shape: Shape; readonly work: RawFunction }[]) {
    const callbacks = functions.map(({ shape, work }) =>
      new Deno.UnsafeCallback(shape as Deno.UnsafeCallbackDefinition, guarded(work, shape.result) as () => void)
    );
    const stubs = functions.map(({ shape }, i) => stubFor(shape, i)).join("");
    const image = loadWithWords(
      `declare void @_longjmp(ptr, i32)\n${stubs}`,
      Object.fromEntries(callbacks.map(({ pointer }, i) => [`callback${i}`, addressOf(pointer)])),
    );
    this.addresses = functions.map((_, i) => image.addressOf(`stub${i}`)!);
    openCallbacks++;
    this.#close = () => {
      openCallbacks--;
      image.free();
      for (const callback of callbacks) callback.close();
    };
  }

  [Symbol.dispose](): void {
    this.#close();
  }
}
