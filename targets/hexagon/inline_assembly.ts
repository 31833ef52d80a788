/**
 * Inline assembly's register names and operand modifiers.
 *
 * @module
 */

import { type AssemblyRules, physical, plainAssembly, type Register } from "../kit/mod.ts";
import { FRAME_POINTER, GENERAL, LINK, pairOf, PREDICATE, STACK_POINTER } from "./registers.ts";

export const ALIASES: Readonly<Record<string, Register>> = { sp: STACK_POINTER, fp: FRAME_POINTER, lr: LINK };

/** A pair is `r1:0`, or in LLVM's own spelling `d0`. */
export function registerNamed(name: string): Register | undefined {
  if (Object.hasOwn(ALIASES, name)) return ALIASES[name];
  const [, bank, digits, low] = /^([rpd])([12]?\d|3[01])(?::(\d+))?$/.exec(name) ?? [];
  const number = Number(digits);
  if (low !== undefined) {
    return bank === "r" && number % 2 === 1 && Number(low) === number - 1 ? pairOf(number) : undefined;
  }
  if (bank === "p") return number < 4 ? physical(PREDICATE.bank, number) : undefined;
  return bank === "r" ? number : bank === "d" && number < 16 ? pairOf(2 * number) : undefined;
}

export function inlineAssembly(): AssemblyRules {
  const half = (modifier: string): NonNullable<Parameters<typeof plainAssembly>[0]["modifiers"]>[string] => (operand) =>
    operand.kind === "register" && operand.bits === 64 ? `{${operand.index}:${modifier}}` : undefined;
  return {
    ...plainAssembly({
      classes: [GENERAL],
      modifiers: { L: half("low"), H: half("high"), I: ({ kind }) => kind === "constant" ? "i" : "" },
      registerNamed,
      unused: /^(r28|usr|[lm]c?[01]|sa[01]|cs[01])$/,
      link: LINK,
      memory: (base) => base,
    }),
    otherClasses: [PREDICATE],
  };
}
