/**
 * What the builder knows of C's types before there is a target. Each is a type of IR with an identity of its own and a
 * stand-in size, which `lower.ts` replaces.
 *
 * @module
 */

import { componentsOf } from "../../mentions.ts";
import type { Type } from "../../type.ts";

export type Form =
  | {
    readonly kind: "integer";
    readonly width: number | "int" | "long" | "size" | "pointer";
    /** Plain `char` leaves it to the target. */
    readonly isSigned: boolean | undefined;
  }
  | { readonly kind: "longDouble" | "signature" }
  | { readonly kind: "record"; readonly names: readonly string[]; readonly align: number };

const forms = new WeakMap<Type, Form>();

/** A copy of `standIn` that is equal to no other type. */
export function withForm<T extends Type>(standIn: T, form: Form, changes?: object): T {
  const type = { ...standIn, ...changes };
  forms.set(type, form);
  return type;
}

export function formOf(type: Type): Form | undefined {
  return forms.get(type);
}

/** The names of the fields of a C struct or union. */
export function namesOf(type: Type): readonly string[] | undefined {
  const form = formOf(type);
  return form?.kind === "record" ? form.names : undefined;
}

const holders = new WeakMap<Type, boolean>();

/** Whether the type is one of C's, or is made of any. */
export function holdsC(type: Type): boolean {
  if (forms.has(type)) return true;
  if (type.kind === "vector" || type.kind === "scalable") return forms.has(type.element);
  if (type.kind !== "struct" && type.kind !== "array" && type.kind !== "function") return false;
  if (!holders.has(type)) holders.set(type, componentsOf(type).some(holdsC));
  return holders.get(type)!;
}

const INTEGER_WIDTHS: readonly number[] = [1, 8, 16, 32, 64, 128];

/** Whether we know C's rules for a value of this type on some target. */
export function hasCounterpart(type: Type): boolean {
  if (forms.has(type)) return type.kind !== "function";
  switch (type.kind) {
    case "integer":
      return INTEGER_WIDTHS.includes(type.bits);
    case "float":
      return type.name === "float" || type.name === "double";
    case "pointer":
      return true;
    case "array":
      return type.length > 0 && hasCounterpart(type.element);
    case "struct":
      return type.fields.length > 0 && type.fields.every(hasCounterpart);
    default:
      return false;
  }
}

/** A vector or an uncommon float within the type. C has those only as extensions, whose rules we lack. */
export function exoticIn(type: Type): Type | undefined {
  if (type.kind === "struct" || type.kind === "array") return componentsOf(type).map(exoticIn).find(Boolean);
  return type.kind === "integer" || hasCounterpart(type) ? undefined : type;
}
