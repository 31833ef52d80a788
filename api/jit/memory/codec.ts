/**
 * Turns TypeScript's values into the bytes of a type, and back. Both JITs' machines are little-endian.
 *
 * @module
 */

import { printType } from "../../../core/ir/print/type.ts";
import type { ArrayType, IntegerType, StructType, Type, VectorType } from "../../../core/ir/type.ts";
import type { Shape } from "../../../core/target/c_abi.ts";
import { described, integerCrossing, wrongValue } from "../scalars.ts";
import type { Space } from "./space.ts";

/** Reads and writes the values of one type. `write` is given zeros, and leaves the padding so. */
export interface Codec {
  readonly size: number;
  readonly align: number;
  readonly read: (view: DataView, at: number) => unknown;
  readonly write: (view: DataView, at: number, value: unknown) => void;
}

type Accessors = Pick<Codec, "read" | "write">;

/** A member of a value has the wrong shape. */
class WrongMember extends TypeError {
  constructor(readonly path: string, readonly reason: string) {
    super(`${reason}, at ${path}`);
  }
}

/** Adds a step to the path that an error names. */
function writeMember(codec: Codec, view: DataView, at: number, value: unknown, key: number | string): void {
  try {
    codec.write(view, at, value);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    const step = typeof key === "number" ? `[${key}]` : `.${key}`;
    throw error instanceof WrongMember
      ? new WrongMember(step + error.path, error.reason)
      : new WrongMember(step, error.message);
  }
}

function readBits(view: DataView, at: number, bytes: number): bigint {
  if (bytes === 8) return view.getBigUint64(at, true);
  let bits = 0n;
  for (let i = bytes - 1; i >= 0; i--) bits = bits << 8n | BigInt(view.getUint8(at + i));
  return bits;
}

function writeBits(view: DataView, at: number, bytes: number, bits: bigint): void {
  if (bytes === 8) return view.setBigUint64(at, bits, true);
  for (let i = 0; i < bytes; i++, bits >>= 8n) view.setUint8(at + i, Number(bits & 0xffn));
}

function integer({ type, isSigned }: Shape): Accessors {
  const { bits } = type as IntegerType;
  const bytes = Math.ceil(bits / 8);
  const { toCode, fromCode } = integerCrossing(bits, isSigned);
  if (bits > 32) {
    return {
      read: (view, at) => fromCode(readBits(view, at, bytes)),
      write: (view, at, value) => writeBits(view, at, bytes, BigInt.asUintN(bits, fromCode(value) as bigint)),
    };
  }
  return {
    read(view, at): unknown {
      let word = 0;
      for (let i = 0; i < bytes; i++) word |= view.getUint8(at + i) << 8 * i;
      return fromCode(word);
    },
    write(view, at, value): void {
      const word = (toCode(value) as number) << 32 - bits >>> 32 - bits;
      for (let i = 0; i < bytes; i++) view.setUint8(at + i, word >>> 8 * i);
    },
  };
}

function float({ type }: Shape): Accessors {
  const number = (value: unknown): number => typeof value === "number" ? value : wrongValue("a number", value);
  if (type.kind !== "float" || type.name !== "float" && type.name !== "double") return unsupported(type);
  return type.name === "float"
    ? {
      read: (view, at) => view.getFloat32(at, true),
      write: (view, at, value) => view.setFloat32(at, number(value), true),
    }
    : {
      read: (view, at) => view.getFloat64(at, true),
      write: (view, at, value) => view.setFloat64(at, number(value), true),
    };
}

/** Such a type can still be allocated, alone or as a member. */
function unsupported(type: Type): Accessors {
  function cannot(): never {
    throw new TypeError(`Cannot read or write a value of type ${printType(type)}: TypeScript has none like it`);
  }
  return { read: cannot, write: cannot };
}

/** An array or a typed array. */
export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || ArrayBuffer.isView(value) && "length" in value;
}

function listOf(length: number, value: unknown): ArrayLike<unknown> {
  return isList(value) && value.length === length ? value : wrongValue(`an array of length ${length}`, value);
}

/** Of so many elements, one after another. */
export function sequence(element: Codec, length: number): Codec {
  const { size, align } = element;
  return {
    size: length * size,
    align,
    read: (view, at) => Array.from({ length }, (_, i) => element.read(view, at + i * size)),
    write(view, at, value): void {
      const list = listOf(length, value);
      for (let i = 0; i < length; i++) writeMember(element, view, at + i * size, list[i], i);
    },
  };
}

/** UTF-8, with a NUL after it. */
export function encodeString(text: unknown, capacity = Infinity): Uint8Array {
  const bytes = new TextEncoder().encode(`${typeof text === "string" ? text : wrongValue("a string", text)}\0`);
  if (bytes.length <= capacity) return bytes;
  throw new TypeError(`Expected a string that fits in ${capacity} bytes with its NUL, but it takes ${bytes.length}`);
}

/** An array of bytes also takes a string. */
function characters({ size, read, write }: Codec): Accessors {
  return {
    read,
    write: (view, at, value) =>
      typeof value === "string"
        ? new Uint8Array(view.buffer, view.byteOffset + at, size).set(encodeString(value, size))
        : write(view, at, value),
  };
}

function tuple({ members }: Shape, fields: readonly Codec[]): Accessors {
  return {
    read: (view, at) => fields.map((field, i) => field.read(view, at + members[i].offset)),
    write(view, at, value): void {
      const list = listOf(fields.length, value);
      fields.forEach((field, i) => writeMember(field, view, at + members[i].offset, list[i], i));
    },
  };
}

/** A union is read as all its members, and written as one. */
function record({ kind, members }: Shape, fields: readonly Codec[]): Accessors {
  const names = members.map(({ name }) => name!);
  const wanted = `an object with ${kind === "union" ? "one of " : ""}the fields ${names.join(", ")}`;
  return {
    read: (view, at) =>
      Object.fromEntries(fields.map((field, i) => [names[i], field.read(view, at + members[i].offset)])),
    write(view, at, value): void {
      if (typeof value !== "object" || value === null || isList(value)) wrongValue(wanted, value);
      const keys = Object.keys(value);
      const given = kind === "union" ? keys : names;
      const isWrong = keys.some((key) => !names.includes(key)) ||
        (kind === "union" ? keys.length !== 1 : names.some((name) => !(name in value)));
      if (isWrong) throw new TypeError(`Expected ${wanted}, but got one with ${keys.join(", ") || "none"}`);
      for (const name of given) {
        const i = names.indexOf(name);
        writeMember(fields[i], view, at + members[i].offset, (value as Record<string, unknown>)[name], name);
      }
    },
  };
}

function accessorsFor(type: Type, shape: Shape, space: Space): Accessors {
  switch (shape.kind) {
    case "integer":
      return integer(shape);
    case "float":
      return float(shape);
    case "pointer": {
      const bytes = space.shapes().layout.pointer().bits / 8;
      return {
        read: (view, at) => space.pointerTo(readBits(view, at, bytes)),
        write: (view, at, value) => writeBits(view, at, bytes, space.addressOf(value)),
      };
    }
    case "array":
    case "vector": {
      const { element, length } = type as ArrayType | VectorType;
      const whole = sequence(codecFor(element, space), length);
      const held = space.shapes().resolve(element);
      const bits = held.kind === "integer" ? held.bits : undefined;
      // A vector's lanes have no padding.
      const { layout } = space.shapes();
      if (shape.kind === "vector" && layout.valueType(held).bits !== 8 * layout.sizeOf(held)) return unsupported(type);
      return bits === 8 ? characters(whole) : whole;
    }
    default: {
      const fields = (type as StructType).fields.map((field) => codecFor(field, space));
      return shape.members[0]?.name === undefined ? tuple(shape, fields) : record(shape, fields);
    }
  }
}

const SIZED: readonly unknown[] = ["integer", "float", "pointer", "vector", "array", "struct"];

const codecs = new WeakMap<object, WeakMap<Type, Codec>>();

export function codecFor(type: Type, space: Space): Codec {
  const shapes = space.shapes();
  if (!codecs.has(shapes)) codecs.set(shapes, new WeakMap());
  const known = codecs.get(shapes)!;
  if (!known.has(type)) {
    if (!SIZED.includes(type?.kind)) {
      const given = type?.kind === undefined ? described(type) : printType(type);
      throw new TypeError(`Expected a type with a size, such as ir.i32, but got ${given}`);
    }
    const shape = shapes.of(type);
    known.set(type, { size: shape.size, align: shape.align, ...accessorsFor(type, shape, space) });
  }
  return known.get(type)!;
}

export function encode({ size, write }: Codec, value: unknown): Uint8Array {
  const bytes = new Uint8Array(size);
  write(new DataView(bytes.buffer), 0, value);
  return bytes;
}

export function decode({ read }: Codec, bytes: Uint8Array): unknown {
  return read(new DataView(bytes.buffer, bytes.byteOffset, bytes.length), 0);
}
