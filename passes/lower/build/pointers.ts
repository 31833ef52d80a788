/**
 * Pointers and their address spaces: following them, casting them, and what is known of a kernel's.
 *
 * @module
 */

import { type Access, internAccess } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import type { Flags } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import { type ValueType, withElement } from "../../../core/dag/value_type.ts";
import type { Global, ParameterAttributes } from "../../../core/ir/module.ts";
import { type PointerType, scalarOf, type Type } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { FROM_GENERIC, GENERIC, OFFSET, TO_GENERIC, UNWRITTEN } from "../../../core/target/address_space.ts";
import type { Values } from "./values.ts";

/** How many `getelementptr`s are followed back to a parameter. */
const MOST_STEPS = 8;

export function spaceOf(pointer: Type): number {
  return (scalarOf(pointer) as PointerType).addressSpace;
}

function checkSpace({ b, lowering }: Values, space: number, action: string): void {
  if (!lowering.target.addressSpaces?.listed.includes(space)) {
    refuse(`Cannot compile ${action} address space ${space}: not supported`, b.position);
  }
}

/** A pointer that is about to be followed, by an access that names its space. */
export function accessedAddress(values: Values, pointer: Value): Node {
  const space = spaceOf(pointer.type);
  const address = values.node(pointer);
  if (space === GENERIC) return address;
  checkSpace(values, space, "an access to");
  return values.b.resize(address, withElement(address.type, values.lowering.pointer));
}

/** A pointer that is about to be followed by code that knows nothing of spaces. */
export function genericAddress(values: Values, pointer: Value): Node {
  const address = accessedAddress(values, pointer);
  return castPointer(values, address, spaceOf(pointer.type), GENERIC, address.type);
}

export function accessThrough(pointer: Value, access: Access): Access {
  const addressSpace = spaceOf(pointer.type);
  return addressSpace === access.addressSpace ? access : internAccess({ ...access, addressSpace });
}

/** The address so many bytes further on in the same object. */
export function addOffset({ b, marksPointers }: Values, address: Node, bytes: Node, flags: Flags = 0): Node {
  return b.binary(Op.add, address, marksPointers ? b.node(OFFSET, bytes.type, [bytes]) : bytes, flags);
}

/** On a target without spaces, a cast keeps the number. */
export function castPointer(values: Values, value: Node, from: number, to: number, type: ValueType): Node {
  const { b, lowering: { target, pointer } } = values;
  if (from === to || target.addressSpaces === undefined) return b.resize(value, type);
  if (type.lanes) {
    const lanes = Array.from({ length: type.lanes }, (_, i) => {
      const lane = b.node(Op.extractElement, value.type.element, [value, b.constant(pointer, i)]);
      return castPointer(values, lane, from, to, type.element);
    });
    return b.node(Op.buildVector, type, lanes);
  }
  let address = b.resize(value, pointer);
  if (from !== GENERIC) {
    checkSpace(values, from, "a cast from");
    // A local that is only reached this way can still move into registers.
    const isSlot = address.op === FROM_GENERIC && address.attribute === from && address.operands[0].op === Op.slot;
    address = isSlot ? address.operands[0] : b.node(TO_GENERIC, pointer, [address], from);
  }
  if (to !== GENERIC) {
    checkSpace(values, to, "a cast to");
    address = b.node(FROM_GENERIC, pointer, [address], to);
  }
  return b.resize(address, type);
}

export function addressOfGlobal({ b, lowering }: Values, global: Global, type: ValueType): Node {
  const spaces = lowering.target.addressSpaces;
  if (spaces === undefined) return b.leaf(Op.symbol, type, 0, global);
  const symbol = b.leaf(Op.symbol, lowering.pointer, 0, global);
  const isMoved = global.kind === "variable" && global.addressSpace === GENERIC;
  return isMoved ? b.node(TO_GENERIC, type, [symbol], spaces.global) : b.resize(symbol, type);
}

/** Says that a generic pointer, which the host made, points to global memory. */
export function fromHost({ b, lowering: { target } }: Values, address: Node, type: Type): Node {
  if (type.kind !== "pointer" || type.addressSpace !== GENERIC) return address;
  const { global } = target.addressSpaces!;
  return b.node(TO_GENERIC, address.type, [b.node(FROM_GENERIC, address.type, [address], global)], global);
}

/** Defines a kernel's parameter, with what inference needs to know of it. */
export function defineKernelParameter(
  values: Values,
  parameter: Local,
  members: readonly Node[],
  { byval, keywords }: ParameterAttributes,
): void {
  const isPointer = parameter.type.kind === "pointer";
  const isReadOnly = keywords.has("readonly");
  if (byval && isReadOnly) {
    values.hostRecords ??= new Set();
    values.hostRecords.add(parameter);
  }
  if (byval || !isPointer) return values.define(parameter, members);
  const address = fromHost(values, members[0], parameter.type);
  const isUnwritten = isReadOnly && keywords.has("noalias");
  values.define(parameter, isUnwritten ? values.b.node(UNWRITTEN, address.type, [address]) : address);
}

/** Whether the pointer is into a struct that the host passed by value, and that still holds what the host put there. */
export function isInHostRecord(values: Values, pointer: Value): boolean {
  for (let steps = 0; steps < MOST_STEPS; steps++) {
    const definition = values.definitionOf(pointer);
    if (definition?.opcode !== "getelementptr") break;
    pointer = definition.operands[0];
  }
  return values.hostRecords!.has(pointer);
}
