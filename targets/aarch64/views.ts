/**
 * One register has many names: `w3`, `x3`, `s3`, `v3.4s`. A view is such a name together with a
 * register class, so a form lists views and its syntax need not repeat their modifiers.
 *
 * @module
 */

import { f128, f32, f64, i16, i32, i64, i8, type ValueType, vector } from "../../core/dag/value_type.ts";
import { def, earlyDef, type Form, form, type OperandSpec, tied, type Traits, use } from "../../core/machine/form.ts";
import { NO_REGISTER, type RegisterClass } from "../../core/machine/register.ts";
import { FLOAT, GENERAL, VECTOR } from "./registers.ts";

interface Spelled {
  readonly spec: OperandSpec;
  readonly modifier: string;
}

/** By itself, a use. */
export interface View extends Spelled {
  readonly def: Spelled;
  readonly early: Spelled;
  readonly tied: Spelled;
}

export interface TypedView extends View {
  readonly type: ValueType;
  readonly bits: number;
}

export function view(registers: RegisterClass, modifier: string): View {
  return {
    spec: use(registers),
    modifier,
    def: { spec: def(registers), modifier },
    early: { spec: earlyDef(registers), modifier },
    tied: { spec: tied(registers), modifier },
  };
}

function typedView(type: ValueType, registers: RegisterClass, modifier: string): TypedView {
  return { ...view(registers, modifier), type, bits: type.bits };
}

export const W: TypedView = typedView(i32, GENERAL, "w");
export const X: TypedView = typedView(i64, GENERAL, "x");
export const S: TypedView = typedView(f32, FLOAT, "s");
export const D: TypedView = typedView(f64, FLOAT, "d");
export const Q: TypedView = typedView(f128, VECTOR, "q");
export const BYTES: TypedView = typedView(vector(16, i8), VECTOR, "16b");

export const INTEGERS: readonly TypedView[] = [W, X];
export const FLOATS: readonly TypedView[] = [S, D];
export const INTEGER_VECTORS: readonly TypedView[] = [
  BYTES,
  typedView(vector(8, i16), VECTOR, "8h"),
  typedView(vector(4, i32), VECTOR, "4s"),
  typedView(vector(2, i64), VECTOR, "2d"),
];
export const FLOAT_VECTORS: readonly TypedView[] = [
  typedView(vector(4, f32), VECTOR, "4s"),
  typedView(vector(2, f64), VECTOR, "2d"),
];
export const VECTORS: readonly TypedView[] = [...INTEGER_VECTORS, ...FLOAT_VECTORS];

/** The letter for one lane of a vector view: `s` for `4s`. */
export function laneLetter({ modifier }: View): string {
  return modifier.slice(-1);
}

/** The low 64 bits of a vector view: `2s` for `4s`. */
export function lowHalf(r: TypedView): View {
  return view(VECTOR, `${r.type.lanes / 2}${laneLetter(r)}`);
}

export type Part = Spelled | OperandSpec | readonly OperandSpec[];

const registerOnly = new WeakSet<Form>();

/** Whether the form is known to touch nothing but the flags and its operands, which may be any registers. */
export function isRegisterOnly(form: Form): boolean {
  return registerOnly.has(form);
}

/** A form whose placeholders take their views' modifiers. A bare mnemonic is followed by all its operands. */
export function instruction(syntax: string, parts: readonly Part[], traits?: Traits): Form {
  const flat = parts.flat();
  const placeholder = (index: number): string => {
    const part = flat[index];
    return "modifier" in part ? `{${index}:${part.modifier}}` : `{${index}}`;
  };
  const listed = (part: Part, index: number): string =>
    "kind" in part && part.kind === "immediate" ? `#{${index}}` : placeholder(index);
  const text = syntax.includes(" ")
    ? syntax.replace(/\{(\d)\}/g, (_, index) => placeholder(Number(index)))
    : `${syntax} ${flat.map(listed).join(", ")}`;
  const made = form(text, flat.map((part) => "modifier" in part ? part.spec : part), traits);
  const reachesFurther = made.operands.at(-1)?.kind === "displacement" || /, \[|[xw]1[67]|x29|\bsp\b/.test(syntax);
  const isPinned = made.operands.some((spec) => "fixed" in spec && spec.fixed !== NO_REGISTER);
  if (!reachesFurther && !isPinned && !made.control) registerOnly.add(made);
  return made;
}

export const unary = (mnemonic: string, result: View, source: View = result): Form =>
  instruction(mnemonic, [result.def, source]);

export const binary = (mnemonic: string, result: View, source: View = result): Form =>
  instruction(mnemonic, [result.def, source, source]);

export const WRITES_FLAGS: Traits = { writesFlags: true };
export const READS_FLAGS: Traits = { readsFlags: true };
export const READS_AND_WRITES_FLAGS: Traits = { readsFlags: true, writesFlags: true };
