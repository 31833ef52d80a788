/**
 * Loads and stores: of consecutive lanes, at a stride, by indices, and of records. Each lane must be aligned, so others
 * go as bytes.
 *
 * @module
 */

import {
  earlyDef,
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
import { RV64 } from "../registers.ts";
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

function isAligned({ unit }: VectorBuilder, { type, align }: Place): boolean {
  return unit.takesMisaligned || align >= bytesOf(type);
}

function mnemonicFor({ type, stride, offsets }: Place, isStore: boolean, count = 1): string {
  const start = isStore ? "vs" : "vl";
  const fields = count > 1 ? `seg${count}` : "";
  // Of two lanes at one address, the higher must be stored last.
  if (offsets) return `${start}${isStore ? "o" : "u"}x${fields}ei${offsets.type.element.bits}.v`;
  return type.element === i1 ? `${start}m.v` : `${start}${stride ? "s" : ""}${fields}e${type.element.bits}.v`;
}

function asRecordsOfBytes(v: VectorBuilder, place: Place, value?: Node, onto?: Node): Node {
  const { type, mask } = place;
  const { bits } = type.element;
  const whole = value && v.view(value, like(type, integer(bits)));
  const fields = whole &&
    Array.from({ length: bits / 8 }, (_, i) => resize(v, i ? arithmetic(v, Op.lshr, whole, 8 * i) : whole, 8));
  const bytes = transferFields(v, { ...place, type: like(type, i8) }, bits / 8, fields)!;
  if (value) return value;
  const joined = bytes.map((byte) => resize(v, byte, bits))
    .reduce((low, byte, i) => arithmetic(v, Op.or, low, arithmetic(v, Op.shl, byte, 8 * i)));
  return onto ? v.merge(mask!, v.view(joined, type), onto) : v.view(joined, type);
}

/** Loads the lanes, or stores those of `value`. It gives `undefined` if it cannot. */
export function transfer(v: VectorBuilder, place: Place, value?: Node, onto?: Node): Node | undefined {
  const { type, address, stride, offsets, length, mask } = place;
  if (isMask(type) && (stride || offsets || mask || length !== undefined)) return undefined;
  if (!isAligned(v, place)) {
    if (stride || offsets) return asRecordsOfBytes(v, place, value, onto);
    const bytes = asBytes(v, place);
    const done = transfer(v, bytes, value && v.view(value, bytes.type), onto && v.view(onto, bytes.type))!;
    return value ? done : v.view(done, type);
  }
  const isAbsolute = address.op === Op.constant && address.data === 0n;
  const sources: Source[] = [...value ? [value] : [], isAbsolute ? "(zero)" : { at: address }];
  if (stride ?? offsets) sources.push(stride ?? offsets!);
  return v.run(mnemonicFor(place, value !== undefined), value ? none : type, sources, {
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
  const { type, address, mask, length, offsets } = place;
  const bytes = bytesOf(type);
  if (isMask(type)) return undefined;
  const registers = v.classOf(type);
  const size = sizeOf(registers);
  if (count * size > MOST_FIELD_REGISTERS || !isAligned(v, place)) {
    const stride = b.constant(i64, count * bytes);
    return Array.from(
      { length: count },
      (_, i) => transfer(v, { ...place, address: b.offset(address, i * bytes), stride }, fields?.[i])!,
    );
  }
  const needs = needsOf(v.unit, type, { length, setting: offsets ? undefined : "ratio" });
  const spacing = [place.stride ?? offsets ?? []].flat();
  const given = needs.length === "given" ? [length as Node] : [];
  const groups = groupsOf(size, FIRST_FIELD, FIRST_FIELD + count * size);
  const specs = [
    ...groups.map((group) => fields ? use(registers, group) : { ...earlyDef(registers), fixed: group }),
    use(RV64.general),
    ...spacing.map((each) => use(v.classOf(each.type))),
    ...mask ? [use(MASKS, V0)] : [],
    ...given.map(() => use(RV64.general)),
  ];
  const operands = ["{0}", `({${count}})`, ...spacing.map(() => `{${count + 1}}`), ...mask ? ["v0.t"] : []];
  const text = `${mnemonicFor(place, fields !== undefined, count)} ${operands.join(", ")}`;
  const inputs = [...fields ?? [], address, ...spacing, ...mask ? [mask] : [], ...given];
  const done = perform(b, declared(text, specs, { needs, readsOnlyBody: true }), ...inputs);
  return fields ?? groups.map((_, i) => resultOf(b, done, type, i));
}
