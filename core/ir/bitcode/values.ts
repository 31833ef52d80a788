/**
 * The numbered values: the globals, the module's constants, and then a function's parameters, constants and results.
 * A constant may mention a later one, so each is made when it is first used.
 *
 * @module
 */

import { NO_POSITION } from "../../support/refusal.ts";
import { LIMITS, within } from "../limits.ts";
import { printType } from "../print/type.ts";
import type { Type } from "../type.ts";
import type { Constant, Value } from "../value.ts";
import { type BitBlock, type BitRecord, type Bitstream, damaged } from "./bitstream.ts";
import { ConstantCode, type ConstantContext, readConstant } from "./constants.ts";
import { memberAt } from "./fields.ts";
import type { TypeTable } from "./types.ts";

interface Unread {
  readonly kind: "unread";
  readonly record: BitRecord;
  readonly typeId: number | undefined;
}

/** Constants share their members, so a few records can describe one that is too large to walk. */
interface Extent {
  height: number;
  size: number;
}

export function withType<Typed extends Value>(value: Typed, type: Type): Typed {
  if (value.type !== type) damaged(`a value of type ${printType(value.type)} is used as ${printType(type)}`);
  return value;
}

export function asConstant(value: Value): Constant {
  const { kind } = value;
  return kind === "local" || kind === "asm" || kind === "metadata" ? damaged("a constant is needed") : value;
}

export class ValueTable implements ConstantContext {
  /** The number of its first value. Those before are the outer table's. */
  readonly #first: number;
  readonly #values: (Value | Unread)[] = [];
  readonly #extents = new Map<Value, Extent>();
  /** Those of the constants that are being made, the innermost last. */
  readonly #open: Extent[] = [];

  constructor(readonly types: TypeTable, private readonly outer?: ValueTable) {
    this.#first = outer?.count ?? 0;
  }

  get count(): number {
    return this.#first + this.#values.length;
  }

  add(value: Value): void {
    this.#values.push(value);
  }

  addConstants(stream: Bitstream, block: BitBlock): void {
    let typeId: number | undefined;
    for (const record of stream.records(block)) {
      if (record.code === ConstantCode.setType) typeId = record.fields[0];
      else this.#values.push({ kind: "unread", record, typeId });
    }
  }

  at(id: number): Value {
    if (id < this.#first && this.outer) return this.outer.at(id);
    const value = memberAt(this.#values, id - this.#first, "value");
    return value.kind === "unread" ? this.#make(id, value) : value;
  }

  constantAt(id: number): Constant {
    const constant = asConstant(this.at(id));
    const whole = this.#open.at(-1);
    if (whole === undefined) return constant;
    const part = this.#extents.get(constant) ?? (this.outer && this.outer.#extents.get(constant));
    whole.height = within(LIMITS.nesting, Math.max(whole.height, (part?.height ?? 0) + 1), NO_POSITION);
    whole.size = within(LIMITS.spelledOut, whole.size + (part?.size ?? 1), NO_POSITION);
    return constant;
  }

  typedConstantAt(id: number, type: Type): Constant {
    return withType(this.constantAt(id), type);
  }

  #make(id: number, { record, typeId }: Unread): Value {
    const extent: Extent = { height: 0, size: 1 };
    try {
      within(LIMITS.nesting, this.#open.push(extent), NO_POSITION);
      const value = readConstant(record, this.types.valueTypeAt(typeId), this);
      if (extent.height > 0) this.#extents.set(value, extent);
      this.#values[id - this.#first] = value;
      return value;
    } finally {
      this.#open.pop();
    }
  }
}
