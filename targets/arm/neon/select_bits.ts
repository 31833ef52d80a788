/**
 * The bitwise select. NEON has one that overwrites each of the three inputs, so the choice waits for the registers.
 *
 * @module
 */

import { type Instruction, makeAt, type Operand } from "../../../core/machine/code.ts";
import { def, type Form, form, use } from "../../../core/machine/form.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import { floatMovesFor, type OwnTraits } from "../registers.ts";
import { classAt, traitsOf } from "./parts.ts";
import { remembered } from "../remembered.ts";

/** Operands: the result, the mask, the bits for its ones, and those for its zeros. */
export function selectForm(registers: RegisterClass): Form {
  const targetTraits: OwnTraits = { selectsBits: true, spellsItself: true };
  const specs = [def(registers), use(registers), use(registers), use(registers)];
  return remembered(
    `select ${registers.name}`,
    () => form("vmov {0}, {1}\nvbsl {0}, {2}, {3}", specs, { targetTraits, prefersTie: 1 }),
  );
}

export function finishSelect({ form: old, operands, position }: Instruction): Instruction[] | undefined {
  if (old.targetTraits === undefined || !traitsOf(old).selectsBits) return undefined;
  const registers = classAt(old, 0);
  const [result, mask, yes, no] = operands;
  const onto = (mnemonic: string, left: Operand, right: Operand): Instruction => {
    const specs = [def(registers), use(registers), use(registers), use(registers)];
    const made = remembered(`${mnemonic} ${registers.name}`, () => form(`${mnemonic} {0}, {1}, {2}`, specs));
    return makeAt(position, made, result, left, right, result);
  };
  if (result === no) return [onto("vbit", yes, mask)];
  if (result === yes) return [onto("vbif", no, mask)];
  const copies = result === mask ? [] : [makeAt(position, floatMovesFor(registers).copy, result, mask)];
  return [...copies, onto("vbsl", yes, no)];
}
