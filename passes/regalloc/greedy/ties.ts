/**
 * Commutes two-address instructions: chooses which of two commuting operands an instruction overwrites.
 *
 * It takes one that dies there, which needs no copy. If both do, it takes one that descends from a block parameter,
 * since the result probably goes back to that parameter.
 *
 * @module
 */

import { ANY_REGISTER } from "../../../core/machine/register.ts";
import { commuted } from "../constraints.ts";
import { MOVED_USE, segmentAt, type UsePosition, type Value } from "./live_ranges.ts";
import { BEFORE, NO_POINT, type ProgramPoints, READ, withPhase } from "./program_points.ts";
import { makePartners, type OpenTie } from "./use_positions.ts";

export function chooseTies(ties: readonly OpenTie[], points: ProgramPoints): void {
  if (ties.length === 0) return;
  const descendants = new Set<Value>();
  const isParameter = ({ from }: Value): boolean => from !== NO_POINT && from === points.starts[points.blockAt(from)];
  const isCarried = (value: Value): boolean => isParameter(value) || descendants.has(value);
  for (let i = 0; i < ties.length; i++) {
    const { def, tied, other } = ties[i];
    const swaps = dies(other) && (!dies(tied) || isCarried(other.value) && !isCarried(tied.value));
    if (swaps) {
      const { form, operands, position } = points.instructionAt(tied.from)!;
      points.replace(tied.from, { form, operands: commuted(form, operands), position });
      // The operand that was tied is now the one that may be read from its slot.
      if (tied.value.class === other.value.class) tied.kind = other.kind;
    }

    // A tied use is moved into the def's register, so it is read one phase earlier than an ordinary use.
    const chosen = swaps ? other : tied;
    if (dies(chosen)) {
      segmentAt(chosen.value.segments, chosen.from)!.to = withPhase(chosen.from, READ);
      if (isCarried(chosen.value)) descendants.add(def.value);
    }
    chosen.kind = MOVED_USE;
    chosen.mask = ANY_REGISTER;
    chosen.from = withPhase(chosen.from, BEFORE);
    chosen.to = withPhase(chosen.from, READ);
    makePartners(def, chosen);
  }
}

function dies(use: UsePosition): boolean {
  return segmentAt(use.value.segments, use.from)?.to === use.to;
}
