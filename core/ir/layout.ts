/**
 * The sizes, alignments and field offsets that a `target datalayout` string implies.
 *
 * @module
 */

import { integer, none, scalable, storeBytes, totalBits, type ValueType, vector } from "../dag/value_type.ts";
import { alignUp, nextPowerOfTwo } from "../support/bits.ts";
import { NO_POSITION, type Position, refuse } from "../support/refusal.ts";
import { printType } from "./print/type.ts";
import { type ArrayType, leastType, type StructType, type Type } from "./type.ts";
import type { Operation, Value } from "./value.ts";

interface TypeLayout {
  readonly size: number;
  readonly align: number;
  readonly offsets: readonly number[];
}

/** An index, sign-extended or truncated to the pointer's width, times a number of bytes. */
export interface StridedIndex {
  readonly index: Value;
  readonly stride: number;
}

/** What a `getelementptr` adds to its base, in bytes. */
export interface Offsets {
  /** Not wrapped to the pointer's width. */
  readonly constant: bigint;
  /** The indices that are not numbers, in order. */
  readonly scaled: readonly StridedIndex[];
  /** An index picks a lane, and lanes may lie closer together than their stride says. */
  readonly entersVector: boolean;
}

const DEFAULTS = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:0:64";
/** A variable that is larger than this gets at least this alignment, unless it states one. */
const LARGE_VARIABLE = 16;

export class DataLayout {
  readonly littleEndian: boolean;
  /** The address space of the stack. */
  readonly allocaSpace: number;
  /** The address space of a function or a callee that names none. */
  readonly programSpace: number;
  /** Byte alignments, by specification name: `i64`, `f80`, `v128`, `p0`. */
  readonly #aligns = new Map<string, number>();
  /** The preferred ones, likewise. That of structs is named `a`. */
  readonly #preferred = new Map<string, number>();
  readonly #pointers: ValueType[] = [];
  /** By type id, filled on demand. */
  readonly #valueAligns: number[] = [];
  readonly #shapes = new Map<Type, TypeLayout>();

  constructor(readonly text: string, readonly position: Position) {
    const specifications = `${DEFAULTS}-${text}`.split("-");
    this.littleEndian = !specifications.includes("E");
    this.allocaSpace = Number(/(?:^|-)A(\d{1,7})/.exec(text)?.[1] ?? 0);
    this.programSpace = Number(/(?:^|-)P(\d{1,7})/.exec(text)?.[1] ?? 0);
    this.#prefer("a", Number(specifications.findLast((each) => each[0] === "a")!.split(":").at(-1)));
    for (const specification of specifications.filter((each) => /^[pifv]/.test(each))) {
      const [name, ...fields] = specification.split(":");
      const isPointer = name[0] === "p";
      const [bits, align, preferred = align] = (isPointer ? fields : [name.slice(1), ...fields]).map(Number);
      const space = Number(name.slice(1));
      if (!(bits > 0 && bits <= 1 << 16 && align >= 8 && align === nextPowerOfTwo(align) && space >= 0)) {
        refuse(`Cannot read the data layout: "${specification}" is malformed`, position);
      }
      if (isPointer) this.#pointers[space] = integer(bits);
      this.#aligns.set(isPointer ? `p${space}` : name, align / 8);
      this.#prefer(isPointer ? `p${space}` : name, preferred);
    }
  }

  #prefer(name: string, bits: number): void {
    this.#preferred.set(name, bits >= 8 && bits <= 1 << 16 ? nextPowerOfTwo(bits >> 3) : 1);
  }

  /** The integer that stands for a pointer. */
  pointer(addressSpace = 0): ValueType {
    return this.#pointers[addressSpace] ?? this.#pointers[0];
  }

  /** `none` for an aggregate, or a type without a size. */
  valueType(type: Type): ValueType {
    switch (type.kind) {
      case "pointer":
        return this.pointer(type.addressSpace);
      case "integer":
        return integer(type.bits);
      case "float":
        return type.format;
      case "vector":
        return vector(type.length, this.valueType(type.element));
      case "scalable":
        return scalable(type.length, this.valueType(type.element));
      default:
        return none;
    }
  }

  /** The distance between an array's elements, in bytes. A type that holds a scalable vector is refused. */
  sizeOf(type: Type): number {
    return this.#shape(type).size;
  }

  alignOf(type: Type): number {
    return this.#shape(leastType(type)).align;
  }

  /**
   * The alignment of a variable that states none. LLVM's optimizer knows what `llc` gives to a definition, and marks
   * accesses as that well aligned.
   */
  alignOfVariable(type: Type, isDefinition: boolean): number {
    if (!isDefinition || leastType(type) !== type) return this.alignOf(type);
    return Math.max(
      this.alignOf(type),
      this.#preferredFor(type),
      this.sizeOf(type) > LARGE_VARIABLE ? LARGE_VARIABLE : 1,
    );
  }

  #preferredFor(type: Type): number {
    while (type.kind === "array") type = type.element;
    if (type.kind === "struct") return this.#preferred.get("a")!;
    if (type.kind === "pointer") return this.#preferred.get(`p${type.addressSpace}`) ?? this.#preferred.get("p0")!;
    return alignAmong(this.#preferred, this.valueType(type));
  }

  fieldOffsets(type: StructType): readonly number[] {
    return this.#shape(type).offsets;
  }

  alignOfValue(type: ValueType): number {
    return this.#valueAligns[type.id] ??= alignAmong(this.#aligns, type);
  }

  #shape(type: Type): TypeLayout {
    let shape = this.#shapes.get(type);
    if (!shape) {
      shape = this.#measure(type);
      this.#shapes.set(type, shape);
    }
    return shape;
  }

  #measure(type: Type): TypeLayout {
    if (type.kind === "array") {
      return { size: type.length * this.sizeOf(type.element), align: this.alignOf(type.element), offsets: [] };
    }
    if (type.kind === "struct") {
      let size = 0;
      let align = 1;
      const offsets = type.fields.map((field) => {
        const fieldAlign = type.packed ? 1 : this.alignOf(field);
        const offset = alignUp(size, fieldAlign);
        size = offset + this.sizeOf(field);
        align = Math.max(align, fieldAlign);
        return offset;
      });
      return { size: alignUp(size, align), align, offsets };
    }
    if (type.kind === "scalable") refuse(`Cannot compile this: ${printType(type)} has no fixed size`, NO_POSITION);
    const value = this.valueType(type);
    const align = type.kind === "pointer"
      ? this.#aligns.get(`p${type.addressSpace}`) ?? this.#aligns.get("p0")!
      : this.alignOfValue(value);
    return { size: alignUp(storeBytes(value), align), align, offsets: [] };
  }
}

/** Requires: the `getelementptr` gives no vector. */
export function offsetsOf({ operands, sourceType }: Operation, layout: DataLayout): Offsets {
  const scaled: StridedIndex[] = [];
  let constant = 0n;
  let entersVector = false;
  let within = sourceType!;
  for (let i = 1; i < operands.length; i++) {
    const index = operands[i];
    if (i > 1 && within.kind === "struct") {
      const field = index.kind === "scalar" ? Number(index.value) : 0;
      if (field > 0) constant += BigInt(layout.fieldOffsets(within)[field]);
      within = within.fields[field];
      continue;
    }
    if (i > 1) {
      entersVector ||= within.kind === "vector";
      within = (within as ArrayType).element;
    }
    if (index.kind !== "scalar") scaled.push({ index, stride: layout.sizeOf(within) });
    else if (index.value !== 0n) constant += index.value * BigInt(layout.sizeOf(within));
  }
  return { constant, scaled, entersVector };
}

function alignAmong(aligns: ReadonlyMap<string, number>, type: ValueType): number {
  const natural = nextPowerOfTwo(storeBytes(type));
  if (type.lanes) return aligns.get(`v${totalBits(type)}`) ?? natural;
  if (type.kind === "float") return aligns.get(`f${type.bits}`) ?? natural;
  // An unlisted integer goes with the next wider one, or else with the widest.
  const listed = [...aligns.keys()].filter((name) => name[0] === "i").map((name) => Number(name.slice(1)));
  const wider = listed.filter((bits) => bits >= type.bits);
  return aligns.get(`i${wider.length ? Math.min(...wider) : Math.max(...listed)}`)!;
}
