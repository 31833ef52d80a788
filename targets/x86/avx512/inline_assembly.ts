/**
 * The constraints and the registers that AVX-512 adds to inline assembly.
 *
 * @module
 */

import { bankOf, type Register } from "../../../core/machine/register.ts";
import type { Allowed, AssemblyRules } from "../../../core/target/inline_assembly.ts";
import type { Has } from "../features.ts";
import { HIGH_VECTORS, MASK_BANK, MASKS, XMM } from "../registers.ts";
import { inLowRegisters, WRITE_MASK } from "./registers.ts";

/** Only `v` promises an instruction that reaches all 32 registers. */
function forVex(allowed: Allowed): Allowed {
  const isVector = allowed.kind === "register" && allowed.bank === XMM.bank;
  return isVector ? { ...allowed, narrowed: inLowRegisters } : allowed;
}

export function withEvexConstraints(usual: AssemblyRules, has: Has): AssemblyRules {
  const registerNamed = (name: string): Register | undefined => {
    const [, kind, number] = /^(k|[xyz]mm)(\d\d?)$/.exec(name) ?? [];
    return kind === "k" ? MASKS[Number(number)] : has("avx512vl") ? HIGH_VECTORS[Number(number) - 16] : undefined;
  };
  return {
    ...usual,
    allowedBy(code): readonly Allowed[] | undefined {
      if (code === "k") return [{ kind: "register", bank: MASK_BANK }];
      if (code === "^Yk") return [{ kind: "register", bank: MASK_BANK, narrowed: () => WRITE_MASK }];
      const named = code[0] === "{" ? registerNamed(code.slice(1, -1).toLowerCase()) : undefined;
      if (named !== undefined) return [{ kind: "register", bank: bankOf(named), among: [named] }];
      return code === "v" ? usual.allowedBy(code) : usual.allowedBy(code)?.map(forVex);
    },
    clobbered: (name) => registerNamed(name) ?? usual.clobbered(name),
  };
}
