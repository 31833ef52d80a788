/**
 * The text of types, names and strings.
 *
 * @module
 */

import type { StructType, Type } from "../type.ts";

/** `text` has one character for each byte. */
export function printString(text: string): string {
  const escape = (byte: string): string => `\\${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  return `"${text.replace(/[^ -~]|["\\]/g, escape)}"`;
}

/** The name of a global or a comdat, without its sigil. */
export function printName(name: string): string {
  return /^[-a-zA-Z._][-\w$.]*$/.test(name) ? name : printString(name);
}

/** The name of a value, a block or a type, which can be a number. */
export function printLocalName(name: string): string {
  return /^(\d+|"\d+")$/.test(name) ? name : printName(name);
}

export function printFields(type: StructType): string {
  const fields = type.fields.length ? `{ ${type.fields.map(printType).join(", ")} }` : "{}";
  return type.packed ? `<${fields}>` : fields;
}

/** The type as IR spells it. */
export function printType(type: Type): string {
  switch (type.kind) {
    case "integer":
      return type.name ?? `i${type.bits}`;
    case "float":
      return type.name;
    case "pointer":
      return type.addressSpace ? `ptr addrspace(${type.addressSpace})` : "ptr";
    case "vector":
      return `<${type.length} x ${printType(type.element)}>`;
    case "scalable":
      return `<vscale x ${type.length} x ${printType(type.element)}>`;
    case "array":
      return `[${type.length} x ${printType(type.element)}]`;
    case "struct":
      return type.name === undefined ? printFields(type) : `%${printLocalName(type.name)}`;
    case "function":
      return `${printType(type.result)} (${
        [...type.parameters.map(printType), ...type.variadic ? ["..."] : []].join(", ")
      })`;
    default:
      return type.name === undefined ? type.kind : `%${printLocalName(type.name)}`;
  }
}
