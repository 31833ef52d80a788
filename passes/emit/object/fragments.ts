/**
 * Relaxation. A writer's part of a section is fixed bytes, with a fragment wherever a size depends on where other things
 * land: a jump, padding, or a distance in LEB128.
 *
 * Each fragment starts at its smallest. A round places everything and grows what does not fit, and rounds go on until
 * nothing grows. Only padding ever shrinks, so they end.
 *
 * @module
 */

import { LIMITS, within } from "../../../core/ir/limits.ts";
import type { Encoding, InstructionSet, JumpSize } from "../../../core/machine/encoding.ts";
import type { FixupKind } from "../../../core/object/fixup.ts";
import { hasAttribute, type Section, SectionAttribute } from "../../../core/object/section.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { unsignedLeb } from "../../../core/support/leb128.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { intTable } from "../../../core/support/tables.ts";
import type { Fixup } from "./chunk.ts";

/** A place in a section. */
export interface Point {
  readonly buffer: SectionBuffer;
  /** The offset in the buffer. Until that is relaxed, it counts only fixed bytes. */
  at: number;
  /** How many fragments before the point are not yet counted in `at`. */
  fragmentsBefore: number;
}

/** What a fragment will hold. A jump's `choice` is the index of the smallest size that is not ruled out. */
type Contents =
  | { readonly kind: "padding"; readonly align: number; readonly set: InstructionSet | undefined }
  | { readonly kind: "jump"; readonly sizes: readonly JumpSize[]; readonly label: string; choice: number }
  | { readonly kind: "distance"; readonly from: string; readonly to: string; readonly less: number }
  | Computed;

/** A fragment that assembly asked for. It may shrink as well as grow, so it must see to it that it settles. */
interface Computed {
  readonly kind: "computed";
  /** Its size follows from what lies before it. */
  readonly isPadding: boolean;
  readonly size: (start: number, offsetOf: OffsetOf) => number;
  readonly write: (bytes: Uint8Array, start: number, offsetOf: OffsetOf) => void;
}

interface Fragment {
  readonly contents: Contents;
  /** How many fixed bytes precede the fragment. */
  readonly at: number;
  size: number;
}

/** A fixup whose offset relaxation may still change. */
export interface PendingFixup extends Omit<Fixup, "offset"> {
  readonly point: Point;
}

export type OffsetOf = (label: string) => number;

/** Each jump that grows can push one more out of reach. After so many rounds, all take their longest size. */
const MOST_ROUNDS = 24;

/** What one writer has put in one section so far. */
export class SectionBuffer {
  bytes: ByteBuffer;
  /** How many zeros follow `bytes`. They take no memory unless something else follows. */
  trailingZeros = 0;
  align = 1;
  readonly fixups: PendingFixup[] = [];
  /** The instructions so far, if the encoder has named their sets. */
  runs: { readonly set: InstructionSet; readonly start: Point; end: Point }[] | undefined;
  #fragments: Fragment[] = [];
  #points: Point[] = [];

  constructor(
    readonly section: Section,
    readonly index: number,
    private readonly encoding: Encoding,
    private readonly littleEndian: boolean,
  ) {
    this.bytes = new ByteBuffer(littleEndian);
  }

  get size(): number {
    return this.bytes.length + this.trailingZeros;
  }

  /** The bytes, trailing zeros included, ready for more. */
  filled(): ByteBuffer {
    if (this.trailingZeros === 0) return this.bytes;
    this.bytes.extend(within(LIMITS.sectionBytes, this.size, NO_POSITION) - this.bytes.length);
    this.trailingZeros = 0;
    return this.bytes;
  }

  here(): Point {
    const point = { buffer: this, at: this.size, fragmentsBefore: this.#fragments.length };
    if (point.fragmentsBefore > 0) this.#points.push(point);
    return point;
  }

  addFragment(contents: Contents): void {
    const size = contents.kind === "jump" ? contents.sizes[0].bytes.length : contents.kind === "distance" ? 1 : 0;
    this.#fragments.push({ contents, at: this.filled().length, size });
  }

  /** Starts a run of instructions, or goes on with the last if no data has followed it. */
  openRun(set: InstructionSet, align: number): void {
    this.align = Math.max(this.align, align);
    const last = this.runs?.at(-1);
    if (last?.set.symbol === set.symbol && last.end.at === this.size) return;
    const start = this.here();
    (this.runs ??= []).push({ set, start, end: start });
  }

  closeRun(): void {
    this.runs!.at(-1)!.end = this.here();
  }

  /** The set of the last instructions, if the encoder named it. */
  get instructionSet(): InstructionSet | undefined {
    return this.runs?.at(-1)?.set;
  }

  alignTo(align: number): void {
    this.align = Math.max(this.align, align);
    const missing = alignUp(this.size, align) - this.size;
    if (this.#fragments.length > 0 || missing > 0 && this.#isCode()) {
      this.addFragment({ kind: "padding", align, set: this.instructionSet });
      // Padding that follows instructions is instructions too.
      if (this.runs?.at(-1)?.end.at === this.size) this.closeRun();
    } else this.trailingZeros += missing;
  }

  #isCode(): boolean {
    return hasAttribute(this.section, SectionAttribute.executable);
  }

  /** Turns the fragments into bytes. Requires: the labels that they name lie in this buffer, or in a relaxed one. */
  relax(find: (label: string) => Point): void {
    const fragments = this.#fragments;
    if (fragments.length === 0) return;
    /** By fragment: the size of all those before it. */
    const growth = intTable(fragments.length + 1);
    const offsetOf: OffsetOf = (label) => {
      const { at, fragmentsBefore } = find(label);
      return at + growth[fragmentsBefore];
    };

    for (let round = 0, hasGrown = true; hasGrown; round++) {
      for (let i = 0; i < fragments.length; i++) {
        const fragment = fragments[i];
        const start = fragment.at + growth[i];
        const { contents } = fragment;
        if (contents.kind === "padding") fragment.size = alignUp(start, contents.align) - start;
        else if (contents.kind === "computed" && contents.isPadding) fragment.size = contents.size(start, offsetOf);
        growth[i + 1] = growth[i] + fragment.size;
      }
      hasGrown = false;
      for (let i = 0; i < fragments.length; i++) {
        const fragment = fragments[i];
        const needed = sizeNeeded(fragment.contents, fragment.at + growth[i], offsetOf, round, this.encoding);
        if (needed === fragment.size || needed < fragment.size && fragment.contents.kind !== "computed") continue;
        fragment.size = needed;
        hasGrown = true;
      }
    }

    this.#writeFragments(growth, offsetOf);
    for (const point of this.#points) {
      point.at += growth[point.fragmentsBefore];
      point.fragmentsBefore = 0;
    }
    this.#fragments = [];
    this.#points = [];
  }

  #writeFragments(growth: Int32Array, offsetOf: OffsetOf): void {
    const fixed = this.filled().view();
    const fragments = this.#fragments;
    this.bytes = new ByteBuffer(this.littleEndian);
    this.bytes.extend(within(LIMITS.sectionBytes, fixed.length + growth[fragments.length], NO_POSITION));
    const relaxed = this.bytes.view();
    const fields = new DataView(relaxed.buffer);
    let copied = 0;
    for (let i = 0; i <= fragments.length; i++) {
      const end = i < fragments.length ? fragments[i].at : fixed.length;
      const start = end + growth[i];
      for (; copied < end; copied++) relaxed[copied + growth[i]] = fixed[copied];
      if (i === fragments.length) break;
      const { contents, size } = fragments[i];
      if (contents.kind === "distance") {
        relaxed.set(unsignedLeb(offsetOf(contents.to) - offsetOf(contents.from) - contents.less, size), start);
      } else if (contents.kind === "computed") {
        contents.write(relaxed.subarray(start, start + size), start, offsetOf);
      } else if (contents.kind === "padding") {
        if (this.#isCode()) relaxed.set(this.encoding.padding(size, contents.set), start);
      } else {
        const { bytes, kind, at, addend } = contents.sizes[contents.choice];
        for (let byte = 0; byte < size; byte++) relaxed[start + byte] = bytes[byte];
        applyLocally(this.encoding, kind, fields, start + at, offsetOf(contents.label) + addend);
      }
    }
  }
}

function sizeNeeded(contents: Contents, start: number, offsetOf: OffsetOf, round: number, encoding: Encoding): number {
  if (contents.kind === "padding") return 0;
  if (contents.kind === "computed") return contents.size(start, offsetOf);
  if (contents.kind === "distance") {
    return unsignedLeb(offsetOf(contents.to) - offsetOf(contents.from) - contents.less).length;
  }
  for (; contents.choice < contents.sizes.length - 1; contents.choice++) {
    if (round < MOST_ROUNDS && reaches(contents.sizes[contents.choice], start, offsetOf(contents.label), encoding)) {
      break;
    }
  }
  return contents.sizes[contents.choice].bytes.length;
}

/** Whether a jump of this size gets from one offset to another. */
export function reaches(size: JumpSize, start: number, target: number, { fixups }: Encoding): boolean {
  const { at, addend, reach } = size;
  if (reach === undefined) {
    return fixups.get(size.kind)!.apply!(
      new DataView(Uint8Array.from(size.bytes).buffer),
      at,
      target + addend,
      start + at,
    );
  }
  const distance = target + addend - (start + at);
  return distance >= -reach && distance < reach;
}

/** Fills in an instruction's relative fixup, whose target lies in the same bytes. */
export function applyLocally({ fixups }: Encoding, kind: FixupKind, bytes: DataView, at: number, target: number): void {
  if (fixups.get(kind)!.apply!(bytes, at, target, at)) return;
  refuse("Cannot encode this function: it is too large for its jumps", NO_POSITION);
}
