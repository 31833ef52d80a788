/**
 * One register has many names: `w3`, `x3`, `s3`, `v3.4s`. A view is such a name together with a
 * register class. Its operands carry the modifier, so a template need not repeat it.
 *
 * @module
 */

import { f128, f32, f64, i16, i32, i64, i8, type ValueType, vector } from "../../core/dag/value_type.ts";
import {
  def,
  earlyDef,
  type Extension,
  type Form,
  form,
  type RegisterOperand,
  spelledAs,
  tied,
  type Traits,
  use,
} from "../../core/machine/form.ts";
import type { RegisterClass } from "../../core/machine/register.ts";
import { FLOAT, GENERAL, VECTOR } from "./registers.ts";

/** The operands that are registers of one class, under one name. */
export interface View {
  readonly modifier: string;
  readonly use: RegisterOperand;
  readonly def: RegisterOperand;
  readonly early: RegisterOperand;
  readonly tied: RegisterOperand;
}

export interface TypedView extends View {
  readonly type: ValueType;
  readonly bits: number;
  /** What an assembler must be asked for before it takes arithmetic on the type. */
  readonly extension?: Extension;
}

export function view(registers: RegisterClass, modifier: string): View {
  return {
    modifier,
    use: spelledAs(modifier, use(registers)),
    def: spelledAs(modifier, def(registers)),
    early: spelledAs(modifier, earlyDef(registers)),
    tied: spelledAs(modifier, tied(registers)),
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

/** A form that is `isPure`, which lets the peephole move other instructions past it. */
export const pure: typeof form = (template, operands, traits) => form(template, operands, { ...traits, isPure: true });

export const unary = (mnemonic: string, result: View, source: View = result): Form =>
  pure(`${mnemonic} {0}, {1}`, [result.def, source.use]);

export const binary = (mnemonic: string, result: View, source: View = result): Form =>
  pure(`${mnemonic} {0}, {1}, {2}`, [result.def, source.use, source.use]);

export const WRITES_FLAGS: Traits = { writesFlags: true };
export const READS_FLAGS: Traits = { readsFlags: true };
export const READS_AND_WRITES_FLAGS: Traits = { readsFlags: true, writesFlags: true };
