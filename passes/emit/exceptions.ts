/**
 * The language-specific data area (LSDA): the table that an Itanium personality routine reads to find a call's landing
 * pad.
 *
 * It has three parts. Call sites map ranges of code to a pad and a first action; a call in no range
 * would end the program, so the calls between invokes get ranges without a pad. Actions are linked
 * lists of type numbers. Type information is indexed backward from a base, and filters lie after it.
 * ARM's filters hold the types themselves, a word each, where others hold their numbers.
 *
 * @module
 */

import type { GlobalFunction } from "../../core/ir/module.ts";
import type { LandingPad } from "../../core/machine/code.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import { type Address, HERE, type Writer } from "../../core/object/writer.ts";
import { signedLeb, unsignedLeb } from "../../core/support/leb128.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { FunctionNames } from "./names.ts";

/** DWARF's encoding of a pointer as its distance, in as many bytes as an address has. */
export const PC_RELATIVE = 0x10;
/** DWARF's encoding of a pointer as its distance, in four bytes. */
export const RELATIVE = 0x1b;
/** DWARF's encoding of a pointer as the distance, in four bytes, to a word that holds it. */
export const RELATIVE_INDIRECT = 0x9b;
const ULEB = 0x01;
const WORD = 0x03;
const ARM_TYPES = 0x90;
const OMITTED = 0xff;

/** A run of code between two labels. */
export interface CallRange {
  readonly start: string;
  readonly end: string;
  readonly landing: { readonly block: number; readonly label: string; readonly pad: LandingPad } | undefined;
}

/** Gives a word that holds the symbol's address, so that the table itself needs no relocation at load time. */
export type PointerTo = (symbol: LinkSymbol) => Address;

export function personalityOf({ personality, position }: GlobalFunction): LinkSymbol {
  return personality?.kind === "global"
    ? personality.global
    : refuse("Cannot compile landing pads: the function's personality must name a function", position);
}

class Actions {
  readonly actions: number[] = [];
  readonly filters: number[] = [];
  readonly #starts = new Map<string, number>();
  readonly #filterNumbers = new Map<string, number>();

  constructor(private readonly encode: (type: number) => readonly number[]) {}

  /** One more than the offset of the pad's first action, or 0 for a plain clean-up. */
  startOf({ clauses, cleanup }: LandingPad): number {
    if (clauses.length === 0) return 0;
    const selectors = clauses.map(({ kind, types }) => kind === "catch" ? types[0] : this.#filter(types));
    if (cleanup) selectors.push(0);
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
      for (const type of [...types, 0]) this.filters.push(...this.encode(type));
    }
    return this.#filterNumbers.get(key)!;
  }
}

/** At least one range has a pad. */
export function writeLsda(
  out: Writer,
  names: FunctionNames,
  ranges: readonly CallRange[],
  pointerTo: PointerTo,
): void {
  const { typeWord, hasLinkerRelaxation } = names.format;
  const table = new Actions(typeWord ? (type) => [type] : unsignedLeb);
  const firstActions = ranges.map(({ landing }) => landing ? table.startOf(landing.pad) : 0);
  const [header, sites, actions, types] = [1, 2, 3, 4].map((part) => names.label("E", part));
  const inCode = (from: string, to: string): void =>
    hasLinkerRelaxation ? out.address(4, { plus: to, minus: from }) : out.distance(from, to);
  function writeType(info: LinkSymbol | undefined): void {
    if (!info) out.zeros(4);
    else if (typeWord) typeWord(out, names.symbol(info));
    else out.address(4, { ...pointerTo(info), minus: HERE });
  }

  // An assembler that lets the linker shorten code works out no LEB128 distance at all, but these two are then known.
  const { typeInfos } = ranges.find(({ landing }) => landing)!.landing!.pad;
  const siteBytes = firstActions.reduce((sum, action) => sum + 12 + unsignedLeb(action).length, 0);
  const toTypes = 1 + unsignedLeb(siteBytes).length + siteBytes + table.actions.length + 4 * typeInfos.length;
  const inTable = (from: string, to: string, known: number): void =>
    hasLinkerRelaxation ? out.bytes(unsignedLeb(known)) : out.distance(from, to);

  out.label(names.lsda);
  out.bytes([OMITTED, table.actions.length === 0 ? OMITTED : typeWord ? ARM_TYPES : RELATIVE_INDIRECT]);
  if (table.actions.length) inTable(header, types, toTypes);
  out.label(header);
  out.bytes([hasLinkerRelaxation ? WORD : ULEB]);
  inTable(sites, actions, siteBytes);

  out.label(sites);
  ranges.forEach(({ start, end, landing }, i) => {
    inCode(names.start, start);
    inCode(start, end);
    if (landing) inCode(names.start, landing.label);
    else out.zeros(hasLinkerRelaxation ? 4 : 1);
    out.bytes(unsignedLeb(firstActions[i]));
  });

  out.label(actions);
  out.bytes(table.actions);
  if (typeWord) out.align(4);
  typeInfos.toReversed().forEach(writeType);
  out.label(types);
  if (typeWord) table.filters.forEach((type) => writeType(typeInfos[type - 1]));
  else out.bytes(table.filters);
}
