/**
 * Which lines of IR belong together, through what became of them.
 *
 * @module
 */

import type { TraceFate } from "../../../api/trace/steps.ts";

export class Relatives {
  readonly #fates: ReadonlyMap<number, TraceFate>;
  /** By line: those that went into it. */
  readonly #absorbed = new Map<number, number[]>();

  constructor(fates: readonly TraceFate[]) {
    this.#fates = new Map(fates.map((fate) => [fate.line, fate]));
    for (const { line, into } of fates) {
      for (const heir of into) this.#absorbed.set(heir, this.#absorbed.get(heir) ?? []).get(heir)!.push(line);
    }
  }

  fateOf(line: number): TraceFate | undefined {
    return this.#fates.get(line);
  }

  /** The lines, and those that took over their work. */
  withHeirs(lines: Iterable<number>): Set<number> {
    const found = new Set(lines);
    for (const line of found) for (const heir of this.#fates.get(line)?.into ?? []) found.add(heir);
    return found;
  }

  /** The lines, and those whose work they took over. */
  withAbsorbed(lines: Iterable<number>): Set<number> {
    const found = new Set(lines);
    for (const line of found) for (const each of this.#absorbed.get(line) ?? []) found.add(each);
    return found;
  }

  /** In a few words. */
  static describe({ cause, into }: TraceFate): string {
    if (into.length === 0) return `removed by ${cause}`;
    const lines = into.toSorted((a, b) => a - b);
    return `${cause} → line${lines.length > 1 ? "s" : ""} ${lines.slice(0, 4).join(", ")}${
      lines.length > 4 ? ", …" : ""
    }`;
  }
}
