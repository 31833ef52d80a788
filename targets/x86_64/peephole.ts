/**
 * Choices that depend on the final registers, or on whether the flags are in use.
 *
 * One backward walk tracks what later instructions want from the flags. Where they want nothing, a
 * sum whose registers coincide becomes `add`, and a zero is made with `xor`; a zero that stands in
 * the flags' way is moved ahead of them first. A `test` goes if the instruction that made its operand
 * can set the wanted flags itself.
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

/** How many instructions a search looks back. */
const WINDOW = 6;

enum Wanted {
  nothing,
  zeroOrSign,
  anything,
}

export function peepholeFor(forms: IntegerForms): Machine["peephole"] {
  const { long, quad } = forms;
  const longResults = flagsLikeTest(long), quadResults = flagsLikeTest(quad);
  const isZero = ({ form, operands }: Instruction): boolean => form === forms.move32 && operands[1] === 0n;
  const clearing = ({ operands, position }: Instruction): Instruction => (
    { form: forms.clear, operands: [operands[0]], position }
  );

  /** The shorter instruction that also writes the flags, if there is one. */
  function shortened(instruction: Instruction): Instruction {
    const { form } = instruction;
    if (form === long.sum || form === long.sumImmediate) return asAdd(instruction, long);
    if (form === quad.sum || form === quad.sumImmediate) return asAdd(instruction, quad);
    return isZero(instruction) ? clearing(instruction) : instruction;
  }

  /** Whether the instruction at `index` is a `test` whose job has been handed to an earlier one. */
  function delegateTest(code: Instruction[], index: number, wanted: Wanted): boolean {
    const { form, operands } = code[index];
    const results = form === long.test.rr ? longResults : form === quad.test.rr ? quadResults : undefined;
    if (!results || operands[0] !== operands[1]) return false;
    for (let i = index - 1; i >= 0 && i >= index - WINDOW; i--) {
      if (!writes(code[i], operands[0])) {
        if (touchesFlags(code[i].form)) return false;
        continue;
      }
      const producer = shortened(code[i]);
      if (wanted > (results.get(producer.form) ?? -1)) return false;
      code[i] = producer;
      return true;
    }
    return false;
  }

  function wantedBy({ form, operands }: Instruction): Wanted {
    const isMove = form === long.cmov || form === quad.cmov;
    const cc = form === JCC ? operands[0] : form === SETCC ? operands[1] : isMove ? operands[3] : undefined;
    return cc === Cc.e || cc === Cc.ne || cc === Cc.s || cc === Cc.ns ? Wanted.zeroOrSign : Wanted.anything;
  }

  return (instructions) => {
    const code = instructions.slice(), reversed: Instruction[] = [];
    let wanted = Wanted.nothing;
    for (let i = code.length - 1; i >= 0; i--) {
      if (wanted !== Wanted.nothing && isZero(code[i])) moveAheadOfFlags(code, i);
      const instruction = code[i], { form, operands, position } = instruction;
      if (form === SETCC && wanted === Wanted.nothing && i > 0 && mayGoBefore(code[i - 1], operands[0])) {
        // Clearing the register ahead of the comparison is faster than extending the byte after it.
        reversed.push({ form: SETCC_BYTE, operands, position }, code[--i], clearing(instruction));
      } else if (!delegateTest(code, i, wanted)) {
        reversed.push(wanted === Wanted.nothing ? shortened(instruction) : instruction);
        if (form.writesFlags) wanted = Wanted.nothing;
        if (form.readsFlags) wanted = Math.max(wanted, wantedBy(instruction));
      }
    }
    return reversed.reverse();
  };
}

function touchesFlags({ readsFlags, writesFlags, clobbers }: Form): boolean {
  return Boolean(readsFlags || writesFlags || clobbers);
}

function writes({ form, operands }: Instruction, register: Operand): boolean {
  for (const index of form.registers) {
    if (operands[index] === register && form.operands[index].kind !== "use") return true;
  }
  return false;
}

function mentions({ form, operands }: Instruction, register: Operand): boolean {
  for (const index of form.registers) if (operands[index] === register) return true;
  return false;
}

/** Whether the instruction sets the flags afresh and has nothing to do with the register. */
function mayGoBefore(instruction: Instruction, register: Operand): boolean {
  const { writesFlags, readsFlags, clobbers } = instruction.form;
  return writesFlags === true && !readsFlags && !clobbers && !mentions(instruction, register);
}

/** Moves the constant at `index` to just before the instruction that sets the flags, if its register is free there. */
function moveAheadOfFlags(code: Instruction[], index: number): void {
  const constant = code[index], register = constant.operands[0];
  for (let i = index - 1; i >= 0 && i >= index - WINDOW; i--) {
    if (mayGoBefore(code[i], register)) {
      code.copyWithin(i + 1, i, index)[i] = constant;
      return;
    }
    if (touchesFlags(code[i].form) || mentions(code[i], register)) return;
  }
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
