/**
 * Coalesces the copies that the allocator cannot see, as those between a value and a part of a wider one. Where a
 * register's last use is a move, its whole short life goes to the move's target:
 *
 *     ldd r24, Y+1            ldd r20, Y+1
 *     andi r24, 7             andi r20, 7
 *     mov r20, r24
 *
 * @module
 */

import { type Instruction, makeAt, type Register, type RegisterOperand, unitsOf } from "../../kit/mod.ts";
import { MOV, opcodeOf } from "../instructions.ts";
import { TEMPORARY, Y, ZERO } from "../registers.ts";
import { type Live, unitsMentioned, unitsRead, unitsWritten } from "./liveness.ts";

/** How far back a life may start. */
const WINDOW = 24;
/** Their values mean something to other code. */
const FIXED = unitsOf(Y) | unitsOf(ZERO);

/** The instruction with one register for another, or `undefined` if it cannot take that. */
function renamed(instruction: Instruction, from: Register, to: Register, isStart: boolean): Instruction | undefined {
  const { form, operands, position } = instruction;
  const opcode = opcodeOf(form);
  if (!opcode) return undefined;
  const changed = operands.slice();
  for (const index of isStart ? form.registers.slice(0, form.defCount) : form.registers) {
    if (operands[index] !== from) continue;
    const spec = form.operands[index] as RegisterOperand;
    if (spec.fixed === TEMPORARY || !spec.class.registers.includes(to)) return undefined;
    changed[index] = to;
  }
  const result = makeAt(position, form, ...changed);
  const left = isStart ? unitsWritten(result) : unitsRead(result) | unitsWritten(result);
  // Loading a part of the pointer that is stepped is undefined.
  const isClash = form.defCount > 1 && unitsWritten(instruction) & unitsOf(to);
  return left & unitsOf(from) || isClash ? undefined : result;
}

/** Changes the end of `done`, so that what it leaves in `from` is in `to`. Says whether it could. */
function bearIn(done: Instruction[], from: Register, to: Register): boolean {
  const changes: [number, Instruction][] = [];
  for (let at = done.length - 1; at >= 0 && at >= done.length - WINDOW; at--) {
    const instruction = done[at];
    const { form, operands } = instruction;
    const written = unitsWritten(instruction);
    const touched = unitsRead(instruction) | unitsMentioned(instruction) | written;
    const isStart = (written & unitsOf(from)) !== 0 && operands[0] === from &&
      opcodeOf(form)?.updates.includes(0) === false;
    if (!isStart && touched & unitsOf(to)) return false;
    if ((touched & unitsOf(from)) === 0) continue;
    const change = renamed(instruction, from, to, isStart);
    if (!change) return false;
    changes.push([at, change]);
    if (!isStart) continue;
    for (const [place, each] of changes) done[place] = each;
    return true;
  }
  return false;
}

export function retarget(instructions: readonly Instruction[], after: readonly Live[]): Instruction[] {
  const done: Instruction[] = [];
  instructions.forEach((instruction, i) => {
    const [to, from] = instruction.operands as Register[];
    const isLastUse = instruction.form === MOV && (after[i].units & unitsOf(from)) === 0;
    if (!isLastUse || (unitsOf(from) | unitsOf(to)) & FIXED || !bearIn(done, from, to)) done.push(instruction);
  });
  return done;
}
