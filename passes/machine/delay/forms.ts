/**
 * The forms that filling a delay slot derives from a target's own.
 *
 * @module
 */

import type { Instruction } from "../../../core/machine/code.ts";
import { type Form, form } from "../../../core/machine/form.ts";
import { spellRows } from "../../../core/machine/template.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";

function derived(derive: (original: Form) => Form): (original: Form) => Form {
  const known = new WeakMap<Form, Form>();
  return (original) => known.get(original) ?? known.set(original, derive(original)).get(original)!;
}

const withoutNop = derived((original) =>
  form(spellRows(original.template.rows.slice(0, -1)), original.operands, { ...original, delaySlot: "filled" })
);
const unwritten = derived(({ operands, isCopy, memory }) => form("", operands, { isCopy, memory, size: 0 }));
const neverCopying = derived((original) => form(original.template, original.operands, { ...original, isCopy: false }));
const VACANCY = form("", [], { delaySlot: "vacated", size: 0 });

/** The transfer, with the instruction before it in its slot. */
export function filled({ form, operands, position }: Instruction): Instruction {
  return { form: withoutNop(form), operands, position };
}

/** The indices of the operands that the instruction itself has. A call's others are for its callee. */
export function spelledOperands({ template }: Form): readonly number[] {
  return template.holes.flatMap(({ index, holds }) => holds === "address" ? [index, index + 1] : [index]);
}

/** Keeps the place of an instruction that has moved down. A debugger may know the start of its block by it. */
export function vacancyOf({ position }: Instruction): Instruction {
  return { form: VACANCY, operands: [], position };
}

/** Keeps the place of an instruction that has moved up. It takes no bytes, and a debugger takes it to give the result. */
export function echoOf({ form, operands, position }: Instruction): Instruction {
  return { form: unwritten(form), operands, position };
}

/** An instruction that has moved up, and perhaps runs on another path too, or not at all. It only overwrites. */
export function hoisted({ form, operands }: Instruction): Instruction {
  return { form: neverCopying(form), operands, position: NO_POSITION };
}
