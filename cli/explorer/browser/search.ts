/**
 * What a phase's rules did, and searching through those and through all text, in every function.
 *
 * @module
 */

import type { TraceItem } from "../../../api/trace/steps.ts";
import type { DrawnFunction } from "../drawing.ts";

/** An item, and the step at which to look at it. That is a later step than its own for a line of the source. */
export interface Spot {
  readonly owner: DrawnFunction;
  readonly step: number;
  readonly item: TraceItem;
}

export function itemsOf({ steps }: DrawnFunction, step: number): TraceItem[] {
  return steps[step].blocks.flatMap(({ items }) => items);
}

/** By cause: the items that a step changed, and the lines of the source where it left no item to show. */
export function causesIn(owner: DrawnFunction, step: number): Map<string, TraceItem[]> {
  const { phase, sites } = owner.steps[step];
  const changed = itemsOf(owner, step).filter(({ change }) => change);
  const causes = Map.groupBy(changed, ({ cause }) => cause ?? phase);
  const rows = itemsOf(owner, 0);
  const source = new Map(rows.map((item) => [item.lines[0], item]));
  const fates = owner.fates.filter((fate) => fate.step === step).map(({ cause, line }) => ({ rule: cause, line }));
  const shown = new Set(changed.flatMap(({ cause, lines }) => lines.map((line) => `${line} ${cause ?? phase}`)));
  for (const { rule, line } of [...sites, ...fates]) {
    // An inlined line lies in another function's source.
    const item = source.get(line) ?? rows[0];
    const key = `${item.lines[0]} ${rule}`;
    if (!shown.has(key)) causes.set(rule, causes.get(rule) ?? []).get(rule)!.push(item);
    shown.add(key);
  }
  return causes;
}

/** An item that stays from step to step is found once, at the first step in which its text matches. */
export function findAll(functions: readonly DrawnFunction[], query: string): Spot[] {
  const wanted = query.toLowerCase();
  const has = (text: string): boolean => text.toLowerCase().includes(wanted);
  return wanted === "" ? [] : functions.flatMap((owner) => {
    const seen = new Set<number>();
    return owner.steps.flatMap((_, step) => {
      const items = itemsOf(owner, step);
      const found = new Set(step === 0 && has(`@${owner.name}`) ? items.slice(0, 1) : []);
      for (const item of items) if (!seen.has(item.id) && has(item.text)) found.add(item);
      for (const [cause, caused] of causesIn(owner, step)) if (has(cause)) caused.forEach((item) => found.add(item));
      for (const { id } of found) seen.add(id);
      return Array.from(found, (item) => ({ owner, step, item }));
    });
  });
}
