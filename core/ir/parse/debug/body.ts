/**
 * Reads a body's debug records and locations from text. Nodes lie elsewhere in the text, so they are only noted at first,
 * and read once the body has been.
 *
 * @module
 */

import { NO_POSITION, type Position, refuse } from "../../../support/refusal.ts";
import { dereferenced, Gatherer, INTRINSIC_KINDS, NO_OPERATIONS, NO_VALUES } from "../../debug/gather.ts";
import { expectKind, type LazyNode, malformed } from "../../debug/graph.ts";
import type { BodyDebugInfo, DebugRecord, SourceLocation } from "../../debug/info.ts";
import { NO_NODE } from "../../debug/locations.ts";
import type { DebugExpression } from "../../debug/node.ts";
import { blankConstant } from "../../drafts.ts";
import { pointerType } from "../../type.ts";
import type { Value } from "../../value.ts";
import { skipMetadata } from "../metadata.ts";
import type { Name } from "../names.ts";
import type { Reader } from "../reader.ts";
import { Token } from "../scanner.ts";
import { readValueType } from "../types.ts";
import { readValue } from "../values.ts";
import { TextLocations } from "./locations.ts";
import type { TextNodes } from "./nodes.ts";

const RECORD_KINDS = new Map<string, DebugRecord["kind"]>([
  ["dbg_value", "value"],
  ["dbg_declare_value", "value"],
  ["dbg_declare", "declare"],
  ["dbg_assign", "assign"],
  ["dbg_label", "label"],
]);

/** An expression, or the `id` of one that is written elsewhere. */
type WrittenExpression = DebugExpression | number;

interface WrittenRecord {
  readonly kind: DebugRecord["kind"];
  readonly position: Position;
  readonly isAddress: boolean;
  readonly values: readonly Value[];
  readonly variable: number;
  readonly expression: WrittenExpression;
  readonly home: { address: readonly Value[]; expression: WrittenExpression; id: number } | undefined;
  location: number;
  before: Position;
}

export class BodyNotes {
  readonly #reader: Reader;
  readonly #nodes: TextNodes;
  readonly #subprogram: LazyNode;
  /** Pairs: an instruction's position, then its location's `id`. */
  readonly #located: number[] = [];
  readonly #assignments: [Position, number][] = [];
  readonly #records: WrittenRecord[] = [];
  /** How many records know the instruction that follows them. */
  #placed = 0;
  /** The mentions of locals that had not been defined. A record must not change the order in which locals are numbered. */
  readonly #early: { list: Value[]; index: number; name: Name; position: Position }[] = [];
  /** The call of an intrinsic that has just been read, whose location comes as an attachment. */
  #call: WrittenRecord | undefined = undefined;

  constructor(nodes: TextNodes, subprogram: LazyNode) {
    this.#reader = nodes.reader;
    this.#nodes = nodes;
    this.#subprogram = subprogram;
  }

  /** Starts at `#dbg_value` or the like. */
  readRecord(): void {
    const reader = this.#reader;
    const { name, start } = reader;
    const kind = RECORD_KINDS.get(name.text) ?? reader.fail(`There is no debug record "#${name.text}"`);
    reader.next();
    const record = this.#readOperands(kind, start, false);
    reader.expect(Token.comma);
    record.location = this.#nodes.takeId();
    reader.expect(Token.closeParen);
  }

  /** Starts at the arguments of a call that is only an annotation. */
  readCall(callee: string, position: Position): void {
    const kind = INTRINSIC_KINDS.get(callee);
    this.#call = kind && this.#readOperands(kind, position, callee === "llvm.dbg.addr");
    if (kind === undefined) this.#reader.skipGroup();
    else this.#reader.expect(Token.closeParen);
  }

  /** Starts at the node after `!dbg`. The position is `NO_POSITION` for an annotation. */
  readLocation(instruction: Position): void {
    const id = this.#nodes.takeId();
    if (instruction !== NO_POSITION) this.#located.push(instruction, id);
    else if (this.#call !== undefined) this.#call.location = id;
  }

  /** Starts at the node after `!DIAssignID`. */
  readAssignment(instruction: Position): void {
    this.#assignments.push([instruction, this.#nodes.takeId()]);
  }

  /** Puts the records that have been read since the last instruction before this one. */
  precede(instruction: Position): void {
    const records = this.#records;
    while (this.#placed < records.length) records[this.#placed++].before = instruction;
  }

  #readOperands(kind: DebugRecord["kind"], position: Position, isAddress: boolean): WrittenRecord {
    const reader = this.#reader;
    reader.expect(Token.openParen);
    reader.acceptWord("metadata");
    const values = kind === "label" ? NO_VALUES : this.#takeValues();
    if (kind !== "label") this.#separate();
    const variable = this.#nodes.takeId();
    const expression = kind === "label" ? NO_OPERATIONS : this.#takeNextExpression();
    let home: WrittenRecord["home"];
    if (kind === "assign") {
      this.#separate();
      const id = this.#nodes.takeId();
      this.#separate();
      home = { address: this.#takeValues(), expression: this.#takeNextExpression(), id };
    }
    const record = {
      kind,
      position,
      isAddress,
      values,
      variable,
      expression,
      home,
      location: NO_NODE,
      before: position,
    };
    this.#records.push(record);
    return record;
  }

  #separate(): void {
    this.#reader.expect(Token.comma);
    this.#reader.acceptWord("metadata");
  }

  #takeNextExpression(): WrittenExpression {
    this.#separate();
    const { token, name } = this.#reader;
    const isInPlace = token === Token.metadataName && name.text === "DIExpression";
    return isInPlace ? this.#nodes.takeExpression() : this.#nodes.takeId();
  }

  #takeValues(): readonly Value[] {
    const reader = this.#reader;
    const values: Value[] = [];
    if (reader.codes[reader.start] !== Token.bang) this.#takeValue(values);
    else if (reader.token === Token.metadataName && reader.name.text === "DIArgList") {
      reader.next();
      reader.expect(Token.openParen);
      if (!reader.is(Token.closeParen)) {
        do this.#takeValue(values); while (reader.accept(Token.comma));
      }
      reader.expect(Token.closeParen);
    } else skipMetadata(reader);
    return values;
  }

  #takeValue(list: Value[]): void {
    const reader = this.#reader;
    const type = readValueType(reader);
    if (reader.token !== Token.local || reader.name.local !== undefined) list.push(readValue(reader, type));
    else {
      const index = list.push(blankConstant("poison", type)) - 1;
      this.#early.push({ list, index, name: reader.name, position: reader.start });
      reader.next();
    }
  }

  #expression(written: WrittenExpression, position: Position): DebugExpression {
    if (typeof written !== "number") return written;
    return expectKind(this.#nodes.node(written), "DIExpression", "a record's expression", position).fields.operations!;
  }

  /** Requires: the body has been read, and its names are still known. */
  finish(): BodyDebugInfo {
    const nodes = this.#nodes;
    for (const { list, index, name, position } of this.#early) {
      if (name.local === undefined) refuse(`The value "%${name.text}" is not defined`, position);
      list[index] = this.#reader.scope!.use(name, list[index].type, position);
    }
    const gatherer = new Gatherer(this.#subprogram);
    const locations = new TextLocations(nodes, gatherer);
    const located = this.#located;
    for (let i = 0; i < located.length; i += 2) gatherer.locate(located[i], locations.at(located[i + 1], located[i]));
    for (const [instruction, id] of this.#assignments) gatherer.assign(instruction, nodes.node(id));
    for (const written of this.#records) {
      const { location, position } = written;
      if (location === NO_NODE) malformed('this call needs a "!dbg" location', position);
      gatherer.record(this.#resolve(written, locations.at(location, position)), position);
    }
    return gatherer.finish();
  }

  #resolve(written: WrittenRecord, location: SourceLocation): DebugRecord {
    const { kind, values, home, position, before } = written;
    const expression = this.#expression(written.expression, position);
    return {
      kind,
      variable: this.#nodes.node(written.variable),
      values,
      expression: written.isAddress ? dereferenced(expression) : expression,
      home: home && {
        address: home.address[0] ?? blankConstant("poison", pointerType(0)),
        expression: this.#expression(home.expression, position),
        id: this.#nodes.node(home.id),
      },
      location,
      before,
    };
  }
}
