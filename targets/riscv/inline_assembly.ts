/**
 * Inline assembly's constraint letters and register names.
 *
 * @module
 */

import { type AssemblyRules, constantIf, IN_MEMORY, plainAssembly } from "../kit/mod.ts";
import { floatClass, LINK, named, registerNamed, type Word } from "./registers.ts";

/** An even register, and the odd one after it. */
function pairsOf(registers: readonly number[]): [number, number][] {
  return registers.filter((first) => first % 2 === 0 && registers.includes(first + 1)).map((
    first,
  ) => [first, first + 1]);
}

export function inlineAssembly({ type, general }: Word): AssemblyRules {
  // Compressed instructions can name only these.
  const popular = [...named(/^a[0-5]$/), ...named(/^s[01]$/)];
  const popularFloats = [...named(/^fa[0-5]$/), ...named(/^fs[01]$/)];
  return {
    ...plainAssembly({
      classes: [general, floatClass(new Set())],
      letters: {
        f: [{ kind: "register", bank: 1 }],
        R: [{ kind: "register", bank: 0, pairs: pairsOf(general.registers) }],
        "^cr": [{ kind: "register", bank: 0, among: popular }],
        "^cR": [{ kind: "register", bank: 0, among: popular, pairs: pairsOf(popular) }],
        "^cf": [{ kind: "register", bank: 1, among: popularFloats }],
        A: [IN_MEMORY],
        S: [{ kind: "symbol", isPreferred: true }],
        I: constantIf((value) => value >= -2048n && value < 2048n),
        J: constantIf((value) => value === 0n),
        K: constantIf((value) => value >= 0n && value < 32n),
      },
      modifiers: {
        z: (operand) => operand.kind === "constant" ? `${operand.value || "zero"}` : `{${operand.index}}`,
        i: (operand) => operand.kind === "register" ? "" : "i",
        N: (operand) => operand.kind === "register" ? `{${operand.index}:number}` : undefined,
      },
      registerNamed,
      unused: /^(fflags|frm|fcsr|v\d\d?|vl|vlenb|vtype|vxsat|vxrm|ssp|sf\.vcix_state)$/,
      link: LINK,
      memory: (base) => `0(${base})`,
    }),
    word: type,
    boxesFloats: true,
  };
}
