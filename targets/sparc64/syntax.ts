/**
 * How operands and directives are written.
 *
 * @module
 */

import {
  type Displacement,
  ELF,
  type NativeTarget,
  NO_REGISTER,
  plainSyntax,
  type Register,
  type Syntax,
} from "../kit/mod.ts";
import { conditionText } from "./conditions.ts";
import { nameOf } from "./registers.ts";

/** The assemblers share no operator for these fields, and GNU's subtracts only within a section. */
function relocated(bytes: number, kind: string, expression: string): string {
  return `\t.reloc\t.,R_SPARC_${kind}${8 * bytes},${expression}\n\t.zero\t${bytes}\n`;
}

export const SYNTAX: Syntax = plainSyntax({
  comment: "!",
  functionAlign: 2,
  register: nameOf,
  condition: conditionText,
  address(operands, at): string {
    const [base, index] = operands.slice(at) as Register[];
    const { offset } = operands[at + 2] as Displacement;
    return `[${nameOf(base)}${index !== NO_REGISTER ? `+${nameOf(index)}` : offset > 0 ? `+${offset}` : offset || ""}]`;
  },
  directives: {
    distanceTo: (bytes, expression) => relocated(bytes, "DISP", expression),
    threadOffset: (name) => relocated(8, "TLS_DTPOFF", name),
  },
});

/** GNU as wants to be told that a program uses the two registers that the ABI leaves to it. */
export const FORMAT: NativeTarget["format"] = {
  ...ELF,
  threadOperand: { bytes: 8, origin: "thread" },
  preamble: "\t.register\t%g2,#scratch\n\t.register\t%g3,#scratch\n",
};
