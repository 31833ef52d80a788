/**
 * Inline assembly's registers. The letter `w` asks for a register's low half.
 *
 * @module
 */

import { type AssemblyRules, plainAssembly } from "../kit/mod.ts";
import { GENERAL } from "./registers.ts";

export function registerNamed(name: string): number | undefined {
  return /^[rw](\d|10)$/.test(name) ? Number(name.slice(1)) : undefined;
}

export function inlineAssembly(): AssemblyRules {
  const usual = plainAssembly({
    classes: [GENERAL],
    registerNamed,
    unused: /^$/,
    memory: (register) => `(${register} + 0)`,
  });
  return {
    ...usual,
    allowedBy(code): ReturnType<AssemblyRules["allowedBy"]> {
      const allowed = usual.allowedBy(code === "w" ? "r" : code);
      return /^\{?w/.test(code) ? allowed?.map((each) => ({ ...each, modifier: "w" })) : allowed;
    },
    spell: (operand, modifier, isIntel) =>
      operand.kind === "register" && operand.modifier && modifier === ""
        ? `{${operand.index}:${operand.modifier}}`
        : usual.spell(operand, modifier, isIntel),
  };
}
