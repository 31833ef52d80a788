/**
 * What the builder knows of a source language's types. They have no sizes or offsets until there is a data layout.
 *
 * @module
 */

import { printType } from "../../print/type.ts";
import type { FloatType, Type } from "../../type.ts";
import { formOf, namesOf } from "../c/forms.ts";
import { mistake } from "../mistake.ts";
import { encodeName } from "../names.ts";

/** A type as a debugger shows it. `ir.debug` makes them. */
export interface DebugType {
  /** The type of the IR that holds it. */
  readonly type: Type;
  /** @internal */
  readonly form: Form;
}

/** DWARF's `DW_ATE` numbers. */
export enum Encoding {
  boolean = 0x02,
  float = 0x04,
  signed = 0x05,
  signedChar = 0x06,
  unsigned = 0x07,
  utf = 0x10,
}

export interface Member {
  readonly name: string;
  readonly type: DebugType;
}

export type Form =
  | { readonly kind: "basic"; readonly name: string; readonly encoding: Encoding }
  | { readonly kind: "alias"; readonly name: string; readonly base: DebugType }
  | { readonly kind: "pointer"; readonly target: (() => DebugType) | undefined }
  | { readonly kind: "array"; readonly element: DebugType }
  | { readonly kind: "struct"; readonly name: string | undefined; readonly members: readonly Member[] }
  | {
    readonly kind: "enumeration";
    readonly name: string;
    readonly base: DebugType;
    readonly isUnsigned: boolean;
    readonly enumerators: readonly { readonly name: string; readonly value: bigint }[];
  };

/** A debugger tells floats of one size apart by these names. */
const FLOAT_NAMES: Readonly<Record<FloatType["name"], string>> = {
  half: "_Float16",
  bfloat: "__bf16",
  float: "float",
  double: "double",
  x86_fp80: "long double",
  ppc_fp128: "long double",
  fp128: "_Float128",
  "long double": "long double",
};

/** A debugger reads whole bytes, and any other integer leaves some of their bits undefined. */
const WIDTHS: readonly number[] = [8, 16, 32, 64, 128];

export function described(type: Type, form: Form): DebugType {
  return { type, form };
}

function cannotShow(type: Type): never {
  mistake(`A debugger cannot show ${printType(type)}`);
}

/** An integer of some kind. */
export function basic(type: Type, name: string, encoding: Encoding): DebugType {
  if (type.kind !== "integer") mistake(`${printType(type)} is not an integer`);
  if (!WIDTHS.includes(type.bits) && !(type.bits === 1 && encoding === Encoding.boolean)) cannotShow(type);
  return described(type, { kind: "basic", name: encodeName(name), encoding });
}

function encodingOf(integer: Type): Encoding {
  const form = formOf(integer);
  if (form?.kind !== "integer" || form.isSigned) return Encoding.signed;
  return form.isSigned === undefined ? Encoding.signedChar : Encoding.unsigned;
}

const defaults = new WeakMap<Type, DebugType>();

function defaultFor(type: Type): DebugType {
  switch (type.kind) {
    case "integer":
      return type.bits === 1 ? basic(type, "bool", Encoding.boolean) : basic(type, printType(type), encodingOf(type));
    case "float":
      return described(type, { kind: "basic", name: FLOAT_NAMES[type.name], encoding: Encoding.float });
    case "pointer":
      return described(type, { kind: "pointer", target: undefined });
    case "vector":
    case "array":
      // A vector's booleans are bits.
      if (type.kind === "vector" && type.element.kind === "integer" && type.element.bits === 1) cannotShow(type);
      return described(type, { kind: "array", element: debugTypeOf(type.element) });
    case "struct": {
      const members = type.fields.map((field, i) => ({
        name: encodeName(namesOf(type)?.[i] ?? `_${i}`),
        type: debugTypeOf(field),
      }));
      return described(type, { kind: "struct", name: type.name, members });
    }
    default:
      cannotShow(type);
  }
}

export function debugTypeOf(type: DebugType | Type): DebugType {
  if ("form" in type) return type;
  if (!defaults.has(type)) defaults.set(type, defaultFor(type));
  return defaults.get(type)!;
}

/** Whether two types are equal, but for the names of structs. */
function areAlike(a: Type, b: Type): boolean {
  if (a === b) return true;
  // These have layouts that their fields alone do not give.
  if (namesOf(a) || namesOf(b)) return false;
  if (a.kind === "array" && b.kind === "array") return a.length === b.length && areAlike(a.element, b.element);
  return a.kind === "struct" && b.kind === "struct" && a.packed === b.packed && a.fields.length === b.fields.length &&
    a.fields.every((field, i) => areAlike(field, b.fields[i]));
}

/** The type that `name` is shown with, when the IR holds it as `held`. */
export function shownType(name: string, held: Type, given: DebugType | Type = held): DebugType {
  const shown = debugTypeOf(given);
  return areAlike(held, shown.type) ? shown : mistake(`"${name}" is ${printType(shown.type)}, not ${printType(held)}`);
}
