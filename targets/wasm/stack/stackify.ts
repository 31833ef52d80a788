/**
 * Puts values on the operand stack. An instruction then finds its operands there, and a register is only named by a
 * `local.get`, a `local.set` or a `local.tee`.
 *
 * Each block is walked backward, and its new code is written backward. On meeting the first use of a value of this
 * block, its definition moves down to just there, if the order of accesses allows; it leaves a copy in its register if
 * there are other uses. Whatever has not moved when the walk reaches it starts a tree of its own.
 *
 * A constant is made again at each use, unless it is long. Ensures: only the short ones keep their `remat`.
 *
 * @module
 */

import { make, makeAt, withExits } from "../../../core/machine/code.ts";
import {
  type Code,
  type Displacement,
  type Instruction,
  type MachineBlock,
  NO_SLOT,
  type VirtualRegister,
} from "../../../core/machine/code.ts";
import type { Form, RegisterOperand } from "../../../core/machine/form.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";
import { DROP, FRAME, GET, integer, SET, TEE } from "../instructions.ts";
import { wasmTraitsOf } from "../traits.ts";
import { F32, F64 } from "../types.ts";

enum Effect {
  none,
  reads,
  writes,
}

function effectOf({ defCount, memory, isPure, template }: Form): Effect {
  if (defCount !== 1) return Effect.writes;
  if (memory?.kind === "load") return Effect.reads;
  return isPure || template.isEmpty ? Effect.none : Effect.writes;
}

const OWN_FRAME = make(FRAME, 0);
const NO_BASE = integer(0);

/** Adds what the instruction takes from the stack, in the order of pushing. */
function listInputs({ form, operands }: Instruction, inputs: (Register | Instruction)[]): void {
  const { registers, defCount, firstDisplacement: at } = form;
  const pushesCalleeLast = wasmTraitsOf(form).immediates === "calleeType";
  for (let i = defCount + Number(pushesCalleeLast); i < registers.length; i++) {
    const register = operands[registers[i]] as Register;
    if (register !== NO_REGISTER) inputs.push(register);
    else if (registers[i] === at - 2) {
      inputs.push((operands[at] as Displacement).slot === NO_SLOT ? NO_BASE : OWN_FRAME);
    }
  }
  if (pushesCalleeLast) inputs.push(operands[registers[defCount]] as Register);
}

/** The code that rematerializes a value on the stack. */
export function remake(remat: Instruction): Instruction[] {
  return remat.form.firstDisplacement < 0 ? [remat] : [OWN_FRAME, remat];
}

function isLong({ form, operands: [, value] }: Instruction): boolean {
  if (wasmTraitsOf(form).immediates !== "constant") return false;
  const { class: held } = form.operands[0] as RegisterOperand;
  return typeof value !== "bigint" || held === F32 || held === F64 || BigInt.asIntN(21, value) !== value;
}

class Stackifier {
  /** These are by register: all its uses, those in this block that the walk has not met, and where it is defined. */
  readonly #uses: Int32Array;
  readonly #usesAhead: Int32Array;
  readonly #home: Int32Array;
  readonly #definition: Int32Array;
  readonly virtuals: readonly VirtualRegister[];

  constructor({ blocks, virtuals }: Code) {
    const count = FIRST_VIRTUAL + virtuals.length;
    const uses = intTable(count);
    const home = intTable(count, NO_BLOCK);
    this.#uses = uses;
    this.#home = home;
    this.#usesAhead = intTable(count);
    this.#definition = intTable(count);
    blocks.forEach(({ instructions, edges }, block) => {
      instructions.forEach((instruction, index) => {
        countUses(instruction, uses);
        if (instruction.form.defCount !== 1) return;
        home[instruction.operands[0] as Register] = block;
        this.#definition[instruction.operands[0] as Register] = index;
      });
      for (const edge of edges) for (const register of edge.arguments) if (register !== NO_REGISTER) uses[register]++;
    });
    this.virtuals = virtuals.map((virtual, i) => {
      const { class: held, remat } = virtual;
      const register = FIRST_VIRTUAL + i;
      if (remat === undefined) return virtual;
      const isKept = home[register] !== NO_BLOCK && uses[register] > 1 && isLong(remat);
      return { class: held, remat: isKept ? undefined : remat };
    });
  }

  #rematOf(register: Register): Instruction | undefined {
    return this.virtuals[register - FIRST_VIRTUAL].remat;
  }

  run(block: MachineBlock, number: number): MachineBlock {
    const { instructions } = block;
    const uses = this.#uses;
    const usesAhead = this.#usesAhead;
    const isTaken = intTable(instructions.length);
    const writers: number[] = [];
    const accesses: number[] = [];
    instructions.forEach((instruction, index) => {
      countUses(instruction, usesAhead);
      if (effectOf(instruction.form) !== Effect.none) accesses.push(index);
      if (effectOf(instruction.form) === Effect.writes) writers.push(index);
    });

    const lastLeft = (indices: number[]): number => {
      while (indices.length > 0 && isTaken[indices.at(-1)!]) indices.pop();
      return indices.at(-1) ?? -1;
    };
    const canMove = (index: number): boolean => {
      const { form } = instructions[index];
      const effect = effectOf(form);
      if (effect === Effect.writes) return !form.receives && lastLeft(accesses) === index;
      return effect === Effect.none || lastLeft(writers) < index;
    };

    const reversed: Instruction[] = [];
    const pending: (Register | Instruction)[] = [];
    const fetch = (register: Register): void => {
      const remat = this.#rematOf(register);
      const index = this.#definition[register];
      const isFirst = --usesAhead[register] === 0;
      if (remat) return void pending.push(remat);
      if (!isFirst || this.#home[register] !== number || !canMove(index)) {
        return void reversed.push(make(GET, register));
      }
      if (uses[register] > 1) reversed.push(makeAt(instructions[index].position, TEE, register));
      isTaken[index] = 1;
      pending.push(instructions[index]);
    };

    for (let index = instructions.length - 1; index >= 0; index--) {
      const root = instructions[index];
      const { form } = root;
      const result = root.operands[0] as Register;
      if (isTaken[index]++) continue;
      if (form.defCount === 1 && !form.receives) {
        if (this.#rematOf(result)) continue;
        reversed.push(uses[result] > 0 ? makeAt(root.position, SET, result) : DROP);
      }
      for (let item: Register | Instruction | undefined = root; item !== undefined; item = pending.pop()) {
        if (typeof item === "number") fetch(item);
        else {
          if (!item.form.template.isEmpty) reversed.push(item);
          listInputs(item, pending);
        }
      }
    }
    return withExits(block, reversed.reverse(), block.edges);
  }
}

function countUses({ form: { registers, defCount }, operands }: Instruction, counts: Int32Array): void {
  for (let i = defCount; i < registers.length; i++) {
    if (operands[registers[i]] !== NO_REGISTER) counts[operands[registers[i]] as Register]++;
  }
}

export function stackify(code: Code): Code {
  const stackifier = new Stackifier(code);
  return {
    ...code,
    blocks: code.blocks.map((block, index) => stackifier.run(block, index)),
    virtuals: stackifier.virtuals,
  };
}
