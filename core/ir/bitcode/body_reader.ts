/**
 * Takes an instruction's operands from its record, field by field.
 *
 * An operand is the distance back from the next value's number. One that lies ahead brings its type along, unless the
 * instruction implies that.
 *
 * @module
 */

import type { Position } from "../../support/refusal.ts";
import { loneStringIn } from "../metadata.ts";
import { type FunctionType, METADATA, type Type } from "../type.ts";
import type { Constant, Local, Value } from "../value.ts";
import { type BitRecord, damaged } from "./bitstream.ts";
import type { BodyNotes } from "./debug/body.ts";
import { MetadataTable } from "./metadata.ts";
import type { ModuleTables } from "./tables.ts";
import { asConstant, ValueTable, withType } from "./values.ts";

/** The records of a body that are no instructions. */
export enum BodyCode {
  declareBlocks = 1,
  sameLocation = 33,
  location = 35,
  bundle = 55,
  blockAddressUsers = 60,
  firstDebugRecord = 61,
  lastDebugRecord = 66,
}

/** The operand bundles that came just before a call. */
export interface Bundle {
  readonly tag: string;
  readonly operands: readonly Value[];
}

export class BodyReader {
  readonly values: ValueTable;
  readonly metadata: MetadataTable;
  blockCount = 0;
  localCount = 0;
  bundles: Bundle[] = [];
  /** For a module with debug information. */
  notes: BodyNotes | undefined = undefined;
  #fields: readonly number[] = [];
  #next = 0;
  /** The locals that have been mentioned but not defined, by the number of their value. */
  readonly #awaited = new Map<number, Local>();

  /** `position` is that of the instruction being read. */
  constructor(readonly tables: ModuleTables, readonly ownType: FunctionType, public position: Position) {
    this.values = new ValueTable(tables.types, tables.values);
    this.metadata = new MetadataTable(this.values, tables.metadata);
  }

  begin({ fields }: BitRecord): void {
    this.#fields = fields;
    this.#next = 0;
  }

  /** How many fields are left. */
  get left(): number {
    return this.#fields.length - this.#next;
  }

  take(): number {
    return this.#fields[this.#next++] ?? damaged("a record is too short");
  }

  /** A field that may be left off the end. */
  takeOrZero(): number {
    return this.#next < this.#fields.length ? this.#fields[this.#next++] : 0;
  }

  takeValueType(): Type {
    return this.tables.types.valueTypeAt(this.take());
  }

  takeBlock(): number {
    const block = this.take();
    return block >= 0 && block < this.blockCount ? block : damaged(`there is no block ${block}`);
  }

  /** An operand of any type. */
  takeOperand(): Value {
    const operand = this.takeCallee();
    return operand.kind === "asm" ? damaged("inline assembly is not called") : operand;
  }

  takeCallee(): Value {
    const distance = this.take();
    const id = this.values.count - distance;
    return distance > 0 ? this.values.at(id) : this.#await(id, this.takeValueType());
  }

  takeOperandOf(type: Type): Value {
    return this.operandAt(this.take(), type);
  }

  operandAt(distance: number, type: Type): Value {
    const id = this.values.count - distance;
    const operand = distance > 0 ? withType(this.values.at(id), type) : this.#await(id, type);
    return operand.kind === "asm" ? damaged("inline assembly is not called") : operand;
  }

  /** An argument, which unlike other operands may be metadata. */
  takeArgument(type: Type): Value {
    if (type !== METADATA) return this.takeOperandOf(type);
    const node = this.values.count - this.take();
    return { kind: "metadata", type, text: this.metadata.stringAt(node) ?? loneStringIn(this.metadata.tupleAt(node)) };
  }

  /** The nodes that the record's last fields name, as a call's arguments. */
  lastNodes(count: number): number[] {
    return this.#fields.slice(this.#fields.length - count).map((distance) => this.values.count - distance);
  }

  takeConstant(): Constant {
    return asConstant(this.takeOperand());
  }

  #await(id: number, type: Type): Local {
    if (!this.#awaited.has(id)) this.#awaited.set(id, { kind: "local", type, index: this.localCount++ });
    return withType(this.#awaited.get(id)!, type);
  }

  /** The next value, as a parameter or a result. */
  define(type: Type): Local {
    const id = this.values.count;
    const awaited = this.#awaited.size > 0 ? this.#awaited.get(id) : undefined;
    if (awaited) this.#awaited.delete(id);
    const local: Local = awaited ? withType(awaited, type) : { kind: "local", type, index: this.localCount++ };
    this.values.add(local);
    return local;
  }

  close(): void {
    if (this.#awaited.size > 0) damaged("a value is never defined");
  }
}
