/**
 * The operands and address spaces of PTX's forms.
 *
 * A form's template is printed as it stands, semicolons and all. `{1}` is operand 1: a register, an immediate, a symbol
 * with its offset, a block's label, or, by the index of its base, an address in brackets. `{{` is a brace.
 * `.ftz?` becomes `.ftz` in a function that flushes subnormal floats to zero, and otherwise nothing.
 *
 * @module
 */

import { integer, totalBits, type ValueType } from "../../core/dag/value_type.ts";
import { address, def, type Form, form, type OperandSpec, type RegisterOperand, use } from "../../core/machine/form.ts";
import { hole } from "../../core/machine/template.ts";
import type { AddressSpaces } from "../../core/target/address_space.ts";
import { isKernel } from "./kernels.ts";
import { B64, CLASSES } from "./registers.ts";

/** A use in whose place the printer writes a constant, as a literal of this type. */
export interface Source extends RegisterOperand {
  readonly literal: ValueType;
}

export function output(type: ValueType): RegisterOperand {
  return def(CLASSES.get(type)!);
}

/** An operand that must be a register. */
export function input(type: ValueType): RegisterOperand {
  return use(CLASSES.get(type)!);
}

/** An operand that may also be a constant. We write no literals for predicates, 16-bit floats or pairs. */
export function source(type: ValueType): RegisterOperand | Source {
  return type.bits === 1 || type.lanes || type.kind === "float" && type.bits === 16
    ? input(type)
    : { ...input(type), literal: type };
}

/** A register, a symbol or a frame slot, plus an offset. It has no index. */
export const ADDRESS: readonly OperandSpec[] = address(B64);

/** A form that is `isPure`, which lets loads and stores move past it. */
export const pure: typeof form = (template, operands, traits) => form(template, operands, { ...traits, isPure: true });

/** The usual shape: a result, then operands that may be constants. */
export function operation(name: string, result: ValueType, ...operands: ValueType[]): Form {
  const holes = [result, ...operands].map((_, index) => hole(index));
  return pure(`${name} ${holes.join(", ")};`, [output(result), ...operands.map(source)]);
}

/** IR's address spaces. */
export enum Space {
  generic = 0,
  global = 1,
  shared = 3,
  const = 4,
  local = 5,
  param = 101,
}

export const ADDRESS_SPACES: AddressSpaces = {
  listed: [Space.global, Space.shared, Space.const, Space.local, Space.param],
  global: Space.global,
  local: Space.local,
  readOnly: [Space.const, Space.param],
  isKernel,
};

/** As `ld`, `st` and `atom` spell it: `.global`, or nothing for a generic address. */
export function spaceSuffix(space: Space): string {
  return space === Space.generic ? "" : `.${Space[space]}`;
}

/** The same as `source`, for an instruction that sees only the bits. */
export function bitsSource(type: ValueType): Source {
  return { ...input(type), literal: type.kind === "float" && type.bits > 16 ? type : integer(totalBits(type)) };
}

/** How instructions name a type: `.s32` or `.u32` for an integer, `.f32`, `.f16x2`. */
export function typeSuffix(type: ValueType, sign: "s" | "u" = "s"): string {
  return type.kind === "integer" ? `.${sign}${type.bits}` : `.${type.element.name}${type.lanes ? "x2" : ""}`;
}

/** `.b32`, or `.pred`. */
export function bitsSuffix(type: ValueType): string {
  return `.${CLASSES.get(type)!.name}`;
}
