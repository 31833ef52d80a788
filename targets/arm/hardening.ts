/**
 * Patchable entries, and the call to the profiler.
 *
 * @module
 */

import { displacement, make } from "../../core/machine/code.ts";
import { form, symbol } from "../../core/machine/form.ts";
import { runtimeSymbol } from "../../core/object/symbol.ts";
import type { Hardening } from "../../core/target/hardening.ts";

/** The routine pops the return address back into lr. It overwrites ip, which may hold a static chain. */
const COUNT = form("push {{ip, lr}\npush {{lr}\nbl {0}\npop {{ip, lr}", [symbol]);

export function hardeningFor(isThumb: boolean): Hardening {
  return {
    nop: { instruction: make(form("nop", [])), bytes: isThumb ? 2 : 4 },
    earlyProfiling: (name) =>
      name === "llvm.arm.gnu.eabi.mcount"
        ? [make(COUNT, displacement({ symbol: runtimeSymbol("__gnu_mcount_nc") }))]
        : undefined,
  };
}
