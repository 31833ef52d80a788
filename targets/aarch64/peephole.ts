/**
 * Merges instructions once registers are final: two accesses side by side in memory into a pair, and an
 * access with a step of its base into one that writes the base back.
 *
 * Each instruction looks a short way back for a partner. One of the two then moves to the other, if
 * nothing between them conflicts with it.
 *
 * @module
 */

import { type Displacement, displacement, type Instruction } from "../../core/machine/code.ts";
import { NO_REGISTER, type Register } from "../../core/machine/register.ts";
import { ADD_IMMEDIATE, type MemoryAccess, memoryAccessOf, SUB_IMMEDIATE } from "./instructions.ts";
import { STACK_POINTER } from "./registers.ts";
import { isRegisterOnly } from "./views.ts";

const WINDOW = 6;

/** What an access loads or stores; no register if it stores zero. */
const valueOf = ({ operands }: Instruction): Register => operands.length === 4 ? operands[0] as Register : NO_REGISTER;
const baseOf = ({ operands }: Instruction): Register => operands[operands.length - 3] as Register;

/** The offset of an access whose address is a base and nothing else. */
function plainOffset({ operands }: Instruction): number | undefined {
  const { offset, mode, symbol } = operands[operands.length - 1] as Displacement;
  return operands[operands.length - 2] === NO_REGISTER && mode === "" && !symbol ? offset : undefined;
}

function paired(
  first: Instruction,
  { pair, bytes, isLoad }: MemoryAccess,
  second: Instruction,
): Instruction | undefined {
  if (!pair || memoryAccessOf(second.form)?.pair !== pair) return undefined;
  const base = baseOf(first), here = plainOffset(first), there = plainOffset(second);
  if (here === undefined || there === undefined || baseOf(second) !== base) return undefined;
  const offset = Math.min(here, there);
  if (Math.abs(here - there) !== bytes || offset % bytes !== 0 || offset < -64 * bytes || offset > 63 * bytes) {
    return undefined;
  }
  if (isLoad && (valueOf(first) === base || valueOf(first) === valueOf(second))) return undefined;
  const low = here < there ? first : second, high = here < there ? second : first;
  const operands = [valueOf(low), valueOf(high), base, NO_REGISTER, displacement({ offset })];
  return { form: pair, operands, position: first.position };
}

function writingBack(access: Instruction, step: Instruction, stepIsFirst: boolean): Instruction | undefined {
  if (step.form !== ADD_IMMEDIATE && step.form !== SUB_IMMEDIATE) return undefined;
  const base = baseOf(access), before = plainOffset(access);
  // Call frame information describes each move of the stack pointer where it stands.
  if (step.operands[0] !== base || step.operands[1] !== base || base === STACK_POINTER) return undefined;
  const offset = Number(step.operands[2]) * (step.form === ADD_IMMEDIATE ? 1 : -1);
  if (valueOf(access) === base || before === undefined || offset < -256 || offset > 255) return undefined;
  const reached = stepIsFirst ? before + offset : before;
  if (reached !== 0 && reached !== offset) return undefined;
  const place = displacement({ offset, mode: reached === 0 ? "post" : "pre" });
  return { form: access.form, operands: access.operands.with(-1, place), position: access.position };
}

function merged(first: Instruction, second: Instruction, later: MemoryAccess | undefined): Instruction | undefined {
  const earlier = memoryAccessOf(first.form);
  if (!earlier) return later && writingBack(second, first, true);
  return later ? paired(first, earlier, second) : writingBack(first, second, false);
}

function writes({ form, operands }: Instruction, index: number): boolean {
  const isBase = index === operands.length - 3 && form.operands[index + 2].kind === "displacement";
  if (!isBase) return form.operands[index].kind !== "use";
  const { mode } = operands[index + 2] as Displacement;
  return mode === "pre" || mode === "post";
}

/** Whether `mover`, an access or a step, does the same on either side of `other`. */
function commutes(mover: Instruction, other: Instruction): boolean {
  const theirs = memoryAccessOf(other.form), ours = memoryAccessOf(mover.form);
  if (!theirs && !isRegisterOnly(other.form)) return false;
  // Only a form that pairs is sure to be neither volatile nor atomic.
  if (theirs && ours && !(theirs.isLoad && ours.isLoad && ours.pair)) return false;
  for (const i of mover.form.registers) {
    for (const k of other.form.registers) {
      if (mover.operands[i] === other.operands[k] && (writes(mover, i) || writes(other, k))) return false;
    }
  }
  return true;
}

function crosses(mover: Instruction, code: readonly Instruction[], start: number): boolean {
  for (let i = start; i < code.length; i++) if (!commutes(mover, code[i])) return false;
  return true;
}

function absorbed(code: Instruction[], next: Instruction): boolean {
  const access = memoryAccessOf(next.form);
  if (!access && next.form !== ADD_IMMEDIATE && next.form !== SUB_IMMEDIATE) return false;
  for (let i = code.length - 1; i >= 0 && i >= code.length - WINDOW; i--) {
    const both = merged(code[i], next, access);
    if (!both) continue;
    if (crosses(next, code, i + 1)) code[i] = both;
    else if (crosses(code[i], code, i + 1)) code.copyWithin(i, i + 1)[code.length - 1] = both;
    else continue;
    return true;
  }
  return false;
}

export function peephole(instructions: readonly Instruction[]): readonly Instruction[] {
  const improved: Instruction[] = [];
  for (const next of instructions) if (!absorbed(improved, next)) improved.push(next);
  return improved;
}
