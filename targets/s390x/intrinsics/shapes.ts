/**
 * The shapes that most rows have: one instruction with the intrinsic's operands, in their order.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { i128, i32 } from "../../../core/dag/value_type.ts";
import { def, type Form, form, immediate, spelledAs, use } from "../../../core/machine/form.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { compute, execute } from "../../kit/instruction.ts";
import { lazily, numberOf, row, typeNamed } from "../../kit/intrinsic_rows.ts";
import { perform, resultOf } from "../../kit/legal.ts";
import { GENERAL, VECTOR } from "../registers.ts";
import { formFor, v16i8 } from "../vectors/types.ts";

export const [VECTOR_DEF, VECTOR_USE] = [def, use].map((role) => spelledAs("v", role(VECTOR)));

/** The lines that put the condition code in an operand. */
export function readingCode(operand: number): string {
  return `ipm {${operand}}\nsrl {${operand}}, 28`;
}

/** Changes an immediate into what the instruction takes. */
type Adjust = (value: number) => number;

function isImmediate(word: string): boolean {
  return word.includes("=");
}

/** An `i128` is the contents of a vector register. */
function held(b: DagBuilder, value: Node): Node {
  return value.type === i128 ? b.reinterpret(value, v16i8) : value;
}

/** For an instruction that gives a vector or an `i128`. */
export function instruction(name: string, needs: string, signature: string, adjust?: Adjust): IntrinsicRow {
  const words = signature.split(" ").slice(1);
  return row(`s390.${name}`, needs, signature, (b, operands, type, { function: owner }) => {
    const inputs = operands.map((operand, i) =>
      isImmediate(words[i]) ? (adjust ?? Number)(numberOf(operand)) : held(b, operand)
    );
    const isStrict = type.kind === "float" && owner.signature.attributes.has("strictfp");
    const result = (isStrict ? execute : compute)(b, formFor(name, inputs), type.lanes ? type : v16i8, ...inputs);
    return b.reinterpret(result, type);
  });
}

/** For an instruction that gives a vector and sets the condition code. The signature names only the vector. */
export function settingCode(name: string, needs: string, signature: string, adjust?: Adjust): IntrinsicRow {
  const [result, ...words] = signature.split(" ");
  const declared = lazily((): Form => {
    const holes = words.map((_, i) => `, {${i + 2}}`).join("");
    const specs = [VECTOR_DEF, def(GENERAL), ...words.map((word) => isImmediate(word) ? immediate : VECTOR_USE)];
    return form(`${name} {0}${holes}\n${readingCode(1)}`, specs, { writesFlags: true });
  });
  return row(`s390.${name}`, needs, `{${result},i32} ${words.join(" ")}`, (b, operands) => {
    const inputs = operands.map((operand, i) =>
      adjust && isImmediate(words[i]) ? b.constant(i32, adjust(numberOf(operand))) : operand
    );
    const performed = perform(b, declared(), ...inputs);
    return [resultOf(b, performed, typeNamed(result)), resultOf(b, performed, i32, 1)];
  });
}
