/**
 * What NEON's rows are written with.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { asInteger, bf16, f16, type ValueType } from "../../../core/dag/value_type.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { allFeatures } from "../../../core/target/features.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { row, typeNamed } from "../../kit/intrinsic_rows.ts";
import { neon } from "../neon/views.ts";
import { SINGLE } from "../registers.ts";

/** Types, and the immediates of a signature. */
export type Word = ValueType | string;

export function types(names: string): ValueType[] {
  return names.split(" ").map(typeNamed);
}

export const SINGLES: readonly ValueType[] = types("v2f32 v4f32");
export const FLOATS: readonly ValueType[] = [...SINGLES, ...types("v4f16 v8f16")];

export function spelled(words: readonly Word[]): string {
  return words.map((word) => typeof word === "string" ? word : word.name).join(" ");
}

/** A vector of narrow floats has no register of its own, so it is held as its bits. */
export function heldAs(type: ValueType): ValueType {
  return type.element === f16 || type.element === bf16 ? asInteger(type) : type;
}

/** Features may be on in a function that keeps to the core registers. */
export function requireFloatUnit(b: DagBuilder, name: string, { target }: Lowering): void {
  if ([...target.legality.classes.values()].some((each) => each === SINGLE)) return;
  refuse(`Cannot compile the intrinsic "@llvm.${name}" with soft floats`, b.position);
}

function isMicrocontroller(lowering: Lowering): boolean {
  return allFeatures(lowering).has("mclass");
}

export function isThumb(lowering: Lowering): boolean {
  return isMicrocontroller(lowering) || allFeatures(lowering).has("thumb-mode");
}

/** The row, for an instruction that a microcontroller has only with this feature, or else not at all. */
export function inMicrocontrollersWith(feature: string | undefined, usual: IntrinsicRow): IntrinsicRow {
  const build: IntrinsicRow["build"] = (b, operands, type, lowering, call) => {
    if (isMicrocontroller(lowering) && !(feature && allFeatures(lowering).has(feature))) {
      const reason = feature ? `without the feature "+${feature}"` : "for a microcontroller";
      refuse(`Cannot compile the intrinsic "@llvm.${usual.name}" ${reason}`, b.position);
    }
    return usual.build(b, operands, type, lowering, call);
  };
  return { ...usual, build };
}

/** Builds a result from operands, all of them as they are held. */
export type Build = (b: DagBuilder, operands: readonly Node[], type: ValueType) => Node | readonly Node[];

/** A row of `llvm.arm.neon`. Its result's type is the first word, or that of each member. */
export function neonRow(name: string, words: readonly Word[], build: Build, needs = ""): IntrinsicRow {
  const signature = spelled(words);
  const result = typeNamed(/\w+/.exec(signature)![0]);
  const features = `neon ${needs} ${/\df16/.test(signature) ? "fullfp16" : ""} ${
    signature.includes("bf16") ? "bf16" : ""
  }`;
  return row(`arm.neon.${name}`, features.replace(/ +/g, " ").trim(), signature, (b, operands, _, lowering) => {
    requireFloatUnit(b, `arm.neon.${name}`, lowering);
    const built = build(b, operands.map((operand) => b.reinterpret(operand, heldAs(operand.type))), heldAs(result));
    return "op" in built ? b.reinterpret(built, result) : built.map((member) => b.reinterpret(member, result));
  });
}

/** Builds one instruction with the operands in order, and then `ending`. */
export function writing(mnemonic: string, ending = ""): Build {
  return (b, operands, type) =>
    neon(b, `${mnemonic} {0}${operands.map((_, i) => `, {${i + 1}}`).join("")}${ending}`, type, operands);
}

/** The same for an instruction whose result starts out as the first operand. */
export function accumulating(mnemonic: string, ending = ""): Build {
  return (b, operands, type) => {
    const others = operands.slice(1).map((_, i) => `, {${i + 2}}`).join("");
    return neon(b, `${mnemonic} {0}${others}${ending}`, type, operands, { accumulates: true });
  };
}

/** The mnemonic with its data type. `letter` is for integers. */
export function sized(mnemonic: string, { kind, bits }: ValueType, letter = "s"): string {
  return `${mnemonic}.${kind === "float" ? "f" : letter}${bits}`;
}
