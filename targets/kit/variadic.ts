/**
 * The simplest `va_list`: a pointer that walks up the stack.
 *
 * @module
 */

import { plainAccess } from "../../core/dag/access.ts";
import { storeBytes, type ValueType } from "../../core/dag/value_type.ts";
import type { Register } from "../../core/machine/register.ts";
import { alignUp } from "../../core/support/bits.ts";
import type { Convention, NamedUse } from "../../core/target/convention.ts";

/** Those of the registers that come after all that the named parameters took. */
export function leftOver(registers: readonly Register[], named: NamedUse): readonly Register[] {
  return registers.slice(registers.findLastIndex((register) => named.registers.includes(register)) + 1);
}

/** For a convention whose unnamed arguments are in these registers, if any, and then on the stack. The callee joins the two. */
export function contiguousUnnamed(
  word: ValueType,
  registers: readonly Register[] = [],
): Pick<Convention, "varargRegisters" | "saveVarargs" | "findVararg"> {
  const step = storeBytes(word);
  const access = plainAccess(step);
  return {
    varargRegisters: (named) => leftOver(registers, named).map((register) => [register, word]),
    saveVarargs(b, values, named): ReturnType<Convention["saveVarargs"]> {
      const size = values.length * step;
      const offset = size > 0 ? -size : alignUp(named.stackBytes, step);
      const first = b.newSlot(word, { kind: "incoming", size: size || step, align: step, offset });
      values.forEach((value, i) => b.store(value, b.offset(first, i * step), access));
      return (list) => b.store(first, list, access);
    },
    findVararg: (_b, list, _part, _count, onStack) => onStack(list),
  };
}
