/**
 * Lays C's types out for one target, and finds the plain IR that holds each.
 *
 * A struct whose fields lie where IR would put them becomes the struct of those. Any other is packed, with arrays of
 * bytes for padding, so its fields have other indices. A union is an array of words.
 *
 * @module
 */

import { alignUp } from "../../../support/bits.ts";
import { NO_POSITION, refuse } from "../../../support/refusal.ts";
import type { CAbi, Shape, ShapeMember } from "../../../target/c_abi.ts";
import type { DataLayout } from "../../layout.ts";
import {
  arrayType,
  functionType,
  integerType,
  isUnion,
  namedStruct,
  shapedLike,
  type StructType,
  structType,
  type Type,
} from "../../type.ts";
import { formOf, holdsC, namesOf } from "./forms.ts";
import type { CTarget } from "./part.ts";

const BYTE = integerType(8);

export class Shapes {
  readonly #shapes = new Map<Type, Shape>();
  /** For a padded struct, where each field went. */
  readonly #indices = new Map<Type, readonly number[]>();

  constructor(private readonly target: CTarget, readonly layout: DataLayout) {}

  get abi(): CAbi {
    const { abi, name } = this.target;
    return abi ?? refuse(`Cannot use C's types on ${name}: its C ABI is not described for this system`, NO_POSITION);
  }

  /** The type of plain IR. */
  resolve(type: Type): Type {
    if (!holdsC(type)) return type;
    if (type.kind === "vector" || type.kind === "scalable") return shapedLike(type, this.resolve(type.element));
    if (type.kind !== "function") return this.of(type).type;
    return functionType(this.resolve(type.result), type.parameters.map((each) => this.resolve(each)), type.variadic);
  }

  /** The index in the resolved struct of one of its fields. */
  indexOf(type: StructType, field: number): number {
    this.resolve(type);
    return this.#indices.get(type)?.[field] ?? field;
  }

  sizeOf(type: Type): number {
    return this.of(type).size;
  }

  fieldOffsets(type: StructType): readonly number[] {
    return this.of(type).members.map(({ offset }) => offset);
  }

  of(type: Type): Shape {
    if (!this.#shapes.has(type)) this.#shapes.set(type, this.#measure(type));
    return this.#shapes.get(type)!;
  }

  #measure(type: Type): Shape {
    if (type.kind === "struct") return this.#record(type);
    if (type.kind === "array") {
      const { length } = type;
      const shape = this.of(type.element);
      const whole = { type: arrayType(length, shape.type), size: length * shape.size, naturalAlign: shape.align };
      return { ...shape, ...whole, kind: "array", isSigned: false, members: [{ offset: 0, shape }], length };
    }
    const form = formOf(type);
    const held = this.#scalar(type);
    const align = this.layout.alignOf(held);
    return {
      kind: held.kind as Shape["kind"],
      type: held,
      size: this.layout.sizeOf(held),
      align,
      naturalAlign: align,
      isSigned: form?.kind === "integer"
        ? form.isSigned ?? this.abi.isCharSigned
        : type.kind === "integer" && type.bits > 1,
      isPacked: false,
      members: [],
      length: 1,
    };
  }

  #scalar(type: Type): Type {
    const form = formOf(type);
    if (form?.kind === "longDouble") return this.abi.longDouble;
    if (form?.kind !== "integer") return this.resolve(type);
    const pointerBits = this.layout.pointer().bits;
    switch (form.width) {
      case "int":
        return integerType(this.abi.intBits);
      case "long":
        return integerType(this.abi.longBits);
      case "size":
        return integerType(this.target.abi?.sizeBits ?? pointerBits);
      case "pointer":
        return integerType(pointerBits);
      default:
        return integerType(form.width);
    }
  }

  /** The most that the type, or any within it, asks for in so many words. */
  #askedAlign(type: Type): number {
    if (type.kind !== "struct") return type.kind === "array" ? this.#askedAlign(type.element) : 1;
    const form = formOf(type);
    const own = form?.kind === "record" && form.align ? this.of(type).align : 1;
    return Math.max(own, ...type.fields.map((field) => this.#askedAlign(field)));
  }

  #record(type: StructType): Shape {
    const form = formOf(type);
    const kind = isUnion(type) ? "union" : "struct";
    let end = 0;
    let naturalAlign = 1;
    const members = type.fields.map((field, i): ShapeMember => {
      const shape = this.of(field);
      const align = !type.packed ? shape.align : this.target.abi?.keepsAskedAlign ? this.#askedAlign(field) : 1;
      const offset = kind === "union" ? 0 : alignUp(end, align);
      end = Math.max(end, offset + shape.size);
      naturalAlign = Math.max(naturalAlign, align);
      return { name: namesOf(type)?.[i], offset, shape };
    });
    const align = Math.max(naturalAlign, form?.kind === "record" ? form.align : 1);
    const size = alignUp(end, align);
    const shape = { kind, type, size, align, naturalAlign, isSigned: false, isPacked: type.packed, members } as const;
    return { ...shape, length: 1, type: holdsC(type) ? this.#holder(type, shape) : type };
  }

  #holder(type: StructType, shape: Omit<Shape, "length">): Type {
    const { fields, packed } = shape.kind === "union" ? this.#words(shape) : this.#padded(type, shape);
    return type.name === undefined
      ? structType(fields, packed)
      : Object.assign(namedStruct(type.name, packed), { fields });
  }

  #words({ size, align }: Pick<Shape, "size" | "align">): StructType {
    const bytes = Math.min(align, this.layout.pointer().bits / 8);
    return structType([arrayType(size / bytes, integerType(8 * bytes))]);
  }

  #padded(type: StructType, { members, size }: Pick<Shape, "members" | "size">): StructType {
    const bare = structType(members.map(({ shape }) => shape.type), type.packed);
    const offsets = this.layout.fieldOffsets(bare);
    if (this.layout.sizeOf(bare) === size && members.every(({ offset }, i) => offset === offsets[i])) return bare;
    const fields: Type[] = [];
    let end = 0;
    const padTo = (offset: number): unknown => offset > end && fields.push(arrayType(offset - end, BYTE));
    this.#indices.set(
      type,
      members.map(({ offset, shape }) => {
        padTo(offset);
        end = offset + shape.size;
        return fields.push(shape.type) - 1;
      }),
    );
    padTo(size);
    return structType(fields, true);
  }
}
