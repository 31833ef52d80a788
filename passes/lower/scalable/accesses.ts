/**
 * The IR's accesses to scalable vectors. A load looks ahead at its one user: if that extends the lanes or deinterleaves
 * them, the target may do both at once. Likewise a store looks back for an interleaving.
 *
 * @module
 */

import { type Access, accessAt, plainAccess } from "../../../core/dag/access.ts";
import { isSignedCondition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, scalable } from "../../../core/dag/value_type.ts";
import type { Alloca, Call, Instruction } from "../../../core/ir/instruction.ts";
import { type ArrayType, memberType, type StructType, type Type } from "../../../core/ir/type.ts";
import type { Operation, Value } from "../../../core/ir/value.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import type { Parts } from "../../../core/target/scalable.ts";
import { stackAlignOf } from "../../machine/frame/stack_alignment.ts";
import { immediate } from "../build/intrinsics/intrinsic.ts";
import { localAddress } from "../build/memory.ts";
import { accessedAddress } from "../build/pointers.ts";
import { isUndefined } from "../build/values.ts";
import { layoutTypeOf, spreadOf } from "./addresses.ts";
import { isAbsorbed } from "./idioms.ts";
import {
  gather,
  loadFields,
  loadFieldsDirectly,
  loadVector,
  type Place,
  scatter,
  storeFields,
  storeFieldsDirectly,
  storeVector,
} from "./memory.ts";
import { partTypes, times } from "./parts.ts";
import { type ScalableValues, stemOf } from "./values.ts";

/** For each unit of `vscale`. A larger local is allocated dynamically. */
const MOST_SLOT_BYTES = 1 << 16;

export function buildAlloca(values: ScalableValues, alloca: Alloca, isInEntry: boolean): Node {
  const { s, b, lowering } = values;
  const { pointer, layout, target } = lowering;
  const stride = layout.sizeOf(layoutTypeOf(values, alloca.allocated));
  const count = b.resize(values.node(alloca.operands[0]), pointer);
  const bytes = isInEntry && count.op === Op.constant ? stride * Number(count.data) : 0;
  if (bytes > 0 && bytes <= MOST_SLOT_BYTES && alloca.align <= target.abi.stackAlign) {
    return localAddress(values, alloca, s.temporary(bytes));
  }
  const stackAlign = stackAlignOf(lowering);
  const size = b.binary(Op.and, b.offset(b.binary(Op.mul, s.scaled(stride), count), stackAlign - 1), -stackAlign);
  return localAddress(values, alloca, b.node(Op.dynamicAlloca, pointer, [size], alloca.align));
}

/** The scalable vectors within a type, each with its place. */
function vectorsIn(values: ScalableValues, type: Type, address: Node, access: Access): [Type, Place][] {
  if (type.kind === "scalable") return [[type, { address, mask: undefined, access }]];
  const { layout } = values.lowering;
  const least = layoutTypeOf(values, type) as StructType | ArrayType;
  const offsets = least.kind === "struct"
    ? layout.fieldOffsets(least)
    : times(least.length, (i) => i * layout.sizeOf(least.element));
  return offsets.flatMap((offset, i) =>
    vectorsIn(
      values,
      memberType(type as StructType | ArrayType, i),
      values.s.advance(address, offset),
      accessAt(access, offset),
    )
  );
}

function factorOf(instruction: Instruction | undefined, name: "interleave" | "deinterleave"): number {
  return Number(new RegExp(`^vector\\.${name}([2-8])$`).exec(stemOf(instruction) ?? "")?.[1] ?? 0);
}

/** What a length in lanes is `count` times, if it is seen to be that. */
function lengthInRecords(values: ScalableValues, length: Value, count: number): Node | undefined {
  const { opcode, flags = 0, operands: [records, factor] = [] } =
    values.definitionOf(length) as Operation | undefined ?? {};
  if (opcode !== "mul" && opcode !== "shl" || factor.kind !== "scalar" || !(flags & (Flag.nuw | Flag.nsw))) {
    return undefined;
  }
  return (opcode === "mul" ? Number(factor.value) : 2 ** Number(factor.value)) === count
    ? lengthOf(values, records)
    : undefined;
}

function lengthOf(values: ScalableValues, length: Value): Node {
  return values.b.resize(values.node(length), values.lowering.pointer, Op.sext);
}

/** The place with a lane for each record, if the mask and the length treat each record's fields alike. */
function forRecords(
  values: ScalableValues,
  whole: Omit<Place, "mask">,
  [mask, length]: readonly (Value | undefined)[],
  count: number,
): Place | undefined {
  const place = { ...whole, mask: undefined, length: length && lengthInRecords(values, length, count) };
  if (length && !place.length) return undefined;
  if (mask === undefined) return place;
  const source = values.definitionOf(mask);
  if (factorOf(source, "interleave") !== count) {
    return values.members(mask).every((part) => values.s.constantOf(part) === -1n) ? place : undefined;
  }
  const [, first, ...others] = source!.operands;
  return others.every((other) => other === first) ? { ...place, mask: values.members(first) } : undefined;
}

/** Shuffles take such records apart, where the target has no access for them. Others need a gather for each field. */
function isShuffled(count: number): boolean {
  return (count & count - 1) === 0;
}

const SIGNED_USERS = ["sext", "sitofp", "ashr", "sdiv", "srem", "smin", "smax", "abs"];

function readsSign(user: Instruction): boolean {
  return user.opcode === "icmp"
    ? isSignedCondition(user.indices[0])
    : SIGNED_USERS.includes(stemOf(user) ?? user.opcode);
}

/** The lanes in a part of the type that all the users extend the value to, and whether some user wants its sign. */
function extensionOf(values: ScalableValues, { result }: Instruction): { lanes?: number; isSigned?: boolean } {
  const users = values.usersOf(result);
  const [first] = users;
  const isSigned = users.some(readsSign);
  const isAlike = ({ opcode, type }: Instruction): boolean => opcode === first.opcode && type === first.type;
  const isExtended = ["sext", "zext", "sitofp", "uitofp", "fpext"].includes(first?.opcode) && users.every(isAlike);
  if (!isExtended || isAbsorbed(values, first)) return { isSigned };
  return { lanes: values.s.partOf(values.typeOf(first)).leastLanes, isSigned };
}

/** The lanes that the mask turns off take `otherwise`. */
function merged(values: ScalableValues, loaded: Parts, mask: Value | undefined, otherwise: Value | undefined): Parts {
  const { s } = values;
  if (!mask || !otherwise || isUndefined(otherwise) || otherwise.kind === "zero" && s.target.zeroesInactiveLanes) {
    return loaded;
  }
  return s.lanewise(Op.select, loaded[0].type.element, [values.members(mask), loaded, values.members(otherwise)]);
}

export function buildLoad(
  values: ScalableValues,
  load: Instruction,
  pointer: Value,
  access: Access,
  mask?: Value,
  otherwise?: Value,
  length?: Value,
): Parts {
  const { s } = values;
  const address = accessedAddress(values, pointer);
  if (load.type.kind !== "scalable") {
    return vectorsIn(values, load.type, address, access).flatMap(([type, place]) =>
      loadVector(s, values.typeOf({ type }), place)
    );
  }
  const whole = values.typeOf(load);
  const users = values.usersOf(load.result);
  const count = users.length === 1 && whole.element !== i1 && (!otherwise || isUndefined(otherwise))
    ? factorOf(users[0], "deinterleave")
    : 0;
  const records = whole.leastLanes % count === 0
    ? forRecords(values, { address, access }, [mask, length], count)
    : undefined;
  const fields = records &&
    (isShuffled(count) ? loadFieldsDirectly : loadFields)(
      s,
      scalable(whole.leastLanes / count, whole.element),
      count,
      records,
    );
  if (fields) {
    values.fields.set(load.result!, fields);
    return [];
  }
  const { lanes, isSigned } = whole.element === i1 ? { lanes: undefined, isSigned: false } : extensionOf(values, load);
  const active = { mask: mask && values.members(mask), length: length && lengthOf(values, length) };
  const loaded = loadVector(s, whole, { address, ...active, access, isSigned }, length ? undefined : lanes);
  return merged(values, loaded, mask, otherwise);
}

export function buildStore(
  values: ScalableValues,
  stored: Value,
  pointer: Value,
  access: Access,
  mask?: Value,
  length?: Value,
): Parts {
  const { s, lowering } = values;
  const address = accessedAddress(values, pointer);
  const source = values.definitionOf(stored);
  const count = values.typeOf(stored).element === i1 ? 0 : factorOf(source, "interleave");
  const records = count > 0 ? forRecords(values, { address, access }, [mask, length], count) : undefined;
  if (records) {
    const fields = source!.operands.slice(1).map((field) => values.members(field));
    if (!isShuffled(count)) storeFields(s, fields, records);
    if (!isShuffled(count) || storeFieldsDirectly(s, fields, records)) return [];
  }
  const parts = [...values.members(stored)];
  for (const [type, place] of vectorsIn(values, stored.type, address, access)) {
    const active = { mask: mask && values.members(mask), length: length && lengthOf(values, length) };
    storeVector(s, parts.splice(0, partTypes(type, lowering).length), { ...place, ...active });
  }
  return [];
}

/** Whether every user is an access, which may not need the vector itself. */
export function isOnlyAccessed(values: ScalableValues, { result }: Call): boolean {
  return values.usersOf(result).every((user) =>
    user.opcode === "store" || /^(masked|vp)\.(load|store)$/.test(stemOf(user) ?? "")
  );
}

/** What a masked access says of its pointer, which is argument number `at`. Before LLVM 22 the alignment follows it. */
function accessOf(call: Call, at: number): { pointer: Value; access: Access; rest: readonly Value[] } {
  const hasAlignment = call.operands[at + 2].type.kind === "integer";
  const align = hasAlignment ? immediate(call, at + 1) : call.signature.parameters[at].align;
  return {
    pointer: call.operands[at + 1],
    access: plainAccess(align === nextPowerOfTwo(align) ? align : 1),
    rest: call.operands.slice(at + (hasAlignment ? 3 : 2)),
  };
}

export function buildMaskedLoad(values: ScalableValues, call: Call): Parts {
  const { pointer, access, rest: [mask, otherwise] } = accessOf(call, 0);
  if (pointer.type.kind !== "scalable") return buildLoad(values, call, pointer, access, mask, otherwise);
  const place = { mask: values.members(mask), access, isSigned: extensionOf(values, call).isSigned };
  return merged(values, gather(values.s, values.typeOf(call), spreadOf(values, pointer), place), mask, otherwise);
}

export function buildMaskedStore(values: ScalableValues, call: Call): Parts {
  const { pointer, access, rest: [mask] } = accessOf(call, 1);
  const stored = call.operands[1];
  if (pointer.type.kind !== "scalable") return buildStore(values, stored, pointer, access, mask);
  scatter(values.s, values.members(stored), spreadOf(values, pointer), { mask: values.members(mask), access });
  return [];
}
