/**
 * Saves comparisons. Selection gives each consumer its own, so one is dropped if the flags still hold its
 * answer, and merged with an operation that computes the same difference, sum or mask.
 *
 * @module
 */

import type { Instruction } from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import type { Register } from "../../../core/machine/register.ts";
import { familyOf, type Flagged } from "../instructions.ts";
import { STACK_POINTER } from "../registers.ts";
import { isRegisterOnly } from "../views.ts";
import { isUnderstood, mentions, writes } from "./effects.ts";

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

/** Where the flags were last set, or the partner of `next` stands, if its sources have kept their values since. */
function findEarlier(code: readonly Instruction[], next: Instruction, partner: Form | undefined): number {
  let areFlagsRead = false;
  for (let i = code.length - 1; i >= 0 && i >= code.length - WINDOW; i--) {
    const { form } = code[i];
    if (!isUnderstood(form) || changesSources(code[i], next)) break;
    if (form.writesFlags || form === partner && !areFlagsRead && shareSources(code[i], next, 2)) return i;
    areFlagsRead ||= form.readsFlags === true;
  }
  return -1;
}

function mergeComparison(code: Instruction[], next: Instruction): boolean {
  const family = familyOf(next.form);
  const at = findEarlier(code, next, family?.plain);
  if (at < 0) return false;
  const { form, operands, position } = code[at];
  if (form !== family?.plain) {
    return (form === next.form || form === family?.both) && shareSources(code[at], next, next.operands.length);
  }
  // With the flags set, the number of the stack pointer means the zero register.
  if (operands[0] === STACK_POINTER) return false;
  code[at] = { form: family.both, operands, position };
  return true;
}

/** The operation takes the place of an earlier comparison if its result may come that early. */
function mergeOperation(code: Instruction[], next: Instruction, { test, both }: Flagged): boolean {
  const at = findEarlier(code, next, undefined);
  const result = next.operands[0] as Register;
  if (at < 0 || code[at].form !== test || !shareSources(code[at], next, 2) || result === STACK_POINTER) return false;
  for (let i = at + 1; i < code.length; i++) if (mentions(code[i], result)) return false;
  code[at] = { form: both, operands: next.operands, position: next.position };
  return true;
}

/** Merges `next` into the end of `code`, if it can. */
export function mergeFlags(code: Instruction[], next: Instruction): boolean {
  if (isComparison(next.form)) return isRegisterOnly(next.form) && mergeComparison(code, next);
  const family = familyOf(next.form);
  return family !== undefined && mergeOperation(code, next, family);
}
