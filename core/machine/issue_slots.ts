/**
 * The slots of a machine that issues several instructions at once.
 *
 * @module
 */

/**
 * Gives each mask a slot of its own, or `undefined` if that cannot be done. Earlier masks get the higher slots where
 * there is a choice. This is bipartite matching by backtracking, which suits the few slots that a machine has.
 */
export function assignSlots(masks: readonly number[]): number[] | undefined {
  const slots: number[] = [];
  function assignFrom(index: number, taken: number): boolean {
    if (index === masks.length) return true;
    for (let free = masks[index] & ~taken; free !== 0; free ^= 1 << slots[index]) {
      slots[index] = 31 - Math.clz32(free);
      if (assignFrom(index + 1, taken | 1 << slots[index])) return true;
    }
    return false;
  }
  return assignFrom(0, 0) ? slots : undefined;
}
