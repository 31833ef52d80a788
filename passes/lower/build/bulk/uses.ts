/**
 * How long each bulky value is needed, and whether the memory that it was loaded from lasts as long.
 *
 * @module
 */

import type { Body, Instruction, MemoryInstruction } from "../../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../../core/ir/layout.ts";
import type { Local, Value } from "../../../../core/ir/value.ts";
import type { ControlFlow } from "../../../../core/support/control_flow.ts";
import { calleeOf } from "../calls.ts";
import { isBulky } from "./size.ts";

const MOST_WRITES_PASSED = 32;
const MOST_STEPS_TO_OBJECT = 8;

interface Definition {
  readonly instruction: Instruction;
  readonly block: number;
}

/** Whether its result is its operand's memory, or a part of that. */
function isView({ opcode, type }: Instruction, layout: DataLayout): boolean {
  return (opcode === "extractvalue" || opcode === "freeze") && isBulky(type, layout);
}

function mayWrite(instruction: Instruction): boolean {
  switch (instruction.opcode) {
    case "load":
      return instruction.access.volatile || instruction.access.ordering !== "none";
    case "call":
      return !calleeOf(instruction)?.name.startsWith("llvm.dbg.");
    default:
      return "access" in instruction || instruction.opcode === "va_arg";
  }
}

export class Uses {
  readonly #definitions = new Map<Value, Definition>();
  readonly #ends = new Map<Value, number>();
  readonly #users = new Map<Value, Instruction[]>();
  /** By block and index: the next instruction after it that may write to memory. */
  readonly #nextWrites: Int32Array[] = [];

  constructor(private readonly body: Body, { order }: ControlFlow, layout: DataLayout) {
    const bulkyLocals = ({ operands }: Instruction): Value[] =>
      operands.filter(({ kind, type }) => kind === "local" && isBulky(type, layout));
    for (const block of order) {
      for (const instruction of body.blocks[block].instructions) {
        const { opcode, result } = instruction;
        if (result) this.#definitions.set(result, { instruction, block });
        if (opcode !== "phi" && opcode !== "select") continue;
        for (const value of bulkyLocals(instruction)) this.#ends.set(value, Infinity);
      }
    }
    // Against the order of dominance, a view's uses are met before the view.
    for (const block of order.toReversed()) {
      const { instructions } = body.blocks[block];
      const nextWrites = new Int32Array(instructions.length);
      let nextWrite = instructions.length;
      for (let i = instructions.length - 1; i >= 0; i--) {
        const instruction = instructions[i];
        nextWrites[i] = nextWrite;
        if (mayWrite(instruction)) nextWrite = i;
        const end = isView(instruction, layout) ? Math.max(i, this.endOf(instruction.result!)) : i;
        for (const value of bulkyLocals(instruction)) {
          const isNear = this.#definitions.get(value)?.block === block;
          this.#ends.set(value, Math.max(this.endOf(value), isNear ? end : Infinity));
          if (!this.#users.has(value)) this.#users.set(value, []);
          this.#users.get(value)!.push(instruction);
        }
      }
      this.#nextWrites[block] = nextWrites;
    }
  }

  usersOf(value: Local): readonly Instruction[] {
    return this.#users.get(value) ?? [];
  }

  /**
   * The index of the last instruction that reads the value's memory, in the block that defines it. It is -1 if none
   * does, and infinite if the value leaves the block or reaches a phi or a select.
   */
  endOf(value: Value): number {
    return this.#ends.get(value) ?? -1;
  }

  /** The local or global variable that a pointer points into, if that is plain to see. */
  #objectOf(pointer: Value): object | undefined {
    for (let steps = 0; steps < MOST_STEPS_TO_OBJECT; steps++) {
      if (pointer.kind === "global") return pointer.global.kind === "variable" ? pointer.global : undefined;
      const source = pointer.kind === "expression" ? pointer.operation : this.#definitions.get(pointer)?.instruction;
      if (source?.opcode !== "getelementptr") return source?.opcode === "alloca" ? source : undefined;
      pointer = source.operands[0];
    }
    return undefined;
  }

  /** Whether every use of this load, which is instruction `index` of `block`, can read from its address instead. */
  staysInPlace({ operands, result, access }: MemoryInstruction, block: number, index: number): boolean {
    const end = this.endOf(result!);
    if (access.volatile || end === Infinity) return false;
    const { instructions } = this.body.blocks[block];
    const source = this.#objectOf(operands[0]);
    let passed = 0;
    for (let i = this.#nextWrites[block][index]; i <= end; i = this.#nextWrites[block][i]) {
      const write = instructions[i];
      const isPiecemeal = write.opcode === "store" && write.access.volatile;
      // The last use reads all before it writes, or is a `memmove`.
      if (i === end && !isPiecemeal) break;
      const target = write.opcode === "store" ? this.#objectOf(write.operands[1]) : undefined;
      if (!source || !target || source === target || ++passed > MOST_WRITES_PASSED) return false;
    }
    return true;
  }
}
