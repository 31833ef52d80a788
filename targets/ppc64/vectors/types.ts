/**
 * The vector types, and the means to write instructions on them. A register holds a vector as a little-endian number, so
 * a bitcast moves nothing. The machine counts lanes from the other end: its first is our last.
 *
 * @module
 */

import {
  asm,
  compute,
  type DagBuilder,
  def,
  type Emit,
  f32,
  f64,
  type Form,
  form,
  i16,
  i32,
  i64,
  i8,
  immediate,
  type Node,
  type Output,
  piece,
  type RegisterClass,
  type RegisterView,
  use,
  type ValueType,
  vector,
  viewOf,
} from "../../kit/mod.ts";
import { DOUBLE, GENERAL, SINGLE, VECTOR } from "../registers.ts";

/** The vector of this element that fills a register. */
export function filledWith(element: ValueType): ValueType {
  return vector(128 / element.bits, element);
}

export const INTEGER_VECTORS: readonly ValueType[] = [i8, i16, i32, i64].map(filledWith);
export const [v16i8, v8i16, v4i32, v2i64] = INTEGER_VECTORS;
export const [v4f32, v2f64] = [f32, f64].map(filledWith);
export const VECTORS: readonly ValueType[] = [...INTEGER_VECTORS, v4f32, v2f64];

/** The letter in a mnemonic for lanes of so many bits. */
export function sizeLetter(bits: number): string {
  return "bhwd"[Math.log2(bits / 8)];
}

/** As Altivec's instructions number the registers, and as VSX's do. */
export const V: RegisterView = viewOf(VECTOR);
export const VS: RegisterView = V.as("vs");

/** VSX's mnemonics start with `x`, or name a VSR. */
function modifierFor(mnemonic: string): string {
  return /^(x|m[ft]vsr)/.test(mnemonic) ? "vs" : "";
}

/** For a pattern: an instruction from vectors to a vector. */
export function vectorial(mnemonic: string, ...inputs: Output[]): Emit {
  const view = V.as(modifierFor(mnemonic));
  const operands = inputs.map((input) => view(input)).reduce((before, next) => piece`${before}, ${next}`);
  return asm`${mnemonic} ${view.out}, ${operands}`;
}

function classOf(type: ValueType): RegisterClass {
  return type.lanes ? VECTOR : type === f32 ? SINGLE : type === f64 ? DOUBLE : GENERAL;
}

const forms = new Map<string, Form>();

/** For a lowering: the value that an instruction computes from these operands. */
export function operate(b: DagBuilder, mnemonic: string, type: ValueType, ...inputs: (Node | number)[]): Node {
  const classes = inputs.map((input) => typeof input === "number" ? undefined : classOf(input.type));
  const key = `${mnemonic} ${[classOf(type), ...classes].map((each) => each?.name)}`;
  if (!forms.has(key)) {
    const specs = [def(classOf(type)), ...classes.map((each) => each ? use(each) : immediate)];
    const modifier = modifierFor(mnemonic) && ":vs";
    forms.set(key, form(`${mnemonic} ${specs.map((_, i) => `{${i}${modifier}}`).join(", ")}`, specs));
  }
  return compute(b, forms.get(key)!, type, ...inputs);
}
