/**
 * How a PTX instruction is declared.
 *
 * A form's syntax is printed as it stands, semicolons and all. `{1}` is operand 1: a register, an immediate, a symbol
 * with its offset, a block's label, or, by the index of its base, an address in brackets. `{{` is a brace.
 *
 * @module
 */

import {
  address,
  def,
  type Form,
  form,
  type OperandSpec,
  type RegisterOperand,
  type Traits,
  use,
} from "../../core/machine/form.ts";
import type { ValueType } from "../../core/value_type.ts";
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

/** An operand that may also be a constant. PTX has no literals for 16-bit floats, nor for pairs of them. */
export function source(type: ValueType): RegisterOperand | Source {
  return type.kind === "float" && type.bits === 16 ? input(type) : { ...input(type), literal: type };
}

/** A register, a symbol or a frame slot, plus an offset. It has no index. */
export const ADDRESS: readonly OperandSpec[] = address(B64);

/** One instruction with its operands in order: `instruction("add.s32", [output(i32), source(i32), source(i32)])`. */
export function instruction(
  name: string,
  specs: readonly (OperandSpec | readonly OperandSpec[])[],
  traits?: Traits,
): Form {
  let index = 0;
  const holes = specs.map((spec) => `{${(index += [spec].flat().length) - [spec].flat().length}}`);
  return form(`${name}${holes.length ? " " : ""}${holes.join(", ")};`, specs, traits);
}

/** The usual shape: a result, then operands that may be constants. */
export function operation(name: string, result: ValueType, ...operands: ValueType[]): Form {
  return instruction(name, [output(result), ...operands.map(source)]);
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

/** As `ld`, `st` and `atom` spell it: `.global`, or nothing for a generic address. */
export function spaceSuffix(space: Space): string {
  return space === Space.generic ? "" : `.${Space[space]}`;
}
