/**
 * `zero-call-used-regs`: clears the registers that a caller cannot rely on, before each return and tail call. Less then
 * leaks from the function, and its end is of less use in return-oriented programming.
 *
 * @module
 */

import type { Instruction, MachineBlock } from "../../core/machine/code.ts";
import { mentions } from "../../core/machine/code.ts";
import { addAll, addRegister, emptySet, hasRegister, NO_REGISTER, type Register } from "../../core/machine/register.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Clearable, Hardening } from "../../core/target/hardening.ts";
import type { NativeLowering } from "../../core/target/target.ts";

/** Which registers are cleared. */
interface Choice {
  readonly isOnlyUsed: boolean;
  readonly isOnlyGeneral: boolean;
  readonly isOnlyArguments: boolean;
}

function choiceOf({ function: { signature, position } }: NativeLowering): Choice | undefined {
  const asked = signature.attributes.get("zero-call-used-regs") ?? "skip";
  if (asked === "skip") return undefined;
  const [, extent, general, argument] = /^(used|all)(-gpr)?(-arg)?$/.exec(asked) ??
    refuse(`Cannot compile a function with the attribute "zero-call-used-regs"="${asked}": no such choice`, position);
  return { isOnlyUsed: extent === "used", isOnlyGeneral: Boolean(general), isOnlyArguments: Boolean(argument) };
}

/** What a callee overwrites is its own to clear. */
function usedAmong(registers: readonly Clearable[], instructions: readonly Instruction[]): readonly Clearable[] {
  const used = emptySet();
  for (const { form, operands } of instructions) {
    for (const index of form.registers) {
      if (operands[index] !== NO_REGISTER) addRegister(used, operands[index] as Register);
    }
    if (form.clobbers && (form.control !== "call" || form.isInlineAssembly)) addAll(used, form.clobbers);
  }
  return registers.filter(({ register, isScratch }) => isScratch || hasRegister(used, register));
}

/** Gives the code that goes before a return or a tail call. It spares what that instruction hands on. */
export function clearingBeforeReturns(
  blocks: readonly MachineBlock[],
  hardening: Hardening,
  lowering: NativeLowering,
): (exit: Instruction) => readonly Instruction[] {
  const choice = choiceOf(lowering);
  if (!choice) return () => [];
  const { isOnlyUsed, isOnlyGeneral, isOnlyArguments } = choice;
  const { abi: { reserved = [] }, machine } = lowering.target;
  const spared = [...reserved, ...machine.registers.calleeSaved];
  const instructions = blocks.flatMap((block) => block.instructions);
  const chosen = hardening.clearable!.filter(({ register, isGeneral, carriesArguments }) =>
    (isGeneral || !isOnlyGeneral) && (carriesArguments || !isOnlyArguments) && !spared.includes(register)
  );
  const registers = isOnlyUsed ? usedAmong(chosen, instructions) : chosen;
  const units = (isOnlyGeneral || isOnlyArguments ? [] : hardening.clearableUnits ?? [])
    .filter(({ isUsedBy }) => !isOnlyUsed || instructions.some(({ form }) => isUsedBy(form)));
  return (exit) => [
    ...units.flatMap(({ clear }) => clear),
    ...registers.filter(({ register }) => !mentions(exit, register)).map(({ clear }) => clear),
  ];
}
