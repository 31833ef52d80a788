/**
 * Applies a convention's rules: gives each part of each argument a register or a place on the stack.
 *
 * @module
 */

import { alignUp, nextPowerOfTwo } from "../../core/bits.ts";
import type { Convention, ConventionRule } from "../../core/convention.ts";
import { NO_REGISTER, type Register } from "../../core/machine/register.ts";
import type { Lowering, Passed } from "../../core/target.ts";
import { storeBytes, type ValueType } from "../../core/value_type.ts";
import { cutOf } from "./parts.ts";

export interface Place {
  readonly type: ValueType;
  /** `NO_REGISTER` for the stack. */
  readonly register: Register;
  readonly offset: number;
  readonly bytes: number;
  readonly align: number;
}

export interface Assignment {
  /** For each value, the places of its members' parts, in order. A `byval` has one, for its copy. */
  readonly places: readonly (readonly Place[])[];
  /** Those taken, and those that a group on the stack has put out of use. */
  readonly registers: readonly Register[];
  readonly stackBytes: number;
}

const STACK_ONLY: ConventionRule = { types: [], registers: [] };

export function assign(
  values: readonly Passed<ValueType>[],
  rules: readonly ConventionRule[],
  convention: Convention,
  lowering: Lowering,
  namedCount = values.length,
): Assignment {
  const { stackAlign, packsStack, stacksUnnamed } = convention, { layout } = lowering;
  const taken = new Map<readonly Register[], number>();
  const registers: Register[] = [];
  let stackBytes = 0, stackSlotBytes = 0, isStacked = false, isUnnamed = false;

  /** A run of parts, packed in slots of their own. */
  function onStack(type: ValueType, count: number, bytes: number, wanted: number, places: Place[]): void {
    const align = Math.max(stackSlotBytes, wanted), start = alignUp(stackBytes, align);
    const padding = layout.littleEndian ? 0 : Math.max(0, stackSlotBytes - bytes * count);
    for (let i = 0; i < count; i++) {
      const offset = padding + i * bytes;
      places.push({
        type,
        register: NO_REGISTER,
        offset: start + offset,
        bytes,
        align: Math.min(align, offset & -offset || align),
      });
    }
    stackBytes = start + alignUp(bytes * count, stackSlotBytes);
  }

  function placeRun(member: ValueType, repeats: number, value: Passed<ValueType>, places: Place[]): void {
    const { type, count } = cutOf(member, lowering), { attributes } = value;
    const rule =
      rules.find(({ types, keyword }) => types.includes(type) && (!keyword || attributes.keywords.has(keyword))) ??
        STACK_ONLY;
    const isWide = count > 1 && !member.lanes;
    const isArray = repeats > 1 && rule.keepsTogether?.includes("array");
    const group = isArray ? count * repeats : isWide && rule.keepsTogether?.includes("integer") ? count : 1;
    // The members of an aggregate are widened even where the stack is packed.
    const isPacked = stackSlotBytes === 1 && count === 1 && value.members.length === 1 && !value.isArray;
    const bytes = nextPowerOfTwo(storeBytes(isPacked || keepsOwnTypeOnStack(member, count) ? member : type));
    const align = rule.alignsToSize
      ? bytes
      : Math.min(stackAlign, Math.max(attributes.stackAlign, isWide && group > 1 ? bytes * count : bytes));
    for (let placed = 0; placed < count * repeats; placed += group) {
      let next = taken.get(rule.registers) ?? 0;
      if (rule.alignsPairs && isWide && placed % count === 0) next += next & 1;
      if (isStacked || isUnnamed && rule.isForNamed || next + group > rule.registers.length) {
        if (rule.exhausts) {
          registers.push(...rule.registers.slice(taken.get(rule.registers)));
          taken.set(rule.registers, rule.registers.length);
        }
        onStack(type, group, bytes, align, places);
        continue;
      }
      for (let i = 0; i < group; i++) {
        registers.push(rule.registers[next + i]);
        places.push({ type, register: rule.registers[next + i], offset: 0, bytes, align });
      }
      taken.set(rule.registers, next + group);
    }
  }

  const places = values.map((value, index) => {
    const own: Place[] = [], { members, isArray, attributes } = value, { byval } = attributes;
    isUnnamed = index >= namedCount;
    isStacked = stacksUnnamed === true && isUnnamed;
    stackSlotBytes = packsStack && !isStacked && !byval ? 1 : convention.stackSlotBytes;
    if (byval) onStack(lowering.pointer, 1, layout.sizeOf(byval), attributes.align || layout.alignOf(byval), own);
    else if (isArray && members.length && members.every((member) => member === members[0])) {
      placeRun(members[0], members.length, value, own);
    } else for (const member of members) placeRun(member, 1, value, own);
    return own;
  });
  return { places, registers, stackBytes };
}

/** Whether the stack holds the member as it is, and not widened to its part's type. */
export function holdsMember(place: Place, member: ValueType, partCount: number): boolean {
  return keepsOwnTypeOnStack(member, partCount) || place.bytes < storeBytes(place.type);
}

/** A short vector or a small float is widened for a register, but not for memory. */
export function keepsOwnTypeOnStack(member: ValueType, partCount: number): boolean {
  return partCount === 1 && (member.lanes > 1 || member.kind === "float");
}
