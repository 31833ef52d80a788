/**
 * Call frame information for debuggers, on a machine whose programs have none in DWARF: ARM's own tables hold only at
 * calls and leave out what cannot throw, and the MSP430 has no tables at all.
 *
 * Unwind operations among the instructions would change how tails merge, and so the code. They are therefore worked out
 * from the final code, by abstract interpretation. A *row* says how to find the caller's frame at one instruction. It is
 * carried from the entry along the edges, and each instruction is then written after the rules that lead from the
 * row before it to its own.
 *
 *   push {r4, lr}       CFA = sp
 *   sub sp, sp, #16     CFA = sp + 8, r4 at CFA - 8, lr at CFA - 4
 *   bl f                CFA = sp + 24
 *
 * Rows go by the stack pointer. If that ever moves by an unknown amount, they go by the frame pointer instead, from
 * where it is set to where it is popped.
 *
 * @module
 */

import { type Code, type Instruction, withExits } from "../../core/machine/code.ts";
import type { Machine, StackStep } from "../../core/machine/machine.ts";
import type { Register } from "../../core/machine/register.ts";
import { isUnwindOp } from "../../core/machine/unwind.ts";
import type { UnwindOp } from "../../core/object/unwind.ts";

export { writeDebugFrame } from "../emit/object/debug_frame.ts";

/** A register, and how far below the canonical frame address (CFA) it points. */
interface Anchor {
  readonly register: Register;
  readonly depth: number;
}

interface Row extends Anchor {
  /** Each saved register's offset from the CFA. */
  readonly saved: ReadonlyMap<Register, number>;
}

/** By block and instruction. A block that no edge leads to has none. */
type Rows = readonly (readonly Row[] | undefined)[];

function stepOf(instruction: Instruction, { stackStepOf, registers }: Machine): StackStep | undefined {
  const { form: { isCopy, addsImmediate, popsBytes, control }, operands } = instruction;
  const [target, source] = operands as Register[];
  if (isCopy) return { kind: "set", target, source, offset: 0 };
  if (addsImmediate) {
    const offset = addsImmediate * Number(operands.at(-1));
    return { kind: "set", target, source: operands.length === 2 ? target : source, offset };
  }
  if (control !== "call" || !popsBytes) return stackStepOf!(instruction);
  return { kind: "set", target: registers.stackPointer, source: registers.stackPointer, offset: popsBytes };
}

function writes({ form: { registers, defCount }, operands }: Instruction, register: Register): boolean {
  return registers.some((index, i) => i < defCount && operands[index] === register);
}

/** Follows one function's instructions. */
class Interpreter {
  /** The stack pointer has moved by an amount that is not known. */
  isLost = false;

  constructor(private readonly machine: Machine, private readonly goesByFramePointer: boolean) {}

  #afterTransfer(row: Row, { kind, registers, bytes }: Exclude<StackStep, { kind: "set" }>): Row {
    const { stackPointer } = this.machine.registers;
    const saved = new Map(row.saved);
    const isOnStack = row.register === stackPointer;
    if (kind === "push") {
      const depth = row.depth + bytes * registers.length;
      registers.forEach((register, i) => saved.set(register, bytes * i - depth));
      return isOnStack ? { register: stackPointer, depth, saved } : row;
    }
    for (const register of registers) saved.delete(register);
    if (!isOnStack && !registers.includes(row.register)) return { ...row, saved };
    const before = isOnStack ? row.depth : -row.saved.get(registers[0])!;
    return { register: stackPointer, depth: before - bytes * registers.length, saved };
  }

  /** Adds a row for each instruction to `rows`, and gives the one after them all. */
  run(instructions: readonly Instruction[], first: Row, rows: Row[]): Row {
    const { stackPointer, framePointer } = this.machine.registers;
    let row = first;
    /** What the last instruction set, on the way to a new stack pointer. */
    let aim: Anchor | undefined;
    for (const instruction of instructions) {
      const step = stepOf(instruction, this.machine);
      const isOnStack = row.register === stackPointer;
      const source = step?.kind === "set" ? [row, aim].find((each) => each?.register === step.source) : undefined;
      // The stack pointer may take many steps to reach its aim.
      const isDescending = isOnStack && source && source === aim && step?.kind === "set" &&
        step.target === stackPointer;
      rows.push(isDescending ? { ...source, saved: row.saved } : row);
      aim = undefined;
      if (step && step.kind !== "set") row = this.#afterTransfer(row, step);
      else if (step && source) {
        aim = { register: step.target, depth: source.depth - step.offset };
        const isAnchor = aim.register === row.register || this.goesByFramePointer && aim.register === framePointer;
        if (isAnchor) row = { ...aim, saved: row.saved };
      } else if (step?.target === stackPointer || writes(instruction, stackPointer)) this.isLost = true;
    }
    return row;
  }
}

function rowsOf({ blocks }: Code, entry: Row, interpreter: Interpreter): Rows {
  const rows: Row[][] = [];
  const pending: [block: number, first: Row][] = [[0, entry]];
  while (pending.length > 0) {
    const [block, first] = pending.pop()!;
    if (rows[block]) continue;
    const last = interpreter.run(blocks[block].instructions, first, rows[block] = []);
    for (const { target } of blocks[block].edges) pending.push([target, last]);
  }
  return rows;
}

function changesBetween(from: Row, to: Row): UnwindOp[] {
  const ops: UnwindOp[] = [];
  if (from.register !== to.register || from.depth !== to.depth) {
    // Only a tail call that pops its caller's arguments leaves the stack above the CFA, and DWARF's offset has no sign.
    ops.push({ kind: "cfa", register: to.register, offset: Math.max(to.depth, 0) });
  }
  for (const [register, offset] of to.saved) {
    if (from.saved.get(register) !== offset) ops.push({ kind: "saved", register, offset });
  }
  for (const register of from.saved.keys()) if (!to.saved.has(register)) ops.push({ kind: "restored", register });
  return ops;
}

/**
 * The same code, in which instructions are also written as the rules for `.debug_frame`. Each keeps its index.
 * Requires: the machine has `stackStepOf`.
 */
export function withDebugFrames(code: Code, machine: Machine): Code {
  const { registers, frame } = machine;
  const depth = frame.saveAreaBytes({ registers, saved: [], hasCalls: false, hasFramePointer: false, homeBytes: 0 });
  const entry: Row = { register: registers.stackPointer, depth, saved: new Map() };
  const byStackPointer = new Interpreter(machine, false);
  const usual = rowsOf(code, entry, byStackPointer);
  const rows = byStackPointer.isLost ? rowsOf(code, entry, new Interpreter(machine, true)) : usual;

  let told: Row | undefined;
  function described(instruction: Instruction, row: Row): Instruction {
    const isFirst = told === undefined;
    const ops = row === told ? [] : changesBetween(told ?? entry, row);
    told = row;
    if (ops.length === 0 && !isFirst) return instruction;
    const { form } = instruction;
    return { ...instruction, form: { ...form, writtenAs: [{ forDebuggers: ops }, ...form.writtenAs ?? [form]] } };
  }

  const blocks = code.blocks.map((block, index) => {
    const instructions = block.instructions.map((instruction, at) =>
      isUnwindOp(instruction) ? instruction : described(instruction, rows[index]?.[at] ?? told ?? entry)
    );
    return withExits(block, instructions, block.edges);
  });
  return { ...code, blocks };
}
