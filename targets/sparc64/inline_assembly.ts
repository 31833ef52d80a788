/**
 * Inline assembly's constraint letters and register names.
 *
 * @module
 */

import { type AssemblyRules, constantIf, IN_MEMORY, physical, plainAssembly, type Register } from "../kit/mod.ts";
import { DOUBLE, GENERAL, generalNamed, inWindow, LINK } from "./registers.ts";

/** Assembly cannot take i7, which has the return address. */
function registerNamed(name: string): Register | undefined {
  if (/^f([12]?\d|3[01])$/.test(name)) return physical(DOUBLE.bank, Number(name.slice(1)));
  if (/^d(\d|1[0-5])$/.test(name)) return physical(DOUBLE.bank, Number(name.slice(1)), 2);
  const register = generalNamed(name);
  return register === inWindow(LINK) ? undefined : register;
}

function isSigned(bits: number): (value: bigint) => boolean {
  return (value) => BigInt.asIntN(bits, value) === value;
}

export function inlineAssembly(): AssemblyRules {
  const float = [{ kind: "register", bank: DOUBLE.bank } as const];
  return plainAssembly({
    classes: [GENERAL, DOUBLE],
    letters: {
      f: float,
      e: float,
      w: [IN_MEMORY],
      I: constantIf(isSigned(13)),
      J: constantIf((value) => value === 0n),
      K: constantIf((value) => (value & 0xfffffc00n) === value),
      L: constantIf(isSigned(11)),
      M: constantIf(isSigned(10)),
    },
    modifiers: {
      r: (operand) => operand.kind === "constant" ? `${operand.value || "%g0"}` : `{${operand.index}}`,
      f: (operand) => operand.kind === "register" ? `{${operand.index}}` : undefined,
    },
    registerNamed,
    unused: /^([ix]cc|fcc[0-3]|y|fsr|gsr|f(3[2-9]|[45]\d|6[0-3])|d(1[6-9]|2\d|3[01]))$/,
    memory: (base) => `[${base}]`,
  });
}
