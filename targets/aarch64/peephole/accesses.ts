/**
 * Merges two accesses side by side in memory into a pair, and an access with a step of its base into one
 * that writes the base back.
 *
 * Each instruction looks a short way back for a partner. One of the two then moves to the other, if
 * nothing between them conflicts with it. Where a load cannot move up because its register is in use, a
 * scratch register takes over that use.
 *
 * @module
 */

import {
  type Displacement,
  displacement,
  type Instruction,
  makeAt,
  mentions,
  type Operand,
} from "../../../core/machine/code.ts";
import type { MemoryAccess } from "../../../core/machine/form.ts";
import { bankOf, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { ADD_IMMEDIATE, singleAccessOf, SUB_IMMEDIATE } from "../instructions.ts";
import { GENERAL_BANK, SCRATCHES, STACK_POINTER } from "../registers.ts";
import { isUnderstood, reads, writes, writesOperand } from "./effects.ts";

const WINDOW = 12;

/** What an access loads or stores; no register if it stores zero. */
const valueOf = ({ operands }: Instruction): Register => operands.length === 4 ? operands[0] as Register : NO_REGISTER;
const baseOf = ({ operands }: Instruction): Register => operands[operands.length - 3] as Register;

/** What partners share: an access's base, or the register that a step moves. */
function anchorOf({ form, operands }: Instruction): Operand | undefined {
  if (form.firstDisplacement >= 0) return operands[form.firstDisplacement - 2];
  return form === ADD_IMMEDIATE || form === SUB_IMMEDIATE ? operands[0] : undefined;
}

/** The offset of an access whose address is a base and nothing else. */
function plainOffset({ operands }: Instruction): number | undefined {
  const { offset, mode, symbol } = operands[operands.length - 1] as Displacement;
  return operands[operands.length - 2] === NO_REGISTER && mode === "" && !symbol ? offset : undefined;
}

function paired(
  first: Instruction,
  { kind, pair, bytes }: MemoryAccess,
  second: Instruction,
): Instruction | undefined {
  if (!pair || singleAccessOf(second.form)?.pair !== pair) return undefined;
  const base = baseOf(first);
  const here = plainOffset(first);
  const there = plainOffset(second);
  if (here === undefined || there === undefined || baseOf(second) !== base) return undefined;
  const offset = Math.min(here, there);
  if (Math.abs(here - there) !== bytes || offset % bytes !== 0 || offset < -64 * bytes || offset > 63 * bytes) {
    return undefined;
  }
  if (kind === "load" && valueOf(first) === base) return undefined;
  const low = here < there ? first : second;
  const high = here < there ? second : first;
  return makeAt(first.position, pair, valueOf(low), valueOf(high), base, NO_REGISTER, displacement({ offset }));
}

function writingBack(access: Instruction, step: Instruction, stepIsFirst: boolean): Instruction | undefined {
  if (step.form !== ADD_IMMEDIATE && step.form !== SUB_IMMEDIATE) return undefined;
  const base = baseOf(access);
  const before = plainOffset(access);
  // Call frame information describes each move of the stack pointer where it stands.
  if (step.operands[0] !== base || step.operands[1] !== base || base === STACK_POINTER) return undefined;
  const offset = Number(step.operands[2]) * (step.form === ADD_IMMEDIATE ? 1 : -1);
  if (valueOf(access) === base || before === undefined || offset < -256 || offset > 255) return undefined;
  const reached = stepIsFirst ? before + offset : before;
  if (reached !== 0 && reached !== offset) return undefined;
  const place = displacement({ offset, mode: reached === 0 ? "post" : "pre" });
  return makeAt(access.position, access.form, ...access.operands.with(-1, place));
}

function merged(first: Instruction, second: Instruction, later: MemoryAccess | undefined): Instruction | undefined {
  const earlier = singleAccessOf(first.form);
  if (!earlier) return later && writingBack(second, first, true);
  return later ? paired(first, earlier, second) : writingBack(first, second, false);
}

/** The caller sees to it that the base keeps its value. */
function areApart(first: Instruction, firstBytes: number, second: Instruction, secondBytes: number): boolean {
  const here = plainOffset(first);
  const there = plainOffset(second);
  return baseOf(first) === baseOf(second) && here !== undefined && there !== undefined &&
    (here + firstBytes <= there || there + secondBytes <= here);
}

/** Whether `mover`, an access or a step, does the same on either side of `other`. */
function commutes(mover: Instruction, other: Instruction): boolean {
  if (!isUnderstood(other.form)) return false;
  const theirs = other.form.memory;
  const ours = singleAccessOf(mover.form);
  if (theirs && ours) {
    // Only a form that pairs is sure to be neither volatile nor atomic.
    const areLoads = theirs.kind === "load" && ours.kind === "load";
    if (!ours.pair || !(areLoads || areApart(mover, ours.bytes, other, theirs.bytes))) return false;
  }
  for (const i of mover.form.registers) {
    const register = mover.operands[i] as Register;
    if (register === NO_REGISTER) continue;
    if (writesOperand(mover, i) ? mentions(other, register) : writes(other, register)) return false;
  }
  return true;
}

function crosses(mover: Instruction, code: readonly Instruction[], start: number): boolean {
  for (let i = start; i < code.length; i++) if (!commutes(mover, code[i])) return false;
  return true;
}

/** `code` with a scratch register for `register`, which is dead after it; `undefined` if it is live before. */
function withoutRegister(code: readonly Instruction[], register: Register): Instruction[] | undefined {
  const first = code.find((each) => mentions(each, register));
  if (bankOf(register) !== GENERAL_BANK || !first || reads(first, register)) return undefined;
  const scratch = SCRATCHES.find((free) => !code.some((each) => mentions(each, free)));
  if (scratch === undefined || !code.every(({ form }) => isUnderstood(form))) return undefined;
  return code.map(({ form, operands, position }) => {
    const renamed = operands.map((operand, i) =>
      operand === register && form.registers.includes(i) ? scratch : operand
    );
    return makeAt(position, form, ...renamed);
  });
}

function pairedByRenaming(code: Instruction[], at: number, load: Instruction, access: MemoryAccess): boolean {
  const renamed = valueOf(load) === baseOf(load) ? undefined : withoutRegister(code.slice(at), valueOf(load));
  if (!renamed || !crosses(load, renamed, 1)) return false;
  code.splice(at, renamed.length, ...renamed.with(0, paired(renamed[0], access, load)!));
  return true;
}

/** Merges `next` into the end of `code`, if it can. */
export function mergeAccess(code: Instruction[], next: Instruction): boolean {
  const access = singleAccessOf(next.form);
  if (!access && next.form !== ADD_IMMEDIATE && next.form !== SUB_IMMEDIATE) return false;
  const base = anchorOf(next);
  for (let i = code.length - 1; i >= 0 && i >= code.length - WINDOW; i--) {
    const both = anchorOf(code[i]) === base && merged(code[i], next, access);
    if (!both) continue;
    const isLoadPair = both.form === access?.pair && access.kind === "load";
    const isValid = !isLoadPair || valueOf(code[i]) !== valueOf(next);
    if (isValid && crosses(next, code, i + 1)) {
      code[i] = both;
    } else if (isValid && crosses(code[i], code, i + 1)) {
      code.splice(i, 1);
      code.push(both);
    } else if (!isLoadPair || !pairedByRenaming(code, i, next, access)) continue;
    return true;
  }
  return false;
}
