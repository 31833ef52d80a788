/**
 * A function's convention says which registers it must keep. The allocator and the frame learn that from the machine's
 * record, so a function with a convention of its own gets a record of its own.
 *
 * @module
 */

import type { RegisterFile } from "../../../core/machine/machine.ts";
import { bankOf } from "../../../core/machine/register.ts";
import { isNaked, type NativeLowering, type NativeTarget } from "../../../core/target/target.ts";

const known = new WeakMap<NativeTarget, Map<Partial<RegisterFile>, NativeTarget>>();

export function withOwnRegisters(lowering: NativeLowering): NativeLowering {
  const { target } = lowering;
  // A naked function sees to its own convention, which we need not know.
  const differences = isNaked(lowering) ? undefined : target.abi.registersOf?.(lowering);
  if (!differences) return lowering;
  const derived = known.get(target) ?? known.set(target, new Map()).get(target)!;
  if (!derived.has(differences)) {
    const registers = { ...target.machine.registers, ...differences };
    // A subtarget without float registers leaves them alone.
    const banks = new Set([...target.legality.classes.values()].map(({ bank }) => bank));
    registers.calleeSaved = registers.calleeSaved.filter((register) => banks.has(bankOf(register)));
    derived.set(differences, { ...target, machine: { ...target.machine, registers } });
  }
  return { ...lowering, target: derived.get(differences)! };
}
