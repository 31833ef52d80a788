/**
 * The ways in which other conventions differ from C's on several machines.
 *
 * @module
 */

import type { ValueType } from "../../core/dag/value_type.ts";
import type { RegisterFile } from "../../core/machine/machine.ts";
import { addRegister, type Register, type RegisterSet, removeRegister } from "../../core/machine/register.ts";
import type { Convention, ConventionRule } from "../../core/target/convention.ts";

type Keeping = Pick<Convention, "clobbers" | "registers">;

/** A set of registers, less some. */
export function without(set: RegisterSet, registers: readonly Register[]): RegisterSet {
  const smaller = set.slice();
  for (const register of registers) removeRegister(smaller, register);
  return smaller;
}

/** A convention's callees need not keep these registers either. `file` is the machine's. */
export function releasing(
  base: Keeping,
  file: Pick<RegisterFile, "calleeSaved">,
  released: readonly Register[],
): Keeping {
  const { calleeSaved } = { ...file, ...base.registers };
  const clobbers = base.clobbers.slice();
  for (const register of released) addRegister(clobbers, register);
  return {
    clobbers,
    registers: { ...base.registers, calleeSaved: calleeSaved.filter((each) => !released.includes(each)) },
  };
}

/** A convention's callees save these registers in their frames too, in order of number. None may hold a result. */
export function saving(base: Keeping, file: RegisterFile, added: readonly Register[]): Keeping {
  const { calleeSaved } = { ...file, ...base.registers };
  const all = [...new Set([...calleeSaved, ...added])].sort((a, b) => a - b);
  return { clobbers: without(base.clobbers, added), registers: { ...base.registers, calleeSaved: all } };
}

/** Rules that give a pointer with one of these attributes a register of its own. */
export function keywordRules(pointer: ValueType, registers: Readonly<Record<string, Register>>): ConventionRule[] {
  return Object.entries(registers).map(([keyword, register]) => ({
    types: [pointer],
    keyword,
    registers: [register],
    when: ({ isFull }) => !isFull,
  }));
}

/** The attributes that move an argument on some machine. A convention with no rule for them can ignore them all. */
export const ALL_KEYWORDS: readonly string[] = ["inreg", "nest", "swiftself", "swifterror", "swiftasync"];
