/**
 * Inline assembly's constraint letters and register names.
 *
 * @module
 */

import { physical, type Register } from "../../core/machine/register.ts";
import { type AssemblyRules, constantIf, IN_MEMORY } from "../../core/target/inline_assembly.ts";
import { plainAssembly } from "../kit/syntax.ts";
import { isImmediate } from "./immediates.ts";
import { DOUBLE, GENERAL, SINGLE } from "./registers.ts";

function registerNamed(name: string): Register | undefined {
  const [, kind, digits] = /^([rds])(\d\d?)$/.exec({ fp: "r11", lr: "r14" }[name] ?? name) ?? [];
  const number = Number(digits);
  if (kind === "r") return number < 16 ? physical(GENERAL.bank, number) : undefined;
  return (kind === "s" ? SINGLE : DOUBLE).registers[number];
}

export function inlineAssembly(hasFloatUnit: boolean): AssemblyRules {
  const float = hasFloatUnit ? [{ kind: "register", bank: 1 } as const] : [];
  const core = [{ kind: "register", bank: 0 } as const];
  return plainAssembly({
    classes: hasFloatUnit ? [GENERAL, SINGLE, DOUBLE] : [GENERAL],
    letters: { l: core, w: float, t: float, Q: [IN_MEMORY], I: constantIf((value) => isImmediate(Number(value))) },
    registerNamed,
    unused: /^(cc|ip|r12)$/,
    memory: (base) => `[${base}]`,
    immediatePrefix: "#",
  });
}
