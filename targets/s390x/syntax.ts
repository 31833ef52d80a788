/**
 * How operands and directives are written.
 *
 * @module
 */

import type { Displacement } from "../../core/machine/code.ts";
import type { Syntax } from "../../core/machine/machine.ts";
import { indexOf, NO_REGISTER, type Register } from "../../core/machine/register.ts";
import { plainSyntax } from "../kit/syntax.ts";
import { conditionText } from "./patterns/control.ts";
import { REGISTERS, SHORT } from "./registers.ts";

export const SYNTAX: Syntax = plainSyntax({
  comment: "#",
  functionAlign: 3,
  leastFunctionAlign: 1,
  register: (register, modifier) => modifier === "v" ? `%v${indexOf(register)}` : REGISTERS.nameOf(register),
  condition: conditionText,
  address(operands, at, modifier): string {
    const { offset } = operands[at + 2] as Displacement;
    const [base, index] = operands.slice(at, at + 2) as Register[];
    if (modifier === "y") return offset < 0 || offset > SHORT.most ? "y" : "";
    return `${offset}(${index === NO_REGISTER ? "" : `${REGISTERS.nameOf(index)},`}${REGISTERS.nameOf(base)})`;
  },
});
