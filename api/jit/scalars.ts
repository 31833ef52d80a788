/**
 * Converts one number or pointer between TypeScript and compiled code.
 *
 * @module
 */

import type { ParameterAttributes } from "../../core/ir/module.ts";
import type { Type } from "../../core/ir/type.ts";

export interface Crossing {
  /** As Deno's FFI names it. */
  readonly carrier: "void" | "i32" | "i64" | "f32" | "f64" | "pointer";
  readonly toCode: (value: unknown) => unknown;
  readonly fromCode: (raw: unknown) => unknown;
}

/** A value as an error names it. */
export function described(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  const { constructor, length } = value as unknown[];
  if (constructor === undefined) return "a pointer";
  const kind = constructor === Object
    ? "an object"
    : `${/^[AEIO]/.test(constructor.name) ? "an" : "a"} ${constructor.name}`;
  return length === undefined ? kind : `${kind} of length ${length}`;
}

export function wrongValue(wanted: string, value: unknown): never {
  throw new TypeError(`Expected ${wanted}, but got ${described(value)}`);
}

/** Tells how to make a pointer of a value that could lie behind one. */
export function wrongPointer(wanted: string, value: unknown): never {
  const isData = typeof value === "object" && value !== null;
  const helper = typeof value === "string"
    ? "allocateString"
    : isData && ("length" in value ? "allocateArray" : "allocate");
  throw new TypeError(`Expected ${wanted}, but got ${described(value)}${helper ? `: copy it with ${helper}` : ""}`);
}

export function integerCrossing(bits: number, isSigned: boolean): Crossing {
  const whole = (value: unknown): number | bigint | boolean =>
    typeof value === "bigint" || typeof value === "boolean" || Number.isInteger(value)
      ? value as number | bigint | boolean
      : wrongValue("an integer", value);
  if (bits > 32) {
    const fit = (value: unknown): bigint => (isSigned ? BigInt.asIntN : BigInt.asUintN)(bits, BigInt(whole(value)));
    return { carrier: "i64", toCode: (value) => BigInt.asIntN(64, fit(value)), fromCode: fit };
  }
  const spare = 32 - bits;
  const fit = (value: number): number => isSigned ? value << spare >> spare : value << spare >>> spare;
  return {
    carrier: "i32",
    toCode: (value) => fit(Number(typeof value === "bigint" ? BigInt.asIntN(32, value) : whole(value))) | 0,
    fromCode: (raw) => bits === 1 ? (Number(raw) & 1) === 1 : fit(raw as number),
  };
}

/** `undefined` if the type does not cross. */
export function scalarCrossing(
  type: Type,
  { extension, affectsPlace }: ParameterAttributes,
  pointer: Crossing,
): Crossing | undefined {
  if (affectsPlace) return undefined;
  if (type.kind === "pointer") return pointer;
  if (type.kind === "void") return { carrier: "void", toCode: () => undefined, fromCode: () => undefined };
  if (type.kind === "integer" && type.bits <= 64) {
    return integerCrossing(type.bits, extension === "signext" || extension === "none" && type.bits > 1);
  }
  if (type.kind !== "float" || type.name !== "float" && type.name !== "double") return undefined;
  const toCode = (value: unknown): number => typeof value === "number" ? value : wrongValue("a number", value);
  return { carrier: type.name === "float" ? "f32" : "f64", toCode, fromCode: (raw) => raw };
}
