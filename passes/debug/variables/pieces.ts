/**
 * Writes one location expression for a variable at the cursor's point, from a piece for each run of its bits that lies
 * in one place.
 *
 * @module
 */

import { ANY_MEMORY, ANY_SLOT } from "../../../core/dag/lineage.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import type { Value } from "../../../core/ir/value.ts";
import { unsignedLeb } from "../../../core/support/leb128.ts";
import { DW_OP } from "../../emit/dwarf/constants.ts";
import type { SlotChange, SlotHistory } from "../follow/follow.ts";
import type { Carrier, LocationExpression, Part } from "../places.ts";
import type { Range } from "./cells.ts";
import type { Cursor } from "./cursor.ts";
import { AS_ADDRESS, endsInField, evaluate, type Recipe } from "./expressions.ts";
import type { Binding, Cell } from "./histories.ts";
import type { Slots } from "./slots.ts";
import type { Term } from "./terms.ts";
import { frameAddress, type Values } from "./values.ts";
import type { Findings } from "./wanted.ts";

interface Piece extends Range {
  readonly location: LocationExpression;
}

/** An empty class has one byte, which gets no slot because nothing reads or writes it. */
const UNTOUCHED_BYTE: LocationExpression = [DW_OP.lit0, DW_OP.stack_value];

export class PieceWriter {
  /** In order. */
  readonly #pieces: Piece[] = [];
  #size = 0;

  constructor(
    private readonly cursor: Cursor,
    private readonly values: Values,
    private readonly slots: Slots,
    private readonly findings: Findings,
    private readonly layout: DataLayout,
  ) {}

  /** `size` is in bits, and infinite if the type does not tell. */
  describe(cells: readonly Cell[], size: number): LocationExpression | undefined {
    const pieces = this.#pieces;
    pieces.length = 0;
    this.#size = size;
    let binding: Binding | undefined;
    let from = 0;
    for (let i = 0; i < cells.length; i++) {
      const next = cells[i].binding ?? cells[i].timeline?.read(this.cursor);
      if (next === binding) continue;
      if (binding !== undefined) this.#addBinding(binding, from, cells[i].from);
      binding = next;
      from = cells[i].from;
    }
    if (binding !== undefined) this.#addBinding(binding, from, cells[cells.length - 1].to);
    if (pieces.length === 0) return undefined;
    return pieces[0].from === 0 && pieces[0].to === size ? pieces[0].location : this.#composite(size);
  }

  #composite(size: number): LocationExpression | undefined {
    const code: LocationExpression[number][] = [];
    let end = 0;
    for (const { from, to, location } of this.#pieces) {
      // Debuggers count the bits of a big-endian byte from either end.
      if (to === Infinity || !this.layout.littleEndian && (from | to) % 8 !== 0) continue;
      if (from > end) code.push(...pieceOf(from - end));
      code.push(...location, ...pieceOf(to - from));
      end = to;
    }
    if (end === 0) return undefined;
    // A debugger takes what no piece covers for zeros.
    if (end < size && size !== Infinity) code.push(...pieceOf(size - end));
    return code;
  }

  #add(from: number, to: number, location: LocationExpression | undefined): void {
    if (location !== undefined) this.#pieces.push({ from, to, location });
  }

  /** `from` and `to` count the variable's bits, here and below. */
  #addBinding(binding: Binding, from: number, to: number): void {
    const { values } = this;
    const { recipe, start, width, values: operands } = binding;
    if (from >= to) return;
    if (recipe === AS_ADDRESS && this.#addSlot(operands[0], start, from, to)) return;
    if (!recipe.isAddress && recipe.operations.length === 0) return this.#addValue(operands[0], binding, from, to);
    if (readsMemory(recipe) && !this.#hasCaughtUp(ANY_MEMORY)) return;
    const result = this.#evaluate(recipe, operands);
    if (!recipe.isAddress || endsInField(recipe)) return this.#addTerm(result, start, width, from, to);
    if ((from - start) % 8 !== 0) return;
    const address = values.terms.plus(values.terms.extended(result, "zero"), BigInt((from - start) / 8));
    this.#add(from, to, address?.code);
  }

  #hasCaughtUp(memory: number): boolean {
    return this.slots.isCurrent(this.findings.followed.historyOf(memory));
  }

  #evaluate(recipe: Recipe, operands: readonly Value[]): Term | undefined {
    const { values, layout: { littleEndian } } = this;
    const { operations } = recipe;
    const carrier = operations[0]?.code === DW_OP.deref ? this.#slotAt(operands[0]) : undefined;
    const history = carrier && this.findings.followed.historyOf(carrier.slot);
    if (!history?.isPromoted) {
      return evaluate(recipe, (i) => operands[i] && values.termOf(operands[i]), values.terms, littleEndian);
    }
    // A pointer that was kept in a slot, for the debugger's sake.
    const { wordBits } = values.terms;
    const cell = this.slots.cellsOf(history).find(({ from, to }) =>
      from === 8 * carrier!.offset && to === from + wordBits
    );
    const change = cell?.timeline.read(this.cursor);
    const pointer = change?.size === wordBits / 8 ? values.termOfParts(change.parts ?? [], 0, wordBits) : undefined;
    return evaluate({ ...recipe, operations: operations.slice(1) }, () => pointer, values.terms, littleEndian);
  }

  #slotAt(address: Value): Extract<Carrier, { kind: "slotAddress" }> | undefined {
    const carrier = address.kind === "local" ? this.findings.followed.partsOf(address)[0]?.carrier : undefined;
    return carrier?.kind === "slotAddress" ? carrier : undefined;
  }

  /** Gives false if the address is no slot's. */
  #addSlot(address: Value, start: number, from: number, to: number): boolean {
    const { followed, whereabouts } = this.findings;
    const carrier = this.#slotAt(address);
    if (carrier === undefined) return false;
    const slotStart = start - 8 * carrier.offset;
    const history = followed.historyOf(carrier.slot);
    if (history?.isPromoted) this.#addPromoted(history, slotStart, from, to);
    else if ((from - start) % 8 === 0 && (history === undefined || this.slots.isRight(history, address))) {
      const slot = whereabouts.slotPlace(carrier.slot);
      if (slot === undefined) {
        if (history === undefined && this.#size === 8) this.#add(from, to, UNTOUCHED_BYTE);
      } else if (this.#hasCaughtUp(ANY_SLOT)) this.#add(from, to, frameAddress(slot, (from - slotStart) / 8));
    }
    return true;
  }

  #addPromoted(history: SlotHistory, slotStart: number, from: number, to: number): void {
    let change: SlotChange | undefined;
    let first = from;
    let end = from;
    for (const cell of this.slots.cellsOf(history)) {
      if (slotStart + cell.to <= from || slotStart + cell.from >= to) continue;
      const next = cell.timeline.read(this.cursor);
      if (next !== change) {
        if (change !== undefined) this.#addChange(change, slotStart, first, end);
        change = next;
        first = Math.max(from, slotStart + cell.from);
      }
      end = Math.min(to, slotStart + cell.to);
    }
    if (change !== undefined) this.#addChange(change, slotStart, first, end);
  }

  #addChange(change: SlotChange, slotStart: number, from: number, to: number): void {
    const start = slotStart + 8 * change.offset;
    const width = 8 * change.size;
    const count = this.#pieces.length;
    this.#addParts(change.parts ?? [], start, width, from, to);
    const stored = this.#pieces.length === count ? this.slots.storedBy(change) : undefined;
    if (stored === undefined || this.values.widthOf(stored) !== width) return;
    this.#addTerm(this.values.salvage(stored), start, width, from, to);
  }

  #addValue(value: Value, { start, width }: Binding, from: number, to: number): void {
    const { values } = this;
    const own = values.widthOf(value);
    if (width === Infinity) {
      // The type has no size, so the value is all of it.
      const [part] = values.partsOf(value);
      return this.#add(from, to, part?.width === own && from === start ? values.locationOf(part, 0, own) : undefined);
    }
    if (own === 1 && width > 1) return this.#addTerm(values.termOf(value), start, width, from, to);
    const count = this.#pieces.length;
    // x87's numbers are followed by padding.
    if (own === 80 && value.type.kind === "float" && from === start && to === start + width) {
      const [part] = values.partsOf(value);
      return this.#add(from, to, part?.width === own ? values.locationOf(part, 0, width) : undefined);
    }
    this.#addParts(values.partsOf(value), start, width, from, to);
    if (this.#pieces.length === count) this.#addTerm(values.salvage(value), start, width, from, to);
  }

  /** The parts make up an integer of `width` bits, which lies at `start` as it would in memory. */
  #addParts(parts: readonly Part[], start: number, width: number, from: number, to: number): void {
    const { littleEndian } = this.layout;
    const low = littleEndian ? from - start : start + width - to;
    const high = low + to - from;
    for (let i = 0; i < parts.length; i++) {
      const part = parts[littleEndian ? i : parts.length - 1 - i];
      const first = Math.max(low, part.offset);
      const end = Math.min(high, part.offset + part.width);
      if (first >= end) continue;
      const at = littleEndian ? start + first : start + width - end;
      const isAlone = end - first === this.#size;
      this.#add(at, at + end - first, this.values.locationOf(part, first - part.offset, end - first, isAlone));
    }
  }

  #addTerm(value: Term | undefined, start: number, width: number, from: number, to: number): void {
    const { terms } = this.values;
    if (value === undefined || width === Infinity) return;
    const whole = value.width === 1 ? terms.resized(value, width, "zero") : value;
    const low = this.layout.littleEndian ? from - start : start + width - to;
    this.#add(from, to, this.values.asValue(terms.field(whole, low, to - from)));
  }
}

function readsMemory({ isAddress, operations }: Recipe): boolean {
  return isAddress || operations.some(({ code }) => code === DW_OP.deref || code === DW_OP.deref_size);
}

function pieceOf(bits: number): number[] {
  return bits % 8 === 0 ? [DW_OP.piece, ...unsignedLeb(bits / 8)] : [DW_OP.bit_piece, ...unsignedLeb(bits), 0];
}
