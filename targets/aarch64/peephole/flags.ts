/**
 * Saves comparisons. Selection gives each consumer its own, so one is dropped if the flags still hold its
 * answer, and merged with an operation that computes the same difference, sum or mask.
 *
 * @module
 */

import { type Instruction, mentions } from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import type { Register } from "../../../core/machine/register.ts";
import { STACK_POINTER } from "../registers.ts";
import { isUnderstood, writes } from "./effects.ts";

const WINDOW = 12;

function isComparison({ writesFlags, readsFlags, operands }: Form): boolean {
  return writesFlags === true && !readsFlags && operands[0]?.kind === "use";
}

/** Whether the two end in the same `count` operands. */
function shareSources(first: Instruction, second: Instruction, count: number): boolean {
  for (let i = 1; i <= count; i++) if (first.operands.at(-i) !== second.operands.at(-i)) return false;
  return true;
}

function changesSources(other: Instruction, { form, operands }: Instruction): boolean {
  for (const i of form.registers) {
    if (form.operands[i].kind === "use" && writes(other, operands[i] as Register)) return true;
  }
  return false;
}

/**
 * Where the flags were last set, or where an operation stands that joins `next` in the form `merged`, if the sources of
 * `next` have kept their values since.
 */
function findEarlier(code: readonly Instruction[], next: Instruction, merged: Form | undefined): number {
  let areFlagsRead = false;
  for (let i = code.length - 1; i >= 0 && i >= code.length - WINDOW; i--) {
    const { form } = code[i];
    if (!isUnderstood(form) || changesSources(code[i], next)) break;
    const isPartner = merged !== undefined && form.flagSetting === merged;
    if (form.writesFlags || isPartner && !areFlagsRead && shareSources(code[i], next, 2)) return i;
    areFlagsRead ||= form.readsFlags === true;
  }
  return -1;
}

function mergeComparison(code: Instruction[], next: Instruction): boolean {
  const both = next.form.flagSetting;
  const at = findEarlier(code, next, both);
  if (at < 0) return false;
  const { form, operands, position } = code[at];
  if (form.writesFlags) {
    return (form === next.form || form === both) && shareSources(code[at], next, next.operands.length);
  }
  // With the flags set, the number of the stack pointer means the zero register.
  if (operands[0] === STACK_POINTER) return false;
  code[at] = { form: both!, operands, position };
  return true;
}

/** The operation takes the place of an earlier comparison if its result may come that early. */
function mergeOperation(code: Instruction[], next: Instruction, both: Form): boolean {
  const at = findEarlier(code, next, undefined);
  const result = next.operands[0] as Register;
  if (at < 0 || code[at].form.flagSetting !== both) return false;
  if (!shareSources(code[at], next, 2) || result === STACK_POINTER) return false;
  for (let i = at + 1; i < code.length; i++) if (mentions(code[i], result)) return false;
  code[at] = { form: both, operands: next.operands, position: next.position };
  return true;
}

/** Merges `next` into the end of `code`, if it can. */
export function mergeFlags(code: Instruction[], next: Instruction): boolean {
  if (isComparison(next.form)) return next.form.isPure === true && mergeComparison(code, next);
  const both = next.form.flagSetting;
  return both !== undefined && mergeOperation(code, next, both);
}
