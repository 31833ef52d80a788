/**
 * The vector types, and the means to write instructions on them. Lane 0 is the leftmost, as it is the first in memory,
 * so a bitcast moves nothing.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { f32, f64, i16, i32, i64, i8, integer, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { def, type Form, form, immediate, type OperandSpec, spelledAs, use } from "../../../core/machine/form.ts";
import type { Emit, Output } from "../../../core/pattern/pattern.ts";
import { asm, piece, type RegisterView, viewOf } from "../../kit/asm.ts";
import { compute } from "../../kit/instruction.ts";
import { F, FLOAT, GENERAL, VECTOR } from "../registers.ts";

export const INTEGER_VECTORS: readonly ValueType[] = [i8, i16, i32, i64].map(filledWith);
export const [v16i8, v8i16, v4i32, v2i64] = INTEGER_VECTORS;
export const [v4f32, v2f64] = [f32, f64].map(filledWith);
export const VECTORS: readonly ValueType[] = [...INTEGER_VECTORS, v4f32, v2f64];

/** The vector of this element that fills a register. */
export function filledWith(element: ValueType): ValueType {
  return vector(128 / element.bits, element);
}

/** The vector whose integer lanes are twice as wide. */
export function doubled({ bits }: ValueType): ValueType {
  return filledWith(integer(2 * bits));
}

/** The letter that ends a mnemonic for lanes of so many bits. */
export function sizeLetter(bits: number): string {
  return "bhfgq"[Math.log2(bits / 8)];
}

/** `stem` with the letter for its lanes, for the few mnemonics where `h` alone would mean "high". */
export function withHalfwordSpelled(stem: string, bits: number): string {
  return stem + (bits === 16 ? "hw" : sizeLetter(bits));
}

/** What ends a mnemonic for binary floats of this width. */
export function floatLetters({ bits }: ValueType): string {
  return bits === 32 ? "sb" : "db";
}

export const V: RegisterView = viewOf(VECTOR).as("v");
/** A float, as lane 0 of the vector register that it is a part of. */
export const LANE: RegisterView = F.as("v");

/** For a pattern: an instruction from vectors to a vector. The mnemonic may be followed by `;` and its last operands. */
export function vectorial(spelling: string, ...inputs: Output[]): Emit {
  const [mnemonic, last] = spelling.split(";");
  const operands = inputs.map((input) => V(input)).reduce((before, next) => piece`${before}, ${next}`);
  return asm`${mnemonic} ${V.out}, ${operands}${last ? `,${last}` : ""}`;
}

function specFor(role: typeof use, { lanes, kind }: ValueType): OperandSpec {
  return !lanes && kind === "integer" ? role(GENERAL) : spelledAs("v", role(lanes ? VECTOR : FLOAT));
}

const forms = new Map<string, Form>();

/** The instruction that gives a vector, and has these operands in this order. */
export function formFor(mnemonic: string, inputs: readonly (Node | number)[]): Form {
  const kinds = inputs.map((input) => typeof input === "number" ? "" : input.type.lanes ? "v" : input.type.kind);
  const key = `${mnemonic} ${kinds}`;
  if (!forms.has(key)) {
    const specs = inputs.map((input) => typeof input === "number" ? immediate : specFor(use, input.type));
    const holes = inputs.map((_, index) => `, {${index + 1}}`).join("");
    forms.set(key, form(`${mnemonic} {0}${holes}`, [specFor(def, v16i8), ...specs]));
  }
  return forms.get(key)!;
}

/** For a lowering: the vector that an instruction computes. */
export function operate(b: DagBuilder, mnemonic: string, type: ValueType, ...inputs: (Node | number)[]): Node {
  return compute(b, formFor(mnemonic, inputs), type, ...inputs);
}
