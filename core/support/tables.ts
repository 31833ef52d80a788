/**
 * Tables and lists that are cheap to make, for phases that need dozens for each function.
 *
 * A typed array of its own costs a call to the system's allocator, and another when it is collected. Small
 * tables are therefore cut from a larger buffer. No part is handed out twice, so each is as private as a new one.
 *
 * @module
 */

/** A table in a snapshot. Snapshots share such tables, and no typed array can be frozen, so only this type guards them. */
export type ReadonlyTable = Readonly<Int32Array>;

const BUFFER_BYTES = 1 << 16;
const LARGEST_CUT = BUFFER_BYTES / 4;
/** Below this, a loop beats the call. */
const SHORTEST_FILL = 48;
/** Once `new Array` has made a much longer list than this, V8 stops inlining it at that place. */
const LONGEST_INLINE = 8192;

let buffer = new ArrayBuffer(0);
let taken = BUFFER_BYTES;

/** Gives an offset in `buffer`, which it may replace. */
function cut(bytes: number): number {
  if (taken + bytes >= BUFFER_BYTES) {
    buffer = new ArrayBuffer(BUFFER_BYTES);
    taken = 0;
  }
  const offset = taken;
  taken += bytes + 7 & ~7;
  return offset;
}

export function intTable(length: number, initial = 0): Int32Array {
  const offset = 4 * length > LARGEST_CUT ? -1 : cut(4 * length);
  const table = offset < 0 ? new Int32Array(length) : new Int32Array(buffer, offset, length);
  if (initial === 0) return table;
  if (length > SHORTEST_FILL) return table.fill(initial);
  for (let i = 0; i < length; i++) table[i] = initial;
  return table;
}

export function floatTable(length: number): Float64Array {
  const offset = 8 * length > LARGEST_CUT ? -1 : cut(8 * length);
  return offset < 0 ? new Float64Array(length) : new Float64Array(buffer, offset, length);
}

/**
 * A list for objects, whose places read as `undefined` until they are set. Pushing onto an empty list makes
 * room for seventeen, which most never need; and lists that are all made here look alike to V8.
 */
export function listOf<T>(length: number): T[] {
  if (length <= LONGEST_INLINE) return new Array<T>(length);
  const list = listOf<T>(0);
  list.length = length;
  return list;
}

/** The empty list, as `listOf` makes it once it has seen objects. */
export const NO_ITEMS: readonly never[] = Object.assign(listOf<unknown>(1), [null], { length: 0 }) as never[];

/**
 * A copy of some items that looks to V8 as a list from `listOf` does. Literals, `filter`, `with` and a `slice` with
 * bounds give other kinds, and optimized code is thrown away when it first meets one.
 */
export function listFrom<T>(items: readonly T[], start = 0, end: number = items.length): T[] {
  const list = listOf<T>(end - start);
  for (let i = start; i < end; i++) list[i - start] = items[i];
  return list;
}

/** `listFrom` for items that are spelled out. */
export function listWith<T>(...items: T[]): T[] {
  return listFrom(items);
}

/** Appends an item to the list at `index`, which is made if it is not there yet. */
export function pushAt<T>(lists: (T[] | undefined)[], index: number, item: T): void {
  const list = lists[index];
  if (list === undefined) lists[index] = [item];
  else list.push(item);
}
