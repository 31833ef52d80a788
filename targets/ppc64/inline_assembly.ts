/**
 * Inline assembly's constraint letters and operand modifiers.
 *
 * @module
 */

import { type AssemblyRules, constantIf, IN_MEMORY, plainAssembly, type ValueType } from "../kit/mod.ts";
import { DOUBLE, GENERAL, KEPT_FIELDS, LINK, registerNamed, VECTOR } from "./registers.ts";

const FLOATS = { kind: "register", bank: DOUBLE.bank } as const;
const VECTORS = { kind: "register", bank: VECTOR.bank } as const;

function fitsHalfword(value: bigint): boolean {
  return BigInt.asIntN(16, value) === value;
}

export function inlineAssembly(): AssemblyRules {
  const scalarOrVector = [{ ...FLOATS, holds: ({ lanes }: ValueType) => lanes === 0 }, VECTORS];
  const rules = plainAssembly({
    classes: [GENERAL, DOUBLE],
    letters: {
      // r0 is never allocated, so any register can be a base.
      b: [{ kind: "register", bank: GENERAL.bank }],
      f: [FLOATS],
      d: [FLOATS],
      v: [VECTORS],
      ...Object.fromEntries([..."adfsiw"].map((letter) => [`^w${letter}`, scalarOrVector])),
      Q: [IN_MEMORY],
      Z: [IN_MEMORY],
      "^es": [IN_MEMORY],
      "^Zy": [IN_MEMORY],
      I: constantIf(fitsHalfword),
      J: constantIf((value) => (value & ~0xffff0000n) === 0n),
      K: constantIf((value) => (value & ~0xffffn) === 0n),
      L: constantIf((value) => (value & 0xffffn) === 0n && fitsHalfword(value >> 16n)),
      M: constantIf((value) => value > 31n),
      N: constantIf((value) => value > 0n && (value & value - 1n) === 0n),
      O: constantIf((value) => value === 0n),
      P: constantIf((value) => fitsHalfword(-value)),
    },
    modifiers: {
      x: (operand) => operand.kind === "register" ? `{${operand.index}:vs}` : undefined,
      y: (operand) => operand.kind === "memory" ? `0, {${operand.index}}` : undefined,
      L: (operand) => operand.kind === "memory" ? `8({${operand.index}})` : undefined,
      I: (operand) => operand.kind === "constant" ? "i" : "",
      // No memory operand updates its base, or has an index.
      U: (operand) => operand.kind === "memory" ? "" : undefined,
      X: (operand) => operand.kind === "memory" ? "" : undefined,
    },
    registerNamed,
    unused: /^(cr[01567]|ctr|xer|ca|carry|fpscr|vscr|vrsave)$/,
    link: LINK,
    memory: (base) => `0(${base})`,
  });
  return { ...rules, otherClasses: [KEPT_FIELDS] };
}
