/**
 * Inline assembly's constraint letters and register names.
 *
 * @module
 */

import { physical, type Register } from "../../core/machine/register.ts";
import { type AssemblyRules, constantIf, IN_MEMORY } from "../../core/target/inline_assembly.ts";
import { plainAssembly } from "../kit/syntax.ts";
import { isImmediate } from "./immediates.ts";
import { FLOAT, GENERAL } from "./registers.ts";

function registerNamed(name: string): Register | undefined {
  const [, kind, digits] = /^([rds])(\d\d?)$/.exec({ fp: "r11", lr: "r14" }[name] ?? name) ?? [];
  const number = Number(digits);
  if (kind === "s") return number < 32 && number % 2 === 0 ? physical(1, number / 2) : undefined;
  return number < 16 ? physical(kind === "d" ? 1 : 0, number) : undefined;
}

export function inlineAssembly(): AssemblyRules {
  const float = [{ kind: "register", bank: 1 } as const];
  const core = [{ kind: "register", bank: 0 } as const];
  return plainAssembly({
    classes: [GENERAL, FLOAT],
    letters: { l: core, w: float, t: float, Q: [IN_MEMORY], I: constantIf((value) => isImmediate(Number(value))) },
    registerNamed,
    unused: /^(cc|ip|r12)$/,
    memory: (base) => `[${base}]`,
    immediatePrefix: "#",
    modifierFor: (bank, bits) => bank === 1 && bits <= 32 ? "lower" : "",
  });
}
