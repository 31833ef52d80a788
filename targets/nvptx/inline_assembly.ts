/**
 * The constraints of inline PTX. A register has only a width, so `r` and `f` differ in nothing, nor do `l` and `d`.
 *
 * @module
 */

import type { RegisterClass } from "../../core/machine/register.ts";
import { type Allowed, type AssemblyRules, constantIf, IN_MEMORY } from "../../core/target/inline_assembly.ts";
import { B16, B32, B64, PREDICATES } from "./registers.ts";

export function inlinePtx(): AssemblyRules {
  const within = ({ bank }: RegisterClass): Allowed[] => [{ kind: "register", bank }];
  const number = constantIf(() => true);
  const letters = new Map<string, readonly Allowed[]>([
    ["b", within(PREDICATES)],
    ["c", within(B16)],
    ["h", within(B16)],
    ["r", within(B32)],
    ["f", within(B32)],
    ["l", within(B64)],
    ["N", within(B64)],
    ["d", within(B64)],
    ["n", number],
    ["i", [...number, { kind: "symbol", isPreferred: false }]],
    ["m", [IN_MEMORY]],
  ]);
  return {
    allowedBy: (code) => letters.get(code),
    // No register of ours has a name that the program could know.
    clobbered: () => "nothing",
    spell: (operand, modifier) => {
      if (modifier !== "") return undefined;
      if (operand.kind === "constant") return `${operand.value}`;
      return operand.kind === "memory" ? `[{${operand.index}}]` : `{${operand.index}}`;
    },
  };
}
