/**
 * Inline assembly's constraint letters and register names.
 *
 * @module
 */

import { type AssemblyRules, constantIf, i64, IN_MEMORY, plainAssembly } from "../kit/mod.ts";
import { floatClass, GENERAL, LINK, NAMES } from "./registers.ts";

function registerNamed(name: string): number | undefined {
  const [, bank, number] = /^([xf])([12]?\d|3[01])$/.exec(name === "fp" ? "x8" : name) ?? [];
  return bank ? Number(number) + (bank === "f" ? 32 : 0) : NAMES.includes(name) ? NAMES.indexOf(name) : undefined;
}

export function inlineAssembly(): AssemblyRules {
  const letters = {
    f: [{ kind: "register", bank: 1 } as const],
    A: [IN_MEMORY],
    I: constantIf((value) => value >= -2048n && value < 2048n),
    J: constantIf((value) => value === 0n),
    K: constantIf((value) => value >= 0n && value < 32n),
  };
  return {
    ...plainAssembly({
      classes: [GENERAL, floatClass(new Set())],
      letters,
      registerNamed,
      unused: /^(t6|x31|fflags|frm)$/,
      link: LINK,
      memory: (base) => `0(${base})`,
    }),
    word: i64,
  };
}
