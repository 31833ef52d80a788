/**
 * Which single registers hold something that is still wanted, in allocated code. The flags never live across blocks.
 *
 * @module
 */

import {
  bankOf,
  type Instruction,
  type MachineBlock,
  NO_REGISTER,
  type Register,
  type UnitMask,
  unitsOf,
} from "../../kit/mod.ts";
import { opcodeOf } from "../instructions.ts";
import { TEMPORARY, Y, ZERO } from "../registers.ts";

/** What other code counts on finding, at every call and at the start of every block. */
const STANDING: UnitMask = unitsOf(ZERO) | unitsOf(Y);

export function unitsAmong(registers: readonly Register[]): UnitMask {
  let units = 0;
  for (const register of registers) if (register !== NO_REGISTER && bankOf(register) === 0) units |= unitsOf(register);
  return units;
}

/** Whether it runs code that is not ours. */
export function isForeign({ form }: Instruction): boolean {
  return form.control === "call" || form.isTailCall === true || form.isInlineAssembly === true;
}

function unitsAt({ operands }: Instruction, indices: readonly number[]): UnitMask {
  return unitsAmong(indices.map((index) => operands[index] as Register));
}

export function unitsMentioned(instruction: Instruction): UnitMask {
  return unitsAt(instruction, instruction.form.registers) | unitsAmong(opcodeOf(instruction.form)?.reads ?? []);
}

export function unitsRead(instruction: Instruction): UnitMask {
  const { form } = instruction;
  const { updates = [], reads = [] } = opcodeOf(form) ?? {};
  const standing = isForeign(instruction) || form.control === "return" ? STANDING : 0;
  return unitsAt(instruction, [...updates, ...form.registers.slice(form.defCount)]) | unitsAmong(reads) | standing;
}

export function unitsWritten(instruction: Instruction): UnitMask {
  const { registers, defCount, clobbers } = instruction.form;
  const temporary = isForeign(instruction) ? unitsOf(TEMPORARY) : 0;
  return unitsAt(instruction, registers.slice(0, defCount)) | (clobbers?.[0] ?? 0) | temporary;
}

/** What is wanted at one point. */
export interface Live {
  readonly units: UnitMask;
  readonly flags: boolean;
}

export function isWanted(instruction: Instruction, after: Live): boolean {
  const { isPure, writesFlags } = instruction.form;
  return !isPure || (unitsWritten(instruction) & after.units) !== 0 || writesFlags === true && after.flags;
}

/** What an instruction that is not wanted reads does not count, so a value that only feeds itself is dead. */
export function liveBefore(instruction: Instruction, after: Live): Live {
  if (!isWanted(instruction, after)) return after;
  const { readsFlags, writesFlags } = instruction.form;
  return {
    units: after.units & ~unitsWritten(instruction) | unitsRead(instruction),
    flags: readsFlags === true || after.flags && !writesFlags,
  };
}

/** For each instruction, what is wanted after it. */
export function liveAfterEach(instructions: readonly Instruction[], atEnd: Live): Live[] {
  const after = new Array<Live>(instructions.length);
  for (let i = instructions.length - 1, live = atEnd; i >= 0; live = liveBefore(instructions[i--], live)) {
    after[i] = live;
  }
  return after;
}

/** By block, from a worklist. A block is looked at again only when what it must provide grows, so at most 32 times. */
export function liveAtEnds(blocks: readonly MachineBlock[]): Live[] {
  const predecessors = blocks.map((): number[] => []);
  blocks.forEach(({ edges }, index) => edges.forEach(({ target }) => predecessors[target].push(index)));
  const ends = blocks.map((): Live => ({ units: STANDING, flags: false }));
  // A set's iteration goes on to what is added meanwhile.
  const pending = new Set([...blocks.keys()].reverse());
  for (const index of pending) {
    pending.delete(index);
    const { units } = blocks[index].instructions.reduceRight((live, each) => liveBefore(each, live), ends[index]);
    for (const predecessor of predecessors[index]) {
      if ((units & ~ends[predecessor].units) === 0) continue;
      ends[predecessor] = { units: units | ends[predecessor].units, flags: false };
      pending.add(predecessor);
    }
  }
  return ends;
}

/** Gives a block's new instructions, from its own and from what is wanted after each. */
export type BlockPass = (
  instructions: readonly Instruction[],
  after: readonly Live[],
  index: number,
) => readonly Instruction[];
