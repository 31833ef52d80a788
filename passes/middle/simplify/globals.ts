/**
 * What is known of globals before linking: the contents of constants, and which addresses differ.
 *
 * @module
 */

import { Condition, holdsWhen, isEquality, isSignedCondition } from "../../../core/dag/condition.ts";
import { totalBits } from "../../../core/dag/value_type.ts";
import { aggregateConstant, blankConstant } from "../../../core/ir/drafts.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import type { Global } from "../../../core/ir/module.ts";
import type { PointerType, Type } from "../../../core/ir/type.ts";
import type { Constant, Value } from "../../../core/ir/value.ts";
import { bindsLocally, type Linkage } from "../../../core/object/symbol.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { constantOf, isSameValue, memberOf } from "./constants.ts";
import { type Address, addressOf } from "./pointers.ts";

const REPLACEABLE: readonly Linkage[] = ["weak", "linkonce", "common", "appending", "extern_weak"];
const MOST_BYTES = 64;

function isReplaceable(global: Global, { module }: Lowering): boolean {
  return REPLACEABLE.includes(global.linkage) ||
    Boolean(module.flags.get("SemanticInterposition")) && !bindsLocally(global);
}

/** What a pointer's base holds for as long as the program runs. */
export function contentOf(base: Value, lowering: Lowering): Constant | undefined {
  if (base.kind !== "global") return undefined;
  // The module's own copy is a constant also if nothing writes it.
  const own = lowering.module.globals[base.global.index];
  const global = own?.name === base.global.name ? own : base.global;
  if (global.kind !== "variable" || !global.isConstant || global.externallyInitialized) return undefined;
  return isReplaceable(global, lowering) ? undefined : global.initializer;
}

/** What a load of this type gives, if the pointer is a constant that leads into a constant. */
export function loadConstant(pointer: Value, type: Type, lowering: Lowering): Constant | undefined {
  if (pointer.kind !== "global" && pointer.kind !== "expression") return undefined;
  const { base, offset, indices } = addressOf(pointer, lowering.layout);
  const content = indices.length === 0 ? contentOf(base, lowering) : undefined;
  return content && readConstant(content, Number(offset), type, lowering.layout);
}

/** The value of a type that lies at an offset in a constant. */
export function readConstant(whole: Constant, offset: number, type: Type, layout: DataLayout): Constant | undefined {
  if (offset < 0 || offset >= layout.sizeOf(whole.type)) return undefined;
  for (let part: Part | undefined = { constant: whole, offset }; part !== undefined; part = partOf(part, layout)) {
    if (part.offset === 0 && part.constant.type === type) return part.constant;
  }
  if (type.kind === "vector") return readLanes(whole, offset, type, type.element, type.length, layout);
  const size = totalBits(layout.valueType(type)) / 8;
  if (size === 0 || size > MOST_BYTES || !Number.isInteger(size)) return undefined;
  let bits = 0n;
  for (let i = 0; i < size; i++) {
    const byte = byteOf(whole, offset + (layout.littleEndian ? size - 1 - i : i), layout);
    if (byte === undefined) return undefined;
    bits = bits << 8n | BigInt(byte);
  }
  if (type.kind !== "pointer") return constantOf(type, bits);
  return bits === 0n ? blankConstant("zero", type) : undefined;
}

function readLanes(
  whole: Constant,
  offset: number,
  type: Type,
  lane: Type,
  count: number,
  layout: DataLayout,
): Constant | undefined {
  const stride = layout.sizeOf(lane);
  if (stride * 8 !== layout.valueType(lane).bits || stride * count > MOST_BYTES) return undefined;
  const lanes = Array.from({ length: count }, (_, i) => readConstant(whole, offset + i * stride, lane, layout));
  return lanes.every((each) => each !== undefined) ? aggregateConstant(type, lanes) : undefined;
}

/** A place within a constant. */
interface Part {
  readonly constant: Constant;
  readonly offset: number;
}

/** The same place, within the member that holds it. */
function partOf({ constant, offset }: Part, layout: DataLayout): Part | undefined {
  const { type } = constant;
  let index = 0;
  let start = 0;
  if (type.kind === "struct") {
    const offsets = layout.fieldOffsets(type);
    for (let end = offsets.length; end - index > 1;) {
      const middle = index + end >> 1;
      if (offsets[middle] <= offset) index = middle;
      else end = middle;
    }
    if (offsets.length === 0) return undefined;
    start = offsets[index];
  } else if (type.kind === "array" || type.kind === "vector") {
    const stride = layout.sizeOf(type.element);
    if (type.kind === "vector" && stride * 8 !== layout.valueType(type.element).bits) return undefined;
    index = Math.floor(offset / stride);
    if (!(index < type.length)) return undefined;
    start = index * stride;
  } else return undefined;
  const member = memberOf(constant, index);
  return member && { constant: member, offset: offset - start };
}

/** Padding and undefined bytes read as zero. There is none for what only the linker knows, or outside the constant. */
export function byteOf(whole: Constant, offset: number, layout: DataLayout): number | undefined {
  if (offset < 0 || offset >= layout.sizeOf(whole.type)) return undefined;
  for (let part: Part | undefined = { constant: whole, offset }; part !== undefined; part = partOf(part, layout)) {
    const { constant } = part;
    if (part.offset >= layout.sizeOf(constant.type)) return 0;
    if (constant.kind === "zero" || constant.kind === "undef" || constant.kind === "poison") return 0;
    if (constant.kind === "bytes") return constant.bytes[part.offset];
    if (constant.kind !== "scalar") continue;
    const size = layout.valueType(constant.type).bits / 8;
    if (!Number.isInteger(size) || part.offset >= size) return undefined;
    return Number(constant.value >> BigInt(8 * (layout.littleEndian ? part.offset : size - 1 - part.offset)) & 0xffn);
  }
  return undefined;
}

/** Whether an object may lie at the null pointer of this type. */
export function isNullValid(pointer: Type, { function: owner }: Lowering): boolean {
  return (pointer as PointerType).addressSpace !== 0 || owner.signature.attributes.has("null_pointer_is_valid");
}

/** The variable or function that the address lies within, and not at the end of. */
function globalAround({ base, offset }: Address, layout: DataLayout): Global | undefined {
  if (base.kind !== "global" || base.global.linkage === "extern_weak") return undefined;
  const { global } = base;
  if (global.kind !== "variable") return global.kind === "function" && offset === 0n ? global : undefined;
  const isSized = global.valueType.kind !== "opaque";
  return isSized && offset >= 0n && offset < layout.sizeOf(global.valueType) ? global : undefined;
}

/** The outcome of comparing two constant pointers, where no linker can change it. */
export function compareAddresses(
  condition: Condition,
  left: Constant,
  right: Constant,
  lowering: Lowering,
): boolean | undefined {
  const { layout } = lowering;
  const a = addressOf(left, layout);
  const b = addressOf(right, layout);
  if (a.indices.length > 0 || b.indices.length > 0) return undefined;
  const [first, second] = [globalAround(a, layout), globalAround(b, layout)];
  if (isSameValue(a.base, b.base)) {
    const fits = ({ base, offset }: Address): boolean =>
      offset === 0n || globalAround({ ...a, base, offset: offset - 1n }, layout) !== undefined;
    const isOrdered = isEquality(condition) || !isSignedCondition(condition) && fits(a) && fits(b);
    if (!isOrdered) return undefined;
    return holdsWhen(condition, a.offset === b.offset ? "equal" : a.offset < b.offset ? "less" : "greater");
  }
  if (!isEquality(condition)) return undefined;
  const isDistinct = (global: Global): boolean => !isReplaceable(global, lowering) && !global.unnamedAddress;
  const differ = first && second
    ? isDistinct(first) && isDistinct(second)
    : (first && right.kind === "zero" || second && left.kind === "zero") && !isNullValid(left.type, lowering);
  return differ ? condition === Condition.ne : undefined;
}
