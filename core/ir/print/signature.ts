/**
 * The text of attributes and calling conventions.
 *
 * @module
 */

import { FUNCTION_KEYWORDS } from "../keywords.ts";
import type { FunctionAttributes, ParameterAttributes, Signature } from "../module.ts";
import { printString, printType } from "./type.ts";
import { words } from "./value.ts";

export function printParameterAttributes(attributes: ParameterAttributes): string {
  const { extension, byval, elementType, align, stackAlign, keywords } = attributes;
  return words(
    // These two need a type, which makes no difference to the code.
    ...[...keywords].map((word) => word === "sret" || word === "byref" ? `${word}(i8)` : word),
    extension !== "none" && extension,
    byval && `byval(${printType(byval)})`,
    elementType && `elementtype(${printType(elementType)})`,
    align && `align ${align}`,
    stackAlign && `alignstack(${stackAlign})`,
  );
}

export function printFunctionAttributes(attributes: FunctionAttributes): string {
  return [...attributes].map(([key, value]) => {
    if (FUNCTION_KEYWORDS.has(key)) return value ? `${key}(${value})` : key;
    return value ? `${printString(key)}=${printString(value)}` : printString(key);
  }).join(" ");
}

/** What stands before the result's type. */
export function printSignaturePrefix({ convention, result }: Signature): string {
  return words(convention !== "ccc" && convention, printParameterAttributes(result));
}
