/**
 * Makes scheduled code ready for allocation in 32-bit mode. Patterns give narrow forms already, but lowerings, intrinsics
 * and inline assembly bring their own.
 *
 * Ensures: every form and class is narrow, no operand stands for the x87's stack, and scratch memory has its slot.
 *
 * @module
 */

import {
  type Code,
  displacement,
  type Instruction,
  type Operand,
  type VirtualRegister,
  withBlocks,
  withInstructions,
} from "../../../core/machine/code.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import type { Has } from "../features.ts";
import { x86TraitsOf } from "../instructions/traits.ts";
import { withGotBase } from "./got_base.ts";
import { narrowClass, narrowed } from "./narrow.ts";
import { GENERAL } from "./registers.ts";
import { isHandedOn, withoutStandIns } from "./x87.ts";

/** A value may move to any general register, whatever its def needs. */
function narrowVirtual(virtual: VirtualRegister): VirtualRegister {
  const registers = virtual.class.bank === GENERAL.bank ? GENERAL : narrowClass(virtual.class);
  const remat = virtual.remat && { ...virtual.remat, form: narrowed(virtual.remat.form) };
  return { class: registers, remat };
}

function readRegisters({ blocks }: Code): ReadonlySet<Operand> {
  const read = new Set<Operand>();
  for (const { instructions, edges } of blocks) {
    for (const { form: { registers, defCount }, operands } of instructions) {
      for (let i = defCount; i < registers.length; i++) read.add(operands[registers[i]]);
    }
    for (const edge of edges) for (const value of edge.arguments) read.add(value);
  }
  return read;
}

export function complete(code: Code, has: Has): Code {
  let read: ReadonlySet<Operand> | undefined;
  const isRead = (register: Operand): boolean => (read ??= readRegisters(code)).has(register);
  const scratch = [NO_REGISTER, NO_REGISTER, displacement({ slot: code.slots.length })];
  const virtuals = code.virtuals.map(narrowVirtual);
  let size = 0;

  /** A result that was only ever a fixed use may have no def, which an ordinary use needs. */
  function withDefs({ form, operands, position }: Instruction, out: Instruction[]): Instruction {
    const defined = operands.map((value) => {
      const virtual = virtuals[(value as Register) - FIRST_VIRTUAL];
      if (!virtual?.remat) return value;
      const fresh = FIRST_VIRTUAL + virtuals.length;
      const remat = { form: virtual.remat.form, operands: virtual.remat.operands.with(0, fresh), position };
      virtuals.push({ class: virtual.class, remat });
      out.push(remat);
      return fresh;
    });
    return { form, operands: defined, position };
  }

  function narrow(instruction: Instruction): Instruction {
    const { operands, position } = instruction;
    const form = narrowed(instruction.form);
    const { scratchBytes } = x86TraitsOf(form);
    if (scratchBytes === undefined) return form === instruction.form ? instruction : { form, operands, position };
    size = Math.max(size, scratchBytes);
    return { form, operands: [...operands.slice(0, form.firstDisplacement - 2), ...scratch], position };
  }

  const blocks = code.blocks.map((block) => {
    const out: Instruction[] = [];
    for (const instruction of block.instructions) {
      const { form } = instruction;
      if (x86TraitsOf(form).withoutX87 === undefined) out.push(narrow(instruction));
      else {
        const whole = form.control === "return" ? withDefs(instruction, out) : instruction;
        const parts = withoutStandIns(whole, has, isRead);
        // A result that is only handed on stays on the x87's stack.
        if (form.control === "return" && parts.length === 2 && isHandedOn(parts[0], parts[1], out.at(-1))) {
          out.splice(-1, 1, narrow(parts[1]));
        } else out.push(...parts.map(narrow));
      }
    }
    return withInstructions(block, out);
  });
  const slots = size === 0 ? code.slots : [...code.slots, { kind: "local", size, align: 4, offset: 0 } as const];
  const narrowCode = withBlocks(code, blocks, virtuals, slots);
  return has("absolute") ? narrowCode : withGotBase(narrowCode);
}
