/**
 * A block's metadata, and what little of it affects code. Nodes are numbered through the module's block and on through a function's.
 * One that is missing or has another shape than expected just gives nothing.
 *
 * @module
 */

import type { MetadataField } from "../metadata.ts";
import { type BitBlock, type BitRecord, type Bitstream, Cursor, damaged } from "./bitstream.ts";
import { fieldAt, textOf } from "./fields.ts";
import type { ValueTable } from "./values.ts";

export enum MetadataCode {
  value = 2,
  tuple = 3,
  name = 4,
  distinctTuple = 5,
  kind = 6,
  location = 7,
  namedList = 10,
  file = 16,
  strings = 35,
  globalAttachments = 36,
  indexOffset = 38,
  index = 39,
  argumentList = 46,
}

/** A string's bytes, or a record. */
type Node = Uint8Array | BitRecord;

/** A field that names a node counts from 1, so that 0 can be none. Other references count from 0. */
export class MetadataTable {
  /** The nodes of each named list. */
  readonly named: Map<string, readonly number[]> = new Map();
  /** Pairs of a kind and a node, by the number of a value. */
  readonly ofGlobals: Map<number, readonly number[]> = new Map();
  /** The number of its first node. Those before are the outer table's. */
  readonly first: number;
  readonly #nodes: Node[] = [];

  constructor(private readonly values: ValueTable, private readonly outer?: MetadataTable) {
    this.first = outer ? outer.#nodes.length : 0;
  }

  get size(): number {
    return this.#nodes.length;
  }

  addBlock(stream: Bitstream, block: BitBlock): void {
    const cursor = stream.open(block);
    let name = "";
    for (let record = cursor.next(); record; record = cursor.next()) {
      if (record.kind !== "record") continue;
      const { code, fields } = record;
      if (code === MetadataCode.strings) this.#addStrings(stream, record);
      else if (code === MetadataCode.name) name = textOf(fields);
      else if (code === MetadataCode.namedList) this.named.set(name, fields);
      else if (code === MetadataCode.globalAttachments) this.ofGlobals.set(fields[0], fields.slice(1));
      else if (code !== MetadataCode.kind && code !== MetadataCode.indexOffset && code !== MetadataCode.index) {
        this.#nodes.push(record);
      }
    }
  }

  /** The blob holds all the lengths, and then all the bytes. */
  #addStrings(stream: Bitstream, record: BitRecord): void {
    const blob = record.blob ?? damaged("metadata's strings are missing");
    let at = fieldAt(record, 1) >>> 0;
    for (const length of Cursor.lengthsIn(stream, blob.subarray(0, at), fieldAt(record, 0))) {
      if (length < 0 || at + length > blob.length) damaged("a string lies out of bounds");
      this.#nodes.push(blob.subarray(at, at + length));
      at += length;
    }
  }

  #at(id: number): Node | undefined {
    return id < this.first && this.outer ? this.outer.#at(id) : this.#nodes[id - this.first];
  }

  recordAt(id: number): BitRecord | undefined {
    const node = this.#at(id);
    return node instanceof Uint8Array ? undefined : node;
  }

  stringAt(id: number): string | undefined {
    const node = this.#at(id);
    return node instanceof Uint8Array ? textOf(node) : undefined;
  }

  /** The members of `!{ ... }`. */
  tupleAt(id: number): MetadataField<number>[] {
    const record = this.recordAt(id);
    const isTuple = record?.code === MetadataCode.tuple || record?.code === MetadataCode.distinctTuple;
    return isTuple ? record.fields.map((member) => this.#member(member - 1)) : [];
  }

  #member(id: number): MetadataField<number> {
    const record = this.recordAt(id);
    if (record?.code !== MetadataCode.value) return id < 0 ? undefined : this.stringAt(id) ?? { node: id };
    const value = this.values.at(fieldAt(record, 1));
    if (value.kind === "global") return { global: value.global.name };
    return value.kind === "scalar" && value.type.kind === "integer" ? Number(value.value) : undefined;
  }

  /** Whether a tuple of this block holds just two constants of the given type. */
  hasPairOf(isWanted: (typeId: number) => boolean): boolean {
    const isConstant = (member: number): boolean => {
      const record = this.recordAt(member - 1);
      return record?.code === MetadataCode.value && isWanted(record.fields[0]);
    };
    return this.#nodes.some((node) =>
      !(node instanceof Uint8Array) && node.code === MetadataCode.tuple && node.fields.length === 2 &&
      node.fields.every(isConstant)
    );
  }

  /** The numbers of this block's `DIFile` nodes. */
  files(): number[] {
    const numbers: number[] = [];
    for (let id = this.first; id < this.first + this.size; id++) {
      if (this.recordAt(id)?.code === MetadataCode.file) numbers.push(id);
    }
    return numbers;
  }
}
