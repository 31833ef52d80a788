/**
 * Tells what a phase changed.
 *
 * A node is rebuilt whenever one of its operands is, and an instruction whenever a register is, so identity alone would
 * call nearly everything new. What is not the very same object is therefore paired, in order, with something that had the
 * same key: the same operation, for the same place in the source.
 *
 * @module
 */

import { groupBy } from "../../core/support/collections.ts";
import type { TraceBlock, TraceItem } from "./steps.ts";

/** Gives ids to one snapshot after another. */
export class Numbering<Subject extends object> {
  #ids = new Map<Subject, number>();

  constructor(private readonly keyOf: (subject: Subject) => string, private readonly newId: () => number) {}

  next(subjects: readonly Subject[]): ReadonlyMap<Subject, number> {
    const earlier = this.#ids;
    const present = new Set(subjects);
    const spare = groupBy([...earlier.keys()].filter((each) => !present.has(each)).reverse(), this.keyOf);
    const idOf = (subject: Subject): number =>
      earlier.get(subject) ?? earlier.get(spare.get(this.keyOf(subject))?.pop()!) ?? this.newId();
    this.#ids = new Map([...present].map((subject) => [subject, idOf(subject)]));
    return this.#ids;
  }
}

export type Explain = (item: TraceItem, change: "added" | "removed") => string | undefined;

/** `after`, with what is new marked, and with what is gone put back behind whatever it followed. */
export function withChanges(
  before: readonly TraceBlock[],
  after: readonly TraceBlock[],
  explain: Explain,
): TraceBlock[] {
  const [old, kept] = [before, after].map((blocks) =>
    new Set(blocks.flatMap(({ items }) => items.map(({ id }) => id)))
  );
  const marked = (item: TraceItem, change: "added" | "removed"): TraceItem => ({
    ...item,
    change,
    cause: explain(item, change),
  });

  /** By the id that they followed, or by the name of the block that they began. */
  const gone = new Map<number | string, TraceItem[]>();
  for (const { name, items } of before) {
    let anchor: number | string = name;
    for (const item of items) {
      if (kept.has(item.id)) anchor = item.id;
      else if (gone.has(anchor)) gone.get(anchor)!.push(marked(item, "removed"));
      else gone.set(anchor, [marked(item, "removed")]);
    }
  }

  const names = new Set(after.map(({ name }) => name));
  const emptied = before.filter(({ name }) => !names.has(name) && gone.has(name))
    .map(({ name, label }) => ({ name, label, items: [] }));
  return [...after, ...emptied].map(({ name, items, ...rest }) => ({
    name,
    ...rest,
    items: [
      ...gone.get(name) ?? [],
      ...items.flatMap((item) => [old.has(item.id) ? item : marked(item, "added"), ...gone.get(item.id) ?? []]),
    ],
  }));
}
