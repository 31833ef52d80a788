/**
 * Loads and stores: of consecutive lanes, at a stride, by indices, and of records. Each lane must be aligned, so other
 * consecutive ones go as bytes.
 *
 * @module
 */

import {
  def,
  i1,
  i64,
  i8,
  integer,
  type Node,
  none,
  Op,
  perform,
  resultOf,
  use,
  type ValueType,
} from "../../kit/mod.ts";
import { GENERAL } from "../registers.ts";
import { arithmetic } from "./arithmetic.ts";
import { type Active, declared, needsOf, type Source, type VectorBuilder } from "./builder.ts";
import { resize } from "./conversions.ts";
import { fromMask, nonzero } from "./masks.ts";
import { groupsOf, isMask, like, MASKS, sizeOf, V0 } from "./shapes.ts";

/** Where a vector's lanes lie. With neither a stride nor offsets, they follow each other. */
export interface Place extends Active {
  readonly type: ValueType;
  readonly address: Node;
  readonly align: number;
  /** In bytes. */
  readonly stride?: Node;
  /** In bytes, without a sign. */
  readonly offsets?: Node;
}

/** Records take consecutive groups, which the allocator cannot find, so they take the first of these. */
const FIRST_FIELD = 8;
const MOST_FIELD_REGISTERS = 8;

function bytesOf({ element }: ValueType): number {
  return element.bits / 8;
}

function asBytes(v: VectorBuilder, { type, address, length, mask }: Place): Place {
  const { b } = v;
  const size = bytesOf(type);
  const bytes = like(type, i8, size);
  return {
    type: bytes,
    address,
    align: 1,
    length: typeof length === "object" ? b.binary(Op.mul, length, size) : length && length * size,
    mask: mask && nonzero(v, v.view(fromMask(v, mask, like(type, integer(8 * size)), -1), bytes)),
  };
}

/** Loads the lanes, or stores those of `value`. It gives `undefined` if it cannot. */
export function transfer(v: VectorBuilder, place: Place, value?: Node, onto?: Node): Node | undefined {
  const { type, address, stride, offsets, length, mask } = place;
  if (isMask(type) && (stride || offsets || mask || length !== undefined)) return undefined;
  if (place.align < bytesOf(type)) {
    if (stride || offsets) return undefined;
    const bytes = asBytes(v, place);
    const done = transfer(v, bytes, value && v.view(value, bytes.type), onto && v.view(onto, bytes.type))!;
    return value ? done : v.view(done, type);
  }
  // Of two lanes at one address, the higher must be stored last.
  const indexed = `${value ? "o" : "u"}xei${offsets?.type.element.bits}`;
  const kind = type.element === i1 ? "m" : offsets ? indexed : `${stride ? "s" : ""}e${type.element.bits}`;
  const isAbsolute = address.op === Op.constant && address.data === 0n;
  const sources: Source[] = [...value ? [value] : [], isAbsolute ? "(zero)" : { at: address }];
  if (stride ?? offsets) sources.push(stride ?? offsets!);
  return v.run(`v${value ? "s" : "l"}${kind}.v`, value ? none : type, sources, {
    shape: type,
    setting: offsets ? undefined : "ratio",
    length,
    mask,
    onto,
    isEffect: true,
  });
}

/** Indices times a scale, as offsets in bytes; or `undefined` if those have no registers. */
export function offsetsOf(v: VectorBuilder, indices: Node, scale: number, isSigned: boolean): Node | undefined {
  const needed = indices.type.element.bits + Math.ceil(Math.log2(scale));
  const bits = isSigned || !(scale > 0) ? 64 : [8, 16, 32].find((each) => each >= needed) ?? 64;
  if (!v.isLegal(like(indices.type, integer(bits)))) return undefined;
  const wide = resize(v, indices, bits, isSigned);
  return scale === 1 ? wide : arithmetic(v, Op.mul, wide, scale);
}

/** Loads records of `count` fields, or stores them from `fields`. A place has a lane for each record. */
export function transferFields(
  v: VectorBuilder,
  place: Place,
  count: number,
  fields?: readonly Node[],
): readonly Node[] | undefined {
  const { b } = v;
  const { type, address, mask, length } = place;
  const bytes = bytesOf(type);
  if (isMask(type) || place.align < bytes) return undefined;
  const registers = v.classOf(type);
  const size = sizeOf(registers);
  if (count * size > MOST_FIELD_REGISTERS) {
    const stride = b.constant(i64, count * bytes);
    return Array.from(
      { length: count },
      (_, i) => transfer(v, { ...place, address: b.offset(address, i * bytes), stride }, fields?.[i])!,
    );
  }
  const needs = needsOf(v.unit, type, { length, setting: "ratio" });
  const given = needs.length === "given" ? [length as Node] : [];
  const groups = groupsOf(size, FIRST_FIELD, FIRST_FIELD + count * size);
  const specs = [
    ...groups.map((group) => (fields ? use : def)(registers, group)),
    use(GENERAL),
    ...mask ? [use(MASKS, V0)] : [],
    ...given.map(() => use(GENERAL)),
  ];
  const text = `v${fields ? "s" : "l"}seg${count}e${8 * bytes}.v {0}, ({${count}})${mask ? ", v0.t" : ""}`;
  const inputs = [...fields ?? [], address, ...mask ? [mask] : [], ...given];
  const done = perform(b, declared(text, specs, { needs, readsOnlyBody: true }), ...inputs);
  return fields ?? groups.map((_, i) => resultOf(b, done, type, i));
}
