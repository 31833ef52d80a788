/**
 * Finds the allocas whose addresses go nowhere but into accesses, and which bytes each access touches.
 *
 * @module
 */

import { isPlain } from "../../../core/dag/access.ts";
import { storeBytes } from "../../../core/dag/value_type.ts";
import type { Alloca, Computation, Instruction } from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { isAggregate, memberType, type Type } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Parsed } from "../../inspectors.ts";
import { isLifetimeMarker } from "../../lower/build/calls.ts";
import { stepOf } from "../simplify/pointers.ts";
import { bulkKindOf, marksWhole } from "./markers.ts";

/** How many different accesses a slot may have, and how many scalars an aggregate that is accessed whole. */
const MOST_SLICES = 256;
const MOST_LEAVES = 64;
const LARGEST_SLOT = 2 ** 30;

/** The bytes from `start` up to `end`, and how they are touched. */
export interface Slice {
  readonly start: number;
  readonly end: number;
  /** A load's or a store's. A bulk operation has none. */
  readonly type: Type | undefined;
  readonly writes: boolean;
}

export class Slot {
  /** No two are alike. */
  readonly slices: Slice[] = [];
  /** The copies between it and other slots. */
  readonly links: Link[] = [];
  /** The stores and the bulk operations that change it. */
  readonly writers: Instruction[] = [];
  /** Its address is used for more than plain accesses, selects and phis. */
  escapes = false;
  /** Its address is an operand of a select or a phi. */
  isChosen = false;
  /** `slices` has all of its accesses. */
  isExact = true;
  isRead = false;
  markerCount = 0;

  constructor(readonly alloca: Alloca, readonly size: number) {}

  /** Tells whether the slice is new. */
  add(start: number, end: number, type: Type | undefined, writes: boolean): boolean {
    const { slices } = this;
    if (!this.isExact || this.escapes || start === end) return false;
    if (slices.some((old) => old.start === start && old.end === end && old.type === type && old.writes === writes)) {
      return false;
    }
    this.isExact = start >= 0 && end <= this.size && slices.length < MOST_SLICES;
    if (this.isExact) slices.push({ start, end, type, writes });
    return this.isExact;
  }
}

/** A copy, in either direction, between the bytes from `start` up to `end` and those `shift` further on in `other`. */
export interface Link {
  readonly start: number;
  readonly end: number;
  readonly other: Slot;
  readonly shift: number;
}

/** An address in a slot. The offset is `NaN` if it varies. */
export interface Place {
  readonly slot: Slot;
  readonly offset: number;
}

export interface Survey {
  readonly slots: readonly Slot[];
  /** By local. */
  readonly places: readonly (Place | undefined)[];
}

/** A scalar or a vector within an aggregate. */
export interface Leaf {
  readonly path: readonly number[];
  readonly offset: number;
  readonly type: Type;
}

/** There are none if they are too many. */
export function leavesOf(whole: Type, layout: DataLayout): Leaf[] | undefined {
  const leaves: Leaf[] = [];
  let steps = 4 * MOST_LEAVES;
  const visit = (type: Type, path: number[], offset: number): boolean => {
    if (!isAggregate(type)) return leaves.push({ path, offset, type }) <= MOST_LEAVES;
    const count = type.kind === "array" ? type.length : type.fields.length;
    for (let i = 0; i < count; i++) {
      const start = type.kind === "array" ? i * layout.sizeOf(type.element) : layout.fieldOffsets(type)[i];
      if (--steps < 0 || !visit(memberType(type, i), [...path, i], offset + start)) return false;
    }
    return true;
  };
  return visit(whole, [], 0) ? leaves : undefined;
}

/** How many bytes a load or a store of a scalar or a vector touches. */
export function bytesOf(type: Type, layout: DataLayout): number {
  return storeBytes(layout.valueType(type));
}

export function placeOf(value: Value, places: Survey["places"]): Place | undefined {
  return value.kind === "local" ? places[value.index] : undefined;
}

/** `NaN` if it is no constant. */
export function lengthOf({ operands }: Instruction): number {
  const length = operands[3];
  return length.kind === "scalar" && length.value >= 0n ? Number(length.value) : NaN;
}

function slotFor(alloca: Alloca, layout: DataLayout): Slot | undefined {
  const count = alloca.operands[0];
  if (count.kind !== "scalar" || count.value <= 0n) return undefined;
  const size = Number(count.value) * layout.sizeOf(alloca.allocated);
  return size > 0 && size <= LARGEST_SLOT ? new Slot(alloca, size) : undefined;
}

function noteAccess({ slot, offset }: Place, type: Type, writes: boolean, layout: DataLayout): void {
  slot.isRead ||= !writes;
  if (!isAggregate(type)) return void slot.add(offset, offset + bytesOf(type, layout), type, writes);
  const leaves = leavesOf(type, layout);
  if (leaves === undefined || Number.isNaN(offset)) slot.isExact = false;
  for (const leaf of leaves ?? []) noteAccess({ slot, offset: offset + leaf.offset }, leaf.type, writes, layout);
}

function noteBulk(call: Instruction, operand: number, places: Survey["places"]): void {
  const { slot, offset } = placeOf(call.operands[operand], places)!;
  const end = offset + lengthOf(call);
  if (operand === 1) slot.writers.push(call);
  else slot.isRead = true;
  slot.add(offset, end, undefined, operand === 1);
  const other = placeOf(call.operands[3 - operand], places);
  if (other !== undefined) slot.links.push({ start: offset, end, other: other.slot, shift: other.offset - offset });
}

function derived(step: Computation, { slot, offset }: Place, layout: DataLayout): Place {
  if (step.opcode === "bitcast") return { slot, offset };
  const added = stepOf(step, layout);
  const isKnown = added.indices.length === 0 && added.offset > -LARGEST_SLOT && added.offset < LARGEST_SLOT;
  return { slot, offset: isKnown ? offset + Number(added.offset) : NaN };
}

/** Tells whether the use keeps the address from escaping. */
function noteUse(user: Instruction, operand: number, places: (Place | undefined)[], layout: DataLayout): boolean {
  const place = placeOf(user.operands[operand], places)!;
  switch (user.opcode) {
    case "getelementptr":
    case "bitcast":
      if (user.type.kind !== "pointer") return false;
      places[user.result!.index] = derived(user, place, layout);
      return true;
    case "load":
      noteAccess(place, user.type, false, layout);
      return isPlain(user.access);
    case "store":
      if (operand === 0) return false;
      place.slot.writers.push(user);
      noteAccess(place, user.operands[0].type, true, layout);
      return isPlain(user.access);
    case "select":
    case "phi":
      return place.slot.isChosen = true;
    case "call":
      if (isLifetimeMarker(user)) {
        place.slot.markerCount++;
        return place.offset === 0 && marksWhole(user, place.slot.size);
      }
      if (operand === 0 || bulkKindOf(user) === undefined) return false;
      noteBulk(user, operand, places);
      return true;
    default:
      return false;
  }
}

/** There is none for a function without allocas. */
export function survey({ body, flow }: Parsed, layout: DataLayout): Survey | undefined {
  const slots: Slot[] = [];
  let places: (Place | undefined)[] | undefined;
  const phis: Instruction[] = [];
  const noteUses = (user: Instruction, places: (Place | undefined)[]): void => {
    for (let i = 0; i < user.operands.length; i++) {
      const place = placeOf(user.operands[i], places);
      if (place !== undefined && !place.slot.escapes && !noteUse(user, i, places, layout)) place.slot.escapes = true;
    }
  };
  for (const block of flow.order) {
    const { instructions } = body.blocks[block];
    for (let at = 0; at < instructions.length; at++) {
      const instruction = instructions[at];
      const slot = instruction.opcode === "alloca" ? slotFor(instruction, layout) : undefined;
      if (slot !== undefined) {
        slots.push(slot);
        (places ??= listOf(body.localCount))[instruction.result!.index] = { slot, offset: 0 };
      } else if (instruction.opcode === "phi") phis.push(instruction);
      else if (places !== undefined) noteUses(instruction, places);
    }
  }
  if (places === undefined) return undefined;
  for (const phi of phis) noteUses(phi, places);
  return { slots, places };
}
