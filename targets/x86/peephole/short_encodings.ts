/**
 * Shorter spellings that the final registers allow, and that leave the flags alone.
 *
 * @module
 */

import { type Displacement, type Instruction, makeAt } from "../../../core/machine/code.ts";
import { def, type Form, form, use } from "../../../core/machine/form.ts";
import { hasRegister, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { GPR_MOVES } from "../instructions/control.ts";
import type { IntegerForms } from "../instructions/integer.ts";
import { x86TraitsOf } from "../instructions/traits.ts";
import { GPR, R13, RBP, RSP } from "../registers.ts";

const COPY_32 = form("movl {1:k}, {0:k}", [def(GPR), use(GPR)]);

/** Gives the instruction's shortest equal, knowing the one after it. */
export type Respeller = (instruction: Instruction, next: Instruction | undefined) => Instruction;

export function respeller({ long, quad, pointer, moves }: IntegerForms): Respeller {
  const { add, sub, and, or, xor, imul, shl, shr, sar, rol, ror } = long;
  const overwriting32 = new Set<Form>([
    ...[add, sub, and, or, xor, shl, shr, sar, rol, ror].flatMap(({ rr, ri }) => [rr, ri]),
    ...[imul.rr, long.neg, long.not, long.bswap, long.cmov],
  ]);
  return (instruction, next) => {
    const { form, operands, position } = instruction;
    if (form === GPR_MOVES.copy) {
      const isHalfRead = next !== undefined && next.form.defCount > 0 && next.operands[0] === operands[0] &&
        overwriting32.has(next.form);
      return isHalfRead ? { form: COPY_32, operands, position } : instruction;
    }
    if (form === pointer.lea && isBaseAlone(instruction)) {
      return makeAt(position, moves.copy, operands[0], operands[1]);
    }
    // As a base, these two need a displacement.
    if ((form === quad.sum || form === long.sum) && (operands[1] === RBP || operands[1] === R13)) {
      return operands[2] === RSP ? instruction : makeAt(position, form, operands[0], operands[2], operands[1]);
    }
    return instruction;
  };
}

function isBaseAlone({ operands }: Instruction): boolean {
  const { offset, symbol, constant } = operands[3] as Displacement;
  return operands[1] !== NO_REGISTER && operands[2] === NO_REGISTER && offset === 0 && !symbol && !constant;
}

export function isIndirectCall(form: Form): boolean {
  return x86TraitsOf(form).throughMemory !== undefined;
}

/**
 * A call that reads its target from where `load` did, if it is a call through that register and has no
 * other use for it. The address goes after its operands.
 */
export function callThroughMemory(call: Instruction, load: Instruction): Instruction | undefined {
  const { form: before, operands, position } = call;
  const register = load.operands[0] as Register;
  const callee = before.operands.findIndex(({ kind }) => kind === "use");
  const { throughMemory } = x86TraitsOf(before);
  if (throughMemory === undefined || operands[callee] !== register) return undefined;
  if (!hasRegister(before.clobbers!, register) || operands.lastIndexOf(register) !== callee) return undefined;
  return { form: throughMemory, operands: operands.concat(load.operands.slice(1)), position };
}
