/**
 * The cache of compiled functions. A function's code depends only on what its key describes, so it can be kept.
 *
 * @module
 */

import type { GlobalFunction } from "../../core/ir/module.ts";
import type { ModuleSource } from "../../core/ir/source.ts";
import { E } from "../../core/support/deps.ts";
import { attempt } from "../../core/support/refusal.ts";
import type { CompileOptions, FileType } from "../../core/target/options.ts";
import type { FunctionOutput, Unit } from "../../core/target/target.ts";
import { emittedFunctions } from "../../passes/emit/globals.ts";
import { isWatched } from "../unit.ts";
import { keysFor } from "./keys.ts";
import { Store } from "./store.ts";

/** The options of `compile`. */
export interface CachingOptions<Type extends FileType = FileType> extends CompileOptions<Type> {
  /** Functions that it holds are not compiled again, and the others are added to it. */
  readonly cache?: CompileCache;
}

const stores = new WeakMap<CompileCache, Store>();

/**
 * Keeps compiled functions between calls, for a watch mode or a REPL. It never changes the output.
 *
 * @example Compiling only what changed
 * ```ts
 * import assert from "node:assert/strict";
 * import { compile, CompileCache } from "../../mod.ts";
 *
 * const cache = new CompileCache();
 * compile("define i8 @f() { ret i8 1 }  define i8 @g() { ret i8 2 }", { cache });
 * compile("define i8 @f() { ret i8 1 }  define i8 @g() { ret i8 3 }", { cache });
 * assert.deepEqual([cache.hits, cache.misses], [1, 3]);
 * ```
 */
export class CompileCache {
  /** Past `maxBytes`, 128 MiB by default, it forgets what was used longest ago. */
  constructor({ maxBytes = 128 * 2 ** 20 }: { readonly maxBytes?: number } = {}) {
    if (!(maxBytes >= 0)) throw new RangeError(`Cannot make a cache of ${maxBytes} bytes`);
    stores.set(this, new Store(maxBytes));
  }

  /** About how much it holds, counting a character as a byte. */
  get bytes(): number {
    return stores.get(this)!.bytes;
  }

  /** How many functions it has supplied. */
  get hits(): number {
    return stores.get(this)!.hits;
  }

  /** How many functions it has been asked for and lacked. */
  get misses(): number {
    return stores.get(this)!.misses;
  }
}

/** What a cache has for one module. */
export interface Recollection {
  /** By index. */
  readonly outputs: ReadonlyMap<number, FunctionOutput>;
  /** Offers it a function's output, and gives that back. */
  readonly keep: (owner: GlobalFunction, output: FunctionOutput) => FunctionOutput;
}

const NOTHING: Recollection = { outputs: new Map(), keep: (_, output) => output };

export function recall(cache: CompileCache | undefined, source: ModuleSource, unit: Unit): Recollection {
  if (cache === undefined || isWatched(unit.options)) return NOTHING;
  const store = stores.get(cache)!;
  const keyOf = keysFor(source, unit, store);
  const outputs = new Map<number, FunctionOutput>();
  const lacking = new Map<GlobalFunction, string>();
  for (const owner of emittedFunctions(unit.module)) {
    // Compiling it will say what is wrong.
    const key = attempt(() => keyOf(owner));
    const output = E.isRight(key) ? store.find(key.right)?.output : undefined;
    if (output !== undefined) outputs.set(owner.index, output);
    else if (E.isRight(key)) lacking.set(owner, key.right);
    store[output === undefined ? "misses" : "hits"]++;
  }
  return {
    outputs,
    keep(owner: GlobalFunction, output: FunctionOutput): FunctionOutput {
      if (lacking.has(owner)) store.add(lacking.get(owner)!, output);
      return output;
    },
  };
}
