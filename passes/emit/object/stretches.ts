/**
 * The bytes that a writer puts in one section, with gaps for those things whose size depends on where others land:
 * jumps, padding, and distances in LEB128.
 *
 * To settle them, each starts at its smallest. A round places everything and grows what does not fit, and rounds go on
 * until nothing grows. Only padding ever shrinks, so they end.
 *
 * @module
 */

import { LIMITS, within } from "../../../core/ir/limits.ts";
import type { Encoding, JumpSize } from "../../../core/machine/encoding.ts";
import type { Section } from "../../../core/object/writer.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { unsignedLeb } from "../../../core/support/leb128.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { intTable } from "../../../core/support/tables.ts";
import type { Reference } from "./object.ts";

/** A place in a draft. `at` is final once that is settled; until then it leaves out the stretches before it. */
export interface Point {
  readonly draft: PartDraft;
  at: number;
  stretchesBefore: number;
}

type Gap =
  | { readonly kind: "padding"; readonly align: number }
  | { readonly kind: "jump"; readonly sizes: readonly JumpSize[]; readonly label: string; choice: number }
  | { readonly kind: "distance"; readonly from: string; readonly to: string };

interface Stretch {
  readonly gap: Gap;
  readonly at: number;
  size: number;
}

export interface PendingReference extends Omit<Reference, "offset"> {
  readonly point: Point;
}

/** Each jump that grows can push one more out of reach. After so many rounds, all take their longest size. */
const MOST_ROUNDS = 24;

export class PartDraft {
  bytes = new ByteBuffer();
  /** Zeros after those bytes. They take no memory unless something else follows. */
  trailingZeros = 0;
  align = 1;
  readonly references: PendingReference[] = [];
  #stretches: Stretch[] = [];
  #points: Point[] = [];

  constructor(readonly section: Section, readonly index: number, private readonly encoding: Encoding) {}

  get size(): number {
    return this.bytes.length + this.trailingZeros;
  }

  /** The buffer, ready for more. */
  filled(): ByteBuffer {
    if (this.trailingZeros === 0) return this.bytes;
    this.bytes.extend(within(LIMITS.sectionBytes, this.size, NO_POSITION) - this.bytes.length);
    this.trailingZeros = 0;
    return this.bytes;
  }

  here(): Point {
    const point = { draft: this, at: this.size, stretchesBefore: this.#stretches.length };
    if (point.stretchesBefore > 0) this.#points.push(point);
    return point;
  }

  leave(gap: Gap): void {
    const size = gap.kind === "jump" ? gap.sizes[0].bytes.length : gap.kind === "distance" ? 1 : 0;
    this.#stretches.push({ gap, at: this.filled().length, size });
  }

  alignTo(align: number): void {
    this.align = Math.max(this.align, align);
    const missing = alignUp(this.size, align) - this.size;
    if (this.#stretches.length > 0 || missing > 0 && this.#isCode()) this.leave({ kind: "padding", align });
    else this.trailingZeros += missing;
  }

  #isCode(): boolean {
    return this.section.flags.includes("x");
  }

  /** Requires: the labels that its gaps name lie in it, or in a draft that is settled. */
  settle(find: (label: string) => Point): void {
    const stretches = this.#stretches;
    if (stretches.length === 0) return;
    const growth = intTable(stretches.length + 1);
    const offsetOf = (label: string): number => {
      const { at, stretchesBefore } = find(label);
      return at + growth[stretchesBefore];
    };

    for (let round = 0, hasGrown = true; hasGrown; round++) {
      for (let i = 0; i < stretches.length; i++) {
        const stretch = stretches[i];
        const start = stretch.at + growth[i];
        if (stretch.gap.kind === "padding") stretch.size = alignUp(start, stretch.gap.align) - start;
        growth[i + 1] = growth[i] + stretch.size;
      }
      hasGrown = false;
      for (let i = 0; i < stretches.length; i++) {
        const stretch = stretches[i];
        const needed = sizeNeeded(stretch.gap, stretch.at + growth[i], offsetOf, round);
        if (needed <= stretch.size) continue;
        stretch.size = needed;
        hasGrown = true;
      }
    }

    this.#fillGaps(growth, offsetOf);
    for (const point of this.#points) {
      point.at += growth[point.stretchesBefore];
      point.stretchesBefore = 0;
    }
    this.#stretches = [];
    this.#points = [];
  }

  #fillGaps(growth: Int32Array, offsetOf: (label: string) => number): void {
    const loose = this.filled().view();
    const stretches = this.#stretches;
    (this.bytes = new ByteBuffer()).extend(loose.length + growth[stretches.length]);
    const settled = this.bytes.view();
    const fields = new DataView(settled.buffer);
    let copied = 0;
    for (let i = 0; i <= stretches.length; i++) {
      const end = i < stretches.length ? stretches[i].at : loose.length;
      const start = end + growth[i];
      for (; copied < end; copied++) settled[copied + growth[i]] = loose[copied];
      if (i === stretches.length) break;
      const { gap, size } = stretches[i];
      if (gap.kind === "distance") settled.set(unsignedLeb(offsetOf(gap.to) - offsetOf(gap.from), size), start);
      else if (gap.kind === "padding") settled.set(this.#isCode() ? this.encoding.padding(size) : [], start);
      else {
        const { bytes, kind: type, at, addend } = gap.sizes[gap.choice];
        for (let byte = 0; byte < size; byte++) settled[start + byte] = bytes[byte];
        fillIn(this.encoding, type, fields, start + at, offsetOf(gap.label) + addend);
      }
    }
  }
}

function sizeNeeded(gap: Gap, start: number, offsetOf: (label: string) => number, round: number): number {
  if (gap.kind === "padding") return 0;
  if (gap.kind === "distance") return unsignedLeb(offsetOf(gap.to) - offsetOf(gap.from)).length;
  for (; gap.choice < gap.sizes.length - 1; gap.choice++) {
    const { at, addend, reach } = gap.sizes[gap.choice];
    const distance = offsetOf(gap.label) + addend - (start + at);
    if (distance >= -reach && distance < reach && round < MOST_ROUNDS) break;
  }
  return gap.sizes[gap.choice].bytes.length;
}

/** Applies a relative relocation whose target lies in the same bytes. */
export function fillIn({ relocations }: Encoding, type: number, bytes: DataView, at: number, target: number): void {
  if (relocations.get(type)!.apply!(bytes, at, target, at)) return;
  refuse("Cannot encode this function: it is too large for its jumps", NO_POSITION);
}
