/**
 * How a run of instructions is called, and which may be part of one.
 *
 * @module
 */

import { type Instruction, make, makeAt, mentions } from "../../core/machine/code.ts";
import { form, symbol } from "../../core/machine/form.ts";
import type { Outlining } from "../../core/machine/machine.ts";
import { LINK, STACK_POINTER } from "./registers.ts";

const JUMP = form("b {0}", [symbol]);

export const OUTLINING: Outlining = {
  link: LINK,
  call: form("bl {0}", [symbol]),
  callOfCall: form("bl {0}", [symbol], { control: "call" }),
  return: make(form("ret", [])),
  mayMove(instruction): boolean {
    const { form: { isPure, isCopy, memory, control, defCount }, operands } = instruction;
    const movesStack = defCount > 0 && operands[0] === STACK_POINTER;
    return Boolean(isPure || isCopy || memory) && !control && !movesStack && !mentions(instruction, LINK);
  },
  asJump(
    { form: { control, template, operands: specs, isInlineAssembly, writtenAs }, operands, position },
  ): Instruction | undefined {
    const callee = specs.findIndex(({ kind }) => kind === "symbol");
    const isPlainCall = control === "call" && !isInlineAssembly && !writtenAs && template.mostStatements === 1 &&
      callee >= 0;
    return isPlainCall ? makeAt(position, JUMP, operands[callee]) : undefined;
  },
};
