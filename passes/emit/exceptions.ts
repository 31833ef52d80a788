/**
 * The table that an Itanium personality routine reads to find a call's landing pad.
 *
 * It has three parts. Call sites map ranges of code to a pad and a first action; a call in no range
 * would end the program, so the calls between invokes get ranges without a pad. Actions are linked
 * lists of type numbers. Type information is indexed backward from a base, and filters lie after it.
 *
 * @module
 */

import type { GlobalFunction } from "../../core/ir/module.ts";
import type { LandingPad } from "../../core/machine/code.ts";
import { refuse } from "../../core/refusal.ts";
import type { LinkSymbol } from "../../core/symbol.ts";
import type { FunctionNames } from "./names.ts";

/** DWARF's encodings of pointers and numbers. */
export const PC_RELATIVE = 0x10, RELATIVE = 0x1b, RELATIVE_INDIRECT = 0x9b;
const ULEB = 0x01, OMITTED = 0xff;

/** A run of code between two labels. */
export interface CallRange {
  readonly start: string;
  readonly end: string;
  readonly landing: { readonly label: string; readonly pad: LandingPad } | undefined;
}

/** Names a word that holds the symbol's address, so that the table itself needs no relocation at load time. */
export type PointerTo = (symbol: LinkSymbol) => string;

export function personalityOf({ personality, position }: GlobalFunction): LinkSymbol {
  return personality?.kind === "global"
    ? personality.global
    : refuse("Cannot compile landing pads: the function's personality must name a function", position);
}

function unsignedBytes(value: number): number {
  return Math.ceil((32 - Math.clz32(value)) / 7) || 1;
}

function signedBytes(value: number): number {
  return unsignedBytes((value < 0 ? ~value : value) * 2);
}

class Actions {
  actions = "";
  filters = "";
  #actionBytes = 0;
  #filterBytes = 0;
  readonly #starts = new Map<string, number>([["", 0]]);
  readonly #filterNumbers = new Map<string, number>();

  /** One more than the offset of the pad's first action, or 0 for a plain clean-up. */
  startOf({ clauses, cleanup }: LandingPad): number {
    const selectors = clauses.map(({ kind, types }) => kind === "catch" ? types[0] : this.#filter(types));
    if (cleanup && selectors.length) selectors.push(0);
    const key = selectors.join();
    if (!this.#starts.has(key)) {
      this.#starts.set(key, this.#actionBytes + 1);
      selectors.forEach((selector, i) => {
        this.actions += `\t.sleb128\t${selector}\n\t.byte\t${i + 1 < selectors.length ? 1 : 0}\n`;
        this.#actionBytes += signedBytes(selector) + 1;
      });
    }
    return this.#starts.get(key)!;
  }

  #filter(types: readonly number[]): number {
    const key = types.join();
    if (!this.#filterNumbers.has(key)) {
      this.#filterNumbers.set(key, -1 - this.#filterBytes);
      for (const type of [...types, 0]) {
        this.filters += `\t.uleb128\t${type}\n`;
        this.#filterBytes += unsignedBytes(type);
      }
    }
    return this.#filterNumbers.get(key)!;
  }
}

/** At least one range has a pad. */
export function exceptionTable(
  names: FunctionNames,
  ranges: readonly CallRange[],
  pointerTo: PointerTo,
): string {
  const actions = new Actions(), entry = names.start, label = names.label("E", 0);
  const sites = ranges.map(({ start, end, landing }) =>
    [
      `${start}-${entry}`,
      `${end}-${start}`,
      landing ? `${landing.label}-${entry}` : 0,
      landing ? actions.startOf(landing.pad) : 0,
    ]
      .map((field) => `\t.uleb128\t${field}\n`).join("")
  );
  const { typeInfos } = ranges.find(({ landing }) => landing)!.landing!.pad;
  const types = typeInfos.map((info) => `\t.4byte\t${info ? `${pointerTo(info)}-.` : 0}\n`).reverse();
  const base = actions.actions ? `${RELATIVE_INDIRECT}\n\t.uleb128\t${label}_types-${label}_header` : OMITTED;
  return `${names.exceptions}:\n\t.byte\t${OMITTED}\n\t.byte\t${base}\n${label}_header:\n` +
    `\t.byte\t${ULEB}\n\t.uleb128\t${label}_actions-${label}_sites\n${label}_sites:\n${sites.join("")}` +
    `${label}_actions:\n${actions.actions}${types.join("")}${label}_types:\n${actions.filters}`;
}
