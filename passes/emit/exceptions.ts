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
import { signedLeb, unsignedLeb } from "../../core/leb128.ts";
import type { LandingPad } from "../../core/machine/code.ts";
import { refuse } from "../../core/refusal.ts";
import type { LinkSymbol } from "../../core/symbol.ts";
import { HERE, type Writer } from "../../core/writer.ts";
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

class Actions {
  readonly actions: number[] = [];
  readonly filters: number[] = [];
  readonly #starts = new Map<string, number>([["", 0]]);
  readonly #filterNumbers = new Map<string, number>();

  /** One more than the offset of the pad's first action, or 0 for a plain clean-up. */
  startOf({ clauses, cleanup }: LandingPad): number {
    const selectors = clauses.map(({ kind, types }) => kind === "catch" ? types[0] : this.#filter(types));
    if (cleanup && selectors.length) selectors.push(0);
    const key = selectors.join();
    if (!this.#starts.has(key)) {
      this.#starts.set(key, this.actions.length + 1);
      selectors.forEach((selector, i) => this.actions.push(...signedLeb(selector), i + 1 < selectors.length ? 1 : 0));
    }
    return this.#starts.get(key)!;
  }

  #filter(types: readonly number[]): number {
    const key = types.join();
    if (!this.#filterNumbers.has(key)) {
      this.#filterNumbers.set(key, -1 - this.filters.length);
      for (const type of [...types, 0]) this.filters.push(...unsignedLeb(type));
    }
    return this.#filterNumbers.get(key)!;
  }
}

/** At least one range has a pad. */
export function writeExceptionTable(
  out: Writer,
  names: FunctionNames,
  ranges: readonly CallRange[],
  pointerTo: PointerTo,
): void {
  const table = new Actions(), firstActions = ranges.map(({ landing }) => landing ? table.startOf(landing.pad) : 0);
  const [header, sites, actions, types] = [1, 2, 3, 4].map((part) => names.label("E", part));

  out.label(names.exceptions);
  out.bytes([OMITTED, table.actions.length ? RELATIVE_INDIRECT : OMITTED]);
  if (table.actions.length) out.distance(header, types);
  out.label(header);
  out.bytes([ULEB]);
  out.distance(sites, actions);

  out.label(sites);
  ranges.forEach(({ start, end, landing }, i) => {
    out.distance(names.start, start);
    out.distance(start, end);
    if (landing) out.distance(names.start, landing.label);
    out.bytes(landing ? unsignedLeb(firstActions[i]) : [0, 0]);
  });

  out.label(actions);
  out.bytes(table.actions);
  for (const info of ranges.find(({ landing }) => landing)!.landing!.pad.typeInfos.toReversed()) {
    if (info) out.address(4, { plus: pointerTo(info), minus: HERE });
    else out.zeros(4);
  }
  out.label(types);
  out.bytes(table.filters);
}
