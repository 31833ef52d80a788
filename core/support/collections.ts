/**
 * Grouping, and operations on sets. Node 20 lacks the language's own.
 *
 * @module
 */

/** The items that have each key, as `Map.groupBy` gives them: keys and items both keep their order. */
export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item, index: number) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  let index = 0;
  for (const item of items) {
    const key = keyOf(item, index++);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The members of `set` that `other` lacks, in their order. */
export function difference<T>(set: ReadonlySet<T>, other: Pick<ReadonlySet<T>, "has">): Set<T> {
  return new Set([...set].filter((member) => !other.has(member)));
}
