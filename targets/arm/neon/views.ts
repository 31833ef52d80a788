/**
 * NEON's types, the registers that hold each, and instructions whose operands follow from their types.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { f32, integer, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { def, form, tied, type Traits, use } from "../../../core/machine/form.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import type { Output } from "../../../core/pattern/pattern.ts";
import { type Piece, piece, type RegisterView, viewOf } from "../../kit/asm.ts";
import { compute } from "../../kit/instruction.ts";
import { D, DOUBLE, GENERAL, QUAD, SINGLE } from "../registers.ts";
import { remembered } from "../remembered.ts";
import { D_VECTORS, VECTORS } from "../vector_types.ts";

/** For an operand that cannot be in the upper bank. */
export const LOWER_DOUBLE: RegisterClass = { ...DOUBLE, name: "lower double" };
export const LOWER_QUAD: RegisterClass = { ...QUAD, name: "lower quad" };

export const Q: RegisterView = viewOf(QUAD);
/** The two double registers of a quad one. */
export const HALVES: readonly RegisterView[] = [Q.as("d0"), Q.as("d1")];

export const INTEGER_VECTORS: readonly ValueType[] = VECTORS.filter(({ kind }) => kind === "integer");
/** Those whose lanes have at most 32 bits, as most instructions ask. */
export const NARROW_LANES: readonly ValueType[] = INTEGER_VECTORS.filter(({ bits }) => bits < 64);
export const FLOAT_VECTORS: readonly ValueType[] = VECTORS.filter(({ element }) => element === f32);
/** Those that become a quad when their lanes are doubled. */
export const WIDENABLE: readonly ValueType[] = NARROW_LANES.filter((type) => D_VECTORS.includes(type));

export function isQuad(type: ValueType): boolean {
  return totalBits(type) === 128;
}

/** The vector with as many integer lanes, each `factor` times as wide. */
export function scaled({ lanes, bits }: ValueType, factor: number): ValueType {
  return vector(lanes, integer(bits * factor));
}

/** The vector of the same size with other lanes. */
export function regrouped(type: ValueType, element: ValueType): ValueType {
  return vector(totalBits(type) / element.bits, element);
}

export function viewFor(type: ValueType): RegisterView {
  return isQuad(type) ? Q : D;
}

export function classFor(type: ValueType): RegisterClass {
  if (totalBits(type) > 32) return isQuad(type) ? QUAD : DOUBLE;
  return type.kind === "float" ? SINGLE : GENERAL;
}

/** A vector as a list of double registers, each followed by `suffix`. Without an input, it is the result. */
export function listOf(type: ValueType, input?: Output, suffix = ""): Piece {
  const [first, second] = (isQuad(type) ? HALVES : [D]).map((view) => input ? view(input) : view.out);
  return second ? piece`{{${first}${suffix}, ${second}${suffix}}` : piece`{{${first}${suffix}}`;
}

interface Details extends Traits {
  /** The result starts out as the first input, which the template need not mention. */
  readonly accumulates?: boolean;
}

/** The result of a pure instruction. Operand 0 is that, and the inputs follow. A template always has the same details. */
export function neon(
  b: DagBuilder,
  text: string,
  type: ValueType,
  inputs: readonly Node[],
  details: Details = {},
): Node {
  const classes = [type, ...inputs.map((input) => input.type)].map(classFor);
  const made = remembered(`${text} ${classes.map(({ name }) => name)}`, () => {
    const specs = classes.map((each, index) =>
      (index === 0 ? def : index === 1 && details.accumulates ? tied : use)(each)
    );
    return form(text, specs, details);
  });
  return compute(b, made, type, ...inputs);
}
