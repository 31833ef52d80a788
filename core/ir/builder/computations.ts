/**
 * The instructions that only compute. Each gives its result, which is a constant if it could be folded.
 *
 * @module
 */

import { Condition } from "../../dag/condition.ts";
import { Flag } from "../../dag/flags.ts";
import { NO_POSITION } from "../../support/refusal.ts";
import { lanesOf } from "../cast.ts";
import { type Draft, draftInstruction } from "../drafts.ts";
import type { Computation } from "../instruction.ts";
import { allowedFlags } from "../parse/operations.ts";
import { printType } from "../print/type.ts";
import { elementPointerType } from "../results.ts";
import { isAggregate, leastType, memberType, scalarOf, shapedLike, type Type } from "../type.ts";
import type { BinaryOpcode, CastOpcode, Operation, Value } from "../value.ts";
import { namesOf } from "./c/forms.ts";
import { castFor, type Signedness, signSource } from "./casts.ts";
import { constant, isValue, type Operand, poison } from "./constants.ts";
import { mistake, wholeNumber } from "./mistake.ts";
import { i1, i32, i64, vector } from "./types.ts";

/** What `icmp` can ask. */
export type IntegerCondition = "eq" | "ne" | `${"s" | "u"}${"lt" | "le" | "gt" | "ge"}`;
/** What `fcmp` can ask. For a NaN, those with `o` are false and those with `u` true. */
export type FloatCondition = `${"o" | "u"}${"eq" | "ne" | "lt" | "le" | "gt" | "ge"}` | "ord" | "uno";
/** A liberty that may be taken with a float operation. `fast` is all of them. */
export type FloatFlag = "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" | "reassoc" | "fast";
/** A method for an instruction with two operands of one type. Either may be a literal, but not both. */
export type Binary<Flag = never> = (left: Operand, right: Operand, ...flags: Flag[]) => Value;

/** A literal becomes a constant of `type`. A value stays as it is, for the verifier to judge. */
export function valueOf(operand: Operand, type: Type | undefined): Value {
  if (isValue(operand)) return operand;
  return type ? constant(type, operand) : mistake(`Cannot tell the type of ${operand}: make it with constant()`);
}

function pair(left: Operand, right: Operand): Value[] {
  const type = isValue(left) ? left.type : isValue(right) ? right.type : undefined;
  return [valueOf(left, type), valueOf(right, type)];
}

function fieldNamed(type: Type, name: string): number {
  const index = namesOf(type)?.indexOf(name) ?? -1;
  return index >= 0 ? index : mistake(`${printType(type)} has no field "${name}"`);
}

function memberAt(whole: Type, path: readonly (number | string)[]): { type: Type; indices: number[] } {
  if (path.length === 0) mistake("A member's path needs at least one index");
  let type = whole;
  const indices = path.map((step) => {
    if (!isAggregate(type)) mistake(`${printType(type)} has no members`);
    const count = type.kind === "array" ? type.length : type.fields.length;
    const index = typeof step === "string" ? fieldNamed(type, step) : step;
    type = memberType(type, wholeNumber(`An index into ${printType(type)}`, index, 0, count - 1));
    return index;
  });
  return { type, indices };
}

function elementOf({ type }: Value): Type {
  return type.kind === "vector" || type.kind === "scalable"
    ? type.element
    : mistake(`${printType(type)} is not a vector`);
}

/** The part of a function's builder that has no effects. */
export abstract class ComputationBuilder {
  readonly #emit: (computation: Draft<Computation>) => Value;

  /**
   * `emit` folds an instruction, or adds it.
   *
   * @internal
   */
  protected constructor(emit: (computation: Draft<Computation>) => Value) {
    this.#emit = emit;
  }

  #compute(opcode: Operation["opcode"], type: Type, operands: readonly Value[], more?: Partial<Operation>): Value {
    return this.#emit(Object.assign(draftInstruction<Computation>(opcode, type, operands, NO_POSITION), more));
  }

  #binary(opcode: BinaryOpcode): Binary<string> {
    return (left, right, ...words) => {
      const operands = pair(left, right);
      const flag = (word: string): number => allowedFlags(opcode).get(word) ?? mistake(`${opcode} cannot be ${word}`);
      return this.#compute(opcode, operands[0].type, operands, {
        flags: words.reduce((all, word) => all | flag(word), 0),
      });
    };
  }

  /** The sum, which wraps round. */
  readonly add: Binary<"nuw" | "nsw"> = this.#binary("add");
  /** The difference, which wraps round. */
  readonly sub: Binary<"nuw" | "nsw"> = this.#binary("sub");
  /** The product's low half. */
  readonly mul: Binary<"nuw" | "nsw"> = this.#binary("mul");
  /** The unsigned quotient. */
  readonly udiv: Binary<"exact"> = this.#binary("udiv");
  /** The signed quotient, rounded toward zero. */
  readonly sdiv: Binary<"exact"> = this.#binary("sdiv");
  /** The unsigned remainder. */
  readonly urem: Binary = this.#binary("urem");
  /** The remainder with the dividend's sign. */
  readonly srem: Binary = this.#binary("srem");
  /** Shifts left. For every shift, a count of the width or more gives poison. */
  readonly shl: Binary<"nuw" | "nsw"> = this.#binary("shl");
  /** Shifts right, and fills with zeros. */
  readonly lshr: Binary<"exact"> = this.#binary("lshr");
  /** Shifts right, and fills with the sign. */
  readonly ashr: Binary<"exact"> = this.#binary("ashr");
  /** The bits that both have. */
  readonly and: Binary = this.#binary("and");
  /** The bits that either has. */
  readonly or: Binary<"disjoint"> = this.#binary("or");
  /** The bits that differ. */
  readonly xor: Binary = this.#binary("xor");
  /** The sum of two floats. */
  readonly fadd: Binary<FloatFlag> = this.#binary("fadd");
  /** The difference of two floats. */
  readonly fsub: Binary<FloatFlag> = this.#binary("fsub");
  /** The product of two floats. */
  readonly fmul: Binary<FloatFlag> = this.#binary("fmul");
  /** The quotient of two floats. */
  readonly fdiv: Binary<FloatFlag> = this.#binary("fdiv");
  /** C's `fmod`. */
  readonly frem: Binary<FloatFlag> = this.#binary("frem");

  /** Zero minus an integer. */
  neg(value: Value): Value {
    return this.sub(0, value);
  }

  /** Flips every bit. */
  not(value: Value): Value {
    return this.xor(value, -1);
  }

  /** Flips a float's sign. */
  fneg(value: Value): Value {
    return this.#compute("fneg", value.type, [value]);
  }

  /** Turns poison into some fixed value. */
  freeze(value: Value): Value {
    return this.#compute("freeze", value.type, [value]);
  }

  #compare(opcode: "icmp" | "fcmp", word: string, left: Operand, right: Operand): Value {
    const operands = pair(left, right);
    const condition = Condition[(opcode === "fcmp" ? `f${word}` : word) as keyof typeof Condition];
    if (typeof condition !== "number" || word.startsWith("f")) mistake(`${opcode} has no condition "${word}"`);
    return this.#compute(opcode, shapedLike(operands[0].type, i1), operands, { indices: [condition] });
  }

  /** Compares integers or pointers. */
  icmp(condition: IntegerCondition, left: Operand, right: Operand): Value {
    return this.#compare("icmp", condition, left, right);
  }

  /** Compares floats. */
  fcmp(condition: FloatCondition, left: Operand, right: Operand): Value {
    return this.#compare("fcmp", condition, left, right);
  }

  /** Chooses without branching. */
  select(condition: Operand, ifTrue: Operand, ifFalse: Operand): Value {
    const choices = pair(ifTrue, ifFalse);
    return this.#compute("select", choices[0].type, [valueOf(condition, i1), ...choices]);
  }

  /** Exactly this cast. */
  cast(opcode: CastOpcode, value: Value, type: Type): Value {
    return this.#compute(opcode, type, [value]);
  }

  /** The same value in another type, by the cast that `castFor` chooses, or none. */
  convert(value: Value, type: Type, signedness?: Signedness): Value {
    if (value.type === type) return value;
    const opcode = castFor(value.type, type, signedness) ??
      mistake(`No cast turns ${printType(value.type)} into ${printType(type)}`);
    return this.#compute(opcode, type, [value], { sourceType: signSource(opcode, value.type, type, signedness) });
  }

  #convertBetween(
    value: Value,
    type: Type,
    from: Type["kind"],
    to: readonly Type["kind"][],
    fromSigned = false,
  ): Value {
    const isAllowed = scalarOf(leastType(value.type)).kind === from && to.includes(scalarOf(leastType(type)).kind);
    if (isAllowed && lanesOf(value.type) === lanesOf(type)) return this.convert(value, type, { fromSigned });
    mistake(`No ${from} cast turns ${printType(value.type)} into ${printType(type)}`);
  }

  /** Truncates or extends an integer. */
  intCast(value: Value, type: Type, { signed }: { readonly signed: boolean }): Value {
    return this.#convertBetween(value, type, "integer", ["integer"], signed);
  }

  /** Rounds or widens a float. */
  floatCast(value: Value, type: Type): Value {
    return this.#convertBetween(value, type, "float", ["float"]);
  }

  /** Turns a pointer into an integer, or into a pointer of another address space. */
  pointerCast(value: Value, type: Type): Value {
    return this.#convertBetween(value, type, "pointer", ["integer", "pointer"]);
  }

  /** `getelementptr`: the first index steps over whole values of `type`, and each other one goes inside. */
  elementPointer(
    type: Type,
    base: Value,
    indices: readonly Operand[],
    { inbounds = false }: { readonly inbounds?: boolean } = {},
  ): Value {
    const steps = indices.map((index) =>
      valueOf(index, typeof index === "number" && (index | 0) === index ? i32 : i64)
    );
    return this.#compute("getelementptr", elementPointerType([base, ...steps]), [base, ...steps], {
      sourceType: type,
      flags: inbounds ? Flag.inbounds : 0,
    });
  }

  /** The address of a member of the aggregate at `base`. Each step is a field's name or number, or an element's. */
  fieldPointer(type: Type, base: Value, ...path: (number | string)[]): Value {
    return this.elementPointer(type, base, [0, ...memberAt(type, path).indices], { inbounds: true });
  }

  /** A member of a struct or an array. The fields of C's structs and unions may be given by name. */
  extractValue(whole: Value, ...path: (number | string)[]): Value {
    const { type, indices } = memberAt(whole.type, path);
    return this.#compute("extractvalue", type, [whole], { indices });
  }

  /** A struct or an array with one member replaced. */
  insertValue(whole: Value, member: Operand, ...path: (number | string)[]): Value {
    const { type, indices } = memberAt(whole.type, path);
    return this.#compute("insertvalue", whole.type, [whole, valueOf(member, type)], { indices });
  }

  /** A lane of a vector. */
  extractElement(whole: Value, lane: Operand): Value {
    return this.#compute("extractelement", elementOf(whole), [whole, valueOf(lane, i32)]);
  }

  /** A vector with one lane replaced. */
  insertElement(whole: Value, element: Operand, lane: Operand): Value {
    return this.#compute("insertelement", whole.type, [whole, valueOf(element, elementOf(whole)), valueOf(lane, i32)]);
  }

  /** A fixed or a scalable vector with one value in every lane. */
  splat(type: Type, element: Operand): Value {
    const blank = poison(type);
    const first = this.insertElement(blank, element, 0);
    const indices = new Array(lanesOf(leastType(type))).fill(0);
    return this.#compute("shufflevector", type, [first, blank], { indices });
  }

  /** Picks lanes from two fixed vectors, numbered on from the first into the second. Lane -1 is poison. */
  shuffle(first: Value, second: Value, lanes: readonly number[]): Value {
    if (first.type.kind === "scalable") mistake("The only shuffle of a scalable vector is a splat");
    const type = vector(lanes.length, elementOf(first));
    const last = 2 * lanesOf(first.type) - 1;
    const indices = lanes.map((lane) => wholeNumber("A shuffle's lane", lane, -1, last));
    return this.#compute("shufflevector", type, [first, second], { indices });
  }
}
