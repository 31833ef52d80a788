/**
 * Reads a body's debug records and locations from bitcode. They may mention values that come later, and the function's
 * own `DISubprogram` comes last, so they are only noted at first.
 *
 * @module
 */

import type { Position } from "../../../support/refusal.ts";
import { Trie } from "../../../support/trie.ts";
import { dereferenced, Gatherer, INTRINSIC_KINDS, NO_OPERATIONS, NO_VALUES } from "../../debug/gather.ts";
import { expectKind, type LazyNode, malformed } from "../../debug/graph.ts";
import type { BodyDebugInfo, DebugRecord, SourceLocation } from "../../debug/info.ts";
import { LocationTable, NO_NODE } from "../../debug/locations.ts";
import type { DebugExpression } from "../../debug/node.ts";
import { blankConstant } from "../../drafts.ts";
import { pointerType } from "../../type.ts";
import type { Value } from "../../value.ts";
import { type BitRecord, damaged } from "../bitstream.ts";
import type { BodyReader } from "../body_reader.ts";
import { fieldAt } from "../fields.ts";
import { MetadataCode } from "../metadata.ts";
import type { BlockNodes } from "./nodes.ts";

enum RecordCode {
  value = 61,
  declare = 62,
  assign = 63,
  /** Its value is an operand, not metadata. */
  plainValue = 64,
  label = 65,
}

const KINDS: Readonly<Record<number, DebugRecord["kind"] | undefined>> = {
  [RecordCode.declare]: "declare",
  [RecordCode.assign]: "assign",
  [RecordCode.label]: "label",
};

interface WrittenRecord {
  readonly kind: DebugRecord["kind"];
  readonly before: Position;
  readonly isAddress: boolean;
  /** Metadata, in the order of the text: the value, the variable, the expression, and then an assignment's three. */
  readonly operands: readonly number[];
  /** In place of the first of those. */
  readonly value: Value | undefined;
  /** A node, or the record of the location that a call has. */
  location: number | BitRecord;
}

export class BodyNotes {
  readonly #located: [Position, BitRecord][] = [];
  readonly #assignments: [Position, number][] = [];
  readonly #records: WrittenRecord[] = [];
  /** The call of an intrinsic that has just been read, whose location follows it. */
  #call: WrittenRecord | undefined = undefined;
  #subprogram = NO_NODE;

  /** `accept` is told of the function's `!dbg` node, and says whether to describe the function. */
  constructor(
    private readonly reader: BodyReader,
    private readonly nodes: BlockNodes,
    private readonly accept: (subprogram: LazyNode) => boolean,
  ) {}

  /** Requires: the reader has begun the record. */
  addRecord(record: BitRecord, before: Position): void {
    const { reader } = this;
    const kind = KINDS[record.code] ?? "value";
    const location = reader.take();
    const operands = [NO_NODE, reader.take()];
    if (kind !== "label") operands.push(reader.take());
    const value = record.code === RecordCode.plainValue
      ? reader.values.at(reader.values.count - reader.take())
      : undefined;
    if (kind !== "label" && value === undefined) operands[0] = reader.take();
    if (kind === "assign") operands.push(reader.take(), fieldAt(record, 6), fieldAt(record, 5));
    this.#records.push({ kind, before, isAddress: false, operands, value, location });
  }

  /** For a call that is only an annotation. */
  addCall(callee: string, nodes: readonly number[], before: Position): void {
    const kind = INTRINSIC_KINDS.get(callee);
    const operands = kind === "label" ? [NO_NODE, ...nodes] : nodes;
    const isAddress = callee === "llvm.dbg.addr";
    this.#call = kind && { kind, before, isAddress, operands, value: undefined, location: NO_NODE };
    if (this.#call) this.#records.push(this.#call);
  }

  /** The instruction is `undefined` for an annotation. */
  locate(instruction: Position | undefined, location: BitRecord): void {
    if (instruction !== undefined) this.#located.push([instruction, location]);
    else if (this.#call) this.#call.location = location;
  }

  /** The instruction is `undefined` for the function itself. */
  attach(instruction: Position | undefined, kind: string, node: number): void {
    if (instruction === undefined && kind === "dbg") this.#subprogram = node;
    else if (instruction !== undefined && kind === "DIAssignID") this.#assignments.push([instruction, node]);
  }

  finish(): BodyDebugInfo | undefined {
    const { nodes } = this;
    const subprogram = this.#subprogram === NO_NODE ? undefined : nodes.node(this.#subprogram);
    if (subprogram === undefined || !this.accept(subprogram)) return undefined;
    const gatherer = new Gatherer(subprogram);
    const locations = new BitcodeLocations(nodes, gatherer);
    for (const [instruction, record] of this.#located) gatherer.locate(instruction, locations.of(record, instruction));
    for (const [instruction, node] of this.#assignments) gatherer.assign(instruction, nodes.node(node));
    for (const written of this.#records) {
      const { location, before } = written;
      if (location === NO_NODE) malformed('a call of a debug intrinsic needs a "!dbg" location', before);
      const where = typeof location === "number" ? locations.at(location, before) : locations.of(location, before);
      gatherer.record(this.#resolve(written, where), before);
    }
    return gatherer.finish();
  }

  #resolve({ kind, before, isAddress, operands, value }: WrittenRecord, location: SourceLocation): DebugRecord {
    const { nodes } = this;
    const [values, variable, written, id, address, addressing] = operands;
    const expression = kind === "label" ? NO_OPERATIONS : this.#expressionAt(written, before);
    return {
      kind,
      variable: nodes.node(variable),
      values: value ? [value] : this.#valuesAt(values),
      expression: isAddress ? dereferenced(expression) : expression,
      home: kind !== "assign" ? undefined : {
        address: this.#valuesAt(address)[0] ?? blankConstant("poison", pointerType(0)),
        expression: this.#expressionAt(addressing, before),
        id: nodes.node(id),
      },
      location,
      before,
    };
  }

  #expressionAt(node: number, position: Position): DebugExpression {
    return expectKind(this.nodes.node(node), "DIExpression", "a record's expression", position).fields.operations!;
  }

  #valuesAt(node: number): readonly Value[] {
    const record = this.nodes.table.recordAt(node);
    if (record?.code === MetadataCode.argumentList) return record.fields.map((member) => this.#valueAt(member));
    return record?.code === MetadataCode.value ? [this.#valueAt(node)] : NO_VALUES;
  }

  #valueAt(node: number): Value {
    const record = this.nodes.table.recordAt(node);
    if (record?.code !== MetadataCode.value) damaged("a list of arguments holds something else");
    return this.reader.values.at(fieldAt(record, 1));
  }
}

class BitcodeLocations extends LocationTable {
  /** Equal locations are one node in text, and one object here. */
  readonly #equal = new Trie<SourceLocation>();

  constructor(private readonly nodes: BlockNodes, private readonly gatherer: Gatherer) {
    super(nodes, gatherer);
  }

  protected load(number: number, mention: Position): void {
    const record = this.nodes.table.recordAt(number);
    if (record?.code !== MetadataCode.location) malformed("a location must be a DILocation", mention);
    this.line = fieldAt(record, 1) >>> 0;
    this.column = fieldAt(record, 2) >>> 0;
    this.scope = fieldAt(record, 3);
    this.inlinedAt = fieldAt(record, 4) - 1;
  }

  /** An instruction's location is spelled out, and has no node. */
  of(record: BitRecord, instruction: Position): SourceLocation {
    const [line, column, scope] = record.fields;
    const inlinedAt = fieldAt(record, 3);
    const known = record.fields.reduceRight((at, field) => at.step(field), this.#equal);
    if (known.value !== undefined) return known.value;
    const caller = inlinedAt === 0 ? undefined : this.at(inlinedAt - 1, instruction);
    known.value = this.gatherer.location(line >>> 0, column >>> 0, this.nodes.node(scope - 1), caller, instruction);
    return known.value;
  }
}
