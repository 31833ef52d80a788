/**
 * What a caller and a callee agree on: the variables in the parameter space.
 *
 * A scalar of up to 64 bits is a variable of that kind, and a device function's is at least 32 bits wide. Everything
 * else is an array of bytes: 16-bit floats, wider scalars, vectors, aggregates and `byval` copies. A variadic function
 * takes one more pointer, to the rest of its arguments.
 *
 * @module
 */

import { storeBytes } from "../../core/dag/value_type.ts";
import type { DataLayout } from "../../core/ir/layout.ts";
import { type GlobalFunction, type Module, NO_ATTRIBUTES, type ParameterAttributes } from "../../core/ir/module.ts";
import { pointerType, type Type, VOID } from "../../core/ir/type.ts";
import { nextPowerOfTwo } from "../../core/support/bits.ts";
import { Space, spaceSuffix } from "./instructions.ts";
import { annotationsOf, isKernel } from "./kernels.ts";

const MOST_ALIGN = 128;

export interface Parameter {
  readonly size: number;
  readonly align: number;
  /** How a scalar is declared, such as `.b32`. An array of bytes has none. */
  readonly scalar: string | undefined;
}

export interface Prototype {
  readonly parameters: readonly Parameter[];
  readonly result: Parameter | undefined;
}

function bytesOf(type: Type, align: number, layout: DataLayout): Parameter {
  // An array of no length would be one of any length.
  return { size: layout.sizeOf(type) || 1, align: Math.min(align, MOST_ALIGN), scalar: undefined };
}

export function deviceParameter(type: Type, attributes: ParameterAttributes, layout: DataLayout): Parameter {
  const { byval, align, stackAlign } = attributes;
  const { kind, bits, lanes } = layout.valueType(type);
  if (byval) return bytesOf(byval, Math.max(align, layout.alignOf(byval)), layout);
  if (lanes || bits > 64 || (kind === "float" ? bits < 32 : kind === "none")) {
    return bytesOf(type, stackAlign || layout.alignOf(type), layout);
  }
  return bits > 32 ? { size: 8, align: 8, scalar: ".b64" } : { size: 4, align: 4, scalar: ".b32" };
}

const POINTED_SPACES: readonly number[] = [Space.global, Space.shared, Space.const, Space.local];

function kernelParameter(type: Type, attributes: ParameterAttributes, layout: DataLayout): Parameter {
  const { byval, align, stackAlign } = attributes;
  const parameter = deviceParameter(type, attributes, layout);
  if (byval && stackAlign) return bytesOf(byval, stackAlign, layout);
  if (!parameter.scalar) return parameter;
  const size = nextPowerOfTwo(storeBytes(layout.valueType(type)));
  const pointee = type.kind === "pointer"
    ? ` .ptr${POINTED_SPACES.includes(type.addressSpace) ? ` ${spaceSuffix(type.addressSpace)}` : ""} .align ${
      align || 1
    }`
    : "";
  return { size, align: size, scalar: `.${type.kind === "float" ? "f" : "u"}${size * 8}${pointee}` };
}

export function listParameter(layout: DataLayout): Parameter {
  return deviceParameter(pointerType(0), NO_ATTRIBUTES, layout);
}

const prototypes = new WeakMap<GlobalFunction, Prototype>();

export function prototypeOf(fn: GlobalFunction, module: Module): Prototype {
  if (!prototypes.has(fn)) prototypes.set(fn, layOut(fn, module));
  return prototypes.get(fn)!;
}

function layOut(fn: GlobalFunction, module: Module): Prototype {
  const { type, parameters, result } = fn.signature;
  const { layout } = module;
  const parameterOf = isKernel(fn, module) ? kernelParameter : deviceParameter;
  // Older IR's `alignstack`: the upper half counts from 1 for a parameter, and is 0 for the result.
  const aligns = new Map(annotationsOf(fn, module, "align").map((value) => [value >>> 16, value & 0xffff]));
  const annotated = (attributes: ParameterAttributes, number: number): ParameterAttributes =>
    aligns.has(number) ? { ...attributes, stackAlign: nextPowerOfTwo(aligns.get(number)!) } : attributes;
  const named = type.parameters.map((each, i) => parameterOf(each, annotated(parameters[i], i + 1), layout));
  return {
    parameters: type.variadic ? [...named, listParameter(layout)] : named,
    result: type.result === VOID ? undefined : deviceParameter(type.result, annotated(result, 0), layout),
  };
}

/** Whether a call made for one can take the other's place for each value. Only the alignments may differ. */
export function isAlike(one: Prototype, other: Prototype): boolean {
  const agree = (a?: Parameter, b?: Parameter): boolean => a?.size === b?.size && a?.scalar === b?.scalar;
  return agree(one.result, other.result) && one.parameters.length === other.parameters.length &&
    one.parameters.every((parameter, i) => agree(parameter, other.parameters[i]));
}

export function declareParameter({ size, align, scalar }: Parameter, name: string): string {
  return scalar ? `.param ${scalar} ${name}` : `.param .align ${align} .b8 ${name}[${size}]`;
}

/** A function's own variables, which are not those of the calls that it makes. */
export const RETURN_NAME = "$return";

export function parameterName(index: number): string {
  return `$param${index}`;
}
