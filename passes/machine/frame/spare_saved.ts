/**
 * Keeps the blocks before a late prologue off the registers that it saves.
 *
 * Allocation puts a value that outlives a call into such a register from its birth. In the bare blocks
 * another register stands in: the one that it was copied from, if neither changes there, and otherwise one
 * that those blocks never name. The value moves into its own register after the prologue.
 *
 * @module
 */

import { type Instruction, type MachineBlock, make, makeAt, withInstructions } from "../../../core/machine/code.ts";
import type { RegisterOperand } from "../../../core/machine/form.ts";
import { hasRegister, NO_REGISTER, type Register, UNIT_COUNT, widthOf } from "../../../core/machine/register.ts";
import type { NativeTarget } from "../../../core/target/target.ts";

/** What the bare blocks do with one register. */
interface Usage {
  readonly specs: RegisterOperand[];
  readonly writers: Instruction[];
  isClobbered: boolean;
}

/** Changes `blocks`, unless it fails. `bare` starts with the entry. */
export function spareSavedRegisters(
  blocks: MachineBlock[],
  bare: readonly number[],
  start: number,
  saved: readonly Register[],
  { abi, machine: { registers: file } }: NativeTarget,
): boolean {
  const usages = findUsages(bare.flatMap((block) => blocks[block].instructions));
  // Registers are told apart by their numbers here, which is right only if none of them overlap.
  const isWide = (register: Register): boolean => register !== NO_REGISTER && widthOf(register) > 1;
  if (file.calleeSaved.some(isWide) || [...usages.keys()].some(isWide)) return false;
  const taken = new Set([...file.calleeSaved, file.framePointer, ...abi.reserved ?? [], ...usages.keys()]);
  const standIns = new Map<Register, Register>();
  const copies: Instruction[] = [];
  for (const register of saved) {
    const usage = usages.get(register);
    if (!usage) continue;
    if (usage.isClobbered || usage.specs.some(({ fixed }) => fixed !== NO_REGISTER)) return false;
    const fits = (other: Register): boolean => usage.specs.every((spec) => spec.class.registers.includes(other));
    const source = steadySource(usage, usages, blocks[0].instructions);
    const widest = usage.specs.reduce((a, b) => b.class.bytes > a.class.bytes ? b : a).class;
    const standIn = source !== undefined && !file.calleeSaved.includes(source) && fits(source)
      ? source
      : widest.registers.find((other) => !taken.has(other) && fits(other));
    if (standIn === undefined) return false;
    taken.add(standIn);
    standIns.set(register, standIn);
    copies.push(make(file.movesFor(widest).copy, register, standIn));
  }
  for (const index of bare) {
    const renamed = blocks[index].instructions.map((instruction) => rename(instruction, standIns));
    const kept = renamed.filter(({ form, operands }) => !form.isCopy || operands[0] !== operands[1]);
    blocks[index] = withInstructions(blocks[index], kept);
  }
  blocks[start] = withInstructions(blocks[start], [...copies, ...blocks[start].instructions]);
  return true;
}

function findUsages(instructions: readonly Instruction[]): ReadonlyMap<Register, Usage> {
  const usages = new Map<Register, Usage>();
  const usageOf = (register: Register): Usage => {
    if (!usages.has(register)) usages.set(register, { specs: [], writers: [], isClobbered: false });
    return usages.get(register)!;
  };
  for (const instruction of instructions) {
    const { form, operands } = instruction;
    for (const index of form.registers) {
      const spec = form.operands[index] as RegisterOperand;
      const usage = usageOf(operands[index] as Register);
      usage.specs.push(spec);
      if (spec.kind !== "use") usage.writers.push(instruction);
    }
    for (let register = 0; form.clobbers && register < UNIT_COUNT; register++) {
      if (hasRegister(form.clobbers, register)) usageOf(register).isClobbered = true;
    }
  }
  return usages;
}

/** The register of which this one is only ever a copy, made in the entry after the only write to that. */
function steadySource(
  { writers }: Usage,
  usages: ReadonlyMap<Register, Usage>,
  entry: readonly Instruction[],
): Register | undefined {
  if (writers.length !== 1 || !writers[0].form.isCopy) return undefined;
  const source = writers[0].operands[1] as Register;
  const usage = usages.get(source)!;
  if (usage.isClobbered || usage.writers.length !== 1) return undefined;
  const written = entry.indexOf(usage.writers[0]);
  return written >= 0 && written < entry.indexOf(writers[0]) ? source : undefined;
}

export function rename(instruction: Instruction, standIns: ReadonlyMap<Register, Register>): Instruction {
  const { form, position } = instruction;
  let { operands } = instruction;
  for (const index of form.registers) {
    const standIn = standIns.get(operands[index] as Register);
    if (standIn !== undefined) operands = operands.with(index, standIn);
  }
  return operands === instruction.operands ? instruction : makeAt(position, form, ...operands);
}
