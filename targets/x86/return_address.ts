/**
 * Moves the return address along with the stack pointer, for functions that pop their arguments. A push from memory and
 * a pop to memory do that without a register, so every register may hold an argument.
 *
 * @module
 */

import { type Instruction, make, makeAt } from "../../core/machine/code.ts";
import { form, type Traits } from "../../core/machine/form.ts";
import type { Register } from "../../core/machine/register.ts";
import { unwindInstruction } from "../../core/machine/unwind.ts";
import type { PushedReturnAddress } from "../kit/frame_recipe.ts";
import { type Mode, RETURN_ADDRESS } from "./registers.ts";

/** The most that `ret` can pop. */
const MOST_POPPED = 0xffff;

function lower(bytes: number, before: number, { bytes: word, suffix, stack }: Mode): Instruction[] {
  const depth = before + bytes;
  return [
    make(form(`sub${suffix} $${bytes - word}, ${stack}`, [], { writesFlags: true })),
    unwindInstruction({ kind: "cfaOffset", offset: depth }),
    make(form(`push${suffix} ${bytes - word}(${stack})`, [])),
    unwindInstruction({ kind: "cfaOffset", offset: depth + word }),
    unwindInstruction({ kind: "saved", register: RETURN_ADDRESS, offset: -depth - word }),
  ];
}

/** It leaves the unwinder with what holds at any function's entry. */
function raise(bytes: number, { bytes: word, suffix, stack }: Mode, calleeSaved: readonly Register[]): Instruction {
  const pop = `pop${suffix} ${bytes - word}(${stack})`;
  const add = `add${suffix} $${bytes - word}, ${stack}`;
  const writtenAs: Traits["writtenAs"] = [
    form(pop, []),
    ...calleeSaved.map((register) => ({ kind: "restored", register } as const)),
    { kind: "cfaOffset", offset: bytes },
    { kind: "saved", register: RETURN_ADDRESS, offset: -word },
    form(add, []),
    { kind: "cfaOffset", offset: word },
  ];
  return make(form(`${pop}\n${add}`, [], { writesFlags: true, writtenAs }));
}

export function pushedReturnAddress(mode: Mode, calleeSaved: readonly Register[]): PushedReturnAddress {
  return {
    lower: (bytes, before) => lower(bytes, before, mode),
    leave(exit, bytes): Instruction[] {
      if (bytes === 0) return [exit];
      const { form: { isTailCall, usesStack, operands: specs }, operands, position } = exit;
      if (isTailCall || usesStack || bytes > MOST_POPPED) return [raise(bytes, mode, calleeSaved), exit];
      return [makeAt(position, form(`ret $${bytes}`, specs, { control: "return" }), ...operands)];
    },
  };
}
