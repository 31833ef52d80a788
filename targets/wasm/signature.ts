/**
 * How the C ABI for WebAssembly turns a function's parameters and result into values. Each is cut into legal parts. A
 * result of several parts is written through a pointer that comes first, and a pointer to any unnamed arguments comes last.
 *
 * @module
 */

import { i16, i32, integer, type ValueType, vector } from "../../core/dag/value_type.ts";
import type { GlobalFunction } from "../../core/ir/module.ts";
import type { RegisterClass } from "../../core/machine/register.ts";
import { nextPowerOfTwo } from "../../core/support/bits.ts";
import type { Lowering, Passed, Unit } from "../../core/target/target.ts";
import { passedType } from "../../passes/lower/build/calls.ts";
import { cutOf } from "../../passes/lower/calls/parts.ts";
import { loweringFor } from "../../passes/pipeline.ts";
import { classFor, type FunctionType, functionType, I32 } from "./types.ts";

/** Engines accept no more. */
export const MOST_PARAMETERS = 1000;

/** A short float travels as its bits. */
function asBits(scalar: ValueType): ValueType {
  return scalar.kind === "float" && scalar.bits === 16 ? i16 : scalar;
}

/** What a member travels as, by `llc`'s rules: itself, a vector with wider lanes, or each of its lanes. */
export function carriersOf(member: ValueType, { target: { legality: { classes } } }: Lowering): ValueType[] {
  const { lanes, bits, element, kind } = member;
  if (lanes === 0) return [asBits(member)];
  const isRegular = lanes === nextPowerOfTwo(lanes);
  if (Number.isInteger(128 / bits) && classes.has(vector(128 / bits, element))) {
    if (isRegular || nextPowerOfTwo(lanes) * bits === 128) return [member];
  } else if (kind === "integer" && isRegular && lanes * bits < 128) {
    const promoted = vector(lanes, integer(128 / lanes));
    if (classes.has(promoted)) return [promoted];
  }
  return Array<ValueType>(lanes).fill(asBits(element));
}

export function partTypes(members: readonly ValueType[], lowering: Lowering): ValueType[] {
  return members.flatMap((member) => carriersOf(member, lowering)).flatMap((carrier) => {
    const { type, count } = cutOf(carrier, lowering);
    return Array<ValueType>(count).fill(type);
  });
}

export function isReturnedInMemory({ members }: Passed<ValueType>, lowering: Lowering): boolean {
  return partTypes(members, lowering).length > 1;
}

/** Swift calls a function with or without these two arguments, so each that it lacks has a stand-in after the named ones. */
export function paddingFor(convention: string, values: readonly Pick<Passed<unknown>, "attributes">[]): ValueType[] {
  if (convention !== "swiftcc") return [];
  return ["swiftself", "swifterror"].filter((keyword) =>
    !values.some(({ attributes }) => attributes.keywords.has(keyword))
  ).map(() => i32);
}

export function typeOfFunction(owner: GlobalFunction, unit: Unit): FunctionType {
  const lowering = loweringFor(unit, owner);
  const { type, convention, parameters, result } = owner.signature;
  const partsOf = (passed: Passed<ValueType>): RegisterClass[] => partTypes(passed.members, lowering).map(classFor);
  const named = type.parameters.flatMap((each, i) => partsOf(passedType(each, parameters[i], lowering)));
  const results = partsOf(passedType(type.result, result, lowering));
  const padding = paddingFor(convention, parameters.map((attributes) => ({ attributes }))).map(classFor);
  const isInMemory = results.length > 1;
  return functionType({
    parameters: [...isInMemory ? [I32] : [], ...named, ...padding, ...type.variadic ? [I32] : []],
    results: isInMemory ? [] : results,
  });
}
