/**
 * Merges a counter with one that trails it by a trip. Rotating `for (i = 0; i + 1 < n; i++)` leaves such a pair, of
 * which the first is no affine value by itself.
 *
 *     i = phi 0, j         i = phi 0, j
 *     j = phi 1, k         j = add i, 1
 *     k = add j, 1         k = add j, 1
 *
 * @module
 */

import { Flag, type Flags } from "../../../core/dag/flags.ts";
import type { Instruction, Phi } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, incomingFrom } from "../editor.ts";
import { Evolution, EXACT_BITS } from "./evolution.ts";
import { staysInRange } from "./facts.ts";
import { nestOf } from "./form.ts";
import type { Loop, Nest } from "./loop.ts";
import { constantOf, minus } from "./sum.ts";

/** How far the second value lies past the first, once both are read at that width. */
function gapBetween(
  evolution: Evolution,
  first: Value,
  second: Value,
  bits: number,
  isSigned: boolean,
): bigint | undefined {
  const [a, b] = [first, second].map((value) => evolution.resized(value, bits, isSigned));
  return a && b && constantOf(minus(b.start, a.start));
}

/** If `trailing` takes on the values of another counter a trip later: that one, its step, and the flags of their sum. */
function leaderOf(nest: Nest, loop: Loop, trailing: Phi): [leader: Phi, step: Value, flags: Flags] | undefined {
  const { type } = trailing;
  const leader = nest.definitionOf(incomingFrom(trailing, loop.latch));
  if (
    type.kind !== "integer" || type.bits > 64 || leader?.opcode !== "phi" || nest.homeOf(leader.result!) !== loop.header
  ) return undefined;
  const increment = nest.definitionOf(incomingFrom(leader, loop.latch));
  if (increment?.opcode !== "add" || increment.operands[0] !== leader.result) return undefined;
  const step = increment.operands[1];
  const evolution = new Evolution(nest, loop);
  const [first, second] = [trailing, leader].map((phi) => incomingFrom(phi, loop.preheader));
  if (step.kind !== "scalar" || gapBetween(evolution, first, second, type.bits, false) !== step.value) return undefined;

  // The leader comes to depend on the trailing counter's first value, which may be poison only if its own is.
  const origin = nest.definitionOf(second);
  if (first.kind !== "scalar" && (origin?.opcode !== "add" || origin.operands[0] !== first)) return undefined;

  const neverWraps = (flag: Flag, isSigned: boolean): boolean =>
    (isSigned || step.value > 0n) && ((increment.flags & flag) !== 0 || staysInRange(nest, increment, isSigned)) &&
    gapBetween(evolution, first, second, EXACT_BITS, isSigned) === step.value;
  return [leader, step, (neverWraps(Flag.nsw, true) ? Flag.nsw : 0) | (neverWraps(Flag.nuw, false) ? Flag.nuw : 0)];
}

export function mergeCounters(parsed: Parsed, context: Context): Parsed {
  const nest = nestOf(parsed, context);
  let editor: Editor | undefined;
  for (const loop of nest.loops) {
    const phis = nest.phisOf(loop.header);
    for (const trailing of phis) {
      const found = leaderOf(nest, loop, trailing);
      if (found === undefined) continue;
      const [leader, step, flags] = found;
      editor ??= new Editor(nest.parsed, context);
      const sum: Instruction[] = [];
      editor.replace(
        leader.result!,
        editor.compute(sum, "add", leader.type, [trailing.result!, step], leader.position, { flags }),
      );
      editor.blocks[loop.header].instructions.splice(phis.length, 0, ...sum);
      break;
    }
  }
  return editor?.finish() ?? parsed;
}
