/**
 * Choices that depend on the final registers, or on whether the flags are in use.
 *
 * One backward walk tracks what later instructions want from the flags. Where they want nothing, a
 * sum whose registers coincide becomes `add`, and a zero is made with `xor`; a zero that stands in
 * the flags' way is moved ahead of them first. A `test` goes if the instruction that made its operand
 * can set the wanted flags itself, and a call reads its target from memory if a load only fetched that.
 *
 * Requires: the flags are dead at the end of a block.
 *
 * @module
 */

import { type Code, type Instruction, makeAt, mentions, type Operand } from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import type { Machine } from "../../../core/machine/machine.ts";
import { Cc } from "../conditions.ts";
import { JCC } from "../instructions/control.ts";
import type { Full, IntegerForms } from "../instructions/integer.ts";
import { callThroughMemory, isIndirectCall, respeller } from "./short_encodings.ts";

/** How many instructions a search looks back. */
const WINDOW = 6;

enum Wanted {
  nothing,
  zero,
  zeroOrSign,
  anything,
}

export function peepholeFor(forms: IntegerForms): Machine["peephole"] {
  const { long, quad, pointer, moves, setcc, setccByte, setccMemory } = forms;
  const longResults = flagsLikeTest(long);
  const quadResults = flagsLikeTest(quad);
  const respell = respeller(forms);
  // A 32-bit result is zero just when its whole register is.
  for (const form of longResults.keys()) quadResults.set(form, Wanted.zero);
  const shifts = new Set([long, quad].flatMap(({ shl, shr, sar }) => [shl.ri, shr.ri, sar.ri]));
  const registerMoves = new Set([moves.copy, forms.move32, forms.move64, forms.moveAbsolute, pointer.lea]);
  const isZero = ({ form, operands }: Instruction): boolean => form === forms.move32 && operands[1] === 0n;
  const clearing = ({ operands, position }: Instruction): Instruction => makeAt(position, forms.clear, operands[0]);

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
      if (shifts.has(producer.form) && producer.operands[2] === 0n) return false;
      code[i] = producer;
      return true;
    }
    return false;
  }

  function wantedBy({ form, operands }: Instruction): Wanted {
    const isMove = form === long.cmov || form === quad.cmov;
    const cc = form === JCC
      ? operands[0]
      : isMove || form === setcc || form === setccMemory
      ? operands[operands.length - 1]
      : -1;
    return cc === Cc.e || cc === Cc.ne
      ? Wanted.zero
      : cc === Cc.s || cc === Cc.ns
      ? Wanted.zeroOrSign
      : Wanted.anything;
  }

  /** Whether the call at `index` has taken over the load of its target, and moved back into the gap. */
  function absorbTarget(code: Instruction[], index: number): boolean {
    if (!isIndirectCall(code[index].form)) return false;
    let at = index - 1;
    while (at >= 0 && at >= index - WINDOW && registerMoves.has(code[at].form)) at--;
    if (at < 0 || code[at].form !== pointer.load && code[at].form !== moves.load) return false;
    const { operands } = code[at];
    const register = operands[0];
    const base = operands[1];
    const scaled = operands[2];
    for (let i = at + 1; i < index; i++) {
      if (mentions(code[i], register) || writes(code[i], base) || writes(code[i], scaled)) return false;
    }
    const call = callThroughMemory(code[index], code[at]);
    if (call) code.copyWithin(at, at + 1, index)[index - 1] = call;
    return call !== undefined;
  }

  /** Private to one call at a time, and never shrunk. */
  const reversed: Instruction[] = [];
  /** What is to go before the next instruction of the walk that sets the flags. */
  const clears: Instruction[] = [];
  return (code) => {
    let wanted = Wanted.nothing;
    let count = 0;
    let next: Instruction | undefined;
    for (let i = code.length - 1; i >= 0; i--) {
      if (code[i].form.control === "call" && absorbTarget(code, i)) i--;
      if (wanted !== Wanted.nothing && isZero(code[i])) moveAheadOfFlags(code, i);
      const instruction = code[i];
      const { form, operands, position } = instruction;
      if (form === setcc && mayClearAhead(code, i)) {
        // Clearing the register ahead of the comparison is faster than extending the byte after it.
        next = { form: setccByte, operands, position };
        reversed[count++] = next;
        clears.push(clearing(instruction));
        wanted = Wanted.anything;
      } else if (!form.writesFlags || clears.length > 0 || !delegateTest(code, i, wanted)) {
        next = respell(wanted === Wanted.nothing ? shortened(instruction) : instruction, next);
        reversed[count++] = next;
        if (form.writesFlags) wanted = Wanted.nothing;
        while (form.writesFlags && clears.length > 0) reversed[count++] = next = clears.pop()!;
        if (form.readsFlags) wanted = Math.max(wanted, wantedBy(instruction));
      }
    }
    for (let i = 0; i < count; i++) code[i] = reversed[count - 1 - i];
    if (count < code.length) code.length = count;
    return code;
  };
}

/** Whether some block makes booleans of several sums' carries, as a sum of three words or more does. */
export function savesCarries({ blocks }: Code, { setcc }: IntegerForms): boolean {
  for (let index = 0; index < blocks.length; index++) {
    const { instructions } = blocks[index];
    for (let i = 2, count = 0; i < instructions.length; i++) {
      if (instructions[i].form !== setcc || instructions[i].operands[1] !== Cc.b) continue;
      // A comparison gives no value.
      if (instructions[i - 1].form.defCount > 0) count++;
      if (count > 1) return true;
    }
  }
  return false;
}

function touchesFlags({ readsFlags, writesFlags, clobbers }: Form): boolean {
  return Boolean(readsFlags || writesFlags || clobbers);
}

function writes({ form, operands }: Instruction, register: Operand): boolean {
  for (let i = 0; i < form.defCount; i++) if (operands[form.registers[i]] === register) return true;
  return false;
}

/** Whether the instruction sets the flags afresh and has nothing to do with the register. */
function mayGoBefore(instruction: Instruction, register: Operand): boolean {
  const { writesFlags, readsFlags, clobbers } = instruction.form;
  return writesFlags === true && !readsFlags && !clobbers && !mentions(instruction, register);
}

/** Whether the register of the `setcc` at `index` is free from just before the instruction that sets its flags. */
function mayClearAhead(code: readonly Instruction[], index: number): boolean {
  const register = code[index].operands[0];
  for (let i = index - 1; i >= 0 && i >= index - WINDOW; i--) {
    if (mayGoBefore(code[i], register)) return true;
    const { writesFlags, clobbers, isInlineAssembly } = code[i].form;
    if (writesFlags || clobbers || isInlineAssembly || mentions(code[i], register)) break;
  }
  return false;
}

/** Moves the constant at `index` to just before the instruction that sets the flags, if its register is free there. */
function moveAheadOfFlags(code: Instruction[], index: number): void {
  const constant = code[index];
  const register = constant.operands[0];
  for (let i = index - 1; i >= 0 && i >= index - WINDOW; i--) {
    if (mayGoBefore(code[i], register)) {
      code.copyWithin(i + 1, i, index)[i] = constant;
      return;
    }
    if (touchesFlags(code[i].form) || mentions(code[i], register)) return;
  }
}

/** The instructions whose flags agree with a `test` of their result, and how far. */
function flagsLikeTest({ and, or, xor, add, sub, inc, dec, neg, shl, shr, sar }: Full): Map<Form, Wanted> {
  const results = new Map<Form, Wanted>(
    [inc, dec, neg, shl.ri, shr.ri, sar.ri].map((form) => [form, Wanted.zeroOrSign]),
  );
  for (const { rr, ri, rm } of [add, sub]) for (const form of [rr, ri, rm]) results.set(form, Wanted.zeroOrSign);
  for (const { rr, ri, rm } of [and, or, xor]) for (const form of [rr, ri, rm]) results.set(form, Wanted.anything);
  return results;
}

function asAdd(sum: Instruction, { add, sub, inc, dec }: Full): Instruction {
  const { operands, position } = sum;
  const to = operands[0];
  const left = operands[1];
  const right = operands[2];
  if (to !== left) return to === right ? makeAt(position, add.rr, to, to, left) : sum;
  if (right === 1n || right === -1n) return makeAt(position, right === 1n ? inc : dec, to, to);
  if (right === 128n) return makeAt(position, sub.ri, to, to, -128n);
  return { form: typeof right === "bigint" ? add.ri : add.rr, operands, position };
}
