/**
 * The memory that one tile may touch: a cell for each address at which its tree loads or stores, and for each constant
 * in the pool. An instruction must stay within a cell, so it can fault only where the tree does.
 *
 * @module
 */

import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, NotExpressible } from "../../../../core/meaning/bits.ts";
import type { Conditions } from "../../../../core/meaning/meanings.ts";

interface Cell {
  readonly address: Bits;
  /** As one integer. */
  readonly initial: Bits;
  current: Bits;
}

const bytesOf = (bits: Bits): number => v.widthOf(bits) / 8;

export class Memory {
  readonly #cells: Cell[] = [];
  #stored: { readonly cell: Cell; readonly value: Bits } | undefined;
  #isWritten = false;

  constructor(private readonly conditions: Conditions, private readonly isLittleEndian: boolean) {}

  /** Says what lies at an address. */
  place(address: Bits, initial: Bits): Cell {
    if (v.widthOf(initial) % 8 !== 0) throw new NotExpressible("a part of a byte in memory");
    return this.#cells[this.#cells.push({ address, initial, current: initial }) - 1];
  }

  #cellAt(address: Bits, bytes: number): Cell {
    const cell = this.#cells.find((each) => each.address === address);
    if (cell && bytesOf(cell.initial) < bytes) throw new NotExpressible("a wide access after a narrow one");
    return cell ?? this.place(address, this.conditions.anything(8 * bytes));
  }

  /** What the tree loads. */
  loaded(address: Bits, bytes: number): Bits {
    const cell = this.#cellAt(address, bytes);
    return this.#read(cell, cell.initial, address, bytes);
  }

  /** Notes that the tree stores. */
  expect(address: Bits, value: Bits): void {
    this.#stored = { cell: this.#cellAt(address, bytesOf(value)), value };
  }

  /** What now lies where the tree stores. */
  get stored(): Bits {
    const { cell, value } = this.#stored!;
    return this.#read(cell, cell.current, cell.address, bytesOf(value));
  }

  /** The place in a cell's integer of the lowest bit of an access. */
  #shiftOf({ address: start, initial }: Cell, address: Bits, bytes: number): Bits {
    const offset = v.zext(v.sub(address, start), v.widthOf(initial));
    return v.shl(this.isLittleEndian ? offset : v.neg(v.sub(offset, bytesOf(initial) - bytes)), 3);
  }

  #read(cell: Cell, contents: Bits, address: Bits, bytes: number): Bits {
    return v.low(
      bytes === bytesOf(contents) ? contents : v.lshr(contents, this.#shiftOf(cell, address, bytes)),
      8 * bytes,
    );
  }

  load(address: Bits, bytes: number, isReached: Bits): Bits {
    const isInside = (cell: Cell): Bits => v.ule(v.sub(address, cell.address), bytesOf(cell.initial) - bytes);
    const roomy = this.#cells.filter(({ initial }) => bytesOf(initial) >= bytes);
    const sure = roomy.find((cell) => v.unsignedValue(isInside(cell)) === 1n);
    const cells = sure ? [sure] : roomy;
    if (this.#isWritten && cells.some((cell) => cell !== this.#stored?.cell)) {
      throw new NotExpressible("a load after a store that may overlap it");
    }
    this.conditions.require(v.implies(isReached, v.either(...cells.map(isInside))), "it reads where the tree does not");
    const values = cells.map((cell) => this.#read(cell, cell.current, address, bytes));
    if (values.length === 0) return this.conditions.anything(8 * bytes);
    return values.reduceRight((later, value, i) => v.select(isInside(cells[i]), value, later));
  }

  store(address: Bits, value: Bits, isReached: Bits): void {
    const spare = this.#stored ? bytesOf(this.#stored.value) - bytesOf(value) : -1;
    const cell = this.#stored?.cell;
    const isInside = spare < 0 ? v.FALSE : v.ule(v.sub(address, cell!.address), spare);
    this.conditions.require(v.implies(isReached, isInside), "it writes where the tree does not");
    if (cell === undefined || spare < 0) return;
    const width = v.widthOf(cell.initial);
    const placed = (bits: Bits): Bits => v.shl(v.zext(bits, width), this.#shiftOf(cell, address, bytesOf(value)));
    const kept = v.and(cell.current, v.not(placed(v.literal(-1, v.widthOf(value)))));
    cell.current = v.select(isReached, width === v.widthOf(value) ? value : v.or(kept, placed(value)), cell.current);
    this.#isWritten = true;
  }
}
