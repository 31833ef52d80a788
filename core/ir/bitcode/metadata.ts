/**
 * The little metadata that affects code. Nodes are numbered through the module's block and on through a function's.
 * One that is missing or has another shape than expected just gives nothing.
 *
 * @module
 */

import { NO_POSITION } from "../../support/refusal.ts";
import type { DebugLocation, SourceFile } from "../instruction.ts";
import { LIMITS, within } from "../limits.ts";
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
  compileUnit = 20,
  subprogram = 21,
  lexicalBlock = 22,
  lexicalBlockFile = 23,
  strings = 35,
  globalAttachments = 36,
  indexOffset = 38,
  index = 39,
  argumentList = 46,
}

/** Where a scope's record has its file. The scope around it is always the second field. */
const FILE_FIELDS: Readonly<Record<number, number>> = {
  [MetadataCode.compileUnit]: 2,
  [MetadataCode.subprogram]: 4,
  [MetadataCode.lexicalBlock]: 2,
  [MetadataCode.lexicalBlockFile]: 2,
};
const SUBPROGRAM_LINE = 5;
const SUBPROGRAM_SCOPE_LINE = 7;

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
  readonly #files = new Map<number, SourceFile | undefined>();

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

  /** The `DIFile` nodes of this block. */
  sourceFiles(): SourceFile[] {
    return this.#nodes.flatMap((_, i) =>
      this.recordAt(this.first + i)?.code === MetadataCode.file ? [this.fileAt(this.first + i)!] : []
    );
  }

  /** A `DIFile`, or the file of a scope, which may take it from the scope around it. */
  fileAt(id: number, depth = 0): SourceFile | undefined {
    if (id < this.first && this.outer) return this.outer.fileAt(id, depth);
    if (!this.#files.has(id)) this.#files.set(id, this.#findFile(id, within(LIMITS.nesting, depth, NO_POSITION)));
    return this.#files.get(id);
  }

  #findFile(id: number, depth: number): SourceFile | undefined {
    const { code = 0, fields = [] } = this.recordAt(id) ?? {};
    if (code === MetadataCode.file) {
      return { file: this.stringAt(fields[1] - 1) ?? "", directory: this.stringAt(fields[2] - 1) ?? "" };
    }
    return code in FILE_FIELDS ? this.fileAt((fields[FILE_FIELDS[code]] || fields[1]) - 1, depth + 1) : undefined;
  }

  locationIn(scope: number, line: number, column: number): DebugLocation | undefined {
    const home = this.fileAt(scope);
    return home && { file: home.file, directory: home.directory, line: line >>> 0, column: column >>> 0 };
  }

  /** Where a `DISubprogram`'s body opens. */
  subprogramAt(id: number): DebugLocation | undefined {
    const record = this.recordAt(id);
    if (record?.code !== MetadataCode.subprogram) return undefined;
    return this.locationIn(id, record.fields[SUBPROGRAM_SCOPE_LINE] || record.fields[SUBPROGRAM_LINE], 0);
  }
}
