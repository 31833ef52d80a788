/**
 * Types as a debugger shows them. Wherever one is wanted, a type of the IR will do too: its integers are then signed, its
 * pointers lead to nothing in particular, and its fields are numbered.
 *
 * @module
 */

import { printType } from "../../print/type.ts";
import type { IntegerType, Type } from "../../type.ts";
import { mistake } from "../mistake.ts";
import { encodeName } from "../names.ts";
import * as plain from "../types.ts";
import { basic, type DebugType, debugTypeOf, described, Encoding } from "./types.ts";

/** A signed integer of 8, 16, 32, 64 or 128 bits. */
export function signed(type: IntegerType, name = `i${type.bits}`): DebugType {
  return basic(type, name, Encoding.signed);
}

/** An unsigned integer of 8, 16, 32, 64 or 128 bits. */
export function unsigned(type: IntegerType, name = `u${type.bits}`): DebugType {
  return basic(type, name, Encoding.unsigned);
}

/** An `i1`, or a wider integer that holds 0 or 1. */
export function boolean(type: IntegerType, name = "bool"): DebugType {
  return basic(type, name, Encoding.boolean);
}

/** A unit of UTF-8, UTF-16 or UTF-32. A pointer to one shows as a string, and so does an array of them. */
export function character(type: IntegerType): DebugType {
  if (type.bits > 32) mistake(`A character has 8, 16 or 32 bits, not ${type.bits}`);
  return type.bits === 8 ? basic(type, "char", Encoding.signedChar) : basic(type, `char${type.bits}_t`, Encoding.utf);
}

/** Another name for a type. */
export function named(name: string, type: DebugType | Type): DebugType {
  const base = debugTypeOf(type);
  return described(base.type, { kind: "alias", name: encodeName(name), base });
}

/** A pointer to a type. For one that is not made yet, as in a linked list, pass a function that gives it. */
export function pointer(target: DebugType | Type | (() => DebugType)): DebugType {
  let found = typeof target === "function" ? undefined : debugTypeOf(target);
  return described(plain.ptr, { kind: "pointer", target: () => found ??= debugTypeOf((target as () => DebugType)()) });
}

/** So many elements, one after another. */
export function array(length: number, element: DebugType | Type): DebugType {
  const each = debugTypeOf(element);
  return described(plain.array(length, each.type), { kind: "array", element: each });
}

function checkDistinct(owner: string, entries: readonly (readonly [string, unknown])[]): void {
  const names = new Set<string>();
  for (const [name] of entries) {
    if (names.has(name)) mistake(`"${owner}" has "${name}" twice`);
    names.add(name);
  }
}

/**
 * A record whose fields have names.
 *
 * @example A type that leads to itself
 * ```ts
 * import assert from "node:assert/strict";
 * import { ir } from "../../../../mod.ts";
 *
 * const list: ir.DebugType = ir.debug.struct("List", [["head", ir.i32], ["tail", ir.debug.pointer(() => list)]]);
 * assert.equal(list.type, ir.struct([ir.i32, ir.ptr]));
 * ```
 */
export function struct(
  name: string,
  fields: readonly (readonly [name: string, type: DebugType | Type])[],
  { packed = false }: { readonly packed?: boolean } = {},
): DebugType {
  checkDistinct(name, fields);
  const members = fields.map(([name, type]) => ({ name: encodeName(name), type: debugTypeOf(type) }));
  const type = plain.struct(members.map((member) => member.type.type), { packed });
  return described(type, { kind: "struct", name: encodeName(name), members });
}

/** An integer whose values have names. It is signed if any of them is negative. */
export function enumeration(
  name: string,
  type: IntegerType,
  cases: readonly (readonly [name: string, value: number | bigint])[],
): DebugType {
  checkDistinct(name, cases);
  const isUnsigned = cases.every(([, value]) => value >= 0);
  const base = isUnsigned ? unsigned(type) : signed(type);
  const wrap = isUnsigned ? BigInt.asUintN : BigInt.asIntN;
  const enumerators = cases.map(([name, value]) => {
    const fits = (typeof value === "bigint" || Number.isInteger(value)) &&
      wrap(type.bits, BigInt(value)) === BigInt(value);
    if (!fits) mistake(`${printType(type)} cannot hold ${value}`);
    return { name: encodeName(name), value: BigInt(value) };
  });
  return described(type, { kind: "enumeration", name: encodeName(name), base, isUnsigned, enumerators });
}
