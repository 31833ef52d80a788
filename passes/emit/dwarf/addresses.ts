/**
 * The addresses of a function's points, and the range lists and location lists that are made of them.
 *
 * A writer of bytes can measure the code, so its lists are plain numbers. Any other gets differences of labels.
 *
 * @module
 */

import type { Code } from "../../../core/machine/code.ts";
import type { Address, Writer } from "../../../core/object/writer.ts";
import { pushUnsignedLeb } from "../../../core/support/leb128.ts";
import type { LocatedVariable, LocationExpression, Point } from "../../debug/places.ts";
import type { FunctionNames } from "../names.ts";
import { pushNumber, sizeOfExpression } from "./fragment.ts";
import type { Setting } from "./setting.ts";

/** The kinds of entry in DWARF 5's lists. The two sorts of list number most of them differently. */
interface EntryKinds {
  readonly baseAddress: number;
  readonly startEnd: number;
}

export const END_OF_LIST = 0;
const OFFSET_PAIR = 4;
export const RANGE_ENTRIES: EntryKinds = { baseAddress: 5, startEnd: 6 };
const LOCATION_ENTRIES: EntryKinds = { baseAddress: 6, startEnd: 7 };

/** Before version 5, an expression's size takes two bytes. */
const LONGEST_OLD_EXPRESSION = 0xffff;

/** The labels in a function's code. A point and a half stands for the last byte of that point's instruction. */
export class CodeLabels {
  /** By point, the end included: the first from there on whose instruction has bytes. */
  readonly nextCode: Int32Array;
  /** By twice the point. */
  readonly #labels: (string | undefined)[];

  constructor(private readonly out: Writer, { blocks }: Code, count: number, readonly names: FunctionNames) {
    const nextCode = this.nextCode = new Int32Array(count + 1);
    nextCode[count] = count;
    let point = count;
    for (let block = blocks.length - 1; block >= 0; block--) {
      const { instructions } = blocks[block];
      for (let i = instructions.length - 1; i >= 0; i--) {
        const { form } = instructions[i];
        point--;
        nextCode[point] = form.unwind !== undefined || form.template.isEmpty ? nextCode[point + 1] : point;
      }
    }
    this.#labels = new Array(2 * count + 1).fill(undefined);
    this.#labels[2 * count] = names.end;
  }

  /** Points that have the same address give the same number. */
  #indexOf(point: Point): number {
    const whole = point | 0;
    const next = this.nextCode[whole];
    return next === whole ? 2 * point : 2 * next;
  }

  hasCode(from: Point, to: Point): boolean {
    return this.#indexOf(from) < this.#indexOf(to);
  }

  /** Asks for a label, before the code is written. */
  want(point: Point): void {
    const index = this.#indexOf(point);
    this.#labels[index] ??= this.names.label("P", index);
  }

  /** Defines the label before an instruction, or for a point and a half after it, if one is wanted. */
  place(point: Point): void {
    const label = this.#labels[2 * point];
    if (label === undefined) return;
    if (this.out.measure) this.out.label(label);
    else this.out.define(label);
  }

  labelAt(point: Point): string {
    return this.#labels[this.#indexOf(point)]!;
  }

  /** How far the point lies before its label. */
  lead(point: Point): number {
    return this.#indexOf(point) & 1;
  }

  /** From the function's start. Requires: the writer can measure. */
  offsetOf(point: Point): number {
    return this.out.measure!(this.names.start, this.labelAt(point)) - this.lead(point);
  }

  /** As any writer may mention it. */
  addressOf(point: Point): Address {
    if (this.out.measure) return { plus: this.names.start, offset: BigInt(this.offsetOf(point)) };
    return { plus: this.labelAt(point), offset: this.lead(point) ? -1n : 0n };
  }

  /** For whole points. */
  distance(from: Point, to: Point): Address | number {
    if (this.out.measure) return this.offsetOf(to) - this.offsetOf(from);
    return { plus: this.labelAt(to), minus: this.labelAt(from) };
  }
}

/** Writes a function's lists of one sort. Each method that makes one gives its offset in the section. */
export class ListWriter {
  /** Bytes that the writer has not been given yet. */
  #pending: number[] = [];
  /** How many bytes it has been given. Only right if it can measure. */
  #written = 0;
  #count = 0;
  #first = "";
  /**
   * An assembler cannot leave a distance in LEB128 to a linker that shortens code. Before version 5, LLVM's tools miss a
   * base address of two bytes.
   */
  readonly #usesAddresses: boolean;

  constructor(
    private readonly out: Writer,
    private readonly labels: CodeLabels,
    private readonly setting: Setting,
    private readonly section: string,
  ) {
    const { version, format, addressBytes } = setting;
    this.#usesAddresses = !out.measure && (version === 5 ? format.hasLinkerRelaxation === true : addressBytes < 4);
  }

  ranges(points: readonly Point[]): Address {
    const offset = this.#open(RANGE_ENTRIES);
    for (let i = 0; i < points.length; i += 2) this.#range(points[i], points[i + 1], RANGE_ENTRIES);
    this.#close();
    return offset;
  }

  locations(spans: LocatedVariable["spans"]): Address {
    const { version, littleEndian } = this.setting;
    const offset = this.#open(LOCATION_ENTRIES);
    for (const { from, to, expression } of spans) {
      const size = sizeOfExpression(expression, this.setting);
      if (!this.labels.hasCode(from, to) || version < 5 && size > LONGEST_OLD_EXPRESSION) continue;
      this.#range(from, to, LOCATION_ENTRIES);
      if (version === 5) pushUnsignedLeb(this.#pending, size);
      else pushNumber(this.#pending, 2, size, littleEndian);
      this.#expression(expression);
    }
    this.#close();
    return offset;
  }

  #open({ baseAddress }: EntryKinds): Address {
    const { out, setting, section, labels: { names } } = this;
    const isFirst = this.#count === 0;
    if (isFirst) out.section(setting.format.debugSection(section));
    if (isFirst || !out.measure) {
      this.#flush();
      this.#first = names.label(section === setting.rangeSection ? "DR" : "DL", this.#count++);
      out.define(this.#first);
    }
    const offset = setting.offsetInto(
      section,
      this.#first,
      BigInt(out.measure ? this.#written + this.#pending.length : 0),
    );
    if (this.#usesAddresses) return offset;
    if (setting.version === 5) this.#pending.push(baseAddress);
    else for (let i = 0; i < setting.addressBytes; i++) this.#pending.push(0xff);
    this.#address({ plus: names.start });
    return offset;
  }

  #close(): void {
    const { version, addressBytes } = this.setting;
    for (let i = version === 5 ? 1 : 2 * addressBytes; i > 0; i--) this.#pending.push(END_OF_LIST);
  }

  #range(from: Point, to: Point, { startEnd }: EntryKinds): void {
    if (this.setting.version === 5) this.#pending.push(this.#usesAddresses ? startEnd : OFFSET_PAIR);
    this.#bound(from);
    this.#bound(to);
  }

  #bound(point: Point): void {
    const { out, labels, setting: { version, addressBytes, littleEndian } } = this;
    if (out.measure) {
      if (version === 5) pushUnsignedLeb(this.#pending, labels.offsetOf(point));
      else pushNumber(this.#pending, addressBytes, labels.offsetOf(point), littleEndian);
    } else if (this.#usesAddresses) this.#address(labels.addressOf(point));
    else if (version < 5) this.#address({ ...labels.addressOf(point), minus: labels.names.start });
    else {
      this.#flush();
      out.distance(labels.names.start, labels.labelAt(point), labels.lead(point));
    }
  }

  #expression(expression: LocationExpression): void {
    for (let i = 0; i < expression.length; i++) {
      const operation = expression[i];
      if (typeof operation === "number") this.#pending.push(operation & 0xff);
      else this.#address({ plus: operation.symbol, offset: operation.offset });
    }
  }

  #address(value: Address): void {
    this.#flush();
    this.out.address(this.setting.addressBytes, value);
    this.#written += this.setting.addressBytes;
  }

  #flush(): void {
    if (this.#pending.length === 0) return;
    this.out.bytes(this.#pending);
    this.#written += this.#pending.length;
    this.#pending = [];
  }

  /** Must come before the writer goes to another section. */
  finish(): void {
    this.#flush();
  }
}
