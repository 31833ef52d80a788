/**
 * All that must wait until the whole module has been read: sizes that depend on labels, and then fixups.
 *
 * Buffers are relaxed one at a time. One whose sizes depend on another's labels has that one relaxed first. Then each
 * fixup's expression is evaluated, and becomes either bytes or a fixup for `gather`.
 *
 * @module
 */

import { mistake } from "../../../core/assembler/cursor.ts";
import type { Patch } from "../../../core/assembler/dialect.ts";
import type { Expression } from "../../../core/assembler/expression.ts";
import { LIMITS, within } from "../../../core/ir/limits.ts";
import type { JumpSize } from "../../../core/machine/encoding.ts";
import { misfit } from "../../../core/machine/variants.ts";
import type { ObjectTarget } from "../../../core/object/file.ts";
import {
  DATA_FIELDS,
  DataFixup,
  fillData,
  type FixupKind,
  isDataFixup,
  relativeFixup,
  viaOf,
} from "../../../core/object/fixup.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { type OffsetOf, type Point, reaches, type SectionBuffer } from "../object/fragments.ts";
import { sectionKey } from "../object/object_writer.ts";
import { blaming, type Origin } from "./origin.ts";
import type { SymbolTable } from "./symbols.ts";
import { evaluate, type Knowledge, numberIn, type Value } from "./values.ts";

/** Gives an expression's value in the layout so far. It must be a number. */
export type NumberOf = (expression: Expression) => bigint;

/** Bytes whose number depends on the layout. */
export interface Filler {
  /** Its size follows from what lies before it. */
  readonly isPadding: boolean;
  readonly size: (start: number, numberOf: NumberOf) => number;
  readonly write: (bytes: Uint8Array, start: number, numberOf: NumberOf) => void;
}

/** A filler's size may change so often before we take it to depend on itself. */
const MOST_CHANGES = 100;

export class Layout {
  readonly buffers = new Set<SectionBuffer>();
  readonly #relaxing = new Set<SectionBuffer>();
  readonly #afterward: (readonly [Origin, () => void])[] = [];
  /** Stops at a variable that a relocation must name in the place of its value. */
  readonly #forLinker: Knowledge;

  constructor(private readonly symbols: SymbolTable, private readonly target: ObjectTarget) {
    const meaningOf = (label: string): Expression | undefined =>
      symbols.isExported(label) || symbols.isLocalAlias(label) ? undefined : symbols.meaningOf(label);
    this.#forLinker = { meaningOf, distance: symbols.distance };
  }

  /** Runs `work` once every label has its offset. */
  afterward(origin: Origin, work: () => void): void {
    this.#afterward.push([origin, work]);
  }

  finish(): void {
    for (const buffer of this.buffers) this.#relax(buffer);
    for (const [origin, work] of this.#afterward) blaming(origin, work);
    for (const { fixups } of this.buffers) fixups.sort((a, b) => a.point.at - b.point.at);
  }

  #relax(buffer: SectionBuffer): void {
    if (this.#relaxing.has(buffer)) mistake("the sizes of two sections depend on each other");
    this.#relaxing.add(buffer);
    buffer.relax((label) => {
      const point = this.symbols.pointOf(label)!;
      if (point.buffer !== buffer && point.fragmentsBefore > 0) this.#relax(point.buffer);
      return point;
    });
    this.#relaxing.delete(buffer);
  }

  /** The expression's value, which must be a number. */
  numberOf(expression: Expression, knowledge: Knowledge = this.symbols): bigint {
    const value = evaluate(expression, knowledge);
    for (const label of [...value?.plus ?? [], ...value?.minus ?? []]) this.#requireDefined(label);
    return numberIn(value) ?? mistake("the expression is not a number");
  }

  #requireDefined(label: string): void {
    if (!this.symbols.isDefinedInModule(label)) mistake(`${this.symbols.shown(label)} is not defined`);
  }

  #during(offsetOf: OffsetOf): Knowledge {
    const { symbols } = this;
    const distance = (from: string, to: string): number | undefined => {
      const buffer = symbols.pointOf(from)?.buffer;
      if (!buffer || buffer !== symbols.pointOf(to)?.buffer) return undefined;
      return symbols.distance(from, to) ?? offsetOf(to) - offsetOf(from);
    };
    return { meaningOf: symbols.meaningOf, distance };
  }

  fill(buffer: SectionBuffer, origin: Origin, { isPadding, size, write }: Filler): void {
    const numbers = (offsetOf: OffsetOf): NumberOf => (expression) => this.numberOf(expression, this.#during(offsetOf));
    let last = 0;
    let changes = 0;
    buffer.addFragment({
      kind: "computed",
      isPadding,
      size: (start, offsetOf) =>
        blaming(origin, () => {
          const next = within(LIMITS.sectionBytes, Math.max(0, size(start, numbers(offsetOf))), NO_POSITION);
          if (next !== last && ++changes > MOST_CHANGES) mistake("its size never settles");
          return last = next;
        }),
      write: (bytes, start, offsetOf) => blaming(origin, () => write(bytes, start, numbers(offsetOf))),
    });
  }

  /** A jump in the first size that reaches. Only the last size can leave the buffer. */
  jump(buffer: SectionBuffer, origin: Origin, sizes: readonly JumpSize[], target: Expression): void {
    let choice = 0;
    const suits = (size: JumpSize, start: number, offsetOf: OffsetOf, round: number): boolean => {
      const value = evaluate(target, this.#forLinker);
      if (!value || !this.#isNear(value, buffer, size.kind) || round >= MOST_CHANGES / 4) return false;
      const place = offsetOf(value.plus[0]) + Number(value.number) + this.#tagFor(size.kind, value.plus[0]);
      return reaches(size, start, place, this.target.encoding);
    };
    let round = 0;
    buffer.addFragment({
      kind: "computed",
      isPadding: false,
      size: (start, offsetOf) =>
        blaming(origin, () => {
          // In the first round every such jump is still empty, so distances say little.
          while (round > 0 && choice < sizes.length - 1 && !suits(sizes[choice], start, offsetOf, round)) choice++;
          round++;
          return sizes[choice].bytes.length;
        }),
      write: (bytes, start) => {
        const { bytes: blank, kind, at, addend } = sizes[choice];
        bytes.set(blank);
        this.fixup({ buffer, at: start + at, fragmentsBefore: 0 }, origin, kind, target, addend);
      },
    });
  }

  /** Whether the value is an address in the buffer that no linker can change, or need lead this kind of fixup to. */
  #isNear({ plus, minus }: Value, buffer: SectionBuffer, kind: FixupKind): boolean {
    const { symbols } = this;
    const isAddress = plus.length === 1 && minus.length === 0;
    if (!isAddress || symbols.pointOf(plus[0])?.buffer !== buffer || symbols.isExported(plus[0])) return false;
    const { landsIn } = this.target.encoding.fixups.get(kind)!;
    return landsIn === undefined || landsIn === (symbols.tagOf(plus[0]) ?? landsIn);
  }

  /** A function's address has its tag, but a jump to it has none. */
  #tagFor(kind: FixupKind, label: string): number {
    return this.target.encoding.fixups.get(kind)!.landsIn === undefined ? this.symbols.tagOf(label) ?? 0 : 0;
  }

  patch(point: Point, origin: Origin, expression: Expression, fill: Patch): void {
    this.afterward(origin, () => fill(fieldsOf(point), point.at, this.numberOf(expression)) || misfit());
  }

  fixup(point: Point, origin: Origin, kind: FixupKind, expression: Expression, addend: number): void {
    this.afterward(origin, () => {
      const number = numberIn(evaluate(expression, this.symbols));
      if (number !== undefined) return this.#store(point, kind, number + BigInt(addend));
      const value = evaluate(expression, this.#forLinker) ?? mistake("only + and - apply to an address");
      const info = isDataFixup(kind) ? undefined : this.target.encoding.fixups.get(kind)!;
      if (!info?.isRelative || !info.apply || !this.#isNear(value, point.buffer, kind)) {
        return this.#relocate(point, kind, { ...value, number: value.number + BigInt(addend) });
      }
      const [label] = value.plus;
      const target = this.symbols.pointOf(label)!.at + this.#tagFor(kind, label) + Number(value.number) + addend;
      if (!info.apply(fieldsOf(point), point.at, target, point.at)) mistake("its target is out of reach");
    });
  }

  #store(point: Point, kind: FixupKind, number: bigint): void {
    const { encoding, layout } = this.target;
    if (isDataFixup(kind)) {
      if (kind === DataFixup.none) return;
      return void (fillData(kind, point.buffer.filled().view(), point.at, number, layout.littleEndian) || misfit());
    }
    const { via, isRelative, apply } = encoding.fixups.get(kind)!;
    if (via !== "address" || isRelative || !apply) mistake("it needs a symbol, and not a number");
    if (!apply(fieldsOf(point), point.at, Number(number), point.at)) misfit();
  }

  #relocate(point: Point, kind: FixupKind, value: Value): void {
    const { symbols, target: { encoding, file } } = this;
    for (const label of [...value.plus, ...value.minus]) {
      if (symbols.isPrivate(label) || value.minus.includes(label)) this.#requireDefined(label);
      symbols.share(label);
    }
    if (value.plus.length !== 1 || value.minus.length > 1) mistake("no relocation gives the expression");
    const [plus] = value.plus;
    let [minus]: readonly (string | undefined)[] = value.minus;
    let addend = value.number;
    const from = minus === undefined ? undefined : symbols.pointOf(minus);
    if (minus !== undefined && !isDataFixup(kind)) {
      const isDistance = encoding.fixups.get(kind)!.isRelative || viaOf(kind, encoding.fixups) === "got";
      if (!isDistance || from?.buffer !== point.buffer) mistake("no relocation gives the expression");
      addend += BigInt(point.at - from.at);
      minus = undefined;
    }
    const isApart = (a: Point | undefined, b: Point | undefined): boolean =>
      a !== undefined && b !== undefined && sectionKey(a.buffer.section) !== sectionKey(b.buffer.section);
    const isOutside = !symbols.isDefinedInModule(plus) || isApart(symbols.pointOf(plus), from);
    if (minus !== undefined && isOutside && isApart(from, point)) mistake("it subtracts a label in another section");
    const needed = minus === undefined ? kind : isOutside ? relativeFixup(DATA_FIELDS[kind].bytes) : undefined;
    if (needed !== undefined && !file.canRelocate(needed, encoding)) mistake("no relocation gives the expression");
    point.buffer.fixups.push({ point, kind, plus, minus, addend });
  }
}

function fieldsOf({ buffer }: Point): DataView {
  return new DataView(buffer.filled().view().buffer);
}
