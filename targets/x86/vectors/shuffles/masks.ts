/**
 * The masks of shuffles.
 *
 * @module
 */

/** For each lane, its index in the two sources, or `ANY` or `ZERO`. Its length gives the lanes' width. */
export type Mask = readonly number[];

export const ANY = -1;
export const ZERO = -2;

/** The same shuffle over lanes of twice the width, if it keeps them whole. */
export function widened(mask: Mask): Mask | undefined {
  const wider: number[] = [];
  for (let lane = 0; lane < mask.length; lane += 2) {
    const low = mask[lane];
    const high = mask[lane + 1];
    const index = low < 0 && high < 0 ? Math.min(low, high) : Math.max(low, high) >> 1;
    if (index >= 0 && (low !== ANY && low !== index * 2 || high !== ANY && high !== index * 2 + 1)) return undefined;
    wider.push(index);
  }
  return wider;
}

/** Over the widest lanes that can express it, but no fewer than two. */
export function widest(mask: Mask): Mask {
  const wider = mask.length > 2 ? widened(mask) : undefined;
  return wider ? widest(wider) : mask;
}

/** The same shuffle over `count` narrower lanes. */
export function narrowed(mask: Mask, count = mask.length * 2): Mask {
  const ratio = count / mask.length;
  if (ratio === 1) return mask;
  const parts: number[] = [];
  for (const index of mask) {
    for (let part = 0; part < ratio; part++) parts.push(index < 0 ? index : index * ratio + part);
  }
  return parts;
}

/** Four indices as an instruction's immediate. */
export function selector(indices: Mask): number {
  return indices.reduce((bits, index, lane) => bits | ((index < 0 ? lane : index) & 3) << lane * 2, 0);
}

/** Whether each lane that matters is the one on offer. */
export function matches(mask: Mask, offer: (lane: number) => number): boolean {
  return mask.every((index, lane) => index === ANY || index === offer(lane));
}

/** Which source an index is in; or the index itself, for `ANY` and `ZERO`. */
export function sideOf(index: number, count: number): number {
  return index < 0 ? index : Number(index >= count);
}

export function reads(mask: Mask, side: number): boolean {
  return mask.some((index) => sideOf(index, mask.length) === side);
}

/** The lanes that come from one source, as a mask over it alone. */
export function partFrom(mask: Mask, side: number, otherwise = ANY): Mask {
  const count = mask.length;
  return mask.map((index) => index === ANY ? ANY : sideOf(index, count) === side ? index % count : otherwise);
}

/** With the sources exchanged. */
export function commuted(mask: Mask): Mask {
  return mask.map((index) => index < 0 ? index : index ^ mask.length);
}

/** The mask that leaves each lane in its place, and takes it from the same source. */
export function inPlace(mask: Mask): Mask {
  return mask.map((index, lane) => index < 0 ? index : index & mask.length | lane);
}

/** What must still be done to the result of `done` to get `mask`, if it has all the lanes. */
export function remaining(mask: Mask, done: Mask): Mask | undefined {
  const rest = mask.map((index, lane) => {
    if (index < 0) return index;
    if (done[lane] === index) return lane;
    // Of two copies, the one that keeps a wider lane whole is the better.
    const alike = done.findIndex((each, place) => each === index && (place & 1) === (lane & 1));
    return alike >= 0 ? alike : done.includes(index) ? done.indexOf(index) : NaN;
  });
  return rest.includes(NaN) ? undefined : rest;
}

export function distinct(indices: Mask): number[] {
  return indices.filter((index, place) => index >= 0 && indices.indexOf(index) === place);
}
