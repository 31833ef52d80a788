/**
 * Parts of the compiler that are loaded only if a compile needs them: a machine, a path through the pipeline, an encoder.
 *
 * Compiling is synchronous and loading is not. So code that reaches for a missing part throws, and `whenLoaded` loads
 * the part and runs that code again, which is safe because phases are pure. `mod.ts` supplies every part up front, so
 * that its functions never meet a missing one.
 *
 * @module
 */

/** What reaching for a missing part throws. Nothing outside this file may catch it. */
export class NotLoaded extends Error {
  constructor(readonly part: Part<unknown>) {
    super("Cannot use a part of seldag that is not loaded: import mod.ts, which loads them all");
  }
}

/** A rare part is one that most modules do without, so that it is not worth loading in advance. */
export type Demand = "common" | "rare";

/** A module that is imported when it is first needed. */
export class Part<Exports> {
  #exports: Exports | undefined;

  constructor(private readonly importIt: () => Promise<Exports>, readonly demand: Demand = "common") {}

  get isLoaded(): boolean {
    return this.#exports !== undefined;
  }

  /** Throws `NotLoaded` if the part is missing. */
  get(): Exports {
    if (this.#exports === undefined) throw new NotLoaded(this);
    return this.#exports;
  }

  async load(): Promise<void> {
    this.#exports ??= await this.importIt();
  }

  /** For whoever has imported the module already. */
  supply(exports: Exports): void {
    this.#exports = exports;
  }
}

const declared: Part<unknown>[] = [];

/** The parts that the modules loaded so far have declared. */
export const DECLARED_PARTS: readonly Part<unknown>[] = declared;

/** Declares a part that the declaring module may come to need. */
export function onDemand<Exports>(importIt: () => Promise<Exports>, demand?: Demand): Part<Exports> {
  const part = new Part(importIt, demand);
  declared.push(part);
  return part;
}

/** Loads all that the loaded code may need, for work that cannot be run again. A part may declare further ones. */
export async function loadDeclaredParts(): Promise<void> {
  for (const part of declared) await part.load();
}

/** Loads what the loaded code is likely to need, for work that is slow to run again. */
export async function loadCommonParts(): Promise<void> {
  for (const part of declared) if (part.demand === "common") await part.load();
}

/** Runs `work`, and again after loading each part that it misses. */
export async function whenLoaded<Result>(work: () => Result): Promise<Result> {
  while (true) {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof NotLoaded)) throw error;
      await error.part.load();
    }
  }
}

/** Runs `work`, or gives `undefined` if it misses a part, for whoever can leave the work to `whenLoaded`. */
export function unlessPartMissing<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof NotLoaded) return undefined;
    throw error;
  }
}
