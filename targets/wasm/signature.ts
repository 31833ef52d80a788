/**
 * How the C ABI for WebAssembly turns a function's parameters and result into values. Each is cut into legal parts. A
 * result of several parts is written through a pointer that comes first, and a pointer to any unnamed arguments comes last.
 *
 * @module
 */

import { i16, i32, type ValueType, withElement } from "../../core/dag/value_type.ts";
import type { GlobalFunction } from "../../core/ir/module.ts";
import type { RegisterClass } from "../../core/machine/register.ts";
import type { Lowering, Passed, Unit } from "../../core/target/target.ts";
import { passedType } from "../../passes/lower/build/calls.ts";
import { cutOf } from "../../passes/lower/calls/parts.ts";
import { loweringFor } from "../../passes/pipeline.ts";
import { classFor, type FunctionType, functionType, I32 } from "./types.ts";

/** Engines accept no more. */
export const MOST_PARAMETERS = 1000;

/** A short float travels as its bits. */
export function carrierOf(type: ValueType): ValueType {
  return type.kind === "float" && type.bits === 16 ? withElement(type, i16) : type;
}

export function partTypes(members: readonly ValueType[], lowering: Lowering): ValueType[] {
  return members.flatMap((member) => {
    const { type, count } = cutOf(carrierOf(member), lowering);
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
