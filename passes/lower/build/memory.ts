/**
 * `alloca`, `load`, `store` and `va_arg`.
 *
 * @module
 */

import { type Access, accessAt, isPlain } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { Alloca, MemoryInstruction, VaArg } from "../../../core/ir/instruction.ts";
import { LIMITS, within } from "../../../core/ir/limits.ts";
import { isAggregate } from "../../../core/ir/type.ts";
import { GENERIC } from "../../../core/target/address_space.ts";
import { stackAlignOf } from "../../machine/frame/stack_alignment.ts";
import { scale } from "./address.ts";
import { withInvariance } from "./invariant_loads.ts";
import { type Members, membersOf } from "./members.ts";
import {
  addressInSpace,
  castPointer,
  fromHost,
  genericAddress,
  isInHostRecord,
  loadFrom,
  spaceOf,
  storeTo,
} from "./pointers.ts";
import { tierOf } from "./stack_protector.ts";
import { isUndefined, type Values } from "./values.ts";

export function buildAlloca(values: Values, alloca: Alloca, isInEntry: boolean): Node {
  return localAddress(values, alloca, reserve(values, alloca, isInEntry));
}

/** The `alloca`'s value, given the generic address of its memory. */
export function localAddress(values: Values, { type }: Alloca, address: Node): Node {
  const space = spaceOf(type);
  return space === GENERIC
    ? address
    : castPointer(values, address, GENERIC, space, values.lowering.layout.valueType(type));
}

function reserve(values: Values, alloca: Alloca, isInEntry: boolean): Node {
  const { allocated, align, operands } = alloca;
  const { b, lowering: { layout, pointer } } = values;
  const stride = layout.sizeOf(allocated);
  const count = values.node(operands[0]);
  if (isInEntry && count.op === Op.constant) {
    const size = stride * Number(BigInt.asUintN(count.type.bits, count.data as bigint));
    within(LIMITS.objectBytes, size, b.position);
    const tier = values.guard && tierOf(alloca, layout);
    // Even an empty object has an address of its own.
    return b.newSlot(pointer, { kind: "local", size: size || 1, align, offset: 0, tier });
  }
  const stackAlign = stackAlignOf(values.lowering);
  const padded = b.offset(scale(b, b.resize(count, pointer), stride), stackAlign - 1);
  return b.node(Op.dynamicAlloca, pointer, [b.binary(Op.and, padded, -stackAlign)], align);
}

export function buildLoad(values: Values, { type, operands, access }: MemoryInstruction): Node | readonly Node[] {
  const { layout, target } = values.lowering;
  const address = addressInSpace(values, operands[0]);
  if (!target.addressSpaces) access = withInvariance(values, type, address, access);
  if (!isAggregate(type)) {
    const loaded = loadFrom(values, layout.valueType(type), address, access);
    return values.hostRecords && isInHostRecord(values, operands[0]) ? fromHost(values, loaded, type) : loaded;
  }
  return loadMembers(values, membersOf(type, layout), address, access);
}

function loadMembers(values: Values, { types, offsets }: Members, address: Node, access: Access): readonly Node[] {
  return offsets.map((offset, i) =>
    loadFrom(values, types[i], values.b.offset(address, offset), accessAt(access, offset))
  );
}

/** An aggregate is read as a call passes it: as a rule, one member after another. */
export function buildVaArg(values: Values, { type, operands }: VaArg): readonly Node[] {
  const { b, lowering } = values;
  const { lowerVaArg, lowerAggregateVaArg } = lowering.target.abi;
  const list = genericAddress(values, operands[0]);
  const { types } = membersOf(type, lowering.layout);
  const block = isAggregate(type) ? lowerAggregateVaArg?.(b, list, type, types, lowering) : undefined;
  return block ?? types.map((member) => lowerVaArg(b, list, member, lowering));
}

export function buildStore(values: Values, { operands, access }: MemoryInstruction): void {
  const { b } = values;
  const stored = operands[0];
  const address = addressInSpace(values, operands[1]);
  if (isUndefined(stored) && isPlain(access)) return;
  if (!isAggregate(stored.type)) return storeTo(values, values.node(stored), address, access);
  const members = values.members(stored);
  const { offsets } = membersOf(stored.type, values.lowering.layout);
  for (let i = 0; i < members.length; i++) {
    storeTo(values, members[i], b.offset(address, offsets[i]), accessAt(access, offsets[i]));
  }
}
