/**
 * Applies a convention's rules: gives each part of each argument a register or a place on the stack.
 *
 * Parts are taken in order. The first rule that suits one says how many of those that follow form a group with it, and
 * the group takes the lowest run of that rule's registers that is free. Under a positional rule, a part instead takes the
 * next slot, and the register that stands for it.
 *
 * @module
 */

import { asInteger, i1, i16, i8, integer, storeBytes, type ValueType } from "../../../core/dag/value_type.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import type { ParameterAttributes } from "../../../core/ir/module.ts";
import { isAggregate } from "../../../core/ir/type.ts";
import {
  addRegister,
  emptySet,
  hasRegister,
  type Register,
  widthOf,
  widthOfClass,
} from "../../../core/machine/register.ts";
import { alignUp, nextPowerOfTwo } from "../../../core/support/bits.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import type { Convention, ConventionRule, PlacedMember, Situation } from "../../../core/target/convention.ts";
import { passed } from "../../../core/target/runtime_call.ts";
import type { Lowering, Passed } from "../../../core/target/target.ts";
import { breakDown, inWords } from "./breakdown.ts";
import type { Pinned } from "./call_likes.ts";
import { type Cut, cutOf } from "./parts.ts";

/** Where one part of an argument or a result lies. */
export interface Place {
  /** What the register or the stack holds. */
  readonly type: ValueType;
  /** The part is converted to that type. Otherwise its bits are kept. */
  readonly isExtended: boolean;
  /** Its register's place among the assignment's pins, or -1 for the stack. */
  readonly pin: number;
  /** From the start of the stack's arguments. A `byval` that starts in registers has its home below that. */
  readonly offset: number;
  readonly bytes: number;
  readonly align: number;
  /** Set if the part has only `bytes` of its register, and shares the rest: how many bits up those lie. */
  readonly shift?: number;
}

/** How one member crosses a call. */
export interface Route {
  /**
   * `parts`: each part has a place. `address`: each place holds the address of its share of the parts, or of a
   * `byval`'s copy.
   * `copy`: the first place is a `byval`'s copy, and any others are the registers that hold its first words.
   */
  readonly way: "parts" | "address" | "copy";
  readonly cut: Cut;
  readonly places: Place[];
  /** A second way by which the caller sends the member, for a callee that may look there instead. */
  readonly twin?: Route;
  /** The stack has no room for a `copy` that is all in registers, so the callee keeps it in its own frame. */
  readonly lacksHome?: boolean;
}

export interface Assignment {
  /** For each value, the routes of its members. */
  readonly routes: readonly (readonly Route[])[];
  /** Each value is one member that lies as it is in the pin of its own number, as in most calls. */
  readonly isOneToOne: boolean;
  /** The registers that hold something. */
  readonly pins: readonly Pinned[];
  /** The registers that hold something, and those that have been put out of use. */
  readonly registers: readonly Register[];
  readonly stackBytes: number;
  /** The most that any place on the stack asks for. */
  readonly stackAlign: number;
  /** Where the slots of positional rules end. */
  readonly position: number;
}

/** Places arguments in a way that no list of rules can. `cut` gives a member's parts. */
export type ArgumentAssigner = (
  values: readonly Passed<ValueType>[],
  cut: (member: ValueType) => Cut,
  facts: { readonly convention: Convention; readonly layout: DataLayout; readonly isVariadic: boolean },
) => Omit<Assignment, "isOneToOne">;

type PassedTypes = Passed<ValueType>;
/** What holds for all of a value's parts. */
type Whole = Pick<Situation, "isVariadic" | "isVararg" | "type" | "members" | "isUniformArray" | "askedAlign">;

const STACK_ONLY: ConventionRule = { types: [], registers: [] };

class Assigner {
  readonly pins: Pinned[] = [];
  /** The registers that hold something, or have been put out of use. */
  readonly taken = new Set<Register>();
  /** The units of the registers that are taken. */
  readonly #takenUnits = emptySet();
  stackBytes = 0;
  stackAlign = 1;
  position = 0;
  #hasOverflowed = false;
  #isVararg = false;
  /** How many of the current value's parts have been placed. */
  #index = 0;
  /** The places that a group has taken for parts that are still to come, the next one last. */
  #ahead: Place[] = [];

  constructor(
    private readonly rules: readonly ConventionRule[],
    private readonly convention: Convention,
    private readonly lowering: Lowering,
    private readonly isVariadic: boolean,
  ) {}

  get #isStacked(): boolean {
    return this.#isVararg && this.convention.stacksVarargs === true;
  }

  get #isPacked(): boolean {
    return this.convention.packsStack === true && !this.#isStacked;
  }

  place(value: PassedTypes, isVararg: boolean): readonly Route[] {
    const { members, type, attributes } = value;
    this.#isVararg = isVararg;
    if (attributes.byval) return [this.#placeCopy(value)];
    const placed = this.rules[0]?.placesWhole?.(
      members,
      { registers: [...this.taken], stackBytes: this.stackBytes },
      this.isVariadic,
    );
    if (placed) return placed.map((member) => this.#routeOf(member));
    this.#index = 0;
    const whole: Whole = {
      isVariadic: this.isVariadic,
      isVararg,
      type,
      members,
      isUniformArray: type?.kind === "array" && members.every((member) => member === members[0]),
      askedAlign: attributes.stackAlign,
    };
    return members.map((member) => this.#placeMember(member, this.#cut(member), whole, value));
  }

  #routeOf({ type, count, registers }: PlacedMember): Route {
    const places = registers?.map((register) => this.#inRegister(type, register)) ??
      this.#onStack(type, count, storeBytes(type), 1, 1);
    return { way: "parts", cut: { type, count }, places };
  }

  #cut(member: ValueType): Cut {
    return breakDown(member, this.convention, this.lowering);
  }

  #placeMember(member: ValueType, cut: Cut, whole: Whole, value: PassedTypes): Route {
    const places: Place[] = [];
    while (places.length < cut.count) {
      if (this.#ahead.length === 0) {
        const situation = this.#situation(member, cut, whole, places.length === 0);
        let part = cut.type;
        let rule = this.#ruleFor(part, situation, value);
        if (rule.asIntegers) {
          if (part.lanes) return this.#placeMember(member, inWords(cut, this.lowering.pointer), whole, value);
          const words = this.#cut(asInteger(part));
          if (words.count > 1) {
            return this.#placeMember(member, { ...words, count: words.count * cut.count }, whole, value);
          }
          part = words.type;
          rule = this.#ruleFor(part, situation, value);
        }
        if (rule.alignsPairs && situation.isFirst && cut.count > 1) this.#skipTo(rule, 2);
        if (rule.isIndirect) {
          const length = rule.addressesEachPart ? cut.count : 1;
          return { way: "address", cut, places: Array.from({ length }, () => this.#placeAddress()[0]) };
        }
        this.#ahead = this.#placeGroup(rule, part, situation, value).reverse();
      }
      places.push(this.#ahead.pop()!);
      this.#index++;
    }
    return { way: "parts", cut, places };
  }

  #situation(member: ValueType, cut: Cut, whole: Whole, isFirst: boolean): Situation {
    const { isVariadic, isVararg, type, members, isUniformArray, askedAlign } = whole;
    const align = this.lowering.layout.alignOfValue(member);
    const index = this.#index;
    const { count } = cut;
    const isFree = (register: Register): boolean => this.#isFree(register);
    const part = (cut.vectors ?? cut).type;
    // deno-fmt-ignore
    return {
      isVariadic, isVararg, isFull: false, type, members, isUniformArray, askedAlign, index, member, align, part, count,
      isFirst, isFree,
    };
  }

  #ruleFor(part: ValueType, situation: Situation, { attributes }: PassedTypes): ConventionRule {
    for (const rule of this.rules) {
      const { types, keyword, when, registers } = rule;
      if (!types.includes(part) || keyword && !attributes.keywords.has(keyword)) continue;
      if (!when || when(this.#firstFree(registers) < registers.length ? situation : { ...situation, isFull: true })) {
        return rule;
      }
    }
    return STACK_ONLY;
  }

  #placeAddress(): Place[] {
    return this.place(passed([this.lowering.pointer]), this.#isVararg)[0].places;
  }

  /** The type and the number of the parts that go together, from this one on. */
  #groupAt({ keepsTogether = [] }: ConventionRule, part: ValueType, situation: Situation): Cut {
    const { members, member, count, isFirst } = situation;
    if (keepsTogether.includes("argument")) {
      const cuts = members.map((each) => this.#cut(each));
      return { type: cuts.at(-1)!.type, count: cuts.reduce((sum, cut) => sum + cut.count, 0) };
    }
    if (isFirst && keepsTogether.includes("pair")) return { type: part, count: Math.min(count, 2) };
    return { type: part, count: isFirst && keepsTogether.includes("integer") && !member.lanes ? count : 1 };
  }

  #placeGroup(rule: ConventionRule, part: ValueType, situation: Situation, value: PassedTypes): Place[] {
    if (rule.positional) return [this.#placeByPosition(rule, situation)];
    const { stackAlign, stackSlotBytes } = this.convention;
    const { type: own, count } = this.#groupAt(rule, part, situation);
    const type = rule.extendsTo ?? own;
    let places: Place[] = [];
    if (!this.#isStacked) {
      const held = cutOf(type, this.lowering).type;
      places = this.#placeInRegisters(rule, held, count);
    }
    if (places.length < count) {
      if (type.kind === "scalable") refuse(`Cannot pass ${type.name}: no register is left for it`, NO_POSITION);
      if (rule.exhausts) this.#exhaust(rule);
      const stored = this.#isPacked && type !== this.lowering.pointer
        ? packedType(type, value)
        : rule.typeOnStack?.(situation) ?? type;
      const bytes = rule.bytesOnStack ?? nextPowerOfTwo(storeBytes(stored));
      const align = rule.alignOnStack?.(situation) ?? Math.min(stackAlign, nextPowerOfTwo(bytes * count));
      const slot = this.#isPacked ? 1 : stackSlotBytes;
      places = places.concat(this.#onStack(stored, count - places.length, bytes, places.length ? bytes : align, slot));
      this.#hasOverflowed = true;
    }
    return rule.extendsTo ? places.map((place) => ({ ...place, isExtended: true })) : places;
  }

  #placeByPosition({ positional, registers, alignOnStack }: ConventionRule, situation: Situation): Place {
    const { bytes: slotBytes, type } = positional!;
    const { littleEndian } = this.lowering.layout;
    const { homeBytes = 0, results } = this.convention;
    const start = alignUp(this.position, alignOnStack?.(situation) ?? slotBytes);
    const register: Register | undefined = registers[start / slotBytes];
    const bytes = Math.min(slotBytes, storeBytes(type));
    this.position = start + slotBytes;
    // A result's slots only count it out. An argument's are there for the callee, even if they are left empty.
    if (register === undefined || this.rules !== results) this.stackBytes = Math.max(0, this.position - homeBytes);
    if (register === undefined) {
      const offset = start - homeBytes + (littleEndian ? 0 : slotBytes - bytes);
      const stored = bytes < storeBytes(type) ? integer(8 * bytes) : type;
      return { type: stored, isExtended: false, pin: -1, offset, bytes, align: bytes };
    }
    if (bytes === storeBytes(type)) return this.#inRegister(type, register);
    if (this.#isFree(register)) this.#inRegister(type, register);
    const pin = this.pins.findIndex((each) => each.register === register);
    const within = start % storeBytes(type);
    const shift = 8 * (littleEndian ? within : storeBytes(type) - bytes - within);
    return { type, isExtended: false, pin, offset: 0, bytes, align: 1, shift };
  }

  /** A run of parts, packed in slots of their own. */
  #onStack(type: ValueType, count: number, bytes: number, wanted: number, slotBytes: number): Place[] {
    const align = Math.max(slotBytes, wanted);
    const start = alignUp(this.stackBytes, align);
    const padding = this.lowering.layout.littleEndian ? 0 : Math.max(0, slotBytes - bytes * count);
    this.stackBytes = start + alignUp(bytes * count, slotBytes);
    this.stackAlign = Math.max(this.stackAlign, align);
    return Array.from({ length: count }, (_, i) => {
      const offset = padding + i * bytes;
      const known = Math.min(align, offset & -offset || align);
      return { type, isExtended: false, pin: -1, offset: start + offset, bytes, align: known };
    });
  }

  #inRegister(type: ValueType, register: Register): Place {
    this.#take(register);
    this.pins.push({ register, type });
    return { type, isExtended: false, pin: this.pins.length - 1, offset: 0, bytes: storeBytes(type), align: 1 };
  }

  #take(register: Register): void {
    this.taken.add(register);
    addRegister(this.#takenUnits, register);
  }

  #isFree(register: Register): boolean {
    return !hasRegister(this.#takenUnits, register);
  }

  #firstFree(registers: readonly Register[]): number {
    let index = 0;
    while (index < registers.length && !this.#isFree(registers[index])) index++;
    return index;
  }

  /** The first run of `length` free registers, or a shorter one that the end of the list cuts off. */
  #freeRun(registers: readonly Register[], length: number): Register[] {
    let first = 0;
    for (let i = 0; i < registers.length && i < first + length; i++) if (!this.#isFree(registers[i])) first = i + 1;
    return registers.slice(first, first + length);
  }

  /** Puts registers out of use until the next is at a multiple of `step`. */
  #skipTo({ registers }: ConventionRule, step: number): void {
    const next = this.#firstFree(registers);
    for (const register of registers.slice(next, alignUp(next, step))) this.#take(register);
  }

  #exhaust({ registers }: ConventionRule): void {
    for (const register of registers) this.#take(register);
  }

  /** The places of as many of the group's parts as go in registers. */
  #placeInRegisters({ registers, shadows, splitsUpTo = 0 }: ConventionRule, type: ValueType, group: number): Place[] {
    const own = this.lowering.target.legality.classes.get(type);
    const fitting = registers.filter((register) => own === undefined || widthOf(register) === widthOfClass(own));
    const free = this.#freeRun(fitting, group);
    const maySplit = !this.#hasOverflowed && group <= splitsUpTo;
    if (free.length < group && !maySplit) return [];
    if (shadows) free.forEach((register) => this.#take(shadows[registers.indexOf(register)]));
    return free.map((register) => this.#inRegister(type, register));
  }

  /** Even an empty copy takes a slot. */
  #placeCopy({ attributes }: PassedTypes): Route {
    const { pointer, layout } = this.lowering;
    const cut = { type: pointer, count: 1 };
    const isByAddress = this.convention.passesCopiesByAddress ||
      this.rules.some(({ takesCopyAddresses, registers }) =>
        takesCopyAddresses && registers.some((each) => this.#isFree(each))
      );
    if (isByAddress) return { way: "address", cut, places: this.#placeAddress() };
    const { packsCopies, stackSlotBytes: slot } = this.convention;
    if (packsCopies) {
      const bytes = Math.max(packsCopies.leastBytes, layout.sizeOf(attributes.byval!));
      return {
        way: "copy",
        cut,
        places: this.#onStack(pointer, 1, bytes, copyAlign(attributes, this.convention, layout), 1),
      };
    }
    const words = Math.max(1, Math.ceil(layout.sizeOf(attributes.byval!) / slot));
    const align = Math.max(slot, copyAlign(attributes, this.convention, layout));
    const rule = this.rules.find((each) => each.takesCopies) ?? STACK_ONLY;
    const step = Math.min(align, rule.copiesAlignUpTo ?? align) / slot;
    this.#skipTo(rule, step);
    const left = rule.registers.length - this.#firstFree(rule.registers);
    const held = left % step === 0 ? this.#placeInRegisters(rule, pointer, words) : [];
    if (held.length < words) this.#exhaust(rule);
    const [rest] = this.#onStack(pointer, 1, (words - held.length) * slot, align, slot);
    if (held.length === 0) return { way: "copy", cut, places: [rest] };
    const home = {
      ...rest,
      offset: -left * slot,
      bytes: words * slot,
      align: Math.min(align, this.convention.stackAlign),
    };
    return { way: "copy", cut, places: [home, ...held] };
  }
}

/** On a packed stack a narrow integer keeps its size, unless it is an aggregate's member, or is widened to a whole word. */
function packedType(part: ValueType, { type, members: [member] }: PassedTypes): ValueType {
  if (type && isAggregate(type) || part.bits > 32) return part;
  return member === i1 || member === i8 || member === i16 ? integer(8 * storeBytes(member)) : part;
}

/** The alignment of a `byval`'s copy. */
export function copyAlign(
  { byval, align, stackAlign }: ParameterAttributes,
  { alignOfCopy }: Convention,
  layout: DataLayout,
): number {
  return stackAlign || align || (alignOfCopy?.(byval!, layout) ?? layout.alignOf(byval!));
}

/** `namedCount` is given for a variadic function. */
export function assign(
  values: readonly PassedTypes[],
  rules: readonly ConventionRule[],
  convention: Convention,
  lowering: Lowering,
  namedCount?: number,
): Assignment {
  const assigner = new Assigner(rules, convention, lowering, namedCount !== undefined);
  const routes = values.map((value, index) => assigner.place(value, index >= (namedCount ?? Infinity)));
  const { pins, taken, stackBytes, stackAlign, position } = assigner;
  return finished(values, { routes, pins, registers: [...taken], stackBytes, stackAlign, position });
}

/** The assignment, with what follows from its routes. */
export function finished(values: readonly PassedTypes[], placed: ReturnType<ArgumentAssigner>): Assignment {
  const { routes, pins, registers, stackBytes, stackAlign, position } = placed;
  const isOneToOne = values.every(({ members }, i) =>
    members.length === 1 && isWholeInRegister(members[0], routes[i][0]) && routes[i][0].places[0].pin === i
  );
  return { routes, isOneToOne, pins, registers, stackBytes, stackAlign, position };
}

export function isWholeInRegister(member: ValueType, { way, places, twin }: Route): boolean {
  const place = places[0];
  return way === "parts" && places.length === 1 && place.type === member && place.pin >= 0 && !twin;
}

/** The assignment with each of its places on the stack changed. */
export function withStackPlaces(assignment: Assignment, change: (place: Place) => Place): Assignment {
  const changed = (route: Route): Route => ({
    ...route,
    places: route.places.map((place) => place.pin < 0 ? change(place) : place),
  });
  return { ...assignment, routes: assignment.routes.map((routes) => routes.map(changed)) };
}
