/**
 * Where inline assembly differs in 32-bit mode: its registers, and the size of an address.
 *
 * @module
 */

import type { Register } from "../../../core/machine/register.ts";
import type { Allowed, AssemblyRules } from "../../../core/target/inline_assembly.ts";
import type { Has } from "../features.ts";
import { inlineAssembly as inLongMode } from "../inline_assembly.ts";
import { exists, GENERAL, WITH_LOW_BYTE } from "./registers.ts";
import { X87WithSlot } from "./x87.ts";

const BYTE_REGISTERS: readonly Allowed[] = [{ kind: "register", bank: GENERAL.bank, among: WITH_LOW_BYTE.registers }];

function isMissing(allowed: Allowed): boolean {
  return allowed.kind === "register" && allowed.among?.every(exists) === false;
}

function withNarrowCondition(allowed: Allowed): Allowed {
  const setBy = allowed.kind === "register" ? allowed.setBy : undefined;
  return setBy ? { ...allowed, setBy: (index) => setBy(index).replace("movzbq", "movzbl") } as Allowed : allowed;
}

export function inlineAssembly(has: Has): AssemblyRules {
  const shared = inLongMode(has, new X87WithSlot(has));
  return {
    ...shared,
    allowedBy(code): readonly Allowed[] | undefined {
      const allowed = code === "q" ? BYTE_REGISTERS : shared.allowedBy(code);
      return allowed?.some(isMissing) ? undefined : allowed?.map(withNarrowCondition);
    },
    clobbered(name): Register | "nothing" | "call" | undefined {
      const cost = shared.clobbered(name);
      return typeof cost === "number" && !exists(cost) ? "nothing" : cost;
    },
    // No register is wider than an address, and a symbol's address counts from nothing.
    spell: (...given) => shared.spell(...given)?.replaceAll(":bare-q}", ":bare-k}").replace(/\(%rip\)|rip\+/, ""),
  };
}
