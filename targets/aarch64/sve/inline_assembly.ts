/**
 * What inline assembly gains in a function with scalable vectors: predicates, and the names of z registers.
 *
 * @module
 */

import type { Register } from "../../../core/machine/register.ts";
import type { Allowed, AssemblyRules, InRegister } from "../../../core/target/inline_assembly.ts";
import { GOVERNING, PREDICATE, pRegisters } from "./registers.ts";

const ANY_PREDICATE: InRegister = { kind: "register", bank: PREDICATE.bank };

const PREDICATES: Readonly<Record<string, InRegister | undefined>> = {
  "@3Upa": ANY_PREDICATE,
  "@3Upl": { ...ANY_PREDICATE, narrowed: () => GOVERNING },
  "@3Uph": { ...ANY_PREDICATE, among: pRegisters(8, 15) },
};

function predicateNamed(name: string): Register | undefined {
  return pRegisters(0, 15)[Number(/^pn?(\d+)$/i.exec(name)?.[1])];
}

export function withScalableOperands(usual: AssemblyRules): AssemblyRules {
  return {
    ...usual,
    allowedBy(code): readonly Allowed[] | undefined {
      const named = code[0] === "{" ? predicateNamed(code.slice(1, -1)) : undefined;
      const place = named === undefined ? PREDICATES[code] : { ...ANY_PREDICATE, among: [named] };
      return place ? [place] : usual.allowedBy(code);
    },
    clobbered: (name) => predicateNamed(name) ?? usual.clobbered(name),
    spell(operand, modifier, isIntel): string | undefined {
      // Only a scalable vector has no bits.
      const isScalable = operand.kind === "register" && operand.bits === 0 && (modifier === "" || modifier === "z");
      if (!isScalable) return usual.spell(operand, modifier, isIntel);
      return `{${operand.index}:${operand.bank === PREDICATE.bank ? "p" : "z"}}`;
    },
  };
}
