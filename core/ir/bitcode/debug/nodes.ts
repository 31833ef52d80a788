/**
 * Reads the nodes of debug metadata from one block of bitcode: the module's, or a function's.
 *
 * Every function numbers its nodes on from the module's, so an `id` counts on through all the functions instead.
 *
 * @module
 */

import { NO_POSITION, type Position } from "../../../support/refusal.ts";
import { checkExpression } from "../../debug/gather.ts";
import { debugConstant, fieldNode, LazyNode, malformed, type NodeSource } from "../../debug/graph.ts";
import type { NumberedNodes } from "../../debug/locations.ts";
import type { DebugConstant, DebugFields, DebugKind } from "../../debug/node.ts";
import { type FieldName, FIELDS, Holds } from "../../debug/schema.ts";
import type { Constant } from "../../value.ts";
import { type BitRecord, damaged } from "../bitstream.ts";
import { fieldAt, signedAt, unsignedAt } from "../fields.ts";
import { MetadataCode, type MetadataTable } from "../metadata.ts";
import type { ModuleTables } from "../tables.ts";
import { asConstant } from "../values.ts";
import { LAYOUTS } from "./layouts.ts";

type Written = Record<string, unknown>;

/** In a record's first number, after the bit for `distinct`. */
const SECOND_MARK = 2;
const THIRD_MARK = 4;
/** Without these marks, a record has a layout from before LLVM 14. */
const MODERN_MARKS: Partial<Record<DebugKind, number>> = {
  DISubrange: THIRD_MARK,
  DIEnumerator: THIRD_MARK,
  DISubprogram: THIRD_MARK,
  DIGlobalVariable: THIRD_MARK,
  DILocalVariable: SECOND_MARK,
  DIExpression: SECOND_MARK | THIRD_MARK,
};
/** In a field where zero means something. */
const NONE = -1;
const SIGNED_CONSTANT = 0x11n;

/** The integer in some fields, which hold its words from the lowest up. */
function wordsAt(record: BitRecord, start: number, end: number): bigint {
  let bits = 0n;
  for (let i = end - 1; i >= start; i--) bits = bits << 64n | BigInt.asUintN(64, signedAt(record, i));
  return bits;
}

export class BlockNodes implements NodeSource, NumberedNodes {
  readonly #nodes: (LazyNode | undefined)[];

  /** `firstId` is for the table's first node. */
  constructor(
    private readonly tables: ModuleTables,
    readonly table: MetadataTable,
    readonly firstId: number,
    private readonly outer?: BlockNodes,
  ) {
    this.#nodes = new Array(table.size);
  }

  /** `number` is as the block's records have it. */
  node(number: number): LazyNode {
    const index = number - this.table.first;
    if (index < 0 && this.outer) return this.outer.node(number);
    const known = this.#nodes[index];
    if (known !== undefined) return known;
    const { code } = this.table.recordAt(number) ?? damaged(`there is no node ${number}`);
    const { kind } = LAYOUTS.get(code) ?? malformed(`a node with the code ${code} is not supported here`, NO_POSITION);
    return this.#nodes[index] = new LazyNode(this.firstId + index, kind, NO_POSITION, this);
  }

  positionOf(): Position {
    return NO_POSITION;
  }

  fieldsOf({ id, kind }: LazyNode): DebugFields {
    const record = this.table.recordAt(id - this.firstId + this.table.first)!;
    if (kind === "tuple") return { members: record.fields.map((field) => this.#member(field - 1)) };
    const marks = fieldAt(record, 0);
    const modern = MODERN_MARKS[kind] ?? 0;
    if ((marks & modern) !== modern) malformed(`this ${kind} has a layout from before LLVM 14`, NO_POSITION);
    if (kind === "DIExpression") {
      const operations = record.fields.slice(1).map((_, i) => unsignedAt(record, i + 1));
      return { operations: checkExpression(operations, NO_POSITION) };
    }
    const { names, extentMark } = LAYOUTS.get(record.code)!;
    const fields: Written = {};
    for (let i = 1; i <= names.length && i < record.fields.length; i++) {
      const name = names[i - 1];
      const value = name === "_" ? undefined : this.#valueAt(record, i, kind, name, (marks & extentMark) !== 0);
      if (value !== undefined) fields[name] = value;
    }
    this.#addIrregular(record, kind, fields);
    return fields;
  }

  #valueAt(record: BitRecord, index: number, kind: DebugKind, name: FieldName, hasExtentNodes: boolean): unknown {
    const field = record.fields[index];
    const holds = FIELDS[name];
    if (holds === Holds.index) {
      const number = name === "dwarfAddressSpace" ? field - 1 : field;
      return number === NONE ? undefined : number >>> 0;
    }
    if (holds === Holds.extent && !(hasExtentNodes && (name === "size" || name === "offset"))) {
      return (name === "thisAdjustment" || name === "factor" ? BigInt(field) : unsignedAt(record, index)) || undefined;
    }
    if (field === 0) return undefined;
    if (holds === Holds.number || holds === Holds.discriminator && kind === "DILexicalBlockFile") return field >>> 0;
    if (holds === Holds.boolean) return true;
    if (holds === Holds.string) {
      return (this.table.stringAt(field - 1) ?? damaged(`"${name}" is no string`)) || undefined;
    }
    if (holds === Holds.anything) return this.#member(field - 1);
    const constant = holds === Holds.extent || holds === Holds.bound ? this.#constantAt(field - 1) : undefined;
    if (constant?.kind === "scalar") {
      return holds === Holds.bound ? constant.value : BigInt.asUintN(64, constant.value) || undefined;
    }
    const node = fieldNode(this.node(field - 1), name, holds, NO_POSITION);
    // Text spells such a bound as a number.
    const operations = kind === "DIGenericSubrange" && node.kind === "DIExpression" ? node.fields.operations! : [];
    return operations.length === 2 && operations[0] === SIGNED_CONSTANT ? BigInt.asIntN(64, operations[1]) : node;
  }

  /** The fields that are marks, or that have an encoding of their own. */
  #addIrregular(record: BitRecord, kind: DebugKind, fields: Written): void {
    const isMarked = (record.fields[0] & SECOND_MARK) !== 0;
    if (kind === "DINamespace" && isMarked) fields.exportSymbols = true;
    else if (kind === "DILabel" && isMarked) fields.isArtificial = true;
    else if (kind === "DILocation") fields.scope = this.node(fieldAt(record, 3));
    else if (kind === "DICompileUnit") {
      // The top bit says that it is a name from DWARF 6.
      fields[record.highs?.has(1) ? "sourceLanguageName" : "language"] = fieldAt(record, 1) >>> 0 || undefined;
    } else if (kind === "DIEnumerator") {
      const bits = wordsAt(record, 3, record.fields.length);
      if (isMarked) fields.isUnsigned = true;
      fields.value = isMarked ? bits : BigInt.asIntN(fieldAt(record, 1) >>> 0, bits);
    } else if (kind === "DIFixedPointType") {
      let at = LAYOUTS.get(record.code)!.names.length + 1;
      for (const name of ["numerator", "denominator"]) {
        // Its width is in the low half, and the number of its words in the high one.
        const end = at + 1 + (record.highs?.get(at) ?? 0);
        fields[name] = BigInt.asIntN(fieldAt(record, at) >>> 0, wordsAt(record, at + 1, end)) || undefined;
        at = end;
      }
    }
  }

  /** Even a function's nodes mention only the module's constants. */
  #constantAt(number: number): Constant | undefined {
    const record = this.table.recordAt(number);
    return record?.code === MetadataCode.value ? asConstant(this.tables.values.at(fieldAt(record, 1))) : undefined;
  }

  #member(number: number): LazyNode | DebugConstant | string | undefined {
    if (number === NONE) return undefined;
    const text = this.table.stringAt(number);
    if (text !== undefined) return text || undefined;
    const constant = this.#constantAt(number);
    return constant ? debugConstant(constant, this.tables.layout.pointer().bits) : this.node(number);
  }
}
