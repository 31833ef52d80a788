/**
 * Moves the return address along with the stack pointer, for functions that pop their arguments. A push from memory and
 * a pop to memory do that without a register, so every register may hold an argument.
 *
 * @module
 */

import { type Instruction, make, makeAt } from "../../core/machine/code.ts";
import { form, type Traits } from "../../core/machine/form.ts";
import { unwindInstruction } from "../../core/machine/unwind.ts";
import type { PushedReturnAddress } from "../kit/frame_recipe.ts";
import { CALLEE_SAVED, RETURN_ADDRESS } from "./registers.ts";

/** The most that `ret` can pop. */
const MOST_POPPED = 0xffff;

function lower(bytes: number, before: number): Instruction[] {
  const depth = before + bytes;
  return [
    make(form(`subq $${bytes - 8}, %rsp`, [], { writesFlags: true })),
    unwindInstruction({ kind: "cfaOffset", offset: depth }),
    make(form(`pushq ${bytes - 8}(%rsp)`, [])),
    unwindInstruction({ kind: "cfaOffset", offset: depth + 8 }),
    unwindInstruction({ kind: "saved", register: RETURN_ADDRESS, offset: -depth - 8 }),
  ];
}

/** It leaves the unwinder with what holds at any function's entry. */
function raise(bytes: number): Instruction {
  const pop = `popq ${bytes - 8}(%rsp)`;
  const add = `addq $${bytes - 8}, %rsp`;
  const writtenAs: Traits["writtenAs"] = [
    form(pop, []),
    ...CALLEE_SAVED.map((register) => ({ kind: "restored", register } as const)),
    { kind: "cfaOffset", offset: bytes },
    { kind: "saved", register: RETURN_ADDRESS, offset: -8 },
    form(add, []),
    { kind: "cfaOffset", offset: 8 },
  ];
  return make(form(`${pop}\n${add}`, [], { writesFlags: true, writtenAs }));
}

function leave(exit: Instruction, bytes: number): Instruction[] {
  if (bytes === 0) return [exit];
  const { form: { isTailCall, usesStack, operands: specs }, operands, position } = exit;
  if (isTailCall || usesStack || bytes > MOST_POPPED) return [raise(bytes), exit];
  return [makeAt(position, form(`ret $${bytes}`, specs, { control: "return" }), ...operands)];
}

export const PUSHED_RETURN_ADDRESS: PushedReturnAddress = { lower, leave };
