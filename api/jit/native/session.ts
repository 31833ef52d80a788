/**
 * A session of the native JIT. Each module is an image of its own, whose shared functions are all reached by their
 * entries.
 *
 * @module
 */

import type { Global } from "../../../core/ir/module.ts";
import { locateIn } from "../../../core/ir/source.ts";
import { E, pipe } from "../../../core/support/deps.ts";
import type { Result } from "../../../core/support/diagnostic.ts";
import type { Source } from "../../../core/support/exported.ts";
import { attempt } from "../../../core/support/refusal.ts";
import { isEmitted } from "../../../passes/emit/globals.ts";
import { openSource } from "../../sources.ts";
import { outerName } from "../crossing.ts";
import { Helpers } from "../memory/helpers.ts";
import { type Definition, hasEntry, isShared, Names } from "../names.ts";
import { type Functions, type JitOptions, type LoadedModule, mergedOptions, type Session } from "../program.ts";
import { Entries } from "./entries.ts";
import type { NativeJitOptions } from "./jit.ts";
import { borderOf, checkHost, type Compiled, compileForLoading, Loaded } from "./loaded.ts";
import { Image } from "./loader.ts";
import { symbolNameOf } from "./object.ts";
import { Runtime } from "./runtime.ts";
import { nativeSpace } from "./space.ts";
import { pointerTo } from "./system.ts";

class OpenSession extends Helpers<object> implements Session<object> {
  readonly #runtime: Runtime;
  readonly #entries: Entries;
  readonly #names = new Names(({ signature: { type } }) => !type.variadic || type.parameters.length > 0);

  constructor(runtime: Runtime, private readonly options: NativeJitOptions) {
    super(nativeSpace(() => runtime.checkRunning()));
    this.#runtime = runtime;
    this.#entries = runtime.kept.use(new Entries());
  }

  get functions(): Functions {
    return this.#names.functions;
  }

  addressOf(name: string): object | undefined {
    this.#runtime.checkRunning();
    const known = this.#names.find(name);
    return known && !known.global.threadLocal ? pointerTo(known.address) : undefined;
  }

  #isKnown(global: Global): boolean {
    return this.#names.find(outerName(global)) !== undefined;
  }

  #load(compiled: Compiled, options: NativeJitOptions): Loaded {
    const { unit, object } = compiled;
    const border = borderOf(compiled, this.#runtime);
    const defined = this.#names.definedBy(unit.module, border);
    const fresh = defined.filter((global) => hasEntry(global) && !this.#isKnown(global));
    const interposed = unit.module.globals.filter((global) =>
      isShared(global) && isEmitted(global) && !global.threadLocal && (hasEntry(global) || this.#isKnown(global))
    );
    const image = new Image(object, new Set(interposed.map((global) => symbolNameOf(global))));
    const entries = new Map(fresh.map((global) => [outerName(global), this.#entries.take()]));
    const places = (name: string): number | undefined => entries.get(name) ?? this.#names.find(name)?.address;
    const loaded = new Loaded(this.#runtime, unit, border, image, options, places);
    try {
      loaded.link();
    } catch (error) {
      image.free();
      for (const entry of entries.values()) this.#entries.giveBack(entry);
      throw error;
    }
    this.#runtime.kept.defer(() => image.free());
    const definitions = defined.map((global): Definition => {
      const [address, code] = [loaded.placeOf(global)!, image.addressOf(symbolNameOf(global))!];
      return { global, address, install: hasEntry(global) ? () => this.#entries.aim(address, code) : undefined };
    });
    const pages = this.#entries.pagesOf(definitions.filter(({ install }) => install).map(({ address }) => address));
    this.#names.publish(definitions, loaded.functions, () => loaded.start(pages));
    return loaded;
  }

  add<Exports = Functions>(module: Source, own?: JitOptions): Result<LoadedModule<Exports, object>> {
    this.#runtime.checkRunning();
    const source = openSource(module);
    const options = mergedOptions(this.options, own);
    return pipe(
      compileForLoading(this.#names.interposable(source), options, (global) => this.#isKnown(global)),
      E.chain((compiled) => attempt(() => this.#load(compiled, options))),
      E.bimap(
        (refusal) => locateIn(source, refusal, options.fileName),
        (loaded) => loaded as LoadedModule<Functions, object> as LoadedModule<Exports, object>,
      ),
    );
  }

  [Symbol.dispose](): void {
    this.#runtime.dispose();
  }
}

/**
 * Opens a session of modules that run on this machine. It throws unless this is Deno on Linux, with `--allow-ffi`.
 *
 * @example Sharing a variable
 * ```ts
 * import assert from "node:assert/strict";
 * import { jitSession, unwrap } from "../../../mod.ts";
 *
 * using session = jitSession();
 * unwrap(session.add("@x = global i32 5"));
 * unwrap(session.add("@x = external global i32  define i32 @get() { %x = load i32, ptr @x  ret i32 %x }"));
 * assert.equal(session.functions.get(), 5);
 * ```
 */
export function jitSession(options: NativeJitOptions = {}): Session<object> {
  checkHost();
  return new OpenSession(new Runtime(), options);
}
