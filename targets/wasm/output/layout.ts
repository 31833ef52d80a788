/**
 * Lays out a finished module's memory.
 *
 * It starts with the stack, so that an overflow traps. The variables follow, those with only zeros last, and then the
 * heap. Those of a named section lie together, between its `__start_` and `__stop_` symbols. With threads, a flag and
 * the first thread's block of variables lie just before the heap.
 *
 * @module
 */

import { alignUp } from "../../../core/support/bits.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { STACK_ALIGN } from "../abi.ts";
import { filled } from "./binary.ts";
import type { Program } from "./program.ts";
import type { Gap } from "./routine.ts";
import type { Segment } from "./segments.ts";
import type { WasmSymbol } from "./symbol.ts";

export const STACK_BYTES = 8 << 20;
export const MEMORY_LIMIT = 2 ** 31;
export const MOST_PAGES = 2 ** 16;
const FLAG_BYTES = 4;

/** Variables that lie one after another. */
export interface Area {
  readonly addresses: ReadonlyMap<WasmSymbol, number>;
  /** The addresses that a linker would give names to. */
  readonly bounds: ReadonlyMap<string, number>;
  readonly align: number;
  readonly start: number;
  /** Of the variables that are not all zeros, and of all. */
  readonly filledEnd: number;
  readonly end: number;
}

export interface Layout extends Pick<Area, "addresses" | "bounds"> {
  readonly common: Area;
  /** Its addresses count from the start of a thread's block. */
  readonly perThread: Area;
  /** With threads: the word that says whether memory has been filled, and the first thread's block. */
  readonly flag: number;
  readonly firstBlock: number;
  readonly heap: number;
}

type Member = readonly [WasmSymbol, Segment];

function mostAlign(members: readonly Member[]): number {
  return members.reduce((most, [, { align }]) => Math.max(most, align), 1);
}

function areaOf(variables: readonly Member[], start: number, limit: number): Area {
  const addresses = new Map<WasmSymbol, number>();
  let end = start;
  let filledEnd = end;
  const bounds = new Map<string, number>();
  const sections = Array.from(
    groupBy(variables, ([, { name }]) => name),
    ([name, members]) => ({ name, members, isBlank: members.every(([, { bytes }]) => bytes.length === 0) }),
  );
  for (const { name, members } of sections.sort((a, b) => Number(a.isBlank) - Number(b.isBlank))) {
    end = alignUp(end, mostAlign(members));
    bounds.set(`__start_${name}`, end);
    for (const [symbol, { align, size, bytes }] of members) {
      end = alignUp(end, align);
      addresses.set(symbol, end);
      if (bytes.length > 0) filledEnd = end + bytes.length;
      end += size;
      if (end > limit) refuse("Cannot lay out this variable: together they take over 2 GB", symbol.position);
    }
    bounds.set(`__stop_${name}`, end);
  }
  return { addresses, bounds, align: mostAlign(variables), start, filledEnd, end };
}

/** The variables lie from `start` on. */
export function layOut({ variables, aliases, hasThreads }: Program<Uint8Array>, start = STACK_BYTES): Layout {
  const common = areaOf([...variables].filter(([symbol]) => !symbol.isThreadLocal), start, MEMORY_LIMIT);
  const perThread = areaOf([...variables].filter(([symbol]) => symbol.isThreadLocal), 0, MEMORY_LIMIT - common.end);
  const addresses = new Map([...common.addresses, ...perThread.addresses]);
  for (const { symbol, target, offset } of aliases.values()) {
    if (!symbol.type) addresses.set(symbol, addresses.get(target)! + offset);
  }
  const flag = alignUp(common.end, FLAG_BYTES);
  const firstBlock = alignUp(flag + FLAG_BYTES, perThread.align);
  const heap = alignUp(hasThreads ? firstBlock + perThread.end : common.end, STACK_ALIGN);
  return { addresses, bounds: common.bounds, common, perThread, flag, firstBlock, heap };
}

/** The area's first bytes, after which it has only zeros. */
export function imageOf({ variables }: Program<Uint8Array>, area: Area, valueOf: (gap: Gap) => number): Uint8Array {
  const image = new Uint8Array(area.filledEnd - area.start);
  for (const [symbol, address] of area.addresses) {
    const { bytes, gaps } = variables.get(symbol)!;
    if (bytes.length > 0) image.set(filled(bytes, gaps, valueOf), address - area.start);
  }
  return image;
}
