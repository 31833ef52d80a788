/**
 * LLVM's bitstream container: nested blocks of records, each a code and a list of numbers. A record is either spelled
 * out, or follows an _abbreviation_ that gives each field's encoding. A block states its length, so it can be skipped.
 *
 * Every field takes at least a bit, but for an abbreviation's few literals. So time and memory are linear in the input,
 * whatever it holds.
 *
 * @module
 */

import { NO_POSITION, refuse } from "../../support/refusal.ts";

export function damaged(detail: string): never {
  refuse(`Cannot read the bitcode, which is damaged: ${detail}`, NO_POSITION);
}

export interface BitRecord {
  readonly kind: "record";
  readonly code: number;
  /** The low 32 bits of each field, as a signed number. */
  readonly fields: readonly number[];
  /** The high 32 bits of those fields that have any, by index. */
  readonly highs: ReadonlyMap<number, number> | undefined;
  readonly blob: Uint8Array | undefined;
}

export interface BitBlock {
  readonly kind: "block";
  readonly id: number;
  /** The bits in the number that starts each entry. */
  readonly width: number;
  /** In bits. */
  readonly start: number;
  readonly end: number;
}

enum Encoding {
  literal,
  fixed,
  variable,
  array,
  char6,
  blob,
}

interface FieldFormat {
  readonly encoding: Encoding;
  /** A literal's value, or a width. */
  readonly number: number;
}

/** `undefined` for a malformed one, which does no harm unless it is used. Zig defines such a one. */
type Abbreviation = readonly FieldFormat[] | undefined;

enum Entry {
  endBlock,
  enterBlock,
  defineAbbreviation,
  unabbreviated,
  firstAbbreviation,
}

const BLOCK_INFO = 0;
const SET_BLOCK_ID = 1;
const MAGIC_BITS = 32;
const TOP_WIDTH = 2;
const MOST_FORMATS = 256;
/** Zeros after the input, so that a field at its very end can be read as a whole word. */
const PADDING = 8;

const CHAR6 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

export class Bitstream {
  readonly bytes: Uint8Array;
  readonly words: DataView;
  /** Holds the blocks at the top level. */
  readonly top: BitBlock;
  /** The abbreviations that each kind of block starts with. */
  readonly inherited: Map<number, Abbreviation[]> = new Map();

  /** `content` starts with the magic number. */
  constructor(content: Uint8Array) {
    this.bytes = new Uint8Array(content.length + PADDING);
    this.bytes.set(content);
    this.words = new DataView(this.bytes.buffer);
    this.top = { kind: "block", id: -1, width: TOP_WIDTH, start: MAGIC_BITS, end: content.length * 8 };
  }

  open(block: BitBlock): Cursor {
    return new Cursor(this, block);
  }

  /** A block's records, without those of the blocks inside it. */
  records(block: BitBlock): BitRecord[] {
    const cursor = this.open(block);
    const records: BitRecord[] = [];
    for (let entry = cursor.next(); entry; entry = cursor.next()) if (entry.kind === "record") records.push(entry);
    return records;
  }
}

/** Goes through the entries of one block. */
export class Cursor {
  #at: number;
  #abbreviations: Abbreviation[];
  /** The high half of the number that was read last. */
  #high = 0;
  #highs: Map<number, number> | undefined = undefined;
  readonly #words: DataView;
  readonly #end: number;

  constructor(private readonly stream: Bitstream, private readonly block: BitBlock) {
    this.#at = block.start;
    this.#end = block.end;
    this.#words = stream.words;
    this.#abbreviations = stream.inherited.get(block.id)?.slice() ?? [];
  }

  /** The next record, or the next inner block, which it moves past. Gives `undefined` at the end. */
  next(): BitRecord | BitBlock | undefined {
    for (;;) {
      const entry = this.#fixed(this.block.width);
      if (entry >= Entry.firstAbbreviation || entry < 0) return this.#abbreviated(entry);
      if (entry === Entry.unabbreviated) return this.#unabbreviated();
      if (entry === Entry.endBlock) return undefined;
      if (entry === Entry.defineAbbreviation) this.#abbreviations.push(this.#readAbbreviation());
      else {
        const inner = this.#skipBlock();
        if (inner.id !== BLOCK_INFO) return inner;
        if (this.block.id !== BLOCK_INFO) this.stream.open(inner).#readBlockInfo();
      }
    }
  }

  /** Up to 32 bits, as a signed number. */
  #fixed(width: number): number {
    const at = this.#at;
    if (width > this.#end - at) damaged("a block ends in the middle of a record");
    this.#at = at + width;
    const shift = at & 7;
    const low = this.#words.getInt32(at >> 3, true);
    if (width <= 24) return low >> shift & (1 << width) - 1;
    const word = low >>> shift | this.#words.getUint8((at >> 3) + 4) << 1 << 31 - shift;
    return word & -1 >>> 32 - width;
  }

  /** A number in chunks of `width` bits, whose top bit says that another follows. Gives the low half. */
  #variable(width: number): number {
    const more = 1 << width - 1;
    let chunk = this.#fixed(width);
    let low = chunk & ~more;
    for (let shift = width - 1; (chunk & more) !== 0; shift += width - 1) {
      if (shift >= 64) damaged("a number has over 64 bits");
      chunk = this.#fixed(width);
      const bits = chunk & ~more;
      if (shift < 32) low |= bits << shift;
      if (shift + width > 33) this.#high |= shift < 32 ? bits >>> 32 - shift : bits << shift - 32;
    }
    return low;
  }

  /** A number of things that each take a bit or more. */
  #count(width: number): number {
    const count = this.#variable(width);
    if (count < 0 || count > this.#end - this.#at) damaged("a length reaches past the end of its block");
    return count;
  }

  #alignToWord(): void {
    this.#at = this.#at + 31 & ~31;
  }

  #pushVariable(fields: number[], width: number): void {
    this.#high = 0;
    fields.push(this.#variable(width));
    if (this.#high === 0) return;
    this.#highs ??= new Map();
    this.#highs.set(fields.length - 1, this.#high);
  }

  #pushScalar(fields: number[], { encoding, number }: FieldFormat): void {
    if (encoding === Encoding.variable) this.#pushVariable(fields, number);
    else if (encoding === Encoding.fixed) fields.push(this.#fixed(number));
    else fields.push(encoding === Encoding.literal ? number : CHAR6.charCodeAt(this.#fixed(6)));
  }

  #unabbreviated(): BitRecord {
    const code = this.#variable(6);
    const fields: number[] = [];
    this.#highs = undefined;
    for (let left = this.#count(6); left > 0; left--) this.#pushVariable(fields, 6);
    return { kind: "record", code, fields, highs: this.#highs, blob: undefined };
  }

  #abbreviated(entry: number): BitRecord {
    const formats = this.#abbreviations[entry - Entry.firstAbbreviation] ??
      damaged("an abbreviation is missing or malformed");
    const fields: number[] = [];
    let blob: Uint8Array | undefined;
    let code = formats[0].number;
    if (formats[0].encoding !== Encoding.literal) {
      this.#pushScalar(fields, formats[0]);
      code = fields.pop()!;
    }
    this.#highs = undefined;
    for (let i = 1; i < formats.length; i++) {
      const format = formats[i];
      if (format.encoding === Encoding.array) {
        const element = formats[++i];
        for (let left = this.#count(6); left > 0; left--) this.#pushScalar(fields, element);
      } else if (format.encoding === Encoding.blob) blob = this.#readBlob();
      else this.#pushScalar(fields, format);
    }
    return { kind: "record", code, fields, highs: this.#highs, blob };
  }

  #readBlob(): Uint8Array {
    const length = this.#count(6);
    this.#alignToWord();
    if (length * 8 > this.#end - this.#at) damaged("a blob reaches past the end of its block");
    const start = this.#at >> 3;
    this.#at += length * 8;
    this.#alignToWord();
    return this.stream.bytes.subarray(start, start + length);
  }

  #readFormat(): FieldFormat {
    if (this.#fixed(1) === 1) return { encoding: Encoding.literal, number: this.#variable(8) };
    const encoding: Encoding = this.#fixed(3);
    if (encoding === Encoding.literal || encoding > Encoding.blob) damaged("an abbreviation has an unknown encoding");
    if (encoding > Encoding.variable) return { encoding, number: 0 };
    const width = this.#variable(5);
    if (width < 0 || width > 32 || width === 1 && encoding === Encoding.variable) damaged("a field has no such width");
    return { encoding: width === 0 ? Encoding.literal : encoding, number: width };
  }

  #readAbbreviation(): Abbreviation {
    const count = this.#count(5);
    if (count === 0 || count > MOST_FORMATS) damaged(`an abbreviation has ${count} fields`);
    const formats = Array.from({ length: count }, () => this.#readFormat());
    const isScalar = ({ encoding }: FieldFormat): boolean => encoding !== Encoding.array && encoding !== Encoding.blob;
    const array = formats.findIndex(({ encoding }) => encoding === Encoding.array);
    const last = formats[count - 1];
    const hasElement = array === count - 2 && isScalar(last) && last.encoding !== Encoding.literal;
    return isScalar(formats[0]) && (array < 0 || hasElement) ? formats : undefined;
  }

  #skipBlock(): BitBlock {
    const id = this.#variable(8);
    const width = this.#variable(4);
    this.#alignToWord();
    const words = this.#fixed(32);
    const start = this.#at;
    if (width < 2 || width > 32) damaged("a block's header is malformed");
    if (words < 0 || words * 32 > this.#end - start) damaged("it ends too soon");
    this.#at += words * 32;
    return { kind: "block", id, width, start, end: this.#at };
  }

  /** An abbreviation here is for the kind of block that was named last. */
  #readBlockInfo(): void {
    let list: Abbreviation[] | undefined;
    for (let entry = this.#fixed(this.block.width); entry !== Entry.endBlock; entry = this.#fixed(this.block.width)) {
      if (entry === Entry.defineAbbreviation && list && list.length < MOST_FORMATS) list.push(this.#readAbbreviation());
      else if (entry !== Entry.unabbreviated) damaged("the block of shared abbreviations is malformed");
      else {
        const { code, fields } = this.#unabbreviated();
        if (code !== SET_BLOCK_ID) continue;
        list = [];
        this.stream.inherited.set(fields[0], list);
      }
    }
  }

  /** Reads `count` numbers that stand outside any record, as the lengths of metadata's strings do. */
  static lengthsIn(stream: Bitstream, bytes: Uint8Array, count: number): number[] {
    const start = bytes.byteOffset * 8;
    const cursor = stream.open({ ...stream.top, start, end: start + bytes.length * 8 });
    const lengths: number[] = [];
    while (lengths.length < count) lengths.push(cursor.#variable(6));
    return lengths;
  }
}
