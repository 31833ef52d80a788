/**
 * Coalescing: gathers values into bundles.
 *
 * Two values that a move would join are merged, the most frequent move first, unless their bundles interfere. A tie
 * that is only preferred stays a hint: merging for it makes live ranges longer, and measurably no better.
 *
 * @module
 */

import { NO_SLOT } from "../../../core/machine/code.ts";
import { familyOfClass, NO_REGISTER } from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Banks } from "./banks.ts";
import {
  type Bundle,
  firstEndingAfter,
  MOVED_DEF,
  MOVED_USE,
  type Segment,
  type UsePosition,
  type Value,
} from "./live_ranges.ts";
import { BEFORE, phaseOf } from "./program_points.ts";
import type { UsePositions } from "./use_positions.ts";

const NO_POSITIONS = listOf<UsePosition>(0);

export function coalesce(
  { values, positions, earlyArguments }: UsePositions,
  banks: Banks,
  mayMerge: boolean,
): Bundle[] {
  for (let i = 0; i < values.length; i++) {
    if (values[i].segments.length > 0) values[i].bundle = bundleOfOne(values[i], banks);
  }

  const moves = listOf<UsePosition>(0);
  for (let i = 0; mayMerge && i < positions.length; i++) if (isCoalescable(positions[i])) moves.push(positions[i]);
  if (moves.length > 1) moves.sort(mostFrequentFirst);
  for (let i = 0; i < moves.length; i++) tryMerge(moves[i].value.bundle!, moves[i].partner!.bundle!);

  // An early argument that is still alone, with its one use, is rematerialized on its edge after all.
  for (let i = 0; i < earlyArguments.length; i++) {
    const { value, remat } = earlyArguments[i];
    if (value.bundle!.values.length > 1 || value.lastUse!.previous !== undefined) continue;
    value.remat = remat;
    value.bundle = undefined;
    value.lastUse = undefined;
    value.segments = [];
  }
  return listBundles(values, positions);
}

function bundleOfOne(value: Value, banks: Banks): Bundle {
  return {
    values: [value],
    segments: value.segments,
    positions: NO_POSITIONS,
    positionCount: 0,
    family: familyOfClass(value.class),
    interference: banks.interference(value.class.bank),
    mask: banks.allocatable.of(value.class),
    register: NO_REGISTER,
    isSplit: false,
    slot: NO_SLOT,
  };
}

function isCoalescable({ kind, value, partner }: UsePosition): boolean {
  return kind === MOVED_USE && value.bundle !== undefined && partner?.bundle !== undefined &&
    partner.remat === undefined;
}

function mostFrequentFirst({ site: a }: UsePosition, { site: b }: UsePosition): number {
  return a.frequency > b.frequency ? -1 : a.frequency < b.frequency ? 1 : 0;
}

/** Lists the bundles, and gives each its use positions in order. */
function listBundles(values: readonly Value[], positions: readonly UsePosition[]): Bundle[] {
  // Counting first gives each list its exact size.
  const listed = listOf<UsePosition>(positions.length);
  let count = 0;
  for (let i = 0; i < positions.length; i++) {
    const position = positions[i];
    const { bundle } = position.value;
    if (bundle === undefined || position.partner?.bundle === bundle && isOnEdge(position)) continue;
    bundle.positionCount++;
    listed[count] = position;
    count++;
  }
  const bundles = listOf<Bundle>(0);
  for (let i = 0; i < values.length; i++) {
    const { bundle } = values[i];
    if (bundle === undefined || bundle.values[0] !== values[i]) continue;
    bundles.push(bundle);
    bundle.positions = listOf(bundle.positionCount);
    bundle.positionCount = 0;
  }
  for (let i = 0; i < count; i++) insertInOrder(listed[i].value.bundle!, listed[i]);
  return bundles;
}

/** Whether it is an end of an edge's move. Such a move within one bundle is no use or def of the bundle. */
function isOnEdge({ kind, from }: UsePosition): boolean {
  // An instruction's moved uses are at its `BEFORE`, and an edge's never are.
  return kind === MOVED_DEF || kind === MOVED_USE && phaseOf(from) !== BEFORE;
}

function insertInOrder(bundle: Bundle, position: UsePosition): void {
  const { positions } = bundle;
  let at = bundle.positionCount;
  for (; at > 0 && positions[at - 1].from > position.from; at--) positions[at] = positions[at - 1];
  positions[at] = position;
  bundle.positionCount++;
}

function tryMerge(a: Bundle, b: Bundle): void {
  if (a === b || a.family !== b.family) return;
  // Narrowing a class is worth it only down to one of the two.
  const mask = a.mask & b.mask;
  if (mask !== a.mask && mask !== b.mask) return;
  const large = a.segments.length >= b.segments.length ? a : b;
  const small = large === a ? b : a;
  if (interfere(small.segments, large.segments)) return;
  // A bundle of one value shares that value's list of segments.
  large.segments = merge(small.segments, large.values.length === 1 ? large.segments.slice() : large.segments);
  large.mask = mask;
  for (let i = 0; i < small.values.length; i++) {
    small.values[i].bundle = large;
    large.values.push(small.values[i]);
  }
}

function interfere(few: readonly Segment[], many: readonly Segment[]): boolean {
  for (let i = 0; i < few.length; i++) {
    const next = firstEndingAfter(many, few[i].from);
    if (next < many.length && many[next].from < few[i].to) return true;
  }
  return false;
}

/** Merges into `many`, from the back, so that growing a long chain at its end is cheap. */
function merge(few: readonly Segment[], many: Segment[]): Segment[] {
  if (few.length <= 4 && many.length > 32) {
    for (let i = 0; i < few.length; i++) many.splice(firstEndingAfter(many, few[i].from), 0, few[i]);
    return many;
  }
  let lastOld = many.length - 1;
  let lastNew = few.length - 1;
  for (let i = 0; i < few.length; i++) many.push(few[i]);
  for (let at = many.length - 1; lastNew >= 0; at--) {
    if (lastOld >= 0 && many[lastOld].from > few[lastNew].from) {
      many[at] = many[lastOld];
      lastOld--;
    } else {
      many[at] = few[lastNew];
      lastNew--;
    }
  }
  return many;
}
