/**
 * Chooses which of two commuting operands an instruction overwrites: one that dies there, and if both
 * do, one that descends from a block parameter, since the result probably goes back to it.
 *
 * @module
 */

import { MOVED_USE, segmentAt, type Site, type Value } from "./ranges.ts";
import { type OpenTie, pair } from "./sites.ts";
import type { Timeline } from "./timeline.ts";

export function chooseTies(ties: readonly OpenTie[], { instructions, blockAt, starts }: Timeline): void {
  if (ties.length === 0) return;
  const descendants = new Set<Value>();
  const isCarried = (value: Value): boolean =>
    value.from >= 0 && value.from === starts[blockAt[value.from >> 2]] || descendants.has(value);
  for (let i = 0; i < ties.length; i++) {
    const { def, tied, other } = ties[i];
    const swaps = dies(other) && (!dies(tied) || isCarried(other.value) && !isCarried(tied.value));
    if (swaps) {
      const step = tied.from >> 2;
      const { form, operands, position } = instructions[step]!;
      const [a, b] = form.commutes!;
      instructions[step] = { form, operands: operands.with(a, operands[b]).with(b, operands[a]), position };
      if (tied.value.class === other.value.class) tied.kind = other.kind;
    }
    const chosen = swaps ? other : tied;
    if (dies(chosen)) {
      segmentAt(chosen.value.segments, chosen.from)!.to--;
      if (isCarried(chosen.value)) descendants.add(def.value);
    }
    chosen.kind = MOVED_USE;
    chosen.mask = -1;
    chosen.from--;
    chosen.to--;
    pair(def, chosen);
  }
}

function dies(use: Site): boolean {
  return segmentAt(use.value.segments, use.from)?.to === use.to;
}
