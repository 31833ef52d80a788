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
import { type Position, refuse } from "../../../core/support/refusal.ts";
import {
  FROM_GENERIC,
  GENERIC,
  OFFSET,
  type SeparateSpace,
  SIGNED_POINTERS,
  TO_GENERIC,
  UNWRITTEN,
} from "../../../core/target/address_space.ts";
import type { Lowering } from "../../../core/target/target.ts";
import type { Values } from "./values.ts";

/** How many `getelementptr`s are followed back to a parameter. */
const MOST_STEPS = 8;

export function spaceOf(pointer: Type): number {
  return (scalarOf(pointer) as PointerType).addressSpace;
}

function unsupported({ b }: Values, space: number, action: string): never {
  refuse(`Cannot compile ${action} address space ${space}: not supported`, b.position);
}

function checkSpace(values: Values, space: number, action: string): void {
  if (values.lowering.target.addressSpaces?.listed.includes(space) === false) unsupported(values, space, action);
}

export function separateSpaceOf({ lowering }: Values, space: number): SeparateSpace | undefined {
  return space === GENERIC ? undefined : lowering.target.separateSpace?.(space);
}

function extensionFrom(space: number): Op {
  return space === SIGNED_POINTERS ? Op.sext : Op.zext;
}

/** The pointer's number, as wide as a generic one. */
export function fullAddress(values: Values, pointer: Value): Node {
  const space = spaceOf(pointer.type);
  const address = values.node(pointer);
  if (space === GENERIC) return address;
  return values.b.resize(address, withElement(address.type, values.lowering.pointer), extensionFrom(space));
}

/** A pointer that is about to be followed by `loadFrom` or `storeTo`. */
export function addressInSpace(values: Values, pointer: Value): Node {
  const space = spaceOf(pointer.type);
  if (space === GENERIC) return values.node(pointer);
  checkSpace(values, space, "an access to");
  return fullAddress(values, pointer);
}

/** A pointer that is about to be followed by the DAG's own accesses, which cannot reach a separate space. */
export function accessedAddress(values: Values, pointer: Value): Node {
  const space = spaceOf(pointer.type);
  if (separateSpaceOf(values, space)) unsupported(values, space, "this kind of access to");
  return addressInSpace(values, pointer);
}

/** A load from any space. */
export function loadFrom(values: Values, type: ValueType, address: Node, access: Access): Node {
  const { b } = values;
  if (access.addressSpace === GENERIC) return b.load(type, address, access);
  return separateSpaceOf(values, access.addressSpace)?.load(b, type, address, access, values.lowering) ??
    b.load(type, address, accessIn(values, access.addressSpace, access));
}

/** A store to any space. */
export function storeTo(values: Values, value: Node, address: Node, access: Access): void {
  const { b } = values;
  if (access.addressSpace === GENERIC) return void b.store(value, address, access);
  const separate = separateSpaceOf(values, access.addressSpace);
  if (separate) separate.store(b, value, address, access, values.lowering);
  else b.store(value, address, accessIn(values, access.addressSpace, access));
}

/** Calling conventions copy a `byval` argument through a generic pointer. */
export function checkByval(pointer: Type, { target, layout }: Lowering, position: Position): void {
  const space = spaceOf(pointer);
  if (target.addressSpaces || layout.pointer(space) === layout.pointer() && !target.separateSpace?.(space)) return;
  refuse(`Cannot compile a byval argument in address space ${space}: not supported`, position);
}

/** A pointer that is about to be followed by code that knows nothing of spaces. */
export function genericAddress(values: Values, pointer: Value): Node {
  const address = accessedAddress(values, pointer);
  return castPointer(values, address, spaceOf(pointer.type), GENERIC, address.type);
}

/** Alias analysis takes two spaces to be different memory, so one that is ordinary memory must become generic. */
function accessIn(values: Values, space: number, access: Access): Access {
  const isOrdinary = space === GENERIC || !values.lowering.target.addressSpaces && !separateSpaceOf(values, space);
  const addressSpace = isOrdinary ? GENERIC : space;
  return addressSpace === access.addressSpace ? access : internAccess({ ...access, addressSpace });
}

export function accessThrough(values: Values, pointer: Value, access: Access): Access {
  return accessIn(values, spaceOf(pointer.type), access);
}

/** The address so many bytes further on in the same object. */
export function addOffset({ b, marksPointers }: Values, address: Node, bytes: Node, flags: Flags = 0): Node {
  return b.binary(Op.add, address, marksPointers ? b.node(OFFSET, bytes.type, [bytes]) : bytes, flags);
}

/** On a target without spaces, a cast keeps the number. */
export function castPointer(values: Values, value: Node, from: number, to: number, type: ValueType): Node {
  const { b, lowering: { target, pointer } } = values;
  if (from === to || target.addressSpaces === undefined) return b.resize(value, type, extensionFrom(from));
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
  const symbol = b.leaf(Op.symbol, lowering.pointer, 0, global);
  if (spaces === undefined) return type === symbol.type ? symbol : b.resize(symbol, type);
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
