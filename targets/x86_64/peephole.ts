/**
 * Choices that depend on the final registers, or on whether the flags are in use.
 *
 * One backward walk tracks what later instructions want from the flags. Where they want nothing, a
 * sum whose registers coincide becomes `add`, and a zero is made with `xor`. A `test` goes if the
 * instruction before it can set the wanted flags itself.
 *
 * Requires: the flags are dead at the end of a block.
 *
 * @module
 */

import type { Instruction, Operand } from "../../core/machine/code.ts";
import type { Form } from "../../core/machine/form.ts";
import type { Machine } from "../../core/machine/machine.ts";
import { Cc } from "./conditions.ts";
import { JCC, SETCC, SETCC_BYTE } from "./instructions/control.ts";
import type { Full, IntegerForms } from "./instructions/integer.ts";

enum Wanted {
  nothing,
  zeroOrSign,
  anything,
}

export function peepholeFor(forms: IntegerForms): Machine["peephole"] {
  const { long, quad } = forms;
  const longResults = flagsLikeTest(long), quadResults = flagsLikeTest(quad);

  /** The shorter instruction that also writes the flags, if there is one. */
  function shortened(instruction: Instruction): Instruction {
    const { form, operands, position } = instruction;
    if (form === forms.move32 && operands[1] === 0n) return { form: forms.clear, operands: [operands[0]], position };
    if (form === long.sum || form === long.sumImmediate) return asAdd(instruction, long);
    if (form === quad.sum || form === quad.sumImmediate) return asAdd(instruction, quad);
    return instruction;
  }

  function isNeedlessTest({ form, operands }: Instruction, before: Instruction, wanted: Wanted): boolean {
    const results = form === long.test.rr ? longResults : form === quad.test.rr ? quadResults : undefined;
    if (!results || operands[0] !== operands[1] || before.operands[0] !== operands[0]) return false;
    return wanted <= (results.get(shortened(before).form) ?? -1);
  }

  function wantedBy({ form, operands }: Instruction): Wanted {
    const cc = form === JCC ? operands[0] : form === long.cmov || form === quad.cmov ? operands[3] : undefined;
    return cc === Cc.e || cc === Cc.ne || cc === Cc.s || cc === Cc.ns ? Wanted.zeroOrSign : Wanted.anything;
  }

  return (instructions) => {
    const reversed: Instruction[] = [];
    let wanted = Wanted.nothing;
    for (let i = instructions.length - 1; i >= 0; i--) {
      const instruction = instructions[i], { form, operands, position } = instruction;
      if (form === SETCC && i > 0 && wanted === Wanted.nothing && leavesAlone(instructions[i - 1], operands[0])) {
        // Clearing the register ahead of the comparison is faster than extending the byte after it.
        const cleared = { form: forms.clear, operands: [operands[0]], position };
        reversed.push({ form: SETCC_BYTE, operands, position }, instructions[--i], cleared);
      } else if (i > 0 && isNeedlessTest(instruction, instructions[i - 1], wanted)) {
        reversed.push(shortened(instructions[--i]));
        wanted = Wanted.nothing;
      } else {
        reversed.push(wanted === Wanted.nothing ? shortened(instruction) : instruction);
        if (form.writesFlags) wanted = Wanted.nothing;
        if (form.readsFlags) wanted = Math.max(wanted, wantedBy(instruction));
      }
    }
    return reversed.reverse();
  };
}

/** Whether the instruction sets the flags afresh without touching the register. */
function leavesAlone({ form, operands }: Instruction, register: Operand): boolean {
  return form.writesFlags === true && !form.readsFlags && !form.clobbers &&
    form.registers.every((index) => operands[index] !== register);
}

/** The instructions whose flags agree with a `test` of their result, and how far. */
function flagsLikeTest({ and, or, xor, add, sub, inc, dec, neg }: Full): ReadonlyMap<Form, Wanted> {
  const results = new Map<Form, Wanted>([inc, dec, neg].map((form) => [form, Wanted.zeroOrSign]));
  for (const { rr, ri, rm } of [add, sub]) for (const form of [rr, ri, rm]) results.set(form, Wanted.zeroOrSign);
  for (const { rr, ri, rm } of [and, or, xor]) for (const form of [rr, ri, rm]) results.set(form, Wanted.anything);
  return results;
}

function asAdd(sum: Instruction, { add, sub, inc, dec }: Full): Instruction {
  const { operands, position } = sum, to = operands[0], left = operands[1], right = operands[2];
  if (to !== left) return to === right ? { form: add.rr, operands: [to, to, left], position } : sum;
  if (right === 1n || right === -1n) return { form: right === 1n ? inc : dec, operands: [to, to], position };
  if (right === 128n) return { form: sub.ri, operands: [to, to, -128n], position };
  return { form: typeof right === "bigint" ? add.ri : add.rr, operands, position };
}
