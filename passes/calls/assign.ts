/**
 * Applies a convention's rules: gives each part of each argument a register or a place on the stack.
 *
 * @module
 */

import { alignUp, nextPowerOfTwo } from "../../core/bits.ts";
import type { Convention, ConventionRule } from "../../core/convention.ts";
import type { Register } from "../../core/machine/register.ts";
import type { Lowering, Passed } from "../../core/target.ts";
import { asInteger, storeBytes, type ValueType } from "../../core/value_type.ts";
import { cutOf } from "./parts.ts";
import type { Pinned } from "./transfers.ts";

export interface Place {
  readonly type: ValueType;
  /** What its member travels as: the member's own type, its bits, or a wider integer. */
  readonly carrier: ValueType;
  /** Its register's place among the assignment's pins, or -1 for the stack. */
  readonly pin: number;
  /** It is the second value in a register that holds two. */
  readonly isUpper: boolean;
  /** From the start of the stack's arguments. A `byval` that starts in registers has its home below that. */
  readonly offset: number;
  readonly bytes: number;
  readonly align: number;
}

export interface Assignment {
  /** For each value, the places of its members' parts, in order. A `byval` has its copy's, and then any in registers. */
  readonly places: readonly (readonly Place[])[];
  /** The registers that hold something. */
  readonly pins: readonly Pinned[];
  /** Those, and the ones that have been put out of use. */
  readonly registers: readonly Register[];
  readonly stackBytes: number;
}

const STACK_ONLY: ConventionRule = { types: [], registers: [] };
/** As a homogeneous aggregate has. */
const MOST_UNIFORM_FIELDS = 4;

class Assigner {
  readonly pins: Pinned[] = [];
  readonly registers: Register[] = [];
  stackBytes = 0;
  /** For each list of registers, a bit for each that is gone; or for each half, if they hold two values. */
  readonly #taken = new Map<readonly Register[], number>();
  #hasOverflowed = false;
  #slotBytes = 0;
  #isUnnamed = false;
  #places: Place[] = [];

  constructor(
    private readonly rules: readonly ConventionRule[],
    private readonly convention: Convention,
    private readonly lowering: Lowering,
    private readonly isVariadic: boolean,
  ) {}

  get #isStacked(): boolean {
    return this.#isUnnamed && this.convention.stacksUnnamed === true;
  }

  place(value: Passed<ValueType>, isUnnamed: boolean): readonly Place[] {
    const { members, isArray, attributes: { byval, align } } = value, { layout } = this.lowering;
    this.#places = [];
    this.#isUnnamed = isUnnamed;
    this.#slotBytes = this.convention.packsStack && !this.#isStacked && !byval ? 1 : this.convention.stackSlotBytes;
    const isUniform = members.length > 0 && members.every((member) => member === members[0]);
    if (byval) this.#placeCopy(layout.sizeOf(byval), align || layout.alignOf(byval));
    else if (isUniform && (isArray || members.length <= MOST_UNIFORM_FIELDS)) {
      this.#placeRun(members[0], members.length, value);
    } else for (const member of members) this.#placeRun(member, 1, value);
    return this.#places;
  }

  /** A run of parts, packed in slots of their own. */
  #onStack(type: ValueType, carrier: ValueType, count: number, bytes: number, wanted: number): void {
    const align = Math.max(this.#slotBytes, wanted), start = alignUp(this.stackBytes, align);
    const padding = this.lowering.layout.littleEndian ? 0 : Math.max(0, this.#slotBytes - bytes * count);
    for (let i = 0, offset = padding; i < count; i++, offset += bytes) {
      const own = Math.min(align, offset & -offset || align);
      this.#places.push({ type, carrier, pin: -1, isUpper: false, offset: start + offset, bytes, align: own });
    }
    this.stackBytes = start + alignUp(bytes * count, this.#slotBytes);
  }

  #inRegister(type: ValueType, carrier: ValueType, register: Register, sharedAs?: ValueType): void {
    const pin = sharedAs ? this.pins.findIndex((each) => each.register === register) : this.pins.length;
    this.pins[pin] = { register, type: sharedAs ?? type };
    if (!sharedAs) this.registers.push(register);
    this.#places.push({
      type,
      carrier,
      pin,
      isUpper: sharedAs !== undefined,
      offset: 0,
      bytes: storeBytes(type),
      align: 1,
    });
  }

  /** The first register after all that are gone. */
  #next({ registers }: ConventionRule, isEven: boolean): number {
    const next = 32 - Math.clz32(this.#taken.get(registers) ?? 0);
    return isEven ? next + (next & 1) : next;
  }

  #take({ registers }: ConventionRule, mask: number): void {
    this.#taken.set(registers, (this.#taken.get(registers) ?? 0) | mask);
  }

  #exhaust(rule: ConventionRule): void {
    this.registers.push(...rule.registers.filter((register) => !this.registers.includes(register)));
    this.#take(rule, -1);
  }

  /** Gives how many of the group's parts it has put in registers. */
  #placeInOrder(rule: ConventionRule, type: ValueType, carrier: ValueType, group: number, isEven: boolean): number {
    const next = this.#next(rule, isEven), room = Math.max(0, rule.registers.length - next);
    const count = group <= room ? group : !this.#hasOverflowed && group <= (rule.splitsUpTo ?? 0) ? room : 0;
    for (let i = 0; i < count; i++) this.#inRegister(type, carrier, rule.registers[next + i]);
    if (count > 0) this.#take(rule, 1 << next + count - 1);
    return count;
  }

  /** Takes the lowest run of halves that is free, so a narrow value fills the gap that a wide one left. */
  #placeInHalves(rule: ConventionRule, type: ValueType, carrier: ValueType, group: number): number {
    const { half, whole } = rule.halves!, step = type === half ? 1 : 2, taken = this.#taken.get(rule.registers) ?? 0;
    for (let first = 0; first + group * step <= 2 * rule.registers.length; first += step) {
      const mask = 2 ** (group * step) - 1 << first;
      if ((taken & mask) !== 0) continue;
      this.#take(rule, mask);
      for (let at = first; at < first + group * step; at += step) {
        this.#inRegister(type, carrier, rule.registers[at >> 1], at & 1 ? whole : undefined);
      }
      return group;
    }
    return 0;
  }

  #ruleFor(type: ValueType, { attributes }: Passed<ValueType>): ConventionRule {
    const { isVariadic } = this, isUnnamed = this.#isUnnamed;
    return this.rules.find((rule) =>
      rule.types.includes(type) && (!rule.keyword || attributes.keywords.has(rule.keyword)) &&
      (rule.when?.({ isVariadic, isUnnamed, isFull: this.#next(rule, false) >= rule.registers.length }) ?? true)
    ) ?? STACK_ONLY;
  }

  #placeRun(member: ValueType, repeats: number, value: Passed<ValueType>): void {
    const { widensTo, stackAlign } = this.convention, own = cutOf(member, this.lowering);
    const isWidened = widensTo && own.type.kind === "integer" && !member.lanes && member.bits < widensTo.bits;
    const carrier = isWidened ? widensTo : member, { type, count } = cutOf(carrier, this.lowering);
    const rule = this.#ruleFor(type, value), isWide = count > 1 && !member.lanes;
    const isGrouped = repeats > 1 && rule.keepsTogether?.includes(value.isArray ? "array" : "struct");
    if (repeats > 1 && !isGrouped && !(rule.asIntegers && value.isArray)) {
      for (let i = 0; i < repeats; i++) this.#placeRun(member, 1, value);
      return;
    }
    if (rule.asIntegers) return this.#placeRun(asInteger(member), repeats, value);

    const group = isGrouped ? count * repeats : isWide && rule.keepsTogether?.includes("integer") ? count : 1;
    // The members of an aggregate are widened even where the stack is packed.
    const isPacked = this.#slotBytes === 1 && count === 1 && value.members.length === 1 && !value.isArray;
    const bytes = nextPowerOfTwo(storeBytes(isPacked || keepsOwnTypeOnStack(carrier, count) ? carrier : type));
    const natural = Math.max(value.attributes.stackAlign, isWide && group > 1 ? bytes * count : bytes);
    const align = rule.alignsToSize ? bytes : Math.min(stackAlign, natural);
    const alignsPair = isWide && (rule.alignsPairs === "unnamed" ? this.#isUnnamed : rule.alignsPairs === true);
    for (let placed = 0; placed < count * repeats; placed += group) {
      const held = this.#isStacked || this.#isUnnamed && rule.isForNamed
        ? 0
        : rule.halves
        ? this.#placeInHalves(rule, type, carrier, group)
        : this.#placeInOrder(rule, type, carrier, group, alignsPair && placed % count === 0);
      if (held === group) continue;
      if (rule.exhausts) this.#exhaust(rule);
      this.#onStack(type, carrier, group - held, bytes, held > 0 ? bytes : align);
      this.#hasOverflowed = true;
    }
  }

  #placeCopy(size: number, align: number): void {
    const { pointer } = this.lowering, word = storeBytes(pointer), rule = this.rules.find((each) => each.takesCopies);
    if (!rule) return this.#onStack(pointer, pointer, 1, size, align);
    const words = Math.ceil(size / word), below = (this.#next(rule, align > word) - rule.registers.length) * word;
    const held = this.#placeInOrder(rule, pointer, pointer, words, align > word);
    const kept = Math.min(Math.max(align, word), this.convention.stackAlign);
    if (held < words) this.#exhaust(rule);
    if (held === 0) return this.#onStack(pointer, pointer, 1, size, kept);
    this.#places.unshift({
      type: pointer,
      carrier: pointer,
      pin: -1,
      isUpper: false,
      offset: below,
      bytes: words * word,
      align: kept,
    });
    if (held < words) this.stackBytes = (words - held) * word;
  }
}

/** `namedCount` is given for a variadic function. */
export function assign(
  values: readonly Passed<ValueType>[],
  rules: readonly ConventionRule[],
  convention: Convention,
  lowering: Lowering,
  namedCount?: number,
): Assignment {
  const assigner = new Assigner(rules, convention, lowering, namedCount !== undefined);
  const places = values.map((value, index) => assigner.place(value, index >= (namedCount ?? Infinity)));
  return { places, pins: assigner.pins, registers: assigner.registers, stackBytes: assigner.stackBytes };
}

/** Whether the stack holds the member's carrier as it is, and not widened to its part's type. */
export function holdsCarrier(place: Place, partCount: number): boolean {
  return keepsOwnTypeOnStack(place.carrier, partCount) || place.bytes < storeBytes(place.type);
}

/** A short vector or a small float is widened for a register, but not for memory. */
function keepsOwnTypeOnStack(member: ValueType, partCount: number): boolean {
  return partCount === 1 && (member.lanes > 1 || member.kind === "float");
}
